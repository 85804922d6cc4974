"""The addresses that links and images lead to."""

import re
from itertools import islice
from urllib.parse import urljoin

from turbohtml import Element

from portside.convert.html.dom import attr, parent_of

# Only names that never select content: `ref`, `source` and `si` often do.
_TRACKER = re.compile(
    r"(?:(?:utm|mtm|pk|hsa|pf_rd|pd_rd)_\w+|(?:fb|g|d|ms|tt|tw|y)clid|[gw]braid|gclsrc|gad_source|srsltid|igshid"
    r"|mc_[ce]id|_ga|_gl|_hs(?:enc|mi)|__hs(?:tc|sc|fp)|hsctatracking|mkt_tok|li_fat_id|vero_id|oly_(?:anon|enc)_id"
    r"|ref_src|ref_url|spm|s_cid|wt\.mc_id)(?:=|$)",
    re.IGNORECASE,
)
_SCHEME = re.compile(r"([a-z][a-z0-9+.-]*):", re.IGNORECASE)
_FROM_ROOT = re.compile(r"/(?![/\\])")
_ORIGIN = re.compile(r"https?://[^/?#]+")
_UNSAFE = re.compile(r"[\x00-\x20<>\"`|\\\x7f\x85\xa0\u2028\u2029]")
_LINE_BREAKS = re.compile(r"[\t\r\n]")
_LAZY_SOURCES = ("data-src", "data-lazy-src", "data-original", "data-actualsrc")
IMAGE_FILE = re.compile(r"\.(?:jpe?g|png|gif|webp|avif|svg)(?:$|\?)", re.IGNORECASE)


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
        query = "&".join(pair for pair in query.split("&") if not _TRACKER.match(pair))
        url = f"{path}{'?' if query else ''}{query}{hash_sign}{fragment}"
    return _UNSAFE.sub(lambda found: "".join(f"%{byte:02X}" for byte in found[0].encode()), url)


def image_source(image: Element) -> str:
    """The image's real address, where `src` may only be a placeholder for lazy loading."""
    sources = [attr(image, name).strip() for name in (*_LAZY_SOURCES, "src")]
    parent = parent_of(image)
    siblings = islice(image.previous_siblings, 8) if parent and parent.tag == "picture" else ()
    for offer in (image, *(sibling for sibling in siblings if isinstance(sibling, Element))):
        sources += [first.rstrip(",") for name in ("data-srcset", "srcset") for first in attr(offer, name).split()[:1]]
    if found := next((source for source in sources if source and not source.startswith("data:")), ""):
        return found
    values = (attr(image, name) for name in image.attrs if name.startswith("data-"))
    return next((value for value in values if value.startswith(("http", "/")) and IMAGE_FILE.search(value)), "")
