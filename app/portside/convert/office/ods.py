"""OpenDocument spreadsheets, streamed. Each cell holds its text as shown, so no number format has to be applied."""

from collections.abc import Iterator
from itertools import groupby, repeat
from typing import Any
from xml.etree.ElementTree import Element, XMLPullParser

from portside.api.document import Document
from portside.convert import markdown, refusals
from portside.convert.office.package import MIB, Package, local_name
from portside.convert.office.sheets import MAX_COLUMNS, MAX_ROW_BYTES, Row, sheet_parts
from portside.convert.parts import Part, assemble
from portside.convert.source import Source

MAX_DEPTH = 256
MAX_ROWS = 2**24

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_VALUES = [f"{_OFFICE}{kind}value" for kind in ("", "date-", "time-", "boolean-", "string-")]
_LINK = "{http://www.w3.org/1999/xlink}href"


def read_ods(package: Package, main: str, source: Source) -> Document:
    def parts() -> Iterator[Part]:
        for (_, name), rows in groupby(_rows(package.chunks(main)), key=lambda pair: pair[0]):
            yield from sheet_parts(name, (row for _, row in rows))

    return assemble(parts(), source)


def _rows(chunks: Iterator[bytes]) -> Iterator[tuple[tuple[int, str], Row]]:
    """Each row with its sheet's number and name. A sheet begins with an empty row, so that none is missed."""
    parser: Any = XMLPullParser(("start", "end"))
    ancestors: list[Element] = []
    sheet, held = (0, ""), 0
    for chunk in chunks:
        parser.feed(chunk)
        held += len(chunk)
        for event, element in parser.read_events():
            if event == "start":
                if element.tag == f"{_TABLE}table" and ancestors and ancestors[-1].tag == f"{_OFFICE}spreadsheet":
                    sheet = (sheet[0] + 1, element.get(f"{_TABLE}name", "Sheet"))
                    yield sheet, {}
                ancestors.append(element)
                if len(ancestors) > MAX_DEPTH:
                    raise refusals.too_large("spreadsheet", f"its XML is nested more than {MAX_DEPTH} deep")
                continue
            ancestors.pop()
            if element.tag == f"{_TABLE}table-row" and ancestors:
                if row := _row(element):
                    yield from repeat((sheet, row), min(_count(element, "number-rows-repeated"), MAX_ROWS))
                ancestors[-1].clear()
                held = 0
        if held > MAX_ROW_BYTES:
            raise refusals.too_large("spreadsheet", f"one row takes more than {MAX_ROW_BYTES // MIB} MiB")
    parser.close()


def _row(element: Element) -> Row:
    row: Row = {}
    column = length = 0
    for cell in element:
        end = column + _count(cell, "number-columns-repeated")
        if cell.tag == f"{_TABLE}table-cell" and (text := _cell(cell)):
            length += len(text) * (end - column)
            if end > MAX_COLUMNS or length > MAX_ROW_BYTES:
                limits = f"{MAX_COLUMNS:,} columns or {MAX_ROW_BYTES // MIB} MiB"
                raise refusals.too_large("spreadsheet", f"one row repeats its cells past {limits}")
            row.update(dict.fromkeys(range(column, end), text))
        column = end
    return row


def _cell(cell: Element) -> str:
    shown = "<br>".join(_text(child) for child in cell if local_name(child.tag) in ("p", "h", "list")).strip()
    if shown or not cell.attrib:
        return shown
    stored = next((cell.get(name) for name in _VALUES if name in cell.attrib), None)
    return markdown.cell(cell.get(f"{_TABLE}formula", "").removeprefix("of:") if stored is None else stored)


def _text(element: Element) -> str:
    pieces = [_escaped(element.text)]
    for child in element:
        tag, url = local_name(child.tag), child.get(_LINK, "")
        if tag == "a" and url.startswith(("http://", "https://")):
            pieces.append(f"[{_text(child)}]({markdown.destination(url)})")
        elif tag not in ("annotation", "ruby-text"):
            pieces.append({"s": " ", "tab": " ", "line-break": "<br>"}.get(tag) or _text(child))
        pieces.append(_escaped(child.tail))
    return "".join(pieces)


def _escaped(text: str | None) -> str:
    return markdown.escape(text).replace("|", "\\|").replace("\n", " ") if text else ""


def _count(element: Element, name: str) -> int:
    count = element.get(_TABLE + name, "")
    return max(int(count[:18]), 1) if count.isdecimal() else 1
