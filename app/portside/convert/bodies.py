"""Text that passes unchanged: source code, JSON, or any reply to `http_request`. Runs in a worker."""

from portside.api.document import Document
from portside.api.next_page import in_json
from portside.convert.source import Source


def read_text(source: Source, *, is_page: bool = False) -> Document:
    from portside.convert.decoding import decoded

    text, doubts = decoded(source.body, source.content_type, source.url, is_page=is_page)
    is_object = text[:100].lstrip().startswith("{")
    return Document(text, uncertainty=doubts, next_url=in_json(text, source.url) if is_object else None)


def read_body(source: Source) -> Document:
    """A binary gives a warning alone."""
    from portside.convert.dispatch import format_of

    if (found := format_of(source.body, source.content_type)).is_text:
        return read_text(source, is_page=found.name == "html")
    return Document("").with_warnings(
        f"The body is binary ({len(source.body):,} bytes) and was left out. "
        "Use fetch to read a document, or download to save it."
    )
