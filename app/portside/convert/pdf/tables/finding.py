"""Where a page's tables are: in a grid, between horizontal rules, or with no strokes at all."""

from collections.abc import Iterator
from itertools import groupby, pairwise
from statistics import median

from portside.convert.pdf.headings import CAPTION
from portside.convert.pdf.page import Box, PdfPage, Run, around, rows_of
from portside.convert.pdf.tables.cells import table_of
from portside.convert.pdf.tables.columns import Columns, blank_strips
from portside.convert.pdf.tables.doubts import is_credible
from portside.convert.pdf.tables.extent import with_labels, with_lines_around
from portside.convert.pdf.tables.grids import SNAP, Grid, grids_of, stacks_of, strokes_of
from portside.convert.pdf.tables.header import MAX_HEADER_LINES, is_data
from portside.convert.pdf.tables.phrases import box_of, is_typed_rule, phrase_lines
from portside.convert.pdf.tables.table import Table
from portside.convert.pdf.tables.unruled import aligned_stretches

# A chart has grid lines too, but little text between them.
MIN_FILLED_SHARE = 0.15
# A line of this many words is prose.
PROSE_WORDS = 7
# No cell takes more of a table's width.
MAX_CELL_SHARE = 0.85
# More room between two rules lies between two tables: with no text in it, and with one title.
MAX_DOUBLE_RULE_GAP, MAX_TITLE_ROW_EM = 20, 3.5
# A title or a note of this many words is no row, though the table's frame goes around it.
MIN_NOTE_WORDS = 16


def take_tables(page: PdfPage, runs: list[Run]) -> tuple[list[Table], list[Run]]:
    """The tables among the page's runs, and the runs that are in none of them."""
    found: list[Table] = []
    free = dict.fromkeys(runs)
    typed_rules = [run.box._replace(top=run.box.y, bottom=run.box.y) for run in runs if is_typed_rule(run)]
    across, down = strokes_of(page.rules + page.edges + typed_rules)

    def inside(box: Box) -> list[Run]:
        return [run for run in free if box.holds(run.box)]

    def take(core: list[Run], grid: Grid | None = None) -> None:
        if not core:
            return
        runs = with_lines_around(with_labels(core, list(free)), list(free), grid, across)
        near = box_of(runs).grown(SNAP)
        rules = grid.across if grid else [rule for rule in across if rule.meets(near)]
        table = table_of(runs, rules, grid.down if grid else [rule for rule in down if rule.meets(near)])
        if table and is_credible(table, rules, page.runs):
            found.append(table)
            for run in runs:
                del free[run]

    for grid in sorted(grids_of(across, down), key=lambda grid: -grid.box.width):
        held = inside(grid.box)
        if len(held) >= MIN_FILLED_SHARE * (len(grid.xs) - 1) * (len(grid.ys) - 1):
            take(_without_notes(held, grid), grid)
    for stack in sorted(stacks_of(across, [table.columns.box for table in found]), key=lambda s: -s[0].width):
        for box in list(_tabular_stretches(stack, list(free))):
            take(inside(box))
    for stretch in sorted(aligned_stretches(list(free)), key=len, reverse=True):
        if 2 * len(held := inside(box_of(stretch))) > len(stretch):
            take(held)
    return found, list(free)


def _without_notes(runs: list[Run], grid: Grid) -> list[Run]:
    bands = [[run for run in runs if top <= run.box.y < bottom] for top, bottom in pairwise(grid.ys)]
    bands = [band for band in bands if band]
    for end in (0, -1):
        while bands and _is_note(bands[end], grid):
            runs = [run for run in runs if run not in bands[end]]
            del bands[end]
    return runs


def _is_note(band: list[Run], grid: Grid) -> bool:
    box = box_of(band)
    if any(rule.top < box.y < rule.bottom and grid.xs[1] - SNAP <= rule.x <= grid.xs[-2] + SNAP for rule in grid.down):
        return False
    lines = rows_of(band)
    is_long = sum(len(run.words) for run in band) >= MIN_NOTE_WORDS and not blank_strips(lines)
    return is_long or bool(CAPTION.match(lines[0][0].text))


def _tabular_stretches(stack: list[Box], runs: list[Run]) -> Iterator[Box]:
    """Each stretch of the stack that no prose or caption interrupts."""
    bands = [(box, [run for run in runs if box.holds(run.box)]) for box in map(around, pairwise(stack))]
    bands = [(box, band) for box, band in bands if band or box.height > MAX_DOUBLE_RULE_GAP]
    for tabular, group in groupby(bands, key=lambda pair: _is_tabular(*pair)):
        stretch = [band for _, band in group]
        held = [run for band in stretch for run in band]
        if tabular and len(stretch) > 1 and len(rows_of(stretch[0])) <= MAX_HEADER_LINES:
            yield box_of(held)


def _is_prose(run: Run) -> bool:
    return len(run.words) >= PROSE_WORDS and 2 * sum(word.text.isalpha() for word in run.words) > len(run.words)


def _is_tabular(room: Box, band: list[Run]) -> bool:
    if not band or any(run.box.left < room.left - run.size or run.box.right > room.right + run.size for run in band):
        return False
    lines = phrase_lines(band)
    if not lines or any(CAPTION.match(line[0].text) and len(line) < 3 for line in lines):
        return not lines
    if any(_is_prose(run) and run.box.width > MAX_CELL_SHARE * room.width for run in band) and len(lines) < 4:
        return False
    if 2 * sum(map(is_data, lines)) > len(lines):
        return True
    columns = Columns(lines)
    if len(columns) == 1:
        is_title = sum(len(run.words) for run in band) < PROSE_WORDS or all(run.bold for run in band)
        has_names = (
            len(lines) <= MAX_HEADER_LINES and any(len(line) > 1 for line in lines) and not any(map(_is_prose, band))
        )
        return has_names or (is_title and len(lines) == 1 and room.height < MAX_TITLE_ROW_EM * band[0].size)
    words = [sum(len(phrase.words) for phrase in row[0]) for row in map(columns.row, lines) if 0 in row]
    return len(columns) > 3 or len(words) < 4 or median(words) < PROSE_WORDS
