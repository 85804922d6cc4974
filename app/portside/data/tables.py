"""A document's tables as datasets: their names, and their stored form.

A table is stored as CSV, which takes a third of the room of objects that repeat their keys.
"""

import csv
import io
import re
from bisect import bisect_right
from collections import Counter
from itertools import chain, zip_longest
from typing import NamedTuple

from portside.api.errors import TooLargeError
from portside.data.headers import Merged, RawTable, Row, stacked_tables, with_columns
from portside.data.values import TypedText
from portside.document.inline import plain_text
from portside.document.model import Document
from portside.document.table import Cell, Table, decode_value, encode_value

MAX_COLUMNS = 16_384
# A longer paragraph before a table is no caption.
MAX_CAPTION_CHARS = 120
# Padding short rows may add this many empty cells.
MAX_PADDING = 20_000_000
MAX_NOTES = 20

_NUMBERED_CAPTION = re.compile(r"(?:tab(?:le|elle|leau|la|ela|ella|\.)|таблица|表)\s*[A-Z]?[\d.]+", re.IGNORECASE)

# A cell may be as long as the file.
csv.field_size_limit(2**31 - 1)


class TableExtras(NamedTuple):
    """What a table's CSV does not say."""

    # How many of its last rows are totals.
    totals: int = 0
    notes: tuple[str, ...] = ()
    # For a column whose cells do not all show what the sheet stores: its position, and a line for each row.
    values: tuple[tuple[int, str], ...] = ()


class TableRows(list[dict[str, str]]):
    """The rows of a table, and what stands beside them."""

    totals: list[dict[str, str]]
    notes: tuple[str, ...]


def tables_of(document: Document) -> list[RawTable]:
    """Each is named by its sheet, else its caption, else the heading above it."""
    text, found, end = document.text, list[RawTable](), 0
    marks = document.spans_of("heading", "page", "code")
    starts = [span.start for span in marks]
    for table in document.tables:
        rows, earlier = _rows_of(table), marks[: bisect_right(starts, table.start)]
        turns_page = any(span.kind == "page" and span.start >= end for span in earlier[-2:])
        heading = next((span for span in reversed(earlier) if span.kind == "heading"), None)
        goes_on = (table.continues or turns_page) and not (heading and heading.start >= end)
        if goes_on and found and rows[:1] == found[-1].rows[:1]:
            found[-1].rows += rows[1:]
        elif any(map(any, rows)):
            since = max(end, earlier[-1].end if earlier else 0)
            before = plain_text(text[since : table.start].strip().rpartition("\n")[2][:1000])
            after = plain_text(text[table.end : table.end + MAX_CAPTION_CHARS].strip().partition("\n")[0])
            title = heading.title if heading else ""
            name = table.sheet or table.caption or _caption(before, after, found) or title or f"Table {len(found) + 1}"
            found.append(RawTable(name, rows, table.header_rows, f"{title} {before[-200:]}"))
        end = table.end
    if any(table.sheet for table in document.tables):
        return [each for sheet in found for each in stacked_tables(sheet)]
    return list(map(with_columns, found))


def _rows_of(table: Table) -> list[Row]:
    return table.read(_cell)


def _cell(cell: Cell) -> str:
    text, value, merged, _ = cell
    if merged == "left":
        return Merged(text)
    if not text or value is None or isinstance(value, bool | float):
        return text
    # As text, 1.204 could also be a thousand.
    return text if text == str(value) and text[-4:-3] != "." else TypedText.of(text, value)


def _caption(before: str, after: str, earlier: list[RawTable]) -> str:
    """The line before or after a table, if it reads like a caption and is not that of the table before."""
    is_free = not (earlier and earlier[-1].name == before)
    is_label = 0 < len(before) <= MAX_CAPTION_CHARS and not before.endswith((".", ":", "。", "："))
    if is_free and (is_label or _NUMBERED_CAPTION.match(before)):
        return before[:MAX_CAPTION_CHARS]
    return after if _NUMBERED_CAPTION.match(after) else ""


def to_csv(columns: Row, rows: list[Row], totals: list[Row], notes: list[str]) -> tuple[str, TableExtras]:
    body = rows + totals
    width = max(map(len, (columns, *body)))
    if width > MAX_COLUMNS or width * len(body) - sum(map(len, body)) > MAX_PADDING:
        raise TooLargeError(f"The table has over {MAX_COLUMNS:,} columns, or its rows are too uneven. Use fetch.")
    used = [at for at in range(width) if any(row[at] for row in chain([columns], body) if at < len(row))]
    if len(used) < width:
        columns, *body = ([row[at] for at in used if at < len(row)] for row in (columns, *body))
    text = io.StringIO()
    csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_ALL).writerow(_unique(columns, len(used)))
    csv.writer(text, lineterminator="\n").writerows(body)
    values = [
        (at, "\n".join(encode_value(cell.value) if isinstance(cell, TypedText) else "" for cell in cells))
        for at, cells in enumerate(zip_longest(*body) if TypedText in map(type, chain.from_iterable(body)) else ())
        if TypedText in map(type, cells)
    ]
    return text.getvalue(), TableExtras(len(totals), tuple(notes[:MAX_NOTES]), tuple(values))


def from_csv(text: str, extras: TableExtras) -> TableRows:
    reader = csv.reader(io.StringIO(text))
    names = next(reader)
    rows = TableRows(dict(zip_longest(names, row, fillvalue="")) for row in reader)
    for at, lines in extras.values:
        for row, line in zip(rows, lines.split("\n"), strict=False):
            if line:
                row[names[at]] = TypedText.of(row[names[at]], decode_value(line))  # type: ignore[arg-type]
    count = len(rows) - extras.totals
    rows.totals, rows.notes = rows[count:], extras.notes
    del rows[count:]
    return rows


def _unique(header: Row, width: int) -> list[str]:
    names: dict[str, None] = {}
    repeats: Counter[str] = Counter()
    for number, cell in enumerate([*header, *[""] * width][:width], 1):
        name = given = " ".join(cell.split()) or f"Column {number}"
        while name in names:
            repeats[given] += 1
            name = f"{given} {repeats[given] + 1}"
        names[name] = None
    return list(names)
