"""The order in which a slide's shapes are read. The file has them in the order of drawing."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from portside.convert.pdf.geometry import Box, transposed

# Text boxes are often drawn larger than their text, so this share of each side may overlap a neighbour.
OVERLAP = 0.15
# Columns whose widths differ by more are labels and their values, which are read row by row.
MAX_COLUMN_RATIO = 1.6
# A slide with more is a diagram, which has no reading order.
MAX_SHAPES = 200


class Shape(NamedTuple):
    box: Box | None
    has_text: bool
    is_title: bool = False


def reading_order(shapes: Sequence[Shape]) -> list[int]:
    """Their indexes: the title, then the text from the top. Any other shape keeps its place after the one before."""
    boxes = {at: _core(shape.box) for at, shape in enumerate(shapes) if shape.box and shape.has_text}
    if len(boxes) > MAX_SHAPES:
        return list(range(len(shapes)))
    titles = [at for at, shape in enumerate(shapes) if shape.is_title]
    ranks = {at: rank for rank, at in enumerate(titles + _xy_cut([at for at in boxes if at not in titles], boxes))}
    for at in range(len(shapes)):
        ranks.setdefault(at, ranks.get(at - 1, len(titles) - 1))
    return sorted(range(len(shapes)), key=lambda at: (ranks[at], at not in boxes and at not in titles))


def _core(box: Box) -> Box:
    x, y = OVERLAP * box.width / 2, OVERLAP * box.height
    return Box(box.left + x, box.top + y, box.right - x, box.bottom - y)


def _xy_cut(indexes: list[int], boxes: dict[int, Box]) -> list[int]:
    rows, columns = _bands(indexes, boxes), _bands(indexes, boxes, across=True)
    if len(rows) < 2 and len(columns) < 2:
        return sorted(indexes, key=lambda at: (boxes[at].top, boxes[at].left))
    if len(columns) < 2:
        # Something spans the columns. The rows between such shapes are kept together, to be cut into columns.
        groups = [rows[0]]
        for row in rows[1:]:
            has_columns = [len(_bands(each, boxes, across=True)) > 1 for each in (groups[-1], groups[-1] + row)]
            groups[-1:] = [groups[-1] + row] if all(has_columns) else [groups[-1], row]
        parts = groups
    else:
        parts = rows if len(rows) > 1 and _reads_across(rows, columns, boxes) else columns
    return [at for part in parts for at in _xy_cut(part, boxes)]


def _reads_across(rows: list[list[int]], columns: list[list[int]], boxes: dict[int, Box]) -> bool:
    """If the author drew whole rows or whole columns in turn, that settles it."""
    if all(len(row) == 1 for row in rows):
        return True
    drawn = sorted(chain(*rows))
    if drawn == [at for column in columns for at in sorted(column)]:
        return False
    widths = [max(boxes[at].width for at in column) for column in columns]
    heights = [box.height for box in map(boxes.__getitem__, drawn)]
    is_grid = max(heights) < MAX_COLUMN_RATIO * min(heights) and drawn == [at for row in rows for at in sorted(row)]
    return is_grid or (max(widths) > MAX_COLUMN_RATIO * min(widths) and min(map(len, rows)) > 1)


def _bands(indexes: list[int], boxes: dict[int, Box], *, across: bool = False) -> list[list[int]]:
    """The groups that blank strips set apart, from the top or from the left."""
    bands: list[list[int]] = []
    end = 0.0
    placed = ((transposed(boxes[at]) if across else boxes[at], at) for at in indexes)
    for box, at in sorted(placed, key=lambda pair: pair[0].top):
        if not bands or box.top > end:
            bands.append([])
            end = box.bottom
        bands[-1].append(at)
        end = max(end, box.bottom)
    return bands
