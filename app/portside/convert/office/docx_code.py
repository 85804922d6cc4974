"""Code in a docx. anydoc keeps the indentation of two named styles only, so other code is given one of them."""

import html
import re
from collections.abc import Iterator
from typing import NamedTuple

from portside.convert.office.xml_fixes import element

# A longer line in an ordinary font is prose.
MAX_LINE_CHARS = 120

_STYLE_ID = b"PortsideCode"
_CODE_STYLE = b'<w:style w:type="paragraph" w:styleId="%b"><w:name w:val="Source Code"/></w:style>' % _STYLE_ID
_STYLE, _RUN, _PROPERTIES = element(b"w:style"), element(b"w:r"), element(b"w:pPr")
_PARAGRAPH = re.compile(element(b"w:p").pattern + rb"|<w:p(?: [^<>]*)?/>")
_CODE_NAME = re.compile(rb"(?i)^(?:source ?)?code ?(?:block|listing|sample)?$|verbatim|preformatted")
_FIXED_WIDTH = re.compile(rb"(?i)mono(?!type)|courier|consol|menlo|monaco|\bcode\b|cascadia|typewriter|fixed")
_NEVER_CODE = re.compile(rb"<w:(?:numPr|outlineLvl|hyperlink|footnoteReference|endnoteReference|drawing|pict)\b")
_NO_CONTENT = re.compile(rb"(?:\s|<w:bookmark[^<>]*/>)*")
_TEXT = re.compile(rb"<w:t(?: [^<>]*)?>([^<]*)|<w:(tab|br) ?/>")
_STYLE_USE = re.compile(rb'<w:pStyle w:val="([^"]*)"')
_MAY_INDENT = re.compile(rb"<w:tab ?/>|>(?: |\xc2\xa0){2}|>\t")
_INDENTED = re.compile(r"^(?:[ \xa0]{2}|\t)\s*\S", re.MULTILINE)


class _Style(NamedTuple):
    font: bytes = b""
    is_named_code: bool = False
    is_custom: bool = False
    is_never_code: bool = False


class _Line(NamedTuple):
    paragraph: re.Match[bytes]
    text: str
    # Why it may be code: "named", "fixed" or "custom". Empty if it cannot be.
    evidence: str


def with_code_style(document: bytes, styles_part: bytes) -> tuple[bytes, bytes]:
    """The document and its styles, with every block of code in the style that anydoc knows."""
    styles = _styles(styles_part)
    used = {styles.get(name, _Style()) for name in set(_STYLE_USE.findall(document))}
    if not any(style.is_named_code for style in used) and not _MAY_INDENT.search(document):
        return document, styles_part
    pieces, at = [], 0
    for block in filter(_is_code, _blocks(document, styles)):
        # One paragraph, since anydoc drops an empty one. It would also make one space of a tab.
        lines = (_PROPERTIES.sub(b"", line.paragraph[0]).partition(b">")[2].removesuffix(b"</w:p>") for line in block)
        runs = re.sub(rb"<w:tab ?/>", b'<w:t xml:space="preserve">    </w:t>', b"<w:r><w:br/></w:r>".join(lines))
        pieces.append(document[at : block[0].paragraph.start()])
        pieces.append(b'<w:p><w:pPr><w:pStyle w:val="%b"/></w:pPr>%b</w:p>' % (_STYLE_ID, runs))
        at = block[-1].paragraph.end()
    return b"".join([*pieces, document[at:]]), styles_part.replace(b"</w:styles>", _CODE_STYLE + b"</w:styles>")


def _is_code(block: list[_Line]) -> bool:
    """A font or a style of the author's own proves little, so it counts only where there is indentation to keep."""
    lines = "\n".join(line.text for line in block).split("\n")
    indented = [bool(_INDENTED.match(line)) for line in lines if line.strip()]
    if block[0].evidence == "custom":
        return any(indented) and not indented[0] and max(map(len, lines)) <= MAX_LINE_CHARS
    return block[0].evidence == "named" or any(indented)


def _blocks(document: bytes, styles: dict[bytes, _Style]) -> Iterator[list[_Line]]:
    """Neighbouring paragraphs with the same evidence of code, and the blank ones between them."""
    block: list[_Line] = []
    blanks: list[_Line] = []
    for paragraph in _PARAGRAPH.finditer(document):
        line = _line(paragraph, styles)
        adjoins = block and _NO_CONTENT.fullmatch(document, (blanks or block)[-1].paragraph.end(), paragraph.start())
        if adjoins and not line.text.strip() and not _NEVER_CODE.search(paragraph[0]):
            blanks.append(line)
            continue
        if adjoins and line.evidence == block[0].evidence:
            block += [*blanks, line]
        else:
            yield from [block] if block else []
            block = [line] if line.evidence else []
        blanks = []
    yield from [block] if block else []


def _line(paragraph: re.Match[bytes], styles: dict[bytes, _Style]) -> _Line:
    xml = paragraph[0]
    style, text = styles.get(_value(xml, b"pStyle"), _Style()), _text(xml)
    if not text.strip() or style.is_never_code or _NEVER_CODE.search(xml):
        return _Line(paragraph, text, "")
    runs = (run[0] for run in _RUN.finditer(xml) if _text(run[0]).strip())
    fonts = (_font(run) or styles.get(_value(run, b"rStyle"), style).font or style.font for run in runs)
    if style.is_named_code:
        return _Line(paragraph, text, "named")
    return _Line(paragraph, text, "fixed" if all(map(_FIXED_WIDTH.search, fonts)) else "custom" * style.is_custom)


def _styles(part: bytes) -> dict[bytes, _Style]:
    own = {found[1]: xml for xml in _STYLE.findall(part) if (found := re.search(rb'w:styleId="([^"]*)"', xml))}
    styles = {}
    for name, xml in own.items():
        ancestry = [xml]
        while (parent := own.get(_value(ancestry[-1], b"basedOn"))) and parent not in ancestry:
            ancestry.append(parent)
        styles[name] = _Style(
            font=next(filter(None, map(_font, ancestry)), b""),
            is_named_code=any(_CODE_NAME.search(_value(each, b"name")) for each in ancestry),
            is_custom=b'w:customStyle="1"' in xml,
            is_never_code=any(map(_NEVER_CODE.search, ancestry)),
        )
    return styles


def _value(xml: bytes, tag: bytes) -> bytes:
    return found[1] if (found := re.search(rb'<w:%b w:val="([^"]*)"' % tag, xml)) else b""


def _font(xml: bytes) -> bytes:
    return found[1] if (found := re.search(rb'w:ascii="([^"]*)"', xml)) else b""


def _text(xml: bytes) -> str:
    pieces = ({b"tab": b"\t", b"br": b"\n"}.get(tag, text) for text, tag in _TEXT.findall(xml))
    return html.unescape(b"".join(pieces).decode(errors="replace"))
