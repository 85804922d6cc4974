"""The tables of a page: in a grid, between horizontal rules, or with no strokes at all."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby, pairwise
from statistics import median

from portside.convert import markdown
from portside.convert.pdf.cells import Row, gutters, header_above, lines_in_columns, merged, rows_from, runs_in, split
from portside.convert.pdf.grids import Grid, outlines
from portside.convert.pdf.lines import PROSE_CHARS, Line, line_text, unwrapped
from portside.convert.pdf.page import Box, Page, Region, Run, around, rows_of

# A chart has grid lines too, but little text between them.
MIN_FILLED_SHARE = 0.15
MAX_HEADER_LINES = 6
# A first column with lines of this many words is a column of prose.
PROSE_WORDS = 7
MAX_LABEL_WORDS = 4


def take_tables(page: Page) -> tuple[list[Line], list[Run]]:
    """The page's tables, and the runs that are in none of them."""
    found: list[Line] = []
    free = dict.fromkeys(page.runs)

    def take(runs: list[Run], rows: list[Row], rendering: str = "") -> None:
        rows = [row for row in rows if row]
        if len(rows) < 2 or 2 * sum(len(row) > 1 for row in rows) < min(len(rows), 4):
            return
        header = {} if rendering else header_above(rows, list(free))
        found.append(Line(runs_in(header) + runs, rendering or _rendered([header, *rows])))
        for run in found[-1].runs:
            del free[run]

    grids, stacks = outlines(page.rules)
    for grid in sorted(grids, key=lambda grid: -grid.box.width):
        runs = [run for run in free if grid.box.holds(run.box)]
        take(runs, _grid_rows(grid, runs))
    for stack in sorted(stacks, key=lambda stack: -stack[0].width):
        for bands in _tabular_stretches(stack, list(free)):
            if all(run in free for band in bands for run in band):
                take([run for band in bands for run in band], _banded_rows(bands))
    for region in dict.fromkeys(run.region for run in page.runs if run.region.kind == "table"):
        if runs := [run for run in free if run.region is region]:
            take(runs, *_unruled(runs, region))
    for runs, edge in _labelled_texts(list(free)):
        lines = lines_in_columns([run for run in runs if run in free], [edge])
        starts = [n for n, line in enumerate(lines) if 0 in line]
        rows = [merged(lines[start:end]) for start, end in pairwise([*starts, len(lines)])]
        take([run for run in runs if run in free], rows)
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
    return rows[:1] + [row for band in rows[1:] for row in _rows_in_band(runs_in(band), edges)]


def _tabular_stretches(stack: list[Box], runs: list[Run]) -> Iterator[list[list[Run]]]:
    """The runs between each two rules, for every stretch of the stack that no prose or caption interrupts."""
    bands = ([run for run in runs if box.holds(run.box)] for box in map(around, pairwise(stack)))
    for tabular, group in groupby(filter(None, bands), key=lambda band: _is_tabular(band, stack[0])):
        stretch = list(group)
        if tabular and len(stretch) > 1 and len(rows_of(stretch[0])) <= MAX_HEADER_LINES:
            yield stretch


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


def _unruled(runs: list[Run], region: Region) -> tuple[list[Row], str]:
    """A table that the engine found; and its own rendering, if it saw more columns and holds just this text."""
    edges = gutters(runs)
    lines = lines_in_columns(runs, edges)
    if len(edges) == 1 and all(_runs_on([line[n] for line in lines if n in line]) for n in (0, 1)):
        return [], ""
    letters = sum(letter.isalnum() for run in runs for letter in run.text)
    is_better = region.columns > len(edges) + 1 and sum(map(str.isalnum, region.markdown)) == letters
    return rows_from(lines, edges), region.markdown if is_better else ""


def _runs_on(column: list[list[Run]]) -> bool:
    """Whether the lines read as one text, such as a paragraph or the caption beside it."""
    texts = [line_text(line) for line in column]
    going_on = sum(text[:1].islower() for text in texts[1:])
    return max(map(len, texts), default=0) > PROSE_CHARS and 2 * going_on >= len(texts) and texts[-1].endswith(".")


def _labelled_texts(runs: list[Run]) -> Iterator[tuple[list[Run], float]]:
    """Short labels, each level with the start of a longer text. The engine would read all the labels first."""
    lines, start = rows_of(runs), 0
    while start < len(lines):
        end, labels = start + 1, 1
        if edges := _label_edge(lines[start]):
            for before, line in pairwise(lines[start:]):
                is_label = bool(other := _label_edge(line)) and abs(other[0] - edges[0]) < 2
                is_close = line[0].box.top - before[0].box.bottom < 2 * line[0].size
                if not is_close or not (is_label or line[0].box.left > edges[0] - 2):
                    break
                end, labels = end + 1, labels + is_label
            if labels > 2 and end - start >= 1.5 * labels:
                yield [run for line in lines[start:end] for run in line], edges[0] - 2
        start = end


def _label_edge(line: list[Run]) -> list[float]:
    label = line[0]
    is_word = sum(map(str.isalpha, label.text)) > 2 and len(label.words) <= MAX_LABEL_WORDS
    return gutters(line)[:1] if is_word and len(line) > 1 and line[1].box.left - label.box.right > label.size else []


def _rendered(rows: list[Row]) -> str:
    width = max(column for row in rows for column in row) + 1
    return markdown.table([[_cell_text(row.get(column, [])) for column in range(width)] for row in rows])


def _cell_text(runs: list[Run]) -> str:
    return markdown.cell(unwrapped([line_text(line) for line in rows_of(runs)]))
