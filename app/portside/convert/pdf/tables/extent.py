"""The text around the core of a table that belongs to it: labels and a header outside the rules, and last rows."""

from collections.abc import Iterator

from portside.convert.pdf.headings import CAPTION
from portside.convert.pdf.lines import Line
from portside.convert.pdf.page import Box, Run, rows_of
from portside.convert.pdf.paragraphs import is_entry
from portside.convert.pdf.tables.columns import Columns
from portside.convert.pdf.tables.grids import SNAP, Grid
from portside.convert.pdf.tables.header import MAX_HEADER_ROWS, header_length, is_data
from portside.convert.pdf.tables.phrases import box_of, is_figure, phrase_lines

# The widest blank between two rows, and between two lines of a cell.
MAX_ROW_GAP_EM, MAX_WRAP_GAP_EM = 2.2, 0.35
# A name may stick out of the table's side by this much.
MAX_OVERHANG_EM = 5
# The size of a row's type against the table's.
MIN_SIZE, MAX_SIZE = 0.8, 1.22
# This many lines with one cell each may stand between two rows.
MAX_LONE_LINES = 4
MAX_NAME_WORDS = 9
MIN_LABELLED_SHARE = 0.5


def with_labels(core: list[Run], runs: list[Run]) -> list[Run]:
    """Accounts often rule only their figures, and leave the labels to the left of them bare."""
    lines, box = rows_of(core), box_of(core)
    rows = [line[0].box for line in lines if is_figure(line[0].text)]
    left = [run for run in runs if run.box.right < box.left and box.top < run.box.y < box.bottom and not run.is_turned]
    labels = [line for line in rows_of(left) if len(line) == 1 and line[0].text[0].isupper()]
    labelled = sum(any(line[0].box.is_level_with(row) for line in labels) for row in rows)
    return left + core if labelled > MIN_LABELLED_SHARE * len(lines) else core


def with_lines_around(core: list[Run], runs: list[Run], grid: Grid | None, across: list[Box]) -> list[Run]:
    lines = phrase_lines(core, grid.down if grid else ())
    if not lines or len(columns := Columns(lines, header_length(lines, []), grid.down if grid else ())) < 2:
        return core
    box, size = columns.box, lines[-1][0].size
    held = set(core)
    beside = box.grown(size)
    others = [run for run in runs if run not in held and run.box.shares_columns_with(beside) and not run.is_turned]
    above = rows_of(run for run in others if run.box.y < box.top)[::-1]
    below = rows_of(run for run in others if run.box.y > box.bottom)
    if grid:
        # A grid is the whole table, unless it goes around only the header or only the body.
        above = above if is_data(lines[0]) and not lines[0][-1].bold else []
        below = below if len(grid.ys) <= MAX_HEADER_ROWS + 1 and not any(map(is_data, lines)) else []
    rules = [rule.y for rule in across if rule.left < box.left + size and rule.right > box.right - size]
    return [*_taken(above, core, columns, size, rules), *core, *_taken(below, core, columns, size, rules)]


def _taken(lines: list[list[Run]], core: list[Run], columns: Columns, size: float, rules: list[float]) -> list[Run]:
    """`lines` lead away from the core. Those that are in doubt wait for one that surely is a row."""
    taken: list[Run] = []
    waiting: list[list[Run]] = []
    ranks = [run.rank for run in core]
    for line, gap, is_ruled_off in _near(lines, columns.box, size, rules):
        phrases = [phrase for each in phrase_lines(line) for phrase in columns.parted(each)]
        spans = [columns.span(phrase.box) for phrase in phrases]
        filled, is_above = {span[0] for span in spans}, line[0].box.y < columns.box.top
        if _ends_header(line, phrases, spans, gap) if is_above else _ends_body(line, spans, gap):
            break
        is_row = len(filled) >= max(2, len(columns) / (3 if is_above else 2))
        is_in_cell = gap < MAX_WRAP_GAP_EM and not waiting and bool(spans) and all(len(span) == 1 for span in spans)
        # Most programs draw a table cell by cell, so a wrapped line comes before the end of its row.
        is_amid = min(ranks) < line[0].rank < max(ranks)
        is_wrapped = is_in_cell and (is_amid or 0 not in filled or (phrases[0].text[0].islower() and not is_above))
        is_name = is_above and gap < 1 and bool(filled - {0})
        waiting.append(line)
        if is_row or (not is_ruled_off and (is_wrapped or is_name)):
            taken += [run for each in waiting for run in each]
            ranks += [run.rank for run in line]
            waiting = []
        elif len(waiting) > MAX_LONE_LINES or (is_ruled_off and is_above):
            break
    return taken


def _ends_header(line: list[Run], phrases: list[Run], spans: list[range], gap: float) -> bool:
    is_running_header = len(line) == 2 and gap > 1 and is_entry(Line(line))
    is_prose = any(len(phrase.words) > MAX_NAME_WORDS for phrase in phrases)
    return is_running_header or is_prose or any(0 in span and len(span) > 1 for span in spans)


def _ends_body(line: list[Run], spans: list[range], gap: float) -> bool:
    is_next_header = gap > 1 and len(line) > 1 and not is_data(line) and all(run.bold for run in line)
    return is_next_header or (len(spans) > 1 and any(len(span) > 1 for span in spans))


def _near(
    lines: list[list[Run]], table: Box, size: float, rules: list[float]
) -> Iterator[tuple[list[Run], float, bool]]:
    """The lines that are close and alike, each with the blank before it and whether a rule is in that blank."""
    last, room = table, table.grown(MAX_OVERHANG_EM * size + SNAP)
    for line in lines:
        box = box_of(line)
        gap = max(box.top - last.bottom, last.top - box.bottom) / size
        is_alike = MIN_SIZE < max(run.size for run in line) / size < MAX_SIZE and not CAPTION.match(line[0].text)
        if gap > MAX_ROW_GAP_EM or not is_alike or box.left < room.left or box.right > room.right:
            return
        yield (
            line,
            gap,
            any(min(box.bottom, last.bottom) - size / 2 < y < max(box.top, last.top) + size / 2 for y in rules),
        )
        last = box
