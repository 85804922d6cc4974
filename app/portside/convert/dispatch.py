"""From a body to a Document. The server imports this module, so each converter is imported when first needed."""

from dataclasses import replace

from portside.api.document import Document
from portside.convert.source import Source


def convert(source: Source) -> Document:
    """Runs in a worker process."""
    document = replace(
        _converted(source), final_url=source.url, status_code=source.status_code, content_type=source.content_type
    )
    return document.cut_at(source.max_chars, "fetch.max_chars")


def as_text(body: bytes, content_type: str) -> str | None:
    """The body decoded and otherwise unchanged, or None for a binary."""
    from portside.convert.decoding import decode
    from portside.convert.kinds import kind_of

    kind = kind_of(body, content_type)
    return decode(body, content_type, html=kind == "html") if kind in ("html", "feed", "text") else None


def _converted(source: Source) -> Document:
    from portside.convert import refusals
    from portside.convert.decoding import decode
    from portside.convert.kinds import binary_type, kind_of, names_a_document

    if not source.body:
        return Document("")
    match kind := kind_of(source.body, source.content_type, source.url):
        case "html" if source.format == "markdown":
            from portside.convert.html.page import convert_html

            return convert_html(source)
        case "feed" if source.format == "markdown":
            from portside.convert.feed import convert_feed

            return convert_feed(source)
        case "pdf":
            from portside.convert.pdf.reader import convert_pdf

            return convert_pdf(source)
        case "zip":
            from portside.convert.office.reader import convert_package

            return convert_package(source)
        case "locked_office":
            raise refusals.locked("Office document")
        case "binary":
            found = binary_type(source.body, source.content_type)
            raise refusals.damaged("document") if names_a_document(found, source.url) else refusals.unsupported(found)
        case _:
            return Document(decode(source.body, source.content_type, html=kind == "html"))
