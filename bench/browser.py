"""The warm browser beside a bare Playwright script, and fetch_data's second call beside its first.

Run as `python -m bench.browser`. Every page is served on loopback.
"""

import os
import time
from statistics import median

from playwright.sync_api import sync_playwright

from portside.browser.launch import FEATURES_OFF
from portside.browser.locate import find_browser
from portside.settings.model import BrowserSettings
from tests.support.browser import STORY, app, serve_ranking
from tests.support.origin import Origin
from tests.support.service import Service

ROUNDS = 11
# Time for either browser to finish closing its last page, which would slow the other.
PAUSE_S = 0.5
LOOPBACK_ONLY = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"]
FIELDS = ["data.list[].title", "data.list[].stat.view"]


def timed(work):
    time.sleep(PAUSE_S)
    started = time.perf_counter()
    result = work()
    return time.perf_counter() - started, result


def rendering(service, origin):
    origin.serve("/story", {"text": STORY})
    url = origin.serve("/", app("fetch('/story').then(r => r.json()).then(story => show(story.text))"))

    def ours():
        seconds, entry = timed(lambda: service.call("fetch", url=url, backend="browser", fresh=True))
        assert entry["content"] == STORY
        return seconds

    def bare(browser):
        def read():
            page = browser.new_page()
            page.goto(url, wait_until="networkidle")
            assert page.inner_text("#app") == STORY
            return page

        seconds, page = timed(read)
        page.close()
        return seconds

    with sync_playwright() as playwright:
        executable = find_browser(BrowserSettings(), os.environ)
        baselines = {
            name: playwright.chromium.launch(executable_path=executable, args=[*LOOPBACK_ONLY, *flags])
            for name, flags in (("bare Playwright", []), ("the same with our features off", [FEATURES_OFF]))
        }
        rounds = [(ours(), *map(bare, baselines.values())) for _ in range(ROUNDS + 1)]
    own, *others = map(median, zip(*rounds[1:], strict=True))
    print(f"client-rendered page: {own * 1000:.0f} ms")
    for name, seconds in zip(baselines, others, strict=True):
        print(f"  {name}: {seconds * 1000:.0f} ms; ratio {own / seconds:.2f}")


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
