"""The browser-like handshake keeps the rules of every other connection."""

import gzip
import socket
import threading

import pytest

from tests.search.stand_ins import QUERY, results
from tests.support.inprocess import FakeInternet, tools
from tests.support.proxies import MockProxy

LOOPBACK = {"docs.test": ["127.0.0.1"]}


async def search_at(endpoint, engine="bing", names=(), **env):
    async with tools(FakeInternet(names), **env) as call:
        return await call("search", {"engines": {engine: {"endpoint": endpoint}}}, query=QUERY, engine=engine)


async def test_the_handshake_is_a_browsers():
    hellos = []
    with socket.create_server(("127.0.0.1", 0)) as listener:

        def listen():
            with listener.accept()[0] as connection:
                hellos.append(connection.recv(4096))

        threading.Thread(target=listen, daemon=True).start()
        entry = await search_at(f"https://127.0.0.1:{listener.getsockname()[1]}")
    first_cipher = hellos[0][46 + hellos[0][43] :][:2]
    # Chrome's list of ciphers starts with a GREASE value, and OpenSSL's has none.
    assert first_cipher[0] == first_cipher[1] and first_cipher[0] & 0x0F == 0x0A
    assert entry["error"]["code"] == "tls"


def test_the_user_agent_is_the_impersonated_one_unless_it_is_set(engines):
    engines.answer("bing")
    engines.search()
    engines.settings["network"] = {"user_agent": "Mozilla/5.0 Firefox/160.0"}
    engines.search()
    chrome, firefox = (seen.headers for seen in engines.seen("bing"))
    assert "Upgrade" not in chrome
    version = chrome["User-Agent"].partition("Chrome/")[2].partition(".")[0]
    assert f'"Chromium";v="{version}"' in chrome["Sec-Ch-Ua"] and chrome["Accept"].startswith("text/html")
    assert (firefox.get_all("User-Agent"), firefox["Sec-Ch-Ua"]) == (["Mozilla/5.0 Firefox/160.0"], None)


@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "PORTSIDE_NETWORK__CA_FILE", None])
async def test_a_private_ca_is_trusted_only_when_it_is_named(tls_origin, variable):
    tls_origin.serve("/search", results("bing"))
    env = {variable: tls_origin.ca_file} if variable else {}
    entry = await search_at(f"https://docs.test:{tls_origin.port}", names=LOOPBACK, **env)
    if variable:
        assert entry["items"]
    else:
        assert entry["error"]["code"] == "tls" and "network.ca_file" in entry["error"]["message"]


@pytest.mark.parametrize("engine", ["bing", "searxng"])
@pytest.mark.parametrize("scheme", ["http", "socks5"])
async def test_the_proxy_resolves_the_engines_name(tls_origin, scheme, engine):
    tls_origin.serve("/search", results(engine))
    with MockProxy(scheme, tls_origin.port) as proxy:
        entry = await search_at("https://docs.test", engine, ALL_PROXY=proxy.url, SSL_CERT_FILE=tls_origin.ca_file)
    assert (len(entry["items"]), proxy.targets) == (1, ["docs.test:443"])


async def test_the_proxy_gets_its_credentials_and_the_engine_does_not(tls_origin):
    tls_origin.serve("/search", results("bing"))
    with MockProxy("http", tls_origin.port) as proxy:
        url = proxy.url.replace("//", "//ann:p%40ss@")
        assert (await search_at("https://docs.test", HTTPS_PROXY=url, SSL_CERT_FILE=tls_origin.ca_file))["items"]
    assert "Basic YW5uOnBAc3M=" in proxy.heads[0] and "YW5u" not in str(tls_origin.requests[0].headers)


async def test_no_proxy_is_honoured_and_libcurl_reads_no_variable(origin, monkeypatch):
    origin.serve("/search", results("bing"))
    with MockProxy("http", origin.port) as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        endpoint = f"http://docs.test:{origin.port}"
        entry = await search_at(endpoint, names=LOOPBACK, HTTP_PROXY=proxy.url, NO_PROXY="docs.test")
    assert (len(entry["items"]), proxy.targets) == (1, [])


async def test_baidus_redirect_to_its_challenge_is_a_block_and_is_not_followed(origin):
    origin.redirect("/s", "http://wappass.baidu.com/static/captcha/")
    # Behind this proxy, even a redirect that was followed would stay on loopback.
    with MockProxy("http", origin.port) as proxy:
        entry = await search_at("http://www.baidu.test", "baidu", HTTP_PROXY=proxy.url)
    assert ("Blocked" in entry["error"]["message"], len(proxy.targets)) == (True, 1)


@pytest.mark.parametrize(("host", "requests"), [("cn.bing.test", 2), ("elsewhere.test", 1)])
async def test_a_redirect_is_followed_within_the_engines_site(origin, host, requests):
    origin.on(
        "/search",
        lambda exchange: exchange.reply(
            status=302, headers={"Location": f"http://{host}/moved", "Set-Cookie": "a=1; Domain=bing.test"}
        ),
    )
    origin.serve("/moved", results("bing"))
    # The proxy passes a plain request on with its whole URL, which the server routes by path.
    with MockProxy("http", origin.port) as proxy:
        entry = await search_at("http://www.bing.test", HTTP_PROXY=proxy.url)
    assert (len(origin.requests), len(entry["items"])) == (requests, requests - 1)
    assert [seen.headers["Cookie"] for seen in origin.requests[1:]] == ["a=1"] * (requests - 1)


@pytest.mark.parametrize("engine", ["bing", "searxng"])
def test_an_endpoint_opens_nothing_else(engines, other_origin, engine):
    engines.settings["network"] = {"allow_private": False, "allowlist": ["docs.test"]}
    engines.answer(engine)
    assert engines.search(engine=engine)["items"]
    engines.answer(engine, "", status=302, headers={"Location": other_origin.url})
    assert "not followed" in engines.search(engine=engine)["error"]["message"]
    assert other_origin.requests == []
    engines.configure(engine, endpoint=engines.service.url)
    assert "own port" in engines.search(engine=engine)["error"]["message"]


@pytest.mark.parametrize("engine", ["bing", "searxng"])
def test_the_size_limit_counts_decoded_bytes(engines, engine):
    engines.answer(engine, gzip.compress(b" " * 9_000_000), headers={"Content-Encoding": "gzip"})
    assert "8,388,608 bytes" in engines.search(engine=engine)["error"]["message"]
    engines.settings["fetch"] = {"max_bytes": 100_000}
    error = engines.search(engine=engine)["error"]
    assert error["code"] == "too_large" and "fetch.max_bytes" in error["message"]


def test_a_compressed_page_is_read(engines):
    engines.answer("bing", gzip.compress(results("bing").encode()), headers={"Content-Encoding": "gzip"})
    assert engines.search(engine="bing")["items"]
