import pytest

from tests.support.documents import pdf_bytes
from tests.support.inprocess import FakeInternet, tools
from tests.support.pages import SENTENCE, article


@pytest.mark.parametrize(
    ("start", "location", "end"),
    [("/guide", "./guide/", "/guide/"), ("/a/b?next=/x/y", "c", "/a/c"), ("/a/b?x=1", "../c?y=%26#top", "/c?y=%26")],
)
def test_a_relative_location_is_joined_by_the_rfc(service, origin, start, location, end):
    origin.redirect(start.partition("?")[0], location, 301)
    origin.serve(end.partition("?")[0], article())
    entry = service.call("fetch", url=origin.url + start)
    assert (entry["finalUrl"], SENTENCE in entry["content"]) == (origin.url + end, True)


def test_a_location_that_is_only_a_query_keeps_the_path(service, origin):
    origin.on("/a/b", lambda each: each.reply(status=200 if each.seen.query else 302, headers={"Location": "?page=2"}))
    assert service.call("http_request", url=origin.url + "/a/b")["finalUrl"] == origin.url + "/a/b?page=2"


@pytest.mark.parametrize(
    ("status", "method", "then"),
    [
        (301, "POST", "GET"),
        (302, "POST", "GET"),
        (303, "PUT", "GET"),
        (302, "PUT", "PUT"),
        (307, "POST", "POST"),
        (308, "POST", "POST"),
    ],
)
def test_methods_change_as_in_a_browser(service, origin, status, method, then):
    url = origin.redirect("/old", origin.serve("/new"), status)
    entry = service.call("http_request", url=url, method=method, body="order", contentType="text/csv")
    last = origin.requests[-1]
    expected = (then, b"", None) if then == "GET" else (then, b"order", "text/csv")
    assert (last.method, last.body, last.headers["Content-Type"]) == expected
    assert "Followed 1 redirect" in entry["warnings"][0]


def test_a_calls_headers_stay_with_its_origin(service, origin, other_origin):
    url = origin.redirect("/a", origin.redirect("/b", other_origin.serve("/c", article())))
    headers = {"Authorization": "Bearer k", "X-Key": "k", "Cookie": "k=v", "Accept-Language": "de", "User-Agent": "me"}
    entry = service.call("fetch", {"network": {"redirect_protection": True}}, url=url, headers=headers)
    assert entry["finalUrl"] == other_origin.url + "/c"
    assert {name: origin.requests[1].headers[name] for name in headers} == headers
    assert [name for name in headers if other_origin.requests[0].headers[name]] == ["Accept-Language", "User-Agent"]


def test_user_info_is_basic_auth_for_its_origin_alone(service, origin, other_origin):
    origin.redirect("/", other_origin.serve("/"))
    service.call("http_request", url=f"http://me:p%40ss@127.0.0.1:{origin.port}/")
    assert origin.requests[0].headers["Authorization"] == "Basic bWU6cEBzcw=="
    assert other_origin.requests[0].headers["Authorization"] is None


def test_cookies_last_for_one_call(service, origin):
    report = pdf_bytes("Quarterly tonnage rose.")

    def guarded(exchange):
        allowed = exchange.seen.headers["Cookie"] == "ticket=1"
        exchange.reply(report, "application/pdf") if allowed else exchange.reply("No ticket", "text/plain", 403)

    url = origin.redirect("/get", origin.on("/report.pdf", guarded), headers={"Set-Cookie": "ticket=1; Path=/"})
    assert "Quarterly tonnage rose." in service.call("fetch", url=url)["content"]
    assert service.call("fetch", url=origin.url + "/report.pdf")["statusCode"] == 403


@pytest.mark.parametrize("tool", ["fetch", "http_request"])
@pytest.mark.parametrize("limit", [0, 3])
def test_the_limit_on_hops(service, origin, tool, limit):
    url = origin.redirect("/loop", "/loop")
    error = service.call(tool, {"network": {"max_redirects": limit}}, url=url)["error"]
    assert (error["code"], len(origin.requests)) == ("blocked_redirect", limit + 1)
    assert url in error["message"]


def test_follow_redirects_off_returns_the_hop(service, origin):
    entry = service.call("http_request", url=origin.redirect("/", "/next"), followRedirects=False)
    assert entry["statusCode"] == 302
    assert {"name": "location", "value": "/next"} in entry["headers"]


@pytest.mark.parametrize("location", ["file:///etc/passwd", "javascript:alert(1)", "http://[bad"])
def test_a_hop_out_of_http_is_refused(service, origin, location):
    assert service.call("fetch", url=origin.redirect("/", location))["error"]["code"] == "blocked_redirect"


def test_a_redirects_body_is_never_read(service, origin):
    def endless(exchange):
        exchange.reply(status=302, headers={"Location": "/end", "Content-Length": 10**12})
        exchange.stall()

    origin.serve("/end", "arrived", "text/plain")
    assert service.call("fetch", url=origin.on("/", endless))["content"] == "arrived"


@pytest.mark.parametrize(
    ("start", "target", "allowed"),
    [
        ("shop.co.uk", "www.shop.co.uk:8080", True),
        ("shop.co.uk", "bank.co.uk", False),
        ("a.github.io", "b.github.io", False),
    ],
)
async def test_redirect_protection_goes_by_the_registrable_domain(origin, start, target, allowed):
    origin.redirect("/", f"http://{target}/end")
    names = {name.partition(":")[0]: ["93.184.216.34"] for name in (start, target)}
    async with tools(FakeInternet(names, {80: origin.port, 8080: origin.port})) as call:
        entry = await call("http_request", {"network": {"redirect_protection": True}}, url=f"http://{start}/")
    assert (entry["status"] == "ok") == allowed
    assert allowed or f"http://{target}/end" in entry["error"]["message"]


async def test_the_protocol_lock_allows_only_upgrades(origin, tls_origin):
    up, down = origin.redirect("/up", tls_origin.serve("/")), tls_origin.redirect("/down", origin.serve("/"))
    async with tools(SSL_CERT_FILE=tls_origin.ca_file, PORTSIDE_NETWORK__ALLOW_PRIVATE="true") as call:
        assert (await call("http_request", url=up))["statusCode"] == 200
        assert "network.protocol_lock" in (await call("http_request", url=down))["error"]["message"]
        assert (await call("http_request", {"network": {"protocol_lock": False}}, url=down))["statusCode"] == 200


@pytest.mark.parametrize(("encoding", "path"), [("utf-8", "/%E4%B8%AD"), ("gbk", "/%D6%D0")])
def test_a_location_and_a_cookie_outside_ascii_keep_their_bytes(service, origin, encoding, path):
    raw = "中".encode(encoding).decode("latin-1")
    url = origin.redirect("/", f"/{raw}", headers={"Set-Cookie": f"set={raw}", "X-Other": "caf\xe9"})
    service.call("http_request", url=url, headers={"Cookie": "own=1"})
    assert (origin.requests[1].target, origin.requests[1].headers.get_all("Cookie")) == (path, [f"own=1; set={raw}"])


@pytest.mark.parametrize(
    ("set_cookie", "sent"),
    [("sid=new; Path=/", "a=1; sid=new"), ("sid=; Max-Age=0", "a=1"), ("sid=new; Path=/elsewhere", "sid=old; a=1")],
)
@pytest.mark.parametrize("how", ["redirect", "header", "meta"])
def test_a_cookie_that_the_site_renews_replaces_the_callers(service, origin, how, set_cookie, sent):
    origin.serve("/end", "The page")
    body, status, headers = {
        "redirect": ("", 302, {"Location": "/end"}),
        "header": ("", 200, {"Refresh": "0; url=/end"}),
        "meta": ("<meta http-equiv=refresh content='0; url=/end'>", 200, {}),
    }[how]
    url = origin.serve("/", body, status=status, headers=headers | {"Set-Cookie": set_cookie})
    assert service.call("fetch", url=url, headers={"Cookie": "sid=old; a=1"})["content"] == "The page"
    assert origin.requests[1].headers.get_all("Cookie") == [sent]


@pytest.mark.parametrize("target", ["/", "/second"])
def test_a_page_that_sets_a_cookie_and_refreshes_is_followed(service, origin, target):
    def gate(exchange):
        if exchange.seen.headers["Cookie"] == "ok=1":
            return exchange.reply("The page")
        return exchange.reply(f"<meta http-equiv=refresh content='0; url={target}'>", headers={"Set-Cookie": "ok=1"})

    origin.serve("/second", "<meta http-equiv=refresh content='0; url=/third'>")
    origin.on("/third", gate)
    entry = service.call("fetch", url=origin.on("/", gate))
    assert (entry["content"], entry["uncertainty"], entry["engine"]) == ("The page", [], "direct")
