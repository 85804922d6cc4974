"""A tiny input for each converter, with which `doctor` shows that it runs on this machine."""

import io
import zipfile

from portside.convert.formats import convert
from portside.convert.input import ConvertInput

_WORDS = "The tide is in"
_OOXML = "http://schemas.openxmlformats.org"


def converts(kind: str) -> bool:
    """Runs in a worker process."""
    return _WORDS in convert(SAMPLES[kind]()).text


def _html() -> ConvertInput:
    return ConvertInput(f"<!doctype html><p>{_WORDS}</p>".encode(), "text/html")


def _feed() -> ConvertInput:
    feed = f'<rss version="2.0"><channel><title>Tides</title><item><title>{_WORDS}</title></item></channel></rss>'
    return ConvertInput(feed.encode(), "application/rss+xml")


def _pdf() -> ConvertInput:
    drawing = f"BT /F 12 Tf 72 400 Td ({_WORDS}) Tj ET"
    font = "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>"
    objects = (
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R/Resources<</Font<</F{font}>>>>>>",
        f"<</Length {len(drawing)}>>\nstream\n{drawing}\nendstream",
    )
    body, index = "%PDF-1.4\n", "xref\n0 5\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        index += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    return ConvertInput(f"{body}{index}trailer\n<</Size 5/Root 1 0 R>>\nstartxref\n{len(body)}\n%%EOF\n".encode())


def _docx() -> ConvertInput:
    main = "application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"
    parts = {
        "[Content_Types].xml": (
            f'<Types xmlns="{_OOXML}/package/2006/content-types">'
            f'<Override PartName="/word/document.xml" ContentType="{main}"/></Types>'
        ),
        "_rels/.rels": (
            f'<Relationships xmlns="{_OOXML}/package/2006/relationships"><Relationship Id="r" '
            f'Type="{_OOXML}/officeDocument/2006/relationships/officeDocument" Target="word/document.xml"/>'
            "</Relationships>"
        ),
        "word/document.xml": (
            f'<w:document xmlns:w="{_OOXML}/wordprocessingml/2006/main">'
            f"<w:body><w:p><w:r><w:t>{_WORDS}</w:t></w:r></w:p></w:body></w:document>"
        ),
    }
    package = io.BytesIO()
    with zipfile.ZipFile(package, "w") as archive:
        for name, text in parts.items():
            archive.writestr(name, text)
    return ConvertInput(package.getvalue())


SAMPLES = {"HTML": _html, "PDF": _pdf, "Office": _docx, "feeds": _feed}
