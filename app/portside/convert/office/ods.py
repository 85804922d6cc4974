"""OpenDocument spreadsheets, streamed. Each cell holds its text as shown, so no number format has to be applied."""

import re
from collections.abc import Iterator
from itertools import groupby, repeat
from typing import Any
from xml.etree.ElementTree import Element, XMLPullParser

from portside.convert import errors, markdown
from portside.convert.glyphs import shifted
from portside.convert.input import ConvertInput
from portside.convert.office.inserts import Comments
from portside.convert.office.package import MAX_HELD_BYTES, MIB, Package, local_name
from portside.convert.office.sheets import MAX_COLUMNS, MAX_ROW_BYTES, Row, sheet_parts, struck
from portside.convert.parts import Part, assemble
from portside.document.model import Document

MAX_DEPTH = 256
MAX_ROWS = 2**24

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_STYLE = "{urn:oasis:names:tc:opendocument:xmlns:style:1.0}"
_TEXT = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"
_VALUES = [f"{_OFFICE}{kind}value" for kind in ("", "date-", "time-", "boolean-", "string-")]
_LINK = "{http://www.w3.org/1999/xlink}href"


def read_ods(package: Package, main: str, source: ConvertInput) -> Document:
    cells = _Cells()
    for style in package.elements("styles.xml", "style", MAX_HELD_BYTES):
        cells.learn(style)

    def parts() -> Iterator[Part]:
        for (_, name), rows in groupby(_rows(package.chunks(main), cells), key=lambda pair: pair[0]):
            yield from sheet_parts(name, (row for _, row in rows), cells.comments)

    return assemble(parts(), source)


class _Cells:
    """Writes cells as Markdown, by the styles that it has been shown."""

    def __init__(self) -> None:
        self.comments = Comments()
        self._looks: dict[str | None, dict[str, str]] = {}

    def learn(self, style: Element) -> None:
        own = {local_name(k): v for each in style.iterfind(f"{_STYLE}text-properties") for k, v in each.items()}
        self._looks[style.get(f"{_STYLE}name", "")] = self._looks.get(style.get(f"{_STYLE}parent-style-name"), {}) | own

    def written(self, cell: Element, column_style: str | None) -> str:
        shown = "<br>".join(self._text(child) for child in cell if local_name(child.tag) in ("p", "h", "list")).strip()
        if not shown and cell.attrib:
            stored = next((cell.get(name) for name in _VALUES if name in cell.attrib), None)
            shown = markdown.cell(cell.get(f"{_TABLE}formula", "").removeprefix("of:") if stored is None else stored)
        marks = "".join(self.comments.mark(*_comment(each)) for each in cell.findall(f"{_OFFICE}annotation"))
        return shown and self._styled(shown, cell.get(f"{_TABLE}style-name", column_style)) + marks

    def _text(self, element: Element) -> str:
        pieces = [_escaped(element.text)]
        for child in element:
            tag, url = local_name(child.tag), child.get(_LINK, "")
            if tag == "a" and url.startswith(("http://", "https://")):
                pieces.append(f"[{self._text(child)}]({markdown.destination(url)})")
            elif tag not in ("annotation", "ruby-text"):
                pieces.append({"s": " ", "tab": " ", "line-break": "<br>"}.get(tag) or self._text(child))
            pieces.append(_escaped(child.tail))
        return self._styled("".join(pieces), element.get(f"{_TEXT}style-name"))

    def _styled(self, text: str, style: str | None) -> str:
        if not (look := self._looks.get(style)):
            return text
        if position := re.match("(sub|-)|super|[1-9]", look.get("text-position", "")):
            text = shifted(text, raised=not position[1])
        return text if look.get("text-line-through-style", "none") == "none" else struck(text)


def _comment(annotation: Element) -> tuple[str, str]:
    text = " ".join("".join(each.itertext()) for each in annotation.iterfind(f".//{_TEXT}p"))
    return annotation.findtext("{*}creator", ""), text


def _rows(chunks: Iterator[bytes], cells: _Cells) -> Iterator[tuple[tuple[int, str], Row]]:
    """Each row with its sheet's number and name. A sheet begins with an empty row, so that none is missed."""
    parser: Any = XMLPullParser(("start", "end"))
    ancestors: list[Element] = []
    sheet, held = (0, ""), 0
    column_styles: list[str | None] = []
    for chunk in chunks:
        parser.feed(chunk)
        held += len(chunk)
        for event, element in parser.read_events():
            if event == "start":
                if element.tag == f"{_TABLE}table" and ancestors and ancestors[-1].tag == f"{_OFFICE}spreadsheet":
                    sheet = (sheet[0] + 1, element.get(f"{_TABLE}name", "Sheet"))
                    column_styles = []
                    yield sheet, {}
                ancestors.append(element)
                if len(ancestors) > MAX_DEPTH:
                    raise errors.too_large("spreadsheet", f"its XML is nested more than {MAX_DEPTH} deep")
                continue
            ancestors.pop()
            if element.tag == f"{_STYLE}style":
                cells.learn(element)
            elif element.tag == f"{_TABLE}table-column":
                count = min(_count(element, "number-columns-repeated"), MAX_COLUMNS - len(column_styles))
                column_styles += [element.get(f"{_TABLE}default-cell-style-name")] * count
            elif element.tag == f"{_TABLE}table-row" and ancestors:
                if row := _row(element, cells, column_styles):
                    yield from repeat((sheet, row), min(_count(element, "number-rows-repeated"), MAX_ROWS))
                ancestors[-1].clear()
                held = 0
        if held > MAX_ROW_BYTES:
            raise errors.too_large("spreadsheet", f"one row takes more than {MAX_ROW_BYTES // MIB} MiB")
    parser.close()


def _row(element: Element, cells: _Cells, column_styles: list[str | None]) -> Row:
    row: Row = {}
    column = length = 0
    for cell in element:
        end = column + _count(cell, "number-columns-repeated")
        style = column_styles[column] if column < len(column_styles) else None
        if cell.tag == f"{_TABLE}table-cell" and (text := cells.written(cell, style)):
            length += len(text) * (end - column)
            if end > MAX_COLUMNS or length > MAX_ROW_BYTES:
                limits = f"{MAX_COLUMNS:,} columns or {MAX_ROW_BYTES // MIB} MiB"
                raise errors.too_large("spreadsheet", f"one row repeats its cells past {limits}")
            row.update(dict.fromkeys(range(column, end), text))
        column = end
    return row


def _escaped(text: str | None) -> str:
    return markdown.escape(text).replace("|", "\\|").replace("\n", " ") if text else ""


def _count(element: Element, name: str) -> int:
    count = element.get(_TABLE + name, "")
    return max(int(count[:18]), 1) if count.isdecimal() else 1
