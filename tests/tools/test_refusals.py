"""Sites that refuse a program, ask it to wait, or say more in their headers than in their page."""

import gzip
import socket
import struct
import time
from email.utils import formatdate

import httpx2
import pytest

from portside.fetch.backends import BACKENDS
from portside.net.response import Response
from portside.settings import Settings
from tests.support.browser import STORY, app, require_browser
from tests.support.inprocess import FakeInternet, tools
from tests.support.origin import Origin
from tests.support.service import Service

# A step that fails at once, since no server is set. It keeps the browser out of tests that do not need it.
NO_BROWSER = {"fetch": {"escalate": ["crawl4ai"]}}


@pytest.fixture(scope="module")
def service():
    """Its own, since it remembers the ways into ports that other tests may get."""
    with Service() as running:
        yield running


def ways(entry):
    return [attempt["engine"] for attempt in entry["attempts"]]


def reset(connection):
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    connection.close()


def filtered(refuse, answer=lambda ask: ask.reply(STORY)):
    """Only a browser sends client hints."""
    return lambda ask: answer(ask) if ask.seen.headers["Sec-Ch-Ua"] else refuse(ask)


def forbid(ask):
    ask.reply("Forbidden", status=403)


def hang_up(ask):
    ask.close_connection = True


@pytest.mark.parametrize(
    "refuse",
    [forbid, hang_up, lambda ask: ask.reply(STORY * 30, status=429, headers={"Cf-Mitigated": "challenge"})],
    ids=["403", "hang-up", "challenge"],
)
def test_a_refusal_is_tried_with_a_browsers_handshake_and_that_is_remembered(service, origin, refuse):
    first = service.call("fetch", url=origin.on("/a", filtered(refuse)))
    assert (first["content"], first["engine"], ways(first)) == (STORY, "direct", ["direct", "handshake"])
    assert ways(service.call("fetch", url=origin.on("/b", filtered(refuse)))) == ["handshake"]
    closed = service.call("fetch", {"fetch": {"escalate": []}}, url=origin.on("/c", filtered(forbid)))
    assert (closed["statusCode"], ways(closed)) == (403, ["direct"])
    # A way that stops working is forgotten.
    changed = filtered(lambda ask: ask.reply(STORY), forbid)
    assert ways(service.call("fetch", url=origin.on("/d", changed))) == ["handshake", "direct"]
    assert ways(service.call("fetch", url=origin.on("/e", changed))) == ["direct"]


class HelloFilter(Origin):
    """Resets a handshake whose first cipher is no GREASE value, which Chrome's is and OpenSSL's is not."""

    def finish_request(self, connection, address):
        hello = connection.recv(4096, socket.MSG_PEEK)
        if hello[46 + hello[43]] & 0x0F != 0x0A:
            reset(connection)
            return
        with self.tls.wrap_socket(connection, server_side=True) as secured:
            super().finish_request(secured, address)


async def test_a_reset_during_the_handshake_is_a_refusal(tls_origin):
    with HelloFilter() as site:
        site.tls = tls_origin.tls
        site.serve("/", gzip.compress(STORY.encode()), headers={"Content-Encoding": "gzip"})
        site.serve("/half", gzip.compress(STORY.encode())[:40], headers={"Content-Encoding": "gzip"})
        internet = FakeInternet({"docs.test": ["93.184.216.34"]}, {443: site.port})
        async with tools(internet, SSL_CERT_FILE=tls_origin.ca_file) as call:
            assert (await call("http_request", url="https://docs.test/"))["error"]["code"] == "unreachable"
            entry = await call("fetch", url="https://docs.test/")
            assert (entry["content"], ways(entry)) == (STORY, ["direct", "handshake"])
            assert "damaged" in (await call("fetch", url="https://docs.test/half"))["error"]["message"]
    assert set(internet.connections) == {("93.184.216.34", 443)}


def test_the_handshake_is_behind_the_same_guard_and_limit(service, origin, other_origin):
    network = {"allow_private": False, "private_hosts": [f"127.0.0.1:{origin.port}"]}
    away = origin.on(
        "/away", filtered(forbid, lambda ask: ask.reply(status=302, headers={"Location": other_origin.url}))
    )
    assert service.call("fetch", {"network": network}, url=away)["error"]["code"] == "blocked_address"
    assert other_origin.requests == []
    large = origin.on("/large", filtered(forbid, lambda ask: ask.reply("x" * 5000)))
    assert service.call("fetch", {"fetch": {"max_bytes": 1000}}, url=large)["error"]["code"] == "too_large"


def test_then_comes_the_browser_if_the_settings_list_it(service, origin):
    require_browser()
    passing = "<p>Forbidden</p><script>document.cookie = 'ok=1'; location.reload()</script>"
    for path in ("/a", "/b"):
        origin.on(path, lambda ask: ask.reply(STORY) if ask.seen.headers["Cookie"] else ask.reply(passing, status=403))
    entry = service.call("fetch", url=f"{origin.url}/a")
    assert (entry["content"], entry["engine"], ways(entry)) == (STORY, "browser", ["direct", "handshake", "browser"])
    assert ways(service.call("fetch", url=f"{origin.url}/b")) == ["browser"]
    stays = service.call("fetch", NO_BROWSER, url=f"{origin.url}/b")
    assert (stays["status"], stays["statusCode"], ways(stays)) == ("ok", 403, ["direct", "handshake", "crawl4ai"])


def test_a_shell_behind_a_filter_is_rendered_and_sends_no_other_page_to_the_browser(service, origin):
    require_browser()
    url = origin.on("/app", filtered(forbid, lambda ask: ask.reply(app("show(STORY)"))))
    assert ways(service.call("fetch", url=url)) == ["direct", "handshake", "browser"]
    assert ways(service.call("fetch", url=origin.on("/plain", filtered(forbid)))) == ["handshake"]


@pytest.mark.parametrize(
    ("tool", "status", "args"),
    [
        ("fetch", 401, {}),
        ("fetch", 404, {}),
        ("fetch", 403, {"backend": "direct"}),
        ("fetch", 403, {"headers": {"X-Key": "1"}}),
        ("http_request", 403, {}),
        ("http_request", 429, {}),
    ],
)
def test_these_are_never_tried_again(service, origin, tool, status, args):
    url = origin.serve("/", "No", status=status, headers={"Cf-Mitigated": "challenge", "Retry-After": "0"})
    assert (service.call(tool, url=url, **args)["statusCode"], len(origin.requests)) == (status, 1)


def test_a_providers_own_timeout_caps_its_step(service, origin, other_origin):
    other_origin.on("/crawl", lambda ask: ask.stall())
    settings = NO_BROWSER | {"crawl4ai": {"url": other_origin.url, "timeout_ms": 200}}
    # The stand-in gives up after a minute, which would be another error.
    entry = service.call("fetch", settings, url=origin.on("/", forbid), timeoutMs=110_000)
    assert (entry["statusCode"], "ran out of time" in entry["attempts"][-1]["error"]) == (403, True)


@pytest.mark.parametrize("status", [429, 503])
def test_a_short_retry_after_is_waited_out_once(service, origin, status):
    times = []

    def busy_at_first(ask):
        times.append(time.monotonic())
        ask.reply(STORY) if times[1:] else ask.reply(status=status, headers={"Retry-After": "1"})

    assert service.call("fetch", url=origin.on("/", busy_at_first))["content"] == STORY
    assert times[1] - times[0] > 0.9
    always = origin.serve("/always", status=status, headers={"Retry-After": "0"})
    assert (service.call("fetch", url=always)["statusCode"], len(origin.requests)) == (status, 4)


@pytest.mark.parametrize(("wait", "timeout_ms"), [("120", 25_000), ("9", 15_000), ("date", 25_000)])
def test_a_long_retry_after_is_named(service, origin, wait, timeout_ms):
    header = formatdate(time.time() + 3550, usegmt=True) if wait == "date" else wait
    url = origin.serve("/", "Slow down", status=429, headers={"Retry-After": header})
    (warning,) = service.call("fetch", url=url, timeoutMs=timeout_ms)["warnings"]
    assert (f"wait of {'35' if wait == 'date' else wait}" in warning, len(origin.requests)) == (True, 1)


@pytest.mark.parametrize(
    ("header", "body", "is_followed"),
    [
        ("0; url=/there", "", True),
        ("1;URL='there'", "<p>Moved.</p>", True),
        ("30; url=/there", "<p>Moved.</p>", False),
        ("0", "<p>Moved.</p>", False),
        ("0; url=/there", f"<p>{'A page of its own. ' * 30}</p>", False),
        ("0; url=javascript:alert(1)", "<p>Moved.</p>", False),
    ],
)
def test_a_refresh_header_is_followed_as_its_meta_tag_is(service, origin, header, body, is_followed):
    origin.serve("/there", STORY)
    entry = service.call("fetch", url=origin.serve("/", body, headers={"Refresh": header}))
    assert (entry["content"] == STORY) == is_followed


def test_a_link_header_names_the_next_page(service, origin):
    url = origin.serve("/list", [1], headers={"Link": '</list?page=9>; rel="last", </list?page=2>; rel="next"'})
    assert service.call("fetch", url=url)["nextUrl"] == f"{url}?page=2"


@pytest.mark.parametrize(
    ("lines", "nofollow"),
    [
        (["noindex, NOFOLLOW"], True),
        (["none"], True),
        (["max-snippet: 20, nofollow"], True),
        (["googlebot: noindex", "nofollow"], True),
        (["portside: nofollow"], True),
        (["googlebot: noindex, nofollow"], False),
        (["max-image-preview: none"], False),
    ],
)
def test_x_robots_tag(lines, nofollow):
    headers = httpx2.Headers([("X-Robots-Tag", line) for line in lines])
    assert Response(headers=headers).nofollow == nofollow


def test_a_backend_tells_whether_it_can_work(tmp_path):
    settings = Settings(browser={"executable": str(tmp_path / "absent")}, crw={"api_key": "key"})
    assert [name for name, backend in BACKENDS.items() if backend.can_work(settings, {})] == ["crw", "direct"]
