"""An outline as a reply lists it, within a limit."""

from portside.api.entries import OutlineItem
from portside.reading.outline import Heading, Outline
from portside.reading.selection import Excerpt, next_call
from portside.store.item import Item

_SHORTEST_LINE = 20


def list_headings(item: Item, outline: Outline, offset: int | None, limit: int) -> Excerpt:
    """The upper levels of the whole text or, with an `offset`, all headings from there on."""
    excerpt, first = Excerpt(), item.paged.index_of(offset or 0)
    headings = [heading for heading in outline.headings if heading.start >= first]
    if offset is None and len(upper := _upper_levels(headings, limit)) < len(headings):
        left_out, headings = len(headings) - len(upper), upper
        excerpt.warnings.append(f"{left_out} deeper headings are left out. To list them, add an offset.")
    lines: list[str] = []
    excerpt.outline, room = [], limit
    for level, title, start, end, page in headings:
        start, end = item.paged.offset_of(start), item.paged.offset_of(end)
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
