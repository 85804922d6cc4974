"""Loads a URL's datasets: directly if it is a file, else through the browser, else from its markup."""

import asyncio
import re
import time
from contextlib import suppress
from dataclasses import replace
from functools import partial

from httpx2 import URL

from portside.api.entries import Attempt
from portside.api.errors import NoDataError, NotConfiguredError, NotFoundError, TimedOutError, UnreachableError
from portside.browser.locate import find_browser
from portside.browser.noise import host_and_path
from portside.call.call import Call, Target
from portside.data.datasets import WRAPPER, Catalogue, choose
from portside.data.extraction import Body, Capture, Extraction, Limits, extract_datasets, extract_from_document
from portside.fetch.download import download, keep_file
from portside.fetch.obtain import obtain
from portside.fetch.signed_in import signed_in
from portside.net.failures import IncompleteError
from portside.net.response import Response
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
_ACCEPT = "application/json,text/html;q=0.9,*/*;q=0.8"
_DENIED = (401, 403)


async def load_datasets(
    call: Call, url: URL | None, cache_id: str, wait_for: str | None, api: str | None, *, fresh: bool
) -> tuple[Item, Catalogue, bool]:
    """And whether they come from an earlier download. An `api` that comes with the URL is the id's default."""
    if url is None:
        item = await call.texts.get(cache_id)
        item, is_reused = item if Catalogue.of(item.state) else await _from_text(call, item), True
    else:
        target = Target(url, wait_for=wait_for, accept=_ACCEPT)
        item, is_reused = await obtain(call, target, "auto", fresh=fresh, build=_load)
    catalogue = Catalogue.model_validate_json(item.state)
    # The caller reports an unknown `api`, along with the id.
    with suppress(NotFoundError):
        if url and api and (chosen := choose(catalogue.sources, api)) != catalogue.default:
            catalogue.default = chosen
            item = call.new_item(item.document, item.response, catalogue.model_dump_json())
    return item, catalogue, is_reused


async def _load(call: Call, target: Target, backend: str) -> Item:
    try:
        find_browser(call.shared.initial.browser, call.shared.settings_store.environ)
        no_browser = None
    except NotConfiguredError as error:
        no_browser = error
    served = None if call.in_place else await _download(call, target, may_fail=not no_browser)
    if served:
        extracted = await call.workers.run(extract_datasets, Capture([_body(served)]), _limits(call))
        if not extracted.is_page and served.status_code not in (403, 429, 503):
            return await _item(call, target.url, served, extracted, {})
    try:
        if no_browser:
            raise no_browser
        return await _through_browser(call, target, served)
    except (NotConfiguredError, TimedOutError, UnreachableError) as error:
        if not served or not (extracted.sources or isinstance(error, NotConfiguredError)):
            raise
        if not no_browser:
            call.attempts[-1].error = str(error)
        served = served.with_warnings(f"Only the page's markup was read, not what its scripts ask for. {error}")
        return await _item(call, target.url, replace(served, is_incomplete=not no_browser), extracted, {})


async def _from_text(call: Call, item: Item) -> Item:
    """The sources of what another tool cached."""
    document = item.document.with_notices(warnings=(item.document.notices.cut,) if item.document.notices.cut else ())
    extracted = await call.workers.run(extract_from_document, document, _max_bytes(call))
    if not extracted.sources:
        reasons = extracted.json_errors or ["That cacheId holds a text with no JSON and no table."]
        raise NoDataError(" ".join([*reasons, *document.notices.warnings, "Call fetch_data with the url."]))
    return call.new_item(extracted.document, item.response, _state(extracted))


def _body(response: Response) -> Body:
    return Body(response.url, response.body_type, response.body)


def _limits(call: Call) -> Limits:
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


async def _through_browser(call: Call, target: Target, served: Response | None) -> Item:
    from portside.browser.capture import capture

    call.attempts.append(Attempt(engine="browser"))
    # The markup's own JSON must still get back in time if the browser hangs.
    seconds = call.seconds_left() - min(0.5, call.seconds_left() / 10)
    try:
        async with asyncio.timeout(seconds):
            read = partial(capture, call.step(seconds), target.url, target.wait_for, _max_bytes(call), WRAPPER.match)
            captured = await signed_in(call, target, read, lambda found: found.response)
    except TimeoutError:
        raise TimedOutError("The browser was not ready in time. Try again, or give a larger timeoutMs.") from None
    response = replace(captured.response, engine="browser")
    found = Capture([_body(response)], [Body(*reply) for reply in captured.replies], captured.state)
    # A page may remove the script that held its state.
    if served and served.status_code < 400 and host_and_path(served.url) == host_and_path(response.url):
        found.documents.append(_body(served))
    extracted = await call.workers.run(extract_datasets, found, _limits(call))
    extracted = extracted._replace(left_out=extracted.left_out + captured.left_out)
    keep_file(call, target, response)
    return await _item(call, target.url, response, extracted, captured.failures)


async def _item(call: Call, url: URL, response: Response, extracted: Extraction, failures: dict[str, int]) -> Item:
    document = extracted.document
    warnings = [*response.warnings, *extracted.json_errors[:_MAX_NAMED], *document.notices.warnings]
    if failed := ", ".join(f"{path[:100]} (HTTP {status})" for path, status in list(failures.items())[:_MAX_NAMED]):
        warnings.append(f"Some of the page's requests failed: {failed}.")
        response = replace(response, is_incomplete=True)
    if extracted.dropped:
        warnings.append(f"{extracted.dropped} source(s) were too large or too deeply nested to keep.")
    if reason := await _no_data_reason(call, url, response, extracted, failures):
        raise NoDataError(" ".join([reason, *warnings]))
    if response.status_code >= 400:
        warnings.append(f"The URL answered HTTP {response.status_code}: this may be only its error.")
    document = document.with_metadata(url=response.url, next_url=response.next_url or document.metadata.next_url)
    return call.new_item(document.with_notices(warnings=tuple(warnings)), response, _state(extracted))


async def _no_data_reason(
    call: Call, url: URL, response: Response, extracted: Extraction, failures: dict[str, int]
) -> str | None:
    """Why there is no data, or why what there is cannot be what was asked for."""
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
    return f"No JSON or table was found in the page{status}. Use fetch for its text, or waitFor if its data comes late."


def _state(extracted: Extraction) -> str:
    sources = extracted.sources
    return Catalogue(sources=sources, left_out=extracted.left_out, default=sources[0]).model_dump_json()
