"""Where a table of numbers ends. Rules can enclose several with their notes, or only a section of one."""

import re
from collections.abc import Iterator
from itertools import chain, pairwise
from statistics import median

from portside.convert.pdf.geometry import union
from portside.convert.pdf.page import Run, group_lines
from portside.convert.pdf.tables.alignment import MAX_WRAP_GAP_EM
from portside.convert.pdf.tables.cells import PdfTable
from portside.convert.pdf.tables.columns import phrases_in
from portside.convert.pdf.tables.header import is_data
from portside.convert.pdf.text import TABLE_CAPTION

# Beyond the usual gap between lines: what sets off a header, a last lone line, and anything at all.
MIN_HEADER_GAP_EM, MIN_FOOTER_GAP_EM, MAX_GAP_EM = 0.4, 0.6, 4
# A line of this many words is prose.
PROSE_WORDS = 7
# The lines of the title between two sections.
MAX_TITLE_LINES = 2

_YEAR = re.compile(r"\b(?:19|20)\d\d\b")


def is_prose(run: Run) -> bool:
    return len(run.words) >= PROSE_WORDS and 2 * sum(word.text.isalpha() for word in run.words) > len(run.words)


def split_tables(runs: list[Run]) -> Iterator[list[Run]]:
    """The runs of each table. What lies between or under them is in none."""
    lines = group_lines(runs)
    rows = [n for n, line in enumerate(lines) if is_data(line) and not any(map(is_prose, line[1:]))]
    if len(rows) < 2 or 2 * len(rows) <= sum(len(line) > 1 for line in lines):
        yield runs
        return
    gaps = [0, *(_gap(above, line) for above, line in pairwise(lines))]
    above = range(next(n for n, line in enumerate(lines) if len(line) > 1))
    start = max((n + 1 for n in above if _is_sentence(lines[n], lines[rows[0]], is_beside_table=True)), default=0)
    usual = median(gaps)
    for row, following in pairwise([*rows, len(lines)]):
        end = next((n for n in range(row + 1, following) if gaps[n] > MAX_WRAP_GAP_EM), following)
        between, is_last = range(end, following), following == len(lines)
        is_apart = any(gaps[n] > usual + MIN_HEADER_GAP_EM for n in between)
        header = next((n for n in between if is_apart and _is_header(lines[n], lines[row])), None)
        outside = [
            n
            for n in (between if header is None else range(end, header))
            if _is_sentence(lines[n], lines[row], is_beside_table=is_last or header is not None)
            or gaps[n] > usual + (MIN_FOOTER_GAP_EM if is_last and len(lines[n]) == 1 else MAX_GAP_EM)
            or (is_last and len(lines[n]) == 1 and lines[n][0].text.isdigit())
        ]
        # With no header after it, a sentence is the title of the next rows.
        if header is not None or (
            outside and (is_last or any(line[1:] for line in lines[outside[-1] + 1 : following]))
        ):
            yield list(chain(*lines[start:end]))
            if is_last:
                return
            start = max(outside, default=end - 1) + 1
    yield list(chain(*lines[start:]))


def join_tables(tables: list[PdfTable], free: list[Run]) -> list[PdfTable]:
    """Appends numbers that have no header to the table above them, if they stand in its columns."""
    joined: list[PdfTable] = []
    for table in sorted(tables, key=lambda table: table.columns.box.top):
        if not joined or (title := _title_between(joined[-1], table, free)) is None:
            joined.append(table)
            continue
        upper = joined[-1]
        upper.runs += [*chain(*title), *table.runs]
        upper.rows += [*({0: line} for line in title), *table.rows]
        upper.covered |= table.covered
        upper.columns.box = union([upper.columns.box, table.columns.box])
    return joined


def _title_between(upper: PdfTable, lower: PdfTable, free: list[Run]) -> list[list[Run]] | None:
    """The lines between the two, or None if the lower is a table of its own."""
    first = next(row for row in lower.rows if len(row) > 1)
    if len(upper.columns) != len(lower.columns) or not is_data(phrases_in(dict(sorted(first.items())))):
        return None
    above, below, size = upper.columns.box, lower.columns.box, upper.runs[0].size
    if not above.overlaps_x(below) or not -1 < (below.top - above.bottom) / size < MAX_GAP_EM + MAX_TITLE_LINES:
        return None
    between = [run for run in free if above.bottom < run.box.y < below.top and run.box.overlaps_x(above)]
    is_title = all(upper.columns.span(run.box) == range(1) and not TABLE_CAPTION.match(run.text) for run in between)
    is_aligned = all(n in upper.columns.span(cell[-1].box) for n, cell in first.items())
    title = group_lines(between)
    return title if is_title and is_aligned and len(title) <= MAX_TITLE_LINES else None


def _is_header(line: list[Run], row: list[Run]) -> bool:
    """Whether several of the row's numbers have a year under them, or words in smaller type."""
    cells = [run for run in line if run.box.left > row[0].box.right]
    return sum(bool(_YEAR.search(run.text)) or run.size < 0.9 * row[-1].size for run in cells) > 1


def _is_sentence(line: list[Run], row: list[Run], *, is_beside_table: bool) -> bool:
    """A label may be as long, but it ends before the numbers, and is between rows."""
    texts = [run for run in line if is_prose(run) and run.box.left < row[0].box.right] if len(line) < 3 else []
    return any(
        run.box.left < row[1].box.left < run.box.right or (is_beside_table and run.text.endswith((":", ".")))
        for run in texts
    )


def _gap(above: list[Run], line: list[Run]) -> float:
    return (min(run.box.top for run in line) - max(run.box.bottom for run in above)) / above[0].size
