"""Boxes on a page, in points. x grows to the right and y downwards."""

import math
from collections.abc import Iterable
from typing import NamedTuple

# Two boxes are on one line if their centres differ by less than this share of their height.
MAX_LINE_SHIFT = 0.55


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

    def expanded(self, margin: float) -> "Box":
        return Box(self.left - margin, self.top - margin, self.right + margin, self.bottom + margin)

    def clipped(self, window: "Box") -> "Box":
        left, right = (min(max(x, window.left), window.right) for x in (self.left, self.right))
        top, bottom = (min(max(y, window.top), window.bottom) for y in (self.top, self.bottom))
        return Box(left, top, right, bottom)

    def intersects(self, other: "Box") -> bool:
        return (
            self.left <= other.right
            and other.left <= self.right
            and self.top <= other.bottom
            and other.top <= self.bottom
        )

    def contains(self, other: "Box") -> bool:
        """Whether the other's centre is in here."""
        return self.left <= other.x <= self.right and self.top <= other.y <= self.bottom

    def is_on_line_with(self, other: "Box") -> bool:
        return abs(self.y - other.y) < MAX_LINE_SHIFT * max(min(self.height, other.height), 1)

    def overlaps_x(self, other: "Box") -> bool:
        return self.left < other.right and other.left < self.right


EMPTY_BOX = Box(0, 0, 0, 0)


def union(boxes: Iterable[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return Box(min(lefts), min(tops), max(rights), max(bottoms))


def center_line(box: Box) -> Box:
    return box._replace(top=box.y, bottom=box.y) if box.width > box.height else box._replace(left=box.x, right=box.x)


def transposed(box: Box) -> Box:
    return Box(box.top, box.left, box.bottom, box.right)


def rotated(box: Box, angle: int) -> Box:
    """The box after the page is rotated clockwise by `angle` degrees."""
    if not angle:
        return box
    cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    corners = [(x * cos - y * sin, x * sin + y * cos) for x in (box.left, box.right) for y in (box.top, box.bottom)]
    return union(Box(x, y, x, y) for x, y in corners)
