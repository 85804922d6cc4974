"""The one way in which a tool reads a stored text."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, TypeVar

from portside.api.entries import Passage
from portside.api.errors import NotFoundError
from portside.call.call import Call
from portside.reading.contents import list_headings
from portside.reading.outline import build_outline, find_pages, find_section
from portside.reading.selection import Excerpt, Selection
from portside.reading.slices import read_ranges, read_slice
from portside.store.item import Item
from portside.store.paging import DEFAULT_LIMIT, MAX_LIMIT

if TYPE_CHECKING:
    from portside.reading import passages
    from portside.reading.index import Index

Part = TypeVar("Part")


async def read(call: Call, item: Item, asked: Selection) -> Excerpt:
    """The part that was asked for. The item stays in the store if the caller gets its id."""
    excerpt = await _excerpt(call, item, asked)
    if asked.fragment:
        excerpt.warnings += await _place_of(call, item, asked.fragment)
    if excerpt.cache_slice or not asked.is_slice:
        excerpt.cache_id, excerpt.content_length = item.id, item.paged.length
    if call.whole_text:
        excerpt.cache_id = excerpt.hint = None
    await call.texts.keep(item, handed_out=excerpt.cache_id is not None)
    return excerpt


async def index_of(call: Call, item: Item) -> "Index":
    from portside.reading.passages import build_index

    return await _part(call, item, build_index)


def quote(item: Item, found: "passages.Passage") -> Passage:
    return Passage(
        text=item.document.text[found.start : found.end],
        offset=item.paged.offset_of(found.start),
        end=item.paged.offset_of(found.end),
        headings=list(found.headings),
        page=found.page,
    )


def render_passages(found: Sequence[Passage]) -> str:
    def place(passage: Passage) -> str:
        page = f"page {passage.page}" if passage.page else ""
        return ", ".join(filter(None, (" > ".join(passage.headings), page, f"offset {passage.offset}-{passage.end}")))

    return "\n\n".join(f"[{place(passage)}]\n{passage.text}" for passage in found)


async def _excerpt(call: Call, item: Item, asked: Selection) -> Excerpt:
    if asked.is_slice:
        return read_slice(item, asked, whole_text=call.whole_text)
    if asked.query:
        return await _best_passages(call, item, asked.query, asked.limit or DEFAULT_LIMIT)
    outline = await _part(call, item, build_outline)
    limit = asked.limit or (2**53 if call.whole_text else MAX_LIMIT)
    if asked.outline:
        return list_headings(item, outline, asked.offset, limit)
    if asked.section:
        return read_ranges(item, [find_section(outline, asked.section, item.document.anchors)], asked, limit)
    return read_ranges(item, find_pages(outline, asked.pages or ""), asked, limit)


async def _best_passages(call: Call, item: Item, query: str, limit: int) -> Excerpt:
    from portside.reading.passages import find_passages

    found = [quote(item, each) for each in find_passages(await index_of(call, item), item.document.text, query, limit)]
    if found:
        return Excerpt("\n\n[…]\n\n".join(passage.text for passage in found), passages=found)
    excerpt = list_headings(item, await _part(call, item, build_outline), None, limit)
    offer = "This is the outline instead. " if excerpt.outline else ""
    excerpt.passages = []
    excerpt.warnings.insert(0, f"No passage matches the query. {offer}Try other words.")
    return excerpt


async def _place_of(call: Call, item: Item, fragment: str) -> list[str]:
    if (start := item.document.anchors.get(fragment)) is None:
        try:
            start, _ = find_section(await _part(call, item, build_outline), fragment, {})
        except NotFoundError:
            return []
    return [f"The URL's #{fragment[:200]} is at offset {item.paged.offset_of(start)}."]


async def _part(call: Call, item: Item, build: Callable[[str], Part]) -> Part:
    """What `build` makes of the text. It runs once, in a worker."""
    if build.__name__ not in item.parts:
        item.parts[build.__name__] = await call.workers.run(build, item.document.text)
    part: Part = item.parts[build.__name__]
    return part
