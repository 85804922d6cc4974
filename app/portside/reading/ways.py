"""The ways to read a cached text: passages, the outline, a section, pages, or a slice."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Self, TypeVar

from pydantic import Field, model_validator

from portside.api.entries import FetchEntry, OutlineItem, Passage
from portside.api.errors import NotFoundError
from portside.reading import slices
from portside.reading.outline import Heading, Outline, build_outline, find_pages, find_section
from portside.store.memory import Item
from portside.store.paging import DEFAULT_LIMIT, MAX_LIMIT
from portside.tools.tool import Context, Limit, Offset, UrlOrCacheArgs

if TYPE_CHECKING:
    from portside.reading import passages
    from portside.reading.index import Index

Part = TypeVar("Part")

MAX_QUERY_CHARS = 2000
_OTHER_WAYS = 'To read less, pass the cacheId with "query", "outline", "section" or "pages".'


class ReadArgs(UrlOrCacheArgs):
    query: str | None = Field(None, min_length=1, max_length=MAX_QUERY_CHARS, description="Return the best passages")
    outline: bool = Field(False, description="Return the headings")
    section: str | None = Field(None, min_length=1, max_length=1000, description="A heading's title or anchor")
    pages: str | None = Field(None, coerce_numbers_to_str=True, description='PDF pages or slides, such as "3-5,9"')
    offset: Offset | None = None
    limit: Limit | None = Field(None, description="Most characters to return")

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        ways = [way for way in ("query", "outline", "section", "pages") if getattr(self, way) not in (None, False)]
        ways += ["offset"] if self.query and self.offset else []
        if len(ways) > 1:
            raise ValueError(f'"{ways[0]}" and "{ways[1]}" are two ways to read. Give one')
        return self

    @property
    def is_from_the_start(self) -> bool:
        return not (self.query or self.outline or self.section or self.pages is not None or self.offset)


async def read(context: Context, entry: FetchEntry, item: Item, args: ReadArgs, fragment: str) -> None:
    """Fills in the entry's content and what goes with it."""
    # Before any look-up can fail: the retry with a better title should not cost a second download.
    if not args.is_from_the_start:
        context.runtime.cache.keep(item, handed_out=False)
    limit = args.limit or (2**53 if context.whole_text else MAX_LIMIT)
    if args.query:
        await _read_passages(context, entry, item, args.query, args.limit or DEFAULT_LIMIT)
    elif args.outline:
        _read_outline(entry, item, await outline_of(context, item), args.offset, limit)
    elif args.section:
        found = find_section(await outline_of(context, item), args.section, item.document.anchors)
        _read_ranges(entry, item, [found], args, limit)
    elif args.pages is not None:
        _read_ranges(entry, item, find_pages(await outline_of(context, item), args.pages), args, limit)
    else:
        by_id = args.url is None
        entry.content = slices.read_slice(context, entry, item, "fetch", args.offset, args.limit, by_id=by_id)
        if entry.hint and not by_id:
            entry.hint = f"{_OTHER_WAYS} {entry.hint}"
    if fragment:
        await _report_fragment(context, entry, item, fragment)


def render(entry: FetchEntry) -> str:
    return render_passages(entry.passages) if entry.passages else entry.content


def render_passages(found: Sequence[Passage]) -> str:
    def place(passage: Passage) -> str:
        page = f"page {passage.page}" if passage.page else ""
        return ", ".join(filter(None, (" > ".join(passage.headings), page, f"offset {passage.offset}-{passage.end}")))

    return "\n\n".join(f"[{place(passage)}]\n{passage.text}" for passage in found)


async def outline_of(context: Context, item: Item) -> Outline:
    return await _part(context, item, build_outline)


async def index_of(context: Context, item: Item) -> "Index":
    from portside.reading.passages import build_index

    return await _part(context, item, build_index)


def quote(item: Item, found: "passages.Passage") -> Passage:
    return Passage(
        text=item.document.text[found.start : found.end],
        offset=item.paged.offset_of(found.start),
        end=item.paged.offset_of(found.end),
        headings=list(found.headings),
        page=found.page,
    )


async def _part(context: Context, item: Item, build: Callable[[str], Part]) -> Part:
    if build.__name__ not in item.parts:
        item.parts[build.__name__] = await context.workers.run(build, item.document.text)
    part: Part = item.parts[build.__name__]
    return part


async def _read_passages(context: Context, entry: FetchEntry, item: Item, query: str, limit: int) -> None:
    from portside.reading.passages import find_passages

    found = find_passages(await index_of(context, item), item.document.text, query, limit)
    entry.passages = [quote(item, each) for each in found]
    slices.hand_out(entry, item)
    entry.content = "\n\n[…]\n\n".join(passage.text for passage in entry.passages)
    if not found:
        _read_outline(entry, item, await outline_of(context, item), None, limit)
        offer = "This is the outline instead. " if entry.outline else ""
        entry.warnings.insert(0, f"No passage matches the query. {offer}Try other words.")


def _read_outline(entry: FetchEntry, item: Item, outline: Outline, offset: int | None, limit: int) -> None:
    """The headings that fit in `limit`: the upper levels of the whole text, or with an `offset`, all from there on."""
    slices.hand_out(entry, item)
    first = item.paged.index_of(offset or 0)
    headings = [heading for heading in outline.headings if heading.start >= first]
    if offset is None and len(upper := _upper_levels(headings, limit)) < len(headings):
        entry.warnings.append(
            f"{len(headings) - len(upper)} deeper headings are left out. To list them, add an offset."
        )
        headings = upper
    lines: list[str] = []
    entry.outline, room = [], limit
    for heading in headings:
        listed = _listed(item, heading)
        line = _outline_line(listed.level, listed.title, listed.offset, listed.end, listed.page)
        room -= len(line) + 1
        if room < 0 and lines:
            onward = slices.next_call("fetch", cacheId=item.id, outline=True, offset=listed.offset)
            entry.hint = f"The outline goes on. {onward}"
            break
        entry.outline.append(listed)
        lines.append(line)
    entry.content = "\n".join(lines)
    if not outline.headings:
        entry.warnings.append("The text has no headings. Read it with query, or with offset and limit.")


def _upper_levels(headings: list[Heading], limit: int) -> list[Heading]:
    """As many levels as fit, and at least enough to show more than a title."""
    while len(headings) > limit // 20 or sum(len(_outline_line(*heading)) + 1 for heading in headings) > limit:
        deepest = max(heading.level for heading in headings)
        upper = [heading for heading in headings if heading.level < deepest]
        if len(upper) < 2:
            break
        headings = upper
    return headings


def _outline_line(level: int, title: str, offset: int, end: int, page: int | None) -> str:
    return f"{'#' * level} {title} (offset {offset}, {end - offset} chars{f', page {page}' if page else ''})"


def _listed(item: Item, heading: Heading) -> OutlineItem:
    start, end = item.paged.offset_of(heading.start), item.paged.offset_of(heading.end)
    return OutlineItem(level=heading.level, title=heading.title, offset=start, end=end, page=heading.page)


def _read_ranges(entry: FetchEntry, item: Item, ranges: list[tuple[int, int]], args: ReadArgs, limit: int) -> None:
    """Up to `limit` of a section or of some pages, from `args.offset` on."""
    slices.hand_out(entry, item)
    parts, room = [], limit
    for first, last in ranges:
        start, end = max(item.paged.offset_of(first), args.offset or 0), item.paged.offset_of(last)
        if start < end and room > 0:
            parts.append(slices.cut(item, start, min(room, end - start)))
            room -= parts[-1][1].end - start
            start = parts[-1][1].end
        if start < end:
            onward = slices.next_call(
                "fetch", cacheId=item.id, section=args.section, pages=args.pages, offset=start, limit=args.limit
            )
            entry.hint = f"This part goes on. {onward}"
            break
    entry.content = "".join(text for text, _ in parts)
    if len(parts) == 1:
        entry.cache_slice = parts[0][1]


async def _report_fragment(context: Context, entry: FetchEntry, item: Item, fragment: str) -> None:
    with suppress(NotFoundError):
        start = item.document.anchors.get(fragment)
        if start is None:
            start, _ = find_section(await outline_of(context, item), fragment, {})
        entry.warnings.append(f"The URL's #{fragment[:200]} is at offset {item.paged.offset_of(start)}.")
