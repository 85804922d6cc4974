"""Scoring pages and links for a query.

The query terms in a text are a bit mask: one bit for each exact match, and above those one for each partial match.
Workers compute the masks. The crawler weighs them later, when it knows how rare each term is on the site.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import reduce
from heapq import nlargest
from operator import or_

from portside.crawl.links import Line
from portside.document.blocks import Kind
from portside.reading.bm25 import Bm25, idf
from portside.reading.query import MAX_TERMS, parse_query
from portside.reading.terms import WORD, Analyzer, synonyms

# The credit for a synonym or a substring: "tempfile" for "file", and "pickle" for "unpickle".
_PARTIAL_MATCH = 0.5
_MIN_SUBSTRING = 4
_GROWTH_TO_REWEIGH = 1.1
_DOTTED_NAME = re.compile(r"\w+(?:(?:[.-]|::)\w+)+", re.ASCII)

# IdfWeights in a page's score, where its best line has 1 and so has the mean of its top lines. They are rounded from a
# fit to the benchmark's questions.
_TITLE, _HEADING, _BODY, _ANCHOR_TEXT, _CHANGELOG = 1.25, 0.9, 0.8, 0.75, -0.5
_TOP_LINES = 5
# The credit for a term in a line's headings or in the previous line.
_CONTEXT = 0.8
_AVERAGE_PAGE_CHARS = 15_000


class QueryTerms:
    def __init__(self, query: str) -> None:
        parsed = parse_query(query)
        terms = parsed.weights()
        # These are matched as substrings: names such as `os.path`, and the words of a script without spaces.
        phrases = _DOTTED_NAME.findall(query.lower()) + parsed.bigrams()
        weights = list((dict.fromkeys(phrases, 1.0) | terms).items())[:MAX_TERMS]
        self.weights = [weight for _, weight in weights]
        bits = {term: 1 << at for at, (term, _) in enumerate(weights)}
        self._phrases = [(phrase, bit) for phrase, bit in bits.items() if phrase not in terms]
        self._bits = {term: bit for term, bit in bits.items() if term in terms}
        self._partial = [(term, synonyms(term), bit << MAX_TERMS) for term, bit in self._bits.items()]
        self._analyzer = Analyzer()
        self._word_masks: dict[str, int] = {}

    def mask(self, text: str) -> int:
        words = set(WORD.findall(text))
        for word in words.difference(self._word_masks):
            self._word_masks[word] = _union(map(self._term_mask, self._analyzer.terms(word)))
        lower = text.lower() if self._phrases else ""
        phrases = sum(bit for phrase, bit in self._phrases if phrase in lower)
        return _union(map(self._word_masks.__getitem__, words)) | phrases

    def _term_mask(self, term: str) -> int:
        partial = (bit for wanted, others, bit in self._partial if term in others or _overlap(wanted, term))
        return self._bits.get(term, 0) | _union(partial)


class IdfWeights:
    """The weight of each query term, by how few of the lines read so far hold it."""

    def __init__(self, terms: QueryTerms) -> None:
        self._query_weights = terms.weights
        self._matching = [0] * len(terms.weights)
        self._lines = 0
        self._lines_when_weighed = -1
        # It changes whenever the weights do.
        self.version = 0
        self.count(Counter())

    def count(self, masks: Counter[int]) -> None:
        """`masks` says how many lines have each mask."""
        self._lines += masks.total()
        for mask, lines in masks.items():
            for at in range(len(self._matching)):
                self._matching[at] += lines * (mask >> at & 1)
        if self._lines <= self._lines_when_weighed * _GROWTH_TO_REWEIGH:
            return
        pairs = zip(self._query_weights, self._matching, strict=True)
        weights = [weight * idf(matching, self._lines) for weight, matching in pairs]
        self._weights = [weight / sum(weights) for weight in weights]
        self._coverage: dict[int, float] = {}
        self._lines_when_weighed = self._lines
        self.version += 1

    def weigh(self, values: Iterable[float]) -> float:
        """The weighted mean of one value for each term."""
        return sum(weight * value for weight, value in zip(self._weights, values, strict=False))

    def coverage(self, mask: int) -> float:
        """From 0 to 1: the share of the query that these terms make."""
        if mask not in self._coverage:
            self._coverage[mask] = self.weigh(_credit(mask, at) for at in range(len(self._weights)))
        return self._coverage[mask]


@dataclass
class TermStats:
    """Where a page has the query's terms."""

    title: int = 0
    headings: set[int] = field(default_factory=set)
    # How many lines have each mask.
    lines: Counter[int] = field(default_factory=Counter)
    # The same for the lines that could be an answer, each paired with the mask of its context.
    matches: Counter[tuple[int, int]] = field(default_factory=Counter)
    # BM25's, for each term.
    term_frequencies: Sequence[float] = ()
    # These two come from the links to the page.
    anchor_text: int = 0
    is_changelog: bool = False

    def top_lines(self, weights: IdfWeights) -> list[float]:
        scores = (
            [(1 - _CONTEXT) * weights.coverage(mask) + _CONTEXT * weights.coverage(mask | context)]
            * min(lines, _TOP_LINES)
            for (mask, context), lines in self.matches.items()
        )
        return nlargest(_TOP_LINES, (score for equal in scores for score in equal)) or [0]

    def page_score(self, weights: IdfWeights) -> float:
        top = self.top_lines(weights)
        return (
            top[0]
            + sum(top) / _TOP_LINES
            + _TITLE * weights.coverage(self.title)
            + _HEADING * max(map(weights.coverage, self.headings), default=0)
            + _BODY * weights.weigh(self.term_frequencies)
            + _ANCHOR_TEXT * weights.coverage(self.anchor_text)
            + _CHANGELOG * self.is_changelog
        )


def term_stats(title: str, lines: Sequence[Line], terms: QueryTerms) -> TermStats:
    stats, previous = TermStats(title=terms.mask(title)), 0
    headings: dict[int, int] = {}
    for line in lines:
        mask = terms.mask(line.text)
        stats.lines[mask] += 1
        if line.block.kind is Kind.HEADING:
            headings = {level: each for level, each in headings.items() if level < line.block.number}
            headings[line.block.number] = mask
            stats.headings.add(mask)
        # An index entry has the words of the answer without being one.
        elif mask and line.is_mostly_links:
            mask = 0
        if mask:
            stats.matches[mask, previous | _union(headings.values())] += 1
        previous = mask
    length = lines[-1].block.end / _AVERAGE_PAGE_CHARS if lines else 0
    counts = (
        sum(_credit(mask, at) * times for (mask, _), times in stats.matches.items()) for at in range(len(terms.weights))
    )
    stats.term_frequencies = [Bm25().term_frequency(count, length) for count in counts]
    return stats


def _credit(mask: int, at: int) -> float:
    return mask >> at & 1 or _PARTIAL_MATCH * (mask >> at + MAX_TERMS & 1)


def _union(masks: Iterable[int]) -> int:
    return reduce(or_, masks, 0)


def _overlap(wanted: str, term: str) -> bool:
    is_most_of_it = len(term) > max(_MIN_SUBSTRING, len(wanted) * 2 / 3) and term in wanted
    return is_most_of_it or (len(wanted) >= _MIN_SUBSTRING and wanted in term)
