"""Reading order: the drawing order, corrected where it contradicts the positions."""

import math
from collections.abc import Iterator
from graphlib import TopologicalSorter
from heapq import heappop, heappush
from itertools import chain, pairwise

from portside.convert.pdf.geometry import union
from portside.convert.pdf.layout.lines import PROSE_CHARS, Line, line_text
from portside.convert.pdf.page import PdfPage, Run, Word, group_lines, grouped
from portside.convert.pdf.text import is_right_to_left

# A page with more blocks is a map or a chart, and stays in drawing order.
MAX_BLOCKS = 300
# The gap between two runs that belong to one phrase.
MIN_PHRASE_GAP_EM, MAX_PHRASE_GAP_EM = -0.3, 0.6
# A form's label and its value are short, and near each other.
MAX_FIELD_WORDS = 4
MAX_FIELD_GAP_EM = 12
# The vertical distance between consecutive runs of a block.
MIN_DROP_EM, MAX_DROP_EM = -0.8, 2.6
MIN_GUTTER_EM = 0.6
MIN_COLUMN_LINES = 5


def ordered_lines(runs: list[Run], tables: list[Line]) -> list[Line]:
    upright = _with_late_runs_reordered([run for run in runs if not run.is_rotated])
    starts = sorted(min(run.order for run in table.runs) for table in tables)
    groups = grouped(upright, lambda group, run: _continues_block(group[-1], run, starts))
    blocks = [[Line(row) for row in group_lines(column)] for group in groups for column in _columns(group)]
    blocks += ([table] for table in tables)
    blocks.sort(key=lambda block: min(run.order for line in block for run in line.runs))
    for n in range(len(blocks) - 1):
        if _is_column_before(blocks[n + 1], blocks[n]):
            blocks[n : n + 2] = blocks[n + 1], blocks[n]
    ordered = blocks if len(blocks) > MAX_BLOCKS else _top_down(blocks)
    return [*chain(*ordered), *(Line([run]) for run in runs if run.is_rotated)]


def formula_lines(page: PdfPage) -> list[Line]:
    """A line for each displayed formula. The page's runs are numbered again, to give each its place in their order."""
    if not page.display_formulas:
        return []
    places, lines = {run: (run.order, 0) for run in page.runs}, []
    for number, (shown, box, follows) in enumerate(page.display_formulas, 1):
        before = max((run.order for run in page.runs if follows and run.box.contains(follows)), default=-1)
        lines.append(Line([Run("", box, 10, False, False, [Word.at("", box)])], shown))
        places[lines[-1].runs[0]] = before, number
    for order, run in enumerate(sorted(places, key=places.__getitem__)):
        run.order = order
    return lines


def _with_late_runs_reordered(runs: list[Run]) -> list[Run]:
    """Moves a word that is drawn after its line, or a form value, next to its left neighbour."""
    for row in group_lines(runs):
        for before, run in pairwise(row):
            gap = (run.box.left - before.box.right) / run.size
            is_value = before.text.endswith(":") and max(len(before.words), len(run.words)) <= MAX_FIELD_WORDS
            if MIN_PHRASE_GAP_EM < gap < MAX_PHRASE_GAP_EM or (is_value and 0 < gap < MAX_FIELD_GAP_EM):
                run.order = before.order
    return sorted(runs, key=lambda run: run.order)


def _continues_block(before: Run, run: Run, tables: list[int]) -> bool:
    """Whether the run is beside or just below the previous one, with no table drawn in between."""
    drop = (run.box.y - before.box.y) / max(run.size, before.size)
    return MIN_DROP_EM < drop < MAX_DROP_EM and not any(before.order < table < run.order for table in tables)


def _columns(runs: list[Run]) -> list[list[Run]]:
    """Splits a block at its gutters. Some programs draw two columns of prose in alternating lines."""
    columns: list[list[Run]] = []
    right = -math.inf
    for run in sorted(runs, key=lambda run: run.box.left):
        if run.box.left > right + MIN_GUTTER_EM * run.size:
            columns.append([])
        columns[-1].append(run)
        right = max(right, run.box.right)
    if len(columns) == 1 or any(run.monospace for run in runs):
        return [runs]
    is_prose = all(sum(len(line_text(row)) > PROSE_CHARS for row in group_lines(column)) > 2 for column in columns)
    return columns[:: -1 if is_right_to_left("".join(run.text for run in runs)) else 1] if is_prose else [runs]


def _is_column_before(block: list[Line], other: list[Line]) -> bool:
    """Whether the two are columns side by side, of which this is read first."""
    is_level = abs(block[0].box.y - other[0].box.y) <= 2 * block[0].size
    if min(len(block), len(other)) < MIN_COLUMN_LINES or not is_level or block[0].size != other[0].size:
        return False
    left, right = (other, block) if is_right_to_left(block[0].text) else (block, other)
    return max(line.box.right for line in left) < min(line.box.left for line in right)


def _top_down(blocks: list[list[Line]]) -> Iterator[list[Line]]:
    """Sorts each block after all blocks above it, so that a footer which is drawn first is read last."""
    boxes = [union(line.box for line in block) for block in blocks]
    sorter = TopologicalSorter[int]()
    for n, box in enumerate(boxes):
        above = (m for m, other in enumerate(boxes) if other.bottom < box.top + 1 and other.y < box.y)
        sorter.add(n, *(m for m in above if boxes[m].overlaps_x(box)))
    sorter.prepare()
    ready: list[int] = []
    while sorter.is_active():
        for n in sorter.get_ready():
            heappush(ready, n)
        sorter.done(n := heappop(ready))
        yield blocks[n]
