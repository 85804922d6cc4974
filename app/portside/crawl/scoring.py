"""Scoring links for a query.

The query terms in a text are a bit mask: one bit for each exact match, and above those one for each partial match.
Workers compute the masks. The crawler weighs them later, when it knows how rare each term is on the site.
"""

import re
from collections.abc import Iterable
from functools import reduce
from operator import or_

from portside.reading.bm25 import idf
from portside.reading.chunk_scoring import CorpusStats
from portside.reading.query import MAX_WORDS, Query
from portside.reading.terms import WORD, analyze, synonyms

# The credit for a synonym or a substring: "tempfile" for "file", and "pickle" for "unpickle".
_PARTIAL_MATCH = 0.5
_MIN_SUBSTRING = 4
# What all of the caller's terms count, beside 1 for all of the question. They are seldom all in one link.
_EXPANSION = 1.3
_GROWTH_TO_REWEIGH = 1.1
_PARTIAL_SHIFT = 2 * MAX_WORDS
_DOTTED_NAME = re.compile(r"\w+(?:(?:[.-]|::)\w+)+", re.ASCII)


class QueryTerms:
    def __init__(self, query: Query) -> None:
        parts = [query, query.expansion] if query.expansion else [query]
        # These are matched as substrings: names such as `os.path`, and the words of a script without spaces.
        phrases = [dict.fromkeys(_DOTTED_NAME.findall(part.text.lower()) + part.bigrams(), 1.0) for part in parts]
        # The weight of each term in the question, and then in the caller's terms.
        self.groups = [
            dict(list((each | part.weights()).items())[:MAX_WORDS]) for each, part in zip(phrases, parts, strict=True)
        ]
        self.bits = {
            term: 1 << at for at, term in enumerate(dict.fromkeys(term for group in self.groups for term in group))
        }
        self._phrases = [(phrase, bit) for phrase, bit in self.bits.items() if any(phrase in each for each in phrases)]
        words = self.bits.keys() - {phrase for phrase, _ in self._phrases}
        self._partial = [(term, synonyms(term), self.bits[term] << _PARTIAL_SHIFT) for term in words]
        self._word_masks: dict[str, int] = {}
        # Another stemmer keeps the underscores of an identifier, and may cut a word elsewhere.
        self._starts = tuple(term[:_MIN_SUBSTRING] for term in words)

    def mask(self, text: str) -> int:
        words = set(WORD.findall(text))
        for word in words.difference(self._word_masks):
            self._word_masks[word] = _union(map(self._term_mask, analyze(word)))
        lower = text.lower() if self._phrases else ""
        phrases = sum(bit for phrase, bit in self._phrases if phrase in lower)
        return _union(map(self._word_masks.__getitem__, words)) | phrases

    def has_stem(self, stem: str) -> bool:
        """For a word of a search index, which another stemmer made."""
        return stem.lower().startswith(self._starts) and analyze(stem)[0] in self.bits

    def _term_mask(self, term: str) -> int:
        partial = (bit for wanted, others, bit in self._partial if term in others or _overlap(wanted, term))
        return self.bits.get(term, 0) | _union(partial)


class IdfWeights:
    """The weight of each query term, by how few of the chunks read so far hold it."""

    def __init__(self, terms: QueryTerms) -> None:
        self._terms = terms
        self._chunks_when_weighed = -1
        self.update(CorpusStats())

    def update(self, corpus: CorpusStats) -> None:
        if corpus.chunks <= self._chunks_when_weighed * _GROWTH_TO_REWEIGH:
            return
        self._weights: list[tuple[int, float]] = []
        for group, share in zip(self._terms.groups, (1, _EXPANSION), strict=False):
            weights = {term: weight * idf(corpus.frequencies[term], corpus.chunks) for term, weight in group.items()}
            self._weights += (
                (self._terms.bits[term], share * each / sum(weights.values())) for term, each in weights.items()
            )
        self._coverage: dict[int, float] = {}
        self._chunks_when_weighed = corpus.chunks

    def coverage(self, mask: int) -> float:
        """The share of the question that these terms make, plus their share of the caller's terms."""
        if mask not in self._coverage:
            credits = (
                (weight, 1 if mask & bit else _PARTIAL_MATCH * bool(mask >> _PARTIAL_SHIFT & bit))
                for bit, weight in self._weights
            )
            self._coverage[mask] = sum(weight * credit for weight, credit in credits)
        return self._coverage[mask]


def _union(masks: Iterable[int]) -> int:
    return reduce(or_, masks, 0)


def _overlap(wanted: str, term: str) -> bool:
    is_most_of_it = len(term) > max(_MIN_SUBSTRING, len(wanted) * 2 / 3) and term in wanted
    return is_most_of_it or (len(wanted) >= _MIN_SUBSTRING and wanted in term)
