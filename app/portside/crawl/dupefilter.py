"""Canonical URLs, and the fingerprints by which two pages are found to be one."""

import hashlib
import re
from functools import lru_cache

from portside.api.errors import InvalidUrlError
from portside.net.urls import parse_url, shown
from portside.urls import fingerprint, is_web, resolve

MAX_URL_CHARS = 2000

_PLAIN = re.compile(r"(https?://[\w.:-]++/)((?:[\w~-][\w.~-]*+/?)*+)", re.ASCII)
_SESSION = re.compile(r"(?:;jsessionid|[?&](?:phpsessid|jsessionid))=[^?&]*(?=\?|$)", re.IGNORECASE)
_FOLDER_INDEX = re.compile(r"/(?:(?:index|default)\.\w+)?$")
_PAGE_NUMBER = re.compile(r"(?:[?&](?:page|paged|p|start|offset)=|/page/)(\d+)")


def canonicalize(reference: str, base_url: str) -> str | None:
    """The page that a link leads to, without fragment, user-info or trackers. None if it is not on the web."""
    url = resolve(reference.partition("#")[0], base_url)
    if not is_web(url) or len(url) > MAX_URL_CHARS:
        return None
    if plain := _PLAIN.fullmatch(url):
        # The common case, at a twentieth of the parser's cost.
        return (root := _normalized(plain[1])) and root + plain[2]
    return _normalized(_SESSION.sub("", url))


@lru_cache(maxsize=2048)
def _normalized(url: str) -> str | None:
    try:
        parsed = parse_url(url)
    except InvalidUrlError:
        return None
    return shown(parsed.copy_with(raw_path=parsed.raw_path.removesuffix(b"?")))


def page_fingerprints(url: str, canonical_url: str | None, text: str) -> list[str]:
    """Pages that share one of these are duplicates. The first hashes the text, to merge /a/ and /a/index.html."""
    place = _FOLDER_INDEX.sub("", fingerprint(url))
    keys = [hashlib.sha256(f"{place} {text}".encode(errors="replace")).hexdigest()[:16], fingerprint(url)]
    canonical = canonicalize(canonical_url or "", "")
    return [*keys, fingerprint(canonical)] if canonical and _is_plausible(canonical, url) else keys


def _is_plausible(canonical: str, url: str) -> bool:
    """Many sites name their home page as canonical everywhere, or a list's first page on all its pages."""
    path, canonical_path = (_FOLDER_INDEX.sub("", fingerprint(each).partition("?")[0]) for each in (url, canonical))
    is_home = "/" not in canonical_path and path != canonical_path
    return not is_home and _PAGE_NUMBER.findall(url) == _PAGE_NUMBER.findall(canonical)
