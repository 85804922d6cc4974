"""Origins that send too much, too slowly, or not what they said."""

import asyncio
import gzip
import sys
import threading
import time
import zlib
from concurrent.futures import ThreadPoolExecutor

import brotli
import psutil
import pytest

from portside.net import reply
from portside.net.reply import LARGE_AT_ONCE, LARGE_BODY
from tests.support.inprocess import tools
from tests.support.pages import article
from tests.support.service import Service

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

MIB = 2**20
COMPRESS = {
    "gzip": lambda data: gzip.compress(data, 1),
    "deflate": lambda data: zlib.compress(data, 1),
    "br": lambda data: brotli.compress(data, quality=1),
    "zstd": zstd.compress,
}


@pytest.mark.parametrize("encoding", COMPRESS)
def test_compressed_bodies_are_read(service, origin, encoding):
    url = origin.serve("/", COMPRESS[encoding](b"squeezed"), "text/plain", headers={"Content-Encoding": encoding})
    assert service.call("fetch", url=url)["content"] == "squeezed"


def test_a_bomb_is_refused_at_the_limit_on_decoded_bytes(origin):
    with Service() as service:
        before = psutil.Process(service.process.pid).memory_info().rss
        for encoding, compress in COMPRESS.items():
            url = origin.serve("/", compress(bytes(256 * MIB)), headers={"Content-Encoding": encoding})
            error = service.call("fetch", {"fetch": {"max_bytes": 5 * MIB}}, url=url)["error"]
            assert (error["code"], "fetch.max_bytes" in error["message"]) == ("too_large", True)
            assert psutil.Process(service.process.pid).memory_info().rss - before < 100 * MIB
        assert service.call("fetch", url=origin.serve("/ok", article()))["status"] == "ok"


def test_a_declared_length_past_the_limit_is_refused_unread(service, origin):
    url = origin.on("/", lambda exchange: (exchange.reply(headers={"Content-Length": 10**12}), exchange.stall()))
    assert service.call("fetch", url=url)["error"]["code"] == "too_large"
    assert service.call("http_request", url=url, method="HEAD")["statusCode"] == 200
    unchanged = origin.serve("/same", status=304, headers={"Content-Length": 10**12})
    assert service.call("http_request", url=unchanged)["statusCode"] == 304


def test_the_deadline_covers_the_whole_call_and_holds_up_no_other(service, origin):
    def drip(exchange):
        exchange.reply(headers={"Content-Length": 1000})
        for _ in range(1000):
            exchange.wfile.write(b"x")
            time.sleep(0.2)

    healthy = origin.serve("/healthy", "fine", "text/plain")
    service.call("fetch", url=healthy)
    slow = origin.on("/never", lambda exchange: exchange.stall()), origin.on("/drip", drip)
    with ThreadPoolExecutor() as threads:
        waiting = [threads.submit(service.call, "fetch", url=url, timeoutMs=2000) for url in slow]
        assert service.call("fetch", url=healthy, fresh=True)["content"] == "fine"
        assert not any(call.done() for call in waiting)
        assert [call.result()["error"]["code"] for call in waiting] == ["timeout", "timeout"]


@pytest.mark.parametrize(
    "raw",
    [
        b"",
        b"not http at all\r\n\r\n",
        b"HTTP/1.1 200 OK\r\nContent-Length: 100\r\n\r\nshort",
        b"HTTP/1.1 200 OK\r\nContent-Length: -1\r\n\r\n",
        b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\nzz\r\n",
        b"HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\nContent-Length: 5\r\n\r\nplain",
        b"HTTP/1.1 200 OK\r\nX-Long: " + b"x" * 500_000 + b"\r\n\r\n",
    ],
    ids=range(7),
)
def test_a_broken_reply_is_an_error_and_never_a_short_page(service, origin, raw):
    def send(exchange):
        exchange.close_connection = True
        exchange.wfile.write(raw)

    assert service.call("fetch", url=origin.on("/", send))["error"]["code"] == "unreachable"


def test_a_body_compressed_twice_is_refused_unread(service, origin):
    url = origin.serve("/", gzip.compress(gzip.compress(b"") * 10**5), headers={"Content-Encoding": "gzip, GZIP"})
    assert service.call("fetch", url=url)["error"]["code"] == "too_large"


@pytest.mark.parametrize(("shared_bytes", "other_size"), [(1, 100), (reply.SHARED_BYTES, 2 * LARGE_BODY)])
async def test_stalled_large_bodies_hold_up_no_small_one_nor_any_while_there_is_memory(
    origin, monkeypatch, shared_bytes, other_size
):
    monkeypatch.setattr(reply, "SHARED_BYTES", shared_bytes)
    release = threading.Event()

    def stalling(exchange):
        exchange.reply(b"x" * (LARGE_BODY + 1), "text/plain", headers={"Content-Length": LARGE_BODY + 2})
        release.wait(90)
        exchange.wfile.write(b"x")

    async with tools(PORTSIDE_NETWORK__ALLOW_PRIVATE="true") as call:
        url, memory = origin.on("/stalling", stalling), call.runtime.network.body_memory
        calls = [asyncio.create_task(call("http_request", url=url, timeoutMs=90_000)) for _ in range(LARGE_AT_ONCE + 1)]
        async with asyncio.timeout(30):
            while memory.held < len(calls) * (LARGE_BODY + 1):
                await asyncio.sleep(0.01)
        assert memory.large_slots.locked() == (shared_bytes == 1)
        assert (await call("http_request", url=origin.serve("/", "y" * other_size, "text/plain")))["status"] == "ok"
        release.set()
        assert {entry["contentLength"] for entry in await asyncio.gather(*calls)} == {LARGE_BODY + 2}
        assert (memory.held, memory.large_slots.locked()) == (0, False)


def test_bytes_past_the_declared_length_are_not_the_next_calls_reply(service, origin):
    head = b"HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\n"
    lying = origin.on("/lying", lambda exchange: exchange.wfile.write(head + b"first" + head + b"stray"))
    assert service.call("http_request", url=lying)["body"] == "first"
    assert service.call("http_request", url=origin.serve("/", "own"), method="POST")["body"] == "own"


@pytest.mark.parametrize(("method", "status"), [("GET", "ok"), ("POST", "unavailable")])
def test_only_a_safe_request_is_repeated_when_a_kept_connection_is_dropped(service, origin, method, status):
    def once_a_connection(exchange):
        exchange.close_connection = hasattr(exchange, "served")
        exchange.served = exchange.close_connection or exchange.reply()

    url = origin.on("/", once_a_connection)
    first, second = (service.call("http_request", url=url, method=method) for _ in range(2))
    assert (first["status"], second["status"]) == ("ok", status)
    assert ("may have taken effect" in second["summary"]) == (method == "POST")


def test_a_sound_connection_is_kept(service, origin):
    """Pins the private attribute behind the test for surplus bytes: without it, no connection would be kept."""
    url = origin.on("/", lambda exchange: exchange.reply(str(exchange.client_address[1])))
    assert len({service.call("http_request", url=url)["body"] for _ in range(3)}) == 1
