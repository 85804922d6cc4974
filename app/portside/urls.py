"""URLs as text: resolving links, removing trackers, and fingerprints. `net.urls` parses the ones that we connect to."""

import re
from urllib.parse import unquote, urljoin

# Only names that never select content: `ref`, `source` and `si` often do.
_TRACKER = re.compile(
    r"(?:(?:utm|mtm|pk|hsa|pf_rd|pd_rd)_\w+|(?:fb|g|d|ms|tt|tw|y)clid|[gw]braid|gclsrc|gad_source|srsltid|igshid"
    r"|mc_[ce]id|_ga|_gl|_hs(?:enc|mi)|__hs(?:tc|sc|fp)|hsctatracking|mkt_tok|li_fat_id|vero_id|oly_(?:anon|enc)_id"
    r"|ref_src|ref_url|spm|s_cid|wt\.mc_id|msockid)(?:=|$)",
    re.IGNORECASE,
)
_SCHEME = re.compile(r"([a-z][a-z0-9+.-]*):", re.IGNORECASE)
_FROM_ROOT = re.compile(r"/(?![/\\])")
_ORIGIN = re.compile(r"https?://[^/?#]+")
_UNSAFE = re.compile(r"[\x00-\x20<>\"`|\\\x7f\x85\xa0\u2028\u2029]")
_LINE_BREAKS = re.compile(r"[\t\r\n]")


def is_web(url: str) -> bool:
    return url.startswith(("http://", "https://"))


def resolve(reference: str, base_url: str) -> str:
    """The absolute URL without trackers, or "" for one that a reader cannot follow, such as `data:`."""
    url = _LINE_BREAKS.sub("", reference).strip()
    if _FROM_ROOT.match(url) and "/." not in url and (origin := _ORIGIN.match(base_url)):
        # The common case, at a tenth of urljoin's cost.
        url = origin[0] + url
    elif not is_web(url):
        try:
            url = urljoin(base_url, url)
        except ValueError:
            return ""
        if scheme := _SCHEME.match(url):
            if scheme[1].lower() not in ("http", "https", "mailto", "tel", "ftp"):
                return ""
            url = scheme[0].lower() + url[scheme.end() :]
    if "?" in url:
        url, hash_sign, fragment = url.partition("#")
        path, _, query = url.partition("?")
        query = "&".join(_without_trackers(query))
        url = f"{path}{'?' if query else ''}{query}{hash_sign}{fragment}"
    return _UNSAFE.sub(lambda found: "".join(f"%{byte:02X}" for byte in found[0].encode()), url)


def is_route(fragment: str) -> bool:
    """Whether it names a page of a single-page application, other than its home page."""
    return fragment.startswith(("/", "!")) and bool(fragment.strip("/!"))


def fingerprint(url: str, *, merge_trailing_slash: bool = False) -> str:
    """Equal for the spellings of one URL. It keeps a `#/` or `#!` route, and `/a` and `/a/` may be two pages.

    Saved crawls store fingerprints, so a change here needs a migration of their journals.
    """
    address, _, fragment = url.partition("#")
    place, _, query = address.partition("://")[2].partition("?")
    host, slash, path = place.partition("/")
    place = unquote(f"{host.lower().removeprefix('www.')}{slash}{path.replace('%2F', '%252F')}", "latin-1")
    if merge_trailing_slash:
        place = place.rstrip("/")
    if query and (pairs := sorted(filter(None, _without_trackers(query)))):
        place += "?" + "&".join(pairs)
    return f"{place}#{fragment}" if is_route(fragment) else place


def _without_trackers(query: str) -> list[str]:
    return [pair for pair in query.split("&") if not _TRACKER.match(pair)]
