"""The tables of a page: in a grid, between horizontal rules, or with no strokes at all."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby, pairwise
from statistics import median

from portside.convert import markdown
from portside.convert.pdf.bidi import is_right_to_left
from portside.convert.pdf.cells import (
    Row,
    gutters,
    header_above,
    is_figure,
    lines_in_columns,
    merged,
    rows_from,
    runs_in,
    split,
)
from portside.convert.pdf.grids import Grid, outlines
from portside.convert.pdf.lines import Line, line_text, unwrapped
from portside.convert.pdf.page import Box, PdfPage, Run, around, rows_of
from portside.convert.pdf.unruled import aligned_stretches, is_code

# A chart has grid lines too, but little text between them.
MIN_FILLED_SHARE = 0.15
MAX_HEADER_LINES = 6
# A first column with lines of this many words is a column of prose.
PROSE_WORDS = 7
MAX_LAST_ROW_DROP_EM = 2.2


def take_tables(page: PdfPage) -> tuple[list[Line], list[Run]]:
    """The page's tables, and the runs that are in none of them."""
    found: list[Line] = []
    free = dict.fromkeys(page.runs)

    def take(runs: list[Run], rows: list[Row]) -> None:
        rows = [row for row in rows if row]
        if len(rows) < 2 or 2 * sum(len(row) > 1 for row in rows) < min(len(rows), 4):
            return
        header = header_above(rows, list(free))
        found.append(Line(runs_in(header) + runs, _rendered([header, *rows])))
        for run in found[-1].runs:
            del free[run]

    grids, stacks = outlines(page.rules, page.edges)
    for grid in sorted(grids, key=lambda grid: -grid.box.width):
        runs = [run for run in free if grid.box.holds(run.box)]
        take(runs, _grid_rows(grid, runs))
    for stack in sorted(stacks, key=lambda stack: -stack[0].width):
        for bands in _tabular_stretches(stack, list(free)):
            runs = [run for band in bands for run in band]
            if all(run in free for run in runs) and not is_code(runs):
                bands += filter(None, [_last_row(runs, stack[0], list(free))])
                take([run for band in bands for run in band], _banded_rows(bands))
    for runs in list(aligned_stretches(list(free))):
        if all(run in free for run in runs):
            edges = gutters(runs)
            take(runs, rows_from(lines_in_columns(runs, edges), edges))
    return found, list(free)


def _grid_rows(grid: Grid, runs: list[Run]) -> list[Row]:
    edges, levels = grid.xs[1:-1], grid.ys[1:-1]
    rows: list[Row] = [defaultdict(list) for _ in range(len(levels) + 1)]
    for run in runs:
        for place, piece in split(run, edges):
            row, column = grid.origin(bisect(levels, run.box.y), place)
            rows[row][column].append(piece)
    if sum(map(len, rows)) < MIN_FILLED_SHARE * len(rows) * (len(edges) + 1):
        return []
    if len(rows) > 3:
        return rows
    # Invoices and papers often rule their columns, header and total, but not each row.
    for n in reversed(range(1, len(rows))):
        parts = _rows_in_band(runs_in(rows[n]), edges)
        if len(parts) > 3 or all(any(map(is_figure, part.values())) for part in parts):
            rows[n : n + 1] = parts
    return rows


def _tabular_stretches(stack: list[Box], runs: list[Run]) -> Iterator[list[list[Run]]]:
    """The runs between each two rules, for every stretch of the stack that no prose or caption interrupts."""
    bands = ([run for run in runs if box.holds(run.box)] for box in map(around, pairwise(stack)))
    for tabular, group in groupby(filter(None, bands), key=lambda band: _is_tabular(band, stack[0])):
        stretch = list(group)
        if tabular and len(stretch) > 1 and len(rows_of(stretch[0])) <= MAX_HEADER_LINES:
            yield stretch


def _last_row(table: list[Run], rule: Box, others: list[Run]) -> list[Run]:
    """Where rules only run between the rows, the last row lies below them all."""
    bottom = max(run.box.bottom for run in table)
    below = [
        run
        for run in others
        if bottom < run.box.y < bottom + MAX_LAST_ROW_DROP_EM * run.size and run.box.shares_columns_with(rule)
    ]
    line, edges = next(iter(rows_of(below)), []), gutters(table)
    fits = len(line) > max(len(edges), 1) and all(len(split(run, edges)) == 1 for run in line)
    return line if fits else []


def _is_tabular(band: list[Run], rule: Box) -> bool:
    if any(run.box.left < rule.left - run.size or run.box.right > rule.right + run.size for run in band):
        return False
    lines, edges = rows_of(band), gutters(band)
    if len(lines) == 1:
        return bool(edges) or sum(len(run.words) for run in band) < PROSE_WORDS or all(run.bold for run in band)
    if not edges:
        return len(lines) <= 3 and any(gutters(line) for line in lines)
    words = [sum(len(run.words) for run in line[0]) for line in lines_in_columns(band, edges) if 0 in line]
    return len(edges) > 2 or len(words) < 4 or median(words) < PROSE_WORDS


def _banded_rows(bands: list[list[Run]]) -> list[Row]:
    header, *body = bands
    below = [run for band in body for run in band]
    edges = max(gutters(header + below), gutters(below), key=len)
    lines = lines_in_columns(header, edges)
    # A header is one row, unless it has a cell that spans the columns of those below.
    spanning = [n for n, line in enumerate(lines, 1) if any(len(split(run, edges)) > 1 for run in runs_in(line))]
    rows = [merged(lines[start:end]) for start, end in pairwise([0, *spanning[-1:], len(lines)])]
    if len(body) == 1:
        return rows + rows_from(lines_in_columns(body[0], edges), edges)
    return rows + [row for band in body for row in _rows_in_band(band, edges)]


def _rows_in_band(band: list[Run], edges: list[float]) -> list[Row]:
    """What lies between two rules is one row, unless it falls into several that each stand on their own."""
    rows = rows_from(lines_in_columns(band, edges), edges)
    return rows if sum(len(row) > 1 for row in rows) > 1 else [merged(rows)]


def _rendered(rows: list[Row]) -> str:
    width = max(column for row in rows for column in row) + 1
    step = -1 if is_right_to_left("".join(run.text for row in rows for run in runs_in(row))) else 1
    return markdown.table([[_cell_text(row.get(column, [])) for column in range(width)[::step]] for row in rows])


def _cell_text(runs: list[Run]) -> str:
    return markdown.cell(unwrapped([line_text(line) for line in rows_of(runs)]))
