"""Text that passes unchanged: source code, JSON, or any reply to `http_request`. Runs in a worker."""

from dataclasses import replace

from portside.api.next_page import in_json
from portside.convert.source import Source
from portside.document.model import Document, Metadata
from portside.document.parse import parse


def read_text(source: Source, *, is_page: bool = False) -> Document:
    from portside.convert.decoding import decoded

    text, doubts = decoded(source.body, source.content_type, source.url, is_page=is_page)
    first = text[:100].lstrip()[:1]
    is_data = is_page or (first in "{[" and "json" in source.content_type) or source.content_type.startswith("text/csv")
    document = Document(text) if is_data else replace(parse(text, source.url), metadata=Metadata())
    next_url = in_json(text, source.url) if first == "{" else None
    return document.with_metadata(next_url=next_url).with_notices(uncertainty=doubts)
