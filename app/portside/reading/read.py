"""The entry point through which every tool reads a stored text."""

import re
from dataclasses import replace
from functools import partial

from portside.api.errors import NotFoundError
from portside.call.call import Call
from portside.document.model import Document
from portside.reading.derived import outline_of, shown_of
from portside.reading.outline import find_pages, find_section
from portside.reading.selection import Excerpt, Selection, truncation_warning
from portside.reading.slices import list_headings, read_ranges, read_slice
from portside.reading.view import WHOLE
from portside.store.item import Item
from portside.store.paging import DEFAULT_LIMIT, MAX_LIMIT, MAX_MODEL_BYTES
from portside.urls import is_route

# How PDF viewers name a page in a URL.
_PAGE_FRAGMENT = re.compile(r"page=([0-9]{1,9})")


async def read(call: Call, item: Item, asked: Selection) -> Excerpt:
    """The part that was asked for. The item stays in the store if the caller gets its id."""
    if asked.by_id and item.document.notices.cut:
        call.warnings.append(item.document.notices.cut)
    asked, notices = await _with_fragment(call, item, asked)
    try:
        excerpt = await _excerpt(call, item, asked)
        while call.for_model and (size := len(excerpt.content.encode(errors="replace"))) > MAX_MODEL_BYTES:
            limit = min(len(excerpt.content), asked.limit or MAX_LIMIT) * MAX_MODEL_BYTES // size * 19 // 20
            if not limit:
                break
            excerpt = await _excerpt(call, item, asked := replace(asked, limit=limit))
    except NotFoundError as error:
        if item.document.notices.truncated:
            raise NotFoundError(f"{error} {truncation_warning(item)} {item.document.notices.cut}".rstrip()) from None
        raise
    excerpt.warnings += notices
    if excerpt.cache_slice or not asked.is_slice:
        excerpt.cache_id, excerpt.content_length = item.id, item.paged.length
    if call.whole_text:
        excerpt.cache_id = excerpt.hint = None
    await call.keep(item, handed_out=excerpt.cache_id is not None)
    return excerpt


async def read_differences(call: Call, old: Item, new: Item, asked: Selection) -> Excerpt:
    """A slice of what differs. Its id is the new text's, for the next comparison."""
    from portside.reading.diff import differences

    text, count = await call.workers.run(
        partial(differences, links=asked.links), old.document, new.document, slow=old.size > 200_000
    )
    lead = f"{count:,} line{'s differ' if count > 1 else ' differs'}: [-removed-] {{+added+}}\n\n"
    shown = Item(Document(lead + text if count else "Nothing differs."), new.response)
    excerpt = read_slice(shown, WHOLE, replace(asked, by_id=False), whole_text=call.whole_text)
    if (part := excerpt.cache_slice) and part.more:
        onward = asked.next_call(new, compare=old.id, offset=part.end, limit=asked.limit)
        excerpt.hint = f"This is {part.start}-{part.end} of {part.total} characters of differences. {onward}"
        await call.keep(old, handed_out=True)
    for name, item in (("earlier", old), ("new", new)):
        if item.document.notices.truncated:
            excerpt.warnings.append(
                f"The {name} text is incomplete, so the rest was not compared. {item.document.notices.cut}"
            )
    if not count and old.document.metadata.omitted != new.document.metadata.omitted:
        excerpt.warnings.append(
            "Text outside the main content differs. To compare that too, fetch both with scope page."
        )
    if not call.whole_text:
        excerpt.cache_id, excerpt.content_length = new.id, new.paged.length
    await call.keep(new, handed_out=not call.whole_text)
    return excerpt


async def _excerpt(call: Call, item: Item, asked: Selection) -> Excerpt:
    if asked.query:
        return await _answer(call, item, asked, asked.limit or DEFAULT_LIMIT)
    if asked.find:
        from portside.reading.find import read_matches

        return await read_matches(call, item, asked.find, asked, asked.limit or DEFAULT_LIMIT)
    limit = asked.limit or (2**53 if call.whole_text else MAX_LIMIT)
    if asked.outline:
        return list_headings(item, await outline_of(call, item), asked.offset, limit)
    shown = await shown_of(call, item, links=asked.links)
    if asked.is_slice:
        return read_slice(item, shown, asked, whole_text=call.whole_text)
    return read_ranges(item, shown, await _ranges(call, item, asked), asked, limit)


async def _ranges(call: Call, item: Item, asked: Selection) -> list[tuple[int, int]]:
    outline = await outline_of(call, item)
    if asked.section:
        return [find_section(outline, asked.section, item.document.anchors)]
    return find_pages(outline, asked.pages or "")


async def _answer(call: Call, item: Item, asked: Selection, limit: int) -> Excerpt:
    from portside.reading.answers import best_passages

    excerpt = await best_passages(call, item, asked, limit)
    if not excerpt.passages:
        listed = list_headings(item, await outline_of(call, item), None, limit)
        where = " in the part that was searched" if item.document.notices.truncated else ""
        offer = "This is the outline instead. " if listed.outline else ""
        warnings = [
            f"No passage matches the query{where}. {offer}Try other words, or add terms.",
            *excerpt.warnings,
            *listed.warnings,
        ]
        return replace(listed, passages=[], warnings=warnings, hint=excerpt.hint or listed.hint)
    return excerpt


async def _with_fragment(call: Call, item: Item, asked: Selection) -> tuple[Selection, list[str]]:
    """A model that asks for nothing else gets the section that the URL's #fragment names. Others get its place."""
    if not asked.fragment:
        return asked, []
    # This is the route of a single-page application, and names the whole page.
    if asked.fragment.startswith(("/", "!")):
        unseen = f"Only the page's scripts see the route #{asked.fragment[:200]}. To follow it, use backend browser."
        return asked, [unseen] * (item.engine == "direct" and is_route(asked.fragment))
    name, page = f"#{asked.fragment}", _PAGE_FRAGMENT.match(asked.fragment)
    narrowed = replace(asked, pages=page[1], section=None) if page else replace(asked, section=name)
    is_wanted = call.for_model and asked.is_slice and asked.offset is None
    try:
        [(start, _), *_] = await _ranges(call, item, narrowed)
    except NotFoundError:
        return asked, [f"The URL's {name[:200]} was not found in the text, so this is its start."] * is_wanted
    if is_wanted:
        return narrowed, [f"This is only the section at the URL's {name[:200]}. For the whole text, add offset 0."]
    start = item.document.anchors.get(asked.fragment, start)
    return asked, [f"The URL's {name[:200]} is at offset {item.paged.offset_of(start)}."]
