"""Groups lines into rows where no rule separates them: a line either starts a row or holds wrapped text."""

import re
from itertools import accumulate, pairwise

from portside.convert.pdf.layout.code import BLANK_LINE_PITCH_EM
from portside.convert.pdf.page import Run, box_of
from portside.convert.pdf.tables.columns import Columns, Row, merged, phrases_in
from portside.convert.pdf.text import BULLET, is_number

# The line pitch within a cell, and how much more separates two rows.
MIN_PITCH_EM, MAX_PITCH_EM, PADDING_EM = 0.85, 1.45, 0.09
# Ragged text leaves this much of a line unused, besides the next word.
RAGGED_EM = 1.0
# A label has at most so many lines that end early.
MAX_BREAKS = 4

_UNFINISHED = re.compile(r"(?:[,/&–-]|\b(?:of|and|or|for|in|on|to|by|the|with|from|per|at|an?))$")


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
        interleaved = [
            latest[n] > earliest[n + 1] and _pitch(*pair) < BLANK_LINE_PITCH_EM
            for n, pair in enumerate(pairwise(lines))
        ]
        stretches = [lines[:1]]
        for line, is_interleaved in zip(lines[1:], interleaved, strict=True):
            if is_interleaved:
                stretches[-1].append(line)
            else:
                stretches.append([line])
        groups: list[Row] = []
        for stretch in stretches:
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
        continues_text = any(
            full and _continues_text(cell, phrase) for full, (cell, phrase, _) in zip(is_full, shared, strict=True)
        )
        if _stacks_numbers(row, group) or _pitch(row, group) > (
            MAX_PITCH_EM if continues_text and len(group) == 1 else self._tight
        ):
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
            is_wrapped = all(is_full) and (
                has_words or all(_continues_text(cell, phrase) for cell, phrase, _ in shared)
            )
            return is_wrapped or len(group) < len(self._widths)
        if 0 not in group:
            return all(
                full or BULLET.match(phrase.text) for full, (_, phrase, _) in zip(is_full, shared, strict=True)
            ) and (len(group) == 1 or len(group) < len(row) - 1)
        return all(is_full) and self._is_padded


def _fills_line(cell: list[Run], following: Run, width: float) -> bool:
    """Whether the next word would not have fitted on the cell's last line, which may consist of several phrases."""
    line = box_of(phrase for phrase in cell if phrase is cell[-1] or phrase.box.is_on_line_with(cell[-1].box))
    return line.width + following.words[0].box.width + RAGGED_EM * cell[-1].size > width


def _continues_text(cell: list[Run], phrase: Run) -> bool:
    starts_small = phrase.text[0].islower() or phrase.text[0] == "("
    return (starts_small and cell[0].text[0].isupper()) or (
        bool(_UNFINISHED.search(cell[-1].text)) and not is_number(cell[-1].text)
    )


def _stacks_numbers(row: Row, below: Row) -> bool:
    """Whether a number lies under a number, which puts them in different rows."""
    return any(n in row and has_number(row[n]) and has_number(cell) for n, cell in below.items())


def _has_stacked_numbers(lines: list[Row]) -> bool:
    return any(
        _stacks_numbers(row, line)
        for row, line in zip(accumulate(lines, lambda a, b: merged([a, b])), lines[1:], strict=False)
    )


def has_number(cell: list[Run]) -> bool:
    return all(is_number(phrase.text) for phrase in cell)


def _pitch(row: Row, below: Row) -> float:
    first = min((cell[0] for cell in below.values()), key=lambda phrase: phrase.box.y)
    return (first.box.y - max(cell[-1].box.y for cell in row.values())) / first.size
