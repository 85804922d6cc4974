"""The filled areas of a page, to look up which colour a place has."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from portside.convert.pdf.page import Box

Colour = tuple[int, int, int]
WHITE = (255, 255, 255)

# Areas are listed by the horizontal strips of the page that they reach into.
STRIPS = 64
MAX_PER_STRIP = 200
# The colours of a side are compared this far from it, which is more than the seam between two areas.
SIDE_STEP = 0.4


class Area(NamedTuple):
    box: Box
    colour: Colour
    # Its place in the order of drawing.
    rank: int


class Paint:
    def __init__(self, paper: Box) -> None:
        self._paper = Area(paper, WHITE, -1)
        self._strips: dict[int, list[Area]] = defaultdict(list)

    def add(self, area: Area) -> None:
        for strip in range(self._strip(area.box.top), self._strip(area.box.bottom) + 1):
            if len(self._strips[strip]) < MAX_PER_STRIP:
                self._strips[strip].append(area)

    def at(self, x: float, y: float) -> Area:
        """The area that is drawn last over this point."""
        for area in reversed(self._strips[self._strip(y)]):
            left, top, right, bottom = area.box
            if left <= x <= right and top <= y <= bottom:
                return area
        return self._paper

    def visible_sides(self, box: Box) -> Iterator[Box]:
        """Those where the colour changes. Word shades each line of a cell anew, in the colour of the cell."""
        for y in (box.top, box.bottom):
            if self.at(box.x, y - SIDE_STEP).colour != self.at(box.x, y + SIDE_STEP).colour:
                yield box._replace(top=y, bottom=y)
        for x in (box.left, box.right):
            if self.at(x - SIDE_STEP, box.y).colour != self.at(x + SIDE_STEP, box.y).colour:
                yield box._replace(left=x, right=x)

    def colours_beside(self, box: Box, distance: float) -> set[Colour]:
        return {self.at(box.x + step, box.y + step).colour for step in (-distance, distance)}

    def _strip(self, y: float) -> int:
        paper = self._paper.box
        return int(max(0, min(STRIPS, STRIPS * (y - paper.top) / (paper.height or 1))))
