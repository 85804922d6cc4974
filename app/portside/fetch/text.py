"""A target's text: its response converted, after following a frame or a link to the page's own Markdown."""

import asyncio
import math
import re
from contextlib import suppress
from dataclasses import replace
from functools import partial

from portside.api.errors import InvalidUrlError, PortsideError
from portside.call.call import Call, Target
from portside.document.model import Document
from portside.fetch.download import Convert, download_page
from portside.fetch.escalation import DIRECT_STEPS, Page
from portside.fetch.sites import read_site
from portside.net.response import Response
from portside.net.urls import origin_of, parse_url, shown
from portside.store.item import Item
from portside.urls import is_route, resolve

# As for the meta tag: a page only redirects if it does so within a second, and has almost no text.
_PROMPT_REFRESH = re.compile(r"""\s*[01](?:\.\d*)?\s*[;,\s]\s*(?:url\s*=\s*)?["']?([^"']+)""", re.IGNORECASE)
_MAX_REDIRECT_CHARS = 300
# The page's own Markdown is optional, so it is not worth a long wait.
_SECONDS_FOR_MARKDOWN = 3
_MAX_DEPTH = 3
_ACCEPT_HTML = "text/html,application/xhtml+xml,*/*;q=0.8"
_CHALLENGE = "Cloudflare marks this page as a bot check, not the content asked for."


async def read_text(call: Call, target: Target, backend: str) -> Item:
    response, warnings = await read_site(call, target, backend)
    if response:
        page = await _convert(call, target, response, response.engine)
    else:
        page = (await download_page(call, target, backend, _convert_and_follow)).with_warnings(*warnings)
    return await call.new_item(page.document, page.response)


async def _convert_and_follow(call: Call, target: Target, response: Response, step: str, depth: int = 0) -> Page:
    page = await _convert(call, target, response, step)
    if step not in DIRECT_STEPS or depth == _MAX_DEPTH:
        return page
    if page.document.notices.obstacle == "frame":
        return await _framed(call, target, page, step, depth)
    if page.document.metadata.alternate_url and target.wants_markdown and not depth:
        return await _own_markdown(call, target, page, step)
    return page


async def _convert(call: Call, target: Target, response: Response, step: str) -> Page:
    """With what the response's headers say of the text."""
    document = response.document or await call.convert(target, response)
    metadata, notices = document.metadata, document.notices
    if step in DIRECT_STEPS and target.format != "raw" and (url := _refresh_url(response, document)):
        metadata = replace(metadata, alternate_url=url)
        notices = replace(notices, obstacle="frame", uncertainty=(f"This page only redirects to {url}.",))
    if is_route(target.url.fragment) and "html" in response.content_type and response.status_code < 400:
        if response.is_rendered:
            url = f"{response.url}#{str(target.url).partition('#')[2]}"
            response, metadata = replace(response, url=url), replace(metadata, url=url)
        elif step in DIRECT_STEPS and target.format != "raw" and not notices.obstacle:
            # The server never sees a route, and answers with the home page.
            notices = replace(notices, obstacle="shell")
    if response.is_challenge and notices.obstacle != "wall":
        notices = replace(notices, obstacle="wall", uncertainty=(*notices.uncertainty, _CHALLENGE))
    metadata = replace(
        metadata,
        title=metadata.title or _markdown_title(response, document),
        nofollow=metadata.nofollow or response.nofollow,
        next_url=response.next_url or metadata.next_url,
    )
    if response.retry_after:
        response = response.with_warnings(
            f"The server answered HTTP {response.status_code} and asks for a wait of "
            f"{math.ceil(response.retry_after)} s (Retry-After). Try again then."
        )
    notices = replace(notices, warnings=(*notices.warnings, *response.warnings))
    return Page(response, replace(document, metadata=metadata, notices=notices))


def _markdown_title(response: Response, document: Document) -> str | None:
    headings = document.spans_of("heading") if response.content_type.startswith("text/markdown") else ()
    return next((span.title for span in headings if span.value == 1 and span.start < 2000), None)


def _refresh_url(response: Response, document: Document) -> str | None:
    refresh = _PROMPT_REFRESH.match(response.headers.get("refresh", ""))
    is_short = len(document.text) + len(document.metadata.omitted or "") < _MAX_REDIRECT_CHARS
    if refresh and is_short and response.status_code < 400 and document.notices.obstacle != "wall":
        with suppress(InvalidUrlError):
            url = shown(parse_url(refresh[1], parse_url(response.url)))
            return url if url != response.url or "set-cookie" in response.headers else None
    return None


async def _alternate(
    call: Call, target: Target, page: Page, step: str, convert: Convert, accept: str = ""
) -> Page | None:
    """What the page points to, if that is on its origin and has text."""
    url = parse_url(page.document.metadata.alternate_url or "")
    if origin_of(url) != origin_of(parse_url(page.response.url)):
        return None
    headers = target.headers if origin_of(url) == origin_of(target.url) else {}
    inner = replace(
        target,
        url=url,
        start=target.start or target.url,
        headers=headers,
        accept=accept,
        wait_for=None,
        validators={},
        cookies=page.response.cookies,
    )
    response, document = await download_page(replace(call, attempts=[]), inner, step, convert)
    if response.status_code >= 300 or not document.text.strip():
        return None
    return Page(response.found_through(page.response), document)


async def _framed(call: Call, target: Target, frame: Page, step: str, depth: int) -> Page:
    outer = frame.document.metadata
    try:
        inner = await _alternate(call, target, frame, step, partial(_convert_and_follow, depth=depth + 1), _ACCEPT_HTML)
    except PortsideError as error:
        return frame.with_warnings(f"The document inside the page could not be read. {error}")
    if not inner:
        return frame.with_warnings(f"This is not the content. To read that, fetch {outer.alternate_url}")
    # A crawl needs the other frames, such as a menu.
    hrefs = inner.document.metadata.hrefs + tuple((text, resolve(href, outer.base_url)) for text, href in outer.hrefs)
    document = inner.document.with_metadata(title=inner.document.metadata.title or outer.title, hrefs=hrefs)
    if inner.response.url == frame.response.url:
        return Page(inner.response, document)
    notice = f"{frame.response.url} only points to another document, and this is that document."
    return Page(inner.response, document.with_warnings(notice))


async def _own_markdown(call: Call, target: Target, page: Page, step: str) -> Page:
    try:
        async with asyncio.timeout(min(_SECONDS_FOR_MARKDOWN, call.seconds_left() / 2)):
            markdown = await _alternate(call, target, page, step, _convert)
    except (PortsideError, TimeoutError):
        return page
    # Many sites answer any unknown path with their HTML.
    if not markdown or "html" in markdown.response.content_type:
        return page
    content_type = markdown.response.content_type
    metadata = replace(page.document.metadata, alternate_url=None, omitted=None, content_type=content_type)
    found = Page(replace(markdown.response, url=page.response.url), replace(markdown.document, metadata=metadata))
    return found.with_warnings(f"This is the site's own Markdown, from {markdown.response.url}.")
