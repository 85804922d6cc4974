"""Patches the XML of a docx or a pptx where anydoc would misread it or leave something out.

The patterns look for the usual namespace prefixes. A file with other prefixes is read unpatched.
"""

import html
import re

from portside.convert.glyphs import shifted, symbols


def element(tag: bytes) -> re.Pattern[bytes]:
    """Matches a whole element. Of nested ones only the innermost matches, which keeps the time linear."""
    return re.compile(rb"<%b(?: [^<>]*)?(?<!/)>(?:[^<]++|<(?!/?%b[ >]))*+</%b>" % (tag, tag, tag))


_WORD_RUN, _SLIDE_RUN = element(b"w:r"), element(b"a:r")
_WORD_RUBY = element(b"w:rt")
_RUN_TEXT = re.compile(rb"(<[wa]:t(?: [^<>]*)?>)([^<]+)")
_HIDDEN = re.compile(rb'<w:vanish(?: w:val="(?:1|true|on)")? ?/>')
_SYMBOL = re.compile(rb'<w:sym w:font="([^"<]*)" w:char="[Ff0]0([0-9A-Fa-f]{2})" ?/>')
_SYMBOL_FONT = re.compile(rb'w:ascii="(Symbol|Wingdings)"|<a:latin typeface="(Symbol|Wingdings)"')
_FIELD_START = element(b"w:fldChar")
_TICKED = re.compile(rb'<w:checked(?: w:val="(?:1|true|on)")? ?/>|<w:default w:val="(?:1|true|on)" ?/>(?!<w:checked)')
_WORD_PICTURE = element(b"w:pict")
_WORD_ART = re.compile(rb'<v:textpath\b[^<>]*?\sstring="([^"<]*)"')


def fix_word_part(xml: bytes) -> tuple[bytes, int]:
    """The part without ruby readings and hidden text, and the number of hidden runs."""
    hidden = 0

    def run(match: re.Match[bytes]) -> bytes:
        nonlocal hidden
        if _HIDDEN.search(match[0]) and _RUN_TEXT.search(match[0]):
            hidden += 1
            return b""
        xml = _with_symbols(match[0])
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
    needs_fixing = b"<w:vanish" in xml or b"<w:vertAlign" in xml or _SYMBOL_FONT.search(xml)
    return _WORD_RUN.sub(run, xml) if needs_fixing else xml, hidden


def _with_symbols(run: bytes) -> bytes:
    """In the Symbol font "m" shows as μ, and 5 μg must not read as 5 mg."""
    if not (font := _SYMBOL_FONT.search(run)):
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


def fix_slide(xml: bytes) -> bytes:
    def run(match: re.Match[bytes]) -> bytes:
        xml = _with_symbols(match[0])
        shift = re.search(rb' baseline="(-?)[1-9]', xml)
        return _shifted_run(xml, raised=not shift[1]) if shift else xml

    return _SLIDE_RUN.sub(run, xml)


def _shifted_run(run: bytes, *, raised: bool) -> bytes:
    return _RUN_TEXT.sub(lambda text: text[1] + shifted_xml(text[2], raised=raised), run)


def shifted_xml(text: bytes, *, raised: bool) -> bytes:
    """anydoc drops raising and lowering."""
    return shifted(text.decode(errors="replace"), raised=raised).encode()
