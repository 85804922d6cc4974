"""Excel workbooks, streamed through the cell parser of openpyxl's read-only mode.

`load_workbook` is not used. It unpacks parts without limits, refuses a workbook for one unusual font or colour, and
gives a cell's formula or its value but never both.
"""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from string import digits
from typing import cast
from xml.etree.ElementTree import Element, TreeBuilder, XMLParser

from openpyxl.utils.cell import column_index_from_string, coordinate_to_tuple, range_boundaries
from openpyxl.worksheet._reader import FORMULA_TAG, INLINE_STRING, ROW_TAG, VALUE_TAG, WorkSheetParser
from openpyxl.xml.constants import SHEET_MAIN_NS

from portside.convert import errors
from portside.convert.input import ConvertInput
from portside.convert.office.drawingml import Theme
from portside.convert.office.excel import CellStyles, RichText, Stored
from portside.convert.office.inlines import Comments
from portside.convert.office.package import MAX_HELD_BYTES, MIB, Package, local_name, paragraphs_of
from portside.convert.office.pptx_shapes import SlideFixer
from portside.convert.office.sheets import MAX_ROW_BYTES, CellRange, Row, by_top_row, write_sheet
from portside.convert.office.visibility import hidden_warnings
from portside.convert.office.xlsx_styles import Colours, read_string, read_styles
from portside.document import markdown
from portside.document.builder import DocumentBuilder
from portside.document.model import Document
from portside.document.table import Cell

_CELL_NAME = re.compile(r"[A-Z]{1,3}[0-9]+")
_RANGES = re.compile(rb"""(mergeCell|conditionalFormatting)\s[^<>]*?ref=["']([A-Z0-9: ]+)["']""")


def read_xlsx(package: Package, main: str, source: ConvertInput) -> Document:
    related, sheets = package.relationships(main), package.elements(main, "sheet")
    named = dict(related.values())
    if package.size(named.get("sharedStrings", "")) > MAX_HELD_BYTES:
        raise errors.too_large("workbook", f"its strings unpack to more than {MAX_HELD_BYTES // MIB} MiB")
    style_sheet = partial(_children, package, named.get("styles", ""))
    theme = package.tree(named.get("theme", ""))
    colours = Colours(style_sheet("colors"), Theme(theme))
    strings = [read_string(each, colours) for each in _children(package, named.get("sharedStrings", ""), "sst")]
    since_1904 = _is_set(package.elements(main, "workbookPr"), "date1904")
    styles = CellStyles(read_styles(style_sheet, colours), since_1904=since_1904)
    people = {
        each.get("id"): each.get("displayName", "") for each in package.related_elements(main, "person", "person")
    }
    # Libraries that write formulas store 0 for each, and ask Excel to work them out.
    is_uncalculated = _is_set(package.elements(main, "calcPr"), "fullCalcOnLoad")
    names = [next((related.get(v, ("", ""))[1] for k, v in sheet.items() if k.endswith("}id")), "") for sheet in sheets]
    lost = [sheet.get("name", "") for sheet, name in zip(sheets, names, strict=True) if name not in package]
    if len(lost) == len(sheets):
        raise errors.damaged("xlsx file")

    builder, comments = DocumentBuilder(source.max_chars, source.deadline), Comments()
    for sheet, name in zip(sheets, names, strict=True):
        title, is_hidden = sheet.get("name", ""), sheet.get("state", "visible") != "visible"
        if not builder.has_room(f'the name of sheet "{title}"'):
            break
        references: dict[int, dict[int, str]] = defaultdict(dict)
        for place, author, text in _comments(package, name, people):
            row, column = coordinate_to_tuple(cell[0]) if (cell := _CELL_NAME.match(place)) else (0, 0)
            references[row][column] = references[row].get(column, "") + comments.add(author, text, place)
        merges, restyled = _ranges(package, name)
        cells = _cells(_children(package, name, "sheetData"), strings, colours, is_uncalculated)
        write_sheet(builder, title, styles.apply(cells, references, restyled), merges, comments, hidden=is_hidden)
        if (drawing := package.tree(package.related_part(name, "drawing"))) is not None:
            fixer = SlideFixer(drawing, [], theme)
            fixer.fix()
            styles.hidden += fixer.hidden
            for shape in drawing.iter("{*}sp"):
                if (text := paragraphs_of(shape).strip()) and builder.has_room(f'a text box of sheet "{title}"'):
                    builder.add(markdown.plain_text(text))
    document = builder.build().with_warnings(*hidden_warnings(styles.hidden))
    notice = f"These sheets are missing from the file: {', '.join(lost[:50])}."
    return document.with_warnings(notice) if lost else document


def _ranges(package: Package, sheet: str) -> tuple[dict[int, list[CellRange]], list[CellRange]]:
    """The merged ranges, and those that a table or a condition styles.

    They follow the rows, so they are found in a pass of their own, which parses no XML.
    """
    found, tail = {(b"table", each.get("ref", "").encode()) for each in _tables(package, sheet)}, b""
    for chunk in package.chunks(sheet) if sheet in package else ():
        found.update(_RANGES.findall(tail + chunk) if b"ref=" in tail + chunk else ())
        tail = chunk[-1000:]
    merges, restyled = list[CellRange](), list[CellRange]()
    for kind, places in found:
        for place in places.decode().split():
            with suppress(ValueError):
                left, top, right, bottom = range_boundaries(place)
                cells = CellRange(top or 1, left or 1, bottom or sys.maxsize, right or sys.maxsize)
                (merges if kind == b"mergeCell" else restyled).append(cells)
    return by_top_row(merges), restyled


def _tables(package: Package, sheet: str) -> Iterator[Element]:
    trees = (package.tree(name) for kind, name in package.relationships(sheet).values() if kind == "table")
    return (tree for tree in trees if tree is not None)


def _is_set(elements: list[Element], flag: str) -> bool:
    return any(each.get(flag) in ("1", "true") for each in elements)


def _children(package: Package, name: str, tag: str) -> Iterator[Element]:
    """Streams the children of `tag`, which is the part's root or directly in it. None is kept after it is yielded."""
    if name not in package:
        return
    builder = TreeBuilder()
    # Holding the top of the tree lets it be read while it grows, which is far quicker than an event for each tag.
    top, parser = builder.start("top", {}), XMLParser(target=builder)
    holder, held = None, 0
    for chunk in package.chunks(name):
        parser.feed(chunk)
        held += len(chunk)
        if holder is None:
            holder = next((e for root in top for e in (root, *islice(root, 20)) if local_name(e.tag) == tag), None)
        if holder is not None and holder is not top[0] and holder is not top[0][-1]:
            break
        if holder is not None and len(holder) > 1:
            yield from holder[:-1]
            del holder[:-1]
            held = 0
        if held > MAX_ROW_BYTES:
            raise errors.too_large("workbook", f"one row or string takes more than {MAX_ROW_BYTES // MIB} MiB")
    else:
        parser.close()
    yield from () if holder is None else holder


def _comments(package: Package, sheet: str, people: dict[str | None, str]) -> list[tuple[str, str, str]]:
    """Each one's cell, author and text. A thread is also stored as a note for older programs, which is skipped."""
    found = [
        (each.get("ref", ""), people.get(each.get("personId"), ""), each.findtext("{*}text", ""))
        for each in package.related_elements(sheet, "threadedComment", "threadedComment")
    ]
    threads = {reference for reference, _, _ in found}
    authors = {str(n): each.text or "" for n, each in enumerate(package.related_elements(sheet, "comments", "author"))}
    for note in package.related_elements(sheet, "comments", "comment"):
        if note.get("ref") not in threads:
            text = "".join(each.text or "" for each in note.iterfind(".//{*}t"))
            found.append((note.get("ref", ""), authors.get(note.get("authorId", ""), ""), text))
    return found


def _cells(
    rows: Iterator[Element], strings: list[str | RichText], colours: Colours, is_uncalculated: bool
) -> Iterator[Row[Stored]]:
    parser = WorkSheetParser("", cast(list[str], strings), data_only=True)
    number = 0
    for row in rows:
        if row.tag != ROW_TAG:
            # A workbook saved as Strict has another namespace, which openpyxl does not know.
            for each in row.iter():
                each.tag = f"{{{SHEET_MAIN_NS}}}{local_name(each.tag)}"
        number = int(given) if (given := row.get("r", "")).isdecimal() else number + 1
        parser.col_counter = 0
        cells: dict[int, Stored] = {}
        for cell in row:
            if (value := _value(parser, cell, strings, colours, is_uncalculated)) != "":
                cells[parser.col_counter] = value, cell.get("s", "0")
        yield number, cells


def _value(
    parser: WorkSheetParser, cell: Element, strings: list[str | RichText], colours: Colours, is_uncalculated: bool
) -> Cell | str | float | RichText:
    """A number is formatted later."""
    kind, stored = cell.get("t", "n"), cell.findtext(VALUE_TAG)
    if len(cell) == 1 and stored and kind in ("n", "s") and stored[-1].isdecimal():
        # Nearly all cells are a number or a shared string, and this is several times as fast as the parser.
        with suppress(ValueError):
            number = int(stored) if stored.isdecimal() else float(stored)
            place = cell.get("r", "").rstrip(digits)
            parser.col_counter = column_index_from_string(place) if place else parser.col_counter + 1
            return strings[int(number)] if kind == "s" else number
    inline, formula = cell.find(INLINE_STRING), cell.findtext(FORMULA_TAG)
    if inline is not None:
        cell.remove(inline)
    try:
        parsed = parser.parse_cell(cell)
    except ValueError:
        # Such as NaN, or "true" for 1.
        return (stored or "").upper() if kind == "b" else stored or ""
    value = parsed["value"]
    if value is None or (formula and is_uncalculated and stored == "0"):
        # A formula whose result is empty text has been worked out.
        is_pending = formula and not (kind == "str" and stored == "")
        return f"={formula}" if is_pending else read_string(inline, colours) if inline is not None else ""
    if isinstance(value, bool):
        return Cell(str(value).upper(), value)
    if kind == "d":
        return Cell(stored or "", value)
    return value if kind in ("n", "s") else (stored or "").strip()
