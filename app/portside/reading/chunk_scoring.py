"""The first stage of retrieval: BM25F over chunks, for the question and for the caller's `terms`."""

import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from portside.reading.bm25 import Bm25, idf
from portside.reading.chunks import ChunkTerms
from portside.reading.query import MAX_TERMS, MAX_WORDS, Query
from portside.reading.ranking import Floats, scaled
from portside.reading.terms import synonyms

# The weights are rounded from a fit to the benchmark's questions. An ordinary word in the body has 1.
_TITLE, _PATH = 2.0, 0.7
_SYNONYM, _SPACED_PAIR, _GLUED_PAIR, _PAIR_WITH_STOP_WORD = 0.75, 0.4, 0.6, 0.2
_BM25 = Bm25(b=0.5)
# What a chunk gains from the best few of its page.
_PAGE, _PAGE_CHUNKS = 0.3, 3
# A changelog has every word of a manual, and seldom the answer.
_CHANGELOG = 0.4
_CHANGELOG_PATH = re.compile(
    r"what.?s.?new|change.?log|rel(?:ease)?.?notes|release(?:s|log)?\b|changes\b|/news|new.features", re.IGNORECASE
)
# Pairs are counted in the candidates alone. The whole corpus is taken to have this many times more.
_UNSEEN_PAIRS = 2
_AGREEING_CHUNKS = 5


class _Feature(NamedTuple):
    """A word, or two neighbouring words."""

    terms: tuple[str, ...]
    weight: float
    synonyms: Sequence[str] = ()
    is_pair: bool = False


class ChunkMatch(NamedTuple):
    url: str
    # For each feature, its count in the three fields and then that of its synonyms, as 32-bit integers.
    counts: bytes
    length: int
    link_density: float


@dataclass
class CorpusStats:
    chunks: int = 0
    length: int = 0
    # For each term, the chunks that hold it.
    frequencies: Counter[str] = field(default_factory=Counter)

    def add(self, other: "CorpusStats") -> None:
        self.chunks += other.chunks
        self.length += other.length
        self.frequencies += other.frequencies


class ChunkScores(NamedTuple):
    """One score for each candidate, where the best has 1."""

    question: Floats
    expansion: Floats
    # The best BM25 score for the question: about 1 when a chunk has each of its words once.
    strength: float
    # From 0 to 1: how far the same chunks are best for both. Right terms give about 0.5, and wrong ones 0.1.
    agreement: float

    @property
    def trust(self) -> float:
        """The chance that the terms are right. A question that matches poorly has little to lose by them."""
        least = np.interp(self.strength, (0.4, 1), (0.3, 0.03))
        return float(np.interp(self.agreement, (0.16, 0.34), (least, 0.95)))

    def combined(self, trust: float) -> Floats:
        return self.question + trust * self.expansion * (1.5 + 0.7 * self.question)


class ChunkScorer:
    def __init__(self, query: Query) -> None:
        self._question = _features(query)
        self._features = self._question + (_features(query.expansion) if query.expansion else [])
        # Where each term is counted in a `ChunkMatch`.
        self._columns: defaultdict[str, list[int]] = defaultdict(list)
        # By their first term.
        self._pairs: defaultdict[str, list[tuple[str, int]]] = defaultdict(list)
        for at, feature in enumerate(self._features):
            if len(feature.terms) > 1:
                self._pairs[feature.terms[0]].append((f" {' '.join(feature.terms)} ", 6 * at))
            else:
                self._columns[feature.terms[0]].append(6 * at)
            for synonym in feature.synonyms:
                self._columns[synonym].append(6 * at + 3)
        self.terms = {*self._columns, *self._pairs}

    def match(self, url: str, fields: ChunkTerms, link_density: float) -> ChunkMatch:
        counts = array("i", bytes(4 * 6 * len(self._features)))
        for at, text in enumerate(fields):
            found = list(filter(self.terms.__contains__, text.split()))
            for term in found:
                for column in self._columns.get(term, ()):
                    counts[column + at] += 1
            for first in self._pairs.keys() & found:
                for pair, column in self._pairs[first]:
                    counts[column + at] = text.count(pair)
        return ChunkMatch(url, counts.tobytes(), len(fields.body), link_density)

    def stats(self, chunks: Sequence[ChunkTerms]) -> CorpusStats:
        found = Counter(term for fields in chunks for term in self.terms.intersection("".join(fields).split()))
        return CorpusStats(len(chunks), sum(len(fields.body) for fields in chunks), found)

    def score(self, matches: Sequence[ChunkMatch], corpus: CorpusStats) -> ChunkScores:
        counts = np.frombuffer(b"".join(match.counts for match in matches), np.int32)
        counts = counts.reshape(len(matches), len(self._features), 2, 3)
        lengths = np.array([match.length for match in matches]) * corpus.chunks / max(corpus.length, 1)
        body = counts[..., 0] / (1 - _BM25.b + _BM25.b * lengths)[:, None, None]
        frequencies = _BM25.term_frequency(body + _TITLE * (counts[..., 1] > 0) + _PATH * (counts[..., 2] > 0), 1)
        weights = self._weights((frequencies[..., 0] > 0).sum(0), corpus)
        gains = (frequencies * weights).max(-1, initial=0)
        priors = np.array([_prior(match) for match in matches])
        # Pairs are a bonus: a chunk is not asked to have them.
        full = weights[:, 0] * [not feature.is_pair for feature in self._features]
        question, expansion = (
            _with_page_support(gains[:, part].sum(1) / (full[part].sum() or 1) * priors, matches)
            for part in (slice(len(self._question)), slice(len(self._question), None))
        )
        both = np.sort(scaled(question) * scaled(expansion))[-min(_AGREEING_CHUNKS, (expansion > 0).sum() or 1) :]
        agreement = float(both.mean()) if len(both) else 0
        return ChunkScores(scaled(question), scaled(expansion), float(question.max(initial=0)), agreement)

    def _weights(self, matching: Sequence[int], corpus: CorpusStats) -> Floats:
        """For each feature, its weight and that of its synonyms."""

        def rarity(frequency: int) -> float:
            return idf(min(max(frequency, 1), corpus.chunks), corpus.chunks)

        weights = np.zeros((len(self._features), 2))
        for at, (terms, weight, others, _) in enumerate(self._features):
            own = corpus.frequencies[terms[0]] if len(terms) == 1 else _UNSEEN_PAIRS * matching[at]
            with_synonyms = own + sum(corpus.frequencies[other] for other in others)
            weights[at] = weight * rarity(own), weight * _SYNONYM * rarity(with_synonyms)
        return weights


def search_terms(query: Query) -> Mapping[str, float]:
    """The words and synonyms that make a chunk a candidate, each with its weight."""
    words = [feature for feature in _features(query) if len(feature.terms) == 1]
    others = {synonym: _SYNONYM * word.weight for word in words for synonym in word.synonyms}
    return others | {word.terms[0]: word.weight for word in words}


@lru_cache(1024)
def is_changelog(url: str) -> bool:
    return bool(_CHANGELOG_PATH.search(url, url.find("/", len("https://"))))


def _features(query: Query) -> list[_Feature]:
    pairs = list(dict.fromkeys(pairwise(query.tokens)))
    # The part of an identifier has no synonyms.
    parts = {token.term for pair in pairs if pair[1].glued for token in pair}
    words = list(query.weights().items())[:MAX_WORDS]
    features = [_Feature((term,), weight, () if term in parts else sorted(synonyms(term))) for term, weight in words]
    for first, second in pairs[: 2 * MAX_TERMS]:
        terms = first.term, second.term
        if second.continues(first):
            features.append(_Feature(terms, 1))
        elif not (first.stop and second.stop):
            weight = (
                _PAIR_WITH_STOP_WORD if first.stop or second.stop else _GLUED_PAIR if second.glued else _SPACED_PAIR
            )
            features.append(_Feature(terms, weight, is_pair=True))
    return features


def _prior(match: ChunkMatch) -> float:
    """A table of contents or an index has the words of an answer without being one."""
    return (1 - 0.9 * match.link_density**2) * (_CHANGELOG if is_changelog(match.url) else 1)


def _with_page_support(scores: Floats, matches: Sequence[ChunkMatch]) -> Floats:
    by_page: defaultdict[str, list[float]] = defaultdict(list)
    for match, score in zip(matches, scaled(scores).tolist(), strict=True):
        by_page[match.url].append(score)
    support = {url: sum(sorted(found)[-_PAGE_CHUNKS:]) / _PAGE_CHUNKS for url, found in by_page.items()}
    supported: Floats = scores * (1 + _PAGE * np.array([support[match.url] for match in matches])) / (1 + _PAGE)
    return supported
