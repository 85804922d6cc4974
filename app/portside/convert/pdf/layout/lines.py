"""The units of layout: lines of runs, and the blocks that are left once a page is analysed."""

import re
from collections import Counter
from collections.abc import Container, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from portside.convert.pdf.geometry import EMPTY_BOX, Box
from portside.convert.pdf.page import Problem, Run, box_of
from portside.convert.pdf.text import CJK, in_reading_order
from portside.document.table import Row

MIN_SPACE_EM = 0.1
# A line longer than this is prose, not a label.
PROSE_CHARS = 20

_HYPHENATED = re.compile(r"(?<![\w/.-])[^\W\d_]{2,}-$")


@dataclass(slots=True)
class TableCells:
    rows: list[Row]
    # The rows that clearly are a header, and their count with any title among them.
    header: list[Row]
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
    # Where a figure shows text, on the unrotated page.
    text_image: Box | None = None

    def as_body_text(self) -> "Block":
        """For text from an image, whose sizes and places say nothing about the page's headings and margins."""
        return replace(self, may_be_heading=False, margin_lines={})


@dataclass(slots=True)
class PageLayout:
    number: int
    blocks: list[Block]
    problems: list[Problem]
    box: Box = EMPTY_BOX
    # The number of characters of each font size and boldness.
    styles: Counter[tuple[float, bool]] = field(default_factory=Counter)
    # About the number of characters.
    length: int = 0
    inline_formulas: list[str] = field(default_factory=list)
    # The words that have a hyphen in the middle of a line, in lower case.
    compounds: Sequence[str] = ()


@dataclass
class Line:
    """A line of text, or a whole table or code block, which then has `content`."""

    runs: list[Run]
    content: str | TableCells = ""
    # It may be a running header or footer.
    is_in_margin: bool = False
    text_image: Box | None = None

    def __post_init__(self) -> None:
        self.box: Box = box_of(self.runs)
        self.text = "" if self.content else line_text(self.runs)
        longest = max(self.runs, key=lambda run: len(run.text)) if self.runs[1:] else self.runs[0]
        self.size = longest.size
        self.bold = longest.bold and all(run.bold for run in self.runs if any(map(str.isalpha, run.text)))


def line_text(runs: Sequence[Run]) -> str:
    """The text of runs that are given from left to right."""
    if len(runs) == 1:
        return in_reading_order(runs[0].text).replace("~~ ~~", " ")
    texts = [run.text for run in runs]
    for n, (before, run) in enumerate(pairwise(runs), 1):
        if run.box.left - before.box.right > MIN_SPACE_EM * min(run.size, before.size):
            texts[n] = f" {texts[n]}"
    return in_reading_order(" ".join("".join(texts).split())).replace("~~ ~~", " ")


def join_lines(lines: Sequence[str], compounds: Container[str] = ()) -> str:
    """Lines as running text: broken words are made whole, and Chinese and Japanese get no spaces.

    A word keeps its hyphen if it is among the `compounds`, which the document has in the middle of a line.
    """
    pieces = list(lines[:1])
    for before, line in pairwise(lines):
        broken = _HYPHENATED.search(before[-40:]) if before.endswith("-") and line[:1].islower() else None
        if before.endswith("\xad") or (
            broken and (broken[0] + re.split(r"\W", line, maxsplit=1)[0]).lower() not in compounds
        ):
            pieces[-1] = pieces[-1][:-1]
        elif not ((before.endswith("-") and before[-2:-1].isalnum()) or CJK.match(before[-1:]) or CJK.match(line)):
            pieces.append(" ")
        pieces.append(line)
    return "".join(pieces).replace("\xad", "-")
