"""Try in a real browser: reading on, and what each tool's result offers."""

import io
import os
import threading

from PIL import Image
from playwright.sync_api import expect

from tests.support.console import NARROW, Console, is_in_sight, run_tool, setting, settled, tab_to
from tests.support.service import eventually


def manual(parts=60, preface=""):
    links = " ".join(f"[link {n}](http://127.0.0.1:9/{n})" for n in range(8))
    return preface + "".join(f"## Part {n}\n\n{links} {'Some words. ' * 60}\n\n" for n in range(parts))


def test_an_expired_id_is_renewed_and_a_changed_text_is_said(page, origin):
    url, other = origin.serve("/a.md", manual(), "text/markdown"), origin.serve("/b", "Other", "text/plain")
    with Console(PORTSIDE_CACHE__MAX_ENTRIES="1") as console:
        page.goto(console.link)
        run_tool(page, "fetch", url=url)
        console.call("fetch", url=other, outline=True)
        page.click("#next")
        expect(page.locator("#rendered")).to_contain_text("fetched again. It is the same.")
        expect(page.locator(".pager")).to_contain_text("Characters 20,000–")
        console.call("fetch", url=other, outline=True)
        origin.serve("/a.md", manual(preface="News. " * 500 + "\n\n"), "text/markdown")
        page.click(".outline >> text=Part 50")
        expect(page.locator("#rendered")).to_contain_text("It has changed")
        expect(page.locator("#rendered h2")).to_have_text(["Part 50"])


def test_code_that_crosses_the_end_of_a_part_stays_code(page, origin):
    text = "# Code\n\n```python\n" + "# A comment\ndef __init__(self): ...\n" * 700 + "```\n\nThe end.\n"
    run_tool(page, "fetch", url=origin.serve("/code.md", text, "text/markdown"))
    page.click("#next")
    expect(page.locator("#rendered p")).to_have_text(["The end."])
    expect(page.locator("#rendered pre")).to_contain_text("def __init__(self)")
    expect(page.locator("#rendered :is(h1, strong)")).to_have_count(0)


def test_a_double_click_counts_once_and_cancel_warns(page, origin):
    run_tool(page, "fetch", url=origin.serve("/a.md", manual(), "text/markdown"), limit=1000)
    page.dblclick("#next", delay=150)
    settled(page)
    expect(page.locator(".pager")).to_contain_text("Characters 1,000")
    run_tool(page, "http_request", url=origin.serve("/order", "Done"), body="one")
    page.dblclick("#run", delay=150)
    settled(page)
    page.reload()
    expect(page.locator("#rendered")).to_contain_text("Done")
    assert [seen.method for seen in origin.requests].count("POST") == 2

    release = threading.Event()
    page.fill("#arg-url", origin.on("/slow", lambda exchange: release.wait(20)))
    page.click("#run")
    page.click("#cancel")
    release.set()
    expect(page.get_by_role("alert")).to_contain_text("may have arrived")


def test_reading_on_by_keyboard_on_a_narrow_screen(page, origin):
    page.set_viewport_size(NARROW)
    page.click("#language")
    run_tool(page, "fetch", url=origin.serve("/a.md", manual(), "text/markdown"))
    page.focus("#rendered")
    for _ in range(2):
        page.keyboard.press("ArrowRight")
    expect(page.locator(":focus")).to_have_text("link 1")
    assert tab_to(page, "next") == 2
    page.keyboard.press("Enter")
    expect(page.locator(".pager")).to_contain_text("字符 20,000")
    expect(page.locator("#next")).to_be_focused()
    assert is_in_sight(page.locator("#next")) and is_in_sight(page.locator("#rendered .prose > *").first)

    page.focus("#heading-44")
    page.keyboard.press("ArrowDown")
    place = page.locator("#outline").evaluate("list => list.scrollTop")
    page.keyboard.press("Enter")
    expect(page.locator("#rendered h2")).to_have_text(["Part 45"])
    expect(page.locator("#outline [aria-current]")).to_be_focused()
    assert page.locator("#outline").evaluate("list => list.scrollTop") == place > 0
    run_tool(page, "fetch", limit="many")
    assert is_in_sight(page.get_by_role("alert"))
    assert page.evaluate("document.documentElement.scrollWidth") == NARROW["width"]


def test_rows_are_chosen_paged_and_shown_as_they_were_written(page, origin):
    rows = ",".join(f'{{"port": "Kiel, {n}", "fee": {n}.90}}' for n in range(130))
    url = origin.serve("/fees.json", f'{{"rows": [{rows}]}}', "application/json")
    where = "rows[].port ~ Kiel, \nrows[].fee < 100"
    run_tool(page, "fetch_data", url=url, fields="rows[].fee", where=where, sort="-rows[].fee")
    expect(page.locator("#rendered td").first).to_have_text("99.90")
    page.click("#next")
    expect(page.locator("#rendered td").first).to_have_text("79.90")
    expect(page.locator("#rendered")).to_contain_text("Rows 21–40 of 100")


def test_errors_and_results_lead_on_and_back_and_reload_keep_the_view(page, console, origin):
    run_tool(page, "search", query="tide")
    page.click("#rendered .mention >> text=engines.searxng.endpoint")
    expect(setting(page, "engines.searxng.endpoint")).to_be_focused()
    page.reload()
    expect(setting(page, "engines.searxng.endpoint")).to_be_focused()
    url = origin.serve("/tide", "The tide turns at noon.", "text/plain")
    origin.serve("/search", {"results": [{"url": url, "title": "Tide", "content": "tide"}]})
    console.ask("save", patch={"engines": {"searxng": {"endpoint": origin.url}}})
    page.go_back()
    expect(page.locator("#arg-query")).to_have_value("tide")
    page.click("#run")
    page.click(".hits .fetch")
    expect(page.locator("#rendered")).to_have_text("The tide turns at noon.")
    page.go_back()
    expect(page.locator(".hits h3")).to_have_text(["Tide"])


def test_a_picture_is_shown(page, origin):
    Image.new("RGB", (300, 200), (255, 0, 0)).save(picture := io.BytesIO(), "PNG")
    page.click("form summary")
    page.select_option("#arg-format", "image")
    run_tool(page, "fetch", url=origin.serve("/red.png", picture.getvalue(), "image/png"))
    red = "canvas => canvas.getContext('2d').getImageData(150, 100, 1, 1).data[0] > 250"
    eventually(lambda: page.locator("#rendered canvas").evaluate(red))


def test_a_crawl_shows_its_progress_and_its_pages_with_their_passages(page, origin):
    release = threading.Event()

    def answer(exchange):
        release.wait(20)
        exchange.reply("<title>Horn</title><h1>Horn</h1><p>The fog horn sounds <b>twice</b> a minute.</p>")

    origin.on("/horn", answer)
    links = '<a href="/horn">Fog horn</a> <a href="/quay">Quay</a>'
    origin.serve("/quay", "<title>Quay</title><p>Boats tie up here.</p>")
    page.click("#tool-crawl")
    page.click("form summary")
    page.fill("#arg-query", "how often does the fog horn sound")
    page.fill("#arg-url", origin.serve("/", f"<title>Port</title><p>Welcome to the port.</p>{links}"))
    page.click("#run")
    expect(page.locator(".running")).to_contain_text("known pages read")
    expect(page.locator(".running progress")).to_be_visible()
    release.set()
    horn = page.locator(".hits li", has=page.locator("h3", has_text="Horn"))
    expect(horn.locator(".passage strong")).to_have_text("twice")
    expect(page.locator(".hits")).to_contain_text("Port")
    horn.get_by_text("Read from here").click()
    expect(page.locator("#rendered > .prose")).to_contain_text("sounds twice")


def test_what_a_page_leaves_out_holds_and_leads_to(page, origin):
    menu = f"<nav>{''.join(f'<a href=/{n}>Berth number {n}</a> ' for n in range(30))}</nav>"
    article = f"<main><h1>Tides</h1><p>{'The tide turns, says the <a href=/t>table</a>. ' * 40}</p></main>"
    url = origin.serve("/1.html", f'<link rel="next" href="/2.html">{menu}{article}')
    origin.serve("/2.html", "<p>The second page.</p>")
    run_tool(page, "fetch", url=url, find="tide turns")
    expect(page.locator(".about")).to_contain_text("Matches: 40")
    page.uncheck("#arg-links")
    run_tool(page, "fetch", find="")
    expect(page.locator("#rendered .prose a")).to_have_count(0)
    page.click("text=Show the whole page")
    expect(page.locator("#rendered")).to_contain_text("Berth number 29")
    page.click("text=Next page")
    expect(page.locator("#rendered")).to_have_text("The second page.")


def test_a_reload_during_a_post_says_that_its_outcome_is_unknown(page, origin):
    run_tool(page, "http_request", url=origin.serve("/first", "The first reply"), body="1")
    page.fill("#arg-url", origin.on("/second", lambda it: it.stall()))
    page.click("#run")
    eventually(lambda: len(origin.requests) == 2)
    page.reload()
    expect(page.locator(".output")).to_contain_text("its outcome is unknown")
    expect(page.locator(".output")).not_to_contain_text("The first reply")
    assert len(origin.requests) == 2


def test_large_images_push_no_earlier_result_out(page, origin):
    run_tool(page, "fetch", url=origin.serve("/first", "The first text", "text/plain"))
    page.locator("form details").evaluate("details => details.open = true")
    page.select_option("#arg-format", "image")
    for number, side in enumerate([1500, 450, 450, 450, 450, 450, 450, 450]):
        Image.frombytes("RGB", (side, side), os.urandom(side * side * 3)).save(picture := io.BytesIO(), "PNG")
        run_tool(page, "fetch", url=origin.serve(f"/{number}.png", picture.getvalue(), "image/png"))
        expect(page.locator(".about")).to_contain_text(f"/{number}.png")
    page.reload()
    expect(page.locator(".picture canvas")).to_be_visible()
    page.evaluate("history.go(-8)")
    expect(page.locator("#rendered")).to_contain_text("The first text")


def test_formulas_are_drawn_and_prices_are_not(page, origin):
    def tex(source, kind="math/tex"):
        return f'<script type="{kind}">{source}</script>'

    hostile = r"\href{http://127.0.0.1:9/}{x} \text{<img src=x>}"
    shown = tex(r"a_*b = \frac{t}{1+t^2} *c", "math/tex; mode=display")
    body = f"<p>It costs $5 or $6, and {tex('x_1')} is {tex(hostile)}.</p>{shown}"
    run_tool(page, "fetch", url=origin.serve("/", body))
    expect(page.locator("#rendered p").first).to_contain_text("It costs $5 or $6, and x1 is")
    expect(page.locator("#rendered math[display=block] mfrac > *")).to_have_text(["t", "1+t2"])
    above, below = (each.bounding_box() for each in page.locator("#rendered mfrac > *").all())
    assert above["y"] < below["y"]
    assert page.locator("#rendered :is([href], img, em)").count() == 0


def test_a_difference_shows_the_removed_and_the_added_words(page, origin):
    terms = "# Terms\n\n## Fees\n\nA berth costs {} crowns a night, <b>paid</b> ahead.\n\n## Dogs\n\nWelcome.\n"
    old, new = (origin.serve(f"/{price}.md", terms.format(price), "text/markdown") for price in (40, 45))
    run_tool(page, "fetch", url=new, compare=old)
    expect(page.locator("#rendered h3")).to_have_text("Terms > Fees")
    expect(page.locator("#rendered del").last).to_have_text("40")
    expect(page.locator("#rendered ins").last).to_have_text("45")
    expect(page.locator("#rendered")).to_contain_text("<b>paid</b>")


def test_a_pages_records_are_a_table(page, origin):
    cards = "".join(
        f'<li class="boat"><h3><a href="/boat/{n}">Boat number {n}</a></h3><p class="price">${n}00.00</p></li>'
        for n in range(1, 9)
    )
    run_tool(page, "fetch_data", url=origin.serve("/", f"<main><h1>Boats</h1><ul>{cards}</ul></main>"))
    records = page.locator("#rendered table").first
    expect(records.locator("th")).to_contain_text(["title", "url", "price"])
    expect(records.locator("tbody tr")).to_have_count(8)
    expect(records.locator("tbody tr").last).to_contain_text("$800.00")
    expect(records.locator("a").last).to_have_attribute("href", f"{origin.url}/boat/8")


def test_the_library_shows_an_adds_progress_and_then_answers(page, origin):
    release = threading.Event()
    origin.serve("/", '<title>Harbour</title><p>All about it.</p><a href="/dues">Dues</a>')
    origin.on("/dues", lambda it: release.wait(90) and it.reply("<h1>Dues</h1><p>A berth costs two crowns.</p>"))
    run_tool(page, "library", add=f"{origin.url}/", name="harbour", timeoutMs=4000)
    eventually(lambda: any(seen.path == "/dues" for seen in origin.requests), 60)
    run_tool(page, "library", add="", name="", timeoutMs="")
    expect(page.locator(".manuals progress")).to_be_visible()
    release.set()
    expect(page.locator(".manuals")).to_contain_text("Complete")
    run_tool(page, "library", query="what does a berth cost")
    expect(page.locator(".passage")).to_contain_text("two crowns")
    run_tool(page, "library", query="")
    page.once("dialog", lambda dialog: dialog.accept())
    page.click("#remove-harbour")
    expect(page.locator("#rendered")).to_contain_text('Removed "harbour"')
