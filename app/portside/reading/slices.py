"""Reading by position: a slice, the ranges of a section or of some pages, and the outline that names them."""

from bisect import bisect_right
from collections.abc import Sequence

from portside.api.entries import CacheSlice, OutlineItem
from portside.reading.outline import Heading, Outline
from portside.reading.selection import Excerpt, Selection, next_call
from portside.reading.view import WHOLE, TextView
from portside.store.item import Item
from portside.store.paging import DEFAULT_LIMIT, FIRST_SLICE, PagedText, utf16_length

# A first slice ends on a break, such as the end of a feed's item, only if that leaves it this long.
_SHORTEST_FIRST_SLICE = 8_000
_SHORTEST_LINE = 20
# Of a page with more entries than this, only the headings are listed.
_MAX_ENTRIES = 40
_DEEPEST_LEVEL = 6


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


def list_headings(item: Item, outline: Outline, offset: int | None, limit: int) -> Excerpt:
    """The upper levels of the whole text or, with an `offset`, all headings from there on."""
    excerpt, first = Excerpt(), item.paged.index_of(offset or 0)
    headings = [heading for heading in outline.headings if heading.start >= first]
    if offset is None and (entries := sum(heading.is_entry for heading in headings)) > _MAX_ENTRIES:
        headings = [heading for heading in headings if not heading.is_entry]
        excerpt.warnings.append(
            f"{entries:,} entries, such as functions or options, are left out. "
            "To read one, give its name as section. To list them, add an offset."
        )
    if offset is None and len(upper := _upper_levels(headings, limit)) < len(headings):
        left_out, headings = len(headings) - len(upper), upper
        excerpt.warnings.append(f"{left_out} deeper headings are left out. To list them, add an offset.")
    lines: list[str] = []
    excerpt.outline, room = [], limit
    levels = _levels(outline.headings)
    for _, title, start, end, page in headings:
        level, start, end = levels[start], item.paged.offset_of(start), item.paged.offset_of(end)
        line = _line(level, title, start, end, page)
        room -= len(line) + 1
        if room < 0 and lines:
            excerpt.hint = f"The outline goes on. {next_call('fetch', cacheId=item.id, outline=True, offset=start)}"
            break
        excerpt.outline.append(OutlineItem(level=level, title=title, offset=start, end=end, page=page))
        lines.append(line)
    excerpt.content = "\n".join(lines)
    if not outline.headings:
        excerpt.warnings.append("The text has no headings. Read it with query, or with offset and limit.")
    return excerpt


def _levels(headings: Sequence[Heading]) -> dict[int, int]:
    """By each heading's start. An entry is one level below what it is in."""
    levels: dict[int, int] = {}
    above: list[Heading] = []
    for heading in headings:
        while above and above[-1].end <= heading.start:
            above.pop()
        below = min(levels[above[-1].start] + 1, _DEEPEST_LEVEL) if above else 1
        levels[heading.start] = below if heading.is_entry else heading.level
        above.append(heading)
    return levels


def _upper_levels(headings: list[Heading], limit: int) -> list[Heading]:
    """As many levels as fit, and at least enough to show more than a title."""
    while len(headings) > limit // _SHORTEST_LINE or sum(len(_line(*heading)) + 1 for heading in headings) > limit:
        deepest = max(heading.level for heading in headings)
        upper = [heading for heading in headings if heading.level < deepest]
        if len(upper) < 2:
            break
        headings = upper
    return headings


def _line(level: int, title: str, offset: int, end: int, page: int | None) -> str:
    return f"{'#' * level} {title} (offset {offset}, {end - offset} chars{f', page {page}' if page else ''})"
