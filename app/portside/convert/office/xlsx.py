"""Excel workbooks. anydoc shows numbers as Excel does, but holds the whole file; openpyxl streams a large one."""

import datetime
import io
import re
import warnings
from collections.abc import Iterator
from typing import Any

from portside.convert import markdown, refusals
from portside.convert.office import engine
from portside.convert.office.package import MAX_HELD_BYTES, MIB, Package
from portside.convert.office.sheets import Row, sheet_parts
from portside.convert.parts import Part, assemble
from portside.convert.source import Source
from portside.document import Document
from portside.errors import TooLargeError

# anydoc needs about 30 times the size of the XML.
MAX_FORMATTED_BYTES = 5 * MIB

_BARE_FORMULA = re.compile(
    rb'<((?:\w+:)?)c\b((?: (?!t=)[\w:]+="[^"<]*")*+)(?: t="(?!str")\w+")?([^<>]*)>\s*'
    rb"<\1f\b[^<>]*>([^<]+)</\1f>\s*(?:<\1v ?/>|<\1v></\1v>)?\s*</\1c>"
)
_NO_VALUE = re.compile(rb"f>\s*(?:<(?:\w+:)?v ?/>|<(?:\w+:)?v></|</(?:\w+:)?c>)")
_HIDING = re.compile(rb' (?:hidden="(?:1|true)"|state="(?:veryH|h)idden")(?=[^<>]{0,400}>)')


def read_xlsx(package: Package, main: str, source: Source) -> Document:
    if package.text_bytes <= MAX_FORMATTED_BYTES:
        try:
            return assemble(_formatted(package, main, source.url), source)
        except TooLargeError:
            # A few cells far apart are too large a grid for anydoc. A true bomb is refused again below.
            pass
    with warnings.catch_warnings(action="ignore"):
        document = assemble(_streamed(package, main), source)
    return document.with_warnings("In a workbook this large, numbers appear as stored, not as their cells show them.")


def _formatted(package: Package, main: str, url: str) -> Iterator[Part]:
    parts = {name: _revealed(xml) for name, xml in package.text_parts().items()}
    lead, *rest = re.split(r"^## (.*)$", engine.to_markdown(parts, "xlsx", url), flags=re.MULTILINE)
    # anydoc leaves out empty sheets, and the name of an only sheet.
    tables = list(zip(rest[::2], rest[1::2], strict=True))[::-1]
    sheets = package.elements(main, "sheet")
    if not sheets:
        raise refusals.damaged("xlsx file")
    for sheet in sheets:
        name, table, lead = sheet.get("name", ""), lead, ""
        if tables and (_bare(tables[-1][0]) == _bare(name) or sheet is sheets[-1]):
            table = tables.pop()[1]
        cells = engine.table_rows(table.strip()) if table.strip() else []
        rows = ({column: cell for column, cell in enumerate(row) if cell} for row in cells)
        yield from sheet_parts(name, rows, hidden=sheet.get("state", "visible") != "visible")


def _bare(name: str) -> str:
    return re.sub(r"[\s\\]|amp;", "", name)


def _revealed(xml: bytes) -> bytes:
    """With what is hidden or filtered out shown, and with a formula that has no stored value shown as its text."""
    return _BARE_FORMULA.sub(rb'<\1c\2\3 t="inlineStr"><\1is><\1t>=\4</\1t></\1is></\1c>', _HIDING.sub(b"", xml))


def _streamed(package: Package, main: str) -> Iterator[Part]:
    import openpyxl

    related = package.related(main).values()
    if sum(package.size(name) for kind, name in related if kind in ("sharedStrings", "styles")) > MAX_HELD_BYTES:
        raise refusals.too_large("workbook", f"its strings and styles unpack to more than {MAX_HELD_BYTES // MIB} MiB")
    # Reading every part here also puts it through the package's checks, which openpyxl would go around.
    bare = [any(_NO_VALUE.search(chunk) for chunk in package.chunks(name)) for _, name in related if name in package]

    def load(*, values: bool) -> Any:
        return openpyxl.load_workbook(io.BytesIO(package.body), read_only=True, data_only=values, keep_links=False)

    book = load(values=True)
    formulas = load(values=False) if any(bare) else None
    for sheet in book.worksheets:
        rows = _rows(sheet, formulas[sheet.title] if formulas else None)
        yield from sheet_parts(sheet.title, rows, hidden=sheet.sheet_state != "visible")


def _rows(sheet: Any, formulas: Any) -> Iterator[Row]:
    # The size that a sheet declares is often wrong.
    for each in filter(None, (sheet, formulas)):
        each.reset_dimensions()
    formula_rows = formulas.iter_rows(values_only=True) if formulas else iter(())
    for cells in sheet.iter_rows():
        written = next(formula_rows, ())
        row = {column: _shown(cell) for column, cell in enumerate(cells) if cell.value is not None}
        for column, formula in enumerate(written):
            if isinstance(formula, str) and column not in row and cells[column].data_type != "str":
                row[column] = formula
        yield {column: cell for column, text in row.items() if (cell := markdown.cell(text))}


def _shown(cell: Any) -> str:
    match value := cell.value:
        case bool():
            return str(value).upper()
        case int() | float():
            return f"{value * 100:.12g}%" if cell.number_format.endswith("%") else f"{value:.15g}"
        case datetime.datetime():
            return value.isoformat(" ", "seconds").removesuffix(" 00:00:00")
        case _:
            return str(value)
