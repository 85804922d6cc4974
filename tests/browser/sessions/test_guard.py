"""Whatever a session loads passes the guard."""

import pytest

from tests.support.browsing import click, logins_table, step
from tests.support.club import USER, Club


def only(origin):
    return {"network": {"allow_private": False, "private_hosts": [f"127.0.0.1:{origin.port}"]}}


@pytest.mark.parametrize("strict_at", ["opening", "later"])
def test_no_way_leads_past_either_guard(page, agent, origin, other_origin, strict_at):
    inner = other_origin.serve("/", "Inner")
    origin.redirect("/away", inner)
    origin.serve("/worker.js", f"fetch('{inner}')", "text/javascript")
    scripts = (
        f"new Worker('/worker.js'); new SharedWorker('/worker.js'); new WebSocket('ws{inner[4:]}'); fetch('{inner}')"
    )
    body = f"""<a href={inner}>Link</a> <a href=/away>Redirect</a> <a href={inner} target=_blank>Tab</a>
    <button onclick="{scripts}">Scripts</button>"""
    first, later = (only(origin), None) if strict_at == "opening" else (None, only(origin))
    page(body, settings=first)
    for label in ("Link", "Redirect", "Tab"):
        entry = agent.do(click(label), settings=later)
        assert (entry["error"]["code"], entry["finalUrl"]) == ("blocked_address", f"{origin.url}/"), label
    entry = agent.do(click("Scripts"), step("wait", text="0.5"), settings=later)
    assert f"Refused 127.0.0.1:{other_origin.port}" in entry["warnings"][0]
    for tool, args in [("browse", {}), ("fetch", {}), ("fetch", {"backend": "browser"}), ("fetch_data", {})]:
        assert agent.call(tool, url=inner, settings=later, **args)["error"]["code"] == "blocked_address"
    assert other_origin.requests == []


def test_the_redirect_rules_and_the_methods_hold(page, agent, origin):
    origin.redirect("/away", f"http://localhost:{origin.port}/far")
    body = "<a href=/away>Away</a><button onclick=\"fetch('/ship', {method: 'DELETE'})\">Sink</button>"
    page(body, settings={"network": {"redirect_protection": True}})
    assert agent.do(click("Away"))["error"]["code"] == "blocked_redirect"
    agent.service.config.write_text('[http]\nmethods = ["GET", "POST"]')
    assert "http.methods" in agent.do(click("Sink"))["error"]["message"]
    assert not {"/far", "/ship"} & {seen.path for seen in origin.requests}


def test_a_site_is_not_given_the_proxys_password(agent, origin):
    url = origin.serve("/", "Who?", status=401, headers={"WWW-Authenticate": 'Basic realm="portside"'})
    assert "HTTP 401" in agent.open(url)["content"]
    assert not any("authorization" in name.lower() for seen in origin.requests for name in seen.headers)


@pytest.mark.parametrize(
    "closed",
    [*(f'[server]\ndisabled_tools = ["{tool}"]' for tool in ("fetch", "http_request")), '[http]\nmethods = ["GET"]'],
)
def test_it_is_off_with_its_sessions_and_passwords_for_a_user_who_had_closed_a_way(agent, origin, closed):
    agent.service.config.write_text(closed)
    assert (agent.open(origin.url)["error"]["code"], origin.requests) == ("disabled", [])
    assert agent.call("fetch_data", session="0123")["error"]["code"] == "disabled"

    club = Club(origin)
    basic = origin.serve("/basic", "Who?", status=401, headers={"WWW-Authenticate": 'Basic realm="Harbour"'})
    agent.service.config.write_text(f"{closed}\n{logins_table('work', **{'username': USER} | club.login)}", "utf-8")
    for url in (club.rota, basic):
        assert "No password is sent" in agent.call("fetch_data", url=url)["error"]["message"]
    assert (club.passwords_sent, [seen for seen in origin.requests if "Authorization" in seen.headers]) == (0, [])
