"""Assigns a table's text to rows and cells, by rules where there are any and by gaps elsewhere."""

import re
from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, compress, groupby, pairwise, takewhile

from portside.convert.pdf.geometry import Box
from portside.convert.pdf.layout.code import BLANK_LINE_PITCH_EM
from portside.convert.pdf.layout.lines import TableCells, join_lines, line_text
from portside.convert.pdf.page import Run, box_of, group_lines, grouped
from portside.convert.pdf.tables.columns import Columns, Row, merged, phrase_lines, phrases_in
from portside.convert.pdf.tables.edges import SNAP
from portside.convert.pdf.tables.header import MAX_HEADER_ROWS, header_length, header_rows, is_data
from portside.convert.pdf.text import BULLET, is_number, is_right_to_left
from portside.document.table import Cell

# This many cells with several numbers each indicate a missed row or column.
MIN_AMBIGUOUS_CELLS = 2
# The share of the table's width that a rule must cover to end the header, and to separate rows outside a grid.
MIN_FULL_RULE_SHARE, MIN_ROW_RULE_SHARE = 0.93, 0.5
# With this many bands between its rules, a table's body is taken to have a rule under every row.
MIN_RULED_BANDS = 3

# The lines between two rules.
Band = list[list[Run]]
# The line pitch within a cell, and how much more separates two rows.
MIN_PITCH_EM, MAX_PITCH_EM, PADDING_EM = 0.85, 1.45, 0.09
# Ragged text leaves this much of a line unused, besides the next word.
RAGGED_EM = 1.0
# A label has at most so many lines that end early.
MAX_BREAKS = 4

# A price, or a number with a comma after its thousands. No cell has one beside another number, other than a note.
_AMOUNT = re.compile(r"(?:[$£¥]\(?[\d,.]+|\(?\d{1,3}(?:,\d{3})+)\)?")
_NUMBER = r"[$£¥]?(?!\(\d\))\(?[\d,.]+\)?"
_AMOUNTS = re.compile(f"{_AMOUNT.pattern}(?: {_NUMBER})+|{_NUMBER}(?: {_AMOUNT.pattern})+")
_UNFINISHED = re.compile(r"(?:[,/&–-]|\b(?:of|and|or|for|in|on|to|by|the|with|from|per|at|an?))$")


@dataclass
class PdfTable:
    runs: list[Run]
    rows: list[Row]
    columns: Columns
    # The rows, by their `id`, and columns of the places that a cell above covers.
    covered: set[tuple[int, int]]

    @property
    def is_ambiguous(self) -> bool:
        cells = (cell for row in self.rows[1:] for cell in row.values())
        counts = (sum(is_number(p.text) and p.text[0].isdigit() for p in cell) for cell in cells)
        texts = (" ".join(p.text for p in cell) for row in self.rows for n, cell in row.items() if n)
        return sum(count > 1 for count in counts) >= MIN_AMBIGUOUS_CELLS or any(map(_AMOUNTS.fullmatch, texts))

    def cells(self) -> TableCells:
        columns = range(len(self.columns))[:: -1 if is_right_to_left("".join(run.text for run in self.runs)) else 1]
        rows: list[Sequence[Cell | str]] = [[self._cell(row, n) for n in columns] for row in self.rows]
        count = self._header_length()
        header = [texts for texts, row in zip(rows[:count], self.rows, strict=False) if row.keys() != {0}]
        return TableCells(rows, header, count if header else 0, self.columns.box.width)

    def _cell(self, row: Row, column: int) -> Cell | str:
        if column in row:
            return join_lines([line_text(line) for line in group_lines(row[column])])
        return Cell("", merged="up") if (id(row), column) in self.covered else ""

    def _header_length(self) -> int:
        """The first rows count if they clearly are a header: bold over regular rows, or words over numbers."""
        lines = [phrases_in(dict(sorted(row.items()))) for row in self.rows[: MAX_HEADER_ROWS + 1]]
        bold = len(list(takewhile(lambda line: all(phrase.bold for phrase in line), lines)))
        worded = len(list(takewhile(lambda line: not is_data(line), lines)))
        return next((count for count in (bold, worded) if 0 < count < len(lines)), 0)


def build_table(runs: list[Run], horizontal: list[Box], vertical: list[Box]) -> PdfTable | None:
    """`horizontal` and `vertical` are the rules in and around the text."""
    if len(lines := phrase_lines(runs, vertical)) < 2:
        return None
    full_levels = _levels(horizontal, lines, MIN_FULL_RULE_SHARE)
    length = header_length(lines, full_levels)
    columns = Columns(lines, length, vertical)
    dividers = [gutter.x for gutter in columns.gutters if gutter.is_ruled]
    is_grid = bool(horizontal) and 2 * len(dividers) >= len(columns)
    columns.separate_numbers(lines[length:])
    lines = [columns.split_line(line) for line in lines]
    levels = _levels(horizontal, lines, MIN_ROW_RULE_SHARE)
    if is_grid:
        sides = [min(rule.left for rule in horizontal), *dividers, max(rule.right for rule in horizontal)]
        levels += [rule.y for rule in horizontal if sum(rule.left - SNAP <= x <= rule.right + SNAP for x in sides) > 1]
        if length and is_data(lines[length]):
            levels.append((lines[length - 1][0].box.y + lines[length][0].box.y) / 2)
        parts = _grid_rows(_bands(lines, sorted(levels)), length, columns, horizontal, vertical)
        covered, rows = set(_merge_downwards(parts, columns, horizontal)), list(chain(*parts))
    else:
        covered = set()
        body = [[columns.row(line) for line in band] for band in _bands(lines[length:], levels)]
        rows = [*header_rows(lines[:length], columns, horizontal), *chain(*_split_bands(body, columns, is_grid=False))]
    return PdfTable(runs, [row for row in rows if row], columns, covered)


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
) -> list[list[Row]]:
    """The rows of each band."""
    count = sum(end <= header_lines for end in accumulate(map(len, bands)))
    parts = [
        header_rows(band, columns, horizontal)
        if _has_groups(band, columns)
        else [merged(_band_rows(band, columns, vertical))]
        for band in bands[:count]
    ]
    return parts + _split_bands([_band_rows(band, columns, vertical) for band in bands[count:]], columns, is_grid=True)


def _has_groups(band: Band, columns: Columns) -> bool:
    """Whether a header spans several headers below it."""
    spans = [(phrase, span) for phrase in chain(*band) if len(span := columns.span(phrase.box)) > 1]
    return any(
        sum(other.box.top > phrase.box.y and columns.span(other.box)[0] in span for other in line) > 1
        for phrase, span in spans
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
            return sum(0 in row for row in with_numbers) > 1 + (len(with_numbers) < len(filled))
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
    is_open = [each.is_ruled and all(abs(x - each.x) > SNAP for x in dividers) for each in columns.gutters]
    starts = [n for n, spanned in enumerate(is_open, 1) if not spanned]
    for first, end in pairwise([0, *starts, len(columns)]):
        if end - first > 1 and all(sum(first <= n < end for n in line) < 2 for line in lines):
            lines = [{first if first <= n < end else n: cell for n, cell in line.items()} for line in lines]
    return lines


def _merge_downwards(bands: list[list[Row]], columns: Columns, horizontal: list[Box]) -> Iterator[tuple[int, int]]:
    """Merges cells that no rule separates into the top one, and yields the places that it then covers."""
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
            are_separate |= sum(map(has_number, texts)) > 1 or any(_AMOUNT.fullmatch(t[0].text) for t in texts[1:])
            if texts and not are_separate:
                rows[0][column] = [phrase for row in rows for phrase in row.pop(column, [])]
                yield from ((id(row), column) for row in rows[1:])
    # Rules may separate only groups of rows, each with one label.
    for band in bands:
        if len(labelled := [row for row in band if 0 in row]) == 1 and len(labelled[0]) > 1:
            band[0][0] = labelled[0].pop(0)
            yield from ((id(row), 0) for row in band[1:])


def _top(row: Row) -> float:
    return min(phrase.box.y for phrase in phrases_in(row))


class RowFinder:
    """Measures the column widths and the row spacing from all lines of a table's body."""

    def __init__(self, bands: list[list[Row]], columns: Columns) -> None:
        self._widths = [0.0] * len(columns)
        for line in (line for band in bands for line in band):
            for column, cell in line.items():
                if len(columns.span(cell[0].box)) == 1:
                    self._widths[column] = max(self._widths[column], cell[-1].box.right - cell[0].box.left)
        self._lines = sum(map(len, bands))
        pairs = [pair for band in bands for pair in pairwise(self._groups(band))]
        pitches = [pitch for band in bands for a, b in pairwise(band) if (pitch := _pitch(a, b)) > MIN_PITCH_EM]
        self._tight = min([MAX_PITCH_EM, *pitches]) + PADDING_EM
        # If the rows are padded, lines that are closer together are in one row.
        between_rows = [_pitch(a, b) for a, b in pairs if _stacks_numbers(a, b)]
        loose = sum(_pitch(a, b) > self._tight for a, b in pairs)
        self._is_padded = min(between_rows) > self._tight if between_rows else loose > max(1, len(pairs) / 4)

    def rows(self, lines: list[Row]) -> list[Row]:
        rows: list[Row] = []
        for group in self._groups(lines):
            if rows and self._continues(rows[-1], group):
                rows[-1] = merged([rows[-1], group])
            else:
                rows.append(group)
        return rows

    def _groups(self, lines: list[Row]) -> list[Row]:
        """Merges lines that overlap or are interleaved in drawing order, since most programs draw cell by cell."""
        orders = [[phrase.order for phrase in phrases_in(line)] for line in lines]
        latest, earliest = list(accumulate(map(max, orders), max)), list(accumulate(map(min, orders[::-1]), min))[::-1]
        joined = grouped(
            range(len(lines)),
            lambda _, n: latest[n - 1] > earliest[n] and _pitch(lines[n - 1], lines[n]) < BLANK_LINE_PITCH_EM,
        )
        groups: list[Row] = []
        for stretch in ([lines[n] for n in numbers] for numbers in joined):
            # A table may also be drawn column by column.
            is_row = len(stretch) < self._lines and not _has_stacked_numbers(stretch) and not self._is_list(stretch)
            for group in [merged(stretch)] if is_row else stretch:
                if groups and _pitch(groups[-1], group) < MIN_PITCH_EM and not _stacks_numbers(groups[-1], group):
                    group = merged([groups.pop(), group])
                groups.append(group)
        return groups

    def _is_list(self, lines: list[Row]) -> bool:
        """Whether the labels of these lines are many short entries, rather than one text that wraps."""
        labels = [line[0] for line in lines if 0 in line]
        return sum(not _fills_line(cell, below[0], self._widths[0]) for cell, below in pairwise(labels)) > MAX_BREAKS

    def _continues(self, row: Row, group: Row) -> bool:
        shared = [(row[n], group[n][0], self._widths[n]) for n in group if n in row]
        is_full = [_fills_line(cell, phrase, width) for cell, phrase, width in shared]
        continues_text = any(_continues_text(cell, phrase) for cell, phrase, _ in compress(shared, is_full))
        max_pitch = MAX_PITCH_EM if continues_text and len(group) == 1 else self._tight
        if _stacks_numbers(row, group) or _pitch(row, group) > max_pitch:
            return False
        # A label continues directly under itself, not after the wrapped lines of another cell.
        if 0 in row and 0 in group and _pitch({0: row[0]}, {0: group[0]}) > BLANK_LINE_PITCH_EM:
            return False
        if any(cell[-1].bold != phrase.bold and phrase.text[0].isalpha() for cell, phrase, _ in shared):
            return False
        if self._is_padded and (len(row) > 1 or 0 not in row):
            return True
        if not shared:
            return self._is_padded or (0 not in group and len(row) > 1)
        if continues_text:
            # A line with text in every column is a row, unless every cell above it had to wrap.
            # A single word always seems to have filled its line, so that needs a further sign.
            has_words = any(len(cell[-1].words) > 1 for cell, _, _ in shared)
            all_continue = has_words or all(_continues_text(cell, phrase) for cell, phrase, _ in shared)
            return (all(is_full) and all_continue) or len(group) < len(self._widths)
        if 0 not in group:
            may_wrap = all(_fills_line(*each) or BULLET.match(each[1].text) for each in shared)
            return may_wrap and (len(group) == 1 or len(group) < len(row) - 1)
        return all(is_full) and self._is_padded


def _fills_line(cell: list[Run], following: Run, width: float) -> bool:
    """Whether the next word would not have fitted on the cell's last line, which may consist of several phrases."""
    line = box_of(phrase for phrase in cell if phrase is cell[-1] or phrase.box.is_on_line_with(cell[-1].box))
    return line.width + following.words[0].box.width + RAGGED_EM * cell[-1].size > width


def _continues_text(cell: list[Run], phrase: Run) -> bool:
    starts_small = phrase.text[0].islower() or phrase.text[0] == "("
    is_unfinished = bool(_UNFINISHED.search(cell[-1].text)) and not is_number(cell[-1].text)
    return (starts_small and cell[0].text[0].isupper()) or is_unfinished


def _stacks_numbers(row: Row, below: Row) -> bool:
    """Whether a number lies under a number, which puts them in different rows."""
    return any(n in row and has_number(row[n]) and has_number(cell) for n, cell in below.items())


def _has_stacked_numbers(lines: list[Row]) -> bool:
    return any(map(_stacks_numbers, accumulate(lines, lambda a, b: merged([a, b])), lines[1:]))


def has_number(cell: list[Run]) -> bool:
    return all(is_number(phrase.text) for phrase in cell)


def _pitch(row: Row, below: Row) -> float:
    first = min((cell[0] for cell in below.values()), key=lambda phrase: phrase.box.y)
    return (first.box.y - max(cell[-1].box.y for cell in row.values())) / first.size
