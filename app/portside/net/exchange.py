"""One request on a pooled connection, which the request before it may have left in any state."""

from collections.abc import AsyncIterator
from operator import attrgetter
from typing import Any

import httpcore2
import httpx2
from httpx2 import URL

from portside.api.errors import UnreachableError
from portside.net.failures import body_errors
from portside.net.urls import host_of

_SAFE_TO_REPEAT = ("GET", "HEAD", "OPTIONS")
_trailing_data = attrgetter("stream._stream._connection._h11_state.trailing_data")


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
                raise UnreachableError(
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
