"""Crawls of several services that share a Valkey."""

from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import pytest

from tests.support.service import LOOPBACK_ONLY, Service, eventually
from tests.support.sites import Crowd, asked, star
from tests.support.valkey import ValkeyServer


@pytest.fixture(scope="module")
def shared():
    with ValkeyServer() as server:
        yield LOOPBACK_ONLY | {"PORTSIDE_CACHE__URL": server.url}


@pytest.fixture(scope="module")
def pair(shared):
    with Service(shared) as one, Service(shared) as other:
        yield one, other


def crawl_at_once(services, starts):
    with ThreadPoolExecutor() as pool:
        return list(pool.map(lambda service, start: service.call("crawl", url=start), services, starts))


def test_a_crawl_goes_on_from_another_service(pair, origin):
    first = pair[0].call("crawl", url=star(origin, 6), maxPages=3)
    second = pair[1].call("crawl", cacheId=first["cacheId"])
    assert (second["stopped"], len(second["pages"]), set(asked(origin).values())) == ("exhausted", 7, {1})
    assert pair[0].call("fetch", cacheId=second["cacheId"])["content"].count("\nURL: ") == 7


def test_four_requests_at_once_over_the_fleet(pair, origin):
    crowd = Crowd(0.15)
    entries = crawl_at_once(pair, [star(origin, 12, crowd, f"/{name}/") for name in "ab"])
    assert ([len(entry["pages"]) for entry in entries], 1 < max(crowd.sizes) <= 4) == ([13, 13], True)


def test_crawl_delay_holds_over_the_fleet(pair, origin):
    origin.serve("/robots.txt", "User-agent: *\nCrawl-delay: 0.2", "text/plain")
    crowd = Crowd(0)
    crawl_at_once(pair, [star(origin, 2, crowd, f"/{name}/") for name in "ab"])
    assert [later - earlier >= 0.19 for earlier, later in pairwise(crowd.times)] == [True] * 3


def test_a_pause_that_one_service_is_asked_for_holds_for_all(pair, origin):
    pair[0].call("crawl", url=origin.serve("/a/", status=429, headers={"Retry-After": "3600"}))
    assert "asks crawlers to wait" in pair[1].call("crawl", url=star(origin, 1))["error"]["message"]
    assert asked(origin) == {"/a/": 1}


def test_a_killed_service_frees_its_turns(shared, pair, origin):
    with Service(shared) as doomed, ThreadPoolExecutor() as pool:
        pool.submit(doomed.call, "crawl", url=star(origin, 4, lambda exchange: exchange.stall(), "/a/"))
        eventually(lambda: len(asked(origin)) == 5)
        start = star(origin, 2, folder="/b/")
        assert pair[0].call("crawl", url=start, timeoutMs=500)["error"]["code"] == "timeout"
        assert len(asked(origin)) == 5
        doomed.process.kill()
    assert pair[0].call("crawl", url=start)["summary"] == "3 pages read, 0 failed"
