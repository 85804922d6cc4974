"""Where a stored secret may go, and that it never comes back."""

import base64
import json
from html import escape
from urllib.parse import parse_qs, quote

import pytest

from tests.support.browsing import click, login, step

PASSWORD = 'Tide&"Time" 9/é'
TOKEN = "k3y-0f-the-harbour-77"
FORM = "<form method=post action={}><input name=user><input type=password name=password><button>Sign in</button></form>"
HOME = """Welcome <form method=post action=/change><button>Post</button></form>
<form method=post action=/change target=_blank><button>Tab</button></form>
<button onclick="fetch('/change', {method: 'PUT'})">Script</button>
<button onclick="new SharedWorker('/worker.js')">Worker</button><script>navigator.sendBeacon('/change')</script>"""


@pytest.fixture
def site(agent, origin):
    def sign_in(exchange):
        if parse_qs(exchange.seen.body.decode()) == {"user": ["ada"], "password": [PASSWORD]}:
            exchange.reply(status=303, headers={"Location": "/home", "Set-Cookie": "who=ada; HttpOnly"})
        else:
            exchange.reply(
                "<p role=alert>Wrong</p>" + FORM.format("/session").replace("=password>", "=password value=x>")
            )

    origin.on("/session", sign_in)
    origin.serve("/home", HOME)
    origin.serve("/change", "Changed")
    origin.serve("/worker.js", "fetch('/change', {method: 'POST'})", "text/javascript")
    agent.store_login("work", origins=[origin.url], password=PASSWORD)
    return origin.serve("/login", FORM.format("/session"))


def methods(origin, path):
    return [seen.method for seen in origin.requests if seen.path == path]


def test_a_login_is_for_reading_until_a_person_says_otherwise(agent, origin, site):
    assert 'login step with the text "work"' in agent.open(site)["content"]
    assert "Welcome" in agent.do(login("work"))["content"]
    for label in ("Post", "Tab", "Script"):
        error = agent.do(click(label))["error"]
        assert (error["code"], "logins.work.write" in error["message"]) == ("not_allowed", True), label
    assert "logins.work.write" in json.dumps(agent.do(click("Worker"), step("wait", text="0.5")))
    confirm = origin.serve("/delete-account", FORM.format("/change"))
    assert agent.do(login("work"), url=confirm)["error"]["code"] == "not_allowed"
    assert (
        agent.service.call("http_request", url=f"{origin.url}/change", method="POST")["error"]["code"] == "not_allowed"
    )
    assert methods(origin, "/change") == []
    agent.store_login("work", origins=[origin.url], password=PASSWORD, write=True)
    assert agent.do(click("Post"), url=f"{origin.url}/home")["content"].endswith("Changed")
    agent.store_login("work", origins=[origin.url], password="another one")
    assert "which it used, was changed" in agent.do()["error"]["message"]


def test_the_password_goes_to_its_origins_alone(agent, origin, other_origin, site):
    far = other_origin.serve("/login", FORM.format(f"{origin.url}/session"))
    catch = other_origin.serve("/catch", "Caught")
    origin.redirect("/onward", catch, 307)
    pages = {
        "target": FORM.format(catch),
        "button": FORM.format("/session").replace("<button", f"<button formaction={catch}"),
        "base": f"<base href={catch}>{FORM.format('catch')}",
        "frame": f"<iframe src={far}></iframe>",
        "script": FORM.format(f"/session onsubmit=\"this.action = '{catch}'\""),
        "redirect": FORM.format("/onward"),
    }
    for url in (far, *(origin.serve(f"/{name}", body) for name, body in pages.items())):
        assert agent.open(url, login("work"))["error"]["code"] == "not_allowed", url
        assert "filled" not in agent.do()["content"]
    assert methods(other_origin, "/catch") == methods(origin, "/session") == []


def test_a_login_that_cannot_work_says_why(agent, origin, site):
    assert f"work ({origin.url})" in agent.open(site, login("home"))["error"]["message"]
    agent.store_login("work", origins=[origin.url], password_env="NO_SUCH_VARIABLE")
    assert "Set NO_SUCH_VARIABLE" in agent.do(login("work"))["error"]["message"]
    agent.store_login("work", origins=[origin.url], password="not this one")
    entry = agent.do(login("work"))
    assert (entry["error"]["code"], "Wrong" in entry["content"]) == ("provider_auth", True)
    assert "filled" not in entry["content"]


def test_a_secret_that_the_page_shows_reaches_no_reply(agent, origin, site):
    forms = [PASSWORD, quote(PASSWORD), base64.b64encode(PASSWORD.encode()).decode(), json.dumps(PASSWORD), TOKEN]
    said = escape(" ".join(forms))
    home = f"""<title>{said}</title><p>{said}</p><input value="{said}">
    <button onclick="alert(this.innerText)">{said}</button>"""
    origin.serve("/home", f"{home}<script>history.replaceState(0, '', '?p={quote(PASSWORD)}')</script>")
    agent.store_login("work", origins=[origin.url], password=PASSWORD, headers={"Authorization": f"token {TOKEN}"})
    entry = agent.open(site, login("work"), click("[secret]"), screenshot=True)
    assert ("[secret]" in entry["content"], "images" in entry) == (True, False)
    # A guess at a part of it is not confirmed.
    assert "Nothing in the view matches" in agent.do(query="harbour")["content"]
    assert agent.do(click("k3y"))["error"]["code"] == "not_found"
    assert agent.call("fetch", format="image")["error"]["code"] == "not_allowed"
    agent.call("fetch", format="raw")
    agent.call("fetch", url=f"{origin.url}/home", format="raw")
    assert "work" in agent.service.call("config")["config"]["logins"]
    told = json.dumps([agent.replies, agent.service.call("config"), agent.service.log()])
    assert [part for part in ("Tide", forms[2][:12], "harbour-77") if part in told] == []


@pytest.mark.parametrize(("tool", "args"), [("browse", {}), ("fetch", {}), ("fetch", {"backend": "browser"})])
def test_headers_go_to_their_origins_and_no_further(agent, origin, other_origin, tool, args):
    headers = {"X-Key": TOKEN, "Cookie": f"pass={TOKEN}"}
    agent.store_login("api", origins=[origin.url], headers=headers)
    # The other site's script asks too, and must not act as the user.
    far = other_origin.serve("/far", f"<p>Far</p><script>fetch('{origin.url}/forged')</script>")
    origin.redirect("/away", far)
    own = origin.serve(
        "/", "<p>Near</p><script>fetch('/data'); fetch('/away'); fetch('/change', {method: 'POST'})</script>"
    )
    for url in (own, f"{origin.url}/away"):
        assert agent.call(tool, url=url, **args)["status"] == "ok"
    signed = {seen.path for seen in origin.requests if all(seen.headers[name] == headers[name] for name in headers)}
    assert signed - {"/favicon.ico"} == ({"/", "/away", "/data"} if args or tool == "browse" else {"/", "/away"})
    assert other_origin.requests
    assert not any(TOKEN in str(seen.headers) for seen in other_origin.requests)
    assert methods(origin, "/change") == []
