"""The blocks of a Markdown or plain text, found in one pass over its lines."""

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple, Self
from urllib.parse import urlsplit

from portside.document.model import Document, Span
from portside.reading.records import find_header

# The terms of a definition are a heading too, of a level below any that Markdown has.
ENTRY_LEVEL = 7


class Kind(IntEnum):
    PROSE = 0
    HEADING = 1
    CODE = 2
    TABLE = 3
    MARKER = 4
    RECORDS = 5


class Block(NamedTuple):
    """Whole lines, without the last line break. `number` is a heading's level or a marker's page."""

    kind: Kind
    start: int
    end: int
    number: int = 0


class Layout(NamedTuple):
    """What the source knew of a text's structure, and the text does not show."""

    definitions: Sequence[Span] = ()
    is_csv: bool = False

    @classmethod
    def of(cls, document: Document) -> Self:
        kind, path = document.content_type.lower(), urlsplit(document.final_url).path.lower()
        is_named_csv = path.endswith((".csv", ".tsv")) and "html" not in kind
        return cls(document.spans_of("definition"), is_named_csv or "csv" in kind or "tab-separated" in kind)


PLAIN = Layout()

_LINE = re.compile(r"([^\r\n]*)(?:\r\n?|\n|\Z)")
_FRONT_MATTER = re.compile(
    r"(?:---|\+\+\+)[ \t]*\r?\n(?=(?:#.*\n){0,20}[\w\"'-][\w\"' .-]{0,80}[:=])"
    r"(?s:.{0,20000}?)\n(?:---|\+\+\+|\.\.\.)(?=[ \t]*(?:[\r\n]|\Z))"
)
_OPENING = re.compile(
    r" {0,3}(?P<hashes>#{1,6})(?:[ \t].*)?"
    r"|[ \t]*+<!-- (?:page|slide) (?P<page>[0-9]{1,9}) -->[ \t]*"
    r"| {0,3}(?P<rule>=++|-++|\*{3,}+|_{3,}+)[ \t]*"
    r"|[ \t>]*+(?:(?:[-*+]|[0-9]{1,9}[.)]) ++)?(?P<fence>`{3,}+(?!.*`)|~{3,}+(?!.*~)).*"
    r"|(?P<columns>(?=.*\|)[ \t]*+\|?(?:[ \t]*+:?-++:?[ \t]*+(?:\||\Z))++[ \t]*)"
)
_NESTED = re.compile(r"[ \t]*+(?:[-*+][ \t]|[0-9]{1,9}[.)][ \t]|[>|])")
_INDENTED_LINES = re.compile(r"(?:(?: {4}|\t)[^\r\n]*+[\r\n]*+)++")
# A longer paragraph above a line of dashes is text above a rule, whatever CommonMark says.
_MAX_UNDERLINED_TITLE = 200


def scan_blocks(text: str, layout: Layout = PLAIN) -> list[Block]:
    if layout.is_csv and (header := find_header(text)) is not None:
        return [*scan_blocks(text[:header]), Block(Kind.RECORDS, header, len(text.rstrip("\r\n")))]
    return _Scanner(text, layout.definitions).scan()


def _lines(text: str, start: int) -> Iterator[tuple[str, int, int]]:
    return ((found[1], *found.span(1)) for found in _LINE.finditer(text, start))


class _Scanner:
    def __init__(self, text: str, definitions: Sequence[Span]) -> None:
        self.text = text
        self.bodies = {entry.start: entry.label_end for entry in definitions}
        self.entry_ends = {entry.end for entry in definitions}
        self.blocks: list[Block] = []
        self.page: int | None = None
        # The block that is still growing, and where its latest line starts.
        self.kind: Kind | None = None
        self.start = self.end = self.latest_line = 0
        self.fence = ""
        self.fence_column = 0

    def scan(self) -> list[Block]:
        position = int(self.text.startswith("\ufeff"))
        if front_matter := _FRONT_MATTER.match(self.text, position):
            self.blocks.append(Block(Kind.CODE, *front_matter.span()))
            position = front_matter.end()
        for line, start, end in _lines(self.text, position):
            if start < position:
                continue
            if start in self.entry_ends:
                self._close()
            if self.kind is Kind.CODE and not self._turns_page(line):
                self._add_code(line, end)
            elif start in self.bodies and line:
                position = self.bodies[start]
                self._add_terms(start, position)
            elif not line.strip():
                self._close()
            elif opening := _OPENING.fullmatch(line):
                self._open(opening, start, end)
            else:
                self._add_text(line, start, end)
        self._close()
        return self.blocks

    def _turns_page(self, line: str) -> bool:
        """A fence left open on one page of a PDF must not swallow the pages after it."""
        return self.page is not None and line in (f"<!-- page {self.page + 1} -->", f"<!-- slide {self.page + 1} -->")

    def _add_terms(self, start: int, body: int) -> None:
        self._close()
        self.blocks.append(Block(Kind.HEADING, start, start + len(self.text[start:body].rstrip()), ENTRY_LEVEL))

    def _add_code(self, line: str, end: int) -> None:
        if line.strip():
            self.end = end
        column = line.find(self.fence, 0, self.fence_column + 3 + len(self.fence))
        if column >= 0 and not line[:column].strip(" \t>") and not line[column:].rstrip().strip(self.fence[0]):
            self._close()

    def _add_text(self, line: str, start: int, end: int) -> None:
        if self.kind is None or (self.kind is Kind.TABLE and "|" not in line):
            self._begin(Kind.PROSE, start, end)
        self.latest_line, self.end = start, end

    def _open(self, opening: re.Match[str], start: int, end: int) -> None:
        if opening["fence"]:
            self._begin(Kind.CODE, start, end)
            self.fence, self.fence_column = opening["fence"], opening.start("fence")
        elif opening["columns"]:
            self._add_columns(opening[0], start, end)
        elif opening["rule"]:
            self._add_rule(opening["rule"], end)
        elif opening["hashes"]:
            self._close()
            self.blocks.append(Block(Kind.HEADING, start, end, len(opening["hashes"])))
        else:
            self._close()
            self.page = int(opening["page"])
            self.blocks.append(Block(Kind.MARKER, start, end, self.page))

    def _add_columns(self, line: str, start: int, end: int) -> None:
        """The `|---|---|` line makes a table's header of the line above it."""
        if self.kind is Kind.PROSE:
            header = self.latest_line
            self.end = self.start + len(self.text[self.start : header].rstrip("\r\n"))
            self._begin(Kind.TABLE, header, end)
        else:
            self._add_text(line, start, end)

    def _add_rule(self, rule: str, end: int) -> None:
        if (
            self.kind is Kind.PROSE
            and rule[0] in "=-"
            and rule != "-"
            and self.end - self.start <= _MAX_UNDERLINED_TITLE
            and not _NESTED.match(self.text, self.latest_line)
            and not self._is_indented()
        ):
            self.blocks.append(Block(Kind.HEADING, self.start, end, 1 if rule[0] == "=" else 2))
            self.kind = None
        self._close()

    def _is_indented(self) -> bool:
        return bool(_INDENTED_LINES.fullmatch(self.text, self.start, self.end))

    def _begin(self, kind: Kind, start: int, end: int) -> None:
        self._close()
        self.kind, self.start, self.end = kind, start, end

    def _close(self) -> None:
        if self.kind is Kind.PROSE and self._is_indented() and not _NESTED.match(self.text, self.start):
            self.kind = Kind.CODE
        if self.kind is not None and self.end > self.start:
            self.blocks.append(Block(self.kind, self.start, self.end))
        self.kind = None
