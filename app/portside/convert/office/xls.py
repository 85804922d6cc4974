"""Excel 97-2003 workbooks. xlrd reads them: anydoc drops hidden rows and sheets, comments and some minus signs."""

import io
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import xlrd

from portside.convert import errors, markdown
from portside.convert.glyphs import shifted
from portside.convert.input import ConvertInput
from portside.convert.office.cells import Cell, shown_rows
from portside.convert.office.inserts import Comments
from portside.convert.office.numbers import FIRST_OWN_FORMAT, NumberFormats
from portside.convert.office.sheets import sheet_parts, struck
from portside.convert.parts import Part, assemble
from portside.document.model import Document

_SUPERSCRIPT = 1


def read_xls(workbook_stream: bytes, source: ConvertInput) -> Document:
    try:
        book = xlrd.open_workbook(
            file_contents=workbook_stream, logfile=io.StringIO(), formatting_info=True, on_demand=True, ragged_rows=True
        )
    except xlrd.XLRDError as error:
        raise (errors.locked if "encrypted" in str(error) else errors.damaged)("xls file") from error
    codes = [_format(book, style.format_key) for style in book.xf_list]
    formats = NumberFormats(codes, since_1904=bool(book.datemode))
    struck_styles = {str(n) for n, style in enumerate(book.xf_list) if _is_struck(book, style.font_index)}

    def parts() -> Iterator[Part]:
        comments = Comments()
        for index in range(book.nsheets):
            sheet = book.sheet_by_index(index)
            marks = {
                (row + 1, column + 1): comments.mark(note.author, note.text, xlrd.cellname(row, column))
                for (row, column), note in sorted(sheet.cell_note_map.items())
            }
            rows = shown_rows((_cells(sheet, row) for row in range(sheet.nrows)), formats, struck_styles, marks)
            yield from sheet_parts(sheet.name, rows, comments, hidden=bool(sheet.visibility))
            book.unload_sheet(index)

    return assemble(parts(), source)


def _format(book: Any, key: int) -> str | int:
    """A format's code, or the number of one that is built in."""
    return book.format_map[key].format_str if key >= FIRST_OWN_FORMAT and key in book.format_map else key


def _is_struck(book: Any, font_index: int) -> bool:
    return font_index < len(book.font_list) and bool(book.font_list[font_index].struck_out)


def _cells(sheet: Any, row: int) -> list[Cell]:
    cells: list[Cell] = []
    for column, (kind, value) in enumerate(zip(sheet.row_types(row), sheet.row_values(row), strict=True)):
        if kind == xlrd.XL_CELL_TEXT:
            value = _text(sheet.book, value, sheet.rich_text_runlist_map.get((row, column), []))
        elif kind == xlrd.XL_CELL_BOOLEAN:
            value = "TRUE" if value else "FALSE"
        elif kind == xlrd.XL_CELL_ERROR:
            value = xlrd.error_text_from_code.get(value, "#N/A")
        if value != "":
            cells.append(((row + 1, column + 1), value, str(sheet.cell_xf_index(row, column))))
    return cells


def _text(book: Any, text: str, runs: list[tuple[int, int]]) -> str:
    """`runs` are the places where the font changes, each with the new font's index."""
    pieces = [text[: runs[0][0]] if runs else text]
    for (start, font_index), (end, _) in pairwise([*runs, (len(text), 0)]):
        font, piece = book.font_list[font_index], text[start:end]
        piece = shifted(piece, raised=font.escapement == _SUPERSCRIPT) if font.escapement else piece
        pieces.append(struck(piece) if font.struck_out else piece)
    return markdown.cell("".join(pieces))
