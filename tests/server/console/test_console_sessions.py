"""Browse sessions and logins in a real browser."""

import tomllib
from urllib.parse import parse_qs

import pytest
from playwright.sync_api import expect

from tests.support.console import NARROW, is_in_sight, open_settings, row, run_tool, save, setting, tab_to

PASSWORD = "low-tide-42"
FORM = """<title>Sign in</title><form method="post" action="/in"><label>User <input name="user"></label>
<label>Password <input name="password" type="password"></label><button>Sign in</button></form>"""


@pytest.fixture
def site(origin):
    def sign_in(exchange):
        is_right = parse_qs(exchange.seen.body.decode()) == {"user": ["ada"], "password": [PASSWORD]}
        cookie = {"Set-Cookie": "who=ada"} if is_right else {}
        exchange.reply("<title>Harbour</title><p>Welcome, Ada.</p>" if is_right else FORM, headers=cookie)

    origin.serve("/", FORM)
    origin.on("/in", sign_in)
    return origin


def logins(console):
    return tomllib.loads(console.config.read_text()).get("logins", {})


def test_a_session_is_driven_by_its_controls_and_closed_in_status(page, console, site):
    run_tool(page, "browse", url=site.url)
    expect(page.locator(".screenshot canvas")).to_be_visible()
    page.click(".control >> text=textbox User")
    page.keyboard.type("ada\n")
    expect(page.locator(".control").first).to_contain_text('"ada"')
    page.set_viewport_size(NARROW)
    page.focus("#rendered")
    for key in ("ArrowRight", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#step-text")).to_have_attribute("type", "password")
    page.keyboard.type(f"{PASSWORD}\n")
    expect(page.locator("#step-text")).to_have_value("")
    page.click(".control >> text=button Sign in")
    expect(page.locator("#rendered")).to_contain_text("Welcome, Ada.")
    assert page.evaluate("document.documentElement.scrollWidth") == NARROW["width"]

    [session] = console.ask("status").json()["sessions"]
    page.click("#view-status")
    expect(page.locator(".sessions")).to_contain_text("Harbour")
    page.click(f"#close-{session['id']}")
    expect(page.locator(".sessions")).to_contain_text("No browse session")
    page.go_back()
    page.click("#look-again")
    expect(page.locator("#rendered")).to_contain_text("closed in the console")


def test_a_login_is_added_tested_saved_and_removed_and_its_password_never_comes_back(page, console, site):
    open_settings(page, "logins")
    page.focus("#new-login")
    page.keyboard.type("work\n")
    for text in (site.url, "ada", "wrong-one"):
        page.keyboard.type(text)
        page.keyboard.press("Tab")
    page.click('[id="test-logins.work"]')
    outcome = page.locator('[id="outcome-logins.work"]')
    expect(outcome).to_contain_text("Failed")
    setting(page, "logins.work.password").fill(PASSWORD)
    tab_to(page, "test-logins.work")
    page.keyboard.press("Enter")
    expect(outcome).to_contain_text(f'Signed in, and came to {site.url}/in ("Harbour")')
    assert (console.ask("status").json()["sessions"], logins(console)) == ([], {})
    save(page)
    assert logins(console) == {"work": {"origins": [site.url], "username": "ada", "password": PASSWORD}}
    expect(setting(page, "logins.work.password")).to_have_value("")
    assert PASSWORD not in console.ask("settings").text
    expect(page.locator("#sign-in-work .badge")).to_have_text("Signed in")
    page.click("#forget-work")
    expect(page.locator("#sign-in-work")).to_contain_text("portside login work")

    setting(page, "logins.work.origins").fill(f"{site.url}, http://127.0.0.1:9")
    expect(row(page, "logins.work.password")).to_contain_text("enter it again")
    page.click("#save")
    expect(page.get_by_role("alert").last).to_contain_text("would go to a new origin")
    page.click('[id="remove-logins.work"]')
    save(page)
    assert logins(console) == {}


def test_a_login_of_headers_in_chinese(page, console, origin):
    origin.on("/", lambda it: it.reply("Hello", status=200 if it.seen.headers["X-Key"] == "right-key" else 401))
    console.ask("save", patch={"logins": {"api": {"origins": [origin.url]}}})
    page.click("#language")
    open_settings(page, "logins")
    page.focus("#new-header-api")
    page.keyboard.type("X-Key\nwrong-key")
    page.click('[id="test-logins.api"]')
    expect(page.locator(".outcome")).to_contain_text("失败")
    setting(page, "logins.api.headers.X-Key").fill("right-key")
    page.click('[id="test-logins.api"]')
    expect(page.locator(".outcome")).to_contain_text("HTTP 200")
    save(page)
    assert logins(console)["api"]["headers"] == {"X-Key": "right-key"}
    expect(row(page, "logins.api.headers.X-Key")).to_contain_text("已设置")


def test_each_field_has_its_own_text_and_an_old_view_is_marked(page, site):
    run_tool(page, "browse", url=site.url)
    page.click(".control >> text=password Password")
    page.keyboard.type(PASSWORD)
    page.click(".control >> text=textbox User")
    expect(page.locator("#step-text")).to_have_value("")
    page.click(".control >> text=password Password")
    expect(page.locator("#step-text[type=password]")).to_have_value(PASSWORD)
    page.click(".control >> text=textbox User")
    page.keyboard.type("ada\n")
    expect(page.locator(".control").first).to_contain_text('"ada"')

    page.click("#back")
    page.reload()
    expect(page.locator("#rendered")).to_contain_text("This is an old view")
    assert page.locator(".control, #step").count() == 0
    page.click("#look-again")
    expect(page.locator(".control").first).to_contain_text('"ada"')


def test_a_step_keeps_the_place_in_a_long_view(page, origin):
    lines = "".join(f"<p>Berth {n}</p>" for n in range(80))
    moor = """<button onclick="this.textContent = 'Moored'">Moor</button>"""
    run_tool(page, "browse", url=origin.serve("/", lines + moor + lines))
    page.click(".control >> text=button Moor")
    moored = page.locator(".control >> text=button Moored")
    moored.wait_for()
    assert is_in_sight(moored)


def test_a_page_of_a_crawl_is_fetched_as_its_session(page, console, origin):
    origin.serve("/in", "<p>Welcome</p>", headers={"Set-Cookie": "who=ada"})
    origin.on("/", lambda it: it.reply(f"<p>The dues of {'Ada' if it.seen.headers['Cookie'] else 'nobody'}.</p>"))
    session = console.call("browse", url=f"{origin.url}/in")["session"]
    run_tool(page, "crawl", url=origin.url, query="dues", session=session)
    page.click(".hits .fetch")
    expect(page.locator("#arg-session")).to_have_value(session)
    expect(page.locator("#tool-fetch[aria-pressed=true]")).to_be_visible()
    expect(page.locator("#rendered")).to_contain_text("The dues of Ada")


def test_a_login_that_was_just_edited_elsewhere_is_not_removed_unasked(page, console):
    console.ask("save", patch={"logins": {"work": {"origins": ["http://127.0.0.1:9"], "password": "first-one"}}})
    open_settings(page, "logins")
    page.click('[id="remove-logins.work"]')
    console.ask("save", patch={"logins": {"work": {"password": "second-one"}}})
    page.click("#save")
    expect(page.locator("main")).to_contain_text("it was edited elsewhere")
    assert logins(console)["work"]["password"] == "second-one"
    page.click('[id="mine-logins.work"]')
    save(page)
    assert logins(console) == {}
