"""A site that asks for the password by HTTP Basic."""

import base64
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.browsing import click, login
from tests.support.club import PASSWORD, USER

ENCODED = base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()


class Gate:
    def __init__(self, origin):
        self.origin, self.accepted = origin, f"Basic {ENCODED}"
        self.front = self.private("/", "<h1>Depths</h1><p>The north berth has 4 m.")

    @property
    def sent(self):
        return [seen.path for seen in self.origin.requests if "Authorization" in seen.headers]

    def private(self, path, body, realm="Harbour", **reply):
        def answer(exchange):
            if realm != "Harbour" or exchange.seen.headers.get("Authorization") != self.accepted:
                return exchange.reply(status=401, headers={"WWW-Authenticate": f'Basic realm="{realm}"'})
            return body(exchange) if callable(body) else exchange.reply(body, **reply)

        return self.origin.on(path, answer)


@pytest.fixture
def gate(agent, origin):
    agent.store_login("work", origins=[origin.url], username=USER, password=PASSWORD)
    return Gate(origin)


def test_a_challenge_is_answered_under_the_rules_for_headers(agent, gate, origin):
    assert agent.call("fetch", url=origin.serve("/open", "<p>Open to all"))["status"] == "ok"
    assert gate.sent == []
    echo = gate.private("/echo", lambda it: it.reply({"got": it.seen.headers["Authorization"]}))
    entry = agent.call("http_request", url=echo)
    assert json.loads(entry["body"]) == {"got": "Basic " + "[secret]".ljust(len(ENCODED), "*")}
    assert "logins.work.write" in agent.call("http_request", url=echo, method="POST")["error"]["message"]
    assert "north berth" in agent.call("fetch", url=gate.front)["content"]
    # Only the first request had to be challenged.
    assert [seen.path for seen in origin.requests] == ["/open", "/echo", "/echo", "/"]


@pytest.mark.parametrize("status", [401, 403])
def test_a_refused_password_is_sent_once(agent, gate, origin, status):
    challenge = {"WWW-Authenticate": "Basic"}
    origin.on("/", lambda it: it.reply(status=status if "Authorization" in it.seen.headers else 401, headers=challenge))
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda _: agent.call("http_request", url=gate.front), range(3)))
    error = agent.call("fetch", url=gate.front)["error"]
    assert (error["code"], "refused the user name and password" in error["message"]) == ("provider_auth", True)
    assert gate.sent == ["/"]


@pytest.mark.parametrize("backend", ["direct", "browser"])
def test_a_password_that_the_site_has_changed_is_sent_once(agent, gate, backend):
    assert agent.call("fetch", url=gate.front)["status"] == "ok"
    gate.accepted = "another"
    for _ in range(2):
        assert agent.call("fetch", url=gate.front, backend=backend, fresh=True)["error"]["code"] == "provider_auth"
    assert gate.sent == ["/", "/"]


def test_the_browser_signs_in_and_may_only_read(agent, gate, origin):
    gate.private("/depth", "4 m")
    script = "<script>fetch('/depth').then(r => r.text()).then(t => out.textContent = `Depth ${t}`)</script>"
    page = gate.private(
        "/app", f"""<p id=out></p><button onclick="fetch('/depth', {{method: 'POST'}})">Dredge</button>{script}"""
    )
    content = agent.open(page)["content"]
    assert ('Signed in as "work"' in content, "Depth 4 m" in content) == (True, True)
    assert agent.do(click("Dredge"))["error"]["code"] == "not_allowed"
    # Another origin's page gets no password sent for it.
    elsewhere = origin.serve("/frame", f"<p>Outside<iframe src={gate.front}></iframe>").replace(
        "127.0.0.1", "localhost"
    )
    before = gate.sent
    assert "north berth" not in agent.open(elsewhere)["content"]
    assert gate.sent == before


def test_a_login_step_that_is_refused_says_so(agent, gate):
    gate.accepted = "another"
    for _ in range(2):
        entry = agent.open(gate.front, login("work"))
        assert (entry["error"]["code"], "Signed in" in entry["content"]) == ("provider_auth", False)
    assert gate.sent == ["/"]


def test_no_password_is_sent_while_browse_is_off(agent, gate):
    agent.service.config.write_text(agent.service.config.read_text("utf-8") + '[http]\nmethods = ["GET"]\n', "utf-8")
    assert (agent.call("fetch", url=gate.front)["error"]["code"], gate.sent) == ("provider_auth", [])


def test_an_api_gets_the_csrf_token_that_the_front_page_sets(agent, gate):
    token = "ATs6FykyhAhhZdEWUizm"

    def api(exchange):
        if exchange.seen.headers.get("X-XSRF-TOKEN") == token:
            return exchange.reply({"berth": "North", "echo": token})
        return exchange.reply("CSRF Error", "text/plain", status=403, headers={"Set-Cookie": "sid=9f86d081884c7d65"})

    gate.private("/", "<h1>Depths</h1>", headers={"Set-Cookie": f"XSRF-TOKEN={token}"})
    entry = agent.call("fetch", url=gate.private("/rest/berths", api), backend="direct")
    assert ("North" in entry["content"], token in json.dumps(entry)) == (True, False)


def test_an_uncompiled_template_is_rendered_however_long(agent, gate):
    branch = "<p ng-if=isOpen>Danger! Anybody may read the folder {{folder.label}}, which has no password set.</p>"
    script = "<script>document.body.innerHTML = '<h1>Folders</h1><p>Soundings of Skarvik, with seven files.'</script>"
    content = agent.call("fetch", url=gate.private("/app", f"<body>{branch * 100}{script}"))["content"]
    assert ("Skarvik" in content, "Danger" in content) == (True, False)
