"""Bytes to text, with the encodings and labels that browsers know."""

import re

import turbohtml
from turbohtml.detect import detect

_CHARSET = re.compile(r"""charset\s*=\s*["']?([\w.:-]+)""", re.IGNORECASE)
_XML_ENCODING = re.compile(rb"""\s*<\?xml[^>]{0,100}encoding\s*=\s*["'](?!utf-16)([\w.:-]+)""", re.IGNORECASE)


def decode(body: bytes, content_type: str, *, html: bool = False) -> str:
    """By the byte-order mark, else the header's charset, the XML declaration, a meta tag, or the bytes themselves."""
    label = _declared_label(body, content_type)
    if html or label:
        # Beside a label only a byte-order mark matters, so the first bytes are enough.
        encoding = turbohtml.parse(body[:4] if label else body, encoding=label, detect_encoding=True).encoding
        codec = f"whatwg-{encoding}"
    else:
        codec = detect(body).codec or "utf-8"
    return body.decode(codec).removeprefix("\ufeff")


def _declared_label(body: bytes, content_type: str) -> str | None:
    in_header, in_xml = _CHARSET.search(content_type), _XML_ENCODING.match(body)
    for label in (in_header and in_header[1], in_xml and in_xml[1].decode()):
        try:
            if label:
                return turbohtml.parse(b"", encoding=label).encoding
        except LookupError:
            continue
    return None
