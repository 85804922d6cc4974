"""A table found on a page."""

from dataclasses import dataclass
from itertools import takewhile

from portside.convert import markdown
from portside.convert.pdf.bidi import is_right_to_left
from portside.convert.pdf.layout.lines import join_lines, line_text
from portside.convert.pdf.page import Run, group_lines
from portside.convert.pdf.tables.columns import Columns, Row, phrases_in
from portside.convert.pdf.tables.header import MAX_HEADER_ROWS, is_data
from portside.convert.pdf.text import is_number

# The parts of a table on two pages differ in width by less than this share.
MAX_WIDTH_CHANGE = 0.2
# This many cells with several numbers each indicate a missed row or column.
MIN_AMBIGUOUS_CELLS = 2


@dataclass
class PdfTable:
    runs: list[Run]
    rows: list[Row]
    columns: Columns

    @property
    def header(self) -> list[Row]:
        """The first rows, if they clearly are a header: bold over regular rows, or words over numbers."""
        lines = [phrases_in(dict(sorted(row.items()))) for row in self.rows[: MAX_HEADER_ROWS + 1]]
        bold = len(list(takewhile(lambda line: all(phrase.bold for phrase in line), lines)))
        worded = len(list(takewhile(lambda line: not is_data(line), lines)))
        count = next((count for count in (bold, worded) if 0 < count < len(lines)), 0)
        return [row for row in self.rows[:count] if row.keys() != {0}]

    @property
    def is_ambiguous(self) -> bool:
        cells = (cell for row in self.rows[1:] for cell in row.values())
        counts = (sum(is_number(p.text) and p.text[0].isdigit() for p in cell) for cell in cells)
        return sum(count > 1 for count in counts) >= MIN_AMBIGUOUS_CELLS

    def continue_from(self, earlier: "PdfTable") -> None:
        """Repeats the header of the previous page's last table, if this one continues it."""
        width, earlier_width = self.columns.box.width, earlier.columns.box.width
        is_alike = len(self.columns) == len(earlier.columns) and abs(width - earlier_width) < MAX_WIDTH_CHANGE * width
        if is_alike and not self.header and self._texts(self.rows[0]) != self._texts(earlier.rows[0]):
            self.rows = earlier.header + self.rows

    def as_markdown(self) -> str:
        step = -1 if is_right_to_left("".join(run.text for run in self.runs)) else 1
        return markdown.table([[markdown.cell(text) for text in self._texts(row)[::step]] for row in self.rows])

    def _texts(self, row: Row) -> list[str]:
        return [join_lines([line_text(line) for line in group_lines(row.get(n, []))]) for n in range(len(self.columns))]
