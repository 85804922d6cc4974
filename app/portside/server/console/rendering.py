"""What the page needs, beside an entry, to show it to a person."""

import hashlib
from typing import Any

from portside.api.entries import CrawlEntry, DataEntry, Entry, FetchEntry, LibraryEntry, Passage, SearchEntry
from portside.data.values import as_written
from portside.runtime.runtime import Runtime
from portside.server.console.formulas import Event
from portside.server.console.markdown import parts_to_events, to_events
from portside.store.item import Item


async def render_for_console(runtime: Runtime, entry: Entry, item: Item | None, *, is_raw: bool) -> dict[str, Any]:
    """`item` is the stored text that the entry is of."""
    # By this the page knows whether a text that it had to fetch again is still the same.
    digest = item and hashlib.sha256(item.document.text.encode(errors="replace")).hexdigest()
    shown: dict[str, Any] = {"digest": digest}
    match entry:
        case FetchEntry() if not (is_raw or _is_verbatim(entry.content_type)):
            if entry.passages:
                shown["passages"] = await _passages(runtime, item, entry.passages)
            elif entry.content:
                shown["markdown"] = await _part(runtime, item, entry)
        case CrawlEntry():
            shown["sources"] = [await _passages(runtime, item, source.passages) for source in entry.sources]
        case LibraryEntry():
            shown["sources"] = [await _passages(runtime, None, source.passages) for source in entry.sources]
        case SearchEntry() if entry.content:
            shown["markdown"] = await runtime.workers.run(to_events, entry.content)
        case DataEntry():
            shown["cells"] = [[list(map(as_written, row)) for row in table.rows] for table in entry.tables or ()]
    return shown


def _is_verbatim(content_type: str) -> bool:
    """Source code and JSON pass through a fetch unchanged, and would lose their layout as Markdown."""
    kind = content_type.partition(";")[0]
    return kind.endswith(("json", "javascript")) or (
        kind.startswith("text/") and not kind.endswith(("html", "markdown", "xml"))
    )


async def _part(runtime: Runtime, item: Item | None, entry: FetchEntry) -> list[Event]:
    start = entry.cache_slice.start if entry.cache_slice else 0
    return (await _quotes(runtime, item, [(start, entry.content)], whole_lines=True))[0]


async def _passages(runtime: Runtime, item: Item | None, passages: list[Passage]) -> list[list[Event]]:
    return await _quotes(runtime, item, [(passage.offset, passage.text) for passage in passages], whole_lines=False)


async def _quotes(
    runtime: Runtime, item: Item | None, quotes: list[tuple[int, str]], *, whole_lines: bool
) -> list[list[Event]]:
    """Texts with their offsets. They are read in their place if they stand there word for word, and else alone."""
    if item:
        placed = [(item.paged.index_of(offset), quote) for offset, quote in quotes]
        if all(item.document.text.startswith(quote, start) for start, quote in placed):
            parts = [(start, start + len(quote)) for start, quote in placed]
            return await runtime.workers.run(parts_to_events, item.document, parts, whole_lines)
    return [await runtime.workers.run(to_events, quote) for _, quote in quotes]
