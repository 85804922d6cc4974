"""The stored datasets of a URL or an id, with as many pages of their list as were asked for."""

import asyncio
import time
from contextlib import suppress
from dataclasses import replace

from portside.api.errors import (
    InvalidRequestError,
    NoDataError,
    NotFoundError,
    PortsideError,
    TimedOutError,
)
from portside.call.call import Call, Target
from portside.data.datasets import Catalogue, choose
from portside.data.extraction import Extraction, extract_from_document
from portside.data.page_loader import LoadedPage, extract, limits_of, load_first_page, load_later_page, no_data_reason
from portside.fetch.obtain import obtain
from portside.net.urls import parse_url
from portside.store.item import Item
from portside.urls import fingerprint

# How many failures a warning names.
_MAX_NAMED = 5
_ACCEPT = "application/json,text/html;q=0.9,*/*;q=0.8"
# Pages may be this many times the limit on size, since most of their markup is not kept.
_MARKUP_PER_DATA = 8
_SECONDS_TO_JOIN, _JOINING_SHARE = 1.5, 0.25
_NO_TIME = "the time ran out. To read more, give a larger timeoutMs."


async def load_datasets(
    call: Call, target: Target | None, cache_id: str, api: str | None, max_pages: int
) -> tuple[Item, Catalogue, bool]:
    """And whether they come from an earlier download. An `api` that comes with the URL is the id's default."""
    if target is None:
        item = await call.stored(cache_id)
        item, is_reused = item if Catalogue.of(item.state) else await _from_text(call, item), True
        known = Catalogue.model_validate_json(item.state)
        if max_pages <= known.pages or not known.has_more:
            return item, known, is_reused
        if item.response.is_personal:
            raise InvalidRequestError(
                f"That cacheId holds {known.pages} page(s). To read more, repeat the first call with maxPages."
            )
        target, api = Target(parse_url(item.response.url)), api or known.default.path
    target = replace(target, accept=_ACCEPT, max_pages=max_pages)
    item, is_reused = await obtain(call, target, "auto", fresh=target.fresh, build=_load)
    catalogue = Catalogue.model_validate_json(item.state)
    # The caller reports an unknown `api`, along with the id.
    with suppress(NotFoundError):
        if api and (chosen := choose(catalogue.sources, api)) != catalogue.default:
            catalogue.default = chosen
            item = await call.new_item(item.document, item.response, catalogue.model_dump_json())
    return item, catalogue, is_reused


async def _load(call: Call, target: Target, backend: str) -> Item:
    began = time.monotonic()
    first = await load_first_page(call, target)
    if reason := await no_data_reason(call, target.url, first):
        raise NoDataError(" ".join([reason, *_warnings([first], first.extracted)]))
    pages, stop = await _with_later_pages(call, target, first, time.monotonic() - began)
    extracted, response = first.extracted, first.response
    if pages[1:]:
        captures = [capture for page in pages for capture in page.captures]
        extracted = await extract(call, captures)
    for page in pages[1:]:
        # Each page has a say in the rows' reuse, and the first one's validators do not cover it.
        response = response.found_through(page.response)
        response = replace(response, is_personal=response.is_personal or page.response.is_personal)
    warnings, count = _warnings(pages, extracted), sum(page.pages for page in pages)
    if response.status_code >= 400:
        warnings.append(f"The URL answered HTTP {response.status_code}: this may be only its error.")
    document = extracted.document.with_metadata(url=response.url, next_url=pages[-1].next_url)
    document = document.with_notices(warnings=tuple(warnings))
    if stop:
        document = document.with_cut(f"Only {count} page(s) were read, since {stop}")
    is_incomplete = stop or any(page.failures or page.response.is_incomplete or page.captures[-1].cut for page in pages)
    left_out = extracted.left_out + sum(page.left_out for page in pages)
    has_more = pages[-1].has_more or bool(pages[-1].next_url)
    state = _state(extracted._replace(left_out=left_out), count, has_more=has_more)
    return await call.new_item(document, replace(response, is_incomplete=bool(is_incomplete)), state)


async def _with_later_pages(
    call: Call, target: Target, first: LoadedPage, seconds: float
) -> tuple[list[LoadedPage], str]:
    """They are read as the first was, which took so many `seconds`. With the reason, if it stopped early."""
    pages, seen = [first], {fingerprint(str(target.url)), fingerprint(first.response.url)}
    start = parse_url(first.response.url)
    max_bytes = limits_of(call).max_bytes * (_MARKUP_PER_DATA if first.extracted.is_page else 1)
    while (left := target.max_pages - sum(page.pages for page in pages)) > 0 and (link := pages[-1].next_url):
        if fingerprint(link) in seen:
            # The last page of some lists leads back to the first.
            return [*pages[:-1], pages[-1]._replace(is_last=True)], ""
        if sum(page.size for page in pages) + pages[-1].size > max_bytes:
            return pages, "more would pass the limit on size. To read more, raise cache.max_chars and fetch.max_bytes."
        # Joining the pages takes a part of the time that reading them took.
        if (allowed := call.seconds_left() - max(_SECONDS_TO_JOIN, seconds * _JOINING_SHARE)) <= 0:
            return pages, _NO_TIME
        began = time.monotonic()
        try:
            url = parse_url(link)
            if (url.host, url.port) != (start.host, start.port):
                return pages, "the next page is on another site. To read it, give nextUrl as the url."
            url = url.copy_with(userinfo=target.url.userinfo) if url.netloc == target.url.netloc else url
            later = replace(target, url=url, start=target.url, max_pages=left, validators={})
            async with asyncio.timeout(allowed):
                page = await load_later_page(call.step(allowed), later, first)
        except (TimeoutError, TimedOutError):
            return pages, _NO_TIME
        except PortsideError as error:
            return pages, f"the next one failed: {error}"
        if page.response.status_code >= 400:
            return pages, f"the next one answered HTTP {page.response.status_code}."
        seconds += time.monotonic() - began
        seen |= {fingerprint(link), fingerprint(page.response.url)}
        pages.append(page)
    return pages, ""


async def _from_text(call: Call, item: Item) -> Item:
    """The sources of what another tool cached."""
    document = item.document.with_notices(warnings=(item.document.notices.cut,) if item.document.notices.cut else ())
    extracted = await call.workers.run(extract_from_document, document, limits_of(call))
    if not extracted.sources:
        reasons = extracted.json_errors or ["That cacheId holds a text with no JSON and no table."]
        raise NoDataError(" ".join([*reasons, *document.notices.warnings, "Call fetch_data with the url."]))
    state = _state(extracted, 1, has_more=bool(document.metadata.next_url))
    return await call.new_item(extracted.document, item.response, state)


def _warnings(pages: list[LoadedPage], extracted: Extraction) -> list[str]:
    warnings = [warning for page in pages for warning in page.response.warnings]
    warnings += [*extracted.json_errors[:_MAX_NAMED], *extracted.document.notices.warnings]
    failures = [f"{path[:100]} (HTTP {status})" for page in pages for path, status in page.failures.items()]
    if failures:
        warnings.append(f"Some of the page's requests failed: {', '.join(failures[:_MAX_NAMED])}.")
    if extracted.dropped:
        warnings.append(f"{extracted.dropped} source(s) were too large or too deeply nested to keep.")
    return list(dict.fromkeys(warnings))


def _state(extracted: Extraction, pages: int, *, has_more: bool) -> str:
    sources, left_out = extracted.sources, extracted.left_out
    catalogue = Catalogue(sources=sources, left_out=left_out, default=sources[0], pages=pages, has_more=has_more)
    return catalogue.model_dump_json()
