"""Writes analysed pages as Markdown, with what depends on earlier pages: heading levels, running headers, tables."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby, zip_longest

from portside.convert.pdf.layout.headings import Headings
from portside.convert.pdf.layout.lines import Block, PageLayout, TableCells, join_lines
from portside.convert.pdf.page import FIRST_FORMULA_CODE, Bookmark
from portside.convert.pdf.text import BULLET
from portside.document import markdown
from portside.document.builder import DocumentBuilder
from portside.document.model import Document
from portside.document.table import Cell, Row, trimmed

# The parts of a table on two pages differ in width by less than this share.
MAX_WIDTH_CHANGE = 0.2


class Writer:
    """Takes the pages of one document in order."""

    def __init__(self) -> None:
        self._headings = Headings()
        self._margin_texts: set[tuple[str, int]] = set()
        self._compounds: set[str] = set()
        # The table that the latest page ended with.
        self._open_table: TableCells | None = None

    def write(self, page: PageLayout, bookmarks: Iterable[Bookmark] = ()) -> Document:
        """The page without its marker."""
        builder = DocumentBuilder()
        blocks = list(self._without_repeats(page.blocks)) or page.blocks
        self._margin_texts.update((block.lines[n], y) for block in page.blocks for n, y in block.margin_lines.items())
        self._headings.start_page(page, next(iter(blocks), None), bookmarks)
        self._compounds.update(page.compounds)
        earlier, self._open_table = self._open_table, None
        formulas = dict(enumerate(page.inline_formulas, FIRST_FORMULA_CODE))
        plain = {code: markdown.unmarked(formula) for code, formula in formulas.items()}
        indents: list[float] = []
        for block, following in zip_longest(blocks, blocks[1:]):
            text = join_lines(block.lines, self._compounds)
            outer, indents = indents, []
            if isinstance(block.content, TableCells):
                self._write_table(builder, _with_formulas(block.content, plain), earlier)
            elif block.content:
                builder.add(_filled(block.content, plain))
            elif level := self._headings.level(block, text, following):
                builder.heading(level, _filled(text, plain))
            elif bullet := BULLET.match(text):
                indents = [*(left for left in outer if left < block.box.left - block.size / 2), block.box.left]
                item = _filled(_linked(text[bullet.end() :], block.linked_words), formulas)
                builder.add(f"{'  ' * (len(indents) - 1)}- {item}", "\n" if outer else "\n\n")
            else:
                builder.add(_filled(_linked(text, block.linked_words), formulas))
        return builder.build()

    def _write_table(self, builder: DocumentBuilder, table: TableCells, earlier: TableCells | None) -> None:
        """A table that continues from the previous page gets that page's header."""
        continues = False
        if earlier and table.starts_page and _are_alike(table, earlier):
            repeats_header = table.rows[0] == earlier.rows[0]
            continues = repeats_header or not table.header
            if continues and not repeats_header:
                header = earlier.header
                table = replace(table, rows=header + table.rows, header=header, header_rows=len(header))
        builder.table(trimmed(table.rows), header_rows=table.header_rows, continues=continues and bool(table.header))
        if table.ends_page:
            self._open_table = table

    def _without_repeats(self, blocks: list[Block]) -> Iterator[Block]:
        """Drops a running header or footer that is identical to an earlier one."""
        for block in blocks:
            repeated = {n for n, y in block.margin_lines.items() if (block.lines[n], y) in self._margin_texts}
            if not repeated:
                yield block
            elif lines := [line for n, line in enumerate(block.lines) if n not in repeated]:
                yield replace(block, lines=lines)


def _filled(text: str, formulas: dict[int, str]) -> str:
    return text.translate(formulas) if formulas else text


def _with_formulas(table: TableCells, formulas: dict[int, str]) -> TableCells:
    def filled(rows: list[Row]) -> list[Row]:
        cells = ([Cell(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
        return [[cell._replace(text=cell.text.translate(formulas)) for cell in row] for row in cells]

    return replace(table, rows=filled(table.rows), header=filled(table.header)) if formulas else table


def _are_alike(table: TableCells, other: TableCells) -> bool:
    return len(table.rows[0]) == len(other.rows[0]) and abs(table.width - other.width) < MAX_WIDTH_CHANGE * table.width


def _linked(text: str, words: Sequence[tuple[str, str]]) -> str:
    """The text escaped, with consecutive words that have one URL made into a link."""
    pieces, done, at = [], 0, 0
    for url, group in groupby(words, key=lambda word: word[1]):
        starts = []
        for word, _ in group:
            # A word is not found if it was broken across lines.
            if (start := text.find(word, at, at + len(word) + 40)) >= 0:
                at = start + len(word)
                starts.append(start)
        if url and starts and (label := text[starts[0] : at].rstrip(".,;:")):
            escaped = markdown.escape(label).replace("[", "\\[").replace("]", "\\]")
            pieces += [markdown.escape(text[done : starts[0]]), markdown.link(escaped, url)]
            done = starts[0] + len(label)
    return markdown.paragraph("".join(pieces) + markdown.escape(text[done:]))
