"""Text that passes unchanged: source code, JSON, or any reply to `http_request`. Runs in a worker."""

from portside.api.document import Document
from portside.api.next_page import in_json
from portside.convert.source import Source


def read_text(source: Source, *, is_page: bool = False) -> Document:
    from portside.convert.decoding import decoded

    text, doubts = decoded(source.body, source.content_type, source.url, is_page=is_page)
    is_object = text[:100].lstrip().startswith("{")
    return Document(text, uncertainty=doubts, next_url=in_json(text, source.url) if is_object else None)
