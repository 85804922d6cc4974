"""Reading by position: a slice, or the ranges of a section or of some pages."""

from bisect import bisect_right

from portside.api.entries import CacheSlice
from portside.reading.selection import Excerpt, Selection, next_call
from portside.store.item import Item
from portside.store.paging import DEFAULT_LIMIT, FIRST_SLICE

# A first slice ends on a break, such as the end of a feed's item, only if that leaves it this long.
_SHORTEST_FIRST_SLICE = 8_000


def cut(item: Item, offset: int, limit: int) -> tuple[str, CacheSlice]:
    text, start, end = item.paged.slice(offset, limit)
    total = item.paged.length
    return text, CacheSlice(offset=start, limit=limit, total=total, start=start, end=end, more=end < total)


def read_slice(item: Item, asked: Selection, *, whole_text: bool) -> Excerpt:
    usual = DEFAULT_LIMIT if asked.by_id else _first_limit(item, asked.offset)
    text, part = cut(item, asked.offset or 0, asked.limit or (max(item.paged.length, 1) if whole_text else usual))
    excerpt = Excerpt(text, cache_slice=part if asked.by_id or part.start or part.more else None)
    if part.more:
        limit = asked.limit or (None if asked.by_id else FIRST_SLICE)
        onward = next_call(asked.tool, cacheId=item.id, offset=part.end, limit=limit)
        excerpt.hint = f"This is {part.start}-{part.end} of {part.total} characters. {onward}"
    return excerpt


def read_ranges(item: Item, ranges: list[tuple[int, int]], asked: Selection, limit: int) -> Excerpt:
    """Up to `limit` of them, from the offset that was asked for."""
    parts, room, hint = [], limit, None
    for first, last in ranges:
        start, end = max(item.paged.offset_of(first), asked.offset or 0), item.paged.offset_of(last)
        if start < end and room > 0:
            parts.append(cut(item, start, min(room, end - start)))
            room -= parts[-1][1].end - start
            start = parts[-1][1].end
        if start < end:
            onward = next_call(
                "fetch", cacheId=item.id, section=asked.section, pages=asked.pages, offset=start, limit=asked.limit
            )
            hint = f"This part goes on. {onward}"
            break
    return Excerpt("".join(text for text, _ in parts), cache_slice=parts[0][1] if len(parts) == 1 else None, hint=hint)


def _first_limit(item: Item, offset: int | None) -> int:
    if offset or item.paged.length <= FIRST_SLICE:
        return FIRST_SLICE
    before = bisect_right(item.document.breaks, item.paged.index_of(FIRST_SLICE))
    at_break = item.paged.offset_of(item.document.breaks[before - 1]) if before else 0
    return at_break if at_break > _SHORTEST_FIRST_SLICE else FIRST_SLICE
