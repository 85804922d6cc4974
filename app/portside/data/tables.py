"""Tables as datasets: their names, their headers and their stored form.

A table is stored as CSV, which takes a third of the room of objects that repeat their keys.
"""

import csv
import io
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import zip_longest

from portside.api.errors import TooLargeError
from portside.data.values import cut
from portside.document.inline import plain_text
from portside.document.model import Document

# The header is looked for among this many rows, and the table's width is judged from this many.
MAX_TITLE_ROWS, SAMPLE_ROWS = 10, 50
MAX_COLUMNS = 16_384
# A longer paragraph before a table is no caption.
MAX_CAPTION_CHARS = 120
# Padding short rows may add this many empty cells.
MAX_PADDING = 20_000_000

_FIGURE = re.compile(r"[-+−(]?\W?\d[\d.,:/ -]*\W?")
_TOTAL = re.compile(r"(?:(?:grand )?total[es]?|summ?e?|gesamt|итого|[合总總][计計]):?", re.IGNORECASE)
_NUMBERED_CAPTION = re.compile(r"(?:tab(?:le|elle|leau|la|ela|ella|\.)|таблица|表)\s*[A-Z]?[\d.]+", re.IGNORECASE)
_YEAR = re.compile(r"(?:19|20)\d\d")

# A cell may be as long as the file.
csv.field_size_limit(2**31 - 1)


@dataclass
class RawTable:
    name: str
    rows: list[list[str]]
    # Other words by which `api` finds it, such as the heading above it.
    about: str = ""
    # Warnings that every reply about it repeats.
    notes: list[str] = field(default_factory=list)


def tables_of(document: Document) -> list[RawTable]:
    """Each is named by its sheet, else its caption, else the heading above it."""
    text, found, end = document.text, list[RawTable](), 0
    marks = document.spans_of("heading", "page", "code")
    starts = [span.start for span in marks]
    for table in document.tables:
        rows, earlier = table.texts(), marks[: bisect_right(starts, table.start)]
        turns_page = any(span.kind == "page" and span.start >= end for span in earlier[-2:])
        heading = next((span for span in reversed(earlier) if span.kind == "heading"), None)
        same_header = found and rows[0][: len(found[-1].rows[0])] == found[-1].rows[0]
        if (table.continues or turns_page) and same_header and not (heading and heading.start >= end):
            found[-1].rows[0] = rows[0]
            found[-1].rows += rows[1:]
        else:
            since = max(end, earlier[-1].end if earlier else 0)
            before = plain_text(text[since : table.start].strip().rpartition("\n")[2][:1000])
            after = plain_text(text[table.end : table.end + MAX_CAPTION_CHARS].strip().partition("\n")[0])
            title = heading.title if heading else ""
            caption = table.sheet or table.caption or _caption(before, after, found)
            found.append(RawTable(caption or title or f"Table {len(found) + 1}", rows, f"{title} {before[-200:]}"))
        end = table.end
    is_workbook = any(table.sheet for table in document.tables)
    return [without_titles(table) for table in found] if is_workbook else found


def _caption(before: str, after: str, earlier: list[RawTable]) -> str:
    """The line before or after a table, if it reads like a caption and is not that of the table before."""
    is_free = not (earlier and earlier[-1].name == before)
    is_label = 0 < len(before) <= MAX_CAPTION_CHARS and not before.endswith((".", ":", "。", "："))
    if is_free and (is_label or _NUMBERED_CAPTION.match(before)):
        return before[:MAX_CAPTION_CHARS]
    return after if _NUMBERED_CAPTION.match(after) else ""


def without_titles(table: RawTable) -> RawTable:
    """For a file or a sheet, where the header need not come first."""
    rows = [row for row in table.rows if any(row)]
    filled = [sum(map(bool, row)) for row in rows[:SAMPLE_ROWS]]
    width = max(filled, default=0)
    at = next((at for at, count in enumerate(filled[:MAX_TITLE_ROWS]) if count > width / 2), 0)
    # A header may have gaps. Then what follows it holds figures, and it is more than one first cell.
    if at and _has_figures(rows[at]):
        at = next(n for n, row in enumerate(rows) if n == at or any(row[1:]))
    notes = list(table.notes)
    if at:
        titles = " / ".join(" ".join(filter(None, row)) for row in rows[:at])
        notes.append(f"The lines above the header are not rows: {cut(titles, 200)}")
    if rows and _has_figures(rows[at]):
        notes.append("The first row was taken as the header, but it holds figures and may be data.")
    return RawTable(table.name, rows[at:], table.about, notes)


def to_csv(rows: list[list[str]]) -> tuple[str, int]:
    """The text of a table whose first row is its header, and the number of its other rows."""
    header = rows[0]
    body = [row for row in rows[1:] if any(row) and row != header]
    used = sorted({at for row in (header, *body) for at, cell in enumerate(row) if cell})
    if len(used) > MAX_COLUMNS or len(used) * len(body) - sum(map(len, body)) > MAX_PADDING:
        raise TooLargeError(f"The table has over {MAX_COLUMNS:,} columns, or its rows are too uneven. Use fetch.")
    if used and used[-1] >= len(used):
        header, *body = ([row[at] for at in used if at < len(row)] for row in (header, *body))
    text = io.StringIO()
    csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_ALL).writerow(_names(header, len(used)))
    csv.writer(text, lineterminator="\n").writerows(row[: len(used)] for row in body)
    return text.getvalue(), len(body)


def total_note(rows: list[list[str]]) -> list[str]:
    """A row of totals would pass for the largest item."""
    label = next(filter(None, rows[-1]), "") if rows[2:] else ""
    return [f'The last row, "{label}", seems to be a total. It counts as a row.'] if _TOTAL.fullmatch(label) else []


def from_csv(text: str) -> list[dict[str, str]]:
    rows = csv.reader(io.StringIO(text))
    names = next(rows)
    return [dict(zip_longest(names, row, fillvalue="")) for row in rows]


def _names(header: list[str], width: int) -> list[str]:
    names: dict[str, None] = {}
    repeats: Counter[str] = Counter()
    for number, cell in enumerate([*header, *[""] * width][:width], 1):
        name = given = " ".join(cell.split()) or f"Column {number}"
        while name in names:
            repeats[given] += 1
            name = f"{given} {repeats[given] + 1}"
        names[name] = None
    return list(names)


def _has_figures(cells: Iterable[str]) -> bool:
    """Years do not count, as they often head columns."""
    return any(_FIGURE.fullmatch(cell) and not _YEAR.fullmatch(cell) for cell in cells)
