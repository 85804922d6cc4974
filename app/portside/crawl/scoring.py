"""How well a page that was read answers the query."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from heapq import nlargest

from portside.crawl.clues import Clues, Weights, strength, union
from portside.crawl.links import LINK, without_addresses
from portside.document.model import Document
from portside.reading.blocks import Kind, Layout, scan_blocks

# What adds to a page's merit, beside 1 for its best line and 1 for its best few. These are rounded from a fit to the
# benchmark's questions.
_TITLE, _HEADING, _THROUGHOUT, _LINKS_TO_IT, _HISTORY = 1.25, 0.9, 1.75, 0.75, -0.5
_FEW = 5
# A clue in a line's headings, or in the line before, counts this much of one in the line.
_NEAR = 0.8
# For BM25.
_USUAL_PAGE_CHARS = 15_000


@dataclass
class Evidence:
    """The clues that a page holds."""

    in_title: int = 0
    in_headings: set[int] = field(default_factory=set)
    # How many lines hold each set of clues.
    lines: Counter[int] = field(default_factory=Counter)
    # The same for the lines that could be an answer, each with the clues of its headings and of the line before.
    places: Counter[tuple[int, int]] = field(default_factory=Counter)
    # For each clue, from 0 to 1: how often the page has it, for its length.
    throughout: Sequence[float] = ()
    # What was known before it was read.
    in_links: int = 0
    is_history: bool = False

    def best_places(self, weights: Weights) -> list[float]:
        worths = (
            [(1 - _NEAR) * weights.worth(held) + _NEAR * weights.worth(held | near)] * min(times, _FEW)
            for (held, near), times in self.places.items()
        )
        return nlargest(_FEW, (worth for equal in worths for worth in equal)) or [0]

    def merit(self, weights: Weights) -> float:
        best = self.best_places(weights)
        return (
            best[0]
            + sum(best) / _FEW
            + _TITLE * weights.worth(self.in_title)
            + _HEADING * max(map(weights.worth, self.in_headings), default=0)
            + _THROUGHOUT * weights.weigh(self.throughout)
            + _LINKS_TO_IT * weights.worth(self.in_links)
            + _HISTORY * self.is_history
        )


def evidence_in(document: Document, clues: Clues) -> Evidence:
    evidence = Evidence(in_title=clues.held_by(document.metadata.title or ""))
    text, before = document.text, 0
    headings: dict[int, int] = {}
    for block in scan_blocks(text, Layout.of(document)):
        source = text[block.start : block.end]
        for line in [source] if block.kind in (Kind.CODE, Kind.HEADING) else source.splitlines():
            plain = without_addresses(line)
            held = clues.held_by(plain)
            evidence.lines[held] += 1
            if block.kind is Kind.HEADING:
                headings = {level: each for level, each in headings.items() if level < block.number}
                headings[block.number] = held
                evidence.in_headings.add(held)
            # An entry of an index has the words of the answer, and is none.
            elif held and plain != line and _is_mostly_links(line, plain):
                held = 0
            if held:
                evidence.places[held, before | union(headings.values())] += 1
            before = held
    damping = 1.2 * (0.25 + 0.75 * len(text) / _USUAL_PAGE_CHARS)
    counts = (
        sum(strength(held, at) * times for (held, _), times in evidence.places.items())
        for at in range(len(clues.shares))
    )
    evidence.throughout = [count / (count + damping) for count in counts]
    return evidence


def _is_mostly_links(line: str, plain: str) -> bool:
    return 2 * len(LINK.sub("", line).strip(" *-|")) < len(plain.strip(" *-|"))
