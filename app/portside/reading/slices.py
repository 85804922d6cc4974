"""A slice of a cached text, with the fields and the hint that let a caller read on."""

import json
from bisect import bisect_right

from portside.api.entries import CacheSlice, TextEntry
from portside.store.memory import Item
from portside.store.paging import DEFAULT_LIMIT, FIRST_SLICE
from portside.tools.tool import Context

# A first slice ends on a break, such as the end of a feed's item, only if that leaves it this long.
_SHORTEST_FIRST_SLICE = 8_000


def cut(item: Item, offset: int, limit: int) -> tuple[str, CacheSlice]:
    text, start, end = item.paged.slice(offset, limit)
    total = item.paged.length
    return text, CacheSlice(offset=start, limit=limit, total=total, start=start, end=end, more=end < total)


def describe(entry: TextEntry, item: Item) -> None:
    document = item.document
    entry.engine = item.engine
    entry.final_url = document.final_url
    entry.status_code = document.status_code
    entry.content_type = document.content_type
    entry.truncated = document.truncated


def hand_out(entry: TextEntry, item: Item) -> None:
    """Marks the entry's text as a part of the item."""
    entry.cache_id, entry.content_length = item.id, item.paged.length


def next_call(tool: str, **args: object) -> str:
    given = {name: value for name, value in args.items() if value is not None}
    return f"Next: {tool} {json.dumps(given, ensure_ascii=False)}"


def read_slice(
    context: Context, entry: TextEntry, item: Item, tool: str, offset: int | None, limit: int | None, *, by_id: bool
) -> str:
    """The slice's text. It fills in the entry's paging fields."""
    default = (
        max(item.paged.length, 1) if context.whole_text else DEFAULT_LIMIT if by_id else _first_limit(item, offset)
    )
    text, part = cut(item, offset or 0, limit or default)
    if by_id or part.start or part.more:
        hand_out(entry, item)
        entry.cache_slice = part
    if part.more:
        onward = next_call(tool, cacheId=item.id, offset=part.end, limit=limit or (None if by_id else FIRST_SLICE))
        entry.hint = f"This is {part.start}-{part.end} of {part.total} characters. {onward}"
    return text


def finish(context: Context, entry: TextEntry, item: Item) -> None:
    if context.whole_text:
        entry.cache_id = entry.hint = None
    context.runtime.cache.keep(item, handed_out=entry.cache_id is not None)


def _first_limit(item: Item, offset: int | None) -> int:
    if offset or item.paged.length <= FIRST_SLICE:
        return FIRST_SLICE
    before = bisect_right(item.document.breaks, item.paged.index_of(FIRST_SLICE))
    at_break = item.paged.offset_of(item.document.breaks[before - 1]) if before else 0
    return at_break if at_break > _SHORTEST_FIRST_SLICE else FIRST_SLICE
