"""Invented sheets with the tables of real web pages in them, since invented words are tidier than real ones."""

import html
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from random import Random

from bench.tables.invent import Sheet, Table, invent_sheet

MAX_ROWS, MAX_CELL_CHARS, MAX_CHARS = 16, 160, 1_500
MAX_TABLES_A_PAGE = 2
# In font sizes: a letter, and the widest table.
LETTER, ROOM = 0.56, 50

Rows = list[list[str]]

_TABLE = re.compile(
    r"<table\b((?:(?!<table|colspan|rowspan).)*?<th\b(?:(?!<table|colspan|rowspan).)*?)</table>", re.DOTALL
)
# What every typesetter has letters for.
_PLAIN = re.compile(r"[ -~°±×–—’“”£€é]*")


def tables_of(pages: Iterable[str]) -> Iterator[Rows]:
    """Those with a header, no merged cells and room on a sheet. Of tables with the same header, the first."""
    seen = set()
    for page in pages:
        tables = (_rows(markup)[:MAX_ROWS] for markup in _TABLE.findall(page))
        for rows in list(filter(_fits, tables))[:MAX_TABLES_A_PAGE]:
            if tuple(rows[0]) not in seen:
                seen.add(tuple(rows[0]))
                yield rows


def sheet_with(rows: Rows, chance: Random) -> Sheet:
    sheet = invent_sheet(chance)
    table = next(part for part in sheet.parts if isinstance(part, Table))
    columns = list(zip(*rows, strict=True))
    has_figures = [2 * sum(cell[:1] in "0123456789$-" for cell in column) > len(column) for column in columns]
    table = replace(
        table,
        cells=[(r, r, c, c, text) for r, row in enumerate(rows) for c, text in enumerate(row)],
        header_rows=1,
        widths=_widths(rows),
        aligns=["left"] + [chance.choice(["right", "center"]) if each else "left" for each in has_figures[1:]],
        size=min(table.size, 9),
        typewriter=False,
    )
    return Sheet([sheet.parts[0], table, sheet.parts[0]], landscape=False, serif=sheet.serif)


def _rows(markup: str) -> Rows:
    def text(cell: str) -> str:
        return " ".join(html.unescape(re.sub("<[^>]*>", "", re.sub("<(?:br|/p|/li)", r" \g<0>", cell))).split())

    return [list(map(text, re.split(r"<t[dh]\b[^>]*>", row)[1:])) for row in re.split(r"<tr\b", markup)[1:]]


def _fits(rows: Rows) -> bool:
    cells = [cell for row in rows for cell in row]
    return (
        len(rows) > 3
        and all(len(row) == len(rows[0]) > 1 for row in rows)
        and all(len(cell) <= MAX_CELL_CHARS and _PLAIN.fullmatch(cell) for cell in cells)
        and sum(map(len, cells)) <= MAX_CHARS
        and 4 * sum(map(bool, cells)) > 3 * len(cells)
        and sum(_least(column) + 1 for column in zip(*rows, strict=True)) < ROOM
    )


def _least(column: Iterable[str]) -> float:
    return 1.15 * LETTER * max([len(word) for cell in column for word in cell.split()] + [3])


def _widths(rows: Rows) -> list[float]:
    """Each column has room for its longest word, and they share the rest as a browser would."""
    least = [_least(column) for column in zip(*rows, strict=True)]
    more = [
        max(LETTER * max(map(len, column)) - own, 0) for column, own in zip(zip(*rows, strict=True), least, strict=True)
    ]
    share = min((ROOM - len(least) - sum(least)) / (sum(more) or 1), 1)
    return [own + share * extra for own, extra in zip(least, more, strict=True)]
