"""Real result pages and recorded SearXNG replies, through the running service."""

import json
import re
from itertools import count

import pytest

from portside.search.dates import iso_date
from tests.search.stand_ins import EMPTY, causes, urls
from tests.support.needs import corpus

PAGES = [
    *(f"bing_{name}" for name in ("results", "results_one_site", "challenge")),
    *(f"duckduckgo_{name}" for name in ("html_results", "html_empty", "lite_challenge", "lite_empty")),
    *(f"baidu_{name}" for name in ("results", "news_results", "empty", "challenge")),
]
RECORDINGS = {
    "bad_time_range": "Invalid value hour for parameter time_range",
    "engine_rate_limited": "local: too many requests",
    "engine_suspended": "local: Suspended: too many requests",
    "json_disabled": 'Add "json" to search.formats',
    "no_query": "No query",
    "no_results": 0,
    "ok": 3,
    "time_range_unsupported": 0,
}


def saved(name):
    numbers = count()
    page = (corpus("serp") / f"{name}.html").read_bytes()
    # The publisher of one page gave every result the same URL.
    return re.sub(rb"http://test\.test", lambda blank: b"%s/%d" % (blank[0], next(numbers)), page)


def expectations():
    return json.loads((corpus("serp") / "expected.json").read_text(encoding="utf-8"))


def test_every_page_and_recording_is_listed_here():
    assert {f"{name}.html" for name in PAGES} == {name for name in expectations() if "mojeek" not in name}
    assert set(RECORDINGS) == {file.stem for file in corpus("replies").glob("searxng-*/*.json")}


@pytest.mark.parametrize("name", PAGES)
def test_a_saved_page_gives_its_outcome(engines, name):
    expected = expectations()[f"{name}.html"]
    engines.answer(expected["engine"], saved(name))
    entry = engines.search(expected["query"] or "anything", engine=expected["engine"])
    assert entry["status"] == ("unavailable" if expected["outcome"] == "blocked" else "ok")
    assert ("Blocked" in entry["summary"]) == (expected["outcome"] == "blocked")
    assert (len(entry["items"]), entry["uncertainty"]) == (expected["count"], [])
    assert [item["title"] for item in entry["items"][:5]] == [first["title"] for first in expected["first"]]
    if name != "baidu_results":
        assert urls(entry)[:5] == [first["url"] for first in expected["first"]]
    assert all(item["snippet"] for item in entry["items"])


@pytest.mark.parametrize(
    ("name", "published", "snippet", "dated"),
    [
        ("bing_results", "2025-07-16", "Drinking caffeine too close", 9),
        ("duckduckgo_html_results", "2025-07-16", "Drinking caffeine too close", 6),
        ("baidu_results", "2026-02-04", "As one of the oldest", 6),
        ("baidu_news_results", "2024-01-30", "記者了解到", 9),
    ],
)
def test_the_date_stands_apart_from_the_snippet(engines, name, published, snippet, dated):
    expected = expectations()[f"{name}.html"]
    engines.answer(expected["engine"], saved(name))
    items = engines.search(expected["query"], engine=expected["engine"])["items"]
    assert (items[0]["published"], items[0]["snippet"][: len(snippet)]) == (published, snippet)
    assert sum("published" in item for item in items) == dated
    assert not any(iso_date(item["snippet"]) for item in items if name != "baidu_news_results")


@pytest.mark.parametrize(
    ("name", "query"),
    [
        ("bing_results_one_site", "does caffeine affect sleep"),
        ("bing_results", "caffeine molecule boiling point"),
        ("bing_results", "kubernetes"),
        ("baidu_news_results", "咖啡因对睡眠的影响"),
    ],
)
def test_a_real_page_for_another_query_is_a_failure(engines, name, query):
    engine = name.partition("_")[0]
    engines.answer(engine, saved(name))
    entry = engines.search(query, chain=[engine])
    assert entry["error"]["code"] == "provider_error"
    assert "unrelated" in causes(entry)[engine]


def test_results_in_another_language_are_kept_with_a_note(engines):
    engines.answer("bing", saved("bing_results"))
    engines.answer("duckduckgo", EMPTY["duckduckgo"])
    entry = engines.search("咖啡因对睡眠的影响", chain=["bing", "duckduckgo"])
    assert (entry["status"], len(entry["items"]), causes(entry)) == ("ok", 10, {"bing": None, "duckduckgo": None})
    assert "may be unrelated" in entry["uncertainty"][0]


@pytest.mark.parametrize(("name", "expected"), RECORDINGS.items())
def test_a_searxng_recording(engines, name, expected):
    recording = json.loads(next(corpus("replies").glob(f"searxng-*/{name}.json")).read_text(encoding="utf-8"))
    engines.answer("searxng", recording["body"], content_type=recording["content_type"], status=recording["status"])
    entry = engines.search(engine="searxng", freshness="week" if "time_range" in name else None)
    if isinstance(expected, str):
        assert entry["error"]["code"] == "provider_error"
        assert expected in entry["error"]["message"]
    else:
        assert (entry["status"], len(entry["items"])) == ("ok", expected)
        assert any("time range" in warning for warning in entry["warnings"]) == ("time_range" in name)
