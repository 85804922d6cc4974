"""search with `read`: the top results are fetched at once, and their best passages share one limit."""

import asyncio
from dataclasses import replace
from typing import TYPE_CHECKING

from portside.api.entries import SearchEntry, SearchSource
from portside.api.errors import PortsideError
from portside.fetch.escalation import obtain
from portside.job import PageRequest
from portside.net.urls import parse_url
from portside.reading import slices
from portside.reading import ways as reading
from portside.settings.secrets import scrub
from portside.store.memory import Item
from portside.tools.tool import Context

if TYPE_CHECKING:
    from portside.reading.index import Index

    Read = tuple[Item, Index]

# The pages' share of the time that is left. The rest is for choosing passages and answering.
_SHARE_OF_TIME = 0.85
# Once one page is in, the others get this long, or a fifth of their time if that is more.
_SECONDS_FOR_STRAGGLERS = 5
_OBSTACLES = {"shell": "The page needs JavaScript rendering.", "wall": "The page is a bot wall."}


async def read_top(context: Context, entry: SearchEntry, how_many: int, query: str, limit: int) -> None:
    """Fills in the entry's `sources`, and adds their passages to its `content`."""
    from portside.reading.passages import find_across

    entry.sources = [SearchSource(url=item.url, title=item.title) for item in entry.items[:how_many]]
    pages = await _read_all(context, entry.sources)
    found = find_across([(index, item.document.text) for _, (item, index) in pages], query, limit)
    for (source, (item, _)), passages in zip(pages, found, strict=True):
        source.title = item.document.title or source.title
        source.passages = [reading.quote(item, passage) for passage in passages]
        source.cache_id = None if context.whole_text else item.id
        context.runtime.cache.keep(item, handed_out=not context.whole_text)
    texts = [_render(rank, source) for rank, source in enumerate(entry.sources, 1)]
    entry.content = "\n\n".join(filter(None, (entry.content, *texts)))
    if first := next((source for source in entry.sources if source.cache_id and source.passages), None):
        onward = slices.next_call("fetch", cacheId=first.cache_id, offset=first.passages[0].offset)
        entry.hint = f"Each source's cacheId takes a query, a section or an offset. {onward}"


async def _read_all(context: Context, sources: list[SearchSource]) -> "list[tuple[SearchSource, Read]]":
    """The pages that could be read in time. Every other source gets its error."""
    seconds = context.seconds_left() * _SHARE_OF_TIME
    pages_context = replace(context, deadline=context.deadline - context.seconds_left() + seconds)
    tasks = [asyncio.create_task(_read(replace(pages_context, attempts=[]), source)) for source in sources]
    try:
        pending = set(tasks)
        while pending and pages_context.seconds_left() and not any(task.done() and task.result() for task in tasks):
            _, pending = await asyncio.wait(
                pending, timeout=pages_context.seconds_left(), return_when=asyncio.FIRST_COMPLETED
            )
        if pending:
            await asyncio.wait(
                pending, timeout=min(max(_SECONDS_FOR_STRAGGLERS, seconds / 5), pages_context.seconds_left())
            )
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


async def _read(context: Context, source: SearchSource) -> "Read | None":
    try:
        item, _ = await obtain(context, PageRequest(parse_url(source.url)), context.settings.fetch.backend)
        document = item.document
        if document.status_code >= 400:
            source.error = f"The page answered HTTP {document.status_code}."
        elif document.obstacle in _OBSTACLES:
            source.error = _OBSTACLES[document.obstacle]
        else:
            return item, await reading.index_of(context, item)
    except PortsideError as error:
        source.error = scrub(str(error), context.settings)
    return None


def _render(rank: int, source: SearchSource) -> str:
    heading = f"Source {rank}: {source.url}" + (f" (cacheId {source.cache_id})" if source.cache_id else "")
    if source.error:
        return f"{heading}\nNot read. {source.error}"
    return f"{heading}\n{reading.render_passages(source.passages) or 'No passage matches the query.'}"
