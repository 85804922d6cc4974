import gzip

import pytest

from tests.support.browser import STORY, after, app
from tests.support.documents import pdf_bytes

NOISE = """
    setInterval(() => fetch("/heartbeat?at=" + Date.now()), 100);
    setInterval(() => clock.textContent = new Date().toISOString(), 50);
"""
CHROME = '<header><a href="/">Harbour News</a> <span id="clock"></span></header><img src="/never.png">'


def test_a_client_rendered_page_goes_through_the_extractor_and_the_cache(render, origin):
    origin.serve("/story", {"text": f"{STORY} 今日价格 😀"})
    url = origin.serve("/", app("fetch('/story').then(r => r.json()).then(story => show(story.text))"))
    entry = render(url)
    assert (entry["content"], entry["title"], entry["engine"]) == (f"{STORY} 今日价格 😀", "App", "browser")
    assert entry["warnings"] == entry["uncertainty"] == []
    assert render(url)["cached"]


@pytest.mark.parametrize(
    ("script", "placeholder"),
    [
        ("fetch('/slow').then(r => r.text()).then(show)", ""),
        ("setTimeout(() => fetch('/quick').then(r => r.text()).then(show), 1500)", "Today in the harbour"),
        ("let ticks = 0; setInterval(() => ++ticks == 15 && show(STORY), 100)", "Loading…"),
    ],
    ids=["slow reply", "late request", "spinner"],
)
def test_a_late_body_is_awaited_though_the_page_never_goes_idle(render, origin, script, placeholder):
    origin.on("/slow", after(1.5, STORY))
    origin.serve("/quick", STORY)
    origin.serve("/heartbeat", "ok")
    origin.on("/never.png", lambda exchange: exchange.stall())
    entry = render(origin.serve("/", app(NOISE + script, f'{CHROME}<div id="app">{placeholder}</div>')))
    assert STORY in entry["content"]
    assert entry["warnings"] == []


def test_near_the_deadline_the_page_comes_back_as_it_stands(render, origin):
    render(origin.serve("/warm-up", STORY))
    origin.on("/stuck.js", lambda exchange: exchange.stall())
    url = origin.serve("/", f'<p>{STORY}</p><script src="/stuck.js"></script>')
    entry = render(url, timeoutMs=6000)
    assert entry["content"] == STORY
    assert "still loading" in entry["warnings"][0]


def test_wait_for_outlasts_a_page_that_looks_finished_and_sees_into_shadow_roots(render, origin):
    script = "setTimeout(() => app.attachShadow({mode: 'open'}).innerHTML = '<p class=price>It costs 42</p>', 1000)"
    url = origin.serve("/", app(script, f'<p>{STORY * 10}</p><div id="app"></div>'))
    assert "It costs 42" in render(url, waitFor=".price", scope="page")["content"]


def test_wait_for_that_never_matches_says_so(render, origin):
    render(origin.serve("/warm-up", STORY))
    url = origin.serve("/", app("show(STORY)"))
    entry = render(url, waitFor="#missing", timeoutMs=6000)
    assert entry["content"] == STORY
    assert "Nothing matched waitFor '#missing'" in entry["warnings"][0]


@pytest.mark.parametrize("selector", ["text=Hello", "//div", "'); fetch('/run'); ('"])
def test_wait_for_is_a_css_selector_only(render, origin, selector):
    error = render(origin.serve("/", STORY), waitFor=selector)["error"]
    assert error["code"] == "invalid_request"
    assert "CSS selector" in error["message"]
    assert origin.requests == []


def test_shadow_roots_slots_and_own_frames_are_in_reading_order(render, origin):
    origin.serve("/docs/inner", '<p>Fifth, <a href="next">framed</a></p>')
    body = '<div id="app"><p slot="late">Fourth</p><p>Second</p><p slot="none">Unslotted</p></div>'
    script = """
        const root = app.attachShadow({mode: "open"});
        root.innerHTML = "<p>First</p><slot></slot><div></div><slot name=late></slot>";
        root.querySelector("div").attachShadow({mode: "open"}).innerHTML = "<p>Third</p>";
    """
    entry = render(origin.serve("/", app(script, body + '<iframe src="/docs/inner"></iframe>')), scope="page")
    assert entry["content"].split("\n\n") == [
        *("First", "Second", "Third", "Fourth"),
        f"Fifth, [framed]({origin.url}/docs/next)",
    ]


def test_what_a_style_sheet_hides_is_removed_and_what_it_only_folds_is_kept(render, origin):
    hiding = [
        *("display: none", "visibility: hidden", "font-size: 0", "opacity: 0", "color: white", "color: transparent"),
        *("position: absolute; left: -5000px", "height: 0; overflow: hidden", "text-indent: -9999px"),
    ]
    sheet = "".join(f"p.k{at} {{{rule}}}" for at, rule in enumerate(hiding))
    sheet += ".shut {display: none} .row {display: flex} .dark {background: black; color: white}"
    origin.serve("/site.css", sheet + ".zero {font-size: 0} .zero b {font-size: 16px}", "text/css")
    page = f"""<!doctype html><link rel="stylesheet" href="/site.css"><h1>News</h1><p>{STORY * 3}</p>
        {"".join(f'<p class="k{at}">HIDDEN-MARK-{at}</p>' for at in range(len(hiding)))}
        <button aria-controls="answer">Why?</button><div id="answer" class="shut">A folded answer</div>
        <p class="dark">White on black</p><p class="zero"><b>Resized</b></p>
        <div class="row"><span>60</span><span>125</span></div><pre>\n\n  a &lt; b</pre>"""
    entry = render(origin.serve("/", page), scope="page")
    assert "HIDDEN-MARK" not in entry["content"]
    assert "hidden text" in entry["warnings"][0]
    for kept in ("A folded answer", "White on black", "Resized", "60 125", "  a < b"):
        assert kept in entry["content"]


def test_raw_is_the_rendered_markup_in_whatever_encoding_it_came(render, origin):
    page = "<meta charset=gbk><body><script>document.body.append('朱' + '镕基 <&>')</script>".encode("gbk")
    assert (
        "</script>朱镕基 &lt;&amp;&gt;</body>" in render(origin.serve("/", page, "text/html"), format="raw")["content"]
    )


def test_the_final_url_and_status_are_those_of_the_page_on_show(render, origin):
    origin.serve("/gone", "<h1>No such page</h1>", status=404, headers={"Cache-Control": "no-store"})
    origin.serve("/moved", "<script>location.replace('/gone')</script>")
    entry = render(origin.redirect("/", "/moved"))
    assert (entry["finalUrl"], entry["statusCode"], entry["content"]) == (f"{origin.url}/gone", 404, "# No such page")


@pytest.mark.parametrize("status", [204, 401, 500])
def test_an_empty_reply_is_a_result(render, origin, status):
    entry = render(origin.serve("/", status=status, headers={"WWW-Authenticate": 'Basic realm="x"'}))
    assert (entry["status"], entry["statusCode"], entry["content"]) == ("ok", status, "")
    assert not any("Authorization" in seen.headers for seen in origin.requests)


def test_no_store_is_not_reused_and_cookies_end_with_the_call(render, origin):
    url = origin.serve("/", STORY, headers={"Cache-Control": "no-store", "Set-Cookie": "seen=1; Max-Age=600"})
    assert [render(url)["cached"] for _ in range(2)] == [False, False]
    assert [seen.headers["Cookie"] for seen in origin.requests] == [None, None]


@pytest.mark.parametrize(
    ("body", "content_type", "headers"),
    [
        ("pdf", "application/pdf", {}),
        ("pdf", "text/html", {}),
        ('{"id": 12345678901234567890, "tag": "<b>é"}', "application/json", {}),
        ('{"id": 1, "tag": "<b>é"}', "text/html", {}),
        ("one <b>\n  two", "text/plain", {"Content-Disposition": "attachment; filename=a.txt"}),
    ],
)
def test_a_url_that_is_a_file_gives_its_text(render, origin, body, content_type, headers):
    entry = render(origin.serve("/file", pdf_bytes(STORY) if body == "pdf" else body, content_type, headers=headers))
    assert (STORY if body == "pdf" else body) in entry["content"]
    assert entry["contentType"] == content_type


def test_dialogs_pop_ups_and_downloads_do_not_hang_and_media_is_skipped(render, origin):
    origin.serve("/setup.bin", b"\0" * 100, "application/octet-stream")
    body = """<style>@font-face {font-family: f; src: url(/font.woff2)} p {font-family: f}</style>
        <div id="app"></div><img src="/photo.png"><video src="/film.mp4" autoplay muted></video>"""
    script = """alert(1); confirm(2); prompt(3); open("/pop-up"); print(); onbeforeunload = () => "Stay";
        show(STORY); setTimeout(() => location = "/setup.bin", 50)"""
    entry = render(origin.serve("/", app(script, body)))
    assert STORY in entry["content"]
    assert f"download of {origin.url}/setup.bin" in entry["warnings"][0]
    assert [seen.path for seen in origin.requests] == ["/", "/setup.bin"]


@pytest.mark.parametrize(
    ("body", "content_type", "headers"),
    [
        (app("show(STORY.repeat(1000))"), "text/html", {}),
        ("x" * 20_000, "text/html", {}),
        ("x" * 20_000, "text/plain", {"Content-Length": None, "Connection": "close"}),
    ],
    ids=["grown by script", "declared", "undeclared"],
)
def test_max_bytes_bounds_the_page(render, origin, body, content_type, headers):
    entry = render(origin.serve("/", body, content_type, headers=headers), {"fetch": {"max_bytes": 10_000}})
    assert entry["error"]["code"] == "too_large"


def test_a_compressed_page_is_bounded_by_its_decoded_size(render, origin):
    url = origin.serve("/", gzip.compress(b"<p>" + b"a " * 50_000_000, 1), headers={"Content-Encoding": "gzip"})
    assert render(url, {"fetch": {"max_bytes": 1_000_000}})["error"]["code"] == "too_large"


def test_a_page_cannot_upset_the_reading_by_redefining_things(render, origin):
    form = "<form><input name=attributes><input name=childNodes><input name=matches>In a form</form>"
    script = "show(STORY); JSON.stringify = Array.prototype.map = window.Map = window.getComputedStyle = null"
    entry = render(origin.serve("/", app(script, f'<div id="app"></div>{form}')), scope="page")
    assert entry["content"] == f"{STORY}\n\nIn a form"


def test_a_page_drawn_late_by_animation_frames_is_awaited(render, origin):
    script = "(function draw(now) { now > 2000 ? show('42') : requestAnimationFrame(draw) })(0)"
    assert render(origin.serve("/", app(script)))["content"] == "42"


def test_white_text_is_kept_when_the_sheet_with_its_background_is_refused(render, origin):
    page = f'<link rel="stylesheet" href="http://localhost:{origin.port}/dark.css"><p style="color: white">{STORY}</p>'
    assert render(origin.serve("/", page), {"network": {"allowlist": ["127.0.0.1"]}})["content"] == STORY


def feed(rows, more):
    """A list that calls `more` when its end comes into view."""
    script = f"""let count = 0;
        const add = () => app.innerHTML += `<p style="height: 400px">Row ${{++count}}: ${{STORY}}</p>`;
        const fill = () => {{ for (let row = 0; row < {rows}; row++) add() }};
        fill();
        new IntersectionObserver(([seen]) => {{ if (seen.isIntersecting) {{ {more} }} }}).observe(end);"""
    return app(script, '<div id="app"></div><div id="end">.</div>')


def test_what_loads_on_scrolling_is_read(render, origin):
    origin.serve("/more", "ok")
    entry = render(origin.serve("/", feed(4, "count < 8 && fetch('/more').then(fill)")))
    assert "Row 8:" in entry["content"]
    assert entry["warnings"] == []


def test_a_list_without_end_says_that_it_goes_on(render, origin):
    entry = render(origin.serve("/", feed(4, "fill()")))
    assert "Row 5:" in entry["content"]
    assert "list goes on" in entry["warnings"][0]


def test_a_list_that_holds_only_the_rows_in_view_is_read_from_its_top(render, origin):
    script = """const draw = () => app.innerHTML = Array.from({length: 10}, (_, row) => row + Math.floor(scrollY / 100))
        .map(row => `<p>Row ${row}: ${STORY}</p>`).join("");
        addEventListener("scroll", draw); draw()"""
    entry = render(origin.serve("/", app(script, '<div style="height: 9000px"><div id="app"></div></div>')))
    assert "Row 0:" in entry["content"]
    assert "rows that are in view" in entry["warnings"][0]


def test_a_linked_sheet_strikes_text_out_and_keeps_its_lines(render, origin):
    origin.serve("/site.css", ".was { text-decoration: line-through } .post { white-space: pre-line }", "text/css")
    page = '<link rel="stylesheet" href="/site.css"><p><span class="was">90</span> 70</p><p class="post">4\n12</p>'
    assert render(origin.serve("/", page))["content"] == "~~90~~ 70\n\n4  \n12"
