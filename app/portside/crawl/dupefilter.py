"""Canonical URLs, and the fingerprints by which two pages are found to be one."""

import hashlib
import re
from functools import lru_cache
from urllib.parse import quote

from portside.api.errors import InvalidUrlError
from portside.net.urls import parse_url, shown
from portside.urls import fingerprint, is_route, is_web, resolve

MAX_URL_CHARS = 2000

_URL_SIGNS = "%/!?&=+:@,;~"
_PLAIN = re.compile(r"(https?://[\w.:-]++/)((?:[\w~-][\w.~-]*+/?)*+)", re.ASCII)
_SESSION = re.compile(r"(?:;jsessionid|[?&](?:phpsessid|jsessionid))=[^?&]*(?=\?|$)", re.IGNORECASE)
_FOLDER_INDEX = re.compile(r"/(?:(?:index|default)\.\w+)?$")


def canonicalize(reference: str, base_url: str) -> str | None:
    """The page that a link leads to, without user-info, trackers or a fragment that is no route. None off the web."""
    address, _, fragment = reference.partition("#")
    url = resolve(address, base_url.partition("#")[0])
    if not is_web(url) or len(url) + len(fragment) > MAX_URL_CHARS:
        return None
    if plain := _PLAIN.fullmatch(url):
        # The common case, at a twentieth of the parser's cost.
        page = (root := _normalized(plain[1])) and root + plain[2]
    else:
        page = _normalized(_SESSION.sub("", url))
    # In docsify, ?id= names a heading.
    route = fragment.partition("?id=")[0].partition("#")[0]
    return f"{page}#{quote(route, safe=_URL_SIGNS)}" if page and is_route(route) else page


@lru_cache(maxsize=2048)
def _normalized(url: str) -> str | None:
    try:
        parsed = parse_url(url)
    except InvalidUrlError:
        return None
    return shown(parsed.copy_with(raw_path=parsed.raw_path.removesuffix(b"?")))


def page_fingerprints(url: str, canonical_url: str | None, text: str) -> list[str]:
    """Pages that share one of these are duplicates: by URL, or by the same text at /a/ and /a/index.html.

    A canonical URL too needs the same text, since templates give one to many pages.
    """
    urls = filter(None, (url, canonicalize(canonical_url or "", "")))
    places = dict.fromkeys(_FOLDER_INDEX.sub("", fingerprint(each)) for each in urls)
    hashes = (hashlib.sha256(f"{place} {text}".encode(errors="replace")).hexdigest()[:16] for place in places)
    return [*hashes, fingerprint(url)]
