"""The next page's URL, from a `Link` header or a JSON reply. Ambiguous values are ignored."""

import json
import re
from contextlib import suppress
from urllib.parse import urldefrag, urljoin

MAX_URL_CHARS = 2000

_LINK = re.compile(r'<([^<>]*)>((?:"[^"]*"|[^,"<])*)')
_RELATIONS = re.compile(r';\s*rel\s*=\s*(?:"([^"]*)"|([^\s;]+))', re.IGNORECASE)
_NEXT_KEY = re.compile(
    r"(?:@?odata\.|hydra:)?next(?:[-_]?(?:page|records))?(?:[-_]?(?:url|uri|link|href))?", re.IGNORECASE
)
# Where APIs keep their paging. Anywhere else, a "next" belongs to the data, as the next song of a list does.
_PAGING_KEY = re.compile(r"_?(?:links?|paging|pagination|pager|pages|meta|metadata|info|hydra:view)", re.IGNORECASE)
_MAX_DEPTH = 3


def in_link_header(header: str, url: str) -> str | None:
    """`header` is the value of every `Link` header, joined by commas."""
    for target, parameters in _LINK.findall(header):
        relations = _RELATIONS.search(parameters)
        if relations and "next" in (relations[1] or relations[2] or "").lower().split():
            return _another_page(target, url)
    return None


def in_json(text: str, url: str) -> str | None:
    """It parses the text, so call it in a worker."""
    if not re.search("next", text, re.IGNORECASE):
        return None
    with suppress(ValueError, RecursionError):
        return _next_in(json.loads(text, strict=False), url, _MAX_DEPTH)
    return None


def _next_in(value: object, url: str, depth: int) -> str | None:
    if isinstance(value, list) and depth < _MAX_DEPTH:
        # A list of links, as in [{"rel": "next", "href": "..."}].
        links = (each for each in value if isinstance(each, dict))
        value = {str(link.get("rel") or link.get("relation")): link for link in links}
    if not (isinstance(value, dict) and depth):
        return None
    for key, child in value.items():
        if _NEXT_KEY.fullmatch(key):
            address = child.get("href") or child.get("url") if isinstance(child, dict) else child
            # Anything else is a cursor or a page's number.
            if isinstance(address, str) and re.match(r"https?://|/[^\s=]*(?:\?|$)|\?", address):
                return _another_page(address, url)
    nested = (_next_in(child, url, depth - 1) for key, child in value.items() if _PAGING_KEY.fullmatch(key))
    return next(filter(None, nested), None)


def _another_page(address: str, url: str) -> str | None:
    with suppress(ValueError):
        found = urldefrag(urljoin(url, address.strip())).url
        if re.fullmatch(r"https?://\S+", found) and found != url and len(found) <= MAX_URL_CHARS:
            return found
    return None
