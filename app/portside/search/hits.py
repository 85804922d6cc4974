"""Hits as a caller gets them: usable URLs, one of each, bounded text, and the ranks of several engines fused."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from urllib.parse import quote, urlsplit

from portside.search.dates import iso_date
from portside.search.model import Hit
from portside.urls import fingerprint

MAX_HITS = 50
MAX_URL_CHARS = 2000
MAX_TITLE_CHARS = 200
MAX_SNIPPET_CHARS = 500
# The usual constant of reciprocal rank fusion: agreement between engines outweighs a high rank at one.
_FUSION = 60
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0e-\x1b\x7f\u200b\u202a-\u202e\ud800-\udfff\U000e0000-\U000e007f]")


def clean_hits(hits: Iterable[Hit]) -> list[Hit]:
    kept: dict[str, Hit] = {}
    for hit in hits:
        if (url := _usable(hit.url)) and (key := fingerprint(url, merge_trailing_slash=True)) not in kept:
            title, snippet = one_line(hit.title, MAX_TITLE_CHARS), one_line(hit.snippet, MAX_SNIPPET_CHARS)
            kept[key] = Hit(url, title, snippet, iso_date(hit.published or ""))
        if len(kept) == MAX_HITS:
            break
    return list(kept.values())


def one_line(text: str, limit: int) -> str:
    text = " ".join(_UNPRINTABLE.sub("", text).split())
    return text if len(text) <= limit else f"{text[: limit - 1].rstrip()}…"


def is_on_site(hit: Hit, site: str) -> bool:
    """By the host alone: engines differ on what a path after it means."""
    return f".{urlsplit(hit.url).hostname}".endswith(f".{site.partition('/')[0].removeprefix('www.')}")


def fuse(rankings: Mapping[str, Sequence[Hit]]) -> list[tuple[str, Hit]]:
    """One ranking from each engine's. A hit goes under the engine that ranked it highest."""
    ranked = [(rank, engine, hit) for engine, hits in rankings.items() for rank, hit in enumerate(hits, 1)]
    scores: dict[str, float] = {}
    best: dict[str, tuple[str, Hit]] = {}
    for rank, engine, hit in sorted(ranked, key=lambda each: each[0]):
        key = fingerprint(hit.url, merge_trailing_slash=True)
        scores[key] = scores.get(key, 0) + 1 / (_FUSION + rank)
        owner, first = best.get(key, (engine, hit))
        best[key] = (
            owner,
            replace(first, snippet=first.snippet or hit.snippet, published=first.published or hit.published),
        )
    return [best[key] for key in sorted(scores, key=lambda key: -scores[key])]


def _usable(url: str) -> str | None:
    url = url.strip()
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and "@" not in parts.netloc
    except ValueError:
        return None
    if not usable or len(url) > MAX_URL_CHARS or _UNPRINTABLE.search(url):
        return None
    return re.sub(r"\s", lambda space: quote(space[0]), url)
