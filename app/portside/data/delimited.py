"""CSV and TSV, with whichever separator, quoting and comments the file uses."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable
from itertools import islice

from portside.data.headers import SAMPLE_ROWS, RawTable, Row, is_like, stacked_tables

# On a tie the earlier one wins, since commas also stand in numbers and sentences.
SEPARATORS = "\t;|,"
# A text that is not labelled as a table is one if this share of its rows are of one width.
MIN_CONSISTENCY = 0.7
_SAMPLE_CHARS = 200_000

# Excel's way to name the separator.
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*(?:\r\n?|\n)')
_SENTENCE = re.compile(r", .*[.!?]\s*$", re.MULTILINE)
# A lone "#" before a separator is the header of a column of numbers.
_COMMENT = r"(?:#(?![,;|\t])|//)[^\r\n]*"
_LEADING_COMMENTS = re.compile(rf"(?:\s*{_COMMENT})*+\s*?(?:\A|(?<=[\r\n])(?![\r\n]))")
_ESCAPED = re.compile(r'\\(["\\])')


def read_delimited(name: str, text: str, *, is_labelled: bool, is_cut: bool) -> list[RawTable]:
    named = _SEPARATOR_LINE.match(text)
    text = text[named.end() if named else 0 :].rstrip("\x1a")
    leading = _LEADING_COMMENTS.match(text)
    comments = [line for line in leading[0].splitlines() if line.strip()] if leading else []
    text = text[leading.end() :] if leading and comments else text
    sample = text[:_SAMPLE_CHARS]
    consistency = {each: _consistency(sample, each) for each in (named[1] if named else SEPARATORS)}
    separator = max(consistency, key=lambda each: consistency[each])
    is_prose = separator == "," and len(_SENTENCE.findall(sample[:2000])) > sample[:2000].count("\n") / 2
    if not is_labelled and (consistency[separator] < MIN_CONSISTENCY or is_prose):
        return []
    # One column: its cells may hold any of the separators.
    if not consistency[separator] or (is_labelled and consistency[separator] < 1 - MIN_CONSISTENCY):
        separator = "\t"
    table = _parsed(name, text, separator)
    if '\\"' in text:
        unescaped = _parsed(name, _ESCAPED.sub(lambda found: '""' if found[1] == '"' else "\\", text), separator)
        table = min(table, unescaped, key=lambda each: (len(each.warnings), len(set(map(len, each.rows)))))
    if is_cut:
        del table.rows[-1:]
    _separate_comments(table, comments, separator)
    tables = stacked_tables(table) if any(map(any, table.rows)) else []
    for each in tables:
        if longer := sum(any(row[len(each.columns) :]) for row in each.rows if 0 < len(each.columns) < len(row)):
            each.warnings.append(
                f"{longer:,} row(s) have more cells than the header, so their values may be out of place."
            )
    return tables


def _separate_comments(table: RawTable, leading: list[str], separator: str) -> None:
    """The last comment at the top may be the header, as in "# day,rain", or a row, as in "#f00,red"."""
    sample = list(islice(filter(any, table.rows), SAMPLE_ROWS))
    if leading and sample:
        last = _cells(leading[-1], separator)
        fits = len(last) == len(sample[-1]) > 1
        if fits and (
            is_like(sample[0], sample[1:]) or (is_like(sample[0], sample[1:]) is not False and last[0][1:2] != " ")
        ):
            leading.pop()
            table.rows.insert(0, [last[0] if is_like(last, sample) else last[0].lstrip("#/ "), *last[1:]])
    table.notes += leading
    marked = [at for at, row in enumerate(table.rows) if row and row[0].startswith(("#", "//"))]
    for at in reversed(marked) if 2 * len(marked) < len(table.rows) else ():
        row = table.rows[at]
        is_comment = row[0][1:2] in (" ", "#", "/") or len(row) != len(sample[-1])
        if at and is_comment and not (len(row) == len(sample[-1]) and is_like(row, sample[1:])):
            table.notes.insert(len(leading), separator.join(table.rows.pop(at)))


def _consistency(sample: str, separator: str) -> float:
    """The share of the rows that have the most common width above one."""
    rows = csv.reader(_lines(sample), delimiter=separator, skipinitialspace=True)
    widths = [len(row) for row in islice(filter(any, rows), SAMPLE_ROWS)]
    return max(Counter(width for width in widths if width > 1).values(), default=0) / max(len(widths), 2)


def _parsed(name: str, text: str, separator: str) -> RawTable:
    reader = csv.reader(_lines(text), delimiter=separator, skipinitialspace=True, strict=True)
    rows: list[Row] = []
    line = 0
    try:
        for row in reader:
            rows.append(list(map(str.strip, row)))
            line = reader.line_num
    except csv.Error:
        # A quote that is never closed would swallow the rest of the file.
        rows += (_cells(each, separator) for each in islice(_lines(text), line, None))
        warning = f"A quote is out of place in line {line + 1:,}. From there each line is one row."
        return RawTable(name, rows, warnings=[warning])
    return RawTable(name, rows)


def _cells(line: str, separator: str) -> Row:
    return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]


def _lines(text: str) -> Iterable[str]:
    return io.StringIO(text, newline=None)
