"""What is on a PDF page. Lengths are points, to the right and downwards; in _EM names, font sizes."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from portside.convert.pdf.geometry import EMPTY_BOX, Box, union
from portside.convert.pdf.problems import Problem


@dataclass(slots=True)
class Word:
    text: str
    box: Box
    # Whether its letters are in a typewriter font.
    monospace: bool = False


@dataclass(slots=True, eq=False)
class Run:
    """Text on one line, with no wide gap in it. Its letters are in the order shown, from left to right."""

    text: str
    box: Box
    size: float
    bold: bool
    # In a typewriter font.
    monospace: bool
    words: list[Word]
    # Its place in the order of drawing.
    order: int = 0
    # At an angle to the rest of the page, so that its box only says roughly where it is.
    is_rotated: bool = False


@dataclass
class PdfPage:
    """All that the layout needs to know of a page. The runs and the box are enough; the rest helps."""

    number: int
    box: Box = EMPTY_BOX
    runs: list[Run] = field(default_factory=list)
    # Horizontal and vertical strokes.
    rules: list[Box] = field(default_factory=list)
    # The sides of filled shapes, such as shaded cells.
    edges: list[Box] = field(default_factory=list)
    # What figures are made of: rectangles, the boxes around curved or slanted outlines, and pictures.
    boxes: list[Box] = field(default_factory=list)
    curves: list[Box] = field(default_factory=list)
    images: list[Box] = field(default_factory=list)
    links: list[tuple[Box, str]] = field(default_factory=list)
    # The whole page, where only its plain text could be had.
    markdown: str | None = None
    # What the reader is to be told. Writing the page may add to it.
    problems: list[Problem] = field(default_factory=list)


def group_lines(runs: Iterable[Run]) -> list[list[Run]]:
    """Grouped by line from the top, each line from the left."""
    rows: list[list[Run]] = []
    for run in sorted(runs, key=lambda run: run.box.y):
        if rows and run.box.is_on_line_with(rows[-1][-1].box) and run.box.y < rows[-1][0].box.bottom + 2:
            rows[-1].append(run)
        else:
            rows.append([run])
    return [sorted(row, key=lambda run: run.box.left) for row in rows]


def box_of(runs: Iterable[Run]) -> Box:
    return union(run.box for run in runs)
