"""The pages that a crawl knows of and has not read, the likeliest first."""

from collections.abc import Iterable
from itertools import chain, islice

from portside.crawl.clues import Weights
from portside.crawl.leads import Lead

MAX_KNOWN = 100_000
# A table of contents is worth reading whatever the query, though each is worth less than the one before.
_FIRST_OVERVIEW, _NEXT_OVERVIEW = 1.1, 0.82
# Of the pages about which nothing is known, only so many of the oldest compete for a turn.
_OLDEST = 200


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
        self._notable: dict[str, Lead] = {}
        self._overview_worth = _FIRST_OVERVIEW

    def __len__(self) -> int:
        return len(self._leads)

    def add(self, leads: Iterable[Lead]) -> list[Lead]:
        """Returns those that were not known."""
        new = []
        for lead in leads:
            if self.weights and lead.contexts:
                lead.support = max(self.weights.worth(held | lead.in_url) for held in lead.contexts) ** 2
                lead.contexts.clear()
            if known := self._leads.get(lead.key):
                known.include(lead)
            elif lead.key in self.closed:
                continue
            elif len(self._leads) >= MAX_KNOWN:
                self.is_overfull = True
                continue
            else:
                self._leads[lead.key] = lead
                new.append(lead)
            if lead.in_links or lead.support or lead.overview:
                self.notice(known or lead)
        return new

    def notice(self, lead: Lead) -> None:
        """Something speaks for this page, so it competes for every turn."""
        self._notable[lead.key] = lead

    def close(self, keys: Iterable[str]) -> None:
        for key in keys:
            self.closed.add(key)
            self._leads.pop(key, None)
            self._notable.pop(key, None)

    def take(self) -> Lead:
        lead = max(self._candidates(), key=self._priority) if self.weights else next(iter(self._leads.values()))
        self.close([lead.key])
        if lead.overview:
            self._overview_worth *= _NEXT_OVERVIEW
        return lead

    def put_back(self, lead: Lead) -> None:
        self.closed.discard(lead.key)
        self._leads = {lead.key: lead} | self._leads

    def in_order(self) -> list[Lead]:
        """By what they promise themselves, for a reader."""
        leads, weights = list(self._leads.values()), self.weights
        return sorted(leads, key=lambda lead: -lead.promise(weights)) if weights else leads

    def best_promise(self) -> float:
        return max((lead.promise(self.weights) for lead in self._candidates() if self.weights), default=0)

    def _candidates(self) -> Iterable[Lead]:
        return chain(islice(self._leads.values(), _OLDEST), self._notable.values())

    def _priority(self, lead: Lead) -> float:
        assert self.weights
        return lead.promise(self.weights) + lead.overview * self._overview_worth
