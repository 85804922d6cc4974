"""The one place where bytes become text, with the encodings and labels that browsers know."""

import codecs
import re
from contextlib import suppress

from turbohtml.detect import detect

_CHARSET = re.compile(r"""charset\s*=\s*["']?([\w.:-]+)""", re.IGNORECASE)
_XML_ENCODING = re.compile(rb"""\s*<\?xml[^>]{0,100}encoding\s*=\s*["'](?!utf-16)([\w.:-]+)""", re.IGNORECASE)


def decode(body: bytes, content_type: str, *, is_json: bool = False) -> str:
    """By the byte-order mark, else the header's charset, the XML declaration, a meta tag, or the bytes themselves."""
    declared = _declared_codec(body, content_type)
    found = detect(body[:3] if declared and not is_json else body)
    # JSON is UTF-8 whatever its label says, if it can be.
    outranks_label = found.bom or (is_json and found.encoding == "UTF-8")
    return body.decode(declared if declared and not outranks_label else found.codec or "utf-8").removeprefix("\ufeff")


def _declared_codec(body: bytes, content_type: str) -> str | None:
    in_header, in_xml = _CHARSET.search(content_type), _XML_ENCODING.match(body)
    for label in filter(None, (in_header and in_header[1], in_xml and in_xml[1].decode())):
        with suppress(LookupError):
            return codecs.lookup(f"whatwg-{label}").name
    return None
