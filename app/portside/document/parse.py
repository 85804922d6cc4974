"""Find the structure of Markdown that others wrote, in one pass over its lines. Plain text passes for Markdown."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from typing import Literal
from urllib.parse import urljoin

from portside.document import edit
from portside.document.inline import links_of, plain_cell, plain_text, scan_inline
from portside.document.markdown import destination
from portside.document.model import Document, Span
from portside.document.table import Table, pack

_LINE = re.compile(r"([^\r\n]*)(?:\r\n?|\n|\Z)")
_FRONT_MATTER = re.compile(
    r"(?:---|\+\+\+)[ \t]*\r?\n(?=(?:#.*\n){0,20}[\w\"'-][\w\"' .-]{0,80}[:=])"
    r"(?s:.{0,20000}?)\n(?:---|\+\+\+|\.\.\.)(?=[ \t]*(?:[\r\n]|\Z))"
)
_OPENING = re.compile(
    r" {0,3}(?P<hashes>#{1,6})(?:[ \t].*)?"
    r"|[ \t]*+<!-- (?:page|slide) (?P<page>[0-9]{1,9}) -->[ \t]*"
    r"| {0,3}(?P<rule>=++|-++|\*{3,}+|_{3,}+)[ \t]*"
    r"|[ \t>]*+(?:(?:[-*+]|[0-9]{1,9}[.)]) ++)?(?P<fence>`{3,}+(?!.*`)|~{3,}+(?!.*~))(?P<info>.*)"
    r"|(?P<columns>(?=.*\|)[ \t>]*+\|?(?:[ \t]*+:?-++:?[ \t]*+(?:\||\Z))++[ \t]*)"
)
_NESTED = re.compile(r"[ \t]*+(?:[-*+][ \t]|[0-9]{1,9}[.)][ \t]|[>|])")
_INDENTED_LINES = re.compile(r"(?:(?: {4}|\t)[^\r\n]*+[\r\n]*+)++")
# A longer paragraph above a line of dashes is text above a rule, whatever CommonMark says.
_MAX_UNDERLINED_TITLE = 200
_HASHES = re.compile(r"^#+|(?<=[ \t])#++$")
_HEADING_ID = re.compile(r"(?:^| )\{ ?#[^{}]*+\}\Z")
_COMMENT = re.compile(r"(`[^`\n]{1,500}`)|<!--(?s:.*?)(?:-->|\Z)")
_DATA_URL = re.compile(r"data:[\w/+.;=-]{0,80};base64,[A-Za-z0-9+/=]{40,}+(?:\n[A-Za-z0-9+/=]{40,}+)*+")
_CELL_END = re.compile(r"(?<!\\)\|")

_Kind = Literal["prose", "code", "table"]


def parse(text: str, base_url: str = "") -> Document:
    """The text stays as it is. The spans of its links hold their URLs resolved against `base_url`."""
    scanner = _Scanner(text)
    scanner.scan()
    spans = (_resolved(span, base_url) for span in sorted(scanner.spans, key=lambda span: span.start))
    document = Document(text, tuple(spans), tuple(scanner.tables))
    return document.with_metadata(links=links_of(document))


def parse_embedded(text: str, base_url: str = "") -> Document:
    """A post or a cell, to go among others: without what its site would not show, and with no code block left open."""
    if "<!--" in text:
        code = parse(text).spans_of("code")
        edges = [0, *(edge for span in code for edge in (span.start, span.end)), len(text)]
        pieces = (text[start:end] for start, end in pairwise(edges))
        text = "".join(piece if at % 2 else _COMMENT.sub(r"\1", piece) for at, piece in enumerate(pieces))
    document = parse(without_data_urls(text).replace("\0", "").strip("\r\n").rstrip(), base_url)
    if fence := closing_fence(document):
        document = parse(document.text + fence, base_url)
    # Its relative links would not resolve against the whole text's URL.
    links = (span for span in document.spans_of("link", "image") if document.text[span.start] != "<" and span.value)
    return edit.splice(document, [(span.label_end + 2, span.end - 1, destination(str(span.value))) for span in links])


def without_data_urls(text: str) -> str:
    return _DATA_URL.sub("data:", text)


def closing_fence(document: Document) -> str:
    """What ends a code block that the text leaves open. Without it, the block would swallow any text after it."""
    for span in document.spans_of("code")[-1:]:
        scanner = _Scanner(f"{document.text[span.start :]}\n\nEnd")
        scanner.scan()
        if scanner.spans and scanner.spans[-1].end == len(scanner.text):
            return f"\n{scanner.fence}"
    return ""


def _resolved(span: Span, base_url: str) -> Span:
    if base_url and span.label_end and not str(span.value).startswith(("#", "http://", "https://")):
        with suppress(ValueError):
            return span._replace(value=urljoin(base_url, str(span.value)))
    return span


def _lines(text: str, start: int) -> Iterator[tuple[str, int, int]]:
    return ((found[1], *found.span(1)) for found in _LINE.finditer(text, start))


def _cells(line: str) -> list[str]:
    cells = _CELL_END.split(line.strip().lstrip("> \t").removeprefix("|"))
    return [plain_cell(cell) for cell in (cells if cells[-1] else cells[:-1])]


class _Scanner:
    def __init__(self, text: str) -> None:
        self.text = text
        self.spans: list[Span] = []
        self.tables: list[Table] = []
        self.page: int | None = None
        # The block that is still growing, and where its latest line starts.
        self.kind: _Kind | None = None
        self.start = self.end = self.latest_line = 0
        self.fence = self.language = ""
        self.fence_column = 0
        self.last_comment_end = text.rfind("-->")

    def scan(self) -> None:
        position = int(self.text.startswith("\ufeff"))
        if front_matter := _FRONT_MATTER.match(self.text, position):
            self.spans.append(Span("code", *front_matter.span()))
            position = front_matter.end()
        for line, start, end in _lines(self.text, position):
            if start < position:
                continue
            if self.kind == "code" and not self._turns_page(line):
                self._add_code(line, end)
            elif not line.strip():
                self._close()
            elif opening := _OPENING.fullmatch(line):
                self._open(opening, start, end)
            elif line.lstrip(" ").startswith("<!--") and (closing := self._comment_end(start)) > end:
                # Nothing in a comment is a heading or a link.
                self._close()
                position = closing
            else:
                self._add_text(line, start, end)
        self._close()

    def _comment_end(self, start: int) -> int:
        return self.text.find("-->", start) if start < self.last_comment_end else -1

    def _turns_page(self, line: str) -> bool:
        """A fence left open on one page of a PDF must not swallow the pages after it."""
        return self.page is not None and line in (f"<!-- page {self.page + 1} -->", f"<!-- slide {self.page + 1} -->")

    def _add_code(self, line: str, end: int) -> None:
        if line.strip():
            self.end = end
        column = line.find(self.fence, 0, self.fence_column + 3 + len(self.fence))
        if column >= 0 and not line[:column].strip(" \t>") and not line[column:].rstrip().strip(self.fence[0]):
            self._close()

    def _add_text(self, line: str, start: int, end: int) -> None:
        if self.kind is None or (self.kind == "table" and "|" not in line):
            self._begin("prose", start, end)
        self.latest_line, self.end = start, end

    def _open(self, opening: re.Match[str], start: int, end: int) -> None:
        if opening["fence"]:
            self._begin("code", start, end)
            self.fence, self.fence_column = opening["fence"], opening.start("fence")
            self.language = opening["info"].strip().partition(" ")[0]
        elif opening["columns"]:
            self._add_columns(opening[0], start, end)
        elif opening["rule"]:
            self._add_rule(opening["rule"], end)
        elif opening["hashes"]:
            self._close()
            self._add_heading(start, end, len(opening["hashes"]), _HASHES.sub("", opening[0].strip()))
        else:
            self._close()
            self.page = int(opening["page"])
            self.spans.append(Span("page", start, end, self.page))

    def _add_heading(self, start: int, end: int, level: int, words: str) -> None:
        self.spans.append(Span("heading", start, end, level, title=_HEADING_ID.sub("", plain_text(words))))
        self.spans += scan_inline(self.text, start, end)

    def _add_columns(self, line: str, start: int, end: int) -> None:
        """The `|---|---|` line makes a table's header of the line above it."""
        if self.kind == "prose":
            header = self.latest_line
            self.end = self.start + len(self.text[self.start : header].rstrip("\r\n"))
            self._begin("table", header, end)
        else:
            self._add_text(line, start, end)

    def _add_rule(self, rule: str, end: int) -> None:
        if (
            self.kind == "prose"
            and rule[0] in "=-"
            and rule != "-"
            and self.end - self.start <= _MAX_UNDERLINED_TITLE
            and not _NESTED.match(self.text, self.latest_line)
            and not self._is_indented()
        ):
            self._add_heading(self.start, end, 1 if rule[0] == "=" else 2, self.text[self.start : self.end])
            self.kind = None
        self._close()

    def _is_indented(self) -> bool:
        return bool(_INDENTED_LINES.fullmatch(self.text, self.start, self.end))

    def _begin(self, kind: _Kind, start: int, end: int) -> None:
        self._close()
        self.kind, self.start, self.end = kind, start, end

    def _close(self) -> None:
        if self.kind is None or self.end <= self.start:
            pass
        elif self.kind == "code":
            self.spans.append(Span("code", self.start, self.end, self.language))
        else:
            if self.kind == "table":
                header, _, *body = re.split(r"\r\n?|\n", self.text[self.start : self.end])
                self.tables.append(Table(self.start, self.end, pack(map(_cells, (header, *body))), header_rows=1))
            elif self._is_indented() and not _NESTED.match(self.text, self.start):
                self.spans.append(Span("code", self.start, self.end))
            # Links count in indented code too, since a paragraph deep in a list looks the same.
            self.spans += scan_inline(self.text, self.start, self.end)
        self.kind = None
