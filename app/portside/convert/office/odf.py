"""OpenDocument texts and presentations."""

import html
import itertools
import re

from portside.convert.input import ConvertInput
from portside.convert.office.blocks import BlockWriter, parse
from portside.convert.office.package import Package, packed, resolve_part
from portside.convert.office.pptx import write_presentation
from portside.convert.office.xml_fixes import element, shifted_xml
from portside.document.model import Document

_COMMENT, _AUTHOR, _PARAGRAPH = map(element, (b"office(?:ooo)?:annotation", b"dc:creator", b"text:p"))
_RUBY_TEXT, _PAGE_NUMBER = element(b"text:ruby-text"), element(b"text:page-number")
_STYLE, _TABLE = element(b"style:style"), element(b"table:table")
_PAGE_START = re.compile(rb"(?=<(?:\w+:)?page[\s/>])")
_PAGE = (
    b'<page xmlns="urn:oasis:names:tc:opendocument:xmlns:drawing:1.0"><frame><text-box>'
    b'<p xmlns="urn:oasis:names:tc:opendocument:xmlns:text:1.0">%b</p></text-box></frame></page>'
)


def read_odt(package: Package, main: str, source: ConvertInput) -> Document:
    parts, writer = package.text_parts(), BlockWriter(source)
    parts[main] = _COMMENT.sub(lambda comment: writer.comment(*_comment(comment[0])), parts[main])
    return writer.write_document(parse(packed({**parts, main: _fixed_content(parts)}), "odt"))


def read_odp(package: Package, main: str, source: ConvertInput) -> Document:
    parts, writer, numbers = package.text_parts(), BlockWriter(source), itertools.count(1)
    comments = {}
    for number, page in enumerate(_PAGE_START.split(parts[main])):
        for comment in _COMMENT.findall(page):
            writer.comments.add(*_comment(comment))
        comments[number] = writer.comments.flush()
    # The placeholder gets a page of its own, since anydoc would put a slide's title before it.
    parts[main], total = _PAGE_START.subn(
        lambda _: _PAGE % writer.placeholders.add(next(numbers)), _fixed_content(parts)
    )
    return write_presentation(writer, parse(packed(parts), "odp"), total, comments)


def _comment(xml: bytes) -> tuple[str, str]:
    """Its author and its text."""
    return _without_tags(b"".join(_AUTHOR.findall(xml))), _without_tags(b" ".join(_PARAGRAPH.findall(xml)))


def _fixed_content(parts: dict[str, bytes]) -> bytes:
    """content.xml without ruby readings and comments, and with each chart's data in place of the chart."""
    xml = parts.get("content.xml", b"")
    for unwanted in (_RUBY_TEXT, _COMMENT, _PAGE_NUMBER):
        xml = unwanted.sub(b"", xml)
    # anydoc would join a box's last word to the text that follows the box.
    xml = re.sub(
        rb"</draw:(?:text-box></draw:frame|custom-shape)>(?=[^<\s]|<text:span)", rb"\g<0><text:line-break/>", xml
    )
    raised = {
        name[1]: position[1] not in (b"sub", b"-")
        for style in _STYLE.findall(xml + parts.get("styles.xml", b""))
        if (position := re.search(rb'text-position="(super|sub|-|[1-9])', style))
        and (name := re.search(rb'style:name="([^"]*)"', style))
    }
    unused = dict(parts)
    # Only on a slide may a frame hold a table directly.
    holder = b"%b" if b"<office:presentation" in xml else b"<draw:text-box>%b</draw:text-box>"

    def span(match: re.Match[bytes]) -> bytes:
        return match[1] + shifted_xml(match[3], raised=raised[match[2]]) if match[2] in raised else match[0]

    def chart(match: re.Match[bytes]) -> bytes:
        content = unused.pop(resolve_part("", match[1].decode(errors="replace") + "/content.xml"), b"")
        data = _TABLE.search(content) if b"<chart:chart" in content else None
        return holder % data[0] + match[0] if data else match[0]

    xml = re.sub(rb'(<text:span text:style-name="([^"<]*)">)([^<]+)', span, xml)
    return re.sub(rb'<draw:object [^<>]*?xlink:href="([^"<]*)"', chart, xml)


def _without_tags(xml: bytes) -> str:
    return html.unescape(re.sub(rb"<[^<>]*>", b"", xml).decode(errors="replace"))
