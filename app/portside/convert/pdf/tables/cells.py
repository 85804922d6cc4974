"""Assigns a table's text to cells, by rules where there are any and by gaps elsewhere."""

from bisect import bisect
from itertools import accumulate, chain, groupby, pairwise

from portside.convert.pdf.geometry import Box
from portside.convert.pdf.page import Run
from portside.convert.pdf.tables.columns import Columns, Row, merged, phrases_in
from portside.convert.pdf.tables.edges import SNAP
from portside.convert.pdf.tables.header import header_length, header_rows
from portside.convert.pdf.tables.phrases import phrase_lines
from portside.convert.pdf.tables.rows import RowFinder, has_number
from portside.convert.pdf.tables.table import PdfTable
from portside.convert.pdf.text import BULLET

# The share of the table's width that a rule must cover to end the header, and to separate rows outside a grid.
MIN_FULL_RULE_SHARE, MIN_ROW_RULE_SHARE = 0.93, 0.5
# With this many bands between its rules, a table's body is taken to have a rule under every row.
MIN_RULED_BANDS = 3

# The lines between two rules.
Band = list[list[Run]]


def build_table(runs: list[Run], horizontal: list[Box], vertical: list[Box]) -> PdfTable | None:
    """`horizontal` and `vertical` are the rules in and around the text."""
    if len(lines := phrase_lines(runs, vertical)) < 2:
        return None
    full_levels = _levels(horizontal, lines, MIN_FULL_RULE_SHARE)
    length = header_length(lines, full_levels)
    columns = Columns(lines, length, vertical)
    lines = [columns.split_line(line) for line in lines]
    dividers = [gutter.x for gutter in columns.gutters if gutter.is_ruled]
    levels = _levels(horizontal, lines, MIN_ROW_RULE_SHARE)
    if horizontal and 2 * len(dividers) >= len(columns):
        sides = [min(rule.left for rule in horizontal), *dividers, max(rule.right for rule in horizontal)]
        levels += [rule.y for rule in horizontal if sum(rule.left - SNAP <= x <= rule.right + SNAP for x in sides) > 1]
        rows = _grid_rows(_bands(lines, sorted(levels)), length, columns, horizontal, vertical)
    else:
        body = [[columns.row(line) for line in band] for band in _bands(lines[length:], levels)]
        rows = [*header_rows(lines[:length], columns, horizontal), *chain(*_split_bands(body, columns, is_grid=False))]
    return PdfTable(runs, [row for row in rows if row], columns)


def _levels(horizontal: list[Box], lines: list[list[Run]], share: float) -> list[float]:
    """The y of each rule that covers this share of the text's width."""
    left, right = min(line[0].box.left for line in lines), max(line[-1].box.right for line in lines)
    levels = []
    for y, rules in groupby(sorted(horizontal, key=lambda rule: rule.y), key=lambda rule: rule.y):
        if sum(max(0, min(rule.right, right) - max(rule.left, left)) for rule in rules) >= share * (right - left):
            levels.append(y)
    return levels


def _bands(lines: list[list[Run]], levels: list[float]) -> list[Band]:
    return [list(band) for _, band in groupby(lines, key=lambda line: bisect(levels, line[0].box.y))]


def _grid_rows(
    bands: list[Band], header_lines: int, columns: Columns, horizontal: list[Box], vertical: list[Box]
) -> list[Row]:
    count = sum(end <= header_lines for end in accumulate(map(len, bands)))
    parts = [
        header_rows(band, columns, horizontal)
        if _has_groups(band, columns)
        else [merged(_band_rows(band, columns, vertical))]
        for band in bands[:count]
    ]
    parts += _split_bands([_band_rows(band, columns, vertical) for band in bands[count:]], columns, is_grid=True)
    _merge_downwards(parts, columns, horizontal)
    return list(chain(*parts))


def _has_groups(band: Band, columns: Columns) -> bool:
    """Whether a header spans several headers below it."""
    return any(
        sum(other.box.top > phrase.box.y and columns.span(other.box)[0] in columns.span(phrase.box) for other in line)
        > 1
        and len(columns.span(phrase.box)) > 1
        for phrase in chain(*band)
        for line in band
    )


def _split_bands(bands: list[list[Row]], columns: Columns, *, is_grid: bool) -> list[list[Row]]:
    """Splits each band into rows, unless it is one row with multi-line cells."""
    finder = RowFinder(bands, columns)
    split = [finder.rows(band) for band in bands]
    is_ruled = len(bands) >= MIN_RULED_BANDS and (is_grid or 2 * sum(len(rows) == 1 for rows in split) >= len(bands))

    def are_rows(rows: list[Row]) -> bool:
        filled = [row for row in rows if len(row) > 1]
        with_numbers = [row for row in filled if any(has_number(cell) for n, cell in row.items() if n)]
        if is_ruled:
            return sum(0 in row for row in with_numbers) > 1 and len(with_numbers) == len(filled)
        if is_grid:
            labelled = sum(0 in row and not BULLET.match(row[0][0].text) for row in filled)
            return len(with_numbers) > 1 or (labelled > 1 and len(rows) > 2)
        return len(filled) > 1 or len(bands) == 1

    return [rows if are_rows(rows) else [merged(rows)] for rows in split]


def _band_rows(band: list[list[Run]], columns: Columns, vertical: list[Box]) -> list[Row]:
    """Puts the text of a cell that spans columns in the first of them."""
    lines = [columns.row(line) for line in band]
    y = band[0][0].box.y
    dividers = [rule.x for rule in vertical if rule.top < y < rule.bottom]
    starts = [
        n
        for n, gutter in enumerate(columns.gutters, 1)
        if not gutter.is_ruled or any(abs(divider - gutter.x) <= SNAP for divider in dividers)
    ]
    for first, end in pairwise([0, *starts, len(columns)]):
        if end - first > 1 and all(sum(first <= n < end for n in line) < 2 for line in lines):
            lines = [{first if first <= n < end else n: cell for n, cell in line.items()} for line in lines]
    return lines


def _merge_downwards(bands: list[list[Row]], columns: Columns, horizontal: list[Box]) -> None:
    """Merges cells vertically where the rule between two rows does not cross their column."""
    tops = [_top(band[0]) for band in bands]
    between = [[rule for rule in horizontal if above < rule.y < below] for above, below in pairwise(tops)]
    for column in range(len(columns)):
        x = sum(columns.sides(column)) / 2
        cells = [[bands[0][-1]]]
        for band, rules in zip(bands[1:], between, strict=True):
            if len(band) > 1 or any(rule.left < x < rule.right for rule in rules):
                cells.append([])
            cells[-1].append(band[-1])
        for rows in cells:
            texts = [row[column] for row in rows if column in row]
            # A column may simply have no rules.
            are_separate = len(texts) > 2 and not any(text[0].text[0].islower() for text in texts)
            if texts and not are_separate and sum(map(has_number, texts)) < 2:
                rows[0][column] = [phrase for row in rows for phrase in row.pop(column, [])]


def _top(row: Row) -> float:
    return min(phrase.box.y for phrase in phrases_in(row))
