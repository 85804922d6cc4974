"""A picture file as a Document: the text that is recognised in it."""

from portside.api.errors import UnreadableDocumentError
from portside.convert import errors
from portside.convert.images.frames import Frames
from portside.convert.input import ConvertInput
from portside.convert.ocr.scans import ScanReader
from portside.convert.parts import assemble, numbered
from portside.convert.pdf.problems import Problem, warnings_for
from portside.document import edit
from portside.document.model import Document


def convert_image(source: ConvertInput) -> Document:
    try:
        frames = Frames(source.body)
    except UnreadableDocumentError:
        raise errors.unreadable(source) from None
    problems: dict[int, list[Problem]] = {number: ["scanned"] for number in range(1, frames.count + 1)}
    blank = assemble((numbered("page", number, frames.count, "") for number in problems), source)
    document = (
        ScanReader(blank, source, problems, frames.count).read(frames.render).with_warnings(*warnings_for(problems))
    )
    # Only a TIFF file has pages.
    return document if frames.count > 1 else edit.cut(document, len("<!-- page 1 -->\n\n"), len(document.text))
