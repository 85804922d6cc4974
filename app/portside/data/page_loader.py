"""Loads one URL for its data: directly if it is a file, else through the browser, else from its markup."""

import asyncio
import re
import time
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from httpx2 import URL

from portside.api.entries import Attempt
from portside.api.errors import (
    NotConfiguredError,
    TimedOutError,
    UnreachableError,
)
from portside.browser.locate import find_browser
from portside.browser.noise import host_and_path
from portside.call.call import Call, Target
from portside.data.extraction import Body, Capture, Extraction, Limits, extract_datasets, extract_from_document
from portside.data.json_text import WRAPPER
from portside.fetch.download import download, keep_file
from portside.fetch.signed_in import signed_in
from portside.fetch.sites import read_site
from portside.net.failures import IncompleteError
from portside.net.response import Response

# The share of the cache that one page's JSON may take.
_CACHE_SHARE = 0.75
# The share of the time left after which a long document stops, so that its first tables get back in time.
_CONVERSION_SHARE = 0.7
# A login page seldom shows more than this.
_LOGIN_PAGE_CHARS = 1000
_LOGIN_PATH = re.compile(
    r"(?<![a-z])(?:log[-_]?[io]n|sign[-_]?in|passport|sso|o?auth(?:orize)?)(?![a-z])", re.IGNORECASE
)
_DENIED = (401, 403)


class LoadedPage(NamedTuple):
    """What one URL gave. In the browser, that may be several pages of its list."""

    response: Response
    captures: list[Capture]
    extracted: Extraction
    # The paths of the page's requests that failed, each with its status.
    failures: Mapping[str, int] = {}
    left_out: int = 0
    pages: int = 1
    # Whether a button or the scrolling would bring more.
    has_more: bool = False
    # Its link leads to a page that has been read, as it does after a click or a scroll.
    is_last: bool = False

    @property
    def size(self) -> int:
        return sum(len(body.content) for each in self.captures for body in (*each.documents, *each.replies))

    @property
    def next_url(self) -> str | None:
        return None if self.is_last else self.response.next_url or self.extracted.document.metadata.next_url


async def load_first_page(call: Call, target: Target) -> LoadedPage:
    """From the site's reader, unless it has none or its text has no table."""
    response, warnings = await read_site(call, target, call.settings.fetch.backend)
    if response and not response.document:
        return await _as_served(call, response)
    if response and response.document:
        extracted = await call.workers.run(extract_from_document, response.document, limits_of(call))
        if extracted.sources:
            return LoadedPage(response, [Capture()], extracted, is_last=True)
        call.attempts[-1].error = "its text has no table"
    page = await _load_page(call, target)
    return page._replace(response=page.response.with_warnings(*warnings))


async def _load_page(call: Call, target: Target) -> LoadedPage:
    try:
        find_browser(call.shared.initial.browser, call.shared.settings_store.environ)
        no_browser = None
    except NotConfiguredError as error:
        no_browser = error
    served = None if call.in_place else await _download(call, target, may_fail=not no_browser)
    if served:
        page = await _as_served(call, served)
        if not page.extracted.is_page and served.status_code not in (403, 429, 503):
            return page
    try:
        if no_browser:
            raise no_browser
        return await _through_browser(call, target, served)
    except (NotConfiguredError, TimedOutError, UnreachableError) as error:
        if not served or not (page.extracted.sources or isinstance(error, NotConfiguredError)):
            raise
        if not no_browser:
            call.attempts[-1].error = str(error)
        served = served.with_warnings(f"Only the page's markup was read, not what its scripts ask for. {error}")
        return page._replace(response=replace(served, is_incomplete=not no_browser))


async def load_later_page(call: Call, target: Target, first: LoadedPage) -> LoadedPage:
    if first.response.is_rendered:
        return await _through_browser(call, target, None)
    return await _as_served(call, await download(call, target))


async def extract(call: Call, captures: list[Capture]) -> Extraction:
    """Markup is masked first, since records would take a secret that it splits apart, into columns."""

    async def masked(body: Body) -> Body:
        if "html" not in body.content_type.lower():
            return body
        text = await call.mask(body.content.decode(errors="surrogateescape"), len(body.content))
        return body._replace(content=text.encode(errors="surrogateescape"))

    if call.masker:
        captures = [replace(each, documents=[await masked(body) for body in each.documents]) for each in captures]
    return await call.workers.run(extract_datasets, captures, limits_of(call))


def _body(response: Response) -> Body:
    return Body(response.url, response.body_type, response.body)


def limits_of(call: Call) -> Limits:
    deadline = time.time() + call.seconds_left() * _CONVERSION_SHARE
    return Limits(_max_bytes(call), call.settings.fetch.max_chars, deadline)


def _max_bytes(call: Call) -> int:
    return min(call.settings.fetch.max_bytes, int(call.shared.initial.cache.max_chars * _CACHE_SHARE))


async def _download(call: Call, target: Target, *, may_fail: bool) -> Response | None:
    """The URL as it is served. Some sites drop or stall whatever is not a browser, so the browser is tried next."""
    try:
        return await download(call, replace(target, header_timeout_s=call.seconds_left() / 3 if may_fail else None))
    except UnreachableError as error:
        if not may_fail or isinstance(error, IncompleteError):
            raise
        call.attempts[-1].error = call.attempts[-1].error or str(error)
        return None


async def _as_served(call: Call, response: Response) -> LoadedPage:
    total = response.headers.get("x-total-count", "")[:11]
    captures = [Capture([_body(response)], total=int(total) if total.isdecimal() else 0)]
    return LoadedPage(response, captures, await extract(call, captures))


async def _through_browser(call: Call, target: Target, served: Response | None) -> LoadedPage:
    from portside.browser.capture import capture

    if not target.start:
        call.attempts.append(Attempt(engine="browser"))
    # The markup's own JSON must still get back in time if the browser hangs.
    seconds = call.seconds_left() - min(0.5, call.seconds_left() / 10)
    try:
        async with asyncio.timeout(seconds):
            options = (target.url, target.wait_for, _max_bytes(call), WRAPPER.match, target.max_pages)
            read = partial(capture, call.step(seconds), *options)
            recording = await signed_in(call, target, read, lambda found: found.response)
    except TimeoutError:
        raise TimedOutError("The browser was not ready in time. Try again, or give a larger timeoutMs.") from None
    response, listing = replace(recording.response, engine="browser"), recording.listing
    last = Capture([_body(response)], [Body(*reply) for reply in recording.replies], recording.state, cut=listing.cut)
    # A page may remove the script that held its state.
    if served and served.status_code < 400 and host_and_path(served.url) == host_and_path(response.url):
        last.documents.append(_body(served))
    captures = [*(Capture([_body(each)]) for each in listing.snapshots), last]
    extracted = await extract(call, captures)
    keep_file(call, target, response)
    page = LoadedPage(response, captures, extracted, recording.failures, recording.left_out)
    has_more = listing.has_more and not (listing.was_answered and not recording.failures)
    return page._replace(pages=listing.pages, has_more=has_more, is_last=listing.pages > 1)


async def no_data_reason(call: Call, url: URL, page: LoadedPage) -> str | None:
    """Why there is no data, or why what there is cannot be what was asked for."""
    response, extracted, failures = page.response, page.extracted, page.failures
    asked, final = host_and_path(str(url)), host_and_path(response.url)
    sent_to_login = extracted.is_page and _LOGIN_PATH.search("".join(final)) and not _LOGIN_PATH.search("".join(asked))
    no_login = "Sign in with browse and give its session, or use a public source."
    if response.status_code == 401 or (response.status_code == 403 and extracted.sources and not extracted.is_page):
        return f"The URL is behind a login wall, or closed to us (HTTP {response.status_code}). {no_login}"
    was_denied = any(status in _DENIED for status in failures.values())
    # Login pages carry JSON of their own, so only a listing that the page requested rules out a wall.
    has_listing = any(source.has_rows and source.kind == "network" for source in extracted.sources)
    if extracted.is_page and (sent_to_login or was_denied or not has_listing):
        seen = await call.convert(Target(url, scope="page"), response)
        if seen.notices.obstacle == "wall":
            return "The page is a bot wall, not the content. Try another source."
        # Any one sign also shows on ordinary pages, so it takes two.
        if sum((bool(sent_to_login), extracted.asks_for_password, len(seen.text) <= _LOGIN_PAGE_CHARS)) >= 2:
            return f"The page is a login wall ({response.url[:200]}). {no_login}"
    if extracted.sources:
        return None
    if was_denied:
        return f"The page's data is behind a login wall. {no_login}"
    status = f" (HTTP {response.status_code})" if response.status_code >= 400 else ""
    if extracted.json_errors:
        return f"No data could be read{status}. Use fetch to see the text as it is."
    if not extracted.is_page:
        return f"The URL holds no JSON and no table{status}. Use fetch to read it."
    return f"No JSON, table or list was found in the page{status}. Use fetch for its text, or waitFor for late data."
