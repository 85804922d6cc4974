"""What is on a PDF page. Lengths are points, to the right and downwards; in _EM names, font sizes."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from portside.convert.pdf.flaws import Flaw

# Two boxes are on one line if their middles differ by less than this share of their height.
MAX_LEVEL_SHIFT = 0.55

CJK = re.compile("[\u2e80-\u9fff\uf900-\ufaff\ufe10-\ufe4f\uff00-\uffef]")


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def x(self) -> float:
        return (self.left + self.right) / 2

    @property
    def y(self) -> float:
        return (self.top + self.bottom) / 2

    @property
    def area(self) -> float:
        return self.width * self.height

    def grown(self, margin: float) -> "Box":
        return Box(self.left - margin, self.top - margin, self.right + margin, self.bottom + margin)

    def within(self, window: "Box") -> "Box":
        left, right = (min(max(x, window.left), window.right) for x in (self.left, self.right))
        top, bottom = (min(max(y, window.top), window.bottom) for y in (self.top, self.bottom))
        return Box(left, top, right, bottom)

    def meets(self, other: "Box") -> bool:
        return (
            self.left <= other.right
            and other.left <= self.right
            and self.top <= other.bottom
            and other.top <= self.bottom
        )

    def holds(self, other: "Box") -> bool:
        """Whether the other's centre is in here."""
        return self.left <= other.x <= self.right and self.top <= other.y <= self.bottom

    def is_level_with(self, other: "Box") -> bool:
        return abs(self.y - other.y) < MAX_LEVEL_SHIFT * max(min(self.height, other.height), 1)

    def shares_columns_with(self, other: "Box") -> bool:
        return self.left < other.right and other.left < self.right


NOWHERE = Box(0, 0, 0, 0)


def around(boxes: Iterable[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return Box(min(lefts), min(tops), max(rights), max(bottoms))


def middle_line(box: Box) -> Box:
    return box._replace(top=box.y, bottom=box.y) if box.width > box.height else box._replace(left=box.x, right=box.x)


def mirrored(box: Box) -> Box:
    return Box(box.top, box.left, box.bottom, box.right)


def turned(box: Box, angle: int) -> Box:
    """Where the box is once the page is turned with the clock by so many degrees."""
    if not angle:
        return box
    cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    corners = [(x * cos - y * sin, x * sin + y * cos) for x in (box.left, box.right) for y in (box.top, box.bottom)]
    return around(Box(x, y, x, y) for x, y in corners)


@dataclass(slots=True)
class Word:
    text: str
    box: Box
    # Whether its letters are in a typewriter font.
    typed: bool = False


@dataclass(slots=True, eq=False)
class Run:
    """Text on one line, with no wide gap in it. Its letters are in the order shown, from left to right."""

    text: str
    box: Box
    size: float
    bold: bool
    # In a typewriter font.
    typed: bool
    words: list[Word]
    # Its place in the order of drawing.
    rank: int = 0
    # At an angle to the rest of the page, so that its box only says roughly where it is.
    is_turned: bool = False


@dataclass
class PdfPage:
    """All that the layout needs to know of a page. The runs and the box are enough; the rest helps."""

    number: int
    box: Box = NOWHERE
    runs: list[Run] = field(default_factory=list)
    # Horizontal and vertical strokes.
    rules: list[Box] = field(default_factory=list)
    # The sides of filled shapes, such as shaded cells.
    edges: list[Box] = field(default_factory=list)
    # What figures are made of: rectangles, the boxes around curved or slanted outlines, and pictures.
    boxes: list[Box] = field(default_factory=list)
    curves: list[Box] = field(default_factory=list)
    pictures: list[Box] = field(default_factory=list)
    links: list[tuple[Box, str]] = field(default_factory=list)
    # The whole page, where only its plain text could be had.
    markdown: str | None = None
    # What the reader is to be told. Writing the page may add to it.
    flaws: list[Flaw] = field(default_factory=list)


def rows_of(runs: Iterable[Run]) -> list[list[Run]]:
    """Grouped by line from the top, each line from the left."""
    rows: list[list[Run]] = []
    for run in sorted(runs, key=lambda run: run.box.y):
        if rows and run.box.is_level_with(rows[-1][-1].box) and run.box.y < rows[-1][0].box.bottom + 2:
            rows[-1].append(run)
        else:
            rows.append([run])
    return [sorted(row, key=lambda run: run.box.left) for row in rows]
