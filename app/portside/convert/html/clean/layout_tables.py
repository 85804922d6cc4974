"""Tables that are used for layout become prose, and grids of ARIA roles become tables."""

from turbohtml import Element, Text

from portside.convert.html.dom import BLOCKS, attr, children_of, rows_of, size

# A table with a longer cell and no headings is there for layout.
MAX_DATA_CELL_CHARS = 1000


def flatten_layout_tables(body: Element) -> None:
    _adopt_aria_tables(body)
    for table in body.select("table"):
        rows = [row for row in rows_of(table) if row]
        holds_data = _holds_data(table, rows)
        if holds_data and (_has_header(rows) or not table.select_one("pre")):
            continue
        if holds_data:
            # Blocks of code read better as prose, but the writer still records the cells.
            for part in table.select("caption, thead, tbody, tfoot, tr, td, th"):
                part.attrs["md-tag"] = part.tag
            table.attrs["md-table"] = ""
        for row in rows:
            is_one_line = len(row) > 1 and not any(cell.select_one(f"{BLOCKS}, br") for cell in row)
            for cell in row:
                cell.tag = "span" if is_one_line else "div"
                cell.append(Text(" "))
        for part in children_of(table):
            for inner in (part, *children_of(part)):
                if inner.tag in ("thead", "tbody", "tfoot", "tr", "caption"):
                    inner.tag = "div"
        table.tag = "div"


def _adopt_aria_tables(body: Element) -> None:
    for table in body.select("div:is([role=table], [role=grid]):has([role=row]):not(:has(table, [role=table]))"):
        rows = []
        for row in table.select("[role=row]"):
            cells = row.select("[role=cell], [role=gridcell], [role=columnheader], [role=rowheader]")
            for cell in cells:
                cell.tag = "th" if "header" in attr(cell, "role") else "td"
            rows.append(Element("tr", None, cells))
        table.insert_before(Element("table", None, rows))


def _has_header(rows: list[list[Element]]) -> bool:
    return len(rows) > 1 and len(rows[0]) > 1 and all(cell.tag == "th" for cell in rows[0])


def _holds_data(table: Element, rows: list[list[Element]]) -> bool:
    if attr(table, "role") in ("presentation", "none") or max(map(len, rows), default=0) < 2:
        return False
    if _has_header(rows):
        return True
    if len(rows) < 2 or table.select_one("table, h1, [md-note], [md-tex=display]"):
        return False
    if any(cell.tag == "th" for row in rows for cell in row):
        return True
    if size(table) == sum(map(size, table.select("a[href]"))):
        return False
    filled = [[count for count in map(size, row) if count] for row in rows]
    if sum(len(row) > 1 for row in filled) < max(2, len(rows) / 3):
        return False
    longest = max(max(row, default=0) for row in filled)
    return longest < MAX_DATA_CELL_CHARS and not table.select_one("h2, blockquote, form")
