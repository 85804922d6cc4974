"""OpenDocument texts and presentations. Their XML is patched where anydoc would misread it or leave something out."""

from collections.abc import Iterator
from copy import deepcopy
from itertools import chain

from lxml import etree
from lxml.etree import _Element as Element

from portside.convert import errors
from portside.convert.input import ConvertInput
from portside.convert.office.blocks import BlockWriter, parse
from portside.convert.office.code_blocks import NOT_CODE, Paragraph, code_blocks, evidence_of
from portside.convert.office.odf_styles import Style, Styles, attributes, inherit, is_hidden, points, positioned
from portside.convert.office.package import Package, local_name, number, packed, parse_xml, resolve_part
from portside.convert.office.pptx import write_presentation
from portside.convert.office.slide_order import Shape, reading_order
from portside.convert.office.visibility import UNKNOWN, WHITE, Layer, Paint, behind, hidden_warnings
from portside.convert.pdf.geometry import Box, union
from portside.document.model import Document

MAX_INDENT = 200

_TEXT = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"
_DRAW = "{urn:oasis:names:tc:opendocument:xmlns:drawing:1.0}"
_PRESENTATION = "{urn:oasis:names:tc:opendocument:xmlns:presentation:1.0}"
_FAMILIES = {"p": "paragraph", "h": "paragraph", "span": "text", "a": "text", "page": "drawing-page"}
_FAMILIES |= {name: name for name in ("section", "table", "table-row", "table-cell")}
_SHAPES = {"frame", "custom-shape", "rect", "ellipse", "circle", "polygon", "path", "caption"}
# What a line of code may hold.
_PLAIN = {"p", "span", "s", "tab", "line-break", "soft-page-break", "bookmark", "bookmark-start", "bookmark-end"}


def read_odt(package: Package, main: str, source: ConvertInput) -> Document:
    parts, writer = package.text_parts(), BlockWriter(source)
    fixer = _Fixer(parts, main, writer)
    fixer.fix_text()
    document = writer.write_document(parse(packed({**parts, main: etree.tostring(fixer.root)}), "odt"))
    return document.with_warnings(*hidden_warnings(fixer.hidden))


def read_odp(package: Package, main: str, source: ConvertInput) -> Document:
    parts, writer, comments = package.text_parts(), BlockWriter(source), {}
    fixer = _Fixer(parts, main, writer)
    for count, page in enumerate(list(fixer.root.iter(f"{_DRAW}page")), 1):
        fixer.fix_slide(page)
        comments[count] = writer.comments.flush()
        # The placeholder gets a page of its own, since anydoc would put a slide's title before it.
        page.addprevious(holder := page.makeelement(page.tag))
        for tag in (f"{_DRAW}frame", f"{_DRAW}text-box", f"{_TEXT}p"):
            holder = etree.SubElement(holder, tag)
        holder.text = writer.placeholders.add(count).decode()
    parsed = parse(packed({**parts, main: etree.tostring(fixer.root)}), "odp")
    return write_presentation(writer, parsed, len(comments), comments).with_warnings(*hidden_warnings(fixer.hidden))


def comment_of(annotation: Element) -> tuple[str, str]:
    """Its author and its text."""
    text = " ".join("".join(each.itertext()) for each in annotation.iterfind(f".//{_TEXT}p"))
    return annotation.findtext("{*}creator", ""), text


class _Fixer:
    def __init__(self, parts: dict[str, bytes], main: str, writer: BlockWriter) -> None:
        if (root := parse_xml(parts.get(main, b""))) is None:
            raise errors.damaged("OpenDocument file")
        self.root, self.hidden = root, 0
        self._unused_parts, self._writer, self._styles = dict(parts), writer, Styles()
        self._shared = shared if (shared := parse_xml(parts.get("styles.xml", b""))) is not None else root
        for style in chain(self._shared.iter("{*}style", "{*}page-layout"), root.iter("{*}style")):
            self._styles.add(style)
        self._page: Paint = WHITE
        self._layers: list[Layer] = []
        # The fonts of each paragraph's words.
        self._fonts: dict[Element, set[str]] = {}

    def fix_text(self) -> None:
        """A text has no positions, so a shape that lies behind any text may be behind all of it."""
        masters = [attributes(each) for each in self._shared.iter("{*}master-page")]
        styles = [self._styles.get("", each.get("page-layout-name")) for each in masters]
        styles += [self._styles.get("drawing-page", each.get("style-name")) for each in masters]
        self._page = [colour for style in styles for colour in style.fill] or WHITE
        for shape in chain(self._shared.iter(f"{_DRAW}*"), self.root.iter(f"{_DRAW}*")):
            if (
                local_name(shape.tag) in _SHAPES
                and (style := self._style(shape)).box.get("run-through") == "background"
            ):
                self._page = [*self._page, *_fill(shape, style)]
        self._patch(self.root, is_slide=False)
        for body in self.root.iter("{*}body"):
            self._visit(body, {}, (), None)
        for parent in dict.fromkeys(paragraph.getparent() for paragraph in self._fonts):
            for code, (first, *rest) in list(code_blocks(map(self._as_code, parent))):
                first.clear()
                first.text = self._writer.placeholders.add(code).decode()
                for each in rest:
                    parent.remove(each)

    def fix_slide(self, page: Element) -> None:
        self._page, self._layers = WHITE, []
        for master in self._shared.iter("{*}master-page"):
            if (about := attributes(master)).get("name") == attributes(page).get("master-page-name"):
                self._page = self._styles.get("drawing-page", about.get("style-name")).fill or WHITE
                drawn = (each for each in master.iter(f"{_DRAW}*") if local_name(each.tag) in _SHAPES)
                self._layers = [Layer(_box(each), _fill(each, self._style(each))) for each in drawn]
        self._page = self._style(page).fill or self._page
        self._patch(page, is_slide=True)
        # Speaker notes are on paper of their own.
        for child in page:
            self._visit(child, {}, WHITE if local_name(child.tag) == "notes" else (), None)
        for group in (page, *page.iter(f"{_DRAW}g")):
            shapes = [each for each in group if each.tag.startswith(_DRAW)]
            for at in reading_order(
                [Shape(_box(s), _has_text(s), s.get(f"{_PRESENTATION}class") == "title") for s in shapes]
            ):
                group.append(shapes[at])
            group.extend(group.findall(f"{_PRESENTATION}notes"))

    def _patch(self, root: Element, *, is_slide: bool) -> None:
        for comment in list(root.iter("{*}annotation")):
            token = self._writer.comment(*comment_of(comment)).decode()
            comment.tail = ("" if is_slide else token) + (comment.tail or "")
        etree.strip_elements(root, "{*}annotation", f"{_TEXT}ruby-text", f"{_TEXT}page-number", with_tail=False)
        for chart in list(root.iter(f"{_DRAW}object")):
            name = resolve_part("", f"{attributes(chart).get('href')}/content.xml")
            content = parse_xml(self._unused_parts.pop(name, b""))
            if content is not None and (data := content.find(".//{*}chart/{*}table")) is not None:
                # Only on a slide may a frame hold a table directly.
                chart.addprevious(holder := deepcopy(data) if is_slide else chart.makeelement(f"{_DRAW}text-box"))
                holder.extend([] if is_slide else [deepcopy(data)])
        for shape in list(root.iter(f"{_DRAW}frame", f"{_DRAW}custom-shape")):
            following = shape.getnext()
            is_followed = (shape.tail or " ")[0].strip() or (following is not None and following.tag == f"{_TEXT}span")
            if is_followed and shape.find(f".//{_TEXT}p") is not None:
                # anydoc would join a box's last word to the text that follows the box.
                line_break = shape.makeelement(f"{_TEXT}line-break")
                line_break.tail, shape.tail = shape.tail, None
                shape.addnext(line_break)

    def _visit(self, element: Element, text: dict[str, str], fill: Paint, box: Box | None) -> None:
        """`text` has the inherited text properties, and `fill` is that of the nearest ancestor with one."""
        name, style = local_name(element.tag), self._style(element)
        if name in _SHAPES:
            text, box = {}, _box(element)
            self._layers.append(Layer(box, _fill(element, style)))
            fill = self._layers[-1].paint or fill
        elif name == "table" and attributes(element).get("template-name"):
            fill = UNKNOWN
        else:
            fill = style.fill or fill
        text = inherit({} if name == "note-body" else text, style.text)
        if (name == "section" and element.get(f"{_TEXT}display") == "none") or element.get(
            f"{_TEXT}is-hidden"
        ) == "true":
            text = text | {"display": "none"}
        is_text = element.tag.startswith(_TEXT)
        element.text = self._shown(element.text, element, text, fill, box) if is_text else element.text
        for child in element:
            self._visit(child, text, fill, box)
            child.tail = self._shown(child.tail, element, text, fill, box) if is_text else child.tail

    def _shown(
        self, words: str | None, owner: Element, text: dict[str, str], fill: Paint, box: Box | None
    ) -> str | None:
        if not words or words.isspace():
            return words
        # Text in the flow of a text document lies on no shape.
        if is_hidden(text, fill or behind(box, self._layers if box else (), self._page)):
            self.hidden += 1
            return ""
        paragraph = owner if owner.tag == f"{_TEXT}p" else next(owner.iterancestors(f"{_TEXT}p"), None)
        if paragraph is not None:
            self._fonts.setdefault(paragraph, set()).add(text.get("font-name") or text.get("font-family", ""))
        return positioned(words, text)

    def _style(self, element: Element) -> Style:
        if element.tag.startswith(_DRAW) and (name := element.get(f"{_PRESENTATION}style-name")):
            return self._styles.get("presentation", name)
        name = element.get(f"{element.tag.rpartition('}')[0]}}}style-name")
        return self._styles.get(_FAMILIES.get(local_name(element.tag), "graphic"), name)

    def _as_code(self, element: Element) -> Paragraph:
        if local_name(element.getparent().tag) == "list-item" or any(
            local_name(e.tag) not in _PLAIN for e in element.iter()
        ):
            return NOT_CODE
        evidence = evidence_of(self._style(element).names, self._fonts.get(element, ()), is_custom=False)
        return Paragraph("".join(_pieces(element)), evidence, element)


def _pieces(element: Element) -> Iterator[str]:
    spaces = " " * min(int(number(element.get(f"{_TEXT}c"), 1)), MAX_INDENT)
    yield {"s": spaces, "tab": "\t", "line-break": "\n"}.get(local_name(element.tag), element.text or "")
    for child in element:
        yield from _pieces(child)
        yield child.tail or ""


def _fill(shape: Element, style: Style) -> Paint:
    is_picture = shape.find(f"{_DRAW}image") is not None and shape.find("{*}table") is None
    # A shape with no word on its fill takes a default that differs from program to program.
    is_open = local_name(shape.tag) != "frame" and "fill" not in style.box
    return UNKNOWN if is_picture or is_open else style.fill


def _box(shape: Element) -> Box | None:
    if shape.tag == f"{_DRAW}g":
        return union(boxes) if (boxes := list(filter(None, map(_box, shape)))) else None
    if "x" not in (about := attributes(shape)):
        return None
    x, y, width, height = (points(about.get(name)) for name in ("x", "y", "width", "height"))
    return Box(x, y, x + width, y + height)


def _has_text(shape: Element) -> bool:
    return any("".join(each.itertext()).strip() for each in shape.iter(f"{_TEXT}p", f"{_TEXT}h"))
