import pytest

from portside.api.errors import ProviderAuthError, ProviderError, RateLimitedError
from portside.providers import crw
from tests.providers.replay import PAGE, TARGET, Crw, code_of, recordings, sent
from tests.support.inprocess import tools
from tests.support.service import run_cli

# Each recording, and the status and some words of the warnings that it gives.
PAGES = {
    "scrape_ok": (200, None),
    "scrape_redirect": (200, None),
    "scrape_challenge": (403, "bot wall"),
    "scrape_js_no_renderer": (200, "empty shell"),
    "scrape_target_403": (403, "403 Forbidden"),
    "scrape_target_404": (404, "404 Not Found"),
    "scrape_target_404_long": (404, "404 Not Found"),
}
# The recordings come from the MCP binary. These are the status and the code that REST gives each, and our code.
FAILURES = {
    "scrape_blocked_url": (400, "invalid_request", "provider_error"),
    "scrape_refused": (422, "target_unreachable", "unreachable"),
    "search_degraded": (503, "search_degraded", "provider_error"),
}
SEARCHES = {"search_ok": 2, "search_answer_alone": 1, "search_empty": 0}
ROW = {"url": "https://a.test/tide", "title": "Tide pools", "description": "About tide pools"}


@pytest.fixture
def server(origin):
    return Crw(origin)


def search(service, server, body, own=(), **args):
    server.origin.serve("/v1/search", body)
    return service.call("crw", server.settings(**dict(own)), **{"query": "tide pools"} | args)


def test_every_recording_is_replayed():
    assert recordings("crw-mcp").keys() == {*PAGES, *FAILURES, *SEARCHES}


@pytest.mark.parametrize("name", PAGES)
def test_recorded_page(service, server, name):
    recording = recordings("crw-mcp")[name]
    data, url = recording["payload"], recording["arguments"]["url"]
    status, warning = PAGES[name]
    is_short_error = status >= 400 and len(data["markdown"]) < 2500
    verdict = {"success": False, "error": f"HTTP {status}", "errorCode": "http_error"} if is_short_error else {}
    server.answer({"success": True, "data": data} | verdict)
    entry = service.call("crw", server.settings(), url=url)
    assert (entry["status"], entry["engine"], entry["statusCode"], entry["finalUrl"]) == ("ok", "crw", status, url)
    assert (entry["content"], entry["title"]) == (data["markdown"], data["metadata"]["title"])
    assert warning in " ".join(entry["warnings"]) if warning else not entry["warnings"]


@pytest.mark.parametrize("code_field", ["errorCode", "error_code", None])
@pytest.mark.parametrize("name", FAILURES)
def test_recorded_failure(service, server, name, code_field):
    recording = recordings("crw-mcp")[name]
    status, their_code, our_code = FAILURES[name]
    body = {"success": False, "error": recording["payload"]} | ({code_field: their_code} if code_field else {})
    server.origin.serve(f"/v1/{name.partition('_')[0]}", body, status=status)
    entry = service.call("crw", server.settings(), **recording["arguments"])
    assert code_of(entry) == our_code
    assert our_code == "unreachable" or recording["payload"].rstrip(".") in entry["error"]["message"]


@pytest.mark.parametrize("name", SEARCHES)
def test_recorded_search(service, server, name):
    recording = recordings("crw-mcp")[name]
    entry = search(service, server, recording["payload"], query=recording["arguments"]["query"])
    assert (entry["kind"], entry["status"], entry["engine"]) == ("search", "ok", "crw")
    assert [(item["url"], item["snippet"]) for item in entry["items"]] == [
        (f"{PAGE}?n={n}", f"Snippet {n} about tide pools") for n in range(1, SEARCHES[name] + 1)
    ]
    assert ("skipped" in " ".join(entry["warnings"])) == (name == "search_answer_alone")


def test_a_scrape_sends_no_renderer_hint_and_no_key_that_it_lacks(service, server):
    server.page("[Next](/next) and [here](#top)\n\n```\ncalls[0](x)\n```")
    entry = service.call("crw", server.settings(), url=PAGE)
    assert sent(server.origin) == [{"url": PAGE, "formats": ["markdown"], "onlyMainContent": True}]
    assert "Authorization" not in server.origin.requests[0].headers
    assert entry["links"] == [{"text": "Next", "url": f"{TARGET}/next"}]


def test_scope_and_format(service, server):
    server.page(rawHtml="<p>Text.</p>")
    entry = service.call("crw", server.settings(), url=PAGE, scope="page", format="raw")
    assert entry["content"] == "<p>Text.</p>"
    assert sent(server.origin) == [{"url": PAGE, "formats": ["rawHtml", "markdown"], "onlyMainContent": False}]


@pytest.mark.parametrize(("tail", "key"), [("", "k3y"), ("/", "Bearer k3y"), ("/v1/", " k3y\n")])
def test_the_url_and_the_key_as_people_paste_them(service, server, tail, key):
    server.page()
    assert service.call("crw", server.settings(server.origin.url + tail, key), url=PAGE)["status"] == "ok"
    assert server.origin.requests[0].headers["Authorization"] == "Bearer k3y"


@pytest.mark.parametrize("code", ["anti_bot", "no_usable_content"])
def test_a_wall_without_text_is_a_failure(service, server, code):
    data = {"block": {"vendor": "x", "reason": "a challenge"}, "metadata": {"statusCode": 200, "title": None}}
    server.answer({"success": False, "errorCode": code, "data": data})
    entry = service.call("crw", server.settings(), url=PAGE)
    assert code_of(entry) == "provider_error"
    assert "a challenge" in entry["error"]["message"]


@pytest.mark.parametrize("args", [{"url": PAGE}, {"query": "tide"}])
@pytest.mark.parametrize(
    ("status", "headers", "words"),
    [
        (429, {"X-FASTCRW-Credits-Available": "0"}, "no credits"),
        (402, {"X-FASTCRW-Stop-Reason": "card_declined"}, "card_declined"),
        (429, {"Retry-After": "7"}, "7 s"),
    ],
)
def test_quota_is_not_retried(service, server, args, status, headers, words):
    for route in ("/v1/scrape", "/v1/search"):
        server.origin.serve(route, {"success": False, "error": "No"}, status=status, headers=headers)
    entry = service.call("crw", server.settings(), **args)
    assert code_of(entry) == "provider_quota"
    assert words in entry["error"]["message"]
    assert len(server.origin.requests) == 1


async def test_a_rate_limit_carries_its_retry_after(job_with, server):
    server.origin.serve("/v1/search", {}, status=429, headers={"Retry-After": "7"})
    with pytest.raises(RateLimitedError) as raised:
        await crw.search(job_with(server.settings()), query="tide", count=1, freshness=None, language=None)
    assert raised.value.seconds == 7


@pytest.mark.parametrize("base_url", ["https://api.fastcrw.com", "https://fastcrw.com/api"])
@pytest.mark.parametrize("args", [{"url": PAGE}, {"query": "tide"}])
async def test_the_cloud_needs_a_key(base_url, args):
    async with tools() as call:
        entry = await call("crw", {"crw": {"base_url": base_url}}, **args)
    assert code_of(entry) == "not_configured"
    assert "CRW_API_KEY" in entry["error"]["message"]


@pytest.mark.parametrize(("switch", "args"), [("fetch", {"url": PAGE}), ("search", {"query": "tide"})])
def test_each_half_has_a_switch(service, server, switch, args):
    entry = service.call("crw", server.settings(**{switch: False}), **args)
    assert (code_of(entry), entry["kind"], server.origin.requests) == ("disabled", switch, [])
    assert f"crw.{switch}" in entry["error"]["message"]


@pytest.mark.parametrize(
    "shape", [lambda rows: rows, lambda rows: {"results": rows}, lambda rows: {"web": rows, "news": []}]
)
def test_rows_in_every_shape(service, server, shape):
    rows = [{"title": "No URL"}, None, ROW | {"snippet": None, "publishedDate": "2026-03-01T08:00:00Z"}]
    (item,) = search(service, server, {"success": True, "data": shape(rows)})["items"]
    assert (item["url"], item["snippet"], item["published"]) == (ROW["url"], "About tide pools", "2026-03-01")


@pytest.mark.parametrize("body", [{"success": True}, {"success": False, "data": []}, "<html>"])
def test_a_reply_without_a_list_is_not_an_empty_result(service, server, body):
    assert code_of(search(service, server, body)) == "provider_error"


def test_search_arguments(service, server):
    search(service, server, {"data": [ROW]}, count=3, site="a.test", freshness="week", language="de")
    (payload,) = sent(server.origin)
    assert set(payload.pop("query").split()) == {"tide", "pools", "site:a.test"}
    assert payload == {"limit": 3, "tbs": "qdr:w", "lang": "de"}


@pytest.mark.parametrize(
    "body", [{"data": [ROW], "answer": "Salt water."}, {"data": {"results": [ROW], "answer": "Salt water."}}]
)
def test_the_answer_is_the_content(service, server, body):
    assert search(service, server, body, {"answer": True})["content"] == "Salt water."
    assert sent(server.origin)[0].keys() >= {"answer", "scrapeOptions"}
    entry = search(service, server, body, {"answer": True, "max_chars": 4})
    assert (entry["content"], entry["truncated"]) == ("Salt", True)


def test_with_a_url_the_query_picks_passages(service, server):
    server.page("# Crabs\n\nCrabs walk sideways.\n\n# Limpets\n\nLimpets cling to rock.")
    entry = service.call("crw", server.settings(), url=PAGE, query="limpets")
    assert "cling" in entry["passages"][-1]["text"]


@pytest.mark.parametrize(
    ("args", "field"),
    [
        ({}, "url"),
        ({"url": PAGE, "cacheId": "x"}, "cacheId"),
        ({"url": PAGE, "count": 3}, "count"),
        ({"query": "tide", "waitFor": "p"}, "waitFor"),
        ({"query": "tide", "count": 21}, "count"),
        ({"query": "tide", "engine": "bing"}, "engine"),
    ],
)
def test_arguments_that_do_not_fit(service, server, args, field):
    response = service.http.post("/invoke", json={"tool": "crw", "args": args, "settings": server.settings()})
    assert response.status_code == 400
    assert f'"{field}"' in response.json()["error"]


def test_search_on_the_command_line(server):
    server.origin.serve("/v1/search", {"data": [ROW]})
    done = run_cli("crw", "-q", "tide pools", env={"PORTSIDE_CRW__BASE_URL": server.origin.url, "CRW_API_KEY": "k3y"})
    assert ROW["url"] in done.stdout
    assert server.origin.requests[0].headers["Authorization"] == "Bearer k3y"


async def test_ping(job_with, server):
    job = job_with(server.settings(key="k3y"))
    server.answer("<h1>Bad request</h1>", 400)
    with pytest.raises(ProviderError, match=r"crw\.base_url"):
        await crw.ping(job)
    server.answer({"success": False, "error": "Invalid API key"}, 401)
    with pytest.raises(ProviderAuthError):
        await crw.ping(job)
    server.answer({"success": False, "error": "Invalid URL", "errorCode": "invalid_request"}, 400)
    assert await crw.ping(job) == "fastCRW answers and accepts the key."
