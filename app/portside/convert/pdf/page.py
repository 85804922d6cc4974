"""The extracted content of a page. Lengths are in points, or in font sizes where a name ends in _EM."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from portside.convert.pdf.geometry import EMPTY_BOX, Box, union
from portside.convert.pdf.problems import Problem


@dataclass(slots=True)
class Word:
    text: str
    box: Box
    monospace: bool = False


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
    links: list[tuple[Box, str]] = field(default_factory=list)
    # Set when only the page's plain text could be extracted.
    plain_text: str | None = None
    # Reported as warnings. Layout analysis may add to it.
    problems: list[Problem] = field(default_factory=list)


def group_lines(runs: Iterable[Run]) -> list[list[Run]]:
    """Groups runs into lines, top to bottom and left to right."""
    rows: list[list[Run]] = []
    for run in sorted(runs, key=lambda run: run.box.y):
        if rows and run.box.is_on_line_with(rows[-1][-1].box) and run.box.y < rows[-1][0].box.bottom + 2:
            rows[-1].append(run)
        else:
            rows.append([run])
    return [sorted(row, key=lambda run: run.box.left) for row in rows]


def box_of(runs: Iterable[Run]) -> Box:
    return union(run.box for run in runs)
