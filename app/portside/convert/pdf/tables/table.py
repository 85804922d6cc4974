"""A table found on a page."""

from dataclasses import dataclass
from itertools import takewhile

from portside.convert.pdf.bidi import is_right_to_left
from portside.convert.pdf.layout.blocks import TableCells
from portside.convert.pdf.layout.lines import join_lines, line_text
from portside.convert.pdf.page import Run, group_lines
from portside.convert.pdf.tables.columns import Columns, Row, phrases_in
from portside.convert.pdf.tables.header import MAX_HEADER_ROWS, is_data
from portside.convert.pdf.text import is_number

# This many cells with several numbers each indicate a missed row or column.
MIN_AMBIGUOUS_CELLS = 2


@dataclass
class PdfTable:
    runs: list[Run]
    rows: list[Row]
    columns: Columns

    @property
    def is_ambiguous(self) -> bool:
        cells = (cell for row in self.rows[1:] for cell in row.values())
        counts = (sum(is_number(p.text) and p.text[0].isdigit() for p in cell) for cell in cells)
        return sum(count > 1 for count in counts) >= MIN_AMBIGUOUS_CELLS

    def cells(self) -> TableCells:
        columns = range(len(self.columns))[:: -1 if is_right_to_left("".join(run.text for run in self.runs)) else 1]
        rows = [[_text(row[n]) if n in row else "" for n in columns] for row in self.rows]
        count = self._header_length()
        header = [texts for texts, row in zip(rows[:count], self.rows, strict=False) if row.keys() != {0}]
        return TableCells(rows, header, count if header else 0, self.columns.box.width)

    def _header_length(self) -> int:
        """The first rows count if they clearly are a header: bold over regular rows, or words over numbers."""
        lines = [phrases_in(dict(sorted(row.items()))) for row in self.rows[: MAX_HEADER_ROWS + 1]]
        bold = len(list(takewhile(lambda line: all(phrase.bold for phrase in line), lines)))
        worded = len(list(takewhile(lambda line: not is_data(line), lines)))
        return next((count for count in (bold, worded) if 0 < count < len(lines)), 0)


def _text(cell: list[Run]) -> str:
    return join_lines([line_text(line) for line in group_lines(cell)])
