"""Excel workbooks, streamed through the cell parser of openpyxl's read-only mode.

`load_workbook` is not used. It unpacks parts without limits, refuses a workbook for one unusual font or colour, and
gives a cell's formula or its value but never both.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from string import digits
from xml.etree.ElementTree import Element, TreeBuilder, XMLParser

from openpyxl.utils.cell import column_index_from_string, coordinate_to_tuple
from openpyxl.worksheet._reader import FORMULA_TAG, INLINE_STRING, ROW_TAG, VALUE_TAG, WorkSheetParser
from openpyxl.xml.constants import SHEET_MAIN_NS

from portside.convert import errors
from portside.convert.glyphs import shifted
from portside.convert.input import ConvertInput
from portside.convert.office.excel import CellStyles, Stored
from portside.convert.office.inlines import Comments
from portside.convert.office.package import MAX_HELD_BYTES, MIB, Package, local_name, paragraphs_of
from portside.convert.office.sheets import MAX_ROW_BYTES, Merge, Row, by_top_row, struck, write_sheet
from portside.document import markdown
from portside.document.builder import DocumentBuilder
from portside.document.model import Document
from portside.document.table import Cell

_CELL_NAME = re.compile(r"[A-Z]{1,3}[0-9]+")
_MERGE = re.compile(rb"""mergeCell\s+ref=["']([A-Z]{1,3}[0-9]{1,8}):([A-Z]{1,3}[0-9]{1,8})["']""")
_ENCODED_LETTER = re.compile(r"_x(00[0-9A-Fa-f]{2})_")


def read_xlsx(package: Package, main: str, source: ConvertInput) -> Document:
    related, sheets = package.relationships(main), package.elements(main, "sheet")
    named = dict(related.values())
    if package.size(named.get("sharedStrings", "")) > MAX_HELD_BYTES:
        raise errors.too_large("workbook", f"its strings unpack to more than {MAX_HELD_BYTES // MIB} MiB")
    strings = [_text(each) for each in _children(package, named.get("sharedStrings", ""), "sst")]
    since_1904 = _is_set(package.elements(main, "workbookPr"), "date1904")
    part = named.get("styles", "")
    styles = CellStyles(_format_of_each_style(package, part), _struck_styles(package, part), since_1904=since_1904)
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
        rows = styles.apply(_cells(_children(package, name, "sheetData"), strings, is_uncalculated), references)
        write_sheet(builder, title, rows, by_top_row(_merges(package, name)), comments, hidden=is_hidden)
        for shape in package.related_elements(name, "drawing", "sp"):
            if (text := paragraphs_of(shape).strip()) and builder.has_room(f'a text box of sheet "{title}"'):
                builder.add(markdown.plain_text(text))
    document = builder.build()
    notice = f"These sheets are missing from the file: {', '.join(lost[:50])}."
    return document.with_warnings(notice) if lost else document


def _merges(package: Package, sheet: str) -> set[Merge]:
    """They follow the rows, so they are found in a pass of their own, which parses no XML."""
    merges, tail = set(), b""
    for chunk in package.chunks(sheet) if sheet in package else ():
        for first, last in _MERGE.findall(tail + chunk) if b"mergeCell" in tail + chunk else ():
            merges.add(Merge(*coordinate_to_tuple(first.decode()), *coordinate_to_tuple(last.decode())))
        tail = chunk[-100:]
    return merges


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


def _format_of_each_style(package: Package, styles: str) -> list[str | int]:
    """A format's code, or the number of one that is built in."""
    codes = {each.get("numFmtId"): each.get("formatCode", "") for each in _children(package, styles, "numFmts")}
    numbers = (each.get("numFmtId", "0") for each in _children(package, styles, "cellXfs"))
    return [codes.get(number) or int(number) for number in numbers]


def _struck_styles(package: Package, styles: str) -> set[str]:
    fonts = {str(n) for n, font in enumerate(_children(package, styles, "fonts")) if _is_struck(font)}
    return {str(n) for n, style in enumerate(_children(package, styles, "cellXfs")) if style.get("fontId") in fonts}


def _is_struck(font: Element | None) -> bool:
    return font is not None and any(each.get("val") not in ("0", "false") for each in font.iterfind("{*}strike"))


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


def _cells(rows: Iterator[Element], strings: list[str], is_uncalculated: bool) -> Iterator[Row[Stored]]:
    parser = WorkSheetParser("", strings, data_only=True)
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
            if (value := _value(parser, cell, strings, is_uncalculated)) != "":
                cells[parser.col_counter] = value, cell.get("s", "0")
        yield number, cells


def _value(parser: WorkSheetParser, cell: Element, strings: list[str], is_uncalculated: bool) -> Cell | str | float:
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
        return f"={formula}" if is_pending else _text(inline) if inline is not None else ""
    if isinstance(value, bool):
        return Cell(str(value).upper(), value)
    if kind == "d":
        return Cell(stored or "", value)
    return value if kind in ("n", "s") else (stored or "").strip()


def _text(string: Element) -> str:
    """A string, without its phonetic reading."""
    text = ""
    for child in string:
        if child.tag.endswith("}t"):
            text += child.text or ""
        elif child.tag.endswith("}r"):
            shift, piece = child.find("{*}rPr/{*}vertAlign"), child.findtext("{*}t", "")
            position = "baseline" if shift is None else shift.get("val")
            piece = piece if position == "baseline" else shifted(piece, raised=position == "superscript")
            text += struck(piece) if _is_struck(child.find("{*}rPr")) else piece
    text = _ENCODED_LETTER.sub(lambda code: chr(int(code[1], 16)), text) if "_x" in text else text
    return text.strip().replace("\r\n", "\n")
