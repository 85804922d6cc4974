"""Reading by position: a slice, or the ranges of a section or of some pages."""

from bisect import bisect_right

from portside.api.entries import CacheSlice
from portside.reading.selection import Excerpt, Selection
from portside.reading.view import WHOLE, TextView
from portside.store.item import Item
from portside.store.paging import DEFAULT_LIMIT, FIRST_SLICE, PagedText, utf16_length

# A first slice ends on a break, such as the end of a feed's item, only if that leaves it this long.
_SHORTEST_FIRST_SLICE = 8_000


def cut(item: Item, offset: int, limit: int, shown: TextView = WHOLE) -> tuple[str, CacheSlice]:
    """`limit` counts what is shown, and the offsets count the whole text."""
    whole, first = item.document.text, item.paged.index_of(offset)
    base = shown.to_shown(first)
    text = PagedText(shown.text(whole, first, shown.to_whole(base + limit))).slice(0, limit).text
    start, end = item.paged.offset_of(first), item.paged.offset_of(shown.to_whole(base + len(text)))
    total = item.paged.length
    return text, CacheSlice(offset=start, limit=limit, total=total, start=start, end=end, more=end < total)


def read_slice(item: Item, shown: TextView, asked: Selection, *, whole_text: bool) -> Excerpt:
    usual = DEFAULT_LIMIT if asked.by_id else FIRST_SLICE if asked.offset else _first_limit(item, shown)
    limit = asked.limit or (max(item.paged.length, 1) if whole_text else usual)
    text, part = cut(item, asked.offset or 0, limit, shown)
    excerpt = Excerpt(text, cache_slice=part if asked.by_id or part.start or part.more else None)
    if part.more:
        onward = asked.next_call(item, offset=part.end, limit=asked.limit or (None if asked.by_id else FIRST_SLICE))
        excerpt.hint = f"This is {part.start}-{part.end} of {part.total} characters. {onward}"
    return excerpt


def read_ranges(item: Item, shown: TextView, ranges: list[tuple[int, int]], asked: Selection, limit: int) -> Excerpt:
    """Up to `limit` of them, from the offset that was asked for."""
    parts, room, hint = [], limit, None
    for first, last in ranges:
        start = max(item.paged.offset_of(first), asked.offset or 0)
        left = utf16_length(shown.text(item.document.text, item.paged.index_of(start), last))
        if left and room > 0:
            text, part = cut(item, start, min(room, left), shown)
            parts.append((text, part))
            room, left, start = room - utf16_length(text), left - utf16_length(text), part.end
        if left:
            onward = asked.next_call(item, section=asked.section, pages=asked.pages, offset=start, limit=asked.limit)
            hint = f"This part goes on. {onward}"
            break
    return Excerpt("".join(text for text, _ in parts), cache_slice=parts[0][1] if len(parts) == 1 else None, hint=hint)


def _first_limit(item: Item, shown: TextView) -> int:
    text, part = cut(item, 0, FIRST_SLICE, shown)
    breaks = [span.start for span in item.document.spans_of("item")]
    before = bisect_right(breaks, item.paged.index_of(part.end)) if part.more else 0
    at_break = utf16_length(text[: shown.to_shown(breaks[before - 1])]) if before else 0
    return at_break if at_break > _SHORTEST_FIRST_SLICE else FIRST_SLICE
