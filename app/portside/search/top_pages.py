"""search with `read`: the top results are fetched at once, and their best passages share one limit."""

import asyncio
from dataclasses import replace
from typing import TYPE_CHECKING

from portside.api.entries import SearchEntry, SearchSource
from portside.api.errors import PortsideError
from portside.call.call import Call, Target
from portside.fetch.obtain import obtain, require_content
from portside.net.urls import parse_url
from portside.reading.derived import index_of
from portside.reading.quoting import quote, render_passages
from portside.reading.selection import next_call
from portside.store.item import Item

if TYPE_CHECKING:
    from portside.reading.index import Index

    Read = tuple[Item, Index]

# The pages' share of the time that is left. The rest is for choosing passages and answering.
_SHARE_OF_TIME = 0.85
# Once one page is in, the others get this long, or a fifth of their time if that is more.
_GRACE_S = 5


async def read_top(call: Call, entry: SearchEntry, how_many: int, query: str, terms: str | None, limit: int) -> None:
    """Fills in the entry's `sources`, and adds their passages to its `content`."""
    from portside.reading.answers import passages_across

    entry.sources = [SearchSource(url=item.url, title=item.title) for item in entry.items[:how_many]]
    pages = await _read_all(call, entry.sources)
    found, warnings = passages_across([(index, item.document.text) for _, (item, index) in pages], query, limit, terms)
    entry.warnings += warnings
    for (source, (item, _)), passages in zip(pages, found, strict=True):
        source.title = item.document.metadata.title or source.title
        source.passages = [quote(item, passage) for passage in passages]
        source.cache_id = None if call.whole_text else item.id
        await call.keep(item, handed_out=not call.whole_text)
    texts = [_render(rank, source) for rank, source in enumerate(entry.sources, 1)]
    entry.content = "\n\n".join(filter(None, (entry.content, *texts)))
    if first := next((source for source in entry.sources if source.cache_id and source.passages), None):
        onward = next_call("fetch", cacheId=first.cache_id, offset=first.passages[0].offset)
        entry.hint = f"Each source's cacheId takes a query, a section or an offset. {onward}"


async def _read_all(call: Call, sources: list[SearchSource]) -> "list[tuple[SearchSource, Read]]":
    """The pages that could be read in time. Every other source gets its error."""
    seconds = call.seconds_left() * _SHARE_OF_TIME
    step = call.step(seconds)
    tasks = [asyncio.create_task(_read(replace(step, attempts=[]), source)) for source in sources]
    try:
        pending = set(tasks)
        while pending and step.seconds_left() and not any(task.done() and task.result() for task in tasks):
            _, pending = await asyncio.wait(pending, timeout=step.seconds_left(), return_when=asyncio.FIRST_COMPLETED)
        if pending:
            await asyncio.wait(pending, timeout=min(max(_GRACE_S, seconds / 5), step.seconds_left()))
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
    pages = []
    for source, task in zip(sources, tasks, strict=True):
        if task.cancelled():
            source.error = "Timed out: the answer did not wait for this page. Fetch it by itself."
        elif page := task.result():
            pages.append((source, page))
    return pages


async def _read(call: Call, source: SearchSource) -> "Read | None":
    try:
        item, is_reused = await obtain(call, Target(parse_url(source.url)), call.settings.fetch.backend)
        require_content(item)
        source.age_s = int(item.response.age_s) if is_reused else None
        return item, await index_of(call, item)
    except PortsideError as error:
        source.error = call.scrub(str(error))
    return None


def _render(rank: int, source: SearchSource) -> str:
    heading = f"Source {rank}: {source.url}" + (f" (cacheId {source.cache_id})" if source.cache_id else "")
    if source.age_s is not None:
        heading += f'\nThis copy is {source.age_s} s old. For a newer one, fetch the URL with "fresh": true.'
    if source.error:
        return f"{heading}\nNot read. {source.error}"
    return f"{heading}\n{render_passages(source.passages) or 'No passage matches the query.'}"
