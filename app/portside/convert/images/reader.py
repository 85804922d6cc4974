"""A picture file as a Document: the text that is recognised in it."""

from dataclasses import replace

from portside.api.document import Document
from portside.api.errors import UnreadableDocumentError
from portside.convert import refusals
from portside.convert.images.frames import Frames
from portside.convert.ocr.scans import ScanReader
from portside.convert.parts import assemble, numbered
from portside.convert.pdf.flaws import Flaw, notices_of
from portside.convert.source import Source


def convert_image(source: Source) -> Document:
    try:
        frames = Frames(source.body)
    except UnreadableDocumentError:
        raise refusals.unreadable(source) from None
    flaws: dict[int, list[Flaw]] = {number: ["scanned"] for number in range(1, frames.count + 1)}
    blank = assemble((numbered("page", number, frames.count, "") for number in flaws), source)
    document = ScanReader(blank, source, flaws, frames.count).read(frames.render).with_warnings(*notices_of(flaws))
    # Only a TIFF file has pages.
    return document if frames.count > 1 else replace(document, text=document.text.partition("\n\n")[2])
