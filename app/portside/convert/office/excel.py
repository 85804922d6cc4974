"""What xlsx and xls share: a cell's shown text and typed value, from its stored value and its style."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime, time
from typing import Any, NamedTuple

from openpyxl.styles.numbers import BUILTIN_FORMATS, is_date_format, is_timedelta_format
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_excel

from portside.convert.glyphs import shifted
from portside.convert.office.number_formats import NumberFormats
from portside.convert.office.sheets import CellRange, Row, batches, struck, with_references
from portside.convert.office.visibility import UNKNOWN, WHITE, Paint, is_invisible
from portside.document.table import Cell, Value

# Numbers are formatted many at a time.
BATCH_CELLS = 20_000
_COLOURED = re.compile(r"\[(?:black|blue|cyan|green|magenta|red|yellow|color)", re.IGNORECASE)
# openpyxl does not list the built-in formats for dates in East Asia.
_BUILT_IN: dict[Any, str] = BUILTIN_FORMATS | dict.fromkeys([*range(27, 37), *range(50, 59)], "yyyy-mm-dd")


class Font(NamedTuple):
    size: float | None = None
    paint: Paint | None = None
    is_struck: bool = False
    # 1 if raised, and -1 if lowered.
    position: int = 0


class CellStyle(NamedTuple):
    # The code of its number format, or the number of one that is built in.
    format: str | int = 0
    font: Font = Font()
    fill: Paint = WHITE


# Text in several fonts. None is the cell's own.
RichText = list[tuple[str, Font | None]]
# A cell's content, where a number is still to be formatted, and the index of its style.
Stored = tuple[Cell | str | float | RichText, str]


class CellStyles:
    def __init__(self, styles: list[CellStyle], *, since_1904: bool) -> None:
        self.hidden = 0
        self._styles = {str(at): style for at, style in enumerate(styles)}
        self._formats = NumberFormats([style.format for style in styles], since_1904=since_1904)
        self._epoch = MAC_EPOCH if since_1904 else WINDOWS_EPOCH
        codes = {at: _BUILT_IN.get(style.format, style.format) for at, style in self._styles.items()}
        # The styles that show a date or a time, and whether it is a duration.
        self._dates = {at: is_timedelta_format(str(code)) for at, code in codes.items() if is_date_format(str(code))}
        self._unusual = {
            at for at, (_, font, fill) in self._styles.items() if font.is_struck or is_invisible(*font[:2], fill)
        }

    def apply(
        self, rows: Iterable[Row[Stored]], references: Mapping[int, dict[int, str]], restyled: Sequence[CellRange] = ()
    ) -> Iterator[Row[Cell | str]]:
        """`references` are those to the cells' comments, by row and column. In the `restyled` ranges, a table's style
        or a condition may change the colours."""
        for batch in batches(rows, BATCH_CELLS):
            stored = (cell for _, cells in batch for cell in cells.values())
            shown = iter(self._formats.shown([(str(v), style) for v, style in stored if isinstance(v, int | float)]))
            for number, cells in batch:
                row: dict[int, Cell | str] = {}
                for column, (content, style) in cells.items():
                    if isinstance(content, int | float):
                        content = Cell(next(shown), self._value(content, style))
                    if isinstance(content, list) or style in self._unusual:
                        is_restyled = any(each.holds(number, column) for each in restyled)
                        content = self._styled(content, self._styles.get(style, CellStyle()), is_restyled)
                    if content:
                        row[column] = content
                for column, marks in references.get(number, {}).items():
                    if column in row:
                        row[column] = with_references(row[column], marks)
                yield number, row

    def _styled(self, content: Cell | str | RichText, style: CellStyle, is_restyled: bool) -> Cell | str:
        text, value = (content.text, content.value) if isinstance(content, Cell) else (content, None)
        # A number format may give a colour of its own.
        background = UNKNOWN if is_restyled or _COLOURED.search(str(style.format)) else style.fill
        shown = ""
        for piece, own in [(text, None)] if isinstance(text, str) else text:
            font = own or style.font
            if piece.strip() and is_invisible(font.size, font.paint, background):
                self.hidden += 1
                continue
            piece = shifted(piece, raised=own.position > 0) if own and own.position else piece
            shown += struck(piece) if font.is_struck else piece
        return shown.strip() and Cell(shown.strip(), value)

    def _value(self, number: float, style: str) -> Value | None:
        if style in self._dates:
            with suppress(OverflowError, ValueError):
                moment: Value = from_excel(number, self._epoch, timedelta=self._dates[style])
                return moment.date() if isinstance(moment, datetime) and moment.time() == time() else moment
        if isinstance(number, int):
            return number
        # Excel keeps 15 digits, so 0.1 + 0.2 equals 0.3.
        return float(f"{number:.15g}") if math.isfinite(number) else None
