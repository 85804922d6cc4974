"""Tables of data become pipe tables with their spans resolved."""

import re
from collections.abc import Mapping
from itertools import pairwise
from typing import NamedTuple

from turbohtml import Element

from portside.convert.html.dom import attr, children_of, rows_of, size
from portside.convert.html.write.marks import BOLD, LINE_BREAK, LITERAL, VERBATIM, length, plain, styled, unmarked
from portside.document.markdown import one_line
from portside.document.table import Cell, Table, pack

MAX_COLSPAN = 100
# Resolving spans may make a table this many times longer. Past that, each cell is written once.
MAX_GROWTH = 30
# A longer cell is not repeated across the columns that it spans.
MAX_REPEATED_CHARS = 80
MAX_CAPTIONS, MAX_HEADER_ROWS = 3, 4

Grid = list[list[Element | None]]


class WrittenTable(NamedTuple):
    captions: list[str]
    markdown: str = ""
    # Its place is not known yet.
    table: Table | None = None


def write_table(table: Element, texts: Mapping[Element, str]) -> WrittenTable:
    """`texts` has the Markdown of each cell."""
    rows = rows_of(table)
    grid = _resolve_spans(rows, texts) or [list(row) for row in rows]
    grid = [row for row in grid if any(cell and unmarked(texts[cell]).strip() for cell in row)]
    captions = [texts[part] for part in children_of(table) if part.tag == "caption"]
    while (
        len(grid) > 1
        and len(grid[0]) > 1
        and (title := grid[0][0])
        and set(grid[0]) == {title}
        and len(captions) < MAX_CAPTIONS
    ):
        captions.append(texts[title])
        del grid[0]
    if not grid:
        return WrittenTable(captions)
    count = _header_rows(grid)
    header = []
    for column in range(max(map(len, grid))):
        cells = dict.fromkeys(row[column] for row in grid[:count] if column < len(row))
        header.append(" / ".join(one_line(texts[cell].replace(LITERAL, "")) for cell in cells if cell and texts[cell]))
    body = [_row_texts(row, texts) for row in grid[count:]]
    recorded = _recorded(grid, count, texts)._replace(caption=one_line(" ".join(map(plain, captions))))
    if any(LITERAL in text or f"{VERBATIM}|" in text for row in body for text in row):
        return WrittenTable(captions, "\n\n".join(_records(header, body)), recorded)
    lines = [_pipe_row(row) for row in (header, ["---"] * len(header), *body)]
    return WrittenTable(captions, "\n".join(lines), recorded)


def _recorded(grid: Grid, header_rows: int, texts: Mapping[Element, str]) -> Table:
    rows: list[list[Cell | str]] = []
    for above, row in pairwise([[], *grid]):
        rows.append([])
        for at, cell in enumerate(row):
            if cell is None:
                rows[-1].append("")
            elif at < len(above) and cell == above[at]:
                rows[-1].append(Cell("", merged="up"))
            else:
                rows[-1].append(Cell("", merged="left") if at and cell == row[at - 1] else plain(texts[cell]))
    if not header_rows:
        # The headings run down the side, so no column has a name.
        return Table(0, 0, pack([[""] * max(map(len, grid)), *rows]), header_rows=1)
    return Table(0, 0, pack(rows), header_rows=header_rows if all(map(_is_heading, grid[0])) else 0)


def _span(cell: Element, name: str, most: int) -> int:
    found = re.match(r"\s*([0-9]{1,9})", attr(cell, name))
    if not found:
        return 1
    return min(int(found[1]) or (most if name == "rowspan" else 1), most)


def _resolve_spans(rows: list[list[Element]], texts: Mapping[Element, str]) -> Grid | None:
    """Each cell in every slot that it covers, or None if that would take too much room."""
    sizes = {cell: length(texts[cell]) for row in rows for cell in row}
    budget = MAX_GROWTH * (sum(sizes.values()) + 3 * len(sizes)) + 1000
    slots: list[dict[int, Element]] = [{} for _ in rows]
    # A column in which no cell with content starts only pads the others.
    columns: set[int] = set()
    # A cell spans no further than its `thead` or `tbody`.
    groups = [row[0].closest("thead, tbody, tfoot, table") if row else None for row in rows]
    ends = {group: at + 1 for at, group in enumerate(groups)}
    for top, row in enumerate(rows):
        left = 0
        for cell in row:
            while left in slots[top]:
                left += 1
            width, height = _span(cell, "colspan", MAX_COLSPAN), _span(cell, "rowspan", ends[groups[top]] - top)
            budget -= height * (sizes[cell] + width * min(sizes[cell] + 1, MAX_REPEATED_CHARS) // 4 + width)
            if budget < 0:
                return None
            for covered in slots[top : top + height]:
                covered.update(dict.fromkeys(range(left, left + width), cell))
            if texts[cell]:
                columns.add(left)
            left += width
    if len(columns) * len(rows) > budget:
        return None
    return [[row.get(column) for column in sorted(columns)] for row in slots]


def _header_rows(grid: Grid) -> int:
    """The leading rows of headings. Without any, the first row serves, unless the headings run down the side."""
    count = next((at for at, row in enumerate(grid[:MAX_HEADER_ROWS]) if not all(map(_is_heading, row))), 1)
    corner = grid[0][0]
    return count or int(corner is None or corner.tag != "th")


def _is_heading(cell: Element | None) -> bool:
    return cell is None or cell.matches("th, thead > tr > td") or not size(cell)


def _row_texts(row: list[Element | None], texts: Mapping[Element, str]) -> list[str]:
    is_banner = len(set(row)) == 1
    written = []
    for at, cell in enumerate(row):
        text = texts[cell] if cell else ""
        repeats = at > 0 and cell == row[at - 1]
        written.append("" if repeats and (is_banner or length(text) > MAX_REPEATED_CHARS) else text)
    return written


def _pipe_row(texts: list[str]) -> str:
    cells = (LINE_BREAK.join(filter(None, map(str.strip, text.split("\n")))) for text in texts)
    # An even run of backslashes would leave the pipe after it unescaped.
    escaped = (re.sub(r"(?<!\\)(\\*+)\|", r"\1\1\\|", cell) if "|" in cell else cell for cell in cells)
    return f"{VERBATIM}| {' | '.join(escaped)} |"


def _records(header: list[str], body: list[list[str]]) -> list[str]:
    """A pipe cell cannot hold a block of code or a table, so each cell follows the name of its column."""
    blocks = []
    for row in body:
        for name, text in zip(header, row, strict=False):
            if text:
                label = styled(BOLD, f"{name}:") if 0 < length(name) <= 4 * MAX_REPEATED_CHARS else ""
                blocks.append(f"{label}\n\n{text}" if "\n" in text else f"{label} {text}".strip())
    return blocks
