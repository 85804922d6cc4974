"""A tab's main document: each hop is checked before it is sent, and a file is read instead of shown."""

import base64
import re
from collections.abc import Callable, Iterable
from dataclasses import replace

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
from portside.browser.credentials import Event
from portside.browser.policy import RequestPolicy
from portside.net.failures import IncompleteError, bad_certificate, broke_off
from portside.net.forward_proxy import ForwardProxy
from portside.net.network import Network
from portside.net.reply import check_range, codings_in
from portside.net.response import Response
from portside.net.urls import authority, host_of, parse_url, port_of, shown

# What a navigation gives when it gives no page: a file, or an error.
OnEnd = Callable[[Response | PortsideError], None]

# A render that is sent on to one of these reads it. Any other file is a download.
_READABLE_TYPES = ("text/", "application/json", "application/pdf")
# An interactive tab shows these itself.
_DISPLAYED_TYPE = re.compile(r"text/(?!.*(?:csv|tsv|separated|calendar|vcard|rtf))|image/|.*(?:html|[/+]xml|json)$")
_UNREAD = "the browser could not read it to its end"
_MAY_BE_CUT = "The browser cannot tell whether a file of no stated size has arrived whole. The direct backend can."
_BROKEN_OFF = ("ERR_INCOMPLETE_CHUNKED_ENCODING", "ERR_CONTENT_LENGTH_MISMATCH", "ERR_CONTENT_DECODING_FAILED", _UNREAD)


def too_large(max_bytes: int) -> TooLargeError:
    return TooLargeError(f"The page is larger than {max_bytes:,} bytes. To read it, raise fetch.max_bytes.")


class Navigation:
    def __init__(
        self, network: Network, policy: RequestPolicy, proxy: ForwardProxy, on_end: OnEnd, *, interactive: bool
    ) -> None:
        self.on_end = on_end
        self.is_interactive = interactive
        # The response behind the current page, without its body.
        self.response: Response | None = None
        self.warnings: list[str] = []
        self._network = network
        self._policy = policy
        self._proxy = proxy
        self._hops: list[URL] = []
        self._network_id = ""
        self._decoded_bytes = 0

    @property
    def _max_bytes(self) -> int:
        return self._policy.settings.fetch.max_bytes

    async def check_request(self, event: Event) -> None:
        # In a render, a script or a meta tag that sends the page elsewhere counts as a redirect too.
        if self.is_interactive and "redirectedRequestId" not in event:
            self._hops = []
        url = parse_url(event["request"]["url"])
        if self._hops:
            self._policy.check_redirect(self._hops[-1], url, len(self._hops))
        self._hops.append(url)
        if self.is_interactive:
            # The proxy would not see a page that comes from the cache.
            await self._network.check(url, self._policy.guard)

    async def accepts_response(self, event: Event, cdp: CDPSession) -> bool:
        """Whether the tab goes on with this response. If not, it keeps its current page."""
        url = self._hops[-1]
        if "responseErrorReason" in event:
            if self._proxy.failure_of(url):
                raise self.error_for(event["responseErrorReason"])
            return True
        status = event["responseStatusCode"]
        headers = _headers((header["name"], header["value"]) for header in event.get("responseHeaders", ()))
        if status in (301, 302, 303, 307, 308) and "location" in headers:
            scheme, colon, _ = headers["location"].partition(":")
            if colon and scheme.isalnum() and scheme.lower() not in ("http", "https"):
                problem = (
                    f"Refused the redirect to {headers['location'][:200]!r} because it is not an http or https URL."
                )
                raise BlockedRedirectError(f"{problem} Use another source.")
            return True
        check_range(url, _headers(event["request"]["headers"].items()), status, headers)
        response, length = Response(shown(url), status, headers), headers.get("content-length", "")
        media_type = response.content_type.partition(";")[0].lower() or "html"
        # The request of a link with a download attribute has no network id.
        is_attachment = (
            headers.get("content-disposition", "").lower().startswith("attachment") or "networkId" not in event
        )
        is_displayed = bool(_DISPLAYED_TYPE.match(media_type)) if self.is_interactive else "html" in media_type
        is_empty = status in (204, 205) or (length == "0" and not self.is_interactive)
        is_page = not (is_attachment or is_empty) and is_displayed
        if is_empty and (self.response or self.is_interactive):
            return False
        is_download = is_attachment or not (is_page or media_type.startswith(_READABLE_TYPES))
        if is_download and self.response and not self.is_interactive:
            self.warnings.append(f"The page starts a download of {response.url[:500]}. To read it, fetch that URL.")
            return False
        if length.isdecimal() and int(length) > self._max_bytes:
            raise too_large(self._max_bytes)
        if is_page:
            self.response, self._network_id, self._decoded_bytes = response, event.get("networkId", ""), 0
        else:
            self.on_end(response if is_empty else await self._with_body(response, event, cdp))
        return is_page

    def on_data_received(self, event: Event) -> None:
        """The proxy counts bytes as they travel, and a compressed page may inflate a thousandfold."""
        if event["requestId"] == self._network_id:
            self._decoded_bytes += event["dataLength"]
            if self._decoded_bytes > self._max_bytes:
                self.on_end(too_large(self._max_bytes))

    def error_for(self, code: str) -> PortsideError:
        """Our error for Chromium's, such as net::ERR_EMPTY_RESPONSE, with which the last hop failed."""
        if not self._hops:
            return UnreachableError(f"The browser cannot open this URL ({code}). Try the direct backend.")
        url = self._hops[-1]
        target = authority(host_of(url), port_of(url))
        if "ERR_CERT" in code:
            return bad_certificate(target, code)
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

    async def _with_body(self, response: Response, event: Event, cdp: CDPSession) -> Response:
        stream = (await cdp.send("Fetch.takeResponseBodyAsStream", {"requestId": event["requestId"]}))["stream"]
        body, is_done = bytearray(), False
        try:
            while not is_done:
                part = await cdp.send("IO.read", {"handle": stream, "size": 1024 * 1024})
                body += base64.b64decode(part["data"]) if part.get("base64Encoded") else part["data"].encode()
                is_done = part["eof"]
                if len(body) > self._max_bytes:
                    raise too_large(self._max_bytes)
        except Error:
            raise self.error_for(_UNREAD) from None
        finally:
            await cdp.send("IO.close", {"handle": stream})
        # Chromium ends a file's stream in the same way whether or not it is whole.
        if isinstance(error := self._proxy.failure_of(url := self._hops[-1]), IncompleteError | TooLargeError):
            raise error
        length = "" if codings_in(response.headers) else response.headers.get("content-length", "")
        if length.isdecimal() and len(body) < int(length):
            raise broke_off(url, f"{len(body):,} of {int(length):,} bytes arrived")
        # The proxy sees how a body ends, unless it is in a tunnel.
        may_be_cut = url.scheme == "https" and not length.isdecimal()
        return replace(response, body=bytes(body), warnings=(_MAY_BE_CUT,) if may_be_cut else ())


def _headers(fields: Iterable[tuple[str, str]]) -> Headers:
    return Headers([(name.encode(errors="replace"), value.encode(errors="replace")) for name, value in fields])
