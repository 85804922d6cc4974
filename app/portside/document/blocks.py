"""A document as a sequence of blocks: those that its spans and tables name, and the paragraphs between them."""

import re
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from portside.document.inline import MAX_TITLE, plain_text
from portside.document.model import Document
from portside.document.table import Table

# The terms of a definition are a heading too, of a level below any that Markdown has.
ENTRY_LEVEL = 7
TERM_SEPARATOR = ", "

# Lines that are neither blank nor a rule.
_LINE = r"(?! {0,3}(?:=++|-++|\*{3,}+|_{3,}+)[ \t]*+(?:[\r\n]|\Z))[^\S\r\n]*+\S[^\r\n]*+"
_PARAGRAPH = re.compile(rf"(?<![^\r\n\ufeff]){_LINE}(?:(?:\r\n?|\n){_LINE})*+")
# The marks of the quotes and lists around a term, or of a code block that holds it.
_BEFORE_TERM = re.compile(r"^(?:[ >]|- |[0-9]+\. )*+(?:```[^`]*$)?")
_REST_OF_LINE = re.compile(r"[^\r\n]*")
_PIPE_TABLE = re.compile(r"[^\r\n]*+[\r\n]++[ \t>|:]*+-[-: \t]*+\|")


class Kind(IntEnum):
    PROSE = 0
    HEADING = 1
    CODE = 2
    TABLE = 3
    MARKER = 4
    RECORDS = 5


class Block(NamedTuple):
    """Whole lines, without the last line break."""

    kind: Kind
    start: int
    end: int
    # A heading's level, a marker's page, or how many rows below a table's rule belong to its header.
    number: int = 0
    # A heading's words, or a definition's terms.
    title: str = ""


def blocks_of(document: Document) -> list[Block]:
    text = document.text
    blocks: list[Block] = []
    at = int(text.startswith("\ufeff"))
    for block in sorted(_named_blocks(document), key=lambda block: (block.start, block.end)):
        if block.start >= at:
            line_start = max(at, text.rfind("\n", at, block.start) + 1, text.rfind("\r", at, block.start) + 1)
            blocks += _paragraphs(text, at, line_start)
            at = line_start
            if block.end > block.start:
                at = rest.end() if (rest := _REST_OF_LINE.match(text, block.end)) else block.end
                blocks.append(block._replace(start=line_start, end=at))
    return [*blocks, *_paragraphs(text, at, len(text))]


def _named_blocks(document: Document) -> Iterator[Block]:
    text = document.text
    for kind, start, end, value, label_end, title in document.spans:
        if kind == "heading":
            yield Block(Kind.HEADING, start, end, int(value), title)
        elif kind == "page":
            yield Block(Kind.MARKER, start, end, int(value))
        elif kind == "code":
            yield Block(Kind.CODE, start, end)
        elif kind == "definition":
            source = text[start:label_end].rstrip()
            terms = TERM_SEPARATOR.join(
                filter(None, (plain_text(_BEFORE_TERM.sub("", line)) for line in source.split("\n")))
            )
            yield Block(Kind.HEADING, start, start + len(source), ENTRY_LEVEL, terms[:MAX_TITLE].rstrip())
            if end < len(text):
                # An empty block ends the paragraph before it.
                yield Block(Kind.PROSE, end, end)
    for table in document.tables:
        # A table's range may also hold titles, or its cells may be written as paragraphs.
        for run in _PARAGRAPH.finditer(text, text.rfind("\n", 0, table.start) + 1, table.end):
            if _PIPE_TABLE.match(run[0]):
                yield Block(Kind.TABLE, *run.span(), _further_header_rows(table, run[0]))


def _further_header_rows(table: Table, source: str) -> int:
    if table.header_rows < 2:
        return 0
    rows = table.texts()
    # A last row with a label alone is the title of the first group of rows, and would mislabel the others.
    last = max((at for at, row in enumerate(rows[: table.header_rows]) if any(row[1:])), default=0)
    # Some converters write all of the header's rows as one.
    joined = len(rows) - source.count("\n")
    return max(last - joined, 0)


def _paragraphs(text: str, start: int, end: int) -> Iterator[Block]:
    return (Block(Kind.PROSE, *found.span()) for found in _PARAGRAPH.finditer(text, start, end))
