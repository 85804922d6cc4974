"""One hop with a browser's TLS handshake and headers, for servers that refuse Python's.

libcurl leaves through a forward proxy, as the browser does, so the guard and the route are those of every connection.
It runs in a thread, since Windows' event loop cannot watch its sockets. Closing the proxy ends that thread.
"""

import asyncio
import ssl
import sys
from collections.abc import AsyncIterator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import SpooledTemporaryFile, TemporaryDirectory
from typing import IO, Any, cast

import certifi
import httpx2
from curl_cffi import CurlECode, CurlError, CurlHttpVersion, CurlOpt, Response, Session
from curl_cffi.requests.session import HttpMethod
from httpx2 import URL

from portside.api.errors import NotConfiguredError, PortsideError, TlsError, TooLargeError, UnreachableError
from portside.net.failures import bad_certificate, broke_off
from portside.net.forward_proxy import ForwardProxy
from portside.net.guard import Guard
from portside.net.network import Network
from portside.net.reply import LARGE_BODY
from portside.net.urls import authority, host_of, port_of, shown
from portside.settings.model import USER_AGENT

# Our own defaults give way to the impersonated browser's, which match its handshake.
_GENERIC_HEADERS = {("user-agent", USER_AGENT), ("accept", "*/*")}
_LEFT_TO_CURL = ("host", "content-length", "accept-encoding")
_NATIVE_CA = 1 << 4
_CHUNK = 65_536


async def send(network: Network, max_bytes: int, request: httpx2.Request, guard: Guard) -> httpx2.Response:
    """Like `Network.send`, but the body has arrived by then, up to `max_bytes`. A large one waits on disk."""
    with ExitStack() as on_failure:
        body = _Body(on_failure.enter_context(SpooledTemporaryFile(LARGE_BODY)), max_bytes)
        # Not the loop's own threads, which the proxy needs for its look-ups.
        thread = ThreadPoolExecutor(1, "curl")
        async with ForwardProxy(network, guard, sys.maxsize) as proxy:
            try:
                reply = await asyncio.wrap_future(thread.submit(_perform, request, proxy, network.ca_file, body))
            except CurlError as error:
                raise proxy.failure_of(request.url) or _our_error(error, request.url, body.size) from None
            finally:
                thread.shutdown(wait=False)
        on_failure.pop_all()
    headers = [(name, value or b"") for name, value in reply.headers.raw]
    return httpx2.Response(reply.status_code, headers=headers, stream=body, request=request)


class _Body(httpx2.AsyncByteStream):
    def __init__(self, file: IO[bytes], max_bytes: int) -> None:
        self.size = 0
        self._file = file
        self._max_bytes = max_bytes

    def receive(self, chunk: bytes) -> int:
        self.size += len(chunk)
        if self.size > self._max_bytes:
            raise TooLargeError(
                f"The body is larger than {self._max_bytes:,} bytes. To read it, raise fetch.max_bytes."
            )
        return self._file.write(chunk)

    async def __aiter__(self) -> AsyncIterator[bytes]:
        self._file.seek(0)
        while chunk := self._file.read(_CHUNK):
            yield chunk

    async def aclose(self) -> None:
        self._file.close()


def _perform(request: httpx2.Request, proxy: ForwardProxy, ca_file: str, body: _Body) -> Response:
    options: dict[CurlOpt, Any] = {
        CurlOpt.PROXY: proxy.url,
        CurlOpt.PROXYUSERNAME: proxy.username,
        CurlOpt.PROXYPASSWORD: proxy.password,
        # Or libcurl would read NO_PROXY, and connect by itself.
        CurlOpt.NOPROXY: "",
        # `Reply` does that, within the limit, and notices a stream that stops halfway.
        CurlOpt.HTTP_CONTENT_DECODING: 0,
    }
    if request.url.scheme == "http":
        # libcurl would offer an upgrade to HTTP/2, which no browser does and some servers choke on.
        options[CurlOpt.HTTP_VERSION] = CurlHttpVersion.V1_1
    if sys.platform != "linux":
        options[CurlOpt.SSL_OPTIONS] = _NATIVE_CA
    headers = {
        name.title(): value
        for name, value in request.headers.items()
        if name not in _LEFT_TO_CURL and (name, value) not in _GENERIC_HEADERS
    }
    with trusted_bundle(ca_file) as bundle:
        session: Session[Response] = Session(trust_env=False, verify=bundle, curl_options=options)  # type: ignore[arg-type]
        with session:
            return session.request(
                cast(HttpMethod, request.method),
                shown(request.url),
                data=request.content or None,
                headers=headers,
                impersonate="firefox" if "Firefox/" in headers.get("User-Agent", "") else "chrome",
                allow_redirects=False,
                timeout=None,
                quote=False,
                content_callback=body.receive,
            )


@contextmanager
def trusted_bundle(ca_file: str) -> Iterator[str]:
    """One file of certificates, for a library that takes no more: the system's, and `network.ca_file` beside them."""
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


def _our_error(error: CurlError, url: URL, received: int) -> PortsideError:
    target = authority(host_of(url), port_of(url))
    if error.code == CurlECode.PEER_FAILED_VERIFICATION:
        return bad_certificate(target, "it could not be verified")
    if error.code == CurlECode.SSL_CONNECT_ERROR:
        return TlsError(f"TLS with {target} failed. Check that it serves https.")
    reason = str(error).partition(") ")[2].partition(". See http")[0][:200] or "it was closed"
    if received:
        return broke_off(url, reason)
    return UnreachableError(f"The connection to {target} failed: {reason}. Check the network, or try again.")
