import ssl
import urllib.request

import pytest
from httpx2 import URL

from portside.net import proxies
from portside.net.browser_tls import trusted_bundle
from tests.support.inprocess import FakeInternet, tools
from tests.support.proxies import MockProxy


@pytest.mark.parametrize(
    ("variable", "scheme"), [("HTTPS_PROXY", "http"), ("all_proxy", "socks5"), ("PORTSIDE_NETWORK__PROXY", "http")]
)
async def test_a_proxy_resolves_the_names_that_we_cannot(tls_origin, variable, scheme):
    tls_origin.serve("/", "through", "text/plain")
    with MockProxy(scheme, tls_origin.port) as proxy:
        async with tools(SSL_CERT_FILE=tls_origin.ca_file, **{variable: proxy.url}) as call:
            assert (await call("fetch", url="https://docs.test/"))["content"] == "through"
    assert proxy.targets == ["docs.test:443"]


async def test_a_proxys_password_goes_to_the_proxy_alone(tls_origin):
    with MockProxy("http", tls_origin.port) as proxy:
        address = proxy.url.replace("//", "//me:hunter2@")
        async with tools(SSL_CERT_FILE=tls_origin.ca_file, HTTPS_PROXY=address) as call:
            await call("http_request", url="https://docs.test/")
    assert "Basic bWU6aHVudGVyMg==" in proxy.heads[0]
    assert tls_origin.requests[0].headers["Proxy-Authorization"] is None


@pytest.mark.parametrize("no_proxy", ["docs.test", "other.test, .test", "*", "docs.test:80"])
async def test_no_proxy_is_honoured(origin, no_proxy):
    internet = FakeInternet({"docs.test": ["93.184.216.34"]}, {80: origin.port})
    with MockProxy("http", origin.port) as proxy:
        async with tools(internet, HTTP_PROXY=proxy.url, NO_PROXY=no_proxy) as call:
            await call("http_request", url="http://docs.test/")
    assert (proxy.targets, len(origin.requests)) == ([], 1)


async def test_behind_a_proxy_what_is_known_to_be_private_is_still_refused(origin):
    with MockProxy("http", origin.port) as proxy:
        async with tools(FakeInternet({"wiki.test": ["10.0.0.5"]}), HTTP_PROXY=proxy.url) as call:
            for url in ("http://0x7f.1/", "http://localhost/", "http://wiki.test/", proxy.url):
                assert (await call("http_request", url=url))["error"]["code"] == "blocked_address"
    assert not proxy.targets


@pytest.mark.parametrize("scheme", ["http", "socks5"])
async def test_a_proxy_that_is_down_or_speaks_something_else_is_named(origin, scheme):
    with MockProxy(scheme, 1) as closing_at_once:
        for address in (f"{scheme}://127.0.0.1:1", closing_at_once.url):
            async with tools(ALL_PROXY=address.replace("//", "//me:hunter2@")) as call:
                error = (await call("fetch", url="https://docs.test/"))["error"]
            assert error["code"] == "unreachable"
            assert "through the proxy 127.0.0.1:" in error["message"]
            assert "hunter2" not in error["message"]


async def test_a_private_ca(tls_origin, tmp_path):
    url = tls_origin.serve("/")
    config = tmp_path / "mine.toml"
    config.write_text(f"[network]\nca_file = '{tls_origin.ca_file}'\n")
    opened = {"network": {"allow_private": True}}
    for env in ({"SSL_CERT_FILE": tls_origin.ca_file}, {"PORTSIDE_CONFIG": str(config)}):
        async with tools(FakeInternet({"wrong.test": ["127.0.0.1"]}), **env) as call:
            assert (await call("http_request", opened, url=url))["statusCode"] == 200
            wrong_name = await call("http_request", opened, url=url.replace("127.0.0.1", "wrong.test"))
            assert wrong_name["error"]["code"] == "tls"
    async with tools() as call:
        error = (await call("http_request", opened, url=url))["error"]
    assert (error["code"], "network.ca_file" in error["message"]) == ("tls", True)


async def test_tls_1_2_is_accepted(tls_origin):
    tls_origin.tls.maximum_version = ssl.TLSVersion.TLSv1_2
    async with tools(SSL_CERT_FILE=tls_origin.ca_file, PORTSIDE_NETWORK__ALLOW_PRIVATE="true") as call:
        assert (await call("http_request", url=tls_origin.serve("/")))["statusCode"] == 200


async def test_a_name_with_a_trailing_dot_matches_its_certificate(tls_origin):
    internet = FakeInternet({"docs.test": ["93.184.216.34"]}, {443: tls_origin.port})
    async with tools(internet, SSL_CERT_FILE=tls_origin.ca_file) as call:
        assert (await call("http_request", url="https://docs.test./"))["status"] == "ok"


async def test_a_proxy_variable_that_is_no_url_is_named():
    async with tools(HTTP_PROXY="http://999.1.1.1:1") as call:
        assert (await call("fetch", url="http://docs.test/"))["error"]["code"] == "not_configured"


async def test_a_name_that_was_private_once_cannot_then_go_through_the_proxy(origin):
    answers = [["10.0.0.5"], []]
    with MockProxy("http", origin.port) as proxy:
        async with tools(FakeInternet({"rebind.test": lambda: answers.pop(0)}), HTTP_PROXY=proxy.url) as call:
            settings = {"network": {"private_hosts": ["wiki.test"]}}
            assert (await call("http_request", settings, url="http://rebind.test/"))["status"] == "unavailable"
            assert not proxy.targets
            assert (await call("http_request", settings, url="http://wiki.test/"))["status"] == "ok"


@pytest.mark.parametrize(
    ("scheme", "url", "target"),
    [
        ("http", "http://[2001:4860::8]:81/a", "http://[2001:4860::8]:81/a"),
        ("http", "https://[2001:4860::8]/", "[2001:4860::8]:443"),
        ("socks", "http://[2001:4860::8]:81/a", "2001:4860::8:81"),
    ],
)
async def test_an_ipv6_literal_goes_through_a_proxy(origin, scheme, url, target):
    with MockProxy(scheme, origin.port) as proxy:
        async with tools(ALL_PROXY=proxy.url) as call:
            entry = await call("http_request", url=url)
    assert proxy.targets == [target]
    # The stand-in behind the tunnel speaks no TLS.
    assert url.startswith("https") or entry["statusCode"] == 404


@pytest.mark.parametrize(
    ("system", "proxy"),
    [
        ({"http": "http://127.0.0.1:7890", "https": "http://127.0.0.1:7890"}, "http://127.0.0.1:7890"),
        # As Python reports a SOCKS proxy on Windows, and on macOS.
        ({"socks": "socks://127.0.0.1:1080", "https": "socks4://127.0.0.1:1080"}, "socks5://127.0.0.1:1080"),
        ({"socks": "http://127.0.0.1:1080"}, "socks5://127.0.0.1:1080"),
        ({}, None),
    ],
)
def test_the_systems_proxy_comes_after_the_variables(monkeypatch, system, proxy):
    monkeypatch.setattr(proxies, "HAS_SYSTEM_PROXY", True)
    monkeypatch.setattr(urllib.request, "getproxies", lambda: system)
    monkeypatch.setattr(urllib.request, "proxy_bypass", lambda host: host == "wiki.test")
    found = proxies.Proxies("", {"NO_PROXY": "own.test"})
    assert found.for_url(URL("https://docs.test/")) == (proxy and URL(proxy))
    for host in ("wiki.test", "own.test", "localhost:8888", "127.0.0.1", "[::1]"):
        assert found.for_url(URL(f"https://{host}/")) is None
    assert proxies.Proxies("", {"HTTPS_PROXY": "own:1"}).for_url(URL("https://wiki.test/")) == URL("http://own:1")


@pytest.mark.parametrize(
    ("answer", "reached"),
    [
        (["fdfe:dcba:9876::b4", "198.18.0.182"], "198.18.0.182"),
        (["fc00::5", "198.18.0.5"], "198.18.0.5"),
        (["2001:2::5"], "2001:2::5"),
        (["fc00::5"], None),
        (["fc00::5", "93.184.216.34"], None),
        (["fd12::5", "198.18.0.5"], None),
    ],
)
async def test_fake_ipv6_addresses(origin, answer, reached):
    internet = FakeInternet({"docs.test": answer}, {80: origin.port})
    async with tools(internet) as call:
        for settings, url in (({"network": {"fake_ip": False}}, "docs.test"), (None, f"[{answer[0]}]")):
            assert (await call("http_request", settings, url=f"http://{url}/"))["error"]["code"] == "blocked_address"
        await call("http_request", url="http://docs.test/")
    assert internet.connections == ([(reached, 80)] if reached else [])


def test_a_bundle_for_another_library_adds_to_the_systems_certificates(tls_origin):
    with trusted_bundle("") as system, trusted_bundle(tls_origin.ca_file) as joined:
        counts = [len(ssl.create_default_context(cafile=each).get_ca_certs()) for each in (system, joined)]
    assert counts[1] == counts[0] + 1 > 1
