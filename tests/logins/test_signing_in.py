"""One-time codes, what "Signed in" means, and the rule for sign-in pages."""

import json
import threading

import pytest

from tests.support.browsing import click, login
from tests.support.club import CODE_BOXES, CODE_FIELD, FORM, SEED

SCRIPTED = FORM.format("""/ onsubmit="fetch('/session', {method: 'POST'}).then(() => this.remove()); return false" """)


@pytest.mark.parametrize(
    ("prompt", "seed"),
    [(CODE_FIELD, " ".join(SEED.lower())), (CODE_BOXES, f"otpauth://totp/Club:ada?secret={SEED}&issuer=The%20Club")],
    ids=["field", "boxes"],
)
def test_a_one_time_code_is_filled_in_and_a_used_one_is_followed_by_the_next(agent, club, prompt, seed):
    club.prompt = prompt
    agent.store_login("work", **club.login, totp_secret=seed)
    assert 'Signed in as "work"' in agent.open(f"{club.url}/login", login("work"))["content"]
    club.sessions.clear()
    page = club.private("/seed", f"<p>Your key is {SEED}.")
    assert "Your key is [secret]" in agent.service.call("fetch", url=page)["content"]
    assert (club.passwords_sent, len(club.used_codes)) == (2, 2)
    assert SEED not in json.dumps(agent.service.call("config"))


@pytest.mark.parametrize(
    ("form", "status", "answer", "said"),
    [
        (FORM.format("/session"), 401, "Who are you?", "Who are you?"),
        (FORM.format("/session"), 500, "The database is away", "The database is away"),
        (FORM.format("/session"), 200, CODE_FIELD, "Enter the code from your app"),
        (FORM.format("/session"), 200, "Approve the request on your phone", "Approve the request"),
        (FORM.format("/session"), 200, "Invalid password. <a href=/login>Back</a>", "Invalid password"),
        (SCRIPTED, 401, {"error": "Account suspended"}, "Account suspended"),
        (SCRIPTED, 200, {"ok": False}, "no cookie or token"),
    ],
    ids=["401", "500", "code", "phone", "words", "json", "nothing"],
)
def test_signed_in_is_said_only_once_it_was_checked(agent, club, origin, form, status, answer, said):
    origin.serve("/session", answer, status=status, headers={} if form == SCRIPTED else {"Set-Cookie": "flash=1"})
    entry = agent.open(origin.serve("/login", form), login("work"))
    assert (entry["error"]["code"], "Signed in" in entry["content"]) == ("provider_auth", False)
    assert said in entry["error"]["message"]


def test_a_site_that_keeps_the_visitors_cookie(agent, club, origin):
    visitor = club.new_session()
    club.sessions.clear()
    origin.on(
        "/session", lambda it: (club.sessions.update(club.issued), it.reply(status=303, headers={"Location": "/"}))
    )
    form = FORM.format("/session")
    origin.on("/login", lambda it: it.reply("Hello again" if club.session_of(it.seen) else form, headers=visitor))
    assert "Ingrid" in agent.call("fetch", url=club.rota)["content"]


def test_each_tool_signs_in_again_when_it_lands_on_the_sign_in_page(agent, club, tmp_path):
    table = club.private("/table", "berth,depth\nNorth,4.5\nSouth,3\n", "text/csv")
    calls = [
        ("fetch", {"url": club.rota}, "Ingrid"),
        ("fetch", {"url": club.rota, "backend": "browser"}, "Ingrid"),
        ("fetch_data", {"url": table, "fields": ["[].berth"]}, "North"),
        ("crawl", {"url": club.rota, "query": "night watch"}, "Ingrid"),
        ("browse", {"url": club.rota}, "Ingrid"),
        (
            "download",
            {"url": table, "dest": "workspace", "settings": {"download": {"workspace_dir": str(tmp_path)}}},
            "table.csv",
        ),
    ]
    for count, (tool, args, expected) in enumerate(calls, 1):
        club.sessions.clear()
        entry = agent.call(tool, **args)
        assert (entry["status"], expected in str(entry), club.passwords_sent) == ("ok", True, count), tool
    # Whoever asks for the sign-in page gets it.
    assert agent.call("fetch", url=f"{club.url}/login")["status"] == "ok"


def test_a_private_page_that_passes_for_missing(agent, club, origin):
    missing = "<a href=/login>Sign In</a><h1>Not found</h1>"
    origin.on("/hidden", lambda it: it.reply("Found") if club.session_of(it.seen) else it.reply(missing, status=404))
    assert agent.call("fetch", url=f"{club.url}/hidden")["content"] == "Found"
    for path in ("/gone", "/gone-too"):
        assert agent.call("fetch", url=origin.serve(path, missing, status=404))["statusCode"] == 404
    assert club.passwords_sent == 2


def test_a_public_page_with_a_sign_in_box_is_the_page(agent, club, origin):
    page = origin.serve("/news", f"<aside>{FORM.format('/session')}</aside><p>{'The tide comes in twice a day. ' * 20}")
    assert "tide" in agent.call("fetch", url=origin.redirect("/latest", page))["content"]
    assert club.passwords_sent == 0


def test_a_login_that_cannot_sign_in_says_what_to_run(agent, club):
    # Its address looks like a sign-in page's, but it leads to the real one.
    page = club.private("/notes/auth", "How keys are kept")
    closed = '[server]\ndisabled_tools = []\n[http]\nmethods = ["GET"]\n'
    for stored, rest in (({"origins": [club.url]}, ""), (club.login, closed)):
        agent.store_login("work", **stored)
        agent.service.config.write_text(agent.service.config.read_text("utf-8") + rest, "utf-8")
        for tool in ("fetch", "fetch_data", "crawl"):
            error = agent.call(tool, url=page)["error"]
            assert (error["code"], "portside login work" in error["message"]) == ("provider_auth", True)
    assert club.passwords_sent == 0


def test_a_sign_in_outlives_the_call_that_began_it(agent, club, origin):
    answer, is_due = origin.routes["/session"], threading.Event()
    origin.on("/session", lambda exchange: (is_due.wait(60), answer(exchange)))
    for _ in range(2):
        assert agent.call("fetch", url=club.rota, timeoutMs=1500)["error"]["code"] == "timeout"
    is_due.set()
    assert "Ingrid" in agent.call("fetch", url=club.rota)["content"]
    assert club.passwords_sent == 1


def test_a_page_may_renew_its_token_as_it_loads_but_no_step_may(agent, club):
    club.private("/auth/refresh", {"access": "short-lived-one"})
    renew = "fetch('/auth/refresh', {method: 'POST'}).then(reply => reply.json())"
    page = f"""<p id=out></p><button onclick="{renew}">New token</button>
    <script>{renew}.then(got => out.textContent = `Berth 12, by ${{got.access}}`)</script>"""
    assert "Berth 12, by [secret]" in agent.open(club.private("/app", page))["content"]
    assert agent.do(click("New token"))["error"]["code"] == "not_allowed"
    assert club.changes == ["/auth/refresh"]
