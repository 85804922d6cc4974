"""The console in a real browser."""

import html
import json
import subprocess

from playwright.sync_api import expect

from portside.tools import TOOLS
from tests.support.console import NO_OUTSIDE_ENGINES, TOKEN, Console, open_settings, run_tool, save, setting, tab_to
from tests.support.needs import program

SETTINGS_PAGES = ("search", "providers", "guards", "logins", "reading", "tools", "service")


def test_a_saved_setting_is_obeyed_before_and_after_a_restart(page, console, origin):
    url = origin.serve("/", "Hello", "text/plain")
    open_settings(page, "guards")
    setting(page, "network.user_agent").fill("Mine/1")
    assert console.config.read_text() == NO_OUTSIDE_ENGINES
    save(page)
    page.click("#view-try")
    run_tool(page, "fetch", url=url)
    with Console(PORTSIDE_CONFIG=str(console.config)) as restarted:
        page.goto(restarted.link)
        run_tool(page, "fetch", url=url)
    assert [seen.headers["User-Agent"] for seen in origin.requests] == ["Mine/1", "Mine/1"]


def test_hostile_markup_runs_nothing_and_requests_nothing(page, console, origin, other_origin):
    trap = other_origin.url
    markup = (
        f'<script>window.ran = 1</script><img src="{trap}/img" onerror="window.ran = 1"><svg onload="window.ran = 1">'
        f'</svg><iframe src="{trap}/frame"></iframe><link rel="stylesheet" href="{trap}/css">'
        f'<style>* {{ background: url({trap}/style) }}</style><meta http-equiv="refresh" content="0;{trap}/go">'
    )
    markdown = (
        f"# {markup}\n\n{markup}\n\n![picture]({trap}/picture) [a](javascript:window.ran=1) [b](JaVa&#83;cript:1) "
        f"[c](data:text/html,x) [d](/shutdown) <vbscript:x>\n\n|{markup}|\n|-|\n|{markup}|\n\n```{markup}\nx\n```\n\n"
        f"{'*' * 3000}deep{'*' * 3000}"
    )
    escaped = html.escape(markup)
    origin.serve("/search", {"results": [{"url": f"{trap}/hit", "title": escaped, "content": escaped}]})
    console.ask("save", patch={"engines": {"searxng": {"endpoint": origin.url}}})
    calls = [
        ("fetch", {"url": origin.serve("/a.md", markdown, "text/markdown")}),
        ("fetch", {"url": origin.serve("/a.html", f"<title>{escaped}</title><p>{escaped}</p>")}),
        ("http_request", {"url": origin.serve("/raw", markup, headers={"X-Trap": markup})}),
        ("fetch_data", {"url": origin.serve("/a.json", {"rows": [{"x": markup}]}), "fields": "rows[].x"}),
        ("search", {"query": "window ran"}),
    ]
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    for tool, args in calls:
        run_tool(page, tool, **args)
        expect(page.locator("#rendered")).to_contain_text("window.ran = 1")
        assert page.locator("main :is(script, img, svg, iframe, link, style, meta)").count() == 0
        assert page.locator("main a:not([href^='http://'][rel~=noreferrer])").count() == 0
    assert page.evaluate("window.ran") is None
    # The browser asks for the icon whenever it likes.
    assert {url.rpartition("/")[0] for url in requested if not url.endswith("/static/icon.svg")} == {
        f"{console.url}/console"
    }
    assert other_origin.requests == []


def test_a_long_page_has_an_outline_and_pages(page, origin):
    text = "".join(f"## Part {n}\n\n{'Some **bold** words. ' * 400}\n\n" for n in range(1, 5))
    run_tool(page, "fetch", url=origin.serve("/long.md", text, "text/markdown"))
    expect(page.locator("#rendered h2")).to_have_text(["Part 1", "Part 2", "Part 3"])
    expect(page.locator("#for-model")).to_contain_text("Some **bold** words")
    page.click("#next")
    expect(page.locator("#rendered h2")).to_have_text(["Part 4"])
    page.click(".outline >> text=Part 2")
    expect(page.locator("#rendered h2")).to_have_text(["Part 2"])
    page.click("#back")
    expect(page.locator("#rendered h2")).to_have_text(["Part 4"])
    assert len(origin.requests) == 1
    page.click("#view-status")
    expect(page.locator(".recent")).to_contain_text(f"127.0.0.1:{origin.port}")
    expect(page.locator(".checks")).to_contain_text("converters")


def test_a_table_keeps_every_digit(page, origin):
    url = origin.serve("/ids.json", {"rows": [{"id": 2**63 - 1, "name": "东港"}]})
    run_tool(page, "fetch_data", url=url, fields="rows[].id, rows[].name")
    expect(page.locator("#rendered table").first.locator("td")).to_have_text([str(2**63 - 1), "东港"])


def test_the_copied_line_repeats_the_call_in_a_shell(page, origin):
    body = 'it\'s $HOME `pwd` "quoted" \\n !\n价格'
    run_tool(page, "http_request", url=origin.serve("/echo", "Fine"), body=body)
    page.click("#copy")
    expect(page.locator("#copy")).to_have_text("Copied")
    line = page.evaluate("navigator.clipboard.readText()")
    assert TOKEN not in line
    env = {"PORTSIDE_TOKEN": TOKEN, "PATH": program("curl").removesuffix("curl")}
    assert json.loads(subprocess.check_output([program("sh"), "-c", line], env=env))["ok"]
    assert [seen.body.decode() for seen in origin.requests] == [body, body]


def test_every_tool_has_its_form_and_errors_are_shown(page):
    for name, tool in TOOLS.items():
        page.click(f"#tool-{name}")
        labels = page.locator("form label").all_text_contents()
        assert sorted(labels) == sorted(tool.args.model_json_schema()["properties"])
    for tool, args, words in [
        ("config", {}, "search.engines"),
        ("sitemap", {"query": "python"}, "https://"),
        ("fetch", {"url": "ftp://127.0.0.1/"}, "invalid_url"),
        ("fetch", {"limit": "many"}, '"limit" is not valid'),
    ]:
        run_tool(page, tool, **args)
        expect(page.locator(".output")).to_contain_text(words)


def test_keys_are_write_only_and_stay_with_their_endpoint(page, console, origin):
    origin.serve("/v1/scrape", {"error": "url is required"}, status=400)
    console.ask("save", patch={"crawl4ai": {"url": "http://me:word@127.0.0.1:9"}})
    open_settings(page, "providers")
    expect(setting(page, "crawl4ai.url")).to_have_value("http://***@127.0.0.1:9")
    setting(page, "crw.base_url").fill(origin.url)
    setting(page, "crw.api_key").fill("typed-key")
    page.click("#test-crw")
    expect(page.locator(".outcome").last).to_contain_text("accepts the key")
    save(page)
    expect(setting(page, "crw.api_key")).to_have_value("")
    assert "typed-key" in console.config.read_text()
    setting(page, "crw.base_url").fill("http://127.0.0.1:9")
    expect(page.locator("main")).to_contain_text("enter the key again")
    save(page)
    assert "typed-key" not in console.config.read_text()
    assert "me:word@" in console.config.read_text()


def test_it_works_by_keyboard(page, console):
    for name, key in [("view-settings", "Enter"), ("set-search.engines-wikipedia", "Space")]:
        page.wait_for_selector(f'[id="{name}"]')
        tab_to(page, name)
        page.keyboard.press(key)
    tab_to(page, "set-search.engines-wikipedia-up")
    page.keyboard.press("Enter")
    tab_to(page, "save")
    page.keyboard.press("Enter")
    expect(page.locator(".savebar")).to_contain_text("Saved.")
    assert 'engines = ["wikipedia", "searxng"]' in console.config.read_text()


def test_every_setting_has_a_row_in_chinese_in_a_narrow_dark_window(page, console):
    console.ask("save", patch={"logins": {"work": {"username": "ada"}}})
    page.set_viewport_size({"width": 360, "height": 700})
    page.click("#language")
    page.click("#theme")
    page.reload()
    expect(page.locator("#run")).to_have_text("运行")
    expect(page.locator("html")).to_have_css("color-scheme", "dark")
    keys = []
    for name in SETTINGS_PAGES:
        open_settings(page, name)
        expect(page.locator(f"#page-{name}")).to_have_attribute("aria-current", "true")
        keys += page.locator(".row code").all_text_contents()
        assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert sorted(keys) == sorted(field["key"] for field in console.ask("settings").json()["fields"])
    english, chinese = (
        page.evaluate("async name => (await import(`/console/static/${name}.js`)).default", name)
        for name in ("en", "zh")
    )
    for part in ("phrases", "sections"):
        assert english[part].keys() == chinese[part].keys()
    # A tool or a setting that has no translation yet is shown in English.
    assert chinese["tools"].keys() <= TOOLS.keys()
    assert chinese["settings"].keys() <= {*keys, *(key.split(".")[-1] for key in keys)}


def test_the_key_leaves_the_address_bar_and_a_wrong_one_opens_nothing(page, console):
    assert page.url == f"{console.url}/"
    page.goto(f"{console.url}/#wrong")
    expect(page.locator("main")).to_contain_text("portside console")
    assert page.locator("form").count() == 0
