"""The search tool's arguments, `read`, the command line and the argv form."""

import json

import pytest

from portside.settings.layers import flatten
from tests.search.conftest import engines as engines
from tests.search.stand_ins import CHALLENGES, QUERY, causes, results, rows
from tests.support.inprocess import tools
from tests.support.service import LOOPBACK_ONLY, run_cli

FILLER = "".join(f"## Part {number}\n\nNothing of interest stands in part {number}.\n\n" for number in range(300))


def article(origin, name):
    text = f"# Shore {name}\n\n{FILLER}## Pools\n\n😀 Tide pools of {name} hold anemones.\n\n{FILLER}"
    return origin.serve(f"/{name}", text, "text/markdown; charset=utf-8")


def environment(engines):
    variables = {f"PORTSIDE_{key.upper().replace('.', '__')}": value for key, value in flatten(engines.settings)}
    return LOOPBACK_ONLY | variables


@pytest.mark.parametrize(
    "args",
    [
        {"query": " \n"},
        {"query": "x" * 2001},
        {"count": 21},
        {"read": 11},
        {"engine": "altavista"},
        {"freshness": "hour"},
        {"language": "a.test/"},
        {"language": "English"},
        {"site": "a.test OR b.test"},
    ],
)
def test_a_bad_argument_is_named(engines, args):
    body = {"tool": "search", "args": {"query": QUERY} | args, "settings": engines.settings}
    response = engines.service.http.post("/invoke", json=body)
    assert response.status_code == 400 and f'"{next(iter(args))}"' in response.json()["error"]


def test_count_defaults_to_the_setting(engines):
    engines.answer("duckduckgo", results("duckduckgo", rows(*"abcde")))
    engines.settings["search"]["max_results"] = 2
    assert [len(engines.search(**args)["items"]) for args in ({}, {"count": 4})] == [2, 4]


def test_read_gives_each_pages_passages_under_one_limit(engines, other_origin):
    pages = [article(other_origin, name) for name in "abc"]
    engines.answer("duckduckgo", results("duckduckgo", rows(*pages)))
    entry = engines.search(read=2, limit=300)
    assert ([source["url"] for source in entry["sources"]], len(other_origin.requests)) == (pages[:2], 2)
    assert sum(len(passage["text"]) for source in entry["sources"] for passage in source["passages"]) <= 300
    assert (len(entry["items"]), causes(entry)) == (3, {"duckduckgo": None})
    for name, source in zip("ab", entry["sources"], strict=True):
        passage = next(passage for passage in source["passages"] if f"Tide pools of {name}" in passage["text"])
        span = {"offset": passage["offset"], "limit": passage["end"] - passage["offset"]}
        assert engines.service.call("fetch", cacheId=source["cacheId"], **span)["content"] == passage["text"]
        assert passage["text"] in entry["content"] and source["cacheId"] in entry["content"]


def test_terms_choose_the_passages_of_read_and_are_not_sent_to_the_engine(engines, other_origin):
    answer = "Anemones cling to the basalt."
    page = other_origin.serve("/a", f"# Shore\n\n{FILLER}## Rocks\n\n{answer}\n\n{FILLER}", "text/markdown")
    engines.answer("duckduckgo", results("duckduckgo", rows(page)))
    assert answer not in engines.search(read=1, limit=300).get("content", "")
    entry = engines.search(read=1, limit=300, terms="anemone basalt")
    assert answer in entry["sources"][0]["passages"][0]["text"] and answer in entry["content"]
    assert engines.origin.requests and "basalt" not in repr(engines.origin.requests)
    assert "terms was ignored" in engines.search(terms="anemone basalt")["warnings"][-1]


def test_a_slow_failed_or_refused_page_costs_only_its_own_entry(engines, other_origin):
    pages = [
        other_origin.on("/slow", lambda exchange: exchange.stall()),
        f"{other_origin.url}/missing",
        f"{engines.service.url}/health",
        other_origin.serve("/other", "A text on another subject.", "text/plain"),
        article(other_origin, "a"),
    ]
    engines.answer("duckduckgo", results("duckduckgo", rows(*pages)))
    entry = engines.search(read=5, timeoutMs=6000)
    slow, missing, refused, other, good = entry["sources"]
    assert (entry["status"], causes(entry)) == ("ok", {"duckduckgo": None})
    assert "Timed out" in slow["error"] and "404" in missing["error"] and "own port" in refused["error"]
    assert (other["passages"], "cacheId" in other, "error" in other) == ([], True, False)
    assert "anemones" in good["passages"][0]["text"]


def test_the_engines_endpoint_does_not_open_its_host_to_results(engines):
    engines.settings["network"] = {"allow_private": False}
    engines.answer("duckduckgo", results("duckduckgo", rows(article(engines.origin, "a"))))
    assert "loopback address" in engines.search(read=1)["sources"][0]["error"]
    assert len(engines.origin.requests) == 1


async def test_read_needs_fetch(engines):
    engines.answer("duckduckgo")
    async with tools(PORTSIDE_SERVER__DISABLED_TOOLS="fetch") as call:
        assert (await call("search", engines.settings, query=QUERY, read=1))["error"]["code"] == "disabled"
        assert engines.origin.requests == []
        assert (await call("search", engines.settings, query=QUERY))["items"]


def test_the_command_line_prints_results_and_passages(engines, other_origin):
    page = article(other_origin, "a")
    engines.answer("duckduckgo", CHALLENGES["duckduckgo"])
    engines.answer("bing", results("bing", rows(page)))
    done = run_cli("search", "tide", "pools", "--read", "1", env=environment(engines))
    assert done.stdout.startswith(f"1. Tide pools\n   {page}\n   About Tide pools.\n\nSource 1: {page}\n")
    assert "anemones" in done.stdout and "cacheId" not in done.stdout + done.stderr
    assert done.returncode == 0 and "duckduckgo failed: Blocked" in done.stderr


def test_the_argv_form_reads_the_calls_variables_and_puts_dates_in_snippets(engines):
    row = {"url": "https://a.test/", "title": QUERY, "content": "Pools.", "publishedDate": "2024-05-06"}
    engines.answer("searxng", {"results": [row]})
    env = {
        "SEARCH_ENGINES": "searxng",
        "SEARXNG_URL": engines.endpoint("searxng"),
        "GITHUB_TOKEN": "github-token",
        "ALLOWLIST": "docs.test",
        "ENGINE_OPTIONS": json.dumps({"searxng": {"timeRange": "day", "pageno": "2"}}),
    }
    body = {"argv": ["search", "-q", QUERY], "env": {f"DSH_NETWORK_{name}": value for name, value in env.items()}}
    entry = engines.service.http.post("/invoke", json=body).json()["results"][0]
    assert entry["items"] == [{"url": "https://a.test/", "title": QUERY, "snippet": "2024-05-06 · Pools."}]
    (seen,) = engines.seen("searxng")
    assert (seen.query["time_range"], seen.query["pageno"], seen.headers["Authorization"]) == ("day", "2", None)
