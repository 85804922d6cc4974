"""Settings and Status in a real browser: no edit is lost, and nothing misleads."""

import tomllib

import pytest
from playwright.sync_api import expect

from tests.support.console import (
    NARROW,
    NO_OUTSIDE_ENGINES,
    Console,
    is_in_sight,
    open_settings,
    row,
    run_tool,
    save,
    setting,
    tab_to,
)
from tests.support.valkey import PASSWORD, ValkeyServer

HITS = {"results": [{"url": "http://127.0.0.1:9/", "title": "Python", "content": "python"}]}


def saved(console):
    return tomllib.loads(console.config.read_text())


@pytest.fixture
def unaware(page):
    """A page that has had no chance to notice a change by itself."""
    page.evaluate("Object.defineProperty(document, 'hidden', {value: true})")
    return page


def test_lists_take_both_changes(unaware, console):
    console.config.write_text('[network]\nprivate_hosts = ["old.local", "nas.local"]\n')
    open_settings(unaware, "guards")
    setting(unaware, "network.private_hosts").fill("old.local, nas.local, new.local")
    unaware.click("#page-service")
    setting(unaware, "server.disabled_tools-search").check()
    console.config.write_text(
        '[network]\nprivate_hosts = ["nas.local"]\n[server]\ndisabled_tools = ["download", "crw"]'
    )
    save(unaware)
    assert saved(console) == {
        "network": {"private_hosts": ["nas.local", "new.local"]},
        "server": {"disabled_tools": ["download", "crw", "search"]},
    }


def test_an_open_page_notices_a_change_and_asks_whose_value_stays(page, console):
    open_settings(page, "reading")
    setting(page, "fetch.timeout_ms").fill("1111")
    console.ask("save", patch={"fetch": {"timeout_ms": 2222, "max_chars": 3333}})
    expect(setting(page, "fetch.max_chars")).to_have_value("3333")
    expect(setting(page, "fetch.timeout_ms")).to_be_focused()
    page.keyboard.press("Enter")
    expect(row(page, "fetch.timeout_ms")).to_contain_text("changed elsewhere, to: 2222")
    assert saved(console)["fetch"]["timeout_ms"] == 2222
    tab_to(page, "mine-fetch.timeout_ms")
    page.keyboard.press("Enter")
    save(page)
    assert saved(console)["fetch"] == {"timeout_ms": 1111, "max_chars": 3333}


def test_a_key_goes_to_no_endpoint_but_the_one_on_show(unaware, console, origin, other_origin):
    console.ask("save", patch={"engines": {"brave": {"endpoint": origin.url}}})
    open_settings(unaware, "search")
    unaware.click("#engine-brave")
    setting(unaware, "engines.brave.api_key").fill("typed-key")
    console.ask("save", patch={"engines": {"brave": {"endpoint": other_origin.url}}})
    unaware.click("#test-brave")
    expect(unaware.locator("#outcome-brave")).to_contain_text("Not tested")
    expect(row(unaware, "engines.brave.api_key")).to_contain_text(f"would go to: {other_origin.url}")
    assert origin.requests == other_origin.requests == []


def test_each_wrong_value_is_told_at_its_field_in_chinese_on_a_narrow_screen(page, console):
    page.set_viewport_size(NARROW)
    page.click("#language")
    wrong = {
        "guards": {"network.private_hosts": "nas.local:99999", "network.proxy": "not a proxy"},
        "reading": {"fetch.timeout_ms": "25.000", "fetch.max_chars": "true"},
        "service": {"browser.executable": "/no/such/browser"},
    }
    for name, values in wrong.items():
        open_settings(page, name)
        for key, value in values.items():
            setting(page, key).fill(value)
    page.keyboard.press("Enter")
    expect(page.locator(".page .badge")).to_have_text(["2", "2", "1"])
    expect(setting(page, "browser.executable")).to_be_focused()
    assert is_in_sight(setting(page, "browser.executable"))
    assert is_in_sight(row(page, "browser.executable").locator(".problem"))
    page.click("#page-reading")
    expect(row(page, "fetch.timeout_ms")).to_contain_text("请输入 1 到 120,000 之间的整数")
    for name, values in wrong.items():
        page.click(f"#page-{name}")
        for key, value in values.items():
            expect(setting(page, key)).to_have_value(value)
            expect(setting(page, key)).to_have_attribute("aria-invalid", "true")
            setting(page, key).fill("1,000,000" if key == "fetch.max_chars" else "")
    save(page)
    assert saved(console)["fetch"] == {"max_chars": 1_000_000}


def test_a_deleted_certificate_file_can_be_cleared(page, console):
    console.config.write_text('[network]\nca_file = "/deleted.pem"\n')
    open_settings(page, "guards")
    expect(row(page, "network.ca_file")).to_contain_text("There is no file at /deleted.pem")
    setting(page, "network.ca_file").fill("")
    save(page)
    assert saved(console) == {"network": {}}


def test_a_trial_speaks_only_of_the_values_that_it_tried(page, console, origin, other_origin):
    def state():
        return console.ask("status").json()["engines"][0]["state"]

    origin.serve("/search", HITS)
    console.ask("save", patch={"engines": {"searxng": {"endpoint": origin.url}}})
    open_settings(page, "reading")
    setting(page, "fetch.timeout_ms").fill("soon")
    page.click("#page-search")
    page.click("#engine-searxng")
    page.click("#test-searxng")
    outcome = page.locator("#outcome-searxng")
    expect(outcome).to_contain_text("Found 1 result")
    setting(page, "engines.searxng.endpoint").fill(other_origin.url)
    expect(outcome).to_be_empty()
    page.click("#test-searxng")
    expect(outcome).to_contain_text("Failed")
    assert state() == "Last search: found 1 result."
    console.ask("save", patch={"engines": {"searxng": {"endpoint": other_origin.url}}})
    assert state() is None


def test_an_engine_that_is_set_up_but_never_asked_gets_a_hint(page, console):
    console.ask("save", patch={"engines": {"brave": {"api_key": "stored-key"}}})
    page.click("#view-status")
    page.click("#order-brave")
    expect(page.locator("#engine-brave")).to_contain_text("Not in the order")
    page.click("#engine-brave")
    page.click("#add-brave")
    save(page)
    assert saved(console)["search"]["engines"] == ["searxng", "brave"]
    expect(page.locator("#engine-brave")).not_to_contain_text("Not in the order")


def test_status_tells_what_happened_and_keeps_its_place(page, origin):
    text = "## Tide\n\n" + "The tide turns at noon. " * 2000
    with ValkeyServer() as valkey, Console(PORTSIDE_CACHE__URL=valkey.url) as console:
        console.config.write_text(NO_OUTSIDE_ENGINES)
        page.goto(console.link)
        run_tool(page, "fetch", url=origin.serve("/tide.md", text, "text/markdown"), query="tide")
        valkey.kill()
        page.click("#view-status")
        expect(page.locator(".tiles dd").nth(2)).to_have_text(f"{len(text):,}")
        expect(page.locator(".checks li").first).to_contain_text("Failedcache")
        expect(page.locator("main")).not_to_contain_text(PASSWORD)
        console.call("fetch", url=origin.serve("/gone", "Gone", status=500))
        for _ in range(20):
            console.http.post("/invoke", json={"tool": "fetch", "args": {"ulr": "x"}})
        expect(page.locator(".recent .badge")).to_have_text(["invalid_request"] * 20 + ["HTTP 500", "HTTP 200"])
        expect(page.locator(".recent .good")).to_have_count(1)

        calls, row_on_show = page.locator("#calls"), page.locator("#calls tr").nth(-12)
        calls.focus()
        calls.evaluate("list => list.scrollTop = 300")
        place = row_on_show.bounding_box()["y"]
        console.call("config")
        expect(calls).to_contain_text("config")
        expect(calls).to_be_focused()
        assert row_on_show.bounding_box()["y"] == pytest.approx(place, abs=2)


def test_a_key_that_was_changed_elsewhere_is_a_conflict(unaware, console):
    console.ask("save", patch={"crw": {"api_key": "first-key"}})
    open_settings(unaware, "providers")
    setting(unaware, "crw.api_key").fill("typed-key")
    console.config.write_text('[crw]\napi_key = "their-key"\n')
    unaware.click("#save")
    expect(row(unaware, "crw.api_key")).to_contain_text("changed elsewhere")
    assert saved(console)["crw"] == {"api_key": "their-key"}
    unaware.click('[id="mine-crw.api_key"]')
    save(unaware)
    assert saved(console)["crw"] == {"api_key": "typed-key"}


def test_the_outcome_for_one_key_does_not_stand_for_the_next(page, console, origin):
    origin.serve("/v1/scrape", {"error": "url is required"}, status=400)
    console.ask("save", patch={"crw": {"base_url": origin.url, "api_key": "first-key"}})
    open_settings(page, "providers")
    page.click("#test-crw")
    expect(page.locator("#outcome-crw")).to_contain_text("accepts the key")
    setting(page, "crw.api_key").fill("second-key")
    expect(page.locator("#outcome-crw")).to_be_empty()
    save(page)
    expect(page.locator("#outcome-crw")).to_be_empty()


def test_a_test_of_unsaved_values_leaves_the_saved_engine_alone(console, origin):
    origin.on(
        "/search", lambda it: it.reply(HITS) if not it.seen.headers["Authorization"] else it.reply("", status=429)
    )
    console.config.write_text(f'{NO_OUTSIDE_ENGINES}[engines.searxng]\nendpoint = "{origin.url}"\n')
    before = console.ask("status").json()
    assert not console.ask("test", name="searxng", patch={"engines": {"searxng": {"api_key": "spent"}}}).json()["ok"]
    after = console.ask("status").json()
    assert (after["engines"], after["recent"]) == (before["engines"], before["recent"])
    assert console.call("search", query="python")["items"]
