"""Patches a slide's XML for anydoc: shapes in reading order, raised text spelt out, and no text that nobody sees."""

from collections.abc import Iterator, Sequence

from lxml.etree import _Element as Element

from portside.convert.glyphs import shifted
from portside.convert.office.docx_fixes import in_symbol_font
from portside.convert.office.drawingml import Theme
from portside.convert.office.package import local_name, number
from portside.convert.office.slide_order import Shape, reading_order
from portside.convert.office.visibility import TRANSPARENT, UNKNOWN, WHITE, Layer, Paint, behind, is_invisible
from portside.convert.pdf.geometry import Box

_SHAPES = ("sp", "pic", "grpSp", "graphicFrame", "cxnSp", "AlternateContent")
_TITLES = ("title", "ctrTitle")
# The placeholder types that a master has. Any other follows its body.
_MASTER_TYPES = {"title": "title", "ctrTitle": "title", "dt": "dt", "ftr": "ftr", "sldNum": "sldNum"}
# From a group's coordinates to the slide's: the factor and the shift in x, and in y.
_Transform = tuple[float, float, float, float]
_IDENTITY: _Transform = (1, 0, 1, 0)


class SlideFixer:
    """Also takes the drawing of a sheet, which has no layout or master."""

    def __init__(self, slide: Element, templates: Sequence[Element], theme: Element | None) -> None:
        """`templates` are the slide's layout and its master."""
        self.hidden = 0
        self._slide, self._templates = slide, templates
        pages = [slide, *templates]
        maps = (found for page in pages for found in page.iter("{*}overrideClrMapping", "{*}clrMap"))
        self._theme = Theme(theme, *[dict(each.attrib) for each in maps][:1])
        holders = (each for page in pages for each in page.iterfind("{*}cSld/{*}bg"))
        background = next((self._theme.fill([each.find("{*}bgPr"), each], "bgRef") for each in holders), None)
        self._background = background or WHITE
        self._layers: list[Layer] = []

    def fix(self) -> None:
        for template in reversed(self._templates):
            for tree in template.iterfind("{*}cSld/{*}spTree"):
                self._fix_group(tree, _IDENTITY, is_template=True)
        for tree in self._slide.findall("{*}cSld/{*}spTree") or list(self._slide):
            self._fix_group(tree, _IDENTITY)

    def _fix_group(self, group: Element, transform: _Transform, *, is_template: bool = False) -> None:
        elements, shapes = [each for each in group if local_name(each.tag) in _SHAPES], []
        for element in elements:
            name, placeholder = local_name(element.tag), _placeholder(element)
            if is_template and placeholder is not None:
                continue
            ancestry = [element, *(() if placeholder is None else self._inherited(placeholder))]
            box = next(filter(None, (_box(each, transform) for each in ancestry)), None)
            if name == "grpSp":
                self._fix_group(element, _inner(element, transform), is_template=is_template)
            elif name == "AlternateContent":
                for choice in element:
                    self._fix_group(choice, transform, is_template=is_template)
            elif name != "cxnSp":
                holders = [found for each in ancestry for found in (each.find("{*}spPr"), each.find("{*}style"))]
                fill = UNKNOWN if name == "pic" else self._theme.fill(holders, "fillRef") or TRANSPARENT
                self._layers.append(Layer(box, fill))
                for text in () if is_template else element.iter("{*}t"):
                    self._fix_text(text, ancestry, box, fill)
            has_text = name == "graphicFrame" or any((each.text or "").strip() for each in element.iter("{*}t"))
            shapes.append(Shape(box, has_text, placeholder is not None and placeholder.get("type") in _TITLES))
        if shapes and not is_template:
            start = group.index(elements[0])
            for offset, at in enumerate(reading_order(shapes)):
                group.insert(start + offset, elements[at])

    def _fix_text(self, text: Element, ancestry: list[Element], box: Box | None, fill: Paint) -> None:
        if not (text.text or "").strip():
            return
        run = text.getparent()
        own, cell = run.find("{*}rPr"), next(run.iterancestors("{*}tc"), None)
        holders = [each for each in (own, *self._text_styles(run, ancestry)) if each is not None]
        size = next((number(each.get("sz")) / 100 for each in holders if each.get("sz")), None)
        # A table's style gives colours to its cells and their text, and is not read.
        paint = self._theme.fill(holders if cell is None else [own], "fontRef")
        if own is not None and (self._theme.fill([own.find("{*}ln")]) or own.find("{*}effectLst/*") is not None):
            paint = None
        if cell is not None:
            is_styled = next(cell.iterancestors("{*}tbl")).find("{*}tblPr/{*}tableStyleId") is not None
            cell_fill = self._theme.fill([cell.find("{*}tcPr")])
            fill = (UNKNOWN if is_styled else TRANSPARENT) if cell_fill is None else cell_fill
        highlight = run.find("{*}rPr/{*}highlight")
        fill = fill if highlight is None else self._theme.colour(highlight)
        if is_invisible(size, paint, fill or behind(box, self._layers, self._background)):
            self.hidden += 1
            text.text = ""
        elif own is not None:
            for font in own.iterfind("{*}latin"):
                text.text = in_symbol_font(text.text, font.get("typeface", ""))
            if baseline := number(own.get("baseline", "").rstrip("%")):
                text.text = shifted(text.text, raised=baseline > 0)

    def _text_styles(self, run: Element, ancestry: list[Element]) -> Iterator[Element | None]:
        """What the run inherits from, nearest first."""
        paragraph = run.getparent().find("{*}pPr")
        level = f"{{*}}lvl{int(number(None if paragraph is None else paragraph.get('lvl'))) % 9 + 1}pPr/{{*}}defRPr"
        # LibreOffice obeys this, and python-pptx writes it for a paragraph's font.
        yield None if paragraph is None else paragraph.find("{*}defRPr")
        for shape in ancestry:
            yield shape.find(f"{{*}}txBody/{{*}}lstStyle/{level}")
            yield shape.find("{*}style")
        if (placeholder := _placeholder(ancestry[0])) is not None:
            kind = {"title": "title", "body": "body"}.get(_master_type(placeholder), "other")
            yield from (each.find(f"{{*}}txStyles/{{*}}{kind}Style/{level}") for each in self._templates)

    def _inherited(self, placeholder: Element) -> Iterator[Element]:
        """The layout's and the master's shapes for this placeholder."""
        for template in self._templates:
            found = template.findall(".//{*}sp/{*}nvSpPr/{*}nvPr/{*}ph")
            if local_name(template.tag) == "sldLayout":
                found = [each for each in found if each.get("idx", "0") == placeholder.get("idx", "0")]
            else:
                found = [each for each in found if _master_type(each) == _master_type(placeholder)]
            yield from (next(each.iterancestors("{*}sp")) for each in found[:1])


def _placeholder(shape: Element) -> Element | None:
    return shape.find("*/{*}nvPr/{*}ph")


def _master_type(placeholder: Element) -> str:
    return _MASTER_TYPES.get(placeholder.get("type"), "body")


def _rectangle(shape: Element, offset: str = "off", extent: str = "ext") -> Box | None:
    for xfrm in (*shape.findall("{*}xfrm"), *shape.findall("*/{*}xfrm"))[:1]:
        if (start := xfrm.find(f"{{*}}{offset}")) is not None and (size := xfrm.find(f"{{*}}{extent}")) is not None:
            x, y = number(start.get("x")), number(start.get("y"))
            return Box(x, y, x + number(size.get("cx")), y + number(size.get("cy")))
    return None


def _box(shape: Element, transform: _Transform) -> Box | None:
    if not (box := _rectangle(shape)):
        return None
    x_factor, x_shift, y_factor, y_shift = transform
    left, right = (x * x_factor + x_shift for x in (box.left, box.right))
    return Box(left, box.top * y_factor + y_shift, right, box.bottom * y_factor + y_shift)


def _inner(group: Element, transform: _Transform) -> _Transform:
    outer, inner = _box(group, transform), _rectangle(group, "chOff", "chExt")
    if not outer or not inner or not inner.area:
        return transform
    x_factor, y_factor = outer.width / inner.width, outer.height / inner.height
    return x_factor, outer.left - inner.left * x_factor, y_factor, outer.top - inner.top * y_factor
