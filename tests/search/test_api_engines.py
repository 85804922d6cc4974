"""The engines with a JSON API, against synthetic replies."""

import time

import pytest

from portside.search.engines import ENGINES
from portside.search.model import Query
from portside.settings import Settings
from tests.search.stand_ins import PAID, PATHS, QUERY, results, rows, urls

APIS = ("searxng", "github", "wikipedia", "stackexchange", "hackernews", "arxiv", *PAID)


def test_each_key_goes_to_its_own_engine_alone(engines):
    keys = {engine: f"{engine}-key-123" for engine in (*PAID, "stackexchange")}
    keys |= {"github": "github-token-456", "searxng": "searxng-key-789"}
    for engine in PATHS:
        engines.answer(engine)
    for engine, key in keys.items():
        engines.configure(engine, api_key=key)
    engines.settings["crw"]["api_key"] = keys["crw"] = "crw-key-000"
    entry = engines.search(chain=list(PATHS), merge=True, count=20)
    assert (entry["status"], len(entry["items"])) == ("ok", len(PATHS))
    for engine in PATHS:
        (seen,) = engines.seen(engine)
        sent = f"{seen.target} {seen.headers} {seen.body}"
        assert [owner for owner, key in keys.items() if key in sent] == [engine] * (engine in keys)


def test_a_key_follows_a_redirect_only_within_its_origin(engines, other_origin):
    engines.answer("brave", path="/moved")
    engines.answer("brave", "", status=307, headers={"Location": f"{engines.endpoint('brave')}/moved"})
    assert engines.search(engine="brave")["items"]
    assert engines.seen("brave")[1].headers["X-Subscription-Token"] == "brave-key-123"
    engines.answer("brave", "", status=307, headers={"Location": other_origin.serve("/", results("brave"))})
    assert "engines.brave.endpoint" in engines.search(engine="brave")["error"]["message"]
    assert other_origin.requests == []


def test_a_key_that_an_error_repeats_is_hidden(engines):
    engines.answer("brave", {"error": {"detail": "Trouble with brave-key-123"}}, status=500)
    engines.answer("bing")
    assert "brave-key-123" not in str([engines.search(engine="brave"), engines.search(chain=["brave", "bing"])])


@pytest.mark.parametrize("engine", APIS)
@pytest.mark.parametrize("body", ["<html>Sign in</html>", [], {"results": 1, "items": 1, "web": 1, "query": 1}])
def test_a_reply_of_another_shape_is_a_failure(engines, engine, body):
    engines.answer(engine, body)
    error = engines.search(engine=engine)["error"]
    assert error["code"] == "provider_error" and f"engines.{engine}.endpoint" in error["message"]


@pytest.mark.parametrize("engine", APIS)
def test_an_empty_list_is_an_answer_and_an_unknown_option_a_warning(engines, engine):
    engines.answer(engine, results(engine, []))
    engines.configure(engine, options={"endpoint": "http://127.0.0.1:1"})
    entry = engines.search(engine=engine)
    assert (entry["status"], entry["items"]) == ("ok", [])
    assert f'{engine} has no option "endpoint"' in entry["warnings"][0]


def test_searxng_takes_options_and_the_call_beats_them(engines):
    odd_rows = [None, {"url": 5}, {"url": "https://a.test/", "title": QUERY, "publishedDate": "2024-05-06T07:00:00"}]
    engines.answer("searxng", {"results": odd_rows, "unresponsive_engines": [["google", "timeout"]]})
    options = {"language": "de", "safesearch": "strict", "timeRange": "day", "categories": ["it", "news"], "pageno": 2}
    engines.configure("searxng", options=options, endpoint=f"{engines.endpoint('searxng')}/search")
    entry = engines.search(engine="searxng", freshness="year")
    expected = {"language": "de", "safesearch": "2", "time_range": "year", "categories": "it,news", "pageno": "2"}
    assert engines.seen("searxng")[0].query == {"q": QUERY, "format": "json", **expected}
    assert entry["items"] == [
        {"url": "https://a.test/", "title": QUERY, "published": "2024-05-06", "engine": "searxng"}
    ]
    assert "google: timeout" in entry["warnings"][0]


def test_brave_takes_options_and_strips_markup(engines):
    first = {
        "url": "https://a.test/",
        "description": "<strong>Tide</strong> &amp; Vec<Pool>",
        "page_age": "2024-05-06T01",
    }
    second = {"url": "https://b.test/", "title": QUERY, "page_age": "1970-01-01T00:00:00"}
    engines.answer("brave", {"web": {"results": [first, second]}})
    same = {"country": "DE", "safesearch": "off", "goggles": "a&b=c", "offset": "1", "freshness": "pm"}
    engines.configure("brave", options={"searchLang": "de", "uiLang": "de-DE", **same})
    items = engines.search(engine="brave", count=5)["items"]
    assert engines.seen("brave")[0].query == {
        "q": QUERY,
        "count": "5",
        "search_lang": "de",
        "ui_lang": "de-DE",
        **same,
        "extra_snippets": "true",
    }
    assert [(item.get("snippet"), item.get("published")) for item in items] == [
        ("Tide & Vec<Pool>", "2024-05-06"),
        (None, None),
    ]
    engines.search(engine="brave", freshness="day", language="zh-TW")
    assert {"freshness": "pd", "search_lang": "zh-hant"}.items() <= engines.seen("brave")[1].query.items()


def test_brave_leaves_out_web_when_it_finds_nothing(engines):
    engines.answer("brave", {"type": "search", "query": {"original": QUERY}})
    assert engines.search(engine="brave")["status"] == "ok"


@pytest.mark.parametrize(
    ("engine", "status", "body", "code", "words"),
    [
        ("brave", 422, {"error": {"code": "SUBSCRIPTION_TOKEN_INVALID"}}, "provider_auth", "engines.brave.api_key"),
        ("brave", 422, {"error": {"code": "VALIDATION", "detail": "Bad country"}}, "provider_error", "Bad country"),
        ("brave", 429, {}, "provider_quota", "429"),
        ("github", 401, {"message": "Bad credentials"}, "provider_auth", "engines.github.api_key"),
        ("github", 403, {"message": "API rate limit exceeded"}, "provider_quota", "Rate-limited"),
        ("github", 422, {"errors": [{"message": "Too many operators"}]}, "provider_error", "Too many operators"),
        ("searxng", 429, "Too many", "provider_quota", "429"),
        ("wikipedia", 200, {"error": {"info": "Search is too busy"}}, "provider_error", "too busy"),
        ("crw", 401, {}, "provider_auth", "crw.api_key"),
    ],
)
def test_a_refusal_gets_its_code(engines, engine, status, body, code, words):
    engines.answer(engine, body, status=status)
    error = engines.search(engine=engine)["error"]
    assert error["code"] == code and words in error["message"]


def test_github_interleaves_its_indexes(engines):
    items = {
        "repositories": {
            "full_name": "a/b",
            "description": "Tides",
            "stargazers_count": 1200,
            "pushed_at": "2024-01-02",
        },
        "code": {"path": "x.py", "repository": {"full_name": "a/b"}, "text_matches": [{"fragment": "def\n tide"}]},
        "issues": {"title": "Crash", "state": "open", "body": None},
        "users": {"login": "ann", "type": "User"},
    }
    for index, item in items.items():
        listed = [item | {"html_url": f"https://github.test/{index}/{rank}"} for rank in (1, 2)]
        engines.answer("github", {"items": listed}, path=f"/search/{index}")
    engines.configure("github", api_key="github-token", options={"indexes": ", ".join(items), "sort": "stars"})
    entry = engines.search(engine="github", count=5, freshness="week", site="a.test")
    assert [(item["title"], item["snippet"]) for item in entry["items"][:4]] == [
        ("a/b", "Tides · 1,200 stars"),
        ("a/b: x.py", "def tide"),
        ("Crash", "open"),
        ("ann", "User"),
    ]
    assert urls(entry)[4:] == ["https://github.test/repositories/2"]
    sent = {seen.path.rpartition("/")[2]: seen.query for seen in engines.seen("github")}
    assert [index for index in items if "sort" in sent[index]] == ["repositories"]
    assert " pushed:>=20" in sent["repositories"]["q"] and " updated:>=20" in sent["issues"]["q"]
    assert entry["warnings"] == ["github ignored freshness.", "github ignored site."]


def test_github_code_needs_a_token_and_an_index_is_never_a_path(engines):
    engines.answer("github")
    engines.configure("github", options={"indexes": ["code", "repositories", "../user"]})
    entry = engines.search(engine="github")
    assert (len(entry["items"]), len(engines.origin.requests)) == (1, 1)
    assert 'no index "../user"' in entry["warnings"][0] and "needs a token" in entry["warnings"][1]
    engines.configure("github", options={"indexes": "code"})
    assert engines.search(engine="github")["error"]["code"] == "not_configured"


def test_a_qualifier_chooses_githubs_index(engines):
    engines.answer("github", path="/search/issues")
    assert engines.search("tide is:issue", engine="github")["items"]


def test_github_rests_until_its_limit_resets(engines):
    limits = {"x-ratelimit-reset": int(time.time()) + 1000, "x-ratelimit-remaining": 0}
    engines.answer("github", {}, status=422, headers=limits)
    assert engines.search(engine="github")["error"]["code"] == "provider_error"
    engines.answer("github", {}, status=403, headers=limits)
    assert engines.search(engine="github")["error"]["code"] == "provider_quota"
    assert "cooling down for another 9" in engines.search(engine="github")["error"]["message"].replace("1000", "9")


def test_wikipedia_builds_urls_and_does_not_pose_as_a_browser(engines):
    row = {"title": "AC/DC? (band)", "snippet": '<span class="searchmatch">A</span> &quot;b&quot;'}
    engines.answer("wikipedia", {"query": {"search": [row]}})
    engines.configure("wikipedia", options={"contact": "me@a.test\r\nX: 1"})
    entry = engines.search(engine="wikipedia", language="de", freshness="day", site="a.test")
    assert urls(entry) == [f"{engines.endpoint('wikipedia')}/wiki/AC/DC%3F_(band)"]
    assert entry["items"][0]["snippet"] == 'A "b"'
    assert entry["warnings"] == ["wikipedia ignored freshness and language.", "wikipedia ignored site."]
    headers = engines.seen("wikipedia")[0].headers
    assert headers["User-Agent"].startswith("Portside/") and "me@a.test" in headers["User-Agent"] and "X" not in headers


@pytest.mark.parametrize(("language", "edition"), [(None, "en"), ("zh-TW", "zh"), ("a.test/", "en"), ("a@b", "en")])
def test_language_chooses_an_edition_of_wikipedia_and_no_other_host(language, edition):
    endpoint, _ = ENGINES["wikipedia"].account(Settings(), Query(QUERY, language=language))
    assert endpoint == f"https://{edition}.wikipedia.org"


def test_crw_gives_its_answer_as_content_and_has_its_own_time(engines):
    reply = results("crw", rows("a", "a"))
    reply["data"]["answer"] = "They are pools."
    engines.on("crw", lambda exchange: (time.sleep(0.3), exchange.reply(reply)))
    engines.settings["search"] |= {"engine_timeout_ms": 50, "timeout_ms": 50}
    entry = engines.search(engine="crw")
    assert (entry["content"], urls(entry)) == ("They are pools.", ["https://a.test/"])
