"""RSS, Atom and RDF feeds as Markdown."""

from portside.convert.decoding import decode
from portside.convert.source import Source
from portside.document import Document


def convert_feed(source: Source) -> Document:
    return Document(decode(source.body, source.content_type))
