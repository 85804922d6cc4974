"""The page's own document. Each hop is held until it has been checked, and a file is read instead of shown."""

import base64
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from httpx2 import URL, Headers
from playwright.async_api import CDPSession, Error

from portside.api.errors import (
    BlockedAddressError,
    BlockedRedirectError,
    NotAllowedError,
    PortsideError,
    TlsError,
    TooLargeError,
    UnreachableError,
)
from portside.net.client import check_redirect
from portside.net.compression import codings_in
from portside.net.failures import IncompleteError, broke_off
from portside.net.forward_proxy import ForwardProxy
from portside.net.reply import check_range
from portside.net.urls import authority, host_of, parse_url, port_of, shown
from portside.settings import Settings

Event = dict[str, Any]

_HELD = [
    {"resourceType": "Document", "requestStage": "Request"},
    {"resourceType": "Document", "requestStage": "Response"},
    {"resourceType": "Media"},
    {"resourceType": "Other", "urlPattern": "*/favicon.ico"},
]
_SHOWN_TYPES = ("text/", "application/json", "application/pdf")
_UNREAD = "the browser could not read it to its end"
_MAY_BE_CUT = "The browser cannot tell whether a file of no stated size has arrived whole. The direct backend can."
_BROKEN_OFF = ("ERR_INCOMPLETE_CHUNKED_ENCODING", "ERR_CONTENT_LENGTH_MISMATCH", "ERR_CONTENT_DECODING_FAILED", _UNREAD)


@dataclass(frozen=True)
class Response:
    url: str
    status_code: int
    content_type: str
    no_store: bool = False
    body: bytes = b""
    headers: Headers = field(default_factory=Headers)
    may_be_cut: bool = False

    @property
    def warnings(self) -> list[str]:
        return [_MAY_BE_CUT] if self.may_be_cut else []


def too_large(max_bytes: int) -> TooLargeError:
    return TooLargeError(f"The page is larger than {max_bytes:,} bytes. To read it, raise fetch.max_bytes.")


def _headers(fields: Iterable[tuple[str, str]]) -> Headers:
    return Headers([(name.encode(errors="replace"), value.encode(errors="replace")) for name, value in fields])


class Navigation:
    def __init__(
        self,
        session: CDPSession,
        proxy: ForwardProxy,
        settings: Settings,
        end: Callable[[Response | PortsideError], None],
    ) -> None:
        """`end` is called when there will be no page to read: with the file that came instead, or with the error."""
        self.frame_id = ""
        # The response behind the page on show, without its body.
        self.response: Response | None = None
        self.warnings: list[str] = []
        self._session = session
        self._proxy = proxy
        self._settings = settings
        self._end = end
        self._hops: list[URL] = []
        self._request_id = ""
        self._decoded_bytes = 0

    async def watch(self) -> None:
        self._session.on("Fetch.requestPaused", self._on_held)
        self._session.on("Fetch.authRequired", self._on_challenge)
        self._session.on("Network.dataReceived", self._on_data)
        await self._session.send("Network.enable", {"maxTotalBufferSize": 0, "maxPostDataSize": 1})
        self.frame_id = (await self._session.send("Page.getFrameTree"))["frameTree"]["frame"]["id"]
        await self._session.send("Fetch.enable", {"patterns": _HELD, "handleAuthRequests": True})

    def error_for(self, code: str) -> PortsideError:
        """Ours for one of Chromium's, such as net::ERR_EMPTY_RESPONSE, with which the last hop failed."""
        if not self._hops:
            return UnreachableError(f"The browser cannot open this URL ({code}). Try the direct backend.")
        url = self._hops[-1]
        target = authority(host_of(url), port_of(url))
        if "ERR_CERT" in code:
            return TlsError(
                f"The certificate of {target} was not accepted ({code}). "
                "If a private CA signed it, set network.ca_file or SSL_CERT_FILE."
            )
        if "SSL" in code:
            return TlsError(f"TLS with {target} failed ({code}). Check that it serves https.")
        error = self._proxy.failure_of(url)
        if len(self._hops) > 1 and isinstance(error, BlockedAddressError | NotAllowedError):
            return type(error)(f"The page redirects to {shown(url)}. {error}")
        if "TOO_MANY_REDIRECTS" in code:
            return BlockedRedirectError(f"The browser gave up on the redirects at {shown(url)}. Ask for that URL.")
        if not error and any(sign in code for sign in _BROKEN_OFF):
            return broke_off(url, code)
        return error or UnreachableError(f"The browser could not load {target} ({code}). Check the URL, or try again.")

    def _on_data(self, event: Event) -> None:
        """The proxy counts bytes as they travel, and a compressed page may inflate a thousandfold."""
        if event["requestId"] == self._request_id:
            self._decoded_bytes += event["dataLength"]
            if self._decoded_bytes > self._settings.fetch.max_bytes:
                self._end(too_large(self._settings.fetch.max_bytes))

    async def _on_challenge(self, event: Event) -> None:
        """Chromium keeps the proxy's password for the whole context. A site that asks for one gets none."""
        answer = {"response": "CancelAuth"}
        if event["authChallenge"].get("source") == "Proxy":
            answer = {
                "response": "ProvideCredentials",
                "username": self._proxy.username,
                "password": self._proxy.password,
            }
        with suppress(Error):
            await self._tell("continueWithAuth", event, authChallengeResponse=answer)

    async def _on_held(self, event: Event) -> None:
        with suppress(Error):
            try:
                goes_on = await self._decide(event)
            except PortsideError as error:
                self._end(error)
                goes_on = False
            if goes_on:
                await self._tell("continueRequest", event)
            else:
                await self._tell("failRequest", event, errorReason="Aborted")

    async def _decide(self, event: Event) -> bool:
        if event["resourceType"] != "Document":
            return False
        if event["frameId"] != self.frame_id or "responseErrorReason" in event:
            return True
        if "responseStatusCode" in event:
            return await self._receive(event)
        # A script or a meta tag that sends the page elsewhere is a redirect too.
        url = parse_url(event["request"]["url"])
        if self._hops:
            check_redirect(self._hops[-1], url, len(self._hops), self._settings.network)
        self._hops.append(url)
        return True

    async def _receive(self, event: Event) -> bool:
        """Whether the browser may go on with this response."""
        status = event["responseStatusCode"]
        headers = _headers((header["name"], header["value"]) for header in event.get("responseHeaders", ()))
        if status in (301, 302, 303, 307, 308) and "location" in headers:
            scheme, colon, _ = headers["location"].partition(":")
            if colon and scheme.isalnum() and scheme.lower() not in ("http", "https"):
                raise BlockedRedirectError(
                    f"Refused the redirect to {headers['location'][:200]!r} because it is not an http or https URL. "
                    "Use another source."
                )
            return True
        check_range(self._hops[-1], _headers(event["request"]["headers"].items()), status, headers)
        content_type = headers.get("content-type", "")
        no_store = "no-store" in headers.get("cache-control", "").lower()
        response = Response(shown(self._hops[-1]), status, content_type, no_store, headers=headers)
        is_attachment = headers.get("content-disposition", "").lower().startswith("attachment")
        is_page = "html" in content_type.lower() or not content_type
        is_empty = status in (204, 205) or headers.get("content-length") == "0"
        if self.response and (is_attachment or is_empty or not (is_page or content_type.startswith(_SHOWN_TYPES))):
            if not is_empty:
                self.warnings.append(f"The page starts a download of {response.url[:500]}. To read it, fetch that URL.")
            return False
        length = headers.get("content-length", "")
        if length.isdecimal() and int(length) > self._settings.fetch.max_bytes:
            raise too_large(self._settings.fetch.max_bytes)
        if is_page and not (is_attachment or is_empty):
            self.response, self._request_id, self._decoded_bytes = response, event.get("networkId", ""), 0
            return True
        self._end(response if is_empty else await self._with_body(response, event))
        return False

    async def _with_body(self, response: Response, event: Event) -> Response:
        """Chromium ends a file's stream in the same way whether or not it is whole."""
        url, body = self._hops[-1], await self._read(event)
        if isinstance(error := self._proxy.failure_of(url), IncompleteError | TooLargeError):
            raise error
        length = "" if codings_in(response.headers) else response.headers.get("content-length", "")
        if length.isdecimal() and len(body) < int(length):
            raise broke_off(url, f"{len(body):,} of {int(length):,} bytes arrived")
        # The proxy sees how a body ends, unless it is in a tunnel.
        return replace(response, body=body, may_be_cut=url.scheme == "https" and not length.isdecimal())

    async def _read(self, event: Event) -> bytes:
        stream = (await self._tell("takeResponseBodyAsStream", event))["stream"]
        body = bytearray()
        while len(body) <= self._settings.fetch.max_bytes:
            try:
                part = await self._session.send("IO.read", {"handle": stream, "size": 1024 * 1024})
            except Error:
                raise self.error_for(_UNREAD) from None
            body += base64.b64decode(part["data"]) if part.get("base64Encoded") else part["data"].encode()
            if part["eof"]:
                break
        if len(body) > self._settings.fetch.max_bytes:
            raise too_large(self._settings.fetch.max_bytes)
        return bytes(body)

    async def _tell(self, command: str, event: Event, **arguments: object) -> Event:
        return await self._session.send(f"Fetch.{command}", {"requestId": event["requestId"], **arguments})
