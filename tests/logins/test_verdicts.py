"""Pages and answers that look like another kind: a sign-in page, the page, a refusal or a success."""

import json

import pytest

from portside.logins.sign_in_page import SignedOut, asks_for_sign_in_page, detect
from tests.support.browsing import login
from tests.support.club import FORM, PASSWORD, SEED

SIGN_IN = FORM.format("/session")
LEGAL = "<p>" + "This system is for authorised users only, and its use is monitored. " * 8
TOPICS = "".join(f"<li><a href=/t/{number}>How to moor a boat, part {number}</a>" for number in range(50))


@pytest.mark.parametrize(
    ("page", "is_at_sign_in_url", "expected"),
    [
        (f"<nav hidden><button>Log out</button></nav>{SIGN_IN}", False, True),
        (f"<form><input name=user type=email><button>Next</button></form>{LEGAL}", True, True),
        (f"{SIGN_IN}<form><input name=email><input type=password><button>Register</button></form>{LEGAL}", True, True),
        (f"<h1>Harbour</h1><aside>{SIGN_IN}</aside>", False, True),
        (f"<header>{SIGN_IN}</header><h1>Tides</h1><p>High water is at 06:12 and at 18:40 today.", False, False),
        (f"<div>{SIGN_IN}</div><ul>{TOPICS}</ul>", False, False),
        ("<nav hidden><a>Log out</a></nav><form><input name=user><input type=password><button>Save", False, False),
        (f"<form><input name=q></form>{LEGAL}", True, False),
    ],
)
def test_which_page_is_the_sign_in_page(page, is_at_sign_in_url, expected):
    assert (detect(page.encode(), "text/html", 200, is_at_sign_in_url) is SignedOut.SIGN_IN_PAGE) == expected


def test_only_the_end_of_a_path_asks_for_the_sign_in_page():
    paths = ("/user/login/", "/session/new", "/doku.php?do=login", "/a/door", "/src/auth/token.go", "/login/notes")
    asked = [asks_for_sign_in_page(f"https://a.example{path}", "https://a.example/a/door") for path in paths]
    assert asked == [True] * 4 + [False] * 2


def test_a_private_page_with_an_address_like_the_sign_in_pages(agent, club):
    agent.store_login("work", origins=[club.url])
    for path in ("/src/auth/token.go", "/wiki/SSO", "/repo/login.py"):
        assert agent.call("fetch", url=club.private(path, "<p>Ingrid"))["error"]["code"] == "provider_auth"


@pytest.mark.parametrize(
    ("status", "answer"),
    [(200, "We do not recognise those details. <a href=/login>Sign in</a>"), (500, f"Invalid password {SIGN_IN}")],
    ids=["unknown words", "500"],
)
def test_an_unusual_refusal_is_not_retried(agent, club, origin, status, answer):
    origin.serve("/session", answer, status=status, headers={"Set-Cookie": "attempts=1"})
    for _ in range(2):
        assert agent.call("fetch", url=club.rota)["error"]["code"] == "provider_auth"
    assert club.passwords_sent == 1


@pytest.mark.parametrize(
    "landing",
    [
        "<a href=/out>Sign out</a><p>Tip: add a passkey to your account.<form method=post action=/hours>"
        + "<input type=number name=hours style='width: 50px'>" * 6
        + "<input name=footprint form=other><button>Submit</button></form>",
        f"<a href=/out>Log out (ada)</a><p role=alert>1 login attempt failed since your last visit.</p>{LEGAL}",
    ],
    ids=["advice and a timesheet", "notice"],
)
def test_a_landing_page_is_not_a_further_step(agent, club, origin, landing):
    agent.store_login("work", **club.login, totp_secret=SEED)
    origin.serve("/login", SIGN_IN.replace("Sign in", "Sign in / Sign up"))
    club.private("/hours", "Booked")
    club.private("/", landing)
    assert 'Signed in as "work"' in agent.open(f"{club.url}/login", login("work"))["content"]
    assert club.changes == []


def test_an_application_that_keeps_its_form_for_a_moment(agent, club, origin):
    key, doc = "t9f8e7d6c5b4a39281706f5e4d", "3f2a9c1e-77b4-4d0a-9e55-0c1d2e3f4a5b"
    text = f"Ingrid is the editor of getting-started, at {doc}."
    origin.on("/session", lambda it: it.reply({"key": key} if it.seen.body.decode() == PASSWORD else {}))
    page = f"""<div id=root></div><script>
    function draw() {{
      root.innerHTML = localStorage.token ? {json.dumps(f"<p>{text} {key}")} : {json.dumps(SIGN_IN)};
    }}
    onsubmit = async (event) => {{
      event.preventDefault();
      const reply = await fetch('/session', {{method: 'POST', body: event.target.password.value}});
      const {{key}} = await reply.json();
      Object.assign(localStorage, {{token: key, lastOpened: '{doc}', auth_role: 'editor', sessionUser: 'Ingrid'}});
      document.cookie = 'last_visited=getting-started';
      setTimeout(draw, 2000);
    }};
    draw()</script>"""
    entry = agent.call("fetch", url=origin.serve("/app", page), backend="browser")
    assert f"{text} [secret]" in entry["content"], entry["error"]
