"""Where a page leads: all its links, for a crawler, and the page that follows it."""

import re
from itertools import compress
from typing import NamedTuple

import turbohtml
from turbohtml import Element

from portside.convert.html.dom import attr
from portside.convert.html.metadata import Metadata
from portside.convert.html.next_page import find_next_url, is_label
from portside.urls import is_web, resolve

MAX_HREFS = 30_000
MAX_LINK_TEXT_CHARS = 200


class Navigation(NamedTuple):
    hrefs: tuple[tuple[str, str], ...]
    next_url: str | None
    canonical_url: str | None
    nofollow: bool


def read_navigation(tree: turbohtml.Document, metadata: Metadata, url: str, base_url: str) -> Navigation:
    """Call it before anything is removed from the tree."""
    elements = tree.select("a[href], area[href], frame[src], iframe[src]")[:MAX_HREFS]
    texts = [(" ".join(link.text.split()) or _label_of(link))[:MAX_LINK_TEXT_CHARS] for link in elements]
    addresses = [link.attr("href") or attr(link, "src") for link in elements]
    canonical = tree.select_one("link[rel~=canonical i][href]")
    canonical_url = resolve(attr(canonical, "href"), base_url) if canonical else ""
    robots = " ".join(attr(meta, "content") for meta in tree.select("meta[name=robots i]"))
    labelled = list(compress(elements, map(is_label, texts)))
    return Navigation(
        hrefs=tuple(zip(texts, addresses, strict=True)),
        next_url=find_next_url(tree, labelled, metadata, url, base_url),
        canonical_url=canonical_url if is_web(canonical_url) else None,
        nofollow=re.search(r"(?i)\bnofollow\b|(?<!:)(?<!: )\bnone\b", robots) is not None,
    )


def _label_of(link: Element) -> str:
    image = link.select_one("img[alt]") or link
    return " ".join((link.attr("aria-label") or link.attr("title") or attr(image, "alt")).split())
