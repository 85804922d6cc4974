"""The HTTP proxy through which the browser and libcurl connect, under one call's guard."""

import asyncio
import base64
import secrets
import sys
from asyncio import StreamReader, StreamWriter
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import aclosing, suppress
from typing import Any, Self

import httpcore2
import httpx2
from httpx2 import URL
from socksio import ProtocolError, socks5

from portside.api.errors import BlockedAddressError, NotAllowedError, PortsideError, TooLargeError
from portside.net.failures import transport_errors
from portside.net.guard import Guard
from portside.net.network import Network
from portside.net.reply import Reply
from portside.net.urls import authority, host_of, parse_url, port_of

Stream = httpcore2.AsyncNetworkStream

MAX_UPLOAD_BYTES = 16 * 1024 * 1024
MAX_FAILURES = 200
_MAX_HEAD_BYTES = 256 * 1024
_CHUNK = 65_536
_HOP_BY_HOP = (b"connection", b"keep-alive", b"proxy-", b"transfer-encoding")
_ENCODING_HEADERS = (b"content-encoding", b"content-length")
_CHALLENGE = (
    b"HTTP/1.1 407 Proxy Authentication Required\r\n"
    b'Proxy-Authenticate: Basic realm="portside"\r\nContent-Length: 0\r\nConnection: close\r\n\r\n'
)

# Chromium silently repeats a request whose connection just closes, which must not happen to a write. It takes these,
# an invalid reply and an invalid TLS record, as final.
_INVALID_REPLY = b"HTTP/1.1 502 Bad Gateway\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\n"
_INVALID_RECORD = b"\x17\x03\x03\x00\x20" + bytes(32)

Headers = list[tuple[bytes, bytes]]


class ForwardProxy:
    """It listens on loopback, where anything could find it, so it serves only the holder of its random password."""

    username = "portside"

    def __init__(self, network: Network, guard: Guard, max_bytes: int) -> None:
        self.password = secrets.token_hex(16)
        self.url = ""
        # Why each `host:port` could not be reached. The browser itself only learns that it could not.
        self.failures: dict[str, PortsideError] = {}
        # Awaited before each tunnel opens, as for a WebSocket.
        self.before_tunnel: Callable[[], Awaitable[None]] | None = None
        # The `host:port` of each write that awaits its reply, since a tunnel does not show its requests.
        self.pending_writes: Counter[str] = Counter()
        self._network = network
        self._guard = guard
        self._max_bytes = max_bytes
        self._received = 0
        self._connections: set[asyncio.Task[None]] = set()

    async def __aenter__(self) -> Self:
        self._server = await asyncio.start_server(self._accept, "127.0.0.1", 0, limit=_MAX_HEAD_BYTES)
        self.url = f"http://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"
        return self

    async def __aexit__(self, *_: object) -> None:
        self._server.close()
        for connection in self._connections:
            connection.cancel()
        await asyncio.gather(*self._connections, return_exceptions=True)

    @property
    def is_spent(self) -> bool:
        return self._received > self._max_bytes

    def renew(self, guard: Guard) -> None:
        """For a new call: the whole allowance of bytes again. A connection that another guard admitted is cut."""
        self._received = 0
        if guard != self._guard:
            self._guard = guard
            for connection in self._connections:
                connection.cancel()

    def refusals(self) -> list[str]:
        """What the guard said, once for each host and port."""
        errors = self.failures.values()
        return [str(error) for error in errors if isinstance(error, BlockedAddressError | NotAllowedError)]

    def failure_of(self, url: URL) -> PortsideError | None:
        return self.failures.get(authority(host_of(url), port_of(url)))

    def _accept(self, reader: StreamReader, writer: StreamWriter) -> None:
        if not self._server.is_serving():
            writer.close()
            return
        connection = asyncio.create_task(self._serve(reader, writer))
        self._connections.add(connection)
        connection.add_done_callback(self._connections.discard)
        connection.add_done_callback(lambda _: writer.transport.abort() if connection.cancelled() else writer.close())

    async def _serve(self, reader: StreamReader, writer: StreamWriter) -> None:
        """One request. A failure gets no reply, so that a page cannot mistake our error for a site's response."""
        # uvloop reports a write to a closed socket as a RuntimeError.
        with suppress(OSError, EOFError, ValueError, RuntimeError, asyncio.LimitOverrunError, PortsideError):
            method, target, headers = _parse_head(await reader.readuntil(b"\r\n\r\n"))
            if not self._has_password(headers):
                writer.write(_CHALLENGE)
                return
            # A tunnel does not tell its scheme, which only chooses the upstream proxy.
            scheme = "http" if target.endswith(":80") else "https"
            url = parse_url(f"{scheme}://{target}" if method == "CONNECT" else target)
            try:
                self._count(b"")
                if method == "CONNECT":
                    await self._tunnel(url, reader, writer)
                else:
                    await self._forward(method, url, headers, reader, writer)
            except PortsideError as error:
                self._record_failure(url, error)

    def _record_failure(self, url: URL, error: PortsideError) -> None:
        if len(self.failures) < MAX_FAILURES:
            self.failures[authority(host_of(url), port_of(url))] = error

    def _has_password(self, headers: Headers) -> bool:
        expected = b"Basic " + base64.b64encode(f"{self.username}:{self.password}".encode())
        return secrets.compare_digest(_header(headers, b"proxy-authorization"), expected)

    async def _tunnel(self, url: URL, reader: StreamReader, writer: StreamWriter) -> None:
        awaits_reply = False

        def is_write_unanswered() -> bool:
            return awaits_reply and self.pending_writes[authority(host_of(url), port_of(url))] > 0

        async def upload(stream: Stream) -> None:
            nonlocal awaits_reply
            while data := await reader.read(_CHUNK):
                awaits_reply = True
                await stream.write(data)

        async def download(stream: Stream) -> None:
            nonlocal awaits_reply
            with suppress(httpcore2.NetworkError, OSError):
                while (data := await stream.read(_CHUNK)) and not (is_write_unanswered() and _is_tls_alert(data)):
                    awaits_reply = False
                    await self._deliver(data, writer)
            if is_write_unanswered():
                writer.write(_INVALID_RECORD)

        if self.before_tunnel:
            await self.before_tunnel()
        stream = await open_tunnel(self._network, url, self._guard)
        try:
            writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
            await _until_one_ends(asyncio.create_task(upload(stream)), asyncio.create_task(download(stream)))
        finally:
            await stream.aclose()

    async def _forward(
        self, method: str, url: URL, headers: Headers, reader: StreamReader, writer: StreamWriter
    ) -> None:
        async def relay(request: httpx2.Request) -> None:
            try:
                reply = Reply(await self._network.send(request, self._guard), 0, self._network.body_memory)
            except PortsideError as error:
                # The browser asks for the cause as soon as it has this reply.
                self._record_failure(url, error)
                writer.write(b"" if method in ("GET", "HEAD") else _INVALID_REPLY)
                raise
            async with aclosing(reply):
                await self._pass_on(reply, writer)

        length = int(_header(headers, b"content-length") or 0)
        if length > MAX_UPLOAD_BYTES:
            return
        request = httpx2.Request(method, url, headers=_end_to_end(headers), content=await reader.readexactly(length))
        # The browser sends nothing more, so the read ends when it hangs up.
        await _until_one_ends(asyncio.create_task(relay(request)), asyncio.create_task(reader.read(1)))

    async def _pass_on(self, reply: Reply, writer: StreamWriter) -> None:
        """Decoded, and with a length or in chunks, so that the client can tell a body that is not whole."""
        headers, is_chunked = _end_to_end(reply.headers.raw), reply.declared_size is None
        if is_chunked:
            headers = [header for header in headers if header[0].lower() not in _ENCODING_HEADERS]
            headers.append((b"Transfer-Encoding", b"chunked"))
        status = b"HTTP/1.1 %d %s" % (reply.status_code, reply.reason.encode())
        writer.write(b"\r\n".join([status, *map(b": ".join, headers), b"Connection: close", b"", b""]))
        # The limit is on all traffic together, and `_deliver` keeps it.
        async for data in reply.chunks(sys.maxsize, "fetch.max_bytes"):
            await self._deliver(b"%x\r\n%b\r\n" % (len(data), data) if is_chunked else data, writer)
        if is_chunked:
            writer.write(b"0\r\n\r\n")

    async def _deliver(self, data: bytes, writer: StreamWriter) -> None:
        self._count(data)
        writer.write(data)
        await writer.drain()

    def _count(self, data: bytes) -> None:
        self._received += len(data)
        if self.is_spent:
            raise TooLargeError(
                f"The page loads more than {self._max_bytes:,} bytes. To allow it, raise fetch.max_bytes."
            )


async def _until_one_ends(*tasks: asyncio.Task[object]) -> None:
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
    with suppress(httpcore2.NetworkError):
        done.pop().result()


def _is_tls_alert(data: bytes) -> bool:
    """Such as the one that ends a connection. TLS 1.3 hides its type, but not its size."""
    return data[0] == 0x15 or (len(data) == 24 and data.startswith(b"\x17\x03\x03\x00\x13"))


def _parse_head(head: bytes) -> tuple[str, str, Headers]:
    first, *lines = head.rstrip().split(b"\r\n")
    method, target, _ = first.decode("ascii").split(" ")
    fields = (line.partition(b":") for line in lines)
    return method, target, [(name, value.strip()) for name, _, value in fields]


def _header(headers: Headers, wanted: bytes) -> bytes:
    return next((value for name, value in headers if name.lower() == wanted), b"")


def _end_to_end(headers: Headers) -> Headers:
    return [(name, value) for name, value in headers if not name.lower().startswith(_HOP_BY_HOP)]


async def open_tunnel(network: Network, url: URL, guard: Guard) -> Stream:
    """A raw connection to a host, straight or through the upstream proxy."""
    host, port = host_of(url), port_of(url)
    proxy = network.proxies.for_url(url)
    with transport_errors(url, proxy):
        if not proxy:
            return await network.connect(host, port, guard)
        await network.check(url, guard)
        stream = await network.connect(host_of(proxy), port_of(proxy), network.endpoint_guard(proxy))
        try:
            if proxy.scheme == "https":
                stream = await stream.start_tls(network.tls, host_of(proxy))
            await (_ask_socks if proxy.scheme.startswith("socks") else _ask_http)(stream, proxy, host, port)
        except BaseException:
            await stream.aclose()
            raise
        return stream


async def _ask_http(stream: Stream, proxy: URL, host: str, port: int) -> None:
    target = authority(host, port)
    lines = [f"CONNECT {target} HTTP/1.1", f"Host: {target}"]
    if proxy.userinfo:
        credentials = base64.b64encode(f"{proxy.username}:{proxy.password}".encode()).decode()
        lines.append(f"Proxy-Authorization: Basic {credentials}")
    await stream.write("\r\n".join([*lines, "", ""]).encode())
    head = b""
    # In TLS and WebSocket the client speaks first, so nothing follows the head.
    while b"\r\n\r\n" not in head and len(head) < _MAX_HEAD_BYTES and (more := await stream.read(4096)):
        head += more
    status = head.partition(b"\r\n")[0].partition(b" ")[2].decode("latin-1")
    if not status.startswith("2"):
        raise httpcore2.ProxyError(status)


async def _ask_socks(stream: Stream, proxy: URL, host: str, port: int) -> None:
    connection = socks5.SOCKS5Connection()

    async def ask(request: Any) -> Any:
        connection.send(request)
        await stream.write(connection.data_to_send())
        try:
            return connection.receive_data(await stream.read(4096))
        except ProtocolError:
            raise httpcore2.ProxyError("it does not speak SOCKS5") from None

    method = socks5.SOCKS5AuthMethod.USERNAME_PASSWORD if proxy.userinfo else socks5.SOCKS5AuthMethod.NO_AUTH_REQUIRED
    accepted = (await ask(socks5.SOCKS5AuthMethodsRequest([method]))).method == method
    if accepted and proxy.userinfo:
        login = socks5.SOCKS5UsernamePasswordRequest(proxy.username.encode(), proxy.password.encode())
        accepted = (await ask(login)).success
    if not accepted:
        raise httpcore2.ProxyError("it refused the login")
    reply = await ask(socks5.SOCKS5CommandRequest.from_address(socks5.SOCKS5Command.CONNECT, (host, port)))
    if reply.reply_code != socks5.SOCKS5ReplyCode.SUCCEEDED:
        raise httpcore2.ProxyError(reply.reply_code.name.lower().replace("_", " "))
