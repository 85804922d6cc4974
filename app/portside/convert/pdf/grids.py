"""Where a page's strokes outline tables."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from portside.convert.pdf.page import Box, around

# Strokes this close meet.
SNAP = 3.0
# A page with more strokes holds a drawing, and is not searched for grids.
MAX_RULES = 600


@dataclass
class Grid:
    across: list[Box]
    down: list[Box]

    def __post_init__(self) -> None:
        self.box = around(self.across + self.down)
        self.xs = _distinct([self.box.left, self.box.right, *(rule.x for rule in self.down)])
        self.ys = _distinct([self.box.top, self.box.bottom, *(rule.y for rule in self.across)])

    def origin(self, row: int, column: int) -> tuple[int, int]:
        """The top left place of the merged cell that covers this place."""
        y = (self.ys[row] + self.ys[row + 1]) / 2
        while column and not any(abs(r.x - self.xs[column]) <= SNAP and r.top <= y <= r.bottom for r in self.down):
            column -= 1
        x = (self.xs[column] + self.xs[column + 1]) / 2
        while row and not any(abs(r.y - self.ys[row]) <= SNAP and r.left <= x <= r.right for r in self.across):
            row -= 1
        return row, column


def outlines(rules: list[Box], edges: list[Box]) -> tuple[list[Grid], list[list[Box]]]:
    """Grids, whose strokes cross; and stacks, which are equally wide horizontal strokes, from the top.

    The edges of shaded cells count for grids only: a stack of stripes would miss a table's first or last row.
    """
    strokes = rules + edges
    across = _joined(rule for rule in strokes if rule.height < 1 < rule.width)
    down = [_mirrored(rule) for rule in _joined(_mirrored(rule) for rule in strokes if rule.width < 1 < rule.height)]
    if len(across) + len(down) > MAX_RULES:
        return [], []
    grids = [grid for grid in _connected(across, down) if len(grid.xs) > 2 and len(grid.ys) > 2]
    stacks: list[list[Box]] = []
    for rule in _joined(rule for rule in rules if rule.height < 1 < rule.width)[:MAX_RULES]:
        if any(
            grid.box.top - SNAP <= rule.y <= grid.box.bottom + SNAP and grid.box.shares_columns_with(rule)
            for grid in grids
        ):
            continue
        for stack in stacks:
            if abs(stack[0].left - rule.left) + abs(stack[0].right - rule.right) <= 2 * SNAP:
                stack.append(rule)
                break
        else:
            stacks.append([rule])
    return grids, [stack for stack in stacks if len(stack) > 2]


def _connected(across: list[Box], down: list[Box]) -> Iterator[Grid]:
    groups: list[tuple[set[Box], list[Box]]] = []
    for rule in down:
        met = {
            other
            for other in across
            if other.left - SNAP <= rule.x <= other.right + SNAP and rule.top - SNAP <= other.y <= rule.bottom + SNAP
        }
        touched = [group for group in groups if group[0] & met]
        groups = [group for group in groups if not group[0] & met]
        if met:
            groups.append((met.union(*(a for a, _ in touched)), [rule, *(r for _, d in touched for r in d)]))
    return (Grid(list(a), d) for a, d in groups)


def _joined(rules: Iterable[Box]) -> list[Box]:
    """Horizontal strokes from the top. Those drawn in pieces, one to a cell, become one."""
    levels: list[list[Box]] = []
    for rule in sorted(rules, key=lambda rule: rule.y):
        if levels and rule.y - levels[-1][0].y <= SNAP / 2:
            levels[-1].append(rule)
        else:
            levels.append([rule])
    joined: list[Box] = []
    for level in levels:
        y = level[0].y
        for rule in sorted(level):
            if joined and joined[-1].top == y and rule.left <= joined[-1].right + SNAP:
                joined[-1] = joined[-1]._replace(right=max(rule.right, joined[-1].right))
            else:
                joined.append(Box(rule.left, y, rule.right, y))
    return [rule for rule in joined if rule.width > 2 * SNAP]


def _mirrored(box: Box) -> Box:
    return Box(box.top, box.left, box.bottom, box.right)


def _distinct(positions: list[float]) -> list[float]:
    kept: list[float] = []
    for position in sorted(positions):
        if not kept or position - kept[-1] > SNAP:
            kept.append(position)
    return kept
