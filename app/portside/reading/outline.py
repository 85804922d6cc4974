"""A text's headings and pages, and the ranges that `section` and `pages` name. Positions are indexes into the text."""

import re
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self
from urllib.parse import unquote

from portside.api.errors import InvalidRequestError, NotFoundError
from portside.document.blocks import ENTRY_LEVEL, Block, Kind
from portside.document.inline import MAX_TITLE
from portside.document.model import Document
from portside.reading.records import blocks_with_records
from portside.reading.titles import Titles, is_code

MAX_PAGES_CHARS = 2_000

_NEAREST_TITLES = 5
_PAGE_RANGE = re.compile(r"(\d{1,18})(?:(-)(\d{1,18})?)?")


class Heading(NamedTuple):
    """`start` to `end` is the heading with all that is under it, subsections included."""

    level: int
    title: str
    start: int
    end: int
    page: int | None

    @classmethod
    def entry(cls, title: str, start: int, end: int) -> Self:
        return cls(ENTRY_LEVEL, title, start, end, None)

    @property
    def is_entry(self) -> bool:
        return self.level == ENTRY_LEVEL


@dataclass(frozen=True)
class Outline:
    headings: tuple[Heading, ...]
    length: int
    titles: Titles
    # For each heading, the stretch in which an anchor means that heading: from the text before it to its own last line.
    anchor_starts: Sequence[int]
    anchor_ends: Sequence[int]
    # The markers, in the order of the text.
    page_numbers: Sequence[int]
    page_starts: Sequence[int]
    # Roughly its memory, in bytes.
    weight: int


def build_outline(document: Document) -> Outline:
    blocks = blocks_with_records(document)
    headings = find_headings(document, blocks)
    anchor_starts, anchor_ends = array("q"), array("q")
    text_end = 0
    for block in blocks:
        if block.kind is Kind.HEADING:
            anchor_starts.append(text_end)
            anchor_ends.append(block.end)
        if block.kind is not Kind.MARKER:
            text_end = block.end
    markers = [block for block in blocks if block.kind is Kind.MARKER]
    return Outline(
        headings=tuple(headings),
        length=len(document.text),
        titles=Titles([heading.title for heading in headings]),
        anchor_starts=anchor_starts,
        anchor_ends=anchor_ends,
        page_numbers=array("q", (marker.number for marker in markers)),
        page_starts=array("q", (marker.start for marker in markers)),
        weight=1000 + sum(240 + 8 * len(heading.title) for heading in headings) + 16 * len(markers),
    )


def find_headings(document: Document, blocks: Sequence[Block]) -> list[Heading]:
    """One for each heading block, in order."""
    found: list[tuple[Block, int | None]] = []
    text = document.text
    ends = {text.rfind("\n", 0, entry.start) + 1: entry.end for entry in document.spans_of("definition")}
    unfinished: list[Block] = []
    page = None
    for block in blocks:
        if block.kind is Kind.MARKER:
            page = block.number
        elif block.kind is Kind.HEADING:
            while unfinished and unfinished[-1].number >= block.number:
                ends[unfinished.pop().start] = block.start
            if block.number != ENTRY_LEVEL:
                unfinished.append(block)
            found.append((block, page))
    return [
        Heading(block.number, block.title, block.start, ends.get(block.start, len(text)), page) for block, page in found
    ]


def find_section(outline: Outline, name: str, anchors: Mapping[str, int]) -> tuple[int, int]:
    """The range under the heading with this title, slug or source anchor. Of equal titles, the first wins."""
    name = name.strip()[: 10 * MAX_TITLE]
    bare = name.lstrip("#")
    fragment = unquote(bare)
    row = outline.titles.exactly(name)
    if row is None:
        for anchor in (bare, fragment):
            if anchor in anchors and 0 <= anchors[anchor] < outline.length:
                return _section_at(outline, anchors[anchor])
        if name.startswith("#"):
            row = outline.titles.by_slug(fragment) if not bare.startswith(" ") else None
    if row is None:
        row = outline.titles.by_name(bare) if is_code(bare) else None
    if row is None:
        row = outline.titles.loosely(fragment)
    if row is None:
        # A method's own title is `most_common(n)`, and only its anchor says whose it is.
        for anchor, position in anchors.items():
            if anchor.casefold().endswith(f".{fragment.casefold()}") and position < outline.length:
                return _section_at(outline, position)
    if row is None:
        raise NotFoundError(_no_such_section(outline, name))
    return outline.headings[row].start, outline.headings[row].end


def _section_at(outline: Outline, position: int) -> tuple[int, int]:
    """An anchor on a heading names its section. One further down names the rest of it."""
    row = bisect_right(outline.anchor_starts, position) - 1
    while row >= 0 and outline.headings[row].end <= position:
        row -= 1
    if row < 0:
        later = (heading.start for heading in outline.headings if heading.start > position and not heading.is_entry)
        return position, next(later, outline.length)
    heading = outline.headings[row]
    return heading.start if position <= outline.anchor_ends[row] else position, heading.end


def _no_such_section(outline: Outline, name: str) -> str:
    missing = f'There is no section "{name[:100]}"'
    nearest = ", ".join(f'"{outline.headings[row].title}"' for row in outline.titles.nearest(name, _NEAREST_TITLES))
    if not outline.headings:
        return f"{missing}: the text has no headings. Read it with query, or with offset and limit."
    hint = f" The nearest titles are {nearest}." if nearest else ""
    return f"{missing}.{hint} Ask for the outline to see them all."


def find_pages(outline: Outline, pages: str) -> list[tuple[int, int]]:
    """The ranges of pages such as "3-5,9", merged and in order. A range may end past the last page, but not start."""
    wanted = parse_pages(pages)
    if not outline.page_numbers:
        raise NotFoundError("The text has no pages or slides. Read it by outline, section, query or offset.")
    numbers = sorted(set(outline.page_numbers))
    chosen: set[int] = set()
    reached = 0
    for first, last in sorted(wanted):
        low, high = bisect_left(numbers, first), bisect_right(numbers, last)
        if low == high:
            count = f"{len(numbers):,} pages, {numbers[0]} to" if len(numbers) > 1 else "1 page, page"
            raise NotFoundError(f"There is no page {first}: the text has {count} {numbers[-1]}. Ask for what it has.")
        chosen.update(numbers[max(low, reached) : high])
        reached = max(reached, high)
    ranges: list[tuple[int, int]] = []
    ends = [*outline.page_starts[1:], outline.length]
    for number, start, end in zip(outline.page_numbers, outline.page_starts, ends, strict=True):
        if number in chosen:
            ranges.append((ranges.pop()[0] if ranges and ranges[-1][1] == start else start, end))
    return ranges


def parse_pages(pages: str) -> list[tuple[int, int]]:
    def refuse(reason: str) -> InvalidRequestError:
        return InvalidRequestError(f'Cannot read pages "{pages[:60]}": {reason}. Write them as in "3-5,9" or "3-".')

    if len(pages) > MAX_PAGES_CHARS:
        raise refuse(f"the list is longer than {MAX_PAGES_CHARS:,} characters")
    dashed = re.sub(r" ?(?:[-‐-―−－~～]|\.\.) ?", "-", " ".join(pages.split()))
    ranges = []
    for part in re.findall(r"[^ ,;，、]+", dashed):
        found = _PAGE_RANGE.fullmatch(part)
        if not found:
            raise refuse(f'"{part[:20]}" is not a page number or a range')
        first = int(found[1])
        last = int(found[3] or 10**18) if found[2] else first
        if not 1 <= first <= last:
            raise refuse("pages count from 1" if first < 1 else f"{part} runs backwards")
        ranges.append((first, last))
    if not ranges:
        raise refuse("no page is named")
    return ranges
