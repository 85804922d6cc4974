"""The direct backend: our own HTTP request, then the converter."""

import asyncio
import re
from dataclasses import replace

from httpx2 import URL

from portside.api.document import Document
from portside.api.errors import PortsideError
from portside.call.call import Call, Target
from portside.fetch.backend import Backend
from portside.net.client import Request
from portside.net.guard import Guard
from portside.net.urls import origin_of, parse_url, shown

_ACCEPT_HTML = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"
_ACCEPT_MARKDOWN = "text/markdown,text/html;q=0.9,application/xhtml+xml;q=0.9,*/*;q=0.8"
_NOT_ACCEPTABLE = 406
_FIRST_HEADING = re.compile(r"^# (.+)", re.MULTILINE)
# The page's own Markdown is a nicety, and not worth a long wait.
_SECONDS_FOR_MARKDOWN = 3


async def read(target: Target, call: Call) -> Document:
    guard = await call.guard_for(target.url)
    # A site's own Markdown holds its main content alone.
    wants_markdown = (target.format, target.scope) == ("markdown", "main") and "accept" not in target.headers
    document = await _get(call, target, guard, _ACCEPT_MARKDOWN if wants_markdown else _ACCEPT_HTML)
    if wants_markdown and document.status_code == _NOT_ACCEPTABLE:
        document = await _get(call, target, guard, _ACCEPT_HTML)
    if document.obstacle == "frame":
        return await _framed(call, target, guard, document)
    if document.alternate_url and wants_markdown:
        return await _own_markdown(call, target, guard, document)
    return document


async def _get(call: Call, target: Target, guard: Guard, accept: str) -> Document:
    call.progress(f"Fetching {target.url.host}")
    headers = {"accept": accept, "accept-language": "en-US,en;q=0.9,*;q=0.8", **target.headers}
    async with call.open(Request(target.url, headers=headers), guard) as reply:
        body = await reply.read(call.settings.fetch.max_bytes, "fetch.max_bytes")
        document = await call.convert(target, body, reply.content_type, shown(reply.url), reply.status_code)
    if not document.title and reply.content_type.startswith("text/markdown"):
        heading = _FIRST_HEADING.search(document.text, 0, 2000)
        document = replace(document, title=heading[1].strip() if heading else None)
    return replace(document, no_store=document.no_store or "no-store" in reply.headers.get("cache-control", "").lower())


async def _alternate(call: Call, target: Target, guard: Guard, document: Document, accept: str) -> Document | None:
    """What the page points to, if that is on its origin and can be had."""
    url: URL = parse_url(document.alternate_url or "")
    if origin_of(url) != origin_of(parse_url(document.final_url)):
        return None
    headers = target.headers if origin_of(url) == origin_of(target.url) else {}
    found = await _get(call, replace(target, url=url, headers=headers), guard, accept)
    usable = found.status_code < 300 and found.text.strip()
    return replace(found, no_store=found.no_store or document.no_store) if usable else None


async def _framed(call: Call, target: Target, guard: Guard, frame: Document) -> Document:
    try:
        inner = await _alternate(call, target, guard, frame, _ACCEPT_HTML)
    except PortsideError as error:
        return frame.with_warnings(f"The document inside the page could not be read. {error}")
    if not inner:
        return frame.with_warnings(f"This is not the content. To read that, fetch {frame.alternate_url}")
    inner = replace(inner, title=inner.title or frame.title)
    return inner.with_warnings(f"{frame.final_url} only points to another document, and this is that document.")


async def _own_markdown(call: Call, target: Target, guard: Guard, document: Document) -> Document:
    try:
        async with asyncio.timeout(min(_SECONDS_FOR_MARKDOWN, call.seconds_left() / 2)):
            markdown = await _alternate(call, target, guard, document, _ACCEPT_MARKDOWN)
    except (PortsideError, TimeoutError):
        return document
    # Many sites answer any unknown path with their HTML.
    if not markdown or "html" in markdown.content_type:
        return document
    return replace(
        markdown,
        title=document.title,
        author=document.author,
        published=document.published,
        links=document.links,
        final_url=document.final_url,
    ).with_warnings(f"This is the site's own Markdown, from {markdown.final_url}.")


BACKEND = Backend(read)
