"""CSV and TSV, with whichever separator the file uses."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable
from itertools import islice

from portside.data.tables import SAMPLE_ROWS, RawTable, without_titles

# On a tie the earlier one wins, since commas also stand in numbers and sentences.
SEPARATORS = "\t;|,"
# A text that is not labelled as a table is one if this share of its rows are of one width.
MIN_CONSISTENCY = 0.7
_SAMPLE_CHARS = 200_000

# Excel's way to name the separator.
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*(?:\r\n?|\n)')
_SENTENCE = re.compile(r", .*[.!?]\s*$", re.MULTILINE)


def read_delimited(name: str, text: str, *, is_labelled: bool, is_cut: bool) -> RawTable | None:
    named = _SEPARATOR_LINE.match(text)
    text = text[named.end() if named else 0 :].rstrip("\x1a")
    sample = text[:_SAMPLE_CHARS]
    consistency = {each: _consistency(sample, each) for each in (named[1] if named else SEPARATORS)}
    separator = max(consistency, key=lambda each: consistency[each])
    is_prose = separator == "," and len(_SENTENCE.findall(sample[:2000])) > sample[:2000].count("\n") / 2
    if not is_labelled and (consistency[separator] < MIN_CONSISTENCY or is_prose):
        return None
    # One column: its cells may hold any of the separators.
    if not consistency[separator] or (is_labelled and consistency[separator] < 1 - MIN_CONSISTENCY):
        separator = "\t"
    table = _parsed(name, text, separator)
    if is_cut:
        del table.rows[-1:]
    table = without_titles(table)
    if longer := sum(any(row[len(table.rows[0]) :]) for row in table.rows):
        table.notes.append(f"{longer:,} row(s) have more cells than the header, so their values may be out of place.")
    return table if table.rows else None


def _consistency(sample: str, separator: str) -> float:
    """The share of the rows that have the most common width above one."""
    rows = csv.reader(_lines(sample), delimiter=separator, skipinitialspace=True)
    widths = [len(row) for row in islice(filter(any, rows), SAMPLE_ROWS)]
    return max(Counter(width for width in widths if width > 1).values(), default=0) / max(len(widths), 2)


def _parsed(name: str, text: str, separator: str) -> RawTable:
    reader = csv.reader(_lines(text), delimiter=separator, skipinitialspace=True, strict=True)
    rows: list[list[str]] = []
    line = 0
    try:
        for row in reader:
            rows.append([cell.strip() for cell in row])
            line = reader.line_num
    except csv.Error:
        # A quote that is never closed would swallow the rest of the file.
        for each in islice(_lines(text), line, None):
            rows.append([cell.strip() for cell in next(csv.reader([each], delimiter=separator, skipinitialspace=True))])
        return RawTable(
            name, rows, notes=[f"A quote is out of place in line {line + 1:,}. From there each line is one row."]
        )
    return RawTable(name, rows)


def _lines(text: str) -> Iterable[str]:
    return io.StringIO(text, newline=None)
