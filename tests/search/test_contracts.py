"""What each API is sent and what is made of its replies. The replies are synthetic, in the forms that its docs give."""

import gzip
import json
import re

import pytest

from tests.search.stand_ins import QUERY, results

FEED = '<feed xmlns="http://www.w3.org/2005/Atom"><title>arXiv Query</title>{}</feed>'
PAPER = """<entry><id>http://arxiv.org/abs/2405.00001v2</id><title>Tide
  pools with $a&lt;b$</title><summary> We count them. </summary><published>2024-05-06T17:59:59Z</published>
  <author><name>A. Auk</name></author><author><name>B. Skua</name></author></entry>"""
THROTTLED = {"error_name": "throttle_violation", "error_message": "more requests available in 7200 seconds"}
URL = "https://a.test/"


def shown(entry):
    return [(item["url"], item["title"], item["snippet"], item["published"]) for item in entry["items"]]


def resting_seconds(engines, engine):
    asked = len(engines.seen(engine))
    error = engines.search(engine=engine)["error"]
    assert (error["code"], len(engines.seen(engine))) == ("provider_quota", asked)
    return int(re.search(r"another (\d+) s", error["message"])[1])


@pytest.mark.parametrize(
    ("engine", "header", "sent", "reply"),
    [
        (
            "tavily",
            "authorization",
            {"query": QUERY, "max_results": 3, "include_domains": ["a.test"], "time_range": "week"},
            {"results": [{"url": URL, "title": QUERY, "content": "A … B", "published_date": "Mon, 06 May 2024 08:00"}]},
        ),
        (
            "exa",
            "x-api-key",
            {"query": QUERY, "numResults": 3, "includeDomains": ["a.test"]},
            {"results": [{"url": URL, "title": QUERY, "highlights": ["A", "B"], "publishedDate": "2024-05-06T00:00Z"}]},
        ),
        (
            "serper",
            "x-api-key",
            {"q": f"{QUERY} site:a.test", "num": 3, "tbs": "qdr:w", "hl": "zh-tw", "gl": "tw"},
            {"organic": [{"link": URL, "title": QUERY, "snippet": "A … B", "date": "May 6, 2024"}]},
        ),
        (
            "bocha",
            "authorization",
            {"query": QUERY, "count": 3, "include": "a.test", "freshness": "oneWeek", "summary": True},
            {
                "data": {
                    "webPages": {
                        "value": [{"url": URL, "name": QUERY, "summary": "A … B", "dateLastCrawled": "2024-05-06"}]
                    }
                }
            },
        ),
    ],
)
def test_a_paid_engine_is_posted_json(engines, engine, header, sent, reply):
    engines.answer(engine, reply)
    entry = engines.search(engine=engine, count=3, site="a.test", freshness="week", language="zh-TW")
    assert shown(entry) == [(URL, QUERY, "A … B", "2024-05-06")]
    assert entry["warnings"] == [f"{engine} ignored language."] * (engine != "serper")
    (seen,) = engines.seen(engine)
    assert (seen.method, seen.headers["content-type"]) == ("POST", "application/json")
    assert seen.headers[header] == "Bearer " * (header == "authorization") + f"{engine}-key-123"
    assert json.loads(seen.body).items() >= sent.items()
    engines.configure(engine, api_key="")
    without_key = engines.search(engine=engine)
    assert without_key["items"] if engine == "tavily" else without_key["error"]["code"] == "not_configured"


@pytest.mark.parametrize(
    ("engine", "status", "body", "code", "words"),
    [
        ("tavily", 401, {"detail": {"error": "Unauthorized"}}, "provider_auth", "engines.tavily.api_key"),
        ("tavily", 432, {"detail": {"error": "Exceeds your plan"}}, "provider_quota", "Exceeds your plan"),
        ("tavily", 400, {"detail": {"error": "Query is too long."}}, "provider_error", "Query is too long"),
        ("exa", 402, {"error": "Out of credits", "tag": "NO_MORE_CREDITS"}, "provider_quota", "Out of credits"),
        ("serper", 400, {"message": "Not enough credits"}, "provider_quota", "no credit"),
        ("serper", 403, {"message": "Unauthorized."}, "provider_auth", "engines.serper.api_key"),
        ("bocha", 403, {"code": "403", "message": "You do not have enough money"}, "provider_quota", "no credit"),
        ("bocha", 200, {"code": 401, "msg": "Invalid API KEY"}, "provider_auth", "engines.bocha.api_key"),
        ("stackexchange", 400, {"error_message": "No site found for name `x`"}, "provider_error", "No site found"),
        ("stackexchange", 400, {"error_message": "`key` doesn't match"}, "provider_auth", "stackexchange.api_key"),
        ("hackernews", 429, {"message": "Too many requests"}, "provider_quota", "429"),
        ("arxiv", 429, "Rate exceeded.", "provider_quota", "429"),
        ("arxiv", 200, FEED.format(PAPER)[:-40], "provider_error", "not a whole feed"),
        (
            "arxiv",
            200,
            FEED.format("<entry><id>http://arxiv.org/api/errors#x</id><summary>bad field</summary></entry>"),
            "provider_error",
            "bad field",
        ),
        ("wikipedia", 429, "Too many requests", "provider_quota", "options.contact"),
        (
            "brave",
            422,
            {
                "error": {
                    "code": "VALIDATION",
                    "meta": {"errors": [{"loc": ["q"], "msg": "Long", "input": "jwt token"}]},
                }
            },
            "provider_error",
            "q: Long",
        ),
    ],
)
def test_a_failure_is_told_with_its_cause(engines, engine, status, body, code, words):
    engines.answer(engine, body, status=status)
    error = engines.search(engine=engine)["error"]
    assert (error["code"], words in error["message"]) == (code, True), error


@pytest.mark.parametrize("padding", [170, 230, 250, 2000])
def test_no_part_of_a_key_survives_the_cut_of_an_error(engines, padding):
    key = "Zq" * 30
    engines.configure("exa", api_key=key)
    engines.answer("exa", {"error": f"{'x' * padding} {key} {'y' * 300} {key} {'z' * 10}"}, status=400)
    entry = engines.search(engine="exa")
    assert ("Zq" in json.dumps(entry), len(entry["error"]["message"]) < 400) == (False, True)
    assert entry["error"]["message"].endswith("endpoint and options.")


def test_stackexchange_gives_questions_and_its_backoff_is_kept(engines):
    question = {"link": "https://superuser.com/q/1", "title": "Vec&lt;T&gt;?", "body": "<p>Why <b>so</b>?</p>"}
    question |= {"tags": ["rust"], "score": 5, "answer_count": 2, "accepted_answer_id": 9, "creation_date": 1714990000}
    body = gzip.compress(json.dumps({"items": [question], "backoff": 600}).encode())
    engines.answer("stackexchange", body, content_type="application/json", headers={"content-encoding": "gzip"})
    entry = engines.search(engine="stackexchange", site="superuser.com")
    snippet = "score 5 · 2 answer(s), one accepted · rust · Why so?"
    assert shown(entry) == [("https://superuser.com/q/1", "Vec<T>?", snippet, "2024-05-06")]
    assert engines.seen("stackexchange")[0].query.items() >= {"site": "superuser.com", "sort": "relevance"}.items()
    assert 500 < resting_seconds(engines, "stackexchange") <= 600


def test_stackexchange_rests_when_throttled_or_out_of_quota(engines):
    engines.answer("stackexchange", THROTTLED, status=400)
    assert engines.search(engine="stackexchange")["error"]["code"] == "provider_quota"
    assert 7000 < resting_seconds(engines, "stackexchange") <= 7200
    engines.configure("stackexchange", api_key="another-key")
    engines.answer("stackexchange", results("stackexchange") | {"quota_remaining": 0})
    assert "used up" in engines.search(engine="stackexchange")["warnings"][0]
    assert resting_seconds(engines, "stackexchange")


def test_hackernews_gives_the_story_and_its_thread(engines):
    story = {"objectID": "7", "url": URL, "title": QUERY, "points": 1200, "num_comments": 3, "created_at_i": 1714990000}
    question = {
        "objectID": "8",
        "url": None,
        "title": "Ask HN",
        "story_text": "It&#x27;s<p>wet",
        "created_at_i": 1714990000,
    }
    engines.answer("hackernews", {"hits": [story, question]})
    thread = "https://news.ycombinator.com/item?id="
    assert shown(engines.search(engine="hackernews", freshness="day")) == [
        (URL, QUERY, f"1,200 points, 3 comments · {thread}7", "2024-05-06"),
        (f"{thread}8", "Ask HN", "It's wet", "2024-05-06"),
    ]
    assert re.fullmatch(r"created_at_i>\d+", engines.seen("hackernews")[0].query["numericFilters"])
    assert engines.search(engine="hackernews", site="news.ycombinator.com")["items"][0]["url"] == f"{thread}7"


@pytest.mark.parametrize(
    ("query", "sent"),
    [
        ('papers on the "tide pool" of GPT-4?', {"search_query": 'all:"tide pool" AND all:GPT-4'}),
        ("au:auk AND ti:tides", {"search_query": "au:auk AND ti:tides"}),
        ("arXiv:2405.00001", {"id_list": "2405.00001"}),
    ],
)
def test_arxiv_is_asked_in_its_own_syntax(engines, query, sent):
    engines.answer("arxiv", FEED.format(PAPER), content_type="application/atom+xml")
    assert shown(engines.search(query, engine="arxiv")) == [
        (
            "https://arxiv.org/abs/2405.00001v2",
            "Tide pools with $a<b$",
            "A. Auk, B. Skua · We count them.",
            "2024-05-06",
        )
    ]
    assert engines.seen("arxiv")[0].query == {**sent, "max_results": "10", "sortBy": "relevance"}


@pytest.mark.parametrize(
    ("query", "added"), [("is:open", " is:issue"), ("is:merged", " is:pull-request"), ("is:pr is:open", "")]
)
def test_github_is_told_which_kind_of_issue(engines, query, added):
    engines.answer("github", path="/search/issues")
    assert engines.search(f"tides {query}", engine="github")["items"]
    assert engines.seen("github")[0].query["q"] == f"tides {query}{added}"


@pytest.mark.parametrize(
    ("language", "code", "region"),
    [("ja", "jp", "jp-jp"), ("en-GB", "en-gb", "uk-en"), ("de-LU", "de", "de-de"), ("fa", None, "wt-wt")],
)
def test_only_languages_and_regions_that_exist_are_sent(engines, language, code, region):
    engines.answer("brave")
    engines.answer("duckduckgo")
    entry = engines.search(chain=["brave", "duckduckgo"], merge=True, language=language)
    assert engines.seen("brave")[0].query.get("search_lang") == code
    assert f"kl={region}" in engines.seen("duckduckgo")[0].body.decode()
    assert entry["warnings"] == ["brave ignored language.", "duckduckgo ignored language."] * (code is None)


def test_brave_adds_extra_snippets_where_the_plan_has_them(engines):
    row = {"url": URL, "title": QUERY, "description": "A", "extra_snippets": ["A", "B"]}
    engines.answer("brave", {"web": {"results": [row]}})
    assert engines.search(engine="brave")["items"][0]["snippet"] == "A … B"
    refusal = {"error": {"code": "OPTION_NOT_IN_PLAN"}}
    engines.on(
        "brave",
        lambda ask: (
            ask.reply(refusal, status=400) if "extra_snippets" in ask.seen.query else ask.reply(results("brave"))
        ),
    )
    assert engines.search(engine="brave")["items"]


@pytest.mark.parametrize("query", ["x" * 401, "a " * 51])
def test_brave_is_not_sent_a_query_that_is_too_long(engines, query):
    assert (engines.search(query, engine="brave")["error"]["code"], engines.seen("brave")) == ("invalid_request", [])


@pytest.mark.parametrize(
    ("limit", "left", "rest"), [("1, 9", "0, 5", 500), ("1, 9", "1, 0", 9000), ("1, 0", "0, 0", 500)]
)
def test_brave_rests_until_the_spent_window_resets(engines, limit, left, rest):
    headers = {"x-ratelimit-limit": limit, "x-ratelimit-remaining": left, "x-ratelimit-reset": "500, 9000"}
    engines.answer("brave", {}, status=429, headers=headers)
    engines.search(engine="brave")
    assert rest - 100 < resting_seconds(engines, "brave") <= rest
