"""The extracted content of a page. Lengths are in points, or in font sizes where a name ends in _EM."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Literal, NamedTuple, TypeVar

from portside.convert.page_ranges import pages_are
from portside.convert.pdf.geometry import EMPTY_BOX, Box, union

Item = TypeVar("Item")

# Sort keys for runs.
BY_Y, BY_LEFT = attrgetter("box.y"), attrgetter("box.left")
Problem = Literal[
    "scanned", "garbled", "damaged", "hidden", "ambiguous_table", "line_numbers", "unknown_glyphs", "formula"
]

# In a private plane of Unicode.
FIRST_FORMULA_CODE = 0xF0000
VIEW_HINT = 'To see it, fetch with format: "image"'

# OCR writes the warning for a scanned page, which depends on its result.
_WARNINGS: dict[Problem, str] = {
    "garbled": f"set in a font that does not say truly which letters it shows, so the text may be garbled. {VIEW_HINT}",
    "line_numbers": "given without the line numbers in the margin",
    "unknown_glyphs": f"given with \ufffd for each sign that its font does not name. {VIEW_HINT}",
    "formula": f"set with a formula that could not be rebuilt for certain, so its signs are given loose. {VIEW_HINT}",
    "damaged": "damaged and could not be read",
    "hidden": "given without text that a reader cannot see, such as white on white or in tiny type",
    "ambiguous_table": f"set with a table whose cells could not all be told apart. {VIEW_HINT}",
}


class Bookmark(NamedTuple):
    level: int
    title: str


class Word(NamedTuple):
    """A flat tuple, since a page has hundreds of words and the boxes of few are needed."""

    text: str
    left: float
    top: float
    right: float
    bottom: float
    monospace: bool = False

    @classmethod
    def at(cls, text: str, box: Box) -> "Word":
        return cls(text, box.left, box.top, box.right, box.bottom)

    @property
    def box(self) -> Box:
        return Box(self.left, self.top, self.right, self.bottom)


@dataclass(slots=True, eq=False)
class Run:
    """Text on one line with no wide gap in it, in visual order."""

    text: str
    box: Box
    size: float
    bold: bool
    monospace: bool
    words: list[Word]
    # Its index in drawing order.
    order: int = 0
    # At an angle to the rest of the page, so its box is approximate.
    is_rotated: bool = False
    # No gap between its words is wider.
    widest_gap: float = math.inf


class DisplayFormula(NamedTuple):
    markdown: str
    box: Box
    # The box of the character that is drawn before it, if there is one.
    follows: Box | None


@dataclass
class PdfPage:
    """The input to layout analysis. Only the runs and the box are required."""

    number: int
    box: Box = EMPTY_BOX
    runs: list[Run] = field(default_factory=list)
    # Horizontal and vertical lines.
    rules: list[Box] = field(default_factory=list)
    # The sides of filled shapes, such as shaded cells.
    edges: list[Box] = field(default_factory=list)
    # The parts of figures: rectangles, the boxes of curved or slanted outlines, and images.
    boxes: list[Box] = field(default_factory=list)
    curves: list[Box] = field(default_factory=list)
    images: list[Box] = field(default_factory=list)
    # The images that show text, each with its place on the unrotated page.
    text_images: dict[Box, Box] = field(default_factory=dict)
    links: list[tuple[Box, str]] = field(default_factory=list)
    # As Markdown. In the runs, an inline one is the character at its index after `FIRST_FORMULA_CODE`.
    display_formulas: list[DisplayFormula] = field(default_factory=list)
    inline_formulas: list[str] = field(default_factory=list)
    # Set when only the page's plain text could be extracted.
    plain_text: str | None = None
    # Reported as warnings. Layout analysis may add to it.
    problems: list[Problem] = field(default_factory=list)


def grouped(items: Iterable[Item], joins: Callable[[list[Item], Item], bool]) -> list[list[Item]]:
    """Consecutive items in groups. `joins` says whether an item belongs to the group so far."""
    groups: list[list[Item]] = []
    for item in items:
        if groups and joins(groups[-1], item):
            groups[-1].append(item)
        else:
            groups.append([item])
    return groups


def group_lines(runs: Iterable[Run]) -> list[list[Run]]:
    """Groups runs into lines, top to bottom and left to right."""
    lines = grouped(sorted(runs, key=BY_Y), _is_on_line)
    return [sorted(line, key=BY_LEFT) if len(line) > 1 else line for line in lines]


def _is_on_line(line: list[Run], run: Run) -> bool:
    return run.box.y < line[0].box.bottom + 2 and run.box.is_on_line_with(line[-1].box)


def box_of(runs: Iterable[Run]) -> Box:
    return union([run.box for run in runs])


def warnings_for(problems: Mapping[int, list[Problem]]) -> list[str]:
    """`problems` is keyed by page number."""
    pages = {problem: [number for number, own in problems.items() if problem in own] for problem in _WARNINGS}
    return [f"{pages_are(numbers)} {_WARNINGS[problem]}." for problem, numbers in pages.items() if numbers]


def subrun(run: Run, words: list[Word]) -> Run:
    text, box = " ".join([word.text for word in words]), union([word.box for word in words])
    return Run(text, box, run.size, run.bold, run.monospace, words, run.order, run.is_rotated)
