"""The result of a page's layout analysis: its blocks in reading order, without their runs and words."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from portside.convert.pdf.geometry import EMPTY_BOX, Box
from portside.convert.pdf.problems import Problem


@dataclass(slots=True)
class TableCells:
    rows: list[list[str]]
    # The rows that clearly are a header, and their count with any title among them.
    header: list[list[str]]
    header_rows: int
    width: float
    # Whether no text lies above it, or below it. Such a table may run over a page break.
    starts_page: bool = False
    ends_page: bool = False


@dataclass(slots=True)
class Block:
    """A paragraph, with the box and style of its first line. A table, a figure or code has `content` instead."""

    box: Box
    size: float
    bold: bool
    lines: list[str]
    # Markdown, if it is not a table.
    content: str | TableCells = ""
    # The y of each line that may be a running header or footer, by its index.
    margin_lines: dict[int, int] = field(default_factory=dict)
    # A rotated line and an entry of a table of contents may not.
    may_be_heading: bool = False
    has_wide_gap: bool = False
    # Each word and the URL that it links to, if any does.
    linked_words: Sequence[tuple[str, str]] = ()


@dataclass(slots=True)
class PageLayout:
    number: int
    blocks: list[Block]
    problems: list[Problem]
    box: Box = EMPTY_BOX
    # The number of characters of each font size and boldness.
    styles: Counter[tuple[float, bool]] = field(default_factory=Counter)
