"""A picture file as a Document: the text that is recognised in it."""

from portside.api.errors import UnreadableDocumentError
from portside.convert import errors
from portside.convert.images.frames import Frames
from portside.convert.input import ConvertInput
from portside.convert.ocr.scans import ScanReader
from portside.convert.pdf.page import Problem, warnings_for
from portside.document import edit
from portside.document.builder import DocumentBuilder
from portside.document.model import Document


def convert_image(source: ConvertInput) -> Document:
    try:
        frames = Frames(source.body)
    except UnreadableDocumentError:
        raise errors.unreadable(source) from None
    problems: dict[int, list[Problem]] = {number: ["scanned"] for number in range(1, frames.count + 1)}
    blank = DocumentBuilder()
    for number in problems:
        blank.page(number)
    document = ScanReader(blank.build(), source, problems, frames.count).read(frames.render)
    if frames.count == 1:
        # Only a TIFF file has pages.
        document = edit.cut(document, blank.length + len("\n\n"), len(document.text))
    return document.with_warnings(*warnings_for(problems))
