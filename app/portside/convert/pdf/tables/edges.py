"""Merges rules into edges, and groups edges into grids and stacks."""

from collections.abc import Iterable
from dataclasses import dataclass
from operator import attrgetter

from portside.convert.pdf.geometry import Box, transposed, union
from portside.convert.pdf.page import grouped

# Edges this close are treated as touching.
SNAP = 3.0
# A page with more edges holds a drawing, and is not searched for grids.
MAX_RULES = 600


@dataclass
class Grid:
    horizontal: list[Box]
    vertical: list[Box]

    def __post_init__(self) -> None:
        self.box = union(self.horizontal + self.vertical)
        self.xs = distinct([self.box.left, self.box.right, *(rule.x for rule in self.vertical)])
        self.ys = distinct([self.box.top, self.box.bottom, *(rule.y for rule in self.horizontal)])


def merge_edges(strokes: list[Box]) -> tuple[list[Box], list[Box]]:
    """The horizontal edges and the vertical ones."""
    horizontal = _joined(rule for rule in strokes if rule.height < 1 < rule.width)
    vertical = list(map(transposed, _joined(transposed(rule) for rule in strokes if rule.width < 1 < rule.height)))
    return (horizontal, vertical) if len(horizontal) + len(vertical) <= MAX_RULES else ([], [])


def find_stacks(horizontal: list[Box], taken: list[Box]) -> list[list[Box]]:
    """Groups of equally wide horizontal edges, top to bottom."""
    stacks: list[list[Box]] = []
    for rule in horizontal:
        if any(box.expanded(2 * SNAP).intersects(rule) for box in taken):
            continue
        alike = (each for each in stacks if abs(each[0].left - rule.left) + abs(each[0].right - rule.right) <= 2 * SNAP)
        if not (stack := next(alike, [])):
            stacks.append(stack)
        stack.append(rule)
    return [stack for stack in stacks if len(stack) > 2]


def find_grids(horizontal: list[Box], vertical: list[Box]) -> list[Grid]:
    groups: list[tuple[set[Box], list[Box]]] = []
    for rule in vertical:
        level = (other for other in horizontal if rule.top - SNAP <= other.y <= rule.bottom + SNAP)
        met = {other for other in level if other.left - SNAP <= rule.x <= other.right + SNAP}
        touched = [group for group in groups if group[0] & met]
        groups = [group for group in groups if not group[0] & met]
        if met:
            groups.append((met.union(*(a for a, _ in touched)), [rule, *(r for _, d in touched for r in d)]))
    grids = (Grid(list(a), d) for a, d in groups)
    return [grid for grid in grids if len(grid.xs) > 2 and len(grid.ys) > 2]


def _joined(rules: Iterable[Box]) -> list[Box]:
    """Joins collinear horizontal rules, which are often drawn one for each cell. Sorted top to bottom."""
    levels = grouped(sorted(rules, key=attrgetter("y")), lambda level, rule: rule.y - level[0].y <= SNAP / 2)
    joined: list[Box] = []
    for level in levels:
        y, spans = level[0].y, list[list[float]]()
        for rule in sorted(level, key=attrgetter("left")):
            if spans and rule.left <= spans[-1][1] + SNAP:
                spans[-1][1] = max(rule.right, spans[-1][1])
            else:
                spans.append([rule.left, rule.right])
        joined += [Box(left, y, right, y) for left, right in spans if right - left > 2 * SNAP]
    return joined


def distinct(positions: list[float]) -> list[float]:
    return [group[0] for group in grouped(sorted(positions), lambda group, each: each - group[0] <= SNAP)]
