"""The URLs that a crawl knows and has not visited, by priority."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import chain, islice

from portside.crawl.scoring import IdfWeights
from portside.reading.chunk_scoring import is_changelog
from portside.urls import fingerprint

MAX_KNOWN = 100_000

# IdfWeights in a priority, where anchor text has 1 and so has its context. They are rounded from a fit to the
# benchmark's questions.
_URL, _PAGE_TERMS, _DEPTH, _CHANGELOG = 1.6, 0.6, -0.075, -0.6
_SIMILARITY, _UNRELATED = 2.0, 0.2
# A hub lists many pages, so it gets a bonus whatever the query. The bonus decays with each hub that is visited.
_HUB_BONUS, _HUB_DECAY = 1.1, 0.82
_LIKELY_HUB = 0.7
_MAX_HUB_LABEL = 40
# Of the URLs that match nothing, each pick considers only so many of the oldest.
_OLDEST = 200

_INDEX = re.compile(
    r"\b(?:contents|toc|(?:gen|mod|book)?index|site ?map|quick ?reference|inhalt|sommaire|[ií]ndice|содержание)\b"
    r"|目录|目錄|索引|目次|목차",
    re.IGNORECASE,
)
_FRONT_PAGE = re.compile(r"\b(?:index|reference|api|docs|documentation|manual|guides?|faqs?|help)\b", re.IGNORECASE)


@dataclass(slots=True)
class FrontierEntry:
    url: str
    # The anchor text of one link to it.
    label: str = ""
    depth: int = 0
    # The query terms in its URL, and those in its URL or in any anchor text.
    url_mask: int = 0
    anchor_mask: int = 0
    # The terms that a search index finds in it.
    page_mask: int = 0
    # For each link to it on one page, the terms in and around that link.
    contexts: set[int] = field(default_factory=set)
    # Over the pages that link to it, the sum of the squared coverage of each one's best context.
    context_score: float = 0
    # From 0 to 1: how likely it is to list many other pages.
    hub: float = 0
    is_changelog: bool = False
    # The site declares it a translation, so it waits for all other pages.
    is_translation: bool = False
    # The cosine of its label and path with the query, once the model has compared them.
    similarity: float | None = None
    key: str = field(init=False)

    def __post_init__(self) -> None:
        self.key = fingerprint(self.url)

    def classify(self) -> None:
        """By its URL and its label."""
        name = self.url.rpartition("/")[2].partition(".")[0]
        label = self.label if len(self.label) < _MAX_HUB_LABEL else ""
        if _INDEX.search(label) or (name != "index" and _INDEX.match(name)):
            self.hub = 1
        elif _FRONT_PAGE.search(label) or _FRONT_PAGE.match(name):
            self.hub = _LIKELY_HUB
        self.is_changelog = is_changelog(self.url)

    def merge(self, other: "FrontierEntry") -> None:
        self.label = self.label or other.label
        self.anchor_mask |= other.anchor_mask
        self.page_mask |= other.page_mask
        self.context_score += other.context_score
        self.hub = max(self.hub, other.hub)

    def priority(self, weights: IdfWeights) -> float:
        """How likely its page is to hold the answer."""
        return (
            weights.coverage(self.anchor_mask)
            + math.sqrt(self.context_score)
            + _URL * weights.coverage(self.url_mask)
            + _PAGE_TERMS * weights.coverage(self.page_mask)
            + _SIMILARITY * max((self.similarity or 0) - _UNRELATED, 0)
            + _DEPTH * self.depth
            + _CHANGELOG * self.is_changelog
        )


class Frontier:
    """Without weights, it is first in, first out."""

    def __init__(self, weights: IdfWeights | None = None, closed: Iterable[str] = (), read: Iterable[str] = ()) -> None:
        self.weights = weights
        # The fingerprints of the URLs that are visited, in progress or forbidden.
        self.closed = set(closed)
        # All fingerprints of the pages whose text the crawl has.
        self.read = set(read)
        self.is_overfull = False
        self._entries: dict[str, FrontierEntry] = {}
        self._promoted: dict[str, FrontierEntry] = {}
        self._translations: dict[str, FrontierEntry] = {}
        self._downloading: dict[str, FrontierEntry] = {}
        self._hub_bonus = _HUB_BONUS

    def __len__(self) -> int:
        return len(self._entries) + len(self._translations)

    def knows(self, url: str) -> bool:
        return (key := fingerprint(url)) in self.closed or key in self._entries

    def add(self, entries: Iterable[FrontierEntry]) -> list[FrontierEntry]:
        """Returns those that were not known."""
        new = []
        for entry in entries:
            if self.weights and entry.contexts:
                entry.context_score = max(self.weights.coverage(mask | entry.url_mask) for mask in entry.contexts) ** 2
                entry.contexts.clear()
            if known := self._entries.get(entry.key):
                known.merge(entry)
            elif entry.key in self.closed or entry.key in self._translations:
                continue
            elif len(self) >= MAX_KNOWN:
                self.is_overfull = True
                continue
            elif entry.is_translation:
                new.append(self._translations.setdefault(entry.key, entry))
                continue
            else:
                self._entries[entry.key] = entry
                new.append(entry)
            if entry.anchor_mask or entry.page_mask or entry.context_score or entry.hub:
                self.promote(known or entry)
        return new

    def promote(self, entry: FrontierEntry) -> None:
        """Consider this URL in every pick, however new it is."""
        if entry.key in self._entries:
            self._promoted[entry.key] = entry

    def close(self, keys: Iterable[str]) -> None:
        for key in keys:
            self.closed.add(key)
            self._entries.pop(key, None)
            self._promoted.pop(key, None)
            self._translations.pop(key, None)
            self._downloading.pop(key, None)

    def pop(self) -> FrontierEntry:
        if not self._entries:
            self._entries, self._translations = self._translations, {}
        if weights := self.weights:
            entry = max(self._candidates(), key=lambda each: each.priority(weights) + each.hub * self._hub_bonus)
        else:
            entry = next(iter(self._entries.values()))
        self.close([entry.key])
        self._downloading[entry.key] = entry
        if entry.hub:
            self._hub_bonus *= _HUB_DECAY
        return entry

    def put_back(self, entry: FrontierEntry) -> None:
        self.closed.discard(entry.key)
        self._entries = {entry.key: entry} | self._entries

    def by_priority(self) -> list[FrontierEntry]:
        """Without the bonus of hubs."""
        entries, weights = list(self._entries.values()), self.weights
        ordered = sorted(entries, key=lambda entry: -entry.priority(weights)) if weights else entries
        return [*ordered, *self._translations.values()]

    def top_priority(self) -> float:
        """Of the unread pages, those on their way included."""
        entries = chain(self._candidates(), self._downloading.values())
        return max((entry.priority(self.weights) for entry in entries if self.weights), default=0)

    def _candidates(self) -> Iterable[FrontierEntry]:
        return chain(islice(self._entries.values(), _OLDEST), self._promoted.values())
