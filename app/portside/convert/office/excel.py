"""What xlsx and xls share: a cell's shown text and typed value, from its stored value and its style."""

import math
from collections.abc import Container, Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import datetime, time

from openpyxl.styles.numbers import BUILTIN_FORMATS, is_date_format, is_timedelta_format
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_excel

from portside.convert.office.number_formats import NumberFormats
from portside.convert.office.sheets import Row, batches, struck, with_references
from portside.document.table import Cell, Value

# Numbers are formatted many at a time.
BATCH_CELLS = 20_000
# openpyxl does not list the built-in formats for dates in East Asia.
_BUILT_IN = BUILTIN_FORMATS | dict.fromkeys([*range(27, 37), *range(50, 59)], "yyyy-mm-dd")

# A cell's content, where a number is still to be formatted, and the index of its style.
Stored = tuple[Cell | str | float, str]


class CellStyles:
    def __init__(self, formats: list[str | int], struck_styles: Container[str], *, since_1904: bool) -> None:
        """`formats` has each style's format code, or the number of one that is built in."""
        self._formats, self._struck = NumberFormats(formats, since_1904=since_1904), struck_styles
        self._epoch = MAC_EPOCH if since_1904 else WINDOWS_EPOCH
        codes = [_BUILT_IN.get(code) if isinstance(code, int) else code for code in formats]
        # The styles that show a date or a time, and whether it is a duration.
        self._dates = {str(at): is_timedelta_format(code) for at, code in enumerate(codes) if is_date_format(code)}

    def apply(self, rows: Iterable[Row[Stored]], references: Mapping[int, dict[int, str]]) -> Iterator[Row[Cell | str]]:
        """`references` are those to the cells' comments, by row and column."""
        for batch in batches(rows, BATCH_CELLS):
            stored = (cell for _, cells in batch for cell in cells.values())
            shown = iter(self._formats.shown([(str(v), style) for v, style in stored if isinstance(v, int | float)]))
            for number, cells in batch:
                row: dict[int, Cell | str] = {}
                for column, (content, style) in cells.items():
                    if isinstance(content, int | float):
                        content = Cell(next(shown), self._value(content, style))
                    if style in self._struck:
                        text, value = (content, None) if isinstance(content, str) else content[:2]
                        content = Cell(struck(text), value)
                    row[column] = content
                for column, marks in references.get(number, {}).items():
                    if column in row:
                        row[column] = with_references(row[column], marks)
                yield number, row

    def _value(self, number: float, style: str) -> Value | None:
        if style in self._dates:
            with suppress(OverflowError, ValueError):
                moment: Value = from_excel(number, self._epoch, timedelta=self._dates[style])
                return moment.date() if isinstance(moment, datetime) and moment.time() == time() else moment
        if isinstance(number, int):
            return number
        # Excel keeps 15 digits, so 0.1 + 0.2 equals 0.3.
        return float(f"{number:.15g}") if math.isfinite(number) else None
