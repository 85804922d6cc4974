"""A raw connection to a host, by the route that a direct call would take: straight, or through the upstream proxy."""

import base64
from typing import Any

import httpcore2
from httpx2 import URL
from socksio import ProtocolError, socks5

from portside.net.failures import transport_errors
from portside.net.guard import Guard
from portside.net.network import Network
from portside.net.urls import authority, host_of, port_of

Stream = httpcore2.AsyncNetworkStream

_MAX_HEAD_BYTES = 65_536


async def open_tunnel(network: Network, url: URL, guard: Guard) -> Stream:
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
