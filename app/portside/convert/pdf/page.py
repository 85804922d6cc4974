"""What is on a PDF page. Lengths are points, from the top left corner."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple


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

    def holds(self, other: "Box") -> bool:
        """Whether the other's centre is in here."""
        return self.left <= other.x <= self.right and self.top <= other.y <= self.bottom

    def is_level_with(self, other: "Box") -> bool:
        return abs(self.y - other.y) < 0.55 * max(min(self.height, other.height), 1)

    def shares_columns_with(self, other: "Box") -> bool:
        return self.left < other.right and other.left < self.right


def around(boxes: Iterable[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return Box(min(lefts), min(tops), max(rights), max(bottoms))


@dataclass(slots=True)
class Word:
    text: str
    box: Box


@dataclass(slots=True, eq=False)
class Region:
    """A block as the layout engine sees it."""

    kind: Literal["text", "heading", "table"]
    box: Box
    # Its place in the engine's reading order.
    rank: int
    # Only for a table.
    markdown: str = ""
    columns: int = 0


@dataclass(slots=True, eq=False)
class Run:
    """Text on one line, with no wide gap in it."""

    text: str
    box: Box
    size: float
    bold: bool
    font: str
    # The character codes in the file, one to a character of the text.
    codes: list[int]
    region: Region
    words: list[Word]


@dataclass
class Page:
    number: int
    height: float = 0
    runs: list[Run] = field(default_factory=list)
    # Horizontal and vertical strokes.
    rules: list[Box] = field(default_factory=list)
    links: list[tuple[Box, str]] = field(default_factory=list)
    # The whole page, where only its plain text could be had.
    markdown: str | None = None
    flaw: Literal["scanned", "garbled", "damaged"] | None = None


def rows_of(runs: Iterable[Run]) -> list[list[Run]]:
    """Grouped by line from the top, each line from the left."""
    rows: list[list[Run]] = []
    for run in sorted(runs, key=lambda run: run.box.y):
        if rows and run.box.is_level_with(rows[-1][-1].box) and run.box.y < rows[-1][0].box.bottom + 2:
            rows[-1].append(run)
        else:
            rows.append([run])
    return [sorted(row, key=lambda run: run.box.left) for row in rows]
