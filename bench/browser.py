"""The warm browser beside a bare Playwright script, and fetch_data's second call beside its first.

Run as `python -m bench.browser`. Every page is served on loopback.
"""

import os
import time
from statistics import median

from playwright.sync_api import sync_playwright

from portside.browser.locate import find_browser
from portside.settings.model import BrowserSettings
from tests.support.browser import STORY, app, serve_ranking
from tests.support.origin import Origin
from tests.support.service import Service

ROUNDS = 11
# Time for either browser to finish closing its last page, which would slow the other.
PAUSE_S = 0.5
FIELDS = ["data.list[].title", "data.list[].stat.view"]


def timed(work):
    time.sleep(PAUSE_S)
    started = time.perf_counter()
    result = work()
    return time.perf_counter() - started, result


def rendering(service, origin):
    origin.serve("/story", {"text": STORY})
    url = origin.serve("/", app("fetch('/story').then(r => r.json()).then(story => show(story.text))"))
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=find_browser(BrowserSettings(), os.environ),
            args=["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"],
        )

        def bare():
            page = browser.new_page()
            page.goto(url, wait_until="networkidle")
            return page, page.inner_text("#app")

        rounds = []
        for _ in range(ROUNDS + 1):
            ours, entry = timed(lambda: service.call("fetch", url=url, backend="browser", fresh=True))
            theirs, (page, text) = timed(bare)
            page.close()
            assert entry["content"] == text == STORY
            rounds.append((ours, theirs))
    ours, theirs = map(median, zip(*rounds[1:], strict=True))
    print(
        f"client-rendered page: {ours * 1000:.0f} ms; bare Playwright {theirs * 1000:.0f} ms; ratio {ours / theirs:.2f}"
    )


def data(service, origin):
    url = serve_ranking(origin)
    rounds = []
    for _ in range(ROUNDS):
        capture, first = timed(lambda: service.call("fetch_data", url=url))
        rows, second = timed(lambda id=first["cacheId"]: service.call("fetch_data", cacheId=id, fields=FIELDS))
        assert second["tables"][0]["total"] == 100
        rounds.append((capture, rows))
    capture, rows = map(median, zip(*rounds, strict=True))
    print(f"fields by cacheId: {rows * 1000:.1f} ms; the capture {capture * 1000:.0f} ms; ratio 1/{capture / rows:.0f}")
    size, others = first["endpoints"][0]["bytes"] / 1024, len(first["endpoints"]) - 1
    print(f"structure of a {size:.0f} KB list with {others} other sources: {len(first['content'])} characters")


if __name__ == "__main__":
    with Service() as service, Origin() as origin:
        rendering(service, origin)
        data(service, origin)
