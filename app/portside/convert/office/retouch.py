"""Changes to a document's XML before anydoc reads it, where it would misread or leave out something.

They look for the usual namespace prefixes. A file with other prefixes is read without these changes.
"""

import html
import re

from portside.convert.glyphs import shifted, symbols
from portside.convert.office.package import beside


def element(tag: bytes) -> re.Pattern[bytes]:
    """Matches a whole element. Of nested ones only the innermost matches, which keeps the time linear."""
    return re.compile(rb"<%b(?: [^<>]*)?(?<!/)>(?:[^<]++|<(?!/?%b[ >]))*+</%b>" % (tag, tag, tag))


_WORD_RUN, _SLIDE_RUN = element(b"w:r"), element(b"a:r")
_WORD_RUBY, _ODF_RUBY = element(b"w:rt"), element(b"text:ruby-text")
_ODF_STYLE, _ODF_CHART_DATA = element(b"style:style"), element(b"table:table")
_RUN_TEXT = re.compile(rb"(<[wa]:t(?: [^<>]*)?>)([^<]+)")
_HIDDEN = re.compile(rb'<w:vanish(?: w:val="(?:1|true|on)")? ?/>')
_SYMBOL = re.compile(rb'<w:sym w:font="([^"<]*)" w:char="[Ff0]0([0-9A-Fa-f]{2})" ?/>')
_SIGN_FONT = re.compile(rb'w:ascii="(Symbol|Wingdings)"|<a:latin typeface="(Symbol|Wingdings)"')
_FIELD_START = element(b"w:fldChar")
_TICKED = re.compile(rb'<w:checked(?: w:val="(?:1|true|on)")? ?/>|<w:default w:val="(?:1|true|on)" ?/>(?!<w:checked)')
_WORD_PICTURE = element(b"w:pict")
_WORD_ART = re.compile(rb'<v:textpath\b[^<>]*?\sstring="([^"<]*)"')
_ODF_AUTHOR, _ODF_PARAGRAPH = element(b"dc:creator"), element(b"text:p")
ODF_COMMENT, _ODF_PAGE_NUMBER = element(b"office(?:ooo)?:annotation"), element(b"text:page-number")


def word_part(xml: bytes) -> tuple[bytes, int]:
    """The part without ruby readings and hidden text, and the number of hidden runs."""
    hidden = 0

    def run(match: re.Match[bytes]) -> bytes:
        nonlocal hidden
        if _HIDDEN.search(match[0]) and _RUN_TEXT.search(match[0]):
            hidden += 1
            return b""
        xml = _in_its_font(match[0])
        shift = re.search(rb'<w:vertAlign w:val="(super|sub)script"', xml)
        return _shifted_run(xml, raised=shift[1] == b"super") if shift else xml

    # anydoc drops these elements, so that 10-20 would read as 1020 and µg as g.
    xml = re.sub(rb"<w:noBreakHyphen ?/>", b"<w:t>-</w:t>", xml)
    xml = _SYMBOL.sub(_symbol, xml)
    if b"<w:checkBox>" in xml:
        xml = _FIELD_START.sub(_check_box, xml)
    if b"<v:textpath" in xml:
        xml = _WORD_PICTURE.sub(_word_art, xml)
    if b"<w:ruby>" in xml:
        # anydoc would drop the annotated word too, so its runs are lifted out of the run that holds them.
        xml = re.sub(rb"</?w:rubyBase>", b"", _WORD_RUBY.sub(b"", xml))
        xml = xml.replace(b"<w:ruby>", b"</w:r>").replace(b"</w:ruby>", b"<w:r>")
    needs_care = b"<w:vanish" in xml or b"<w:vertAlign" in xml or _SIGN_FONT.search(xml)
    return _WORD_RUN.sub(run, xml) if needs_care else xml, hidden


def _in_its_font(run: bytes) -> bytes:
    """In the Symbol font "m" shows as μ, and 5 μg must not read as 5 mg."""
    if not (font := _SIGN_FONT.search(run)):
        return run
    signs = symbols((font[1] or font[2]).decode())
    signs |= {code & 0xFF: sign for code, sign in signs.items() if code & 0xFF < 0x80}

    def text(match: re.Match[bytes]) -> bytes:
        return match[1] + html.escape(html.unescape(match[2].decode(errors="replace")).translate(signs)).encode()

    return _RUN_TEXT.sub(text, run)


def _symbol(sign: re.Match[bytes]) -> bytes:
    return b"<w:t>%b</w:t>" % symbols(sign[1].decode(errors="replace")).get(0xF000 + int(sign[2], 16), "").encode()


def _word_art(picture: re.Match[bytes]) -> bytes:
    """Its words are in an attribute."""
    return picture[0] + b"".join(b"<w:t>%b</w:t><w:br/>" % words for words in _WORD_ART.findall(picture[0]))


def _check_box(field: re.Match[bytes]) -> bytes:
    box = "☒" if _TICKED.search(field[0]) else "☐"
    return b"<w:t>%b</w:t>%b" % (box.encode(), field[0]) if b"<w:checkBox>" in field[0] else field[0]


def slide_part(xml: bytes) -> bytes:
    def run(match: re.Match[bytes]) -> bytes:
        xml = _in_its_font(match[0])
        shift = re.search(rb' baseline="(-?)[1-9]', xml)
        return _shifted_run(xml, raised=not shift[1]) if shift else xml

    return _SLIDE_RUN.sub(run, xml)


def odf_comment(xml: bytes) -> tuple[str, str]:
    """Its author and its text."""
    return _without_tags(b"".join(_ODF_AUTHOR.findall(xml))), _without_tags(b" ".join(_ODF_PARAGRAPH.findall(xml)))


def odf_content(parts: dict[str, bytes]) -> bytes:
    """content.xml without ruby readings and comments, and with each chart's data in place of the chart."""
    xml = parts.get("content.xml", b"")
    for unwanted in (_ODF_RUBY, ODF_COMMENT, _ODF_PAGE_NUMBER):
        xml = unwanted.sub(b"", xml)
    # anydoc would join a box's last word to the text that follows the box.
    xml = re.sub(
        rb"</draw:(?:text-box></draw:frame|custom-shape)>(?=[^<\s]|<text:span)", rb"\g<0><text:line-break/>", xml
    )
    raised = {
        name[1]: position[1] not in (b"sub", b"-")
        for style in _ODF_STYLE.findall(xml + parts.get("styles.xml", b""))
        if (position := re.search(rb'text-position="(super|sub|-|[1-9])', style))
        and (name := re.search(rb'style:name="([^"]*)"', style))
    }
    unused = dict(parts)
    # Only on a slide may a frame hold a table directly.
    holder = b"%b" if b"<office:presentation" in xml else b"<draw:text-box>%b</draw:text-box>"

    def span(match: re.Match[bytes]) -> bytes:
        return match[1] + _shifted(match[3], raised=raised[match[2]]) if match[2] in raised else match[0]

    def chart(match: re.Match[bytes]) -> bytes:
        content = unused.pop(beside("", match[1].decode(errors="replace") + "/content.xml"), b"")
        data = _ODF_CHART_DATA.search(content) if b"<chart:chart" in content else None
        return holder % data[0] + match[0] if data else match[0]

    xml = re.sub(rb'(<text:span text:style-name="([^"<]*)">)([^<]+)', span, xml)
    return re.sub(rb'<draw:object [^<>]*?xlink:href="([^"<]*)"', chart, xml)


def _without_tags(xml: bytes) -> str:
    return html.unescape(re.sub(rb"<[^<>]*>", b"", xml).decode(errors="replace"))


def _shifted_run(run: bytes, *, raised: bool) -> bytes:
    return _RUN_TEXT.sub(lambda text: text[1] + _shifted(text[2], raised=raised), run)


def _shifted(text: bytes, *, raised: bool) -> bytes:
    """anydoc drops raising and lowering."""
    return shifted(text.decode(errors="replace"), raised=raised).encode()
