"""Reads rows of cells as a person does: where each table begins, which rows are its header, and what they call it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby, pairwise

from portside.data.values import TypedText, cut

# A table's width and the kinds of its columns are judged from this many rows.
SAMPLE_ROWS = 50
MAX_TITLE_ROWS, MAX_HEADER_ROWS, MAX_STACKED_TABLES = 30, 4, 100

_YEAR = re.compile(r"(?:19|20)\d\d")
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_KINDS = {
    "date": re.compile(
        rf"\d{{1,4}}([-/.])\d\d?\1\d{{1,4}}(?:[T ].*)?|\d{{4}}-\d\d|(?:\d\d?[ -])?{_MONTH}[ -][\d, -]+", re.I
    ),
    "number": re.compile(r"[-+−(]?(?:[A-Z]{3} |[A-Z]{0,2}[^\w\s#<>] ?)?-?\d[\d.,:'’\s]*(?:e[-+]?\d+|[^\s\d]{1,3})?"),
    "address": re.compile(r"https?://\S+|[^\s@]+@[^\s@]+\.\w+"),
}
_PLACEHOLDERS = frozenset({"", "-", "–", "—", "?", "..", "n/a", "na", "#n/a", "null", "none", "nan", "tbd", "unknown"})

Row = list[str]


class Merged(str):
    """The text of a cell that covers this place from the left."""

    __slots__ = ()


@dataclass
class RawTable:
    name: str
    rows: list[Row]
    # How many rows the source marks as the header. With 0 it does not say.
    header_rows: int = 0
    # Other words by which `api` finds it, such as the heading above it.
    about: str = ""
    # Every reply about it repeats these.
    warnings: list[str] = field(default_factory=list)
    # The names of the columns. Once they are known, `rows` has no header.
    columns: Row = field(default_factory=list)
    # Lines that are known to be no data, such as a file's comments.
    notes: list[str] = field(default_factory=list)


def stacked_tables(sheet: RawTable) -> list[RawTable]:
    """The tables of a sheet or a file, which may have titles above them and other tables below."""
    blocks = list(_blocks(sheet.rows))
    tables = []
    for number, (title, rows) in enumerate(blocks, 1):
        table = with_columns(
            replace(sheet, rows=rows, warnings=[*sheet.warnings], notes=[*sheet.notes]), has_titles=True
        )
        if len(blocks) > 1:
            title = title or next((line_of(row) for row in rows[:1] if _is_lone(row)), "")
            table.name, table.about = cut(title, 120) or f"{sheet.name} {number}", f"{sheet.name} {sheet.about}"
            table.warnings.append(f"{sheet.name} holds {len(blocks)} tables, each a source. Choose another with api.")
        tables.append(table)
    return tables


def _blocks(rows: list[Row]) -> Iterator[tuple[str, list[Row]]]:
    """Each table's title and rows. A table begins after an empty row or a title, with a row that is no data."""
    title, block, gap = "", list[Row](), list[Row]()
    wide: list[Row] = []
    count = 1
    for is_gap, group in groupby(rows, _is_lone):
        if is_gap:
            gap = list(group)
            continue
        run = list(group)
        paragraphs = [list(lines) for is_filled, lines in groupby(gap, any) if is_filled]
        has_blank = not all(map(any, gap))
        # Lines that touch the table above belong to it, unless no empty row parts them from the one below.
        titles = paragraphs[-1] if paragraphs and (paragraphs[1:] or not any(gap[0]) or not has_blank) else []
        new_title = line_of(titles[0]) if titles else ""
        if wide[1:] and count < MAX_STACKED_TABLES and _begins_table(run, wide, title, new_title, has_blank=has_blank):
            kept = paragraphs[:-1] if titles else paragraphs
            yield title, [*block, *(row for lines in kept for row in lines)]
            title, block, wide, count = new_title, [], [], count + 1
        else:
            title = title if wide else new_title or (line_of(paragraphs[0][0]) if paragraphs else "")
            block += gap
        block += run
        wide += run[: SAMPLE_ROWS - len(wide)]
        gap = []
    yield title, block + gap


def _begins_table(run: list[Row], above: list[Row], title: str, new_title: str, *, has_blank: bool) -> bool:
    first, below = run[0], run[1:SAMPLE_ROWS]
    if not below:
        return False
    if first in above[:2]:
        # The same header again only goes on with the table, unless it has a title of its own.
        return bool(new_title) and new_title != title and (has_blank or bool(title))
    is_as_wide = _extent(first) in map(_extent, above)
    if (is_data := is_like(first, below)) is not None:
        return not is_data and (has_blank or not is_as_wide)
    return has_blank and (not is_as_wide or bool(new_title and title) or is_like(first, above[1:]) is False)


def with_columns(table: RawTable, *, has_titles: bool = False) -> RawTable:
    """Takes the header out of the rows. `has_titles` if any lines may stand above it."""
    rows = [row for row in table.rows if any(row)]
    if table.header_rows:
        # A header of empty cells is none.
        start, end = 0, sum(map(any, table.rows[: table.header_rows]))
        while start + 1 < end and _is_lone(rows[start]):
            start += 1
    else:
        start, end = _header_range(rows[:SAMPLE_ROWS], has_titles=has_titles)
    header, warnings = rows[start:end], [*table.warnings]
    if start:
        warnings.append(f"The lines above the header are not rows: {cut(' / '.join(map(line_of, rows[:start])), 200)}")
    if not header:
        warnings.append("The table has no header, so its columns are numbered.")
    body = [row for row in rows[end:] if row not in header]
    return replace(table, rows=body, columns=_names(header), warnings=warnings)


def _header_range(rows: list[Row], *, has_titles: bool) -> tuple[int, int]:
    start = _first_full_row(rows) if has_titles else next((at for at, r in enumerate(rows[:3]) if not _is_banner(r)), 0)
    if not rows[start + 1 :]:
        return start, start + 1
    if _is_data(rows[start], rows[start + 1 :]):
        # A header may lack names, which makes it look narrower than its table.
        if not start or _is_lone(rows[start - 1]) or is_like(rows[start - 1], rows[start:]):
            return start, start
        start -= 1
    elif start == 1 and _filled(rows[0]) > 2 and is_like(rows[1], rows[2:]) is None and not _spans(rows[0]):
        start = 0
    end = start + 1
    heads_figures = is_like(rows[start], rows[end:]) is False
    while start and _groups_columns(rows[start - 1]) and (heads_figures or _spans(rows[start - 1])):
        start -= 1
    while (
        end - start < MAX_HEADER_ROWS
        and rows[end + 1 :]
        and _continues_header(rows[end - 1], rows[end], rows[end + 1 :])
    ):
        end += 1
    return start, end


def _first_full_row(rows: list[Row]) -> int:
    """The first that reaches as far as most do, and is more than half filled."""
    if not (wide := [row for row in rows if not _is_lone(row)]) or len(wide) < len(rows) / 10:
        return 0
    # The later half, since a short table may have fewer rows than its preamble has lines.
    extent = Counter(map(_extent, reversed(wide[len(wide) // 2 :]))).most_common(1)[0][0]
    filled = max(map(_filled, wide))
    full = (not _is_lone(row) and _extent(row) >= extent and 2 * _filled(row) > filled for row in rows[:MAX_TITLE_ROWS])
    return next((at for at, is_full in enumerate(full) if is_full), 0)


def _is_data(row: Row, below: list[Row]) -> bool:
    if _counts_up(row) and not _counts_up(below[0]):
        return False
    if not row[0] and all(each[0] for each in below[:3]):
        return False
    if (verdict := is_like(row, below)) is not None:
        return verdict
    # In a table of text, a value that comes again is no column's name.
    others = [each for each in below if each != row and not _spans(row)]
    return any(cell and sum(each[at : at + 1] == [cell] for each in others) > 0 for at, cell in enumerate(row))


def is_like(row: Row, others: Sequence[Row]) -> bool | None:
    """Whether it has numbers and dates where the others have them. None if they have none."""
    votes = []
    for at, cell in enumerate(row):
        kinds = Counter(_kind(each[at]) for each in others if at < len(each) and each[at].lower() not in _PLACEHOLDERS)
        usual = max(kinds, key=lambda kind: (kinds[kind], kind != "text"), default="text")
        if usual != "text" and cell.lower() not in _PLACEHOLDERS:
            # Years often head columns of other numbers.
            votes.append(
                _kind(cell) == usual
                or (usual == "year" and _kind(cell) == "number")
                or kinds[_kind(cell)] > 0 < (_kind(cell) == "year")
            )
    return 2 * sum(votes) > len(votes) if votes else None


def _kind(cell: str) -> str:
    if _YEAR.fullmatch(cell):
        return "year"
    fallback = "number" if isinstance(cell, TypedText) else "text"
    return next((kind for kind, pattern in _KINDS.items() if pattern.fullmatch(cell[:200])), fallback)


def _counts_up(row: Row) -> bool:
    """Such as 2022, 2023 or 1, 2, 3."""
    numbers = [int(cell) for cell in row if cell.isdecimal() and len(cell) < 5]
    is_long = len(numbers) > 2 or (len(numbers) == 2 and _YEAR.fullmatch(str(numbers[0])))
    return bool(is_long) and {after - before for before, after in pairwise(numbers)} in ({1}, {-1})


def _groups_columns(row: Row) -> bool:
    """Whether it names groups of the columns below, in merged cells or with a gap after each name."""
    if _is_banner(row) or (_is_lone(row) and not _spans(row)):
        return False
    places = [at for at, cell in enumerate(row) if cell]
    has_gaps = places[-1] - places[0] >= len(places) and places[-1] > 1
    return _spans(row) or (
        has_gaps and not any(_kind(cell) in ("number", "date") or cell.endswith(":") for cell in row)
    )


def _continues_header(above: Row, row: Row, below: list[Row]) -> bool:
    """Whether it names the columns of a group, or gives their units."""
    is_data = _is_data(row, below) if _spans(above) else is_like(row, below)
    if is_data or _is_lone(row):
        return False
    if _spans(above):
        spanned = [at for at, cell in enumerate(above[: len(row)]) if isinstance(cell, Merged) and row[at]]
        # A name may cover two columns of data, too.
        return bool(spanned) and (is_like(row, below) is False or row[0] in ("", above[0]) or len(spanned) > 1)
    return is_data is False and (not row[0] or _groups_columns(above)) and all(each[0] for each in below[:3])


def _names(header: list[Row]) -> Row:
    """Each column's cells from the top down, joined."""
    width = max(map(len, header), default=0)
    levels = [[" ".join(cell.split()) for cell in row] + [""] * (width - len(row)) for row in header]
    for source, level, below in zip(header, levels, levels[1:], strict=False):
        for at in range(1, width) if not _spans(source) else ():
            # Without merged cells, a group's name stands above its first column only.
            if not level[at] and below[at] and below[at - 1]:
                level[at] = level[at - 1]
    return [" / ".join(dict.fromkeys(filter(None, cells))) for cells in zip(*levels, strict=True)]


def line_of(row: Row) -> str:
    return " ".join(cell for cell in row if cell and not isinstance(cell, Merged))


def _filled(row: Row) -> int:
    return len(row) - row.count("")


def _extent(row: Row) -> int:
    return next((at for at in range(len(row), 0, -1) if row[at - 1]), 0)


def _spans(row: Row) -> bool:
    return Merged in map(type, row)


def _is_lone(row: Row) -> bool:
    """Whether it has one cell at most."""
    filled = len(row) - row.count("")
    return filled < 2 or (len(set(row)) < 3 and sum(type(c) is Merged for c in row if c) == filled - 1)


def _is_banner(row: Row) -> bool:
    """Whether it is one cell, merged from the first column on."""
    return bool(row[0]) and _spans(row) and _is_lone(row)
