"""No secret, stored or earned, reaches a reply. No other text is touched."""

import json
from html import escape
from io import BytesIO

import pytest
from PIL import Image, ImageDraw, ImageFont

from tests.support.browsing import click, login, step
from tests.support.club import FORM, PASSWORD
from tests.support.documents import pdf_bytes
from tests.support.needs import program

KEY = "k3y-0f-the-harbour-77"
ACCESS, REFRESH = "first-of-two-tokens", "second.earned.value"


@pytest.fixture
def api(agent, origin):
    headers = {"X-Key": KEY, "X-GitHub-Api-Version": "2022-11-28", "X-Account-Id": "100200"}
    agent.store_login("work", origins=[origin.url], password=PASSWORD, headers=headers)
    return origin


def told(agent):
    return json.dumps([agent.replies, agent.service.log()], ensure_ascii=False)


def test_a_sign_ins_tokens_are_secrets(agent, club, origin):
    origin.serve("/api/login", {"access": ACCESS, "refresh": REFRESH, "user": {"name": "Ada Byron"}})
    send = """fetch('/api/login', {method: 'POST', body: this.password.value}).then(reply => reply.json())
      .then(got => document.body.textContent = `Hello ${got.user.name} ${got.access} ${got.refresh}`); return false"""
    assert (
        "Hello Ada Byron [secret]"
        in agent.open(origin.serve("/app", FORM.format(f'/ onsubmit="{send}"')), login("work"))["content"]
    )
    rows = agent.call("fetch_data", fields=["access", "refresh", "user.name"])
    assert rows["tables"][0]["rows"][0][2] == "Ada Byron"
    assert [part for part in (ACCESS, REFRESH) if part in told(agent)] == []


def test_an_earned_cookie_is_a_secret(agent, club):
    club.renews = True
    echo = club.private("/echo", lambda seen: f"<p>Debug: {seen.headers['Cookie']}, all of it")
    for tool, args in (("fetch", {}), ("fetch", {"backend": "browser"}), ("http_request", {}), ("crawl", {})):
        agent.replies.append(entry := agent.service.call(tool, url=echo, **args))
        assert entry["status"] == "ok"
    assert "sid=[secret]" in agent.replies[0]["content"]
    assert "sid=[secret]" in str(agent.replies[2]["headers"])
    assert agent.service.call("download", url=echo)["error"]["code"] == "not_allowed"
    assert "sid=[secret]" in agent.open(echo)["content"]
    assert "sid=[secret]" in agent.call("fetch", url=echo)["content"]
    assert (club.passwords_sent, len(club.issued) > 5) == (1, True)
    assert [cookie for cookie in club.issued if cookie in told(agent)] == []


def test_only_credentials_are_masked_and_only_where_the_login_was_touched(agent, api, other_origin):
    facts = '{"since": "2022-11-28", "account": 100200, "sum": 5100200}'
    assert agent.service.call("http_request", url=api.serve("/", facts, "application/json"))["body"] == facts
    guesses = other_origin.serve("/", f"<p>Since 2022-11-28, people choose hunter22 or {escape(PASSWORD)} or {KEY}.")
    for tool in ("fetch", "browse"):
        assert "[secret]" not in agent.call(tool, url=guesses)["content"]
    assert agent.call("fetch", url=api.redirect("/away", guesses))["content"].count("[secret]") == 2
    agent.open(api.serve("/page", "Page"))
    assert agent.do(url=guesses)["content"].count("[secret]") == 2
    assert agent.call("fetch", url=guesses, find="harbour")["matches"] == 0
    failure = agent.service.call("fetch", url=other_origin.redirect("/bad", f"ftp://{KEY}"))
    assert ("[secret]" in failure["error"]["message"], KEY in str(failure)) == (True, False)
    agent.service.call("fetch", url=f"http://{KEY}.example/")
    assert KEY not in agent.service.log()


def test_a_secret_cannot_be_had_in_parts(agent, api, other_origin):
    echo = api.serve("/echo", f"key={KEY}", "text/plain")
    for url in (echo, other_origin.redirect("/via", echo)):
        for tool in ("http_request", "fetch"):
            assert agent.service.call(tool, url=url, headers={"Range": "bytes=0-9"})["error"]["code"] == "not_allowed"
    assert api.requests == []
    cut = agent.service.call(
        "http_request", {"fetch": {"max_chars": 16}}, url=api.serve("/cut", f"The key {KEY}", "text/plain")
    )
    assert cut["body"] == "The key "
    page = api.serve("/bold", f"<p>Yours: {KEY[:7]}<b>{KEY[7:14]}</b>{KEY[14:]} <input aria-label=Key value={KEY}>")
    for args in ({}, {"format": "raw"}, {"backend": "browser"}):
        assert "Yours: [secret]" in agent.call("fetch", url=page, **args)["content"]
    assert agent.call("fetch", url=page, waitFor="input[value^=k3]")["error"]["code"] == "not_allowed"
    assert agent.open(page, click("Key"), step("press", text="Backspace"))["error"]["code"] == "not_allowed"
    schema = {"properties": {"key": {"pattern": "^k3"}}}
    checked = agent.service.call("http_request", url=api.serve("/json", {"key": KEY}), jsonSchema=schema)
    assert "does not match" in str(checked["warnings"])
    assert [part for part in (KEY[:7], KEY[14:]) if part in told(agent)] == []


def picture_of(text):
    picture, file = Image.new("RGB", (900, 120), "white"), BytesIO()
    ImageDraw.Draw(picture).text((20, 30), text, "black", ImageFont.load_default(40))
    picture.save(file, "png")
    return file.getvalue()


def svg_of(text):
    return f'<svg xmlns="http://www.w3.org/2000/svg"><text y="40">{text[:15]}<tspan>{text[15:]}</tspan></text></svg>'


@pytest.mark.parametrize(
    ("make", "content_type"), [(pdf_bytes, "application/pdf"), (svg_of, "image/svg+xml"), (picture_of, "image/png")]
)
def test_no_image_shows_a_secret(agent, api, make, content_type):
    program("tesseract")
    shown = api.serve("/shown", make(f"Your key is {KEY}"), content_type)
    entry = agent.call("fetch", url=shown, format="image")
    assert (entry["error"]["code"], "images" in entry) == ("not_allowed", False)
    assert agent.call("fetch", url=api.serve("/clean", make("High water is at noon"), content_type), format="image")[
        "images"
    ]
    if content_type == "image/png":
        entry = agent.open(api.serve("/page", f"<p>Look<img src={shown}>"), screenshot=True)
        assert ("images" in entry, "shows a secret" in str(entry["warnings"])) == (False, True)
        unchecked = agent.service.call("fetch", {"ocr": {"enabled": False}}, url=f"{api.url}/clean", format="image")
        assert "Tesseract" in unchecked["error"]["message"]
        misread = api.serve("/misread", make(f"Your key is {KEY.replace('the', 'thc')}"), content_type)
        assert agent.call("fetch", url=misread)["error"]["code"] == "not_allowed"


def test_a_long_text_is_masked_in_a_worker(agent, club):
    agent.store_login("work", origins=[club.url], headers={"X-Key": "k3Jd9Qx7LmP2vRt8"})
    page = club.private("/long", "<p>Key k3Jd9Qx7LmP2vRt8<table><tr><th>A<th>B" + "<tr><td>Low water<td>at noon" * 4000)
    assert agent.call("fetch", url=page)["content"].startswith("Key [secret]")


def test_neither_a_drag_nor_records_take_a_secret_apart(agent, club):
    key = "k3Jd9Qx7LmP2.vRt8YwZa1Bc5NeHs0Uf"
    agent.store_login("work", origins=[club.url], headers={"X-Key": key})
    page = f"""<body style="margin: 0"><p style="margin: 0; font: 20px/40px monospace">{key}</p>
    <textarea aria-label=Note style="position: fixed; top: 100px; left: 0; width: 500px; height: 100px"></textarea>"""
    agent.open(club.private("/key", page), step("drag", "@100,20", "@500,20"), step("drag", "@200,20", "@200,150"))
    keys = [key, *(f"abcdefg{number}qwertyuiopasdfghjklzxc" for number in range(5))]
    cards = "".join(
        f"<li class=card><h3><a href=/k/{at}>Key number {at}</a></h3><span class=head>{each[:8]}</span>"
        f"<span class=rest>{each[8:]}</span><p class=note>Made for boat {at}</p></li>"
        for at, each in enumerate(keys)
    )
    agent.session = None
    rows = agent.call("fetch_data", url=club.private("/keys", f"<main><ul>{cards}</ul></main>"), fields=["[]"])
    assert "Made for boat 5" in str(rows)
    assert key[14:] not in told(agent)
