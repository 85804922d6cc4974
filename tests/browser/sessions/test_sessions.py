"""A session's life, and the tools that read as one."""

from contextlib import suppress

import httpx2
import psutil
import pytest

from tests.support.browser import STORY
from tests.support.browsing import Agent, click, step
from tests.support.service import Service, eventually, named, running


def browsers(service):
    return named(service.children(), lambda name: "python" not in name and "portside" not in name)


@pytest.fixture
def private(origin):
    """A page that knows its visitor, and gives a new cookie with each answer."""
    origin.serve("/enter", "In", headers={"Set-Cookie": "visit=1; HttpOnly"})

    def greet(exchange):
        visit = int((exchange.seen.headers["Cookie"] or "=0").partition("=")[2])
        exchange.reply(f"<p>Visit {visit}. {STORY}", headers={"Set-Cookie": f"visit={visit + 1}"} if visit else {})

    return origin.on("/private", greet)


def test_sessions_share_nothing_and_their_texts_are_not_reused(agent, origin, private):
    stranger = Agent(agent.service)
    agent.open(f"{origin.url}/enter")
    assert "Visit 1." in agent.call("fetch", url=private)["content"]
    assert "Visit 2." in agent.call("fetch", url=private, backend="browser")["content"]
    assert "Visit 0." in stranger.call("fetch", url=private)["content"]
    assert "Visit 3." in agent.call("fetch", url=private)["content"]
    assert "Visit 4." in agent.do(url=private)["content"]
    assert "Visit 0." in stranger.open(private)["content"]


def test_the_current_page_is_read_as_it_stands(page, agent, origin):
    origin.serve("/ships", {"ships": [{"name": "Maud"}, {"name": "Fram"}]})
    load = "fetch('/ships').then(r => r.json()).then(all => out.append(all.ships[1].name))"
    page(
        f'<p id=out>{STORY} </p><button onclick="{load}">Load</button> <a href=/ships target=_blank>Tab</a>',
        click("Load"),
    )
    asked = len(origin.requests)
    assert f"{STORY} Fram" in agent.call("fetch")["content"]
    assert agent.call("fetch_data", fields=["ships[].name"])["tables"][0]["rows"] == [["Maud"], ["Fram"]]
    assert agent.call("fetch", format="image")["images"]
    assert len(origin.requests) == asked
    assert "A new tab" in agent.do(click("Tab"))["content"]


def test_a_session_that_is_gone_says_why_and_the_browser_leaves_with_the_last(origin):
    url = origin.serve("/", "Quay")
    with Service() as service:
        first, second = Agent(service), Agent(service)
        service.config.write_text("[browse]\nmax_sessions = 1")
        first.open(url)
        second.open(url)
        assert "browse.max_sessions" in first.do()["error"]["message"]
        assert second.do(step("close"))["steps"] == [{"ok": True}]
        assert "a close step" in second.call("fetch")["error"]["message"]
        assert "no such id" in second.do(session="0000")["error"]["message"]

        first.open(url)
        for process in named(service.children(), lambda name: "chrom" in name):
            with suppress(psutil.NoSuchProcess):
                process.kill()
        assert "crashed" in first.do()["error"]["message"]

        service.config.write_text("[browse]\nidle_s = 1")
        assert first.open(url)["content"] == "Quay"
        eventually(lambda: not browsers(service))
        assert "browse.idle_s" in first.do()["error"]["message"]

        service.config.write_text("")
        with pytest.raises(httpx2.TimeoutException):
            args = {"url": origin.on("/stall", lambda exchange: exchange.stall())}
            service.http.post("/invoke", json={"tool": "browse", "args": args}, timeout=2)
        eventually(lambda: not browsers(service))
        first.open(url)
        left = browsers(service)
    assert left
    eventually(lambda: not running(left))


def test_a_page_that_hangs_or_never_comes_costs_one_call(page, agent, origin):
    origin.on("/stall", lambda exchange: exchange.stall())
    page("<a href=/stall>Slow</a><button onclick='while (true);'>Hang</button>")
    entry = agent.do(click("Slow"), timeoutMs=4000)
    assert (entry["error"]["code"], "link Slow]" in entry["content"]) == ("timeout", True)
    assert agent.do(click("Hang"), timeoutMs=2000)["error"]["code"] == "timeout"
    assert agent.do(step("close"))["status"] == "ok"
