"""Loads a URL's datasets: directly if it is a file, else through the browser, else from its markup."""

import asyncio
import re
import time
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from httpx2 import URL

from portside.api.entries import Attempt
from portside.api.errors import NoDataError, NotConfiguredError, NotFoundError, TimedOutError, UnreachableError
from portside.api.next_page import in_link_header
from portside.browser.locate import find_browser
from portside.browser.noise import host_and_path
from portside.call.call import Call, Target
from portside.data.datasets import WRAPPER, Catalogue, choose
from portside.data.extraction import Body, Capture, Extraction, Limits, extract_datasets, extract_from_document
from portside.document.model import Document
from portside.net.client import Request
from portside.net.failures import IncompleteError
from portside.net.urls import shown
from portside.store.item import Item

# The share of the cache that one page's JSON may take.
_CACHE_SHARE = 0.75
# The share of the time left after which a long document stops, so that its first tables get back in time.
_CONVERSION_SHARE = 0.7
# A login page seldom shows more than this.
_LOGIN_PAGE_CHARS = 1000
_LOGIN_PATH = re.compile(
    r"(?<![a-z])(?:log[-_]?[io]n|sign[-_]?in|passport|sso|o?auth(?:orize)?)(?![a-z])", re.IGNORECASE
)
# How many failures a warning names.
_MAX_NAMED = 5
_DENIED = (401, 403)


class Loaded(NamedTuple):
    document: Document
    catalogue: Catalogue
    engine: str


async def load_datasets(
    call: Call, url: URL | None, cache_id: str, wait_for: str | None, api: str | None
) -> tuple[Item, Catalogue]:
    """An `api` that comes with the URL becomes the default for the id."""
    if url is not None:
        document, catalogue, engine = await _load(call, url, wait_for)
        # The caller reports this, along with the id.
        with suppress(NotFoundError):
            catalogue.default = choose(catalogue.sources, api) if api else catalogue.default
        document = replace(document, is_personal=bool(url.userinfo))
    else:
        item = await call.texts.get(cache_id)
        if known := Catalogue.of(item.document):
            return item, known
        document, catalogue, engine = await _from_text(call, item)
    return Item(call.fit_to_store(replace(document, state=catalogue.model_dump_json())), engine), catalogue


async def _load(call: Call, url: URL, wait_for: str | None) -> Loaded:
    try:
        find_browser(call.shared.initial.browser, call.shared.settings_store.environ)
        no_browser = None
    except NotConfiguredError as error:
        no_browser = error
    served = None if call.in_place else await _download(call, url, may_fail=not no_browser)
    if served:
        body, document = served
        extracted = await call.workers.run(extract_datasets, Capture([body]), _limits(call))
        if not extracted.is_page and document.status_code not in (403, 429, 503):
            return await _loaded(call, url, body, document, extracted, {})
    try:
        if no_browser:
            raise no_browser
        return await _through_browser(call, url, wait_for, served)
    except (NotConfiguredError, TimedOutError, UnreachableError) as error:
        if not served or not (extracted.sources or isinstance(error, NotConfiguredError)):
            raise
        if not no_browser:
            call.attempts[-1].error = str(error)
        warning = f"Only the page's markup was read, not what its scripts ask for. {error}"
        return await _loaded(call, url, body, document.with_warnings(warning), extracted, {})


async def _from_text(call: Call, item: Item) -> Loaded:
    """The sources of what another tool cached."""
    document = item.document.with_notices(warnings=(item.document.notices.cut,) if item.document.notices.cut else ())
    extracted = await call.workers.run(extract_from_document, document, _max_bytes(call))
    if not extracted.sources:
        reasons = extracted.json_errors or ["That cacheId holds a text with no JSON and no table."]
        raise NoDataError(" ".join([*reasons, *document.notices.warnings, "Call fetch_data with the url."]))
    return _catalogued(extracted.document, extracted, item.engine)


def _limits(call: Call) -> Limits:
    deadline = time.time() + call.seconds_left() * _CONVERSION_SHARE
    return Limits(_max_bytes(call), call.settings.fetch.max_chars, deadline)


def _max_bytes(call: Call) -> int:
    return min(call.settings.fetch.max_bytes, int(call.shared.initial.cache.max_chars * _CACHE_SHARE))


async def _download(call: Call, url: URL, *, may_fail: bool) -> tuple[Body, Document] | None:
    """The URL as it is served. Some sites drop or stall whatever is not a browser, so the browser is tried next."""
    call.attempts.append(Attempt(engine="direct"))
    call.progress(f"Fetching {url.host}")
    request = Request(url, headers={"accept": "application/json,text/html;q=0.9,*/*;q=0.8"})
    try:
        async with (
            asyncio.timeout(call.seconds_left() / 2 if may_fail else None) as first_byte,
            call.open(request, await call.guard_for(url)) as reply,
        ):
            first_byte.reschedule(None)
            content = await reply.read(call.settings.fetch.max_bytes, "fetch.max_bytes")
    except (TimeoutError, UnreachableError) as error:
        if not may_fail or isinstance(error, IncompleteError):
            raise
        call.attempts[-1].error = str(error) or "the site did not answer"
        return None
    document = Document(
        "",
        final_url=shown(reply.url),
        status_code=reply.status_code,
        content_type=reply.content_type,
    ).with_metadata(next_url=in_link_header(reply.headers.get("link", ""), shown(reply.url)))
    return Body(document.final_url, reply.content_type, content), document


async def _through_browser(call: Call, url: URL, wait_for: str | None, served: tuple[Body, Document] | None) -> Loaded:
    from portside.browser.capture import capture

    call.attempts.append(Attempt(engine="browser"))
    # The markup's own JSON must still get back in time if the browser hangs.
    seconds = call.seconds_left() - min(0.5, call.seconds_left() / 10)
    try:
        async with asyncio.timeout(seconds):
            captured = await capture(call.step(seconds), url, wait_for, _max_bytes(call), WRAPPER.match)
    except TimeoutError:
        raise TimedOutError("The browser was not ready in time. Try again, or give a larger timeoutMs.") from None
    response, haul = (
        captured.response,
        Capture(
            [Body(captured.response.url, captured.response.body_type, captured.response.body)],
            [Body(*reply) for reply in captured.replies],
            captured.state,
        ),
    )
    # A page may remove the script that held its state.
    if served and served[1].status_code < 400 and host_and_path(served[0].url) == host_and_path(response.url):
        haul.documents.append(served[0])
    extracted = await call.workers.run(extract_datasets, haul, _limits(call))
    extracted = extracted._replace(left_out=extracted.left_out + captured.left_out)
    document = (
        Document(
            "",
            final_url=response.url,
            status_code=response.status_code,
            content_type=response.content_type,
        )
        .with_metadata(next_url=served[1].metadata.next_url if served and served[0].url == response.url else None)
        .with_warnings(*response.warnings)
    )
    return await _loaded(call, url, haul.documents[0], document, extracted, captured.failures)


async def _loaded(
    call: Call, url: URL, body: Body, document: Document, extracted: Extraction, failures: dict[str, int]
) -> Loaded:
    document = (
        replace(extracted.document, **document.response_fields())
        .with_metadata(next_url=document.metadata.next_url or extracted.document.metadata.next_url)
        .with_notices(
            warnings=(
                *document.notices.warnings,
                *extracted.json_errors[:_MAX_NAMED],
                *extracted.document.notices.warnings,
            )
        )
    )
    failed = ", ".join(f"{path[:100]} (HTTP {status})" for path, status in list(failures.items())[:_MAX_NAMED])
    if failed:
        document = document.with_warnings(f"Some of the page's requests failed: {failed}.")
    if extracted.dropped:
        document = document.with_warnings(f"{extracted.dropped} source(s) were too large or too deeply nested to keep.")
    if reason := await _no_data_reason(call, url, body, document, extracted, failures):
        raise NoDataError(" ".join([reason, *document.notices.warnings]))
    if document.status_code >= 400:
        document = document.with_warnings(f"The URL answered HTTP {document.status_code}: this may be only its error.")
    engine = next(attempt.engine for attempt in reversed(call.attempts) if not attempt.error)
    return _catalogued(document, extracted, engine)


async def _no_data_reason(
    call: Call, url: URL, body: Body, document: Document, extracted: Extraction, failures: dict[str, int]
) -> str | None:
    """Why there is no data, or why what there is cannot be what was asked for."""
    asked, final = host_and_path(str(url)), host_and_path(document.final_url)
    sent_to_login = extracted.is_page and _LOGIN_PATH.search("".join(final)) and not _LOGIN_PATH.search("".join(asked))
    no_login = "Sign in with browse and give its session, or use a public source."
    if document.status_code == 401 or (document.status_code == 403 and extracted.sources and not extracted.is_page):
        return f"The URL is behind a login wall, or closed to us (HTTP {document.status_code}). {no_login}"
    was_denied = any(status in _DENIED for status in failures.values())
    # Login pages carry JSON of their own, so only a listing that the page requested rules out a wall.
    has_listing = any(source.has_rows and source.kind == "network" for source in extracted.sources)
    if extracted.is_page and (sent_to_login or was_denied or not has_listing):
        page = Target(url, scope="page")
        seen = await call.convert(page, body.content, body.content_type, body.url, document.status_code)
        if seen.notices.obstacle == "wall":
            return "The page is a bot wall, not the content. Try another source."
        # Any one sign also shows on ordinary pages, so it takes two.
        if sum((bool(sent_to_login), extracted.asks_for_password, len(seen.text) <= _LOGIN_PAGE_CHARS)) >= 2:
            return f"The page is a login wall ({document.final_url[:200]}). {no_login}"
    if extracted.sources:
        return None
    if was_denied:
        return f"The page's data is behind a login wall. {no_login}"
    status = f" (HTTP {document.status_code})" if document.status_code >= 400 else ""
    if extracted.json_errors:
        return f"No data could be read{status}. Use fetch to see the text as it is."
    if not extracted.is_page:
        return f"The URL holds no JSON and no table{status}. Use fetch to read it."
    return f"No JSON or table was found in the page{status}. Use fetch for its text, or waitFor if its data comes late."


def _catalogued(document: Document, extracted: Extraction, engine: str) -> Loaded:
    catalogue = Catalogue(sources=extracted.sources, left_out=extracted.left_out, default=extracted.sources[0])
    return Loaded(document, catalogue, engine)
