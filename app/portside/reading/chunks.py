"""Chunks: pieces of a page that are retrieved on their own, when a query is asked of many pages."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from portside.document.blocks import Block, Kind
from portside.document.edit import shifted_spans
from portside.document.inline import lead_term
from portside.document.model import Document, Span
from portside.reading.outline import Heading, find_headings
from portside.reading.records import blocks_with_records
from portside.reading.terms import terms_in
from portside.reading.units import split_block
from portside.reading.view import TextView, without_addresses
from portside.store.paging import PagedText

# Sizes are without link addresses. A chunk ends between blocks once it is this long.
_FULL_CHARS = 900
# A longer block is cut: before a list item or a row, or else at a line break, or else at a space.
_MAX_BLOCK_CHARS = 3000
_PIECE = re.compile(r"(?s).{600,1500}?(?=\n[ \t>]*(?:[-*+|]|\d+\.) )|.{1,1500}(?=\n|\Z)|.{1,1500}(?=\s)|.{1,1500}")
# A paragraph that leads with a term starts an entry that no span records. The term is within so many characters.
_MAX_LEAD_CHARS = 400


class TableHeader(NamedTuple):
    """The header of a table that was cut into pieces."""

    # The range of the chunk's text that holds rows of that table.
    start: int
    end: int
    # Where the header is in its page, in UTF-16 units.
    offset: int
    text: str
    # Without link addresses.
    shown: str


class Chunk(NamedTuple):
    """Consecutive blocks under one heading."""

    text: str
    # Where the text is in its page, in UTF-16 units.
    offset: int
    # The titles of the headings above it, outermost first.
    titles: Sequence[str]
    # It starts with the last of those headings.
    opens_section: bool
    # That heading is the name of a function, an option or the like.
    is_entry: bool
    page: int | None
    blocks: Sequence[Block]
    # Links and images, without their URLs.
    links: Sequence[Span]
    # The entries of the manual's own index that point here.
    index_entries: Sequence[str] = ()
    table_headers: Sequence[TableHeader] = ()

    @property
    def link_density(self) -> float:
        """The share of its text that is in links. It is near 1 in a table of contents or an index."""
        labels = sum(link.label_end - link.start - 1 for link in self.links)
        return min(labels / max(len(self.text) - sum(link.end - link.start for link in self.links) + labels, 1), 1)


class ChunkTerms(NamedTuple):
    """A chunk's terms in each field, with a space before and after each term."""

    body: str
    title: str
    # The page's title, and the headings above the chunk's own.
    path: str


def split_chunks(document: Document) -> list[Chunk]:
    paged = PagedText(document.text)
    links = [link._replace(value="") for link in document.spans_of("link", "image")]
    link_starts = [link.start for link in links]
    text, view, all_blocks = document.text, without_addresses(document), blocks_with_records(document)
    tables = [block for block in all_blocks if block.kind in (Kind.TABLE, Kind.RECORDS)]

    @cache
    def header_of(table: Block) -> tuple[int, str, str]:
        start, end = (table.start + at for at in next(split_block(table, text[table.start : table.end])))
        end = min(end, start + _MAX_BLOCK_CHARS)
        return paged.offset_of(start), text[start:end], view.text(text, start, end)

    def table_headers(blocks: Sequence[Block]) -> Iterator[TableHeader]:
        for piece in blocks:
            at = bisect_right(tables, piece.start, key=lambda table: table.start) - 1
            if piece.kind is Kind.CODE and at >= 0 and piece.start < tables[at].end:
                yield TableHeader(piece.start - blocks[0].start, piece.end - blocks[0].start, *header_of(tables[at]))

    chunks = []
    for blocks, path, page in _groups(document, all_blocks, view):
        start, end = blocks[0].start, blocks[-1].end
        inside = links[bisect_left(link_starts, start) : bisect_left(link_starts, end)]
        chunks.append(
            Chunk(
                text=text[start:end],
                offset=paged.offset_of(start),
                titles=[heading.title for heading in path],
                opens_section=bool(path) and path[-1].start == start,
                is_entry=bool(path) and path[-1].is_entry,
                page=page,
                blocks=[Block(block.kind, block.start - start, block.end - start, block.number) for block in blocks],
                links=shifted_spans((link for link in inside if link.end <= end), -start),
                table_headers=list(table_headers(blocks)),
            )
        )
    return chunks


def chunk_terms(chunks: Sequence[Chunk], page_title: str) -> Iterator[ChunkTerms]:

    # Many chunks share a title or a path.
    @cache
    def spaced(*texts: str) -> str:
        return f" {' '.join(terms_in(' '.join(texts)))} "

    for chunk in chunks:
        *above, title = dict.fromkeys([page_title, *chunk.titles])
        body = without_addresses(Document(chunk.text, tuple(chunk.links))).text(chunk.text)
        yield ChunkTerms(spaced(body), spaced(title, *chunk.index_entries), spaced(*above))


def _groups(
    document: Document, blocks: Sequence[Block], view: TextView
) -> Iterator[tuple[list[Block], list[Heading], int | None]]:
    """The blocks of each chunk, with the headings above them and their page number."""
    text, headings = document.text, iter(find_headings(document, blocks))
    group: list[Block] = []
    path: list[Heading] = []
    lead: list[Heading] = []
    page = None
    for block in (piece for whole in blocks for piece in _pieces(text, whole, view)):
        opening = view.text(text, block.start, min(block.end, block.start + _MAX_LEAD_CHARS))
        term = lead_term(opening) if block.kind is Kind.PROSE else ""
        is_boundary = term or block.kind in (Kind.HEADING, Kind.MARKER) or (path and path[-1].end <= block.start)
        if group and (is_boundary or _is_full(group, block, text, view)):
            yield group, path + lead, page
            group = []
        if not group:
            path = [heading for heading in path if heading.end > block.start]
            lead = [Heading.entry(term, block.start, block.end)] if term else []
        if block.kind is Kind.HEADING:
            path.append(next(headings))
        if block.kind is Kind.MARKER:
            page = block.number
        else:
            group.append(block)
    if group:
        yield group, path + lead, page


def _is_full(group: Sequence[Block], following: Block, text: str, view: TextView) -> bool:
    """A command or a list stays with the sentence that introduces it."""
    last = group[-1]
    size = view.to_shown(last.end) - view.to_shown(group[0].start)
    is_introduced = last.kind is Kind.PROSE and (following.kind is Kind.CODE or text[last.end - 1] in ":：")
    return size > (_MAX_BLOCK_CHARS if is_introduced else _FULL_CHARS)


def _pieces(text: str, block: Block, view: TextView) -> Iterator[Block]:
    base = view.to_shown(block.start)
    is_short = view.to_shown(block.end) - base <= _MAX_BLOCK_CHARS
    if block.kind is Kind.HEADING or (is_short and block.kind is not Kind.RECORDS):
        yield block
        return
    start = block.start
    for piece in _PIECE.finditer(view.text(text, block.start, block.end)):
        end = min(view.to_whole(base + piece.end()), block.end)
        if text[start:end].strip():
            # Without its header, a piece of a table is split by lines, as code is.
            kind = Kind.PROSE if block.kind is Kind.PROSE else Kind.CODE
            yield Block(kind, end - len(text[start:end].lstrip("\r\n")), end)
        start = end
