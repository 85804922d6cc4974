"""With the semantic extra, a link whose words are near the query in meaning promises more."""

import re
from dataclasses import replace

from portside.call.call import Call
from portside.crawl.frontier import Frontier
from portside.crawl.scope import Plan

# A round takes up to semantic.timeout_ms, in which no new request starts.
_ROUNDS = 8
_LINKS_A_ROUND = 250
_NOT_WORDS = re.compile(r"\.\w{1,5}$|[\W_]+")


class Meanings:
    def __init__(self, call: Call) -> None:
        # A model that is still loading may be ready for the passages, which warn for themselves if it is not.
        self._call = replace(call, warnings=[])
        self._rounds_left = _ROUNDS if call.settings.semantic.model else 0

    async def compare(self, plan: Plan, frontier: Frontier) -> None:
        """One round, for the likeliest pages that have had none."""
        if not (plan.query and plan.follow == "links" and self._rounds_left):
            return
        from portside.reading.embeddings import similarity

        if leads := [lead for lead in frontier.in_order() if lead.likeness is None][:_LINKS_A_ROUND]:
            self._rounds_left -= 1
            texts = [f"{lead.label} {_NOT_WORDS.sub(' ', plan.name_of(lead.url))}".strip() for lead in leads]
            for lead, cosine in zip(leads, await similarity(self._call, plan.query, texts) or (), strict=False):
                lead.likeness = cosine
                frontier.notice(lead)
