"""Words as hashes: those of a block's text, and those that the page's author used to name an element."""

import re
from functools import cache
from typing import NamedTuple

import numpy as np
from turbohtml import Element

from portside.convert.html.main_content.arrays import Array, indices, preceding
from portside.convert.html.main_content.blocks import code_points

# Only the start of a text or a name is read.
MAX_CHARS = 140
# What an element is for, by the words in its name. A tag counts as the word "tag" followed by its name.
ROLES = {
    "navigation": "tagnav nav navbar navigation menu menubar megamenu breadcrumb breadcrumbs pagination pager skip",
    "footer": "tagfooter footer contentinfo copyright colophon",
    "header": "tagheader header masthead banner hero topbar",
    "sidebar": "tagaside sidebar complementary rail",
    "related": "related recommended recommendations popular trending recent latest similar upsell teaser recirc",
    "comment": "comment comments respond discussion replies",
    "promotion": "ad ads advert advertisement sponsor sponsored promo cta newsletter subscribe signup donate paywall",
    "sharing": "share sharing social follow reactions",
    "popup": "tagdialog cookie cookies consent gdpr modal popup dialog",
    "details": "tagtime meta byline date time timestamp published tags categories",
    "author": "author user username hnuser nickname poster creator",
    "caption": "tagfigure tagfigcaption caption credit credits gallery photo",
    "article": "tagarticle article entry story prose markdown richtext rte wysiwyg",
    "post": "post message reply answer thread topic comment comtr",
    "product": "product products price",
    "review": "review reviews testimonial testimonials rating",
    "question": "tagdetails faq faqs accordion",
    "card": "card tile carousel slider slide swiper",
    "call-out": "admonition callout note tip warning caution",
    "main": "tagmain main",
}
BOILERPLATE = ("navigation", "footer", "sidebar", "related", "promotion", "sharing", "popup")
_MULTIPLIER = 0x9E3779B1
_NAMING = ("id", "role", "itemprop", "aria-label", "data-testid")
_PROFILE = re.compile(r"/(?:u|users?|members?|profiles?|people)[/?.]|/@\w+/?$")
# The elements whose name may be more than their tag and class.
OTHERWISE_NAMED = ", ".join(
    [f"[{name}]" for name in _NAMING]
    + [f"a[href*='/{start}']" for start in ("u/", "user", "member", "profile", "people", "@")]
)


def name_of(element: Element, without_id: bool = False) -> str:
    if element.tag == "a" and _PROFILE.search(element.attr("href") or ""):
        return "taga user"
    names = filter(None, map(element.attr, _NAMING[1:] if without_id else _NAMING))
    return f"tag{' '.join((element.tag, *names))} {element.attr('class') or ''}"


def _powers(count: int) -> tuple[Array, Array]:
    """The multiplier's powers from the first on, and the inverses of its powers from the zeroth on."""
    factors = np.array([[_MULTIPLIER], [pow(_MULTIPLIER, -1, 2**32)]], dtype=np.uint32).repeat(count, axis=1)
    factors[1, 0] = 1
    powers, inverses = factors.cumprod(axis=1, dtype=np.uint32)
    return powers, inverses


_USUAL_POWERS = _powers(30_000)


class Words:
    """The different words of each text, as pairs of `rows` and `hashes`. Case is ignored, and camelCase is split."""

    def __init__(self, texts: list[str]) -> None:
        texts = [text[:MAX_CHARS] for text in texts]
        codes = code_points(f" {' '.join(texts)} ")
        # Subtraction wraps around, so one comparison tests a range.
        upper, lower = codes - 65 < 26, codes - 97 < 26
        is_letter = upper | lower | (codes - 0xC0 < 0x2000 - 0xC0)
        starts = indices((is_letter[1:] & ~is_letter[:-1]) | (upper[1:] & lower[:-1])) + 1
        powers, inverses = _USUAL_POWERS if len(codes) <= len(_USUAL_POWERS[0]) else _powers(len(codes))
        # A word's hash is a polynomial of its letters. Dividing by the power at its start makes it the same anywhere.
        hashes = np.add.reduceat((codes | 32) * is_letter * powers[: len(codes)], starts, dtype=np.uint32)
        hashes *= inverses.take(starts)
        rows = (np.fromiter(map(len, texts), np.intp) + 1).cumsum().searchsorted(starts)
        pairs = np.sort((hashes.astype(np.int64) & 0x7FFFFFFF) << 32 | rows)
        pairs = pairs[pairs != preceding(pairs)]
        self.hashes, self.rows = pairs >> 32, pairs & 0xFFFFFFFF
        self.count = len(texts)
        # A word says less among many, and a text in another language, whose words are unknown, scores zero.
        self.strengths = np.bincount(self.rows)[self.rows] ** -0.5


class Lexicon(NamedTuple):
    """A value for each known word."""

    # Sorted.
    hashes: Array
    values: Array

    def look_up(self, words: Words) -> Array:
        at = self.hashes.searchsorted(words.hashes)
        values: Array = self.values.take(at, mode="clip") * (self.hashes.take(at, mode="clip") == words.hashes)
        return values

    def score(self, words: Words) -> Array:
        return np.bincount(words.rows, self.look_up(words) * words.strengths, words.count)


@cache
def _role_lexicon() -> Lexicon:
    words = Words(list(ROLES.values()))
    hashes, at = np.unique(words.hashes, return_inverse=True)
    return Lexicon(hashes, np.bincount(at, 1 << words.rows).astype(np.int64))


@cache
def role_mask(*roles: str) -> int:
    return sum(1 << list(ROLES).index(role) for role in roles)


def role_bits(names: Words) -> Array:
    """For each name, one bit for each of `ROLES` that it has a word of."""
    bits, found = np.zeros(names.count, dtype=np.int64), _role_lexicon().look_up(names)
    known = indices(found)
    np.bitwise_or.at(bits, names.rows[known], found[known])
    return bits
