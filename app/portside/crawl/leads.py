"""A page that a crawl knows of, and what the links to it promise."""

import math
import re
from dataclasses import dataclass, field

from portside.crawl.clues import Weights
from portside.urls import fingerprint

# What adds to a page's promise, beside 1 for the words of the links to it and 1 for the words around them. These are
# rounded from a fit to the benchmark's questions.
_IN_URL, _EACH_STEP, _HISTORY = 1.6, -0.075, -0.25
_MEANING, _UNRELATED = 2.0, 0.2
# A page that only may list others, beside one that says it does.
_LIKELY_OVERVIEW = 0.7
_LONGEST_OVERVIEW_LABEL = 40

_INDEX = re.compile(
    r"\b(?:contents|toc|(?:gen|mod|book)?index|site ?map|quick ?reference|inhalt|sommaire|[ií]ndice|содержание)\b"
    r"|目录|目錄|索引|目次|목차",
    re.IGNORECASE,
)
_FRONT_PAGE = re.compile(r"\b(?:index|reference|api|docs|documentation|manual|guides?|faqs?|help)\b", re.IGNORECASE)
# Such a page has every word of a manual, and seldom the answer.
_HISTORY_PAGE = re.compile(
    r"what.?s.?new|change.?log|rel(?:ease)?.?notes|release(?:s|log)?\b|changes\b|/news|new.features", re.IGNORECASE
)


@dataclass(slots=True)
class Lead:
    url: str
    # The words of a link to it.
    label: str = ""
    # How many links away from the start it is.
    depth: int = 0
    # The clues in its URL, and those in its URL or in the words of any link to it.
    in_url: int = 0
    in_links: int = 0
    # For each link to it on one page, the clues in and around that link.
    contexts: set[int] = field(default_factory=set)
    # Over all pages that link to it, the sum of the squared worth of each one's best context.
    support: float = 0
    # From 0 to 1: how likely it is to list many other pages.
    overview: float = 0
    is_history: bool = False
    # The cosine of its label and name with the query, once a model has compared them.
    likeness: float | None = None
    key: str = field(init=False)

    def __post_init__(self) -> None:
        self.key = fingerprint(self.url)

    def classify(self) -> None:
        """By its URL and its label."""
        name = self.url.rpartition("/")[2].partition(".")[0]
        label = self.label if len(self.label) < _LONGEST_OVERVIEW_LABEL else ""
        if _INDEX.search(label) or (name != "index" and _INDEX.match(name)):
            self.overview = 1
        elif _FRONT_PAGE.search(label) or _FRONT_PAGE.match(name):
            self.overview = _LIKELY_OVERVIEW
        self.is_history = is_history(self.url)

    def include(self, other: "Lead") -> None:
        """What another page says of the same one."""
        self.label = self.label or other.label
        self.in_links |= other.in_links
        self.support += other.support
        self.overview = max(self.overview, other.overview)

    def promise(self, weights: Weights) -> float:
        """How likely its page is to hold the answer."""
        return (
            weights.worth(self.in_links)
            + math.sqrt(self.support)
            + _IN_URL * weights.worth(self.in_url)
            + _MEANING * max((self.likeness or 0) - _UNRELATED, 0)
            + _EACH_STEP * self.depth
            + _HISTORY * self.is_history
        )


def is_history(url: str) -> bool:
    return bool(_HISTORY_PAGE.search(url, url.find("/", len("https://"))))
