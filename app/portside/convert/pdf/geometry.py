"""Boxes on a page, in points. x grows to the right and y downwards."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

# Two boxes are on one line if their centres differ by less than this share of their height.
MAX_LINE_SHIFT = 0.55
# A box is compared with only this many of the latest clusters, to bound the time.
MAX_CLUSTERS = 100


@dataclass(slots=True, order=True, unsafe_hash=True, init=False)
class Box:
    """Never changed once made. Its centre and size are stored, since layout reads them thousands of times a page."""

    left: float
    top: float
    right: float
    bottom: float
    x: float
    y: float
    width: float
    height: float

    def __init__(self, left: float, top: float, right: float, bottom: float) -> None:
        self.left, self.top = left, top
        self.right, self.bottom = right, bottom
        self.x, self.y = (left + right) / 2, (top + bottom) / 2
        self.width, self.height = right - left, bottom - top

    def __iter__(self) -> Iterator[float]:
        return iter((self.left, self.top, self.right, self.bottom))

    def __reduce__(self) -> tuple[type["Box"], tuple[float, ...]]:
        return Box, (self.left, self.top, self.right, self.bottom)

    def with_sides(self, **sides: float) -> "Box":
        return Box(**{"left": self.left, "top": self.top, "right": self.right, "bottom": self.bottom} | sides)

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
        shift = abs(self.y - other.y) / MAX_LINE_SHIFT
        return shift < 1 or (shift < self.height and shift < other.height)

    def overlaps_x(self, other: "Box") -> bool:
        return self.left < other.right and other.left < self.right


EMPTY_BOX = Box(0, 0, 0, 0)


def union(boxes: Iterable[Box]) -> Box:
    first, *others = boxes
    if not others:
        return first
    left, top, right, bottom = first.left, first.top, first.right, first.bottom
    for box in others:
        left = box.left if box.left < left else left
        top = box.top if box.top < top else top
        right = box.right if box.right > right else right
        bottom = box.bottom if box.bottom > bottom else bottom
    return Box(left, top, right, bottom)


def center_line(box: Box) -> Box:
    return Box(box.left, box.y, box.right, box.y) if box.width > box.height else Box(box.x, box.top, box.x, box.bottom)


def transposed(box: Box) -> Box:
    return Box(box.top, box.left, box.bottom, box.right)


def rotated(box: Box, angle: int) -> Box:
    """The box after the page is rotated clockwise by `angle` degrees."""
    if not angle:
        return box
    cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    corners = [(x * cos - y * sin, x * sin + y * cos) for x in (box.left, box.right) for y in (box.top, box.bottom)]
    return union(Box(x, y, x, y) for x, y in corners)


def clusters(boxes: list[Box], gap: float) -> list[Box]:
    """Merges boxes that are within `gap` of each other."""
    merged: list[Box] = []
    for box in boxes:
        while near := set(filter(box.expanded(gap).intersects, merged)):
            merged = [other for other in merged if other not in near]
            box = union([box, *near])
        merged = [*merged[-MAX_CLUSTERS:], box]
    return merged
