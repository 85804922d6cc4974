"""From a body to a Document, by the table of formats.

The server imports this module, so each reader is imported when it is first needed.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from portside.convert import refusals
from portside.convert.bodies import read_text
from portside.convert.images import SCAN_FORMATS, image_format
from portside.convert.kinds import Clues, pdf_start
from portside.convert.source import Source
from portside.document import edit
from portside.document.model import Document

_OLE_SIGNATURE = bytes.fromhex("d0cf11e0a1b11ae1")
_RTF_SIGNATURE = re.compile(rb"(?:\xef\xbb\xbf)?\s{0,20}\{\\rtf")


@dataclass(frozen=True)
class Format:
    name: str
    recognises: Callable[[Clues], bool]
    read: Callable[[Source], Document]
    # A slow format must be recognised by its signature alone, because the event loop asks.
    is_slow: bool = False
    # A text format can also be given as it is.
    is_text: bool = False


def convert(source: Source) -> Document:
    """Runs in a worker process."""
    found = format_of(source.body, source.content_type, source.url)
    is_unchanged = not source.body or (found.is_text and source.format == "raw")
    document = read_text(source, is_page=found.name == "html") if is_unchanged else found.read(source)
    document = replace(document, final_url=source.url, status_code=source.status_code, content_type=source.content_type)
    return edit.truncate(document, source.max_chars, "fetch.max_chars")


def read_body(source: Source) -> Document:
    """The body decoded and otherwise unchanged. A binary gives a warning alone."""
    if (found := format_of(source.body, source.content_type)).is_text:
        return read_text(source, is_page=found.name == "html")
    return Document("").with_warnings(
        f"The body is binary ({len(source.body):,} bytes) and was left out. "
        "Use fetch to read a document, or download to save it."
    )


def is_slow(body: bytes) -> bool:
    """Whether converting may take seconds. Cheap enough for the event loop."""
    clues = Clues(body)
    return any(each.is_slow and each.recognises(clues) for each in FORMATS)


def format_of(body: bytes, content_type: str, url: str = "") -> Format:
    clues = Clues(body, content_type, url)
    return next(each for each in FORMATS if each.recognises(clues))


def _read_pdf(source: Source) -> Document:
    from portside.convert.pdf.reader import convert_pdf

    return convert_pdf(source)


def _read_picture(source: Source) -> Document:
    from portside.convert.images.reader import convert_image

    return convert_image(source)


def _read_package(source: Source) -> Document:
    from portside.convert.office.reader import convert_package

    return convert_package(source)


def _read_ole(source: Source) -> Document:
    from portside.convert.office.ole import convert_ole

    return convert_ole(source)


def _read_rtf(source: Source) -> Document:
    from portside.convert.office.rtf import convert_rtf

    return convert_rtf(source)


def _read_feed(source: Source) -> Document:
    from portside.convert.feed import convert_feed

    return convert_feed(source)


def _read_html(source: Source) -> Document:
    from portside.convert.html.page import convert_html

    return convert_html(source)


def _refuse_binary(source: Source) -> Document:
    raise refusals.unreadable(source)


# The first row that recognises a body reads it.
FORMATS = (
    Format("pdf", lambda clues: pdf_start(clues.body) is not None, _read_pdf, is_slow=True),
    Format("picture", lambda clues: image_format(clues.body) in SCAN_FORMATS, _read_picture, is_slow=True),
    Format("zip", lambda clues: clues.body.startswith(b"PK\x03\x04"), _read_package, is_slow=True),
    Format("ole", lambda clues: clues.body.startswith(_OLE_SIGNATURE), _read_ole, is_slow=True),
    Format("rtf", lambda clues: bool(_RTF_SIGNATURE.match(clues.body)), _read_rtf, is_slow=True, is_text=True),
    Format("binary", lambda clues: clues.is_binary, _refuse_binary),
    Format("feed", lambda clues: clues.root in ("rss", "feed", "rdf"), _read_feed, is_text=True),
    Format("html", lambda clues: clues.is_page, _read_html, is_text=True),
    Format("text", lambda _: True, read_text, is_text=True),
)
