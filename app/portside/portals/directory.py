"""Looking portals up in `portals.toml`, which is read on first use."""

import re
import tomllib
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache
from importlib.resources import files
from typing import Any
from urllib.parse import quote

import Stemmer

from portside.api.entries import Portal
from portside.api.errors import NotFoundError
from portside.reading.terms import is_stop_word

_DOMAIN_SCORE, _TEXT_SCORE, _CATEGORY_SCORE = 6, 5, 2
# A word this long also counts inside a domain, as "overflow" does. A shorter one would find "go" in "google".
_MIN_SUBSTRING = 4
_CJK = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_WORD = re.compile(rf"[{_CJK}]|[^\W_{_CJK}]+(?:\+\+|#)?")
_HOST = re.compile(r"(?:\w+://)?(?:www\.)?([^/?#:]*)")
_STEMMER = Stemmer.Stemmer("english")


@dataclass(frozen=True)
class Listing:
    portal: Portal
    search_template: str | None
    text_stems: frozenset[str]
    category_stems: frozenset[str]

    def search_url(self, query: str) -> str | None:
        return self.search_template and self.search_template.replace("{}", quote(query, safe="", errors="replace"))

    def score(self, stem_of_word: dict[str, str]) -> int:
        # Without the last label, or "com" in a query would match nearly all.
        name = self.portal.domain.rpartition(".")[0]
        labels = re.split("[.-]", name)
        return sum(
            _DOMAIN_SCORE * (word in labels or (len(word) >= _MIN_SUBSTRING and word in name))
            + _TEXT_SCORE * (stem in self.text_stems)
            + _CATEGORY_SCORE * (stem in self.category_stems)
            for word, stem in stem_of_word.items()
        )


def by_domain(typed: str) -> Listing:
    """The domain may be typed as a URL, or with `www.`."""
    domain = _HOST.findall(typed.strip().lower())[0].rstrip(".")
    if domain not in listings():
        nearest = get_close_matches(domain, listings(), n=1, cutoff=0.75)
        guess = f' Did you mean "{nearest[0]}"?' if nearest else ""
        raise NotFoundError(f'"{domain}" is not in the directory.{guess} To search any site, use search with site.')
    return listings()[domain]


def find(query: str, category: str, min_priority: int) -> list[Portal]:
    """Every portal that passes all the filters, the best first."""
    categories = list(dict.fromkeys(listing.portal.category for listing in listings().values()))
    category = re.sub(r"[\s_]+", "-", category.strip().lower())
    if category and category not in categories:
        raise NotFoundError(f'"{category}" is not a category. Use one of: {", ".join(categories)}.')
    words = _words(query)
    stem_of_word = _stems([word for word in words if not is_stop_word(word)] or words)
    scored = [
        (listing.score(stem_of_word), listing.portal)
        for listing in listings().values()
        if category in ("", listing.portal.category) and listing.portal.priority >= min_priority
    ]
    scored.sort(key=lambda pair: (-pair[0], -pair[1].priority, pair[1].domain))
    return [portal for score, portal in scored if score or not query]


@cache
def listings() -> dict[str, Listing]:
    table = tomllib.loads(files(__package__).joinpath("portals.toml").read_text(encoding="utf-8"))
    return {
        domain: _listing(domain, row, category, group["also"])
        for category, group in table.items()
        for domain, row in group.items()
        if domain != "also"
    }


def _listing(domain: str, row: dict[str, Any], category: str, also: str) -> Listing:
    portal = Portal(
        domain=domain,
        description=row["about"],
        category=category,
        priority=row["priority"],
        has_search_url="search" in row,
        language=row.get("language"),
        region=row.get("region"),
        tags=row["tags"].split(),
    )
    text, group = (_stems(_words(text)).values() for text in (f"{row['about']} {row['tags']}", f"{category} {also}"))
    return Listing(portal, row.get("search"), frozenset(text), frozenset(group))


def _words(text: str) -> list[str]:
    """Each Chinese, Japanese or Korean character is a word."""
    return _WORD.findall(unicodedata.normalize("NFKC", text).casefold())


def _stems(words: Iterable[str]) -> dict[str, str]:
    return {word: _STEMMER.stemWord(word) for word in words}
