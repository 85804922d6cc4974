"""How well a page that was read answers the query."""

from collections import Counter
from dataclasses import dataclass, field
from heapq import nlargest

from portside.crawl.clues import Weights

# A clue in a line's headings, or in the line before, counts this much of one in the line.
_NEAR = 0.8
# What adds to a page's merit, beside its best line: its next best lines, its title, and its best heading.
_MORE_LINES, _TITLE, _HEADING = 0.4, 0.15, 0.2


@dataclass
class Evidence:
    """The clues that a page holds."""

    in_title: int = 0
    in_headings: set[int] = field(default_factory=set)
    # How many lines hold each set of clues.
    lines: Counter[int] = field(default_factory=Counter)
    # The same for the lines that could be an answer, each with the clues of its headings and of the line before.
    places: Counter[tuple[int, int]] = field(default_factory=Counter)

    def best_places(self, weights: Weights, how_many: int) -> list[float]:
        def worth(held: int, near: int) -> float:
            return (1 - _NEAR) * weights.worth(held) + _NEAR * weights.worth(held | near)

        return nlargest(how_many, (worth(*place) for place in self.places.elements())) or [0]

    def merit(self, weights: Weights) -> float:
        best = self.best_places(weights, 5)
        heading = max(map(weights.worth, self.in_headings), default=0)
        return best[0] + _MORE_LINES * sum(best) / 5 + _TITLE * weights.worth(self.in_title) + _HEADING * heading
