"""An outline as a reply lists it, within a limit."""

from collections.abc import Sequence

from portside.api.entries import OutlineItem
from portside.reading.outline import Heading, Outline
from portside.reading.selection import Excerpt, next_call
from portside.store.item import Item

_SHORTEST_LINE = 20
# Of a page with more entries than this, only the headings are listed.
_MAX_ENTRIES = 40
_DEEPEST_LEVEL = 6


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
