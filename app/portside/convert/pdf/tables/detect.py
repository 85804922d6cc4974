"""Finds a page's tables: in grids, between horizontal rules, or by alignment alone. Rejects false ones."""

import re
from bisect import bisect
from collections.abc import Iterator
from itertools import groupby, pairwise
from statistics import fmean, median

from portside.convert.pdf.geometry import Box, union
from portside.convert.pdf.layout.code import is_code_line
from portside.convert.pdf.layout.lines import Line, line_text
from portside.convert.pdf.layout.paragraphs import is_toc_entry
from portside.convert.pdf.page import BY_Y, PdfPage, Run, box_of, group_lines
from portside.convert.pdf.tables.alignment import MAX_WRAP_GAP_EM, aligned_regions
from portside.convert.pdf.tables.cells import PdfTable, build_table
from portside.convert.pdf.tables.columns import Columns, find_gutters, is_text_rule, phrase_lines, phrases_in
from portside.convert.pdf.tables.edges import SNAP, Grid, find_grids, find_stacks, merge_edges
from portside.convert.pdf.tables.header import (
    MAX_HEADER_LINES,
    MAX_HEADER_ROWS,
    header_length,
    is_data,
    starts_with_data,
)
from portside.convert.pdf.tables.sections import PROSE_WORDS, is_prose, join_tables, split_tables
from portside.convert.pdf.text import CAPTION, TABLE_CAPTION, is_number

# A chart has grid lines too, but little text between them.
MIN_GRID_FILL = 0.15
# No cell takes more of a table's width.
MAX_CELL_SHARE = 0.85
# A larger gap between two rules separates two tables: when it is empty, and when it holds one title.
MAX_DOUBLE_RULE_GAP, MAX_TITLE_ROW_EM = 20, 3.5
# A title or a note of this many words is not a row, even inside the table's frame.
MIN_NOTE_WORDS = 16
MAX_ROW_GAP_EM = 2.2
# A header may stick out of the table's side by this much.
MAX_OVERHANG_EM = 5
# The font size of a header and of a row, relative to the table's.
MIN_HEADER_SIZE, MIN_SIZE, MAX_SIZE = 0.65, 0.8, 1.22
# This many single-cell lines may lie between two rows.
MAX_LONE_LINES = 4
MAX_HEADER_WORDS = 9
MIN_LABELLED_SHARE = 0.5
# A table with no rule within it has this share of its cells filled, and more if it has few rows.
# Formulas and the labels of a diagram have less.
MIN_FILLED_SHARE = 0.45
FEW_ROWS, MIN_FILLED_SHARE_OF_FEW = 4, 0.72
MIN_MONOSPACE_ROWS = 2
MAX_CAPTION_GAP_EM = 5
# This many lines with this many numbers each are a table, whether or not it was found.
MIN_MISSED = 3

MAX_ADDRESS_LINES = 9

# An email address, or a postcode as in the USA and Australia, Britain and Canada, or continental Europe.
_ADDRESS_END = re.compile(
    r"\w@\w|\b[A-Z]{2,3},? \d{4,5}\b|\b[A-Z]{1,2}\d[A-Z\d]? \d[A-Z][A-Z\d]\b"
    r"|^(?:[A-Z]{1,2}-)?(?!19\d\d |20\d\d )\d\d[\d-] ?\d{1,3} (?:[A-Z]{2} )?[A-ZÀ-Ž][^\W\d]+"
)
_STREET = re.compile(r"^\d{1,5}[a-z]?,? [^\W\d]{3}|[^\W\d]{3}\.?,? \d{1,3}[a-z]?$|\bBox \d")
_SYNTAX = re.compile(r"[{}|\\]|\w\(|^[$#]\s\D|^\w*>|\s(?:=|<-)\s|;$")
# The pieces of tall brackets.
_BRACKET = re.compile("[\u239b-\u23ad\uf8e6-\uf8fe]")


def extract_tables(page: PdfPage, runs: list[Run]) -> tuple[list[PdfTable], list[Run]]:
    """The tables among the page's runs, and the runs that are in none of them."""
    found: list[PdfTable] = []
    free = dict.fromkeys(runs)
    text_rules = [run.box.with_sides(top=run.box.y, bottom=run.box.y) for run in runs if is_text_rule(run)]
    horizontal, vertical = merge_edges(page.rules + page.edges + text_rules)

    def inside(box: Box) -> list[Run]:
        return [run for run in free if box.contains(run.box)]

    def take(core: list[Run], grid: Grid | None = None) -> None:
        if core:
            for runs in split_tables(with_lines_around(with_labels(core, list(free)), list(free), grid, horizontal)):
                add_table(runs, grid)

    def add_table(runs: list[Run], grid: Grid | None) -> None:
        near = box_of(runs).expanded(SNAP)
        rules = grid.horizontal if grid else [rule for rule in horizontal if rule.intersects(near)]
        dividers = grid.vertical if grid else [rule for rule in vertical if rule.intersects(near)]
        table = build_table(runs, rules, dividers)
        if table and not grid and _are_addresses(table):
            _order_by_column(table)
        elif table and is_valid(table, rules, page.runs):
            found.append(table)
            for run in runs:
                del free[run]

    for grid in sorted(find_grids(horizontal, vertical), key=lambda grid: -grid.box.width):
        held = inside(grid.box)
        if len(held) >= MIN_GRID_FILL * (len(grid.xs) - 1) * (len(grid.ys) - 1):
            take(_without_notes(held, grid), grid)
    for stack in sorted(find_stacks(horizontal, [table.columns.box for table in found]), key=lambda s: -s[0].width):
        for box in list(_ruled_regions(stack, list(free))):
            take(inside(box))
    for stretch in sorted(aligned_regions(list(free)), key=len, reverse=True):
        if 2 * len(held := inside(box_of(stretch))) > len(stretch):
            take(held)
    found = join_tables(found, list(free))
    taken = {run for table in found for run in table.runs}
    return found, [run for run in free if run not in taken]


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
    inner = (rule for rule in grid.vertical if grid.xs[1] - SNAP <= rule.x <= grid.xs[-2] + SNAP)
    if any(rule.top < box.y < rule.bottom for rule in inner):
        return False
    lines = group_lines(band)
    is_long = sum(len(run.words) for run in band) >= MIN_NOTE_WORDS and not find_gutters(lines)
    return is_long or bool(CAPTION.match(lines[0][0].text))


def _ruled_regions(stack: list[Box], runs: list[Run]) -> Iterator[Box]:
    """The parts of a stack of rules that no prose or caption interrupts."""
    whole = union(stack)
    runs = sorted((run for run in runs if whole.contains(run.box)), key=BY_Y)
    cuts = pairwise(bisect(runs, rule.y, key=BY_Y) for rule in stack)
    bands = [(union(rules), runs[start:end]) for rules, (start, end) in zip(pairwise(stack), cuts, strict=True)]
    bands = [(box, band) for box, band in bands if band or box.height > MAX_DOUBLE_RULE_GAP]
    for tabular, group in groupby(bands, key=lambda pair: _is_tabular(*pair)):
        stretch = [band for _, band in group]
        held = [run for band in stretch for run in band]
        if tabular and len(stretch) > 1 and len(group_lines(stretch[0])) <= MAX_HEADER_LINES:
            yield box_of(held)


def _is_tabular(room: Box, band: list[Run]) -> bool:
    if not band or any(run.box.left < room.left - run.size or run.box.right > room.right + run.size for run in band):
        return False
    lines = phrase_lines(band)
    if not lines or any(CAPTION.match(line[0].text) and len(line) < 3 for line in lines):
        return not lines
    if any(is_prose(run) and run.box.width > MAX_CELL_SHARE * room.width for run in band) and len(lines) < 4:
        return False
    if 2 * sum(map(is_data, lines)) > len(lines):
        return True
    columns = Columns(lines)
    if len(columns) == 1:
        is_title = sum(len(run.words) for run in band) < PROSE_WORDS or all(run.bold for run in band)
        has_cells = any(len(line) > 1 for line in lines)
        is_header = len(lines) <= MAX_HEADER_LINES and has_cells and not any(map(is_prose, band))
        return is_header or (is_title and len(lines) == 1 and room.height < MAX_TITLE_ROW_EM * band[0].size)
    words = [sum(len(phrase.words) for phrase in row[0]) for row in map(columns.row, lines) if 0 in row]
    return len(columns) > 3 or len(words) < 4 or median(words) < PROSE_WORDS


def with_labels(core: list[Run], runs: list[Run]) -> list[Run]:
    """Adds the row labels to the left. Financial tables often rule only their numbers."""
    lines, box = group_lines(core), box_of(core)
    rows = [line[0].box for line in lines if is_number(line[0].text)]
    left = [run for run in runs if run.box.right < box.left and box.top < run.box.y < box.bottom and not run.is_rotated]
    labels = [line for line in group_lines(left) if len(line) == 1 and line[0].text[0].isupper()]
    labelled = sum(any(line[0].box.is_on_line_with(row) for line in labels) for row in rows)
    return left + core if labelled > MIN_LABELLED_SHARE * len(lines) else core


def with_lines_around(core: list[Run], runs: list[Run], grid: Grid | None, horizontal: list[Box]) -> list[Run]:
    lines = phrase_lines(core, grid.vertical if grid else ())
    if not lines or len(columns := Columns(lines, header_length(lines, []), grid.vertical if grid else ())) < 2:
        return core
    box, size = columns.box, lines[-1][0].size
    held = set(core)
    beside = box.expanded(size)
    others = [run for run in runs if run not in held and run.box.overlaps_x(beside) and not run.is_rotated]
    above = group_lines(run for run in others if run.box.y < box.top)[::-1]
    below = group_lines(run for run in others if run.box.y > box.bottom)
    if grid:
        # A grid is the whole table, unless it encloses only the header or only the body.
        above = above if starts_with_data(lines) and not (len(lines[0]) > 1 and lines[0][-1].bold) else []
        below = below if len(grid.ys) <= MAX_HEADER_ROWS + 1 and not any(map(is_data, lines)) else []
    rules = [rule.y for rule in horizontal if rule.left < box.left + size and rule.right > box.right - size]
    before, after = (_adjacent_rows(side, core, columns, size, rules) for side in (above, below))
    return [*before, *core, *after]


def _adjacent_rows(
    lines: list[list[Run]], core: list[Run], columns: Columns, size: float, rules: list[float]
) -> list[Run]:
    """The runs that extend the table. `lines` lead away from it; uncertain ones count only before a certain row."""
    taken: list[Run] = []
    waiting: list[list[Run]] = []
    orders = [run.order for run in core]
    for line, gap, is_ruled_off in _nearby_lines(lines, columns.box, size, rules):
        phrases = [phrase for each in phrase_lines(line) for phrase in columns.split_line(each)]
        spans = [columns.span(phrase.box) for phrase in phrases]
        filled, is_above = {span[0] for span in spans}, line[0].box.y < columns.box.top
        # Labels and rules may stand between a header and the first numbers.
        is_label = is_above and not taken and all(span == range(1) for span in spans)
        is_label = is_label and starts_with_data(group_lines(core))
        if not is_label and (_ends_header(line, phrases, spans, gap) if is_above else _ends_body(line, spans, gap)):
            break
        is_row = len(filled) >= max(2, len(columns) / (3 if is_above else 2))
        is_in_cell = gap < MAX_WRAP_GAP_EM and not waiting and bool(spans) and all(len(span) == 1 for span in spans)
        # Most programs draw a table cell by cell, so a wrapped line comes before the end of its row.
        is_inside = min(orders) < line[0].order < max(orders)
        is_wrapped = is_in_cell and (is_inside or 0 not in filled or (phrases[0].text[0].islower() and not is_above))
        is_header = is_above and gap < 1 and bool(filled - {0})
        waiting.append(line)
        if is_row or (not is_ruled_off and (is_wrapped or is_header)):
            taken += [run for each in waiting for run in each]
            orders += [run.order for run in line]
            waiting = []
        elif len(waiting) > MAX_LONE_LINES or (is_ruled_off and is_above and not is_label):
            break
    return taken


def _ends_header(line: list[Run], phrases: list[Run], spans: list[range], gap: float) -> bool:
    is_running_header = len(line) == 2 and gap > 1 and is_toc_entry(Line(line))
    is_long = any(len(phrase.words) > MAX_HEADER_WORDS for phrase in phrases[len(phrases) > 2 :])
    return is_running_header or is_long or any(0 in span and len(span) > 1 for span in spans)


def _ends_body(line: list[Run], spans: list[range], gap: float) -> bool:
    is_next_header = gap > 1 and len(line) > 1 and not is_data(line) and all(run.bold for run in line)
    return is_next_header or (len(spans) > 1 and any(len(span) > 1 for span in spans))


def _nearby_lines(
    lines: list[list[Run]], table: Box, size: float, rules: list[float]
) -> Iterator[tuple[list[Run], float, bool]]:
    """Yields the close lines of similar size, each with the gap before it and whether a rule lies in that gap."""
    last, room = table, table.expanded(MAX_OVERHANG_EM * size + SNAP)
    for line in lines:
        box = box_of(line)
        gap = max(box.top - last.bottom, last.top - box.bottom) / size
        smallest = MIN_HEADER_SIZE if box.y < table.top else MIN_SIZE
        is_alike = smallest < max(run.size for run in line) / size < MAX_SIZE and not CAPTION.match(line[0].text)
        if gap > MAX_ROW_GAP_EM or not is_alike or box.left < room.left or box.right > room.right:
            return
        top, bottom = min(box.bottom, last.bottom) - size / 2, max(box.top, last.top) + size / 2
        yield line, gap, any(top < y < bottom for y in rules)
        last = box


def is_valid(table: PdfTable, rules: list[Box], runs: list[Run]) -> bool:
    """`runs` are all those of the page."""
    rows, box = table.rows, table.columns.box
    if len(rows) < 2 or 2 * sum(len(row) > 1 for row in rows) < min(len(rows), FEW_ROWS):
        return False
    is_ruled = any(box.top < rule.y < box.bottom and 2 * rule.width > box.width for rule in rules)
    if 2 * sum(map(is_code_line, lines := group_lines(table.runs))) > len(lines):
        return _is_monospace_table(table, runs, is_ruled=is_ruled)
    if is_ruled:
        return True
    filled = [len(row.keys() | {0}) / len(table.columns) for row in rows if row.keys() != {0}]
    is_sparse = fmean(filled) < (MIN_FILLED_SHARE if len(rows) > FEW_ROWS else MIN_FILLED_SHARE_OF_FEW)
    return not is_sparse and not any(_BRACKET.search(run.text) for run in table.runs)


def _are_addresses(table: PdfTable) -> bool:
    """Whether the columns are addresses side by side. In a table of addresses, one column has one in most rows."""
    if len(table.rows) > MAX_ADDRESS_LINES:
        return False
    columns = [[line_text(row[n]) for row in table.rows if n in row] for n in range(len(table.columns))]
    are_addresses = [
        len(lines) > 2
        and not _ADDRESS_END.search(lines[0])
        and 0 < sum(bool(_ADDRESS_END.search(line)) for line in lines) <= 2
        for lines in columns
    ]
    # An invoice has its number and its date beside the address.
    return all(are_addresses) or (are_addresses[0] and any(_STREET.search(line) for line in columns[0][1:]))


def _order_by_column(table: PdfTable) -> None:
    by_column = sorted(table.runs, key=lambda run: (table.columns.span(run.box)[0], round(run.box.y), run.box.left))
    for run, order in zip(by_column, sorted(run.order for run in table.runs), strict=True):
        run.order = order


def _is_monospace_table(table: PdfTable, runs: list[Run], *, is_ruled: bool) -> bool:
    """Program output is better kept in a code block, so a monospace table needs a rule, a caption or clean data."""
    box = table.columns.box
    if any(_SYNTAX.search(run.text) for run in table.runs):
        return is_ruled and not all(run.monospace for run in table.runs)
    captions = (run for run in runs if TABLE_CAPTION.match(run.text))
    has_caption = any(run.box.intersects(box.expanded(MAX_CAPTION_GAP_EM * run.size)) for run in captions)
    if is_ruled or has_caption or all(phrase.bold for phrase in phrases_in(table.rows[0])):
        return True
    has_code = any(run.monospace and _SYNTAX.search(run.text) for run in runs)
    full = [phrases_in(row) for row in table.rows if len(row.keys() | {0}) == len(table.columns) > 2]
    is_clean = not any(len(p.words) > 1 and all(is_number(w.text) for w in p.words) for row in full for p in row)
    return not has_code and is_clean and sum(map(is_data, full)) >= max(MIN_MONOSPACE_ROWS, len(table.rows) / 2)


def has_missed_table(runs: list[Run]) -> bool:
    """Whether these runs, which are in no table, still hold rows of numbers."""
    lines = group_lines(run for run in runs if not run.monospace)
    counts = (sum(is_number(run.text) and any(map(str.isdigit, run.text)) for run in line) for line in lines)
    return any(is_row and len(list(rows)) >= MIN_MISSED for is_row, rows in groupby(n >= MIN_MISSED for n in counts))
