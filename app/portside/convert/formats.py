"""From a body to a Document. The server imports this module, so each reader is imported when it is first needed."""

from contextlib import closing
from dataclasses import replace

from portside.api.next_page import in_json
from portside.convert import errors
from portside.convert.input import ConvertInput
from portside.convert.sniff import TEXT_FORMATS, FormatName, Sniffer
from portside.document import edit
from portside.document.model import Document, Metadata
from portside.document.parse import parse

MIN_SHARED_PAGES = 16


def convert(source: ConvertInput) -> Document:
    """Runs in a worker process."""
    name = Sniffer(source.body, source.content_type, source.url).format
    if not source.body or (name in TEXT_FORMATS and source.format == "raw"):
        document = _read_text(source, name)
    else:
        document = _read(replace(source, convert_embedded=convert), name)
    document = document.with_metadata(url=source.url, content_type=source.content_type)
    return edit.truncate(document, source.max_chars, "fetch.max_chars")


def convert_unless_long(source: ConvertInput) -> Document | list[int]:
    """A PDF's Document, or else the numbers of its pages if they are enough to share among workers."""
    from portside.convert.pdf.reader import PdfReader

    with closing(PdfReader(source)) as reader:
        numbers = reader.page_numbers
    return numbers if len(numbers) >= MIN_SHARED_PAGES else convert(source)


def analyse_pdf_pages(source: ConvertInput, numbers: list[int]) -> tuple[bytes, float]:
    from portside.convert.pdf.reader import PdfReader

    with closing(PdfReader(source)) as reader:
        return reader.analyse_batch(numbers)


def read_body(source: ConvertInput) -> Document:
    """The body decoded and otherwise unchanged. A binary gives a warning alone."""
    if (name := Sniffer(source.body, source.content_type).format) in TEXT_FORMATS:
        return _read_text(source, name)
    return Document("").with_warnings(
        f"The body is binary ({len(source.body):,} bytes) and was left out. "
        "Use fetch to read a document, or download to save it."
    )


def _read(source: ConvertInput, name: FormatName) -> Document:
    match name:
        case "html":
            from portside.convert.html.page import convert_html as reader
        case "pdf":
            from portside.convert.pdf.reader import convert_pdf as reader
        case "image":
            from portside.convert.ocr.scans import convert_image as reader
        case "zip":
            from portside.convert.office.reader import convert_package as reader
        case "ole":
            from portside.convert.office.reader import convert_ole as reader
        case "rtf":
            from portside.convert.office.rtf import convert_rtf as reader
        case "feed":
            from portside.convert.feed import convert_feed as reader
        case "notebook":
            from portside.convert.notebook import convert_notebook as reader
        case "text":
            return _read_text(source, name)
        case "binary":
            raise errors.unreadable(source)
    return reader(source)


def _read_text(source: ConvertInput, name: FormatName) -> Document:
    """Text passes unchanged. Unless it is markup or data, it may be Markdown."""
    from portside.convert.decoding import decoded

    text, uncertainty = decoded(source.body, source.content_type, source.url, is_page=name == "html")
    is_data = name != "text" or "json" in source.content_type or source.content_type.startswith("text/csv")
    document = Document(text) if is_data else replace(parse(text, source.url), metadata=Metadata())
    next_url = in_json(text, source.url) if text[:100].lstrip().startswith("{") else None
    return document.with_metadata(next_url=next_url).with_notices(uncertainty=uncertainty)
