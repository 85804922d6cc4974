"""Excel workbooks, streamed."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from xml.etree.ElementTree import Element, TreeBuilder, XMLParser

from portside.api.document import Document
from portside.convert import markdown, refusals
from portside.convert.office.numbers import Number, NumberFormats
from portside.convert.office.package import MAX_HELD_BYTES, MIB, Package, local_name
from portside.convert.office.sheets import MAX_ROW_BYTES, Row, sheet_parts
from portside.convert.parts import Part, assemble
from portside.convert.signs import shifted
from portside.convert.source import Source

# Numbers are formatted many at a time.
BATCH_CELLS = 20_000

_ENCODED_LETTER = re.compile(r"_x(00[0-9A-Fa-f]{2})_")


def read_xlsx(package: Package, main: str, source: Source) -> Document:
    related, sheets = package.related(main), package.elements(main, "sheet")
    named = dict(related.values())
    if package.size(named.get("sharedStrings", "")) > MAX_HELD_BYTES:
        raise refusals.too_large("workbook", f"its strings unpack to more than {MAX_HELD_BYTES // MIB} MiB")
    strings = [_text(each) for each in _children(package, named.get("sharedStrings", ""), "sst")]
    since_1904 = _is_set(package.elements(main, "workbookPr"), "date1904")
    formats = NumberFormats(_format_of_each_style(package, named.get("styles", "")), since_1904=since_1904)
    # Libraries that write formulas store 0 for each, and ask Excel to work them out.
    is_uncalculated = _is_set(package.elements(main, "calcPr"), "fullCalcOnLoad")
    names = [next((related.get(v, ("", ""))[1] for k, v in sheet.items() if k.endswith("}id")), "") for sheet in sheets]
    lost = [sheet.get("name", "") for sheet, name in zip(sheets, names, strict=True) if name not in package]
    if len(lost) == len(sheets):
        raise refusals.damaged("xlsx file")

    def parts() -> Iterator[Part]:
        for sheet, name in zip(sheets, names, strict=True):
            rows = _rows(_children(package, name, "sheetData"), strings, formats, is_uncalculated)
            yield from sheet_parts(sheet.get("name", ""), rows, hidden=sheet.get("state", "visible") != "visible")

    document = assemble(parts(), source)
    notice = f"These sheets are missing from the file: {', '.join(lost[:50])}."
    return document.with_warnings(notice) if lost else document


def _is_set(elements: list[Element], flag: str) -> bool:
    return any(each.get(flag) in ("1", "true") for each in elements)


def _children(package: Package, name: str, tag: str) -> Iterator[Element]:
    """Those of the part's root, or of an element directly in it. Each is forgotten once it has been given."""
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
            raise refusals.too_large("workbook", f"one row or string takes more than {MAX_ROW_BYTES // MIB} MiB")
    else:
        parser.close()
    yield from () if holder is None else holder


def _format_of_each_style(package: Package, styles: str) -> list[str | int]:
    """A format's code, or the number of one that is built in."""
    codes = {each.get("numFmtId"): each.get("formatCode", "") for each in _children(package, styles, "numFmts")}
    numbers = (each.get("numFmtId", "0") for each in _children(package, styles, "cellXfs"))
    return [codes.get(number) or int(number) for number in numbers]


def _rows(
    elements: Iterator[Element], strings: list[str], formats: NumberFormats, is_uncalculated: bool
) -> Iterator[Row]:
    rows: list[Row] = []
    numbers: list[tuple[Row, int, Number]] = []
    cells = 0
    for element in elements:
        row: Row = {}
        rows.append(row)
        column, space = 0, element.tag.removesuffix("row")
        value_tag = f"{space}v"
        for cell in element:
            column = _column(place.rstrip("0123456789")) if (place := cell.get("r")) else column + 1
            kind, value = cell.get("t", "n"), cell.findtext(value_tag)
            if value == "0" and is_uncalculated and cell.findtext(f"{space}f"):
                value = None
            if kind == "n" and value:
                numbers.append((row, column, (value, cell.get("s", "0"))))
            elif text := strings[int(value)] if kind == "s" and value else _other_value(cell, space, kind, value):
                row[column] = text
        cells += len(element) + 1
        if cells >= BATCH_CELLS:
            yield from _filled(rows, numbers, formats)
            rows, numbers, cells = [], [], 0
    yield from _filled(rows, numbers, formats)


def _filled(rows: list[Row], numbers: list[tuple[Row, int, Number]], formats: NumberFormats) -> list[Row]:
    for (row, column, _), text in zip(numbers, formats.shown([number for _, _, number in numbers]), strict=True):
        row[column] = text
    return rows


def _other_value(cell: Element, space: str, kind: str, value: str | None) -> str:
    if value:
        return ("FALSE" if value in ("0", "false") else "TRUE") if kind == "b" else markdown.cell(value)
    if (inline := cell.find(f"{space}is")) is not None:
        return _text(inline)
    # A formula that gives empty text has a stored value all the same.
    formula = None if kind == "str" and value is not None else cell.findtext(f"{space}f")
    return markdown.cell(f"={formula}") if formula else ""


def _text(string: Element) -> str:
    """Without its phonetic reading."""
    text = ""
    for child in string:
        if child.tag.endswith("}t"):
            text += child.text or ""
        elif child.tag.endswith("}r"):
            shift, piece = child.find("{*}rPr/{*}vertAlign"), child.findtext("{*}t", "")
            position = "baseline" if shift is None else shift.get("val")
            text += piece if position == "baseline" else shifted(piece, raised=position == "superscript")
    return markdown.cell(_ENCODED_LETTER.sub(lambda code: chr(int(code[1], 16)), text) if "_x" in text else text)


@lru_cache(maxsize=1024)
def _column(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**place for place, letter in enumerate(reversed(letters[:3].upper())))
