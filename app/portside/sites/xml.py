"""XML from an API. Runs in a worker."""

from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from portside.sites.client import ReaderError


def parse_xml(body: bytes) -> Element:
    """Without namespaces. The parser loads no DTD and no external entity."""
    try:
        root = ElementTree.fromstring(body)
    except ElementTree.ParseError:
        is_limited = b"rate limit" in body[:200].lower()
        raise ReaderError("The API's quota is spent." if is_limited else "The API's reply is not XML.") from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
        element.attrib = {name.rpartition("}")[2]: value for name, value in element.items()}
    return root
