"""The four things that `library` does, as entries. An add runs as a task of the service, and may outlast its call."""

import asyncio
import math
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from httpx2 import Headers

from portside.api.entries import LibraryEntry, LibrarySource, Manual
from portside.api.errors import BusyError
from portside.call.call import Call, no_progress
from portside.library import catalog, database
from portside.library.access import Access
from portside.library.adding import Addition, AddRequest
from portside.library.searching import load_page, search
from portside.library.writer import Writer
from portside.net.response import Response
from portside.reading import citing
from portside.reading.query import parse_query
from portside.reading.selection import WEAK_MATCH, next_call, weak_match_warning
from portside.store.item import Item

MAX_RUNNING_ADDS = 4
# Kept back from an add's call, to report: this share of the time, up to so many seconds.
_REPORT_SHARE, _MAX_SECONDS_TO_REPORT = 0.4, 3
_GOES_ON = "The add goes on in the service, and what is in so far can be asked."
_URLS_IN_TEXT, _URLS_IN_ENTRY = 10, 1000
_AGE_UNITS = (("day", 86_400), ("hour", 3600), ("minute", 60))


class RunningAdds:
    def __init__(self, shared: object) -> None:
        self.by_name: dict[str, tuple[Addition, asyncio.Task[None]]] = {}

    def start(self, call: Call, request: AddRequest) -> tuple[Addition, asyncio.Task[None]]:
        """The same request again joins the one that is running."""
        key = request.name.lower()
        if running := self.by_name.get(key):
            if running[0].request != request or running[0].call.by_person != call.by_person:
                raise BusyError(f'"{request.name}" is being added by another request. Wait for that, or remove it.')
            Access.of(call).check(str(request.url))
            return running
        if len(self.by_name) >= MAX_RUNNING_ADDS:
            raise BusyError(f"{MAX_RUNNING_ADDS} manuals are being added already. Try again when one is done.")
        addition = Addition(replace(call, deadline=math.inf, attempts=[], warnings=[]), request)
        task = asyncio.create_task(addition.run())
        self.by_name[key] = addition, task
        # The caller may have left, and the list then tells of a failure.
        task.add_done_callback(lambda task: (self.by_name.pop(key), task.cancelled() or task.exception()))
        return addition, task

    async def stop(self, name: str, *, by_person: bool) -> None:
        addition, task = self.by_name.get(name.lower(), (None, None))
        if addition and task and (by_person or not addition.call.by_person):
            task.cancel()
            await asyncio.wait([task])

    async def aclose(self) -> None:
        await asyncio.gather(*(self.stop(name, by_person=True) for name in list(self.by_name)))


async def add(call: Call, request: AddRequest) -> LibraryEntry:
    adds = call.shared.part(RunningAdds)
    addition, task = adds.start(call, request)
    left = call.seconds_left()
    call.effect.notice = "" if call.whole_text else _GOES_ON
    try:
        await asyncio.wait([task], timeout=left - min(left * _REPORT_SHARE, _MAX_SECONDS_TO_REPORT))
    finally:
        addition.call.progress = no_progress
        goes_on = not call.whole_text and addition.detach()
    if call.whole_text:
        # A command ends with its call.
        await adds.stop(request.name, by_person=True)
    elif not goes_on:
        await asyncio.wait([task])
    is_running = not task.done()
    if task.done() and not task.cancelled():
        call.effect.notice = ""
        task.result()
    manuals: list[Manual] = []
    # A slow disk must not turn an add that goes on into a timeout.
    with suppress(TimeoutError):
        async with asyncio.timeout(call.seconds_left() / 2 if is_running else None):
            await addition.flush()
            manuals = await asyncio.to_thread(catalog.list_manuals, _folder(call), Access.of(call))
    manuals = [manual for manual in manuals if manual.name.lower() == request.name.lower()]
    changes, kinds = addition.changes.model_copy(), ("new", "changed", "gone")
    counts = ", ".join(f"{len(getattr(changes, kind)):,} {kind}" for kind in kinds)
    size = _pages(sum(manual.pages for manual in manuals))
    summary = f'"{request.name}" has {size}: {counts}, {changes.unchanged:,} unchanged'
    entry = LibraryEntry(
        engine="library", summary=summary, manuals=manuals, changes=changes, warnings=list(addition.warnings)
    )
    lines = [summary]
    for kind in kinds:
        urls = getattr(changes, kind)
        setattr(changes, kind, urls[:_URLS_IN_ENTRY])
        lines += (f"{kind}: {url}" for url in urls[:_URLS_IN_TEXT])
        lines += [f"{kind}: and {len(urls) - _URLS_IN_TEXT:,} more"] * (len(urls) > _URLS_IN_TEXT)
    entry.content = "\n".join(lines)
    entry.warnings += _part_notes(manuals)
    entry.warnings += ["The add was stopped before it had a page. Give it more time."] * (not (manuals or is_running))
    if is_running or not manuals or manuals[0].state != "complete":
        entry.status = "degraded"
    if is_running:
        entry.hint = f"{_GOES_ON} To see its progress: {next_call('library')}"
    return entry


async def ask(call: Call, name: str | None, question: str, terms: str | None, limit: int) -> LibraryEntry:
    query, now = parse_query(question, terms), time.time()
    find = partial(search, by_meaning=bool(call.settings.semantic.model))
    found, pages, manuals, hidden = await call.workers.run(find, _folder(call), Access.of(call), name, query)

    def page_of(url: str) -> citing.Page:
        page = pages[url]
        facts = (
            [page.name] * (len(manuals) > 1)
            + [_age(now - page.fetched_at)]
            + [f"cacheId {page.cache_id}"] * (not call.whole_text)
        )
        return citing.Page(f"Source: {page.url} ({', '.join(facts)})")

    content, passages = await citing.cite(call, found, query, limit, page_of)
    entry = LibraryEntry(engine="library", content=content, summary=f"Passages from {_pages(len(passages))}")
    for url, quoted in passages.items():
        page = pages[url]
        entry.sources.append(
            LibrarySource(
                url=page.url,
                title=page.title,
                cache_id=page.cache_id,
                passages=quoted,
                name=page.name,
                fetched_at=catalog.iso(page.fetched_at),
                age_s=max(int(now - page.fetched_at), 0),
            )
        )
        entry.warnings += [f"The library has only a part of {page.url}. {page.cut}"] * bool(page.cut)
    if not passages:
        entry.warnings.append(weak_match_warning(found.suggestions, "No passage matches the query, within the limit."))
    elif found.confidence < WEAK_MATCH:
        entry.warnings.append(weak_match_warning(found.suggestions))
    entry.warnings += _part_notes(manuals)
    if hidden:
        entry.warnings.append(
            f"Pages of {hidden:,} manual(s) were left out: they are off the allowlist, or their login is gone."
        )
    return entry


async def remove(call: Call, name: str) -> LibraryEntry:
    def on_disk(folder: Path, access: Access) -> None:
        with database.reading(folder) as db:
            catalog.find(db, name, access)
        with closing(Writer(folder, name, by_person=call.by_person)) as writer:
            writer.remove(access)

    await call.shared.part(RunningAdds).stop(name, by_person=call.by_person)
    await asyncio.to_thread(on_disk, _folder(call), Access.of(call))
    return LibraryEntry(engine="library", summary=f'Removed "{name}"', content=f'Removed "{name}".')


async def listing(call: Call, name: str | None) -> LibraryEntry:
    manuals = await asyncio.to_thread(catalog.list_manuals, _folder(call), Access.of(call), name)
    lines = [
        f"{each.name}: {_pages(each.pages)}, {each.bytes / 1e6:,.1f} MB, {each.updated_at[:10]}, "
        f"{each.state}, added by a {each.added_by}, from {each.url}"
        for each in manuals
    ]
    content = "\n".join(lines) or "The library is empty. To keep a manual, give add and name."
    summary = f"{len(manuals):,} manual{'s' * (len(manuals) != 1)}"
    return LibraryEntry(
        engine="library", summary=summary, content=content, manuals=manuals, warnings=_part_notes(manuals)
    )


async def page_by_id(call: Call, cache_id: str) -> Item:
    """The library decides each time, since the page may be gone, or closed to this call, while its text is cached."""
    for tool in ("library", "crawl"):
        call.require(tool)
    cached = call.shared.texts.peek(cache_id)
    load = partial(load_page, is_cached=bool(cached))
    document, is_personal = await call.workers.run(load, _folder(call), Access.of(call), cache_id)
    call.provenance.is_personal = True
    if not document:
        assert cached
        return cached
    headers = Headers({"content-type": document.metadata.content_type})
    item = Item(document, Response(document.metadata.url, headers=headers, engine="library", is_personal=is_personal))
    item.id = cache_id
    return item


def _folder(call: Call) -> Path:
    return database.folder_of(call.settings.library)


def _part_notes(manuals: Sequence[Manual]) -> list[str]:
    def why(manual: Manual) -> str | None:
        progress = f" ({manual.done:,} of {manual.total:,} known pages)" if manual.done and manual.total else ""
        return f"It is still being added{progress}." if manual.state == "adding" else manual.problem

    return [
        f'The library has {"only a part" if each.pages else "no page"} of "{each.name}". {why(each)}'
        for each in manuals
        if each.state != "complete"
    ]


def _pages(count: int) -> str:
    return f"{count:,} page{'s' * (count != 1)}"


def _age(seconds: float) -> str:
    unit, count = next(((unit, int(seconds // size)) for unit, size in _AGE_UNITS if seconds >= size), ("minute", 0))
    return f"{count} {unit}{'s' * (count != 1)} old"
