"""The formatting that applies to a run of a docx, and the colours that may be behind it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

from lxml.etree import _Element as Element

from portside.convert.office.drawingml import Theme
from portside.convert.office.package import local_name, number
from portside.convert.office.visibility import TRANSPARENT, UNKNOWN, WHITE, Colour, Paint, solid

# In EMU: a quarter of a page. A lower picture in a header is a logo, and lies behind none of the body's text.
MIN_WATERMARK_HEIGHT = 2_500_000

_THEME_NAMES = {
    "background1": "bg1",
    "background2": "bg2",
    "text1": "tx1",
    "text2": "tx2",
    "light1": "lt1",
    "dark1": "dk1",
}

# The children of w:rPr or w:pPr, by their local names.
Properties = dict[str, Element]


class Styles:
    def __init__(self, root: Element | None, theme: Theme) -> None:
        self.theme = theme
        styles = root.findall("{*}style") if root is not None else []
        self._styles = {attribute(style, "styleId"): style for style in styles}
        usual = (each for each in styles if attribute(each, "type") == "paragraph" and attribute(each, "default"))
        self._default_id = attribute(next(usual, None), "styleId")
        self._defaults = _properties(root.find("{*}docDefaults//{*}rPr") if root is not None else None)
        self._resolved: dict[tuple[str, str], Properties] = {}
        self._names: dict[str, tuple[list[str], bool]] = {}

    def of_run(self, run: Element, paragraph: Element) -> Properties:
        own = _properties(next((each for each in run if each.tag.endswith("main}rPr")), None))
        inherited = self._defaults | self._inherited(self._style_id(paragraph), "rPr")
        return inherited | self._inherited(attribute(own.get("rStyle"), "val"), "rPr") | own

    def of_paragraph(self, paragraph: Element) -> Properties:
        return self._inherited(self._style_id(paragraph), "pPr") | _properties(paragraph.find("{*}pPr"))

    def names(self, paragraph: Element) -> tuple[list[str], bool]:
        """The names of its style and that style's ancestors, and whether the style is the author's own."""
        if (style_id := self._style_id(paragraph)) not in self._names:
            ancestry = self.ancestry(style_id)
            names = [attribute(each.find("{*}name"), "val") for each in ancestry]
            self._names[style_id] = names, any(attribute(each, "customStyle") == "1" for each in ancestry[:1])
        return self._names[style_id]

    def paint(self, properties: Properties) -> Paint | None:
        """None for the automatic colour, and for letters that show by their outline."""
        if "color" not in properties and "textFill" not in properties:
            return None
        if self.theme.fill([properties.get("textOutline")]) or "glow" in properties:
            return None
        fill = self.theme.fill([properties.get("textFill")])
        colour = properties.get("color")
        # The theme's colour wins over the value beside it, which is needed only for a shade of that colour.
        name = (
            attribute(colour, "themeColor")
            if not attribute(colour, "themeShade") + attribute(colour, "themeTint")
            else ""
        )
        own = self.theme.named(_THEME_NAMES.get(name, name)) if name else solid(attribute(colour, "val"))
        return own if fill is None else fill

    def ancestry(self, style_id: str) -> list[Element]:
        found: list[Element] = []
        while (style := self._styles.get(style_id)) is not None and style not in found:
            found.append(style)
            style_id = attribute(style.find("{*}basedOn"), "val")
        return found

    def _style_id(self, paragraph: Element) -> str:
        # Both are the first child of their parent, and this is far quicker than a search.
        if len(paragraph) and len(first := paragraph[0]) and first[0].tag.endswith("}pStyle"):
            return attribute(first[0], "val")
        return self._default_id

    def _inherited(self, style_id: str, kind: str) -> Properties:
        if (style_id, kind) not in self._resolved:
            holders = (style.find(f"{{*}}{kind}") for style in reversed(self.ancestry(style_id)))
            self._resolved[style_id, kind] = {k: v for each in holders for k, v in _properties(each).items()}
        return self._resolved[style_id, kind]


class Backgrounds:
    """A docx has no positions, so any shape that is anchored between two page breaks may be behind that page's text."""

    def __init__(self, document: Element, headers: Iterable[Element], styles: Styles) -> None:
        self._document, self._headers, self._styles = document, headers, styles

    def of_run(self, properties: Properties, paragraph: Element) -> Iterator[Colour | None]:
        highlight = attribute(properties.get("highlight"), "val")
        own = solid(highlight) if highlight not in ("", "none") else _shading(properties.get("shd"))
        if paint := own or _shading(self._styles.of_paragraph(paragraph).get("shd")):
            yield from paint
            return
        block, is_floating = paragraph, False
        for ancestor in paragraph.iterancestors():
            name = local_name(ancestor.tag)
            if name in ("tc", "tbl"):
                paint = _shading(ancestor.find(f"{{*}}{name}Pr/{{*}}shd"))
                # Which of a table style's bands a cell is in is left open.
                styles = self._styles.ancestry(attribute(ancestor.find("{*}tblPr/{*}tblStyle"), "val"))
                yield from (colour for style in styles for each in style.iter("{*}shd") for colour in _shading(each))
            elif name in ("txbx", "textbox"):
                paint, is_floating = self._fill(ancestor.getparent()), True
            if paint:
                yield from paint
                return
            block = block if name in ("body", "document") else ancestor
        page, shapes = self._pages[0].get(block), self._pages[1]
        yield from (colour for is_behind, fill in shapes[page] if is_behind or is_floating for colour in fill)
        yield from self._paper

    @cached_property
    def _paper(self) -> Paint:
        """The page's colour, and what the headers put behind every page."""
        background = self._document.find("{*}background")
        paper = WHITE if background is None else UNKNOWN if len(background) else solid(attribute(background, "color"))
        anchors = (each for header in self._headers for each in header.iter("{*}anchor", "{*}pict"))
        large = (each for each in anchors if _height(each) >= MIN_WATERMARK_HEIGHT)
        return [*paper, *(colour for each in large for _, fill in self._shapes(each) for colour in fill)]

    @cached_property
    def _pages(self) -> tuple[dict[Element, int], dict[int | None, list[tuple[bool, Paint]]]]:
        """The page of each block of the body, and each page's shapes."""
        numbers, shapes, page = {}, defaultdict[int | None, list[tuple[bool, Paint]]](list), 0
        for block in self._document.iterfind("{*}body/*"):
            numbers[block] = page
            for each in block.iter("{*}br", "{*}lastRenderedPageBreak", "{*}anchor", "{*}inline", "{*}pict"):
                if local_name(each.tag) in ("anchor", "inline", "pict"):
                    shapes[page] += self._shapes(each)
                elif local_name(each.tag) != "br" or attribute(each, "type") == "page":
                    # What follows in this block is on both pages.
                    page += 1
            shapes[numbers[block]] += shapes[page] if page != numbers[block] else []
        return numbers, shapes

    def _shapes(self, drawing: Element) -> Iterator[tuple[bool, Paint]]:
        """Each one's fill, and whether it lies behind the body's text."""
        for shape in drawing.iter("{*}pic", "{*}wsp", "{*}shape", "{*}rect", "{*}roundrect", "{*}oval"):
            if shape.find("{*}textpath") is None:
                is_behind = drawing.get("behindDoc") in ("1", "true") or "z-index:-" in shape.get("style", "")
                yield is_behind, self._fill(shape)

    def _fill(self, shape: Element) -> Paint:
        if local_name(shape.tag) == "wsp":
            holders = shape.find("{*}spPr"), *shape.iterfind("{*}style")
            return self._styles.theme.fill(holders, reference="fillRef") or TRANSPARENT
        if local_name(shape.tag) == "pic" or shape.find("{*}imagedata") is not None:
            return UNKNOWN
        if shape.get("filled") in ("f", "false"):
            return TRANSPARENT
        is_plain = all(each.get("type", "solid") == "solid" for each in shape.iterfind("{*}fill"))
        return solid(shape.get("fillcolor", "white").split(" ")[0]) if is_plain else UNKNOWN


def attribute(element: Element | None, name: str) -> str:
    """An attribute in the element's own namespace, as Word's are."""
    return "" if element is None else str(element.get(f"{element.tag.rpartition('}')[0]}}}{name}", ""))


def is_on(value: str) -> bool:
    return value not in ("0", "false", "off")


def _properties(holder: Element | None) -> Properties:
    return {} if holder is None else {local_name(each.tag): each for each in holder}


def _shading(shd: Element | None) -> Paint:
    pattern = attribute(shd, "val")
    if pattern in ("", "clear", "nil"):
        return TRANSPARENT if (fill := attribute(shd, "fill")) in ("", "auto") or pattern == "nil" else solid(fill)
    return solid(attribute(shd, "color")) if pattern == "solid" else UNKNOWN


def _height(drawing: Element) -> float:
    """An old-style picture's is not read, and counts as large."""
    extent = drawing.find("{*}extent")
    return MIN_WATERMARK_HEIGHT if extent is None else number(extent.get("cy"))
