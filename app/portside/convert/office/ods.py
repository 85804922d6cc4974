"""OpenDocument spreadsheets, streamed. Each cell holds its text as shown, so no number format has to be applied."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, timedelta
from decimal import Decimal
from itertools import groupby
from typing import Any
from xml.etree.ElementTree import Element, XMLPullParser

from portside.convert import errors
from portside.convert.input import ConvertInput
from portside.convert.office.inlines import Comments
from portside.convert.office.odf import comment_of
from portside.convert.office.odf_styles import Styles, inherit, is_hidden, positioned
from portside.convert.office.package import MAX_HELD_BYTES, MIB, Package, local_name
from portside.convert.office.sheets import MAX_COLUMNS, MAX_ROW_BYTES, CellRange, Row, struck, write_sheet
from portside.convert.office.visibility import WHITE, Paint, hidden_warnings
from portside.document import markdown
from portside.document.builder import DocumentBuilder
from portside.document.model import Document
from portside.document.table import Cell, Value

MAX_DEPTH = 256
MAX_ROWS = 2**24

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_STYLE = "{urn:oasis:names:tc:opendocument:xmlns:style:1.0}"
_TEXT = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"
_VALUES = [f"{_OFFICE}{kind}value" for kind in ("", "date-", "time-", "boolean-", "string-")]
_DURATION = re.compile(r"(-?)P(?:(\d+)D)?T(\d+)H(\d+)M([\d.]+)S")
_SPACES = {"s": " ", "tab": " ", "line-break": "\n"}
_LINK = "{http://www.w3.org/1999/xlink}href"


def read_ods(package: Package, main: str, source: ConvertInput) -> Document:
    cells, builder = _CellReader(), DocumentBuilder(source.max_chars, source.deadline)
    for style in package.elements("styles.xml", "style", MAX_HELD_BYTES):
        cells.styles.add(style)
    for (_, name), rows in groupby(_rows(package.chunks(main), cells), key=lambda pair: pair[0]):
        if not builder.has_room(f'the name of sheet "{name}"'):
            break
        write_sheet(builder, name, (row for _, row in rows), cells.merges, cells.comments)
        # The rest of a sheet that was cut must not be read.
        if not builder.has_room(f'sheet "{name}"'):
            break
    return builder.build().with_warnings(*hidden_warnings(cells.hidden))


class _CellReader:
    def __init__(self) -> None:
        self.comments = Comments()
        # By their top rows. Rows are numbered through all the sheets.
        self.merges: dict[int, list[CellRange]] = {}
        self.styles, self.hidden = Styles(), 0

    def read(self, cell: Element, column_style: str | None) -> Cell:
        style = self.styles.get("table-cell", cell.get(f"{_TABLE}style-name", column_style))
        paragraphs = [child for child in cell if local_name(child.tag) in ("p", "h", "list")]
        hidden = self.hidden
        text = "\n".join([self._text(each, style.text, style.fill or WHITE) for each in paragraphs]).strip()
        if not text and cell.attrib and self.hidden == hidden:
            stored = next((cell.get(name) for name in _VALUES if name in cell.attrib), None)
            text = cell.get(f"{_TABLE}formula", "").removeprefix("of:") if stored is None else stored.strip()
        references = "".join(self.comments.add(*comment_of(each)) for each in cell.findall(f"{_OFFICE}annotation"))
        if not text:
            return Cell("")
        text = struck(text) if _is_struck(style.text) else text
        links = [link for each in paragraphs if len(each) for link in each.iter(f"{_TEXT}a")]
        return Cell(
            text, _value(cell), markdown=self._linked(text, links) + references if links or references else None
        )

    def _text(self, element: Element, outer: dict[str, str], background: Paint) -> str:
        own = self.styles.get("text", element.get(f"{_TEXT}style-name")).text
        properties = inherit(outer, own)
        pieces = [self._shown(element.text, properties, background)]
        for child in element:
            if (tag := local_name(child.tag)) not in ("annotation", "ruby-text"):
                pieces.append(_SPACES.get(tag) or self._text(child, properties, background))
            pieces.append(self._shown(child.tail, properties, background))
        return struck("".join(pieces)) if own and _is_struck(own) else "".join(pieces)

    def _shown(self, words: str | None, properties: dict[str, str], background: Paint) -> str:
        if words and properties and not words.isspace():
            if is_hidden(properties, background):
                self.hidden += 1
                return ""
            words = positioned(words, properties)
        return (words or "").replace("\n", " ")

    def _linked(self, text: str, links: list[Element]) -> str:
        """The cell's Markdown."""
        done, rest = "", markdown.cell(text)
        for link in links:
            label, url = markdown.cell("".join(link.itertext())), link.get(_LINK, "")
            if label and label in rest and url.startswith(("http://", "https://")):
                before, _, rest = rest.partition(label)
                done += before + markdown.link(label.replace("[", "\\[").replace("]", "\\]"), url)
        return done + rest


def _is_struck(properties: dict[str, str]) -> bool:
    return properties.get("text-line-through-style", "none") != "none"


def _value(cell: Element) -> Value | None:
    with suppress(ValueError, ArithmeticError):
        if stored := cell.get(f"{_OFFICE}value"):
            return number if (number := Decimal(stored)).is_finite() else None
        if stored := cell.get(f"{_OFFICE}date-value"):
            return (datetime if "T" in stored else date).fromisoformat(stored)
        if stored := cell.get(f"{_OFFICE}boolean-value"):
            return stored == "true"
        if duration := _DURATION.fullmatch(cell.get(f"{_OFFICE}time-value", "")):
            days, hours, minutes, seconds = (float(each or 0) for each in duration.groups()[1:])
            length = timedelta(days, seconds, minutes=minutes, hours=hours) * (-1 if duration[1] else 1)
            return length if length.days else (datetime.min + length).time()
    return None


def _rows(chunks: Iterator[bytes], cells: _CellReader) -> Iterator[tuple[tuple[int, str], Row[Cell | str]]]:
    """Each row with its sheet's number and name. A sheet begins with an empty row, so that none is missed."""
    parser: Any = XMLPullParser(("start", "end"))
    ancestors: list[Element] = []
    sheet, held, number = (0, ""), 0, 0
    column_styles: list[str | None] = []
    for chunk in chunks:
        parser.feed(chunk)
        held += len(chunk)
        for event, element in parser.read_events():
            if event == "start":
                if element.tag == f"{_TABLE}table" and ancestors and ancestors[-1].tag == f"{_OFFICE}spreadsheet":
                    sheet = (sheet[0] + 1, element.get(f"{_TABLE}name", "Sheet"))
                    column_styles = []
                    yield sheet, (number, {})
                ancestors.append(element)
                if len(ancestors) > MAX_DEPTH:
                    raise errors.too_large("spreadsheet", f"its XML is nested more than {MAX_DEPTH} deep")
                continue
            ancestors.pop()
            if element.tag == f"{_STYLE}style":
                cells.styles.add(element)
            elif element.tag == f"{_TABLE}table-column":
                count = min(_count(element, "number-columns-repeated"), MAX_COLUMNS - len(column_styles))
                column_styles += [element.get(f"{_TABLE}default-cell-style-name")] * count
            elif element.tag == f"{_TABLE}table-row" and ancestors:
                count = min(_count(element, "number-rows-repeated"), MAX_ROWS)
                if row := _row(element, number, cells, column_styles):
                    yield from ((sheet, (each, row)) for each in range(number, number + count))
                number += count
                ancestors[-1].clear()
                held = 0
        if held > MAX_ROW_BYTES:
            raise errors.too_large("spreadsheet", f"one row takes more than {MAX_ROW_BYTES // MIB} MiB")
    parser.close()


def _row(element: Element, number: int, cells: _CellReader, column_styles: list[str | None]) -> dict[int, Cell | str]:
    row: dict[int, Cell | str] = {}
    column = length = 0
    for cell in element:
        end = column + _count(cell, "number-columns-repeated")
        style = column_styles[column] if column < len(column_styles) else None
        if cell.tag == f"{_TABLE}table-cell" and (content := cells.read(cell, style)).text:
            length += len(content.text) * (end - column)
            if end > MAX_COLUMNS or length > MAX_ROW_BYTES:
                limits = f"{MAX_COLUMNS:,} columns or {MAX_ROW_BYTES // MIB} MiB"
                raise errors.too_large("spreadsheet", f"one row repeats its cells past {limits}")
            row.update(dict.fromkeys(range(column, end), content))
            if (spans := (_count(cell, "number-rows-spanned"), _count(cell, "number-columns-spanned"))) != (1, 1):
                merge = CellRange(number, column, number + spans[0] - 1, column + spans[1] - 1)
                cells.merges.setdefault(number, []).append(merge)
        column = end
    return row


def _count(element: Element, name: str) -> int:
    count = element.get(_TABLE + name, "")
    return max(int(count[:18]), 1) if count.isdecimal() else 1
