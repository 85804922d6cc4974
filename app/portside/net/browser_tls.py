"""One hop with a browser's TLS handshake and headers, for search engines that refuse Python's.

libcurl opens the socket, so it is told everything: the admitted addresses, the proxy and the certificates to trust.
"""

import ssl
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, cast

import certifi
import httpx2
from curl_cffi import AsyncSession, CurlECode, CurlError, CurlHttpVersion, CurlOpt
from curl_cffi.requests.session import HttpMethod
from httpx2 import URL

from portside.api.errors import NotConfiguredError, PortsideError, TlsError, TooLargeError, UnreachableError
from portside.net.guard import Guard
from portside.net.network import Network
from portside.net.urls import authority, host_of, literal_address, port_of, shown
from portside.settings.model import USER_AGENT

# Our own defaults give way to the impersonated browser's, which match its handshake.
_GENERIC_HEADERS = {("user-agent", USER_AGENT), ("accept", "*/*")}
_LEFT_TO_CURL = ("host", "content-length", "accept-encoding")
_UNTRUE_ONCE_DECODED = (b"content-encoding", b"content-length", b"transfer-encoding")
_NATIVE_CA = 1 << 4


async def send(network: Network, max_bytes: int, request: httpx2.Request, guard: Guard) -> httpx2.Response:
    """Like `Network.send`, but the body has been read and decoded, up to `max_bytes`."""
    url = request.url
    proxy = network.proxies.for_url(url)
    options = await _route(network, url, proxy, guard)
    headers = {
        name.title(): value
        for name, value in request.headers.items()
        if name not in _LEFT_TO_CURL and (name, value) not in _GENERIC_HEADERS
    }
    body = bytearray()

    def receive(chunk: bytes) -> int:
        if len(body) + len(chunk) > max_bytes:
            raise TooLargeError(f"The body is larger than {max_bytes:,} bytes.")
        body.extend(chunk)
        return len(chunk)

    with _trusted(network.ca_file) as bundle:
        session: AsyncSession[Any] = AsyncSession(trust_env=False, verify=bundle, curl_options=options)  # type: ignore[arg-type]
        async with session:
            try:
                reply = await session.request(
                    cast(HttpMethod, request.method),
                    shown(url),
                    data=request.content or None,
                    headers=headers,
                    impersonate="firefox" if "Firefox/" in headers.get("User-Agent", "") else "chrome",
                    allow_redirects=False,
                    timeout=None,
                    quote=False,
                    content_callback=receive,
                )
            except CurlError as error:
                raise _our_error(error, url, proxy) from None
    fields = [(name, value) for name, value in reply.headers.raw if name.lower() not in _UNTRUE_ONCE_DECODED]
    return httpx2.Response(reply.status_code, headers=fields, content=bytes(body), request=request)


async def _route(network: Network, url: URL, proxy: URL | None, guard: Guard) -> dict[CurlOpt, Any]:
    """The options that pin the connection to checked addresses. The empty strings keep libcurl from the environment."""
    options: dict[CurlOpt, Any] = {CurlOpt.PROXY: "", CurlOpt.NOPROXY: ""}
    if url.scheme == "http":
        # libcurl would offer an upgrade to HTTP/2, which no browser does and some servers choke on.
        options[CurlOpt.HTTP_VERSION] = CurlHttpVersion.V1_1
    if sys.platform != "linux":
        options |= {CurlOpt.SSL_OPTIONS: _NATIVE_CA, CurlOpt.PROXY_SSL_OPTIONS: _NATIVE_CA}
    if proxy:
        await network.check(url, guard)
        url, guard = proxy, network.endpoint_guard(proxy)
        # As on every other route, the proxy resolves the target's name.
        scheme = "socks5h" if proxy.scheme == "socks5" else proxy.scheme
        options[CurlOpt.PROXY] = f"{scheme}://{authority(host_of(proxy), port_of(proxy))}"
        if proxy.userinfo:
            options |= {CurlOpt.PROXYUSERNAME: proxy.username, CurlOpt.PROXYPASSWORD: proxy.password}
    host, port = host_of(url), port_of(url)
    addresses = await network.admitted(host, port, guard)
    if not literal_address(host):
        listed = ",".join(f"[{address}]" if address.version == 6 else str(address) for address in addresses)
        options[CurlOpt.RESOLVE] = [f"{name}:{port}:{listed}" for name in (host, f"{host}.")]
    return options


@contextmanager
def _trusted(ca_file: str) -> Iterator[str]:
    """The one file of certificates that libcurl takes: the system's, and `network.ca_file` beside them."""
    system = Path(ssl.get_default_verify_paths().openssl_cafile)
    bundle = system if system.is_file() else Path(certifi.where())
    if not ca_file:
        yield str(bundle)
        return
    with TemporaryDirectory() as folder:
        joined = Path(folder) / "trusted.pem"
        try:
            ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(ca_file)
        except OSError:
            raise NotConfiguredError(f"{ca_file} holds no PEM certificate. Correct network.ca_file.") from None
        joined.write_bytes(Path(ca_file).read_bytes() + b"\n" + bundle.read_bytes())
        yield str(joined)


def _our_error(error: CurlError, url: URL, proxy: URL | None) -> PortsideError:
    target = authority(host_of(url), port_of(url))
    if error.code == CurlECode.PEER_FAILED_VERIFICATION:
        return TlsError(
            f"The certificate of {target} was not accepted. If a private CA signed it, set network.ca_file or "
            "SSL_CERT_FILE."
        )
    if error.code == CurlECode.SSL_CONNECT_ERROR:
        return TlsError(f"TLS with {target} failed. Check that it serves https.")
    route = f" through the proxy {authority(host_of(proxy), port_of(proxy))}" if proxy else ""
    reason = str(error).partition(") ")[2].partition(". See http")[0][:200] or "it was closed"
    return UnreachableError(f"The connection to {target}{route} failed: {reason}. Check the network, or try again.")
