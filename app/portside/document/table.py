"""A table's plain cells, packed so that a long sheet is small in the cache and quick to pass between processes."""

import json
import zlib
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterable, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from itertools import zip_longest
from typing import Any, Literal, NamedTuple

Value = Decimal | float | datetime | date | time | timedelta | bool


class Cell(NamedTuple):
    # Never Markdown.
    text: str
    # What the source stores, however it shows it. A number is read back as a Decimal.
    value: Value | None = None
    # The neighbour whose cell covers this place too. It is read back with that cell's text and value.
    merged: Literal["", "left", "up"] = ""
    # How to write it, if not as its escaped text. This is not stored.
    markdown: str | None = None


Row = Sequence[Cell | str]

_CODES = {bool: "b", datetime: "s", date: "d", time: "t", timedelta: "p"}
_READERS: dict[str, Callable[[str], Value | None]] = {
    "": lambda _: None,
    "n": Decimal,
    "b": "True".__eq__,
    "s": datetime.fromisoformat,
    "d": date.fromisoformat,
    "t": time.fromisoformat,
    "p": lambda seconds: timedelta(seconds=float(seconds)),
}


class Table(NamedTuple):
    start: int
    end: int
    # The rows, as `pack` gives them.
    packed: str
    # The source's own, or empty.
    caption: str = ""
    # How many rows the source marks as its header. With 0 it does not say.
    header_rows: int = 0
    # The name of the sheet that this is.
    sheet: str = ""
    # It goes on from the table before, as on the next page, and repeats that one's header.
    continues: bool = False

    def rows(self) -> list[list[Cell]]:
        return [[Cell(cell) if isinstance(cell, str) else _cell(*cell) for cell in row] for row in self._unpacked()]

    def read(self, convert: Callable[[Cell], str]) -> list[list[str]]:
        """The texts, with each cell that has a value or is merged put through `convert`."""
        return [[cell if isinstance(cell, str) else convert(_cell(*cell)) for cell in row] for row in self._unpacked()]

    def texts(self) -> list[list[str]]:
        return [[cell if isinstance(cell, str) else cell[0] for cell in row] for row in self._unpacked()]

    def values(self) -> list[list[Value | None]]:
        return [[None if isinstance(cell, str) else decode_value(cell[1]) for cell in row] for row in self._unpacked()]

    def _unpacked(self) -> list[list[Any]]:
        rows: list[list[Any]] = json.loads(zlib.decompress(b64decode(self.packed)).decode(errors="surrogatepass"))
        for above, row in zip([[], *rows], rows, strict=False):
            for at, cell in enumerate(row):
                if not isinstance(cell, str) and cell[2]:
                    (source,) = (row[at - 1 : at] if cell[2] == "left" else above[at : at + 1]) or [""]
                    cell[:2] = (source, "") if isinstance(source, str) else source[:2]
        return rows


def pack(rows: Iterable[Row]) -> str:
    """Compressed JSON, in base64. A cell is its text, or else its text, its value and what covers it."""
    plain = [[cell if isinstance(cell, str) else _stored(cell) for cell in row] for row in rows]
    data = json.dumps(plain, ensure_ascii=False, separators=(",", ":")).encode(errors="surrogatepass")
    return b64encode(zlib.compress(data, 1)).decode()


def trimmed(rows: Iterable[Row]) -> list[Row]:
    """Without the rows and columns that show nothing."""
    filled = (row for row in rows if any(map(_shows, row)))
    columns = [column for column in zip_longest(*filled, fillvalue="") if any(map(_shows, column))]
    return list(zip(*columns, strict=True))


def _shows(cell: Cell | str) -> bool:
    return bool(cell.strip() if isinstance(cell, str) else cell.text.strip() or cell.markdown)


def _stored(cell: Cell) -> str | tuple[str, str, str]:
    text, value, merged, _ = cell
    if merged:
        return "", "", merged
    if value is None:
        return text
    return text, encode_value(value), ""


def encode_value(value: Value) -> str:
    return f"{_CODES.get(type(value), 'n')}{value.total_seconds() if isinstance(value, timedelta) else value}"


def decode_value(stored: str) -> Value | None:
    return _READERS[stored[:1]](stored[1:])


def _cell(text: str, value: str, merged: Literal["", "left", "up"]) -> Cell:
    return Cell(text, decode_value(value), merged)
