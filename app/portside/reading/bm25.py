"""The parts of BM25, for every ranking. They work on numbers and on NumPy arrays alike."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from portside.reading.query import parse_query
from portside.reading.terms import terms_in


class Bm25(NamedTuple):
    k1: float = 1.2
    b: float = 0.75

    def term_frequency(self, count: Any, relative_length: Any) -> Any:
        """1 for one occurrence in a document of average length, rising towards `1 + k1`."""
        return (1 + self.k1) * count / (count + self.k1 * (1 - self.b + self.b * relative_length))


def idf(matching: int, total: int) -> float:
    return math.log(1 + (total - matching + 0.5) / (matching + 0.5))


def score_lines(lines: Sequence[str], query: str) -> list[float]:
    """For lines too short for length or repeats to matter: the summed IDF of the query terms in each."""
    weights = parse_query(query).weights()
    found = [weights.keys() & terms_in(line) for line in lines]
    counts = Counter(term for terms in found for term in terms)
    return [sum(weights[term] * idf(counts[term], len(lines)) for term in terms) for terms in found]
