"""A query as a few clues, and which of them a text holds.

What a text holds is one number: a bit for each clue that it has, and above those a bit for each that it nearly has.
Workers find these bits, and the crawl weighs them later, when it knows how rare each clue is on the site.
"""

import math
import re
from collections import Counter
from collections.abc import Iterable
from functools import reduce
from itertools import pairwise
from operator import or_

from portside.reading.query import parse_query
from portside.reading.synonyms import synonyms
from portside.reading.terms import WORD, Analyzer, is_unspaced

MAX_CLUES = 24
# How much a clue counts beside an ordinary word.
_FILLER = 0.3
_CHARACTER = 0.3
# How much of it a synonym gives, or a part: "tempfile" for "file", and "pickle" for "unpickle".
_NEARLY = 0.5
_SHORTEST_PART = 4
_GROWTH_TO_WEIGH_AGAIN = 1.1
_DOTTED_NAME = re.compile(r"\w+(?:(?:[.-]|::)\w+)+", re.ASCII)


class Clues:
    def __init__(self, query: str) -> None:
        parsed = parse_query(query)
        tokens = [token for token in parsed.tokens if not token.stop]
        terms = {t.term: _CHARACTER if is_unspaced(t.term) else _FILLER if t.is_filler else 1.0 for t in tokens}
        terms |= dict.fromkeys(parsed.names, 1.0)
        # These are looked for as they are: names such as `os.path`, and the words of a script without spaces.
        phrases = _DOTTED_NAME.findall(query.lower()) + [
            first.term + second.term
            for first, second in pairwise(parsed.tokens)
            if second.glued and all(is_unspaced(token.term) and not token.stop for token in (first, second))
        ]
        shares = list((dict.fromkeys(phrases, 1.0) | terms).items())[:MAX_CLUES]
        self.shares = [share for _, share in shares]
        bits = {clue: 1 << at for at, (clue, _) in enumerate(shares)}
        self._phrases = [(clue, bit) for clue, bit in bits.items() if clue not in terms]
        self._terms = {clue: bit for clue, bit in bits.items() if clue in terms}
        self._near = [(clue, synonyms(clue), bit << MAX_CLUES) for clue, bit in self._terms.items()]
        self._analyzer = Analyzer()
        self._of_word: dict[str, int] = {}

    def held_by(self, text: str) -> int:
        words = set(WORD.findall(text))
        for word in words.difference(self._of_word):
            self._of_word[word] = union(map(self._of_term, self._analyzer.terms(word)))
        lower = text.lower() if self._phrases else ""
        return union(map(self._of_word.__getitem__, words)) | sum(bit for each, bit in self._phrases if each in lower)

    def _of_term(self, term: str) -> int:
        near = (bit for clue, others, bit in self._near if term in others or _overlap(clue, term))
        return self._terms.get(term, 0) | union(near)


class Weights:
    """What each clue is worth, by how few of the lines read so far hold it."""

    def __init__(self, query: str) -> None:
        self._shares = Clues(query).shares
        self._holders = [0] * len(self._shares)
        self._lines = 0
        self._lines_when_weighed = -1
        # It changes whenever the weights do.
        self.version = 0
        self.count(Counter())

    def count(self, lines: Counter[int]) -> None:
        """`lines` says how many lines hold each set of clues."""
        self._lines += lines.total()
        for held, times in lines.items():
            for at in range(len(self._shares)):
                self._holders[at] += times * (held >> at & 1)
        if self._lines <= self._lines_when_weighed * _GROWTH_TO_WEIGH_AGAIN:
            return
        weights = [
            share * math.log(1 + (self._lines + 1) / (holders + 1))
            for share, holders in zip(self._shares, self._holders, strict=True)
        ]
        self._weights = [weight / sum(weights) for weight in weights]
        self._worth: dict[int, float] = {}
        self._lines_when_weighed = self._lines
        self.version += 1

    def weigh(self, strengths: Iterable[float]) -> float:
        return sum(weight * each for weight, each in zip(self._weights, strengths, strict=False))

    def worth(self, held: int) -> float:
        """From 0 to 1: the share of the query that these clues make."""
        if held not in self._worth:
            self._worth[held] = self.weigh(strength(held, at) for at in range(len(self._shares)))
        return self._worth[held]


def strength(held: int, at: int) -> float:
    """How fully a text has the clue with this number."""
    return held >> at & 1 or _NEARLY * (held >> at + MAX_CLUES & 1)


def union(sets: Iterable[int]) -> int:
    return reduce(or_, sets, 0)


def _overlap(clue: str, term: str) -> bool:
    is_most_of_it = len(term) > max(_SHORTEST_PART, len(clue) * 2 / 3) and term in clue
    return is_most_of_it or (len(clue) >= _SHORTEST_PART and clue in term)
