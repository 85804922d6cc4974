"""The direct backend: our own HTTP request, then the converter."""

import asyncio
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from http import HTTPStatus

from httpx2 import URL

from portside.api.errors import InvalidUrlError, PortsideError
from portside.call.call import Call, Target
from portside.document.model import Document
from portside.fetch.backend import Backend
from portside.net.client import Request, Send
from portside.net.guard import Guard
from portside.net.headers import described, wait_asked
from portside.net.urls import origin_of, parse_url, shown

# A Retry-After is waited out if it is no longer than this, nor than half the time left.
MAX_RETRY_WAIT_S = 10
_ACCEPT_HTML = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"
_ACCEPT_MARKDOWN = "text/markdown,text/html;q=0.9,application/xhtml+xml;q=0.9,*/*;q=0.8"
# As for the meta tag: a page only redirects if it does so within a second, and says next to nothing.
_PROMPT_REFRESH = re.compile(r"""\s*[01](?:\.\d*)?\s*[;,\s]\s*(?:url\s*=\s*)?["']?([^"']+)""", re.IGNORECASE)
_MAX_REDIRECT_CHARS = 300
# The page's own Markdown is a nicety, and not worth a long wait.
_SECONDS_FOR_MARKDOWN = 3


async def read(target: Target, call: Call) -> Document:
    return await _Visit(call, await call.guard_for(target.url)).read(target)


async def read_with_browser_tls(target: Target, call: Call) -> Document:
    from portside.net import browser_tls

    send = partial(browser_tls.send, call.network, call.settings.fetch.max_bytes)
    return await _Visit(call, await call.guard_for(target.url), send).read(target)


@dataclass
class _Visit:
    """The requests for one target, under one guard."""

    call: Call
    guard: Guard
    browser_tls: Send | None = None

    async def read(self, target: Target) -> Document:
        # A site's own Markdown holds its main content alone.
        wants_markdown = (target.format, target.scope) == ("markdown", "main") and "accept" not in target.headers
        document = await self._get(target, _ACCEPT_MARKDOWN if wants_markdown else _ACCEPT_HTML)
        if wants_markdown and document.status_code == HTTPStatus.NOT_ACCEPTABLE:
            document = await self._get(target, _ACCEPT_HTML)
        if document.notices.obstacle == "frame":
            return await self._framed(target, document)
        if document.metadata.alternate_url and wants_markdown:
            return await self._own_markdown(target, document)
        return document

    async def _get(self, target: Target, accept: str, *, is_retry: bool = False) -> Document:
        call, limiter = self.call, self.call.shared.limiter
        if self._may_wait(wait := limiter.seconds_paused(target.url)) and wait:
            call.progress(f"Waiting {wait:.0f} s, as {target.url.host} asks")
            await asyncio.sleep(wait)
        call.progress(f"Fetching {target.url.host}")
        # A browser's handshake goes with that browser's own headers.
        ours = {} if self.browser_tls else {"accept": accept, "accept-language": "en-US,en;q=0.9,*;q=0.8"}
        request = Request(target.url, headers={**ours, **target.headers})
        async with call.open(request, self.guard, self.browser_tls) as reply:
            if wait_s := wait_asked(reply.status_code, reply.headers):
                await limiter.pause(target.url, wait_s)
            if wait_s is None or is_retry or not self._may_wait(wait_s):
                body = await reply.read(call.settings.fetch.max_bytes, "fetch.max_bytes")
                document = await call.convert(target, body, reply.content_type, shown(reply.url), reply.status_code)
                if target.format != "raw":
                    document = _with_refresh(document, reply.headers.get("refresh", ""))
                return described(_with_title(document), reply.headers)
        return await self._get(target, accept, is_retry=True)

    def _may_wait(self, seconds: float) -> bool:
        return seconds <= min(MAX_RETRY_WAIT_S, self.call.seconds_left() / 2) and not self.call.holds_slots

    async def _alternate(self, target: Target, document: Document, accept: str) -> Document | None:
        """What the page points to, if that is on its origin and can be had."""
        url: URL = parse_url(document.metadata.alternate_url or "")
        if origin_of(url) != origin_of(parse_url(document.final_url)):
            return None
        headers = target.headers if origin_of(url) == origin_of(target.url) else {}
        found = await self._get(replace(target, url=url, headers=headers), accept)
        usable = found.status_code < 300 and found.text.strip()
        return replace(found, no_store=found.no_store or document.no_store) if usable else None

    async def _framed(self, target: Target, frame: Document) -> Document:
        try:
            inner = await self._alternate(target, frame, _ACCEPT_HTML)
        except PortsideError as error:
            return frame.with_warnings(f"The document inside the page could not be read. {error}")
        if not inner:
            return frame.with_warnings(f"This is not the content. To read that, fetch {frame.metadata.alternate_url}")
        inner = inner.with_metadata(title=inner.metadata.title or frame.metadata.title)
        return inner.with_warnings(f"{frame.final_url} only points to another document, and this is that document.")

    async def _own_markdown(self, target: Target, document: Document) -> Document:
        try:
            async with asyncio.timeout(min(_SECONDS_FOR_MARKDOWN, self.call.seconds_left() / 2)):
                markdown = await self._alternate(target, document, _ACCEPT_MARKDOWN)
        except (PortsideError, TimeoutError):
            return document
        # Many sites answer any unknown path with their HTML.
        if not markdown or "html" in markdown.content_type:
            return document
        metadata = replace(document.metadata, alternate_url=None, omitted=None)
        return replace(markdown, metadata=metadata, final_url=document.final_url).with_warnings(
            f"This is the site's own Markdown, from {markdown.final_url}."
        )


def _with_title(document: Document) -> Document:
    if document.metadata.title or not document.content_type.startswith("text/markdown"):
        return document
    titles = (span.title for span in document.spans_of("heading") if span.value == 1 and span.start < 2000)
    return document.with_metadata(title=next(titles, None))


def _with_refresh(document: Document, header: str) -> Document:
    refresh = _PROMPT_REFRESH.match(header)
    says_little = len(document.text) + len(document.metadata.omitted or "") < _MAX_REDIRECT_CHARS
    if refresh and says_little and document.status_code < 400 and document.notices.obstacle != "wall":
        with suppress(InvalidUrlError):
            if (url := shown(parse_url(refresh[1], parse_url(document.final_url)))) != document.final_url:
                notice = f"This page only redirects to {url}."
                return document.with_metadata(alternate_url=url).with_notices(obstacle="frame", uncertainty=(notice,))
    return document


BACKEND = Backend(read)
