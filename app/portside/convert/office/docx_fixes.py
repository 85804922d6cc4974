"""Patches the XML of a docx where anydoc would misread it, leave something out, or give text that nobody sees."""

from collections.abc import Iterable, Iterator
from functools import cached_property

from lxml.etree import _Element as Element

from portside.convert.glyphs import shifted, symbols
from portside.convert.office.code_blocks import NOT_CODE, Paragraph, code_blocks, evidence_of
from portside.convert.office.docx_styles import Backgrounds, Properties, Styles, attribute, is_on
from portside.convert.office.inlines import Placeholders
from portside.convert.office.package import local_name, number
from portside.convert.office.visibility import is_invisible

# Percent. Letters that are squeezed more are unreadable.
MIN_WIDTH_SCALE = 15

_XML_SPACE = "{http://www.w3.org/XML/1998/namespace}space"
_NEVER_CODE = ("numPr", "outlineLvl", "hyperlink", "footnoteReference", "endnoteReference", "drawing", "pict")


class PartFixer:
    def __init__(self, root: Element, styles: Styles, backgrounds: Backgrounds, placeholders: Placeholders) -> None:
        self.hidden = 0
        self._root, self._styles, self._backgrounds, self._placeholders = root, styles, backgrounds, placeholders
        self._w = root.tag.rpartition("}")[0] + "}"
        # The fonts of each paragraph's words.
        self._fonts: dict[Element, set[str]] = {}

    def fix(self) -> None:
        self._spell_out()
        for text in self._root.iter("{*}t"):
            if text.text and not text.text.isspace():
                self._fix_text(text)
        for parent in dict.fromkeys(each.getparent() for each in self._fonts if self._may_be_code(each)):
            siblings = (self._as_code(each) for each in parent if "}bookmark" not in each.tag)
            for code, (first, *rest) in list(code_blocks(siblings)):
                first[:] = [self.run(self._placeholders.add(code).decode())]
                for each in rest:
                    parent.remove(each)

    def run(self, content: str) -> Element:
        element = self._root.makeelement(f"{self._w}r")
        element.append(self.text(content))
        return element

    def text(self, content: str) -> Element:
        element = self._root.makeelement(f"{self._w}t", {_XML_SPACE: "preserve"})
        element.text = content
        return element

    def _spell_out(self) -> None:
        """anydoc drops these elements, so that 10-20 would read as 1020 and µg as g."""
        names = ("noBreakHyphen", "sym", "checkBox", "ruby")
        for element in list(self._root.iter(*(self._w + name for name in names), "{*}textpath")):
            if (run := next(element.iterancestors(f"{self._w}r"), None)) is None:
                continue
            holder = next((each for each in element.iterancestors() if each.getparent() is run), element)
            match local_name(element.tag):
                case "noBreakHyphen":
                    element.addnext(self.text("-"))
                case "sym":
                    code = 0xF000 + int(attribute(element, "char")[-2:] or "0", 16)
                    element.addnext(self.text(symbols(attribute(element, "font")).get(code, "")))
                case "checkBox":
                    state = [*element.iterfind("{*}checked"), *element.iterfind("{*}default")]
                    holder.addprevious(self.text("☒" if state and is_on(attribute(state[0], "val")) else "☐"))
                case "ruby":
                    element.addnext(self.text("".join(t.text or "" for t in element.iterfind("{*}rubyBase//{*}t"))))
                    element.getparent().remove(element)
                case "textpath" if words := element.get("string"):
                    holder.addnext(run.makeelement(f"{self._w}br"))
                    holder.addnext(self.text(words))

    def _fix_text(self, text: Element) -> None:
        run = text.getparent()
        if (paragraph := next(run.iterancestors(f"{self._w}p"), None)) is None:
            return
        properties = self._styles.of_run(run, paragraph)
        if self._is_hidden(properties, paragraph):
            # A text box is stored twice, the second time for older programs.
            self.hidden += next(run.iterancestors("{*}Fallback"), None) is None
            text.text = ""
        elif text.tag == f"{self._w}t":
            font = attribute(properties.get("rFonts"), "ascii")
            self._fonts.setdefault(paragraph, set()).add(font)
            if font in ("Symbol", "Wingdings"):
                text.text = in_symbol_font(text.text, font)
            if (position := attribute(properties.get("vertAlign"), "val")).endswith("script"):
                text.text = shifted(text.text, raised=position == "superscript")

    def _is_hidden(self, properties: Properties, paragraph: Element) -> bool:
        if "vanish" in properties and is_on(attribute(properties["vanish"], "val")):
            return True
        if "w" in properties and number(attribute(properties["w"], "val").rstrip("%"), 100) < MIN_WIDTH_SCALE:
            return True
        size = number(attribute(properties.get("sz"), "val"), 20) / 2
        return is_invisible(size, self._styles.paint(properties), self._backgrounds.of_run(properties, paragraph))

    def _may_be_code(self, paragraph: Element) -> bool:
        names, is_custom = self._styles.names(paragraph)
        return bool(evidence_of(names, self._fonts.get(paragraph, ()), is_custom=is_custom))

    def _as_code(self, element: Element) -> Paragraph:
        if element.tag != f"{self._w}p" or next(element.iter(*self._never_code), None) is not None:
            return NOT_CODE
        if any(name in self._styles.of_paragraph(element) for name in _NEVER_CODE):
            return NOT_CODE
        names, is_custom = self._styles.names(element)
        evidence = evidence_of(names, self._fonts.get(element, ()), is_custom=is_custom)
        return Paragraph("".join(_pieces(element.iter(f"{self._w}r"))), evidence, element)

    @cached_property
    def _never_code(self) -> list[str]:
        return [*(self._w + name for name in _NEVER_CODE), "{*}oMath"]


def in_symbol_font(text: str, font: str) -> str:
    """In the Symbol font "m" shows as μ, and 5 μg must not read as 5 mg."""
    signs = symbols(font)
    return text.translate(signs | {code & 0xFF: sign for code, sign in signs.items() if code & 0xFF < 0x80})


def _pieces(runs: Iterable[Element]) -> Iterator[str]:
    for child in (child for run in runs for child in run):
        name = local_name(child.tag)
        yield child.text or "" if name == "t" else {"tab": "\t", "br": "\n"}.get(name, "")
