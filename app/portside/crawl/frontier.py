"""The pages that a crawl knows of and has not read, the likeliest first."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from portside.crawl.addresses import identity
from portside.crawl.clues import Weights, union

MAX_KNOWN = 100_000

# What adds to a page's promise, beside the best link to it: the words of all links together, and those of its URL.
_ALL_LINKS, _IN_URL = 0.3, 0.3
# Words around a link count this much of those in it.
_AROUND = 0.6
# A table of contents is worth reading whatever the query, though less with each step from the start.
_OVERVIEW_WORTH, _OVERVIEW_DECAY = 0.5, 0.8
_COST_OF_A_STEP = 0.03
_PARENT_TITLE = 0.1

_OVERVIEW = re.compile(
    r"\b(?:contents|toc|(?:gen|mod|book)?index|site ?map|(?:quick ?)?reference|api|docs|documentation|manual|guides?"
    r"|faqs?|help|inhalt|sommaire|[ií]ndice|содержание)\b|目录|目錄|索引|目次|목차",
    re.IGNORECASE,
)


@dataclass(slots=True)
class Lead:
    url: str
    # The words of a link to it.
    label: str = ""
    # How many links away from the start it is.
    depth: int = 0
    # The clues in its URL, and for each link to it those in the link's words and those around the link.
    in_url: int = 0
    mentions: set[tuple[int, int]] = field(default_factory=set)
    parent: float = 0
    key: str = field(init=False)

    def __post_init__(self) -> None:
        self.key = identity(self.url)

    def promise(self, weights: Weights) -> float:
        """How likely its page is to hold the answer, by what the links to it say."""
        worth, named = weights.worth, self.in_url
        best = max(
            (1 - _AROUND) * worth(label | named) + _AROUND * worth(label | named | around)
            for label, around in self.mentions or [(0, 0)]
        )
        return best + _ALL_LINKS * worth(union(label for label, _ in self.mentions) | named) + _IN_URL * worth(named)

    @property
    def is_overview(self) -> bool:
        name = self.url.rpartition("/")[2].partition(".")[0]
        return bool((len(self.label) < 40 and _OVERVIEW.search(self.label)) or _OVERVIEW.match(name))


class Frontier:
    """Without weights, pages come in the order in which they were found."""

    def __init__(self, weights: Weights | None = None, closed: Iterable[str] = (), read: Iterable[str] = ()) -> None:
        self.weights = weights
        # The identities of the pages that were read or are being read, and of those that must not be.
        self.closed = set(closed)
        # All the names of the pages whose text the crawl has.
        self.read = set(read)
        self.is_overfull = False
        self._leads: dict[str, Lead] = {}

    def __len__(self) -> int:
        return len(self._leads)

    def add(self, leads: Iterable[Lead]) -> list[Lead]:
        """Returns those that were not known."""
        new = []
        for lead in leads:
            key = lead.key
            if known := self._leads.get(key):
                known.mentions |= lead.mentions
                known.label = known.label or lead.label
                known.parent = max(known.parent, lead.parent)
            elif len(self._leads) >= MAX_KNOWN:
                self.is_overfull = True
            elif key not in self.closed:
                self._leads[key] = lead
                new.append(lead)
        return new

    def close(self, keys: Iterable[str]) -> None:
        for key in keys:
            self.closed.add(key)
            self._leads.pop(key, None)

    def take(self) -> Lead:
        lead = max(self._leads.values(), key=self.priority) if self.weights else next(iter(self._leads.values()))
        self.close([lead.key])
        return lead

    def put_back(self, lead: Lead) -> None:
        self.closed.discard(lead.key)
        self._leads = {lead.key: lead} | self._leads

    def in_order(self) -> list[Lead]:
        return sorted(self._leads.values(), key=self.priority, reverse=True)

    def best_promise(self) -> float:
        return max((lead.promise(self.weights) for lead in self._leads.values() if self.weights), default=0)

    def priority(self, lead: Lead) -> float:
        if not self.weights:
            return 0
        overview = _OVERVIEW_WORTH * _OVERVIEW_DECAY**lead.depth if lead.is_overview else 0
        return lead.promise(self.weights) + overview - _COST_OF_A_STEP * lead.depth + _PARENT_TITLE * lead.parent
