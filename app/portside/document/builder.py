"""Write a Document piece by piece, so that a long one can stop early and say where."""

import math
import sys
import time
from collections.abc import Iterable, Sequence
from typing import Literal

from portside.document import edit, markdown
from portside.document.inline import links_of
from portside.document.model import Document, Span
from portside.document.table import Cell, Row, Table, pack


class DocumentBuilder:
    def __init__(self, max_chars: int = sys.maxsize, deadline: float = math.inf) -> None:
        """`deadline` is a `time.time()`."""
        self.length = 0
        self._max_chars, self._deadline = max_chars, deadline
        self._pieces: list[str] = []
        self._spans: list[Span] = []
        self._tables: list[Table] = []
        self._place = ""
        self._is_late = False
        # Spans without length that wait for the next text.
        self._waiting: list[Span] = []

    def has_room(self, place: str) -> bool:
        """Ask before each part, with its place, such as "page 3 of 500". The first has room even past the deadline."""
        if self._is_late or self.length > self._max_chars:
            return False
        self._is_late = bool(self.length) and time.time() >= self._deadline
        if not self._is_late:
            self._place = place
        return not self._is_late

    def add(self, marked: str, separator: str = "\n\n") -> int:
        """Append Markdown that was made with the functions of `markdown`. Returns where it starts."""
        if not (text := marked.strip("\n")):
            return self.length
        separator = separator if self.length else ""
        start = self.length + len(separator)
        self._place_waiting(start)
        if "\0" in text:
            text, spans = markdown.resolve(text, start)
            self._spans += spans
        if text:
            self._pieces.append(separator + text)
            self.length = start + len(text)
        return start

    def heading(self, level: int, title: str) -> None:
        self.add(markdown.heading(level, markdown.escape(markdown.one_line(title)), title))

    def page(self, number: int, unit: Literal["page", "slide"] = "page") -> None:
        start = self.add(f"<!-- {unit} {number} -->")
        self._spans.append(Span("page", start, self.length, number))

    def item(self, anchor: str = "") -> None:
        """What is added next starts an item of a feed or a thread."""
        self._waiting = [Span("item", 0, 0), *[Span("anchor", 0, 0, anchor)] * bool(anchor)]

    def table(self, rows: Sequence[Row], *, header_rows: int = 1, continues: bool = False, prefix: str = "") -> None:
        """A pipe table under its first row, with `prefix` before each line."""
        if rows:
            lines = (markdown.table_row(list(map(cell_markdown, row)), header=not at) for at, row in enumerate(rows))
            start = self.add(prefix + "\n".join(lines).replace("\n", f"\n{prefix}"))
            self._tables.append(Table(start, self.length, pack(rows), header_rows=header_rows, continues=continues))

    def record_table(self, start: int, rows: Iterable[Row], *, caption: str = "", sheet: str = "") -> None:
        """The cells of a table that the caller has written in its own way, from `start` to here."""
        self._tables.append(Table(start, self.length, pack(rows), caption, sheet=sheet))

    def append(self, document: Document, separator: str = "\n\n", *, below_level: int = 0) -> None:
        """Its text and structure, but not its metadata or notices. Its headings move down by `below_level`."""
        if document.text:
            document = edit.demote_headings(document, below_level) if below_level else document
            separator = separator if self.length else ""
            start = self.length + len(separator)
            self._place_waiting(start)
            self._pieces.append(separator + document.text)
            self.length = start + len(document.text)
            self._spans += edit.shifted_spans(document.spans, start)
            self._tables += edit.shifted_tables(document.tables, start)

    def _place_waiting(self, start: int) -> None:
        if self._waiting:
            self._spans += edit.shifted_spans(self._waiting, start)
            self._waiting = []

    def build(self) -> Document:
        spans = tuple(sorted(self._spans, key=lambda span: span.start))
        document = Document("".join(self._pieces), spans, tuple(self._tables))
        if self._is_late:
            cut = f"after {self._place}, when the time ran out. To get more, raise the timeout"
            document = document.with_notices(is_incomplete=True).with_cut(f"The text was truncated {cut}.")
        elif self.length > self._max_chars:
            place = f", in {self._place}" if self._place else ""
            cut = f"at {self._max_chars:,} characters{place}. To keep more, raise fetch.max_chars"
            document = edit.cut(document, 0, self._max_chars).with_cut(f"The text was truncated {cut}.")
        return document.with_metadata(links=links_of(document))


def cell_markdown(cell: Cell | str) -> str:
    if isinstance(cell, str):
        return markdown.cell(cell)
    return markdown.cell(cell.text) if cell.markdown is None else cell.markdown
