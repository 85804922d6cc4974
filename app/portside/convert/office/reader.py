"""A zipped document as Markdown."""

import anydoc

from portside.convert import refusals
from portside.convert.source import Source
from portside.document import Document


def convert_package(source: Source) -> Document:
    kind = anydoc.format_from_bytes(source.body)
    if kind is None:
        raise refusals.unsupported("application/zip")
    try:
        return Document(anydoc.to_markdown_bytes(source.body, kind))
    except anydoc.ConvertError as error:
        raise refusals.damaged(f"{kind} file") from error
