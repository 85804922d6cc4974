"""The fonts, fills and number formats of an xlsx, and its strings."""

import re
from collections.abc import Callable, Iterable
from xml.etree.ElementTree import Element

from openpyxl.styles.colors import COLOR_INDEX

from portside.convert.office.drawingml import Theme, with_luminance
from portside.convert.office.excel import CellStyle, Font, RichText
from portside.convert.office.package import local_name, number
from portside.convert.office.visibility import UNKNOWN, WHITE, Paint, solid

_THEME_COLOURS = ("lt1", "dk1", "lt2", "dk2", *(f"accent{n}" for n in range(1, 7)), "hlink", "folHlink")
_POSITIONS = {"superscript": 1, "subscript": -1}
_ENCODED_LETTER = re.compile(r"_x(00[0-9A-Fa-f]{2})_")


class Colours:
    def __init__(self, palettes: Iterable[Element], theme: Theme) -> None:
        own = [each.get("rgb") for palette in palettes for each in palette.iterfind("{*}rgbColor")]
        self._indexed = {str(at): solid(rgb) for at, rgb in enumerate(own or COLOR_INDEX[:64])}
        self._themed = {str(at): theme.named(name) for at, name in enumerate(_THEME_COLOURS)}

    def paint(self, colour: Element | None) -> Paint:
        if colour is None:
            return UNKNOWN
        paint = self._themed.get(colour.get("theme", "")) or self._indexed.get(colour.get("indexed", ""))
        tint = number(colour.get("tint"))
        return [
            each and with_luminance(each, 1 - abs(tint), max(tint, 0)) for each in paint or solid(colour.get("rgb"))
        ]


def read_styles(children: Callable[[str], Iterable[Element]], colours: Colours) -> list[CellStyle]:
    """`children` gives those of an element of the style sheet."""
    codes = {each.get("numFmtId"): each.get("formatCode", "") for each in children("numFmts")}
    fonts = {str(at): _font(each, colours) for at, each in enumerate(children("fonts"))}
    fills = {str(at): _fill(each, colours) for at, each in enumerate(children("fills"))}
    return [
        CellStyle(
            codes.get(each.get("numFmtId")) or int(number(each.get("numFmtId"))),
            fonts.get(each.get("fontId", ""), Font()),
            fills.get(each.get("fillId", ""), WHITE),
        )
        for each in children("cellXfs")
    ]


def read_string(string: Element, colours: Colours) -> str | RichText:
    """Without its phonetic reading."""
    runs: RichText = []
    for child in string:
        if child.tag.endswith("}t"):
            runs.append((_decoded(child.text or ""), None))
        elif child.tag.endswith("}r"):
            font = child.find("{*}rPr")
            runs.append((_decoded(child.findtext("{*}t", "")), None if font is None else _font(font, colours)))
    return runs[0][0].strip() if len(runs) == 1 and not runs[0][1] else runs or ""


def _decoded(text: str) -> str:
    return _ENCODED_LETTER.sub(lambda code: chr(int(code[1], 16)), text).replace("\r\n", "\n") if "_x" in text else text


def _font(font: Element, colours: Colours) -> Font:
    values = {local_name(each.tag): each.get("val", "") for each in font}
    is_struck = values.get("strike", "0") not in ("0", "false")
    paint = colours.paint(font.find("{*}color"))
    return Font(number(values.get("sz")) or None, paint, is_struck, _POSITIONS.get(values.get("vertAlign", ""), 0))


def _fill(fill: Element, colours: Colours) -> Paint:
    if (pattern := fill.find("{*}patternFill")) is None:
        return UNKNOWN if len(fill) else WHITE
    kind = pattern.get("patternType", "none")
    return WHITE if kind == "none" else colours.paint(pattern.find("{*}fgColor")) if kind == "solid" else UNKNOWN
