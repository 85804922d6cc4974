"""The one place where bytes become text, with the encodings and labels that browsers know."""

import codecs
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from turbohtml.detect import Detection, detect

_CHARSET = re.compile(r"""charset\s*=\s*["']?([\w.:-]+)""", re.IGNORECASE)
_XML_ENCODING = re.compile(rb"""\s*<\?xml[^>]{0,100}encoding\s*=\s*["'](?!utf-16)([\w.:-]+)""", re.IGNORECASE)
_META_CHARSET = re.compile(rb"""<!--.*?(?:-->|\Z)|<meta\s[^<>]*charset\s*=\s*["']?(?!utf-16)([\w.:-]+)""", re.I | re.S)
_HEAD_BYTES = 65_536
_COUNTRY_DOMAIN = re.compile(r"https?://[^/?#:]+\.([a-z]{2})(?:[:/?#]|$)")
# A few signs, such as £, fit several Latin charsets equally. Unless the site's country says otherwise, it is Western.
_WESTERN = "uk"


class Decoded(NamedTuple):
    text: str
    uncertainty: tuple[str, ...] = ()


def decode(body: bytes, content_type: str, *, is_json: bool = False) -> str:
    return decoded(body, content_type, is_json=is_json).text


def decoded(body: bytes, content_type: str, url: str = "", *, is_json: bool = False, is_page: bool = False) -> Decoded:
    """By the byte-order mark, else the header's charset, the XML declaration or a meta tag, else the bytes."""
    declared = _declared_codec(body, content_type, is_page)
    is_json = is_json or "json" in content_type.lower()
    country = _COUNTRY_DOMAIN.match(url)
    hint = Detection(tld=country[1] if country else None if is_page else _WESTERN)
    # JSON is UTF-8 whatever its label says, if it can be. Other text needs only its byte-order mark looked at.
    found = detect(body[:3] if declared and not is_json else body, hint)
    codec = found.codec or "utf-8"
    if found.bom or (is_json and found.encoding == "UTF-8"):
        return Decoded(body.decode(codec).removeprefix("\ufeff"))
    if declared or found.encoding == "UTF-8" or body.isascii():
        return Decoded(body.decode(declared or codec))
    if is_json or _is_damaged_utf8(body):
        return Decoded(body.decode(errors="replace"), ("It was read as UTF-8, and its damaged bytes show as \ufffd.",))
    return Decoded(body.decode(codec), (f"No charset was declared, so {found.encoding} is a guess.",))


def _is_damaged_utf8(body: bytes) -> bool:
    """The library takes one bad byte as proof against UTF-8. Another charset gives about three bad for one good."""
    text = body.decode(errors="replace")
    bad = text.count("\ufffd")
    good = len(text) - len(text.encode("ascii", "ignore")) - bad
    return good >= 2 * bad - 1


def _declared_codec(body: bytes, content_type: str, is_page: bool) -> str | None:
    def labels() -> Iterator[str]:
        yield from _CHARSET.findall(content_type)
        if in_xml := _XML_ENCODING.match(body):
            yield in_xml[1].decode()
        if is_page:
            yield from (meta[1].decode() for meta in _META_CHARSET.finditer(body, 0, _HEAD_BYTES) if meta[1])

    for label in labels():
        with suppress(LookupError):
            return codecs.lookup(f"whatwg-{label}").name
    return None
