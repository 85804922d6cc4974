"""Numbers as their cells show them. anydoc knows Excel's formats, so it is given a small workbook of just those."""

import re
from xml.sax.saxutils import quoteattr

from portside.convert.office.blocks import parse, text_of
from portside.convert.office.package import packed

FIRST_OWN_FORMAT = 164

_SPACE = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
_KINDS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_RELATIONSHIPS = "http://schemas.openxmlformats.org/package/2006/relationships"
_DECIMAL = re.compile(r"-?\d+(?:\.\d*)?(?:[eE][-+]?\d+)?", re.ASCII)
_COLOURED_ONLY = re.compile(r"[^;]*;\[(?:red|color ?\d+)\][^;(\-−▲△▼]*(?:;|$)", re.IGNORECASE)


# The digits as stored, and the index of the cell's style.
Number = tuple[str, str]


class NumberFormats:
    def __init__(self, formats: list[str | int], *, since_1904: bool) -> None:
        self._formats = {str(style): code for style, code in enumerate(formats) if code not in (0, "General")}
        self._since_1904 = since_1904

    def shown(self, numbers: list[Number]) -> list[str]:
        styled = list({n: None for n in numbers if n[1] in self._formats and _DECIMAL.fullmatch(n[0])})
        texts = dict(zip(styled, self._formatted(styled), strict=True))
        # A number that its format hides is given plainly.
        return [texts.get(number) or _plain(number[0]) for number in numbers]

    def _formatted(self, numbers: list[Number]) -> list[str]:
        if not numbers:
            return []
        codes = {code: n for n, code in enumerate({self._formats[style] for _, style in numbers})}
        cells = "".join(
            f'<row><c s="{codes[self._formats[style]] + 1}"><v>{stored}</v></c></row>' for stored, style in numbers
        )
        # anydoc would drop a first or last row whose number shows as nothing.
        edge = "<row><c><v>0</v></c></row>"
        table = parse(packed(self._workbook(list(codes), edge + cells + edge)), "xlsx").blocks[-1].table
        assert table
        texts = [text_of(cell.blocks).strip() if (cell := slot.cell) else "" for (slot,) in table.grid[1:-1]]
        return [self._signed(text, *number) for text, number in zip(texts, numbers, strict=True)]

    def _signed(self, text: str, stored: str, style: str) -> str:
        """Some formats show that a number is negative only by its colour."""
        is_unsigned = stored.startswith("-") and text and _COLOURED_ONLY.match(str(self._formats[style]))
        return f"-{text}" if is_unsigned else text

    def _workbook(self, codes: list[str | int], rows: str) -> dict[str, bytes]:
        ids = [code if isinstance(code, int) else FIRST_OWN_FORMAT + n for n, code in enumerate(codes)]
        own = "".join(
            f'<numFmt numFmtId="{n}" formatCode={quoteattr(code)}/>'
            for n, code in zip(ids, codes, strict=True)
            if isinstance(code, str)
        )
        styles = "".join(f'<xf numFmtId="{n}"/>' for n in (0, *ids))
        parts = {
            "xl/_rels/workbook.xml.rels": f'<Relationships xmlns="{_RELATIONSHIPS}">'
            f'<Relationship Id="worksheet" Type="{_KINDS}/worksheet" Target="sheet.xml"/></Relationships>',
            "xl/workbook.xml": f'<workbook {_SPACE} xmlns:r="{_KINDS}"><workbookPr date1904="{self._since_1904:d}"/>'
            '<sheets><sheet name="A" sheetId="1" r:id="worksheet"/></sheets></workbook>',
            "xl/styles.xml": f"<styleSheet {_SPACE}><numFmts>{own}</numFmts><cellXfs>{styles}</cellXfs></styleSheet>",
            "xl/sheet.xml": f"<worksheet {_SPACE}><sheetData>{rows}</sheetData></worksheet>",
        }
        return {name: xml.encode() for name, xml in parts.items()}


def _plain(stored: str) -> str:
    """Excel shows 15 digits, which hides the error in 0.1 + 0.2."""
    if stored.isdecimal():
        return stored
    return f"{float(stored):.15g}" if _DECIMAL.fullmatch(stored) else stored
