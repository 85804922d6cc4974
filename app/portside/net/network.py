"""Pooled outbound connections, each opened to an address that the call's guard has admitted."""

import asyncio
import socket
import ssl
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from dataclasses import replace
from functools import cached_property
from ipaddress import ip_address
from operator import attrgetter
from typing import Any

import httpcore2
import httpx2
from httpx2 import URL

from portside import timeouts
from portside.api.errors import NotConfiguredError, UnreachableError
from portside.net.failures import UnansweredWriteError, body_errors, transport_errors
from portside.net.guard import Guard, matches, without_fake_ipv6
from portside.net.proxies import Proxies
from portside.net.reply import BodyMemory
from portside.net.urls import Address, host_of, literal_address, port_of
from portside.settings.model import NetworkSettings
from portside.settings.values import parse_host_rule

_SAFE_TO_REPEAT = ("GET", "HEAD", "OPTIONS")
_trailing_data = attrgetter("stream._stream._connection._h11_state.trailing_data")
Resolver = Callable[[str], Awaitable[list[str]]]
Connector = Callable[[str, int], Awaitable[httpcore2.AsyncNetworkStream]]

MAX_POOLS = 16
# How long one address may take while the host has others.
_CONNECT_TIMEOUT_S = 3
# On a network that has only a proxy, local look-ups may never answer.
_LOOKUP_TIMEOUT_S = 2


def core_url(url: URL, proxy: URL | None = None) -> httpcore2.URL:
    # The library writes the host into its request to an HTTP proxy as it stands, where an IPv6 one needs brackets.
    needs_brackets = b":" in url.raw_host and proxy and proxy.scheme.startswith("http")
    host = b"[%b]" % url.raw_host if needs_brackets else url.raw_host
    return httpcore2.URL(scheme=url.raw_scheme, host=host, port=url.port, target=url.raw_path)


async def exchange(pool: httpcore2.AsyncConnectionPool, request: httpx2.Request, proxy: URL | None) -> httpx2.Response:
    """A server may close an idle connection just as we use it. Like a browser, we then ask on another."""
    connected = written = False

    async def trace(event: str, details: dict[str, Any]) -> None:
        nonlocal connected, written
        connected |= event.endswith("connect_tcp.started")
        written |= event.endswith("send_request_headers.started") and details["request"].method != b"CONNECT"

    outgoing = httpcore2.Request(
        request.method,
        core_url(request.url, proxy),
        headers=request.headers.raw,
        content=request.content,
        extensions={"trace": trace, "sni_hostname": host_of(request.url)},
    )
    while True:
        try:
            response = await pool.handle_async_request(outgoing)
        except (httpcore2.RemoteProtocolError, httpcore2.NetworkError):
            if written and request.method not in _SAFE_TO_REPEAT:
                raise UnansweredWriteError(
                    f"The connection to {request.url.netloc.decode()} broke after the {request.method} was sent, so it "
                    "may have taken effect. Check that before you send it again."
                ) from None
            if connected or request.method not in _SAFE_TO_REPEAT:
                raise
        else:
            body = _Body(response, request.url)
            return httpx2.Response(
                response.status, headers=response.headers, stream=body, extensions=response.extensions, request=request
            )


class _Body(httpx2.AsyncByteStream):
    def __init__(self, response: httpcore2.Response, url: URL) -> None:
        self._response = response
        self._url = url

    async def __aiter__(self) -> AsyncIterator[bytes]:
        with body_errors(self._url):
            async for chunk in self._response.aiter_stream():
                yield chunk

    async def aclose(self) -> None:
        try:
            if self._has_surplus():
                await self._response.extensions["network_stream"].aclose()
        finally:
            await self._response.aclose()

    def _has_surplus(self) -> bool:
        """The library would read bytes sent past the declared length as the next call's reply."""
        try:
            return bool(_trailing_data(self._response)[0])
        except AttributeError:
            # It has no public way to ask. Should its insides change, a test fails and no connection is reused.
            return True


async def system_resolver(host: str) -> list[str]:
    records = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return [str(record[4][0]) for record in records]


async def system_connector(address: str, port: int) -> httpcore2.AsyncNetworkStream:
    return await httpcore2.AnyIOBackend().connect_tcp(address, port)


class Network:
    def __init__(
        self,
        settings: NetworkSettings,
        environ: Mapping[str, str],
        *,
        own_port: int | None = None,
        resolver: Resolver = system_resolver,
        connector: Connector = system_connector,
    ) -> None:
        self.proxies = Proxies(settings.proxy, environ)
        self.ca_file = settings.ca_file
        self.body_memory = BodyMemory()
        self._own_port = own_port
        self._resolver = resolver
        self._connector = connector
        self._pools: dict[tuple[Guard, URL | None], httpcore2.AsyncConnectionPool] = {}

    async def guard_for(self, start: URL, settings: NetworkSettings) -> Guard:
        """The guard of a call that starts at a URL which a model chose."""
        guard = Guard(
            allow_private=settings.allow_private,
            fake_ip=settings.fake_ip,
            allowlist=tuple(map(parse_host_rule, settings.allowlist)),
            private_hosts=tuple(map(parse_host_rule, settings.private_hosts)),
            own_port=self._own_port,
        )
        host = host_of(start)
        # Even a look-up tells the outside something, so the allowlist comes first.
        guard.check_host(host, port_of(start))
        if guard.private_hosts and self._is_private(start, guard, await self._try_to_resolve(host)):
            return replace(guard, private_start=host)
        return guard

    def endpoint_guard(self, endpoint: URL) -> Guard:
        """The guard of a request to an engine or a provider. It opens that host and port alone."""
        return Guard(endpoint=(host_of(endpoint), port_of(endpoint)), own_port=self._own_port)

    async def check(self, url: URL, guard: Guard) -> bool:
        """The partial check for a URL that something else will resolve and connect to. Tells whether it is private."""
        guard.check_host(host_of(url), port_of(url))
        addresses = await self._try_to_resolve(host_of(url))
        guard.admit(host_of(url), port_of(url), addresses)
        return self._is_private(url, guard, addresses)

    async def admitted(self, host: str, port: int, guard: Guard) -> list[Address]:
        """The addresses at which the guard lets a direct connection reach a host."""
        host = host.lower().removesuffix(".")
        guard.check_host(host, port)
        try:
            addresses = await self._resolve(host)
        except OSError:
            raise UnreachableError(f"Cannot find the host {host}. Check its spelling, and the network.") from None
        return guard.admit(host, port, addresses)

    async def connect(self, host: str, port: int, guard: Guard) -> httpcore2.AsyncNetworkStream:
        """A direct connection, to an address that was checked a moment ago and is not looked up again."""
        *others, last = await self.admitted(host, port, guard)
        for address in others:
            try:
                return await timeouts.wait_for(self._connector(str(address), port), _CONNECT_TIMEOUT_S)
            except (httpcore2.ConnectError, OSError):
                continue
        return await self._connector(str(last), port)

    async def send(self, request: httpx2.Request, guard: Guard) -> httpx2.Response:
        """One hop. The body is left unread, and the caller closes the response."""
        url = request.url
        guard.check_host(host_of(url), port_of(url))
        if proxy := self.proxies.for_url(url):
            await self.check(url, guard)
        pool = await self._pool(self.endpoint_guard(proxy) if proxy else guard, proxy)
        with transport_errors(url, proxy):
            return await exchange(pool, request, proxy)

    @cached_property
    def tls(self) -> ssl.SSLContext:
        """Trusts the system's store, and `network.ca_file` beside it."""
        if sys.platform == "linux":
            context, loaded = ssl.create_default_context(), ssl.get_default_verify_paths().cafile
        else:
            import truststore

            # It asks the system, which does not read SSL_CERT_FILE.
            context, loaded = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT), None
        # From Python 3.13 on, this flag refuses many a company's CA that browsers and curl accept.
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        try:
            if self.ca_file and self.ca_file != loaded:
                context.load_verify_locations(self.ca_file)
        except OSError:
            raise NotConfiguredError(f"{self.ca_file} holds no PEM certificate. Correct network.ca_file.") from None
        return context

    async def aclose(self) -> None:
        while self._pools:
            await self._pools.popitem()[1].aclose()

    async def _pool(self, guard: Guard, proxy: URL | None) -> httpcore2.AsyncConnectionPool:
        if (guard, proxy) not in self._pools and len(self._pools) >= MAX_POOLS:
            unused = [key for key, pool in self._pools.items() if all(each.is_idle() for each in pool.connections)]
            if unused:
                await self._pools.pop(unused[0]).aclose()
        if (guard, proxy) not in self._pools:
            self._pools[guard, proxy] = httpcore2.AsyncConnectionPool(
                ssl_context=self.tls,
                proxy=self._core_proxy(proxy) if proxy else None,
                network_backend=_GuardedBackend(self, guard),
                max_connections=None,
                max_keepalive_connections=32,
                keepalive_expiry=15,
            )
        return self._pools[guard, proxy]

    def _core_proxy(self, proxy: URL) -> httpcore2.Proxy:
        return httpcore2.Proxy(
            core_url(proxy),
            auth=(proxy.username.encode(), proxy.password.encode()) if proxy.userinfo else None,
            ssl_context=self.tls if proxy.scheme == "https" else None,
        )

    async def _resolve(self, host: str) -> list[Address]:
        if literal := literal_address(host):
            return [literal]
        is_local = host == "localhost" or host.endswith(".localhost")
        found = ["127.0.0.1", "::1"] if is_local else await self._resolver(host)
        if not found:
            raise socket.gaierror(host)
        # IPv4 first: a broken IPv6 route hangs, where a missing IPv4 one fails at once.
        return sorted(without_fake_ipv6([*map(ip_address, dict.fromkeys(found))]), key=lambda address: address.version)

    async def _try_to_resolve(self, host: str) -> list[Address]:
        try:
            async with asyncio.timeout(_LOOKUP_TIMEOUT_S):
                return await self._resolve(host)
        except OSError:
            return []

    @staticmethod
    def _is_private(url: URL, guard: Guard, addresses: list[Address]) -> bool:
        if not addresses:
            return matches(guard.private_hosts, host_of(url), None, port_of(url))
        return any(guard.private_kind(host_of(url), address) for address in addresses)


class _GuardedBackend(httpcore2.AsyncNetworkBackend):
    def __init__(self, network: Network, guard: Guard) -> None:
        self._network = network
        self._guard = guard

    async def connect_tcp(self, host: str, port: int, *_: Any, **__: Any) -> httpcore2.AsyncNetworkStream:
        return await self._network.connect(host, port, self._guard)
