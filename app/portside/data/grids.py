"""Rows of cells as people lay them out, made into a table with one name for each column.

A table is stored as CSV, which takes a third of the room of objects that repeat their keys.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import zip_longest

from portside.api.errors import TooLargeError
from portside.data.values import cut

# The header is looked for among this many rows, and the table's width is judged from this many.
MAX_TITLE_ROWS, SAMPLE_ROWS = 10, 50
MAX_COLUMNS = 16_384
# Padding short rows may add this many empty cells.
MAX_PADDING = 20_000_000

_FIGURE = re.compile(r"[-+−(]?\W?\d[\d.,:/ -]*\W?")
_TOTAL = re.compile(r"(?:(?:grand )?total[es]?|summ?e?|gesamt|итого|[合总總][计計]):?", re.IGNORECASE)
_YEAR = re.compile(r"(?:19|20)\d\d")

# A cell may be as long as the file.
csv.field_size_limit(2**31 - 1)


@dataclass
class Grid:
    name: str
    rows: list[list[str]]
    # Other words by which `api` finds it, such as the heading above it.
    about: str = ""
    # Warnings for whoever reads it.
    notes: list[str] = field(default_factory=list)


def without_titles(grid: Grid) -> Grid:
    """For a file or a sheet, where the header need not come first."""
    rows = [row for row in grid.rows if any(row)]
    filled = [sum(map(bool, row)) for row in rows[:SAMPLE_ROWS]]
    width = max(filled, default=0)
    at = next((at for at, count in enumerate(filled[:MAX_TITLE_ROWS]) if count > width / 2), 0)
    # A header may have gaps. Then what follows it holds figures, and it is more than one first cell.
    if at and _has_figures(rows[at]):
        at = next(n for n, row in enumerate(rows) if n == at or any(row[1:]))
    notes = list(grid.notes)
    if at:
        titles = " / ".join(" ".join(filter(None, row)) for row in rows[:at])
        notes.append(f"The lines above the header are not rows: {cut(titles, 200)}")
    if rows and _has_figures(rows[at]):
        notes.append("The first row was taken as the header, but it holds figures and may be data.")
    return Grid(grid.name, rows[at:], grid.about, notes)


def stored(rows: list[list[str]]) -> tuple[str, int]:
    """The text of a table whose first row is its header, and the number of its other rows."""
    header = rows[0]
    body = [row for row in rows[1:] if any(row) and row != header]
    used = sorted({at for row in (header, *body) for at, cell in enumerate(row) if cell})
    if len(used) > MAX_COLUMNS or len(used) * len(body) - sum(map(len, body)) > MAX_PADDING:
        raise TooLargeError(f"The table has over {MAX_COLUMNS:,} columns, or its rows are too uneven. Use fetch.")
    if used and used[-1] >= len(used):
        header, *body = ([row[at] for at in used if at < len(row)] for row in (header, *body))
    text = io.StringIO()
    # The quote at its start tells a stored table from JSON.
    csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_ALL).writerow(_names(header, len(used)))
    csv.writer(text, lineterminator="\n").writerows(row[: len(used)] for row in body)
    return text.getvalue(), len(body)


def total_note(rows: list[list[str]]) -> list[str]:
    """A row of totals would pass for the largest item."""
    label = next(filter(None, rows[-1]), "") if rows[2:] else ""
    return [f'The last row, "{label}", seems to be a total. It counts as a row.'] if _TOTAL.fullmatch(label) else []


def is_stored_table(text: str) -> bool:
    return text.startswith('"')


def records(text: str) -> list[dict[str, str]]:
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
