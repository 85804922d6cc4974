"""Whole tasks in real applications."""

from mcp import Client

from tests.support import berths, dokuwiki, gitea
from tests.support.browsing import click, login, step


async def test_an_issue_is_filed_in_gitea_in_three_calls_and_6000_characters(agent):
    with gitea.Gitea() as site:
        agent.store_login("work", origins=[site.url], password=gitea.PASSWORD, write=True)
        async with Client(f"{agent.service.url}/mcp") as client:
            texts = []

            async def browse(**args):
                texts.append((await client.call_tool("browse", args)).content[0].text)

            await browse(url=f"{site.url}/user/login", steps=[login("work")])
            session = texts[0].partition("session ")[2].split()[0]
            await browse(session=session, url=f"{site.repository_url}/issues/new")
            await browse(session=session, steps=[step("type", "Title", "Fog horn is mute"), click("Create Issue")])
        assert [issue["title"] for issue in site.api("GET", "issues")] == ["Fog horn is mute"]
    assert "# Fog horn is mute #1" in texts[2]
    assert sum(map(len, texts)) < 6000


def test_a_private_page_of_dokuwiki_is_read_and_then_edited(agent):
    with dokuwiki.DokuWiki() as site:
        stored = {"origins": [site.url], "password": dokuwiki.PASSWORD}
        agent.store_login("wiki", **stored)
        rota = f"{site.url}/doku.php?id=crew:rota"
        assert "Ingrid" in agent.service.call("fetch", url=rota, timeoutMs=90_000)["content"]
        assert "Ingrid" in agent.open(f"{site.url}/doku.php", login("wiki"), click("rota"))["content"]
        assert "Ingrid" in agent.call("fetch", url=rota)["content"]
        refused = agent.do(click("Edit this page"), step("type", "wikitext", "Friday is Nils."), click("Save"))
        assert "logins.wiki.write" in refused["steps"][2]["error"]
        agent.store_login("wiki", **stored, write=True)
        assert "Friday is Nils." in agent.do(click("Save"))["content"]
        assert (site.pages / "crew/rota.txt").read_text() == "Friday is Nils."


def test_a_single_page_application(agent, origin):
    bookings = berths.serve_berths(origin)
    agent.store_login("port", origins=[origin.url], password=berths.PASSWORD)
    form = [step("type", "Vessel", "Maud"), step("select", "Quay", "Fish dock"), step("type", "Arrival", "2031-05-06")]
    entry = agent.open(origin.url, click("Book a berth"), *form, click("Shore power"), click("Review"))
    assert entry["content"].startswith("Dialog:\n## Is this right?")
    assert "Booked as B-401." in agent.do(click("Confirm"))["content"]
    assert bookings == [{"vessel": "Maud", "quay": "Fish dock", "arrival": "2031-05-06", "power": "on"}]
    agent.do(click("Ships in port"))
    more = agent.do(step("scroll"))["content"].splitlines()
    assert (more[1], more[-1]) == ("Ship 21, 447 tons", "Ship 40, 580 tons")
    # It asks for the name first, and then for the password.
    assert "218 crowns" in agent.do(click("Account"), login("port"))["content"]
    assert "218 crowns" in agent.call("fetch", url=f"{origin.url}/account")["content"]
