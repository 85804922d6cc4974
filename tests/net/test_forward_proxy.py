import asyncio
import base64
import ssl
from contextlib import asynccontextmanager, suppress

import httpx2
import pytest

from portside.net.forward_proxy import ForwardProxy
from portside.net.guard import Guard
from portside.net.network import Network
from portside.settings.model import NetworkSettings
from tests.support.inprocess import FakeInternet
from tests.support.proxies import MockProxy

OPEN = Guard(allow_private=True)


@asynccontextmanager
async def proxy_for(guard=OPEN, max_bytes=10**6, **environ):
    internet = FakeInternet()
    network = Network(NetworkSettings(), environ, resolver=internet.resolve, connector=internet.connect)
    async with ForwardProxy(network, guard, max_bytes) as proxy:
        yield proxy
    await network.aclose()


def client_of(proxy, **options):
    url = httpx2.URL(proxy.url).copy_with(username=proxy.username, password=proxy.password)
    return httpx2.AsyncClient(proxy=url, trust_env=False, timeout=30, **options)


async def connect(proxy, line, password=None):
    reader, writer = await asyncio.open_connection("127.0.0.1", httpx2.URL(proxy.url).port)
    login = base64.b64encode(f"{proxy.username}:{password or proxy.password}".encode()).decode()
    writer.write(f"{line} HTTP/1.1\r\nProxy-Authorization: Basic {login}\r\n\r\n".encode())
    return reader, writer


async def ask(proxy, line, password=None):
    reader, writer = await connect(proxy, line, password)
    try:
        return await reader.read()
    finally:
        writer.close()


async def test_a_request_and_its_reply_pass_unchanged_but_for_the_password(origin):
    url = origin.serve("/echo", b"\x00\xff", "application/x-test", status=418, headers={"Set-Cookie": "a=1"})
    async with proxy_for() as proxy, client_of(proxy) as client:
        reply = await client.post(f"{url}?q=%2F", content=b"body", headers={"X-Own": "1"})
    assert (reply.status_code, reply.content, reply.headers["set-cookie"]) == (418, b"\x00\xff", "a=1")
    (seen,) = origin.requests
    assert (seen.target, seen.body, seen.headers["X-Own"]) == ("/echo?q=%2F", b"body", "1")
    assert "Proxy-Authorization" not in seen.headers


@pytest.mark.parametrize("line", ["GET http://127.0.0.1:{}/", "CONNECT 127.0.0.1:{}"])
async def test_it_serves_only_its_own_call_and_only_what_the_guard_admits(origin, line):
    line = line.format(origin.port)
    async with proxy_for() as loose, proxy_for(Guard()) as strict:
        assert (await ask(loose, line, strict.password)).startswith(b"HTTP/1.1 407")
        assert await ask(strict, line) == b""
        assert f"Refused 127.0.0.1:{origin.port}" in strict.refusals()[0]
    async with proxy_for(Guard(allow_private=True, own_port=origin.port)) as proxy:
        assert await ask(proxy, line) == b""
        assert "own port" in proxy.refusals()[0]
    assert origin.requests == []


@pytest.mark.parametrize("line", ["GET /", "GET ftp://127.0.0.1/", "CONNECT :", "nonsense", "GET é"])
async def test_a_malformed_request_is_dropped(line):
    async with proxy_for() as proxy:
        assert await ask(proxy, line) == b""


@pytest.mark.parametrize("scheme", ["http", "socks5"])
async def test_a_tunnel_goes_through_the_upstream_proxy_after_the_guard(tls_origin, scheme):
    tls_origin.serve("/", "secure")
    trust = ssl.create_default_context(cafile=tls_origin.ca_file)
    with MockProxy(scheme, tls_origin.port) as upstream:
        route = upstream.url.replace("http://", "http://ann:pw@")
        async with proxy_for(Guard(), HTTPS_PROXY=route) as proxy, client_of(proxy, verify=trust) as client:
            assert (await client.get("https://docs.test/")).text == "secure"
            assert await ask(proxy, f"CONNECT 127.0.0.1:{tls_origin.port}") == b""
    assert upstream.targets == ["docs.test:443"]
    assert all("Proxy-Authorization: Basic YW5uOnB3" in head for head in upstream.heads)


async def test_plain_http_takes_the_upstream_proxy_unless_no_proxy_names_the_host(origin):
    url = origin.serve("/", "plain")
    with MockProxy("http", origin.port) as upstream:
        async with proxy_for(HTTP_PROXY=upstream.url, NO_PROXY="127.0.0.1") as proxy, client_of(proxy) as client:
            assert [(await client.get(each)).text for each in ("http://docs.test/", url)] == ["plain", "plain"]
    assert upstream.targets == ["http://docs.test/"]


async def test_traffic_is_bounded(origin):
    url = origin.serve("/", b"x" * 500_000)
    async with proxy_for(max_bytes=100_000) as proxy:
        assert len(await ask(proxy, f"GET {url}")) < 101_000
        assert await ask(proxy, f"GET {url}") == b""
        assert proxy.failure_of(httpx2.URL(url)).code == "too_large"
    assert len(origin.requests) == 1


async def test_closing_ends_open_connections_and_tasks(origin):
    url = origin.on("/", lambda exchange: exchange.stall())
    tasks = asyncio.all_tasks()
    async with proxy_for() as proxy:
        ends = [await connect(proxy, line) for line in (f"GET {url}", f"CONNECT 127.0.0.1:{origin.port}")]
        await ends[1][0].readuntil(b"\r\n\r\n")
    for reader, writer in ends:
        with suppress(ConnectionResetError):
            assert await reader.read() == b""
        writer.close()
    assert asyncio.all_tasks() == tasks
