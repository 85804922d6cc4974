"""With write = false, nothing is changed. Credentials go only where the call, or the site itself, sends them."""

import json

import pytest

from tests.support.browsing import click, login, step
from tests.support.club import CONFIRM, FORM, PASSWORD, serve_socket
from tests.support.service import eventually

KEY = "k3y-0f-the-harbour-77"


def refusal(entry):
    assert (entry["error"]["code"], "logins.work.write" in entry["error"]["message"]) == ("not_allowed", True)


@pytest.mark.parametrize("signed_in_by", ["header", "step"])
def test_a_sign_in_starts_signed_out(agent, club, origin, signed_in_by):
    headers = {"X-Key": KEY} if signed_in_by == "header" else {}
    agent.store_login("work", **club.login, headers=headers)
    delete = club.private("/delete", CONFIRM.format("Delete my account"))
    # This one looks like a sign-in form, and differs from the real one only in its query.
    club.private("/confirm", CONFIRM.format("Continue"))
    confirm, plain = origin.routes["/confirm"], origin.routes["/login"]
    origin.on("/login", lambda exchange: (confirm if "do" in exchange.seen.query else plain)(exchange))
    agent.open(f"{club.url}/login", *([] if headers else [login("work")]))
    for url in (delete, f"{club.url}/login?do=delete"):
        assert "Confirm password" in agent.do(url=url)["content"]
        entry = agent.do(login("work"))
        is_known_to_differ = url == delete and not headers
        assert "for something else" in entry["error"]["message"] if is_known_to_differ else entry["status"] == "ok"
    assert club.changes == []
    posts = [seen for seen in origin.requests if seen.method == "POST"]
    assert {(seen.path, seen.headers["Cookie"], seen.headers["X-Key"]) for seen in posts} == {("/session", None, None)}


def test_a_form_for_something_else_is_not_sent_even_signed_out(agent, club, origin):
    origin.serve("/", "Closed")
    entry = agent.open(origin.serve("/delete", CONFIRM.format("Delete my account")), login("work"))
    assert entry["error"]["code"] == "not_found"
    assert [seen for seen in origin.requests if seen.method == "POST"] == []


def test_the_exemption_ends_with_the_sign_in(agent, club, origin):
    send = """fetch('/session', {method: 'POST', body: new URLSearchParams(new FormData(this))})
      .then(() => { document.body.textContent = 'Inbox'; fetch('/mark-read', {method: 'POST'}) }); return false"""
    club.private("/mark-read", "Marked")
    entry = agent.open(origin.serve("/app", FORM.format(f'/ onsubmit="{send}"')), login("work"))
    assert ("Signed in" in entry["content"], "logins.work.write" in str(entry["warnings"])) == (True, True)
    assert club.changes == []


def test_a_websocket_only_listens(agent, club, origin):
    messages, connect = serve_socket(origin), f"new WebSocket('ws://127.0.0.1:{origin.port}/socket')"
    origin.serve("/worker.js", f"const ws = {connect}; ws.onopen = () => ws.send('from a worker')", "text/javascript")
    page = club.private(
        "/live",
        f"""<p id=news></p><button onclick="ws.send('delete')">Send</button>
        <button onclick="new Worker('/worker.js'); new SharedWorker('/worker.js')">Workers</button>
        <script>const ws = {connect}; ws.onmessage = ({{data}}) => news.textContent = data</script>""",
    )
    assert "High tide" in agent.open(page, step("wait", text="High tide"))["content"]
    refusal(agent.do(click("Send")))
    agent.do(click("Workers"))
    eventually(lambda: sum(seen.path == "/socket" for seen in origin.requests) == 3)
    agent.store_login("work", **club.login, write=True)
    assert agent.do(click("Send"))["status"] == "ok"
    assert eventually(lambda: messages) == ["delete"]


def test_a_write_to_another_origin_with_the_cookie_or_the_token(agent, club, origin, other_origin):
    sibling, stranger = other_origin.serve("/change", "Changed"), f"http://localhost:{other_origin.port}"
    other_origin.serve("/feedback", "Thanks")
    page = club.private(
        "/forms",
        f"""<form method=post action={sibling}><button>Cookie</button></form>
        <button onclick="fetch('{stranger}/change', {{method: 'POST', body: localStorage.token}})">Token</button>
        <form method=post action={stranger}/feedback><button>Neither</button></form>
        <script>localStorage.token = 'earned-0123456789'</script>""",
    )
    refusal(agent.open(page, click("Cookie")))
    refusal(agent.do(click("Token")))
    assert "Thanks" in agent.do(click("Neither"))["content"]
    assert [seen.path for seen in other_origin.requests if seen.method == "POST"] == ["/feedback"]


def test_a_saved_sign_in_is_under_the_same_write_rule(agent, club):
    page = club.private("/note", "<p>Note<script>fetch('/note', {method: 'PUT'})</script>")
    assert "logins.work.write" in str(agent.call("fetch", url=page, backend="browser")["warnings"])
    refusal(agent.service.call("http_request", url=page, method="POST"))
    assert club.changes == []
    agent.store_login("work", **club.login, write=True)
    assert agent.service.call("http_request", url=page, method="POST")["statusCode"] == 200
    assert (club.changes, club.passwords_sent) == (["/note"], 1)


@pytest.mark.parametrize(("tool", "args"), [("browse", {}), ("fetch", {"backend": "browser"})])
def test_a_page_of_another_origin_gets_no_credentials(agent, club, origin, other_origin, tool, args):
    agent.call("fetch", url=club.rota)
    for stored in (club.login, {"origins": [club.url], "headers": {"X-Key": KEY}}):
        agent.store_login("work", **stored)
        origin.requests.clear()
        to = origin.serve("/public", "<p>Public<script>fetch('/inner')</script>")
        body = f"""<meta name=referrer content=no-referrer><p>Far<iframe src={to}></iframe><object data={to}?o></object>
        <embed src={to}?e><link rel=stylesheet href={to}?s><script>onload = () => location = '{to}?top'</script>"""
        agent.call(tool, url=other_origin.serve("/", body), **args)
        # The last page is the login's own, and what it asks for is its own business.
        arrival = next(at for at, seen in enumerate(origin.requests) if seen.target == "/public?top")
        asked = origin.requests[: arrival + 1]
        assert {"/public", "/public?o"} <= {seen.target for seen in asked}
        assert [seen.target for seen in asked if club.session_of(seen)] == []


def test_the_sites_own_frames_links_and_the_way_back_get_the_header(agent, club, origin, other_origin):
    agent.store_login("work", origins=[club.url], headers={"X-Key": KEY})
    far = other_origin.serve("/", "Far")
    body = f"<iframe src=/rota></iframe><a href=/ target=_blank rel=noreferrer>Tab</a> <a href={far}>Away</a>"
    assert "Ingrid" in agent.open(club.private("/frames", body))["content"]
    assert "Ingrid" in agent.do(click("Away"), step("back"))["content"]
    assert "Welcome" in agent.do(click("Tab"))["content"]
    assert "Ingrid" in agent.do(url=other_origin.redirect("/short", club.rota))["content"]


def test_a_cookie_that_fetch_renews_keeps_its_attributes(agent, club, other_origin):
    agent.store_login("work", **club.login, write=True)
    club.cookie_attributes, club.renews = "Path=/; SameSite=Strict", True
    agent.open(f"{club.url}/login", login("work"))
    assert "Ingrid" in agent.call("fetch", url=club.rota)["content"]
    other_origin.serve("/", f"<form method=post action={club.rota}><button>Forge</button></form>")
    agent.do(click("Forge"), url=f"http://localhost:{other_origin.port}/")
    assert [seen.headers["Cookie"] for seen in club.origin.requests if seen.path == "/rota"][-1] is None
    assert "Ingrid" in agent.do(url=club.rota)["content"]
    assert (club.changes, club.passwords_sent) == ([], 1)
    assert PASSWORD not in json.dumps(agent.replies, ensure_ascii=False)
