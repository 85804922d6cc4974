import asyncio
import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx2
import jsonschema
import pytest
from starlette.requests import Request

from portside.server import replies
from portside.tools import TOOLS
from tests.support.pages import article
from tests.support.service import LOOPBACK_ONLY, Service, eventually

ROUTES = ["GET /", "GET /health", "GET /content", "GET /openapi.json", "POST /invoke", "POST /shutdown", "POST /mcp"]


def fetch_body(settings=None, **args):
    return json.dumps({"tool": "fetch", "args": {"url": "http://127.0.0.1:1/", **args}, "settings": settings})


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ("", "not JSON"),
        ("{'tool': 'fetch'}", "not JSON"),
        ("[" * 100_000, "not JSON"),
        (b'{"tool": "\xff"}', "not JSON"),
        ("[]", "not a JSON object"),
        ("{}", '"tool" is required'),
        ('{"tool": "fech"}', 'Did you mean "fetch"'),
        ('{"tool": "fetch", "arg": {}}', 'Did you mean "args"'),
        ('{"tool": "fetch", "args": []}', '"args"'),
        ('{"tool": "fetch"}', '"url" or "cacheId"'),
        (fetch_body(cacheId="x"), '"url" or "cacheId"'),
        (fetch_body(timeout_ms=5), 'Did you mean "timeoutMs"'),
        (fetch_body(timeoutMs=120_001), '"timeoutMs"'),
        (fetch_body(limit=20_001), '"limit"'),
        (fetch_body(offset=-1), '"offset"'),
        (fetch_body(format="pdf"), '"format"'),
        (fetch_body(query="a", section="b"), '"query" and "section"'),
        (fetch_body(headers={"Host": "a"}), "Host"),
        (fetch_body(headers={"proxy-authorization": "a"}), "proxy-authorization"),
        (fetch_body(headers={"X-A": "a\r\nX-B: b"}), "one line"),
        (fetch_body(headers={"a b": "c"}), "not a header name"),
        (fetch_body(allow_private=True), '"allow_private" is unknown'),
        (fetch_body({"network": {"allow_privte": True}}), 'Did you mean "allow_private"'),
        (fetch_body({"network": {"proxy": "http://127.0.0.1:1"}}), '"network.proxy" cannot be set for one call'),
        (fetch_body({"server": {"disabled_tools": []}}), '"server.disabled_tools" cannot'),
    ],
    ids=lambda value: repr(value)[-40:],
)
def test_a_bad_request_is_a_400_that_names_the_field(service, body, named):
    response = service.http.post("/invoke", content=body)
    assert response.status_code == 400
    assert named in response.json()["error"]


def test_the_body_is_json_whatever_its_type_and_despite_a_bom(service, origin):
    body = "\ufeff" + fetch_body(url=origin.serve("/", "plain", "text/plain"), format=None)
    reply = service.http.post("/invoke", content=body, headers={"Content-Type": "application/x-www-form-urlencoded"})
    assert reply.json()["results"][0]["content"] == "plain"


def test_a_body_over_4_mib_is_413(service):
    assert service.http.post("/invoke", content=b" " * (4 * 2**20 + 1)).status_code == 413


@pytest.mark.parametrize(
    ("route", "status"),
    [
        ("GET /content", 400),
        ("GET /content?c=x&limit=many", 400),
        ("GET /content?c=x", 404),
        ("GET /invoke", 404),
        ("GET /docs", 404),
    ],
)
def test_other_refusals_carry_an_error(service, route, status):
    response = service.http.request(*route.split())
    assert response.status_code == status
    assert list(response.json()) == ["error"]


def test_a_failed_job_is_a_200_with_its_fields_empty(service):
    reply = service.http.post("/invoke", content=fetch_body()).json()
    entry = reply["results"][0]
    assert (reply["ok"], entry["status"], entry["error"]["code"]) == (False, "unavailable", "unreachable")
    assert (entry["content"], entry["links"], entry["statusCode"]) == ("", [], 0)
    assert entry["attempts"] == [{"engine": "direct", "error": entry["error"]["message"]}]


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.test"},
        {"Host": "127.0.0.1.rebound.test"},
        {"Origin": "https://site.test"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_a_web_page_is_refused_on_every_route(service, headers):
    assert {service.http.request(*route.split(), headers=headers).status_code for route in ROUTES} == {403}


def test_our_own_page_and_node_clients_are_let_in(service):
    for headers in ({"Origin": service.url, "Sec-Fetch-Site": "same-origin"}, {"Sec-Fetch-Mode": "cors"}):
        assert service.http.get("/health", headers=headers).status_code == 200


def test_the_token_guards_all_but_health_and_the_console():
    with Service({"PORTSIDE_TOKEN": "open-sesame"}) as service:
        for headers in ({}, {"Authorization": "Bearer wrong"}, {"Authorization": b"Bearer \xff"}):
            statuses = [service.http.request(*route.split(), headers=headers).status_code for route in ROUTES]
            assert statuses == [200, 200, 401, 401, 401, 401, 401]
        assert service.http.get("/openapi.json", headers={"Authorization": "Bearer open-sesame"}).status_code == 200


def test_a_caller_that_hangs_up_cancels_its_job(service, origin):
    dropped = threading.Event()
    url = origin.on("/", lambda exchange: (exchange.stall(), dropped.set()))
    body = fetch_body(url=url, timeoutMs=120_000).encode()
    with socket.create_connection(("127.0.0.1", service.port)) as caller:
        caller.sendall(b"POST /invoke HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body))
        eventually(lambda: origin.requests)
    assert dropped.wait(20)
    eventually(lambda: f"fetch 127.0.0.1:{origin.port} aborted" in service.log())


def test_one_log_line_a_call_with_no_secret(service, origin):
    origin.serve("/hook/PATH-SECRET", article())
    url = f"http://me:URL-SECRET@127.0.0.1:{origin.port}/hook/PATH-SECRET?key=QUERY-SECRET"
    service.call("http_request", url=url, headers={"X-Key": "HEADER-SECRET"}, body="BODY-SECRET")
    eventually(lambda: service.log().count(f"http_request 127.0.0.1:{origin.port} ok") == 1)
    assert "SECRET" not in service.log()


def test_past_max_calls_the_answer_is_busy(origin):
    release = threading.Event()
    url = origin.on("/", lambda exchange: (release.wait(30), exchange.reply()))
    with Service(LOOPBACK_ONLY | {"PORTSIDE_SERVER__MAX_CALLS": "2"}) as service, ThreadPoolExecutor() as threads:
        calls = [threads.submit(service.call, "http_request", url=url) for _ in range(2)]
        eventually(lambda: len(origin.requests) == 2)
        assert service.call("http_request", url=url)["error"]["code"] == "busy"
        release.set()
        assert [call.result()["status"] for call in calls] == ["ok", "ok"]
        assert service.call("http_request", url=url)["status"] == "ok"


def test_disabling_fetch_closes_every_way_to_a_page(origin):
    url = origin.serve("/", article())
    with Service(LOOPBACK_ONLY | {"PORTSIDE_SERVER__DISABLED_TOOLS": "fetch"}) as service:
        providers = {"crawl4ai": {"url": origin.url}, "crw": {"base_url": origin.url}}
        entries = [service.call(tool, providers, url=url) for tool in ("fetch", "crawl4ai", "crw")]
        entries.append(service.call("search", providers, query="harbour", engine="crw", read=1))
        assert [entry["error"]["code"] for entry in entries] == ["disabled"] * 4
        assert "server.disabled_tools" in entries[0]["error"]["message"]
        assert not origin.requests


def test_openapi_types_every_tool_and_matches_real_traffic(service, origin):
    document = service.http.get("/openapi.json").json()
    operation = document["paths"]["/invoke"]["post"]

    def check(value, part):
        schema = part["content"]["application/json"]["schema"]
        jsonschema.validate(value, schema | {"components": document["components"]})

    calls = operation["requestBody"]["content"]["application/json"]["schema"]["anyOf"]
    assert [call["title"] for call in calls] == [*TOOLS, "argv"]
    body = {"tool": "fetch", "args": {"url": origin.serve("/", article()), "limit": 10}}
    check(body, operation["requestBody"])
    check(service.http.post("/invoke", json=body).json(), operation["responses"]["200"])
    with pytest.raises(jsonschema.ValidationError):
        check({"tool": "fetch", "args": {"limit": "many"}}, operation["requestBody"])


async def test_a_long_argv_call_is_never_silent(monkeypatch):
    monkeypatch.setattr(replies, "KEEPALIVE_EVERY_S", 0.01)
    finished = asyncio.Event()

    async def work():
        await finished.wait()
        return {"ok": True}

    request = Request({"type": "http"}, receive=asyncio.Event().wait)
    chunks = (await replies.reply_with_keepalive(request, work())).body_iterator
    assert [await anext(chunks), await anext(chunks)] == [b" ", b" "]
    finished.set()
    assert httpx2.Response(200, content=b" " + b"".join([chunk async for chunk in chunks])).json() == {"ok": True}
