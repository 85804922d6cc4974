"""Excel 97-2003 workbooks. xlrd reads them: anydoc drops hidden rows and sheets, comments and some minus signs."""

import io
import struct
from collections import defaultdict
from itertools import pairwise
from typing import Any

import xlrd

from portside.convert import errors
from portside.convert.input import ConvertInput
from portside.convert.office.excel import CellStyle, CellStyles, Font, RichText, Stored
from portside.convert.office.inlines import Comments
from portside.convert.office.number_formats import FIRST_OWN_FORMAT
from portside.convert.office.sheets import CellRange, Row, by_top_row, write_sheet
from portside.convert.office.visibility import UNKNOWN, WHITE, hidden_warnings
from portside.document.builder import DocumentBuilder
from portside.document.model import Document
from portside.document.table import Cell

_POSITIONS, _SOLID = {1: 1, 2: -1}, 1
# The records that start a sheet and a conditional format, and the type of a sheet with cells.
_BOF, _CONDFMT, _WORKSHEET = 0x809, 0x1B0, b"\x10\0"


def read_xls(workbook_stream: bytes, source: ConvertInput) -> Document:
    try:
        book = xlrd.open_workbook(
            file_contents=workbook_stream, logfile=io.StringIO(), formatting_info=True, on_demand=True, ragged_rows=True
        )
    except xlrd.XLRDError as error:
        raise (errors.locked if "encrypted" in str(error) else errors.damaged)("xls file") from error
    styles = CellStyles([_style(book, each) for each in book.xf_list], since_1904=bool(book.datemode))
    conditional = _conditional_ranges(workbook_stream)
    builder, comments = DocumentBuilder(source.max_chars, source.deadline), Comments()
    for index, name in enumerate(book.sheet_names()):
        if not builder.has_room(f'the name of sheet "{name}"'):
            break
        sheet = book.sheet_by_index(index)
        references: dict[int, dict[int, str]] = defaultdict(dict)
        for (row, column), note in sorted(sheet.cell_note_map.items()):
            references[row][column] = comments.add(note.author, note.text, xlrd.cellname(row, column))
        merges = [CellRange(top, left, bottom - 1, right - 1) for top, bottom, left, right in sheet.merged_cells]
        rows = styles.apply((_cells(sheet, row) for row in range(sheet.nrows)), references, conditional[index])
        write_sheet(builder, name, rows, by_top_row(merges), comments, hidden=bool(sheet.visibility))
        book.unload_sheet(index)
    return builder.build().with_warnings(*hidden_warnings(styles.hidden))


def _conditional_ranges(stream: bytes) -> dict[int, list[CellRange]]:
    """Where each worksheet has conditional formats, which xlrd skips."""
    ranges: dict[int, list[CellRange]] = defaultdict(list)
    at, sheet = 0, -1
    while at + 4 <= len(stream):
        kind, length = struct.unpack_from("<HH", stream, at)
        at += 4 + length
        if kind == _BOF:
            sheet += stream[at - length + 2 : at - length + 4] == _WORKSHEET
        elif kind == _CONDFMT and len(areas := stream[at - length + 14 : at]) % 8 == 0:
            ranges[sheet] += [CellRange(a, c, b, d) for a, b, c, d in struct.iter_unpack("<4H", areas)]
    return ranges


def _style(book: Any, style: Any) -> CellStyle:
    key, pattern = style.format_key, style.background.fill_pattern
    code = book.format_map[key].format_str if key >= FIRST_OWN_FORMAT and key in book.format_map else key
    fill = [book.colour_map.get(style.background.pattern_colour_index)] if pattern == _SOLID else UNKNOWN
    return CellStyle(code, _font(book, style.font_index), fill if pattern else WHITE)


def _font(book: Any, index: int) -> Font:
    if index >= len(book.font_list):
        return Font()
    font = book.font_list[index]
    paint = [book.colour_map.get(font.colour_index)]
    return Font(font.height / 20 or None, paint, bool(font.struck_out), _POSITIONS.get(font.escapement, 0))


def _cells(sheet: Any, row: int) -> Row[Stored]:
    cells: dict[int, Stored] = {}
    for column, (kind, value) in enumerate(zip(sheet.row_types(row), sheet.row_values(row), strict=True)):
        if kind == xlrd.XL_CELL_TEXT:
            value = _text(sheet.book, value, sheet.rich_text_runlist_map.get((row, column), []))
        elif kind == xlrd.XL_CELL_BOOLEAN:
            value = Cell("TRUE" if value else "FALSE", bool(value))
        elif kind == xlrd.XL_CELL_ERROR:
            value = xlrd.error_text_from_code.get(value, "#N/A")
        if value != "":
            cells[column] = value, str(sheet.cell_xf_index(row, column))
    return row, cells


def _text(book: Any, text: str, runs: list[tuple[int, int]]) -> str | RichText:
    """`runs` are the places where the font changes, each with the new font's index."""
    if not runs:
        return text.strip()
    pieces = ((text[start:end], _font(book, font)) for (start, font), (end, _) in pairwise([*runs, (len(text), 0)]))
    return [(text[: runs[0][0]], None), *pieces]
