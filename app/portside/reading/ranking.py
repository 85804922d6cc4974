"""Scoring each unit of a text for a query.

A term counts for the unit that holds it, for its paragraph and its section (all by BM25), and for the units around it,
less with each step. So a sentence that says "it" is found by the name in the sentence before. A term in a heading
counts for all that is under it, since an entry seldom repeats its own name.
"""

import re
from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from portside.document.blocks import Kind
from portside.reading.accounts import statement_rows
from portside.reading.bm25 import Bm25, idf
from portside.reading.index import Index, Ints
from portside.reading.query import MAX_TERMS, Query, Token
from portside.reading.terms import is_unspaced, synonyms
from portside.reading.titles import is_code

# Weights, where an ordinary word has 1.
_STOP_WORD = 0.7
_SPACED_PAIR = 0.7
_SYNONYM = 0.6
_MAX_SYMBOL_PLACES = 1500
_NOWHERE: Ints = np.zeros(0, np.int64)
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

# What a term adds to a unit from each context, where 1 is for the unit itself. These are rounded from a fit to the
# benchmark's questions; a change by a third in any of them moves its figures by a point or two.
_NEAR = 2.5
_PARAGRAPH = 0.6
_SECTION = 1.2
_TITLE = 1.3
_TABLE_HEAD = 3.0
# About the score for a term that a unit has in every context.
_FULL_SCORE = 6.0
# Decay by distance in units. A paragraph break adds two steps, and no term reaches past a heading.
_REACH = 8
_AFTER = np.append(0.7 ** np.arange(_REACH), 0)
_BEFORE = 0.75 * _AFTER
# Priors: factors for the kind of unit, whatever its words.
_OPENS_PARAGRAPH = 1.05
_CODE = 0.8
_CODE_WHEN_ASKED = 1.1
_NUMBER_WHEN_ASKED = 1.3
_ONLY_A_LINK = 0.7
# How far an entry's first sentence is raised towards its best one.
_DEFINITION = 0.6
# Units that score less than this share of the best are left out, even when there is room.
_CUTOFF = 0.2
# A heading is "named" when its path holds this share of the query, and the query this share of its title.
_NAMED = 0.8
_MAX_CANDIDATES = 1500
# The best match of the caller's terms, beside 1 for the question's, and what it gains in the question's best section.
_TERMS, _SUPPORTED_TERMS = 0.7, 0.6
# The question's best counts as at least the first of these. Terms that score below the second count less.
_MIN_TERMS_SCALE, _MIN_TERMS_MATCH = 0.4, 0.4
# Lesser matches of the terms fade by this power, so that wrong terms take the room of only their best few.
_TERMS_FADE = 3
# The rows of a financial statement that the query needs score this share of the best match.
_STATEMENT_ROW = 0.95


class Postings(NamedTuple):
    # In order, once for each occurrence.
    units: Ints
    weight: float
    # One occurrence makes the text a match. Stop words and single characters only help to rank.
    is_significant: bool
    # It only reorders the units that other terms matched.
    is_weak: bool = False
    is_pair: bool = False
    # It is spelled as code, so the reply should quote it.
    is_name: bool = False
    synonyms: Ints = _NOWHERE

    @property
    def synonym_weight(self) -> float:
        return self.weight * _SYNONYM


def find_postings(index: Index, text: str, query: Query) -> list[Postings]:
    """A word that the text lacks has postings with no units. Of a long query, the rarest words are used."""
    places = {term: index.places(term) for term in {*query.names, *(token.term for token in query.tokens)}}
    words = {name: Postings(index.units_of(places[name]), 1, True, is_name=True) for name in query.names}
    for token, alone in sorted(zip(query.tokens, _standing_alone(query.tokens), strict=True), key=lambda pair: pair[1]):
        found = index.units_of(places[token.term])
        if token.stop:
            words.setdefault(token.term, Postings(found, _STOP_WORD, False, is_weak=True))
        elif is_unspaced(token.term):
            words[token.term] = Postings(found, 1 if alone else token.weight, alone)
        else:
            exact = (
                Postings(found, 1, True, is_name=is_code(token.term)) if len(found) else _by_prefix(index, token.term)
            )
            others = np.sort(np.concatenate([_NOWHERE, *map(index.places, synonyms(token.term))]))
            words[token.term] = exact._replace(weight=token.weight, synonyms=index.units_of(others))
    rarest = sorted(words.values(), key=lambda word: (not len(word.units), word.is_weak, len(word.units)))
    symbols = (_literal(index, text, symbols) for symbols in query.symbols)
    return [*rarest[:MAX_TERMS], *_pairs(index, query.tokens, places), *symbols]


def _literal(index: Index, text: str, symbols: str) -> Postings:
    places = [found.start() for found in islice(re.finditer(re.escape(symbols), text), _MAX_SYMBOL_PLACES)]
    units = index.ends.searchsorted(places, "right")
    return Postings(units[np.append(index.starts, len(text))[units] <= places], 1, True, is_name=True)


def _standing_alone(tokens: Sequence[Token]) -> Iterator[bool]:
    """For each token, whether no neighbouring character could make a longer word with it."""
    joined = [second.continues(first) for first, second in pairwise(tokens)]
    return (not (before or after) for before, after, _ in zip([False, *joined], [*joined, False], tokens, strict=False))


def _by_prefix(index: Index, term: str) -> Postings:
    """For a word that the text lacks: longer words that start with it, or else words that end differently."""
    if len(term) >= 4 and term.isalpha():
        for length in range(len(term), max(len(term) - 4, min(len(term) - 1, 4)), -1):
            if len(found := index.places_of_prefix(term[:length])):
                return Postings(index.units_of(found), 1, length == len(term) or length >= 6)
    return Postings(_NOWHERE, 1, True)


def _pairs(index: Index, tokens: Sequence[Token], places: dict[str, Ints]) -> Iterator[Postings]:
    pairs = {
        (first.term, second.term): (second.glued, second.glued and not (first.stop or second.stop))
        for first, second in pairwise(tokens)
        if len(places[first.term]) and len(places[second.term]) and not (first.stop and second.stop)
    }
    for first, second in sorted(pairs, key=lambda pair: min(len(places[term]) for term in pair))[:MAX_TERMS]:
        if len(places[first]) <= len(places[second]):
            found = _common(places[first] + 1, places[second]) - 1
        else:
            found = _common(places[second] - 1, places[first])
        if len(found):
            is_glued, is_significant = pairs[first, second]
            yield Postings(
                index.units_of(found),
                1 if is_glued else _SPACED_PAIR,
                is_significant,
                is_weak=not is_glued,
                is_pair=True,
            )


def _common(few: Ints, many: Ints) -> Ints:
    common: Ints = few[many.take(many.searchsorted(few), mode="clip") == few]
    return common


class Ranking(NamedTuple):
    # The units worth returning, best first.
    units: list[int]
    # For every unit. About 1 when it has all of the query, so that the scores of different texts compare.
    scores: Floats
    # For every heading, how fully the query names it: 0, or from `_NAMED` to 1 when it asks for nothing else.
    named: Floats
    # For every unit, how many of the query's words it holds itself.
    term_counts: Ints
    # For each identifier, flag or operator of the query, the units that hold it. Also each statement row.
    name_units: Sequence[Ints] = ()

    @property
    def best(self) -> float:
        return float(self.scores.max(initial=0))


def rank(index: Index, text: str, query: Query) -> Ranking:
    by_words = _rank_words(index, text, query)
    if not (query.expansion and (by_terms := _rank_words(index, text, query.expansion)).units):
        return by_words
    # The terms may be wrong, so they count less away from the question's words, unless those match poorly.
    support = np.zeros(len(index.titles) + 1)
    np.maximum.at(support, index.sections, scaled(by_words.scores))
    weight = max(min(by_words.best, 1), _MIN_TERMS_SCALE) * (_TERMS + _SUPPORTED_TERMS * support[index.sections])
    scores = by_words.scores + weight * (by_terms.scores / max(by_terms.best, _MIN_TERMS_MATCH)) ** _TERMS_FADE
    named, counts = np.maximum(by_words.named, by_terms.named), by_words.term_counts + by_terms.term_counts
    return Ranking(best_first(scores), scores, named, counts, by_words.name_units)


def _rank_words(index: Index, text: str, query: Query) -> Ranking:
    terms = find_postings(index, text, query)
    rows = statement_rows(index, text, query.text)
    if not any(term.is_significant and len(term.units) + len(term.synonyms) for term in terms):
        scores = np.zeros(len(index.starts))
        scores[rows] = _STATEMENT_ROW
        return Ranking(rows, scores, np.zeros(len(index.titles)), np.zeros_like(index.starts))
    scorer = _Scorer(index)
    for term in terms:
        scorer.add(term)
    scores, named = scorer.total(query)
    scores[rows] = np.maximum(scores[rows], _STATEMENT_ROW * scores.max())
    name_units = [_distinct(term.units) for term in terms if term.is_name] + [np.array([row]) for row in rows]
    return Ranking(best_first(scores), scores, named, scorer.term_counts, name_units)


def scaled(scores: Floats | Ints) -> Floats:
    """So that the best has 1."""
    return scores / (scores.max(initial=0) or 1.0)


def best_first(scores: Floats) -> list[int]:
    units = np.flatnonzero(scores > _CUTOFF * scores.max(initial=0))
    if len(units) > _MAX_CANDIDATES:
        units = units[scores[units] >= np.partition(scores[units], -_MAX_CANDIDATES)[-_MAX_CANDIDATES]]
    best: list[int] = units[np.argsort(-scores[units], kind="stable")[:_MAX_CANDIDATES]].tolist()
    return best


class _Groups:
    """Units, paragraphs or sections, as the documents of BM25."""

    def __init__(self, of_unit: Ints, unit_lengths: Ints, bm25: Bm25) -> None:
        self._of_unit, self._bm25 = of_unit, bm25
        lengths = np.bincount(of_unit, unit_lengths)
        self._lengths = lengths / max(lengths.mean(), 1)

    def term_frequency(self, units: Ints) -> Floats:
        """For every unit, that of its group."""
        counts = np.bincount(self._of_unit[units], minlength=len(self._lengths))
        frequency: Floats = self._bm25.term_frequency(counts, self._lengths)[self._of_unit]
        return frequency


class _Scorer:
    """Sums the scores of one query's terms in one text."""

    def __init__(self, index: Index) -> None:
        self._index = index
        units, headings = len(index.starts), len(index.titles)
        self._lengths, self._is_row = np.diff(index.word_bounds), index.kinds == Kind.TABLE
        self._units = _Groups(np.arange(units), self._lengths, Bm25(0.5, 0.3))
        self._paragraphs = _Groups(index.paragraphs, self._lengths, Bm25())
        self._rows = np.flatnonzero(self._is_row)
        self._headers = index.blocks.searchsorted(index.blocks[self._rows])
        self._sections = _Groups(index.sections + 1, self._lengths, Bm25())
        section_starts = np.cumsum(np.diff(index.sections, prepend=-1) != 0)
        self._positions = np.arange(units) + 2 * index.paragraphs + _REACH * section_starts
        # For every unit: the score from nearby terms, and the one that counts only when the first is not 0.
        self._close, self._context = np.zeros(units), np.zeros(units)
        self.term_counts = np.zeros(units, np.int32)
        # For every heading, the weight of the terms in its title and in its path.
        self._in_title, self._in_path = np.zeros(headings), np.zeros(headings)
        self._found_weight = self._words_weight = self._missing_weight = 0.0

    def add(self, term: Postings) -> None:
        total = len(self._positions)
        matched = _distinct(term.units)
        weight = term.weight * idf(max(len(matched), 1), total)
        if term.is_weak:
            self._context += weight * self._units.term_frequency(term.units)
            return
        self.term_counts[matched] += 1
        # A unit gets a term by the word itself or by a synonym, whichever gives more.
        variants = [(term.units, weight)] if len(matched) else []
        if len(term.synonyms):
            variants.append((term.synonyms, term.synonym_weight * idf(len(np.union1d(matched, term.synonyms)), total)))
        if not variants:
            self._missing_weight += weight
            return
        self._found_weight += variants[0][1]
        gains = zip(*([weight * gain for gain in self._gains(units)] for units, weight in variants), strict=True)
        close, context, in_title, in_path = (reduce(np.maximum, each) for each in gains)
        self._close += close
        self._context += context
        self._in_title += in_title
        # A path has its words in separate titles, so it is not asked to have their pairs.
        if not term.is_pair:
            self._in_path += in_path
            self._words_weight += variants[0][1]

    def _gains(self, units: Ints) -> tuple[Floats, Floats, Flags, Flags]:
        index, matched = self._index, _distinct(units)
        own, near = self._units.term_frequency(units), _proximity(self._positions, matched)
        close = own + _NEAR * near + _PARAGRAPH * self._paragraphs.term_frequency(units)
        # Unlike a sentence, a row says nothing about its neighbours.
        close[self._is_row & (own == 0)] = 0
        in_title = own[index.heading_units] > 0
        in_path = np.maximum.accumulate(index.heading_ends * in_title) > index.heading_units
        under = self._spread(in_path)
        # A term in the title of the whole text is true of every unit, and must not hide which are near it.
        inherited = under * (1 - under.sum() / len(under))
        context = _SECTION * self._sections.term_frequency(units) + _NEAR * (1 - near) * inherited
        # What a table's header and caption say is true of each of its rows.
        is_in_head = (own[self._headers] > 0) | (own.take(self._headers - 1, mode="clip") > 0)
        context[self._rows] += _TABLE_HEAD * (is_in_head & (own[self._rows] == 0))
        return close, context, in_title, in_path

    def total(self, query: Query) -> tuple[Floats, Floats]:
        """Each unit's score, and how fully the query names each heading."""
        index, headings = self._index, self._index.heading_units
        # A query that has one word of a long title is not about that title, unless the word is its name.
        focus = (self.term_counts[headings] / self._lengths[headings].clip(min=1)).clip(max=1)
        for name in query.words:
            focus[index.headings_named(name)] = 1
        # A section usually starts by explaining its title, so its first units count for more.
        depth = np.arange(len(index.starts)) - self._spread(headings).astype(int)
        titled = self._spread(_TITLE * self._in_title * focus) * (1 + _AFTER.take(depth, mode="clip"))
        is_near = (self._close > 0) | ((titled > 0) & ~self._is_row)
        scores = (self._close + self._context + titled) * is_near * self._priors(query)
        self._raise_definitions(scores)
        # A heading's path counts as if it were in its title: "resizeTo" under "Widget".
        share = focus * self._in_path / self._words_weight
        named = share * (share >= _NAMED) * (self._in_title > 0)
        scores[headings] = np.maximum(scores[headings] * (1 + named), _FULL_SCORE * self._found_weight * named)
        return scores / (_FULL_SCORE * (self._found_weight + self._missing_weight)), named

    def _raise_definitions(self, scores: Floats) -> None:
        """An entry's first sentence says what it is, so it is wanted wherever in the entry the words were found."""
        index = self._index
        best = np.zeros(len(index.titles) + 1)
        np.maximum.at(best, index.sections, scores * (index.kinds == Kind.PROSE))
        firsts = np.minimum(index.heading_units[index.is_entry] + 1, len(scores) - 1)
        firsts = firsts[index.kinds[firsts] == Kind.PROSE]
        scores[firsts] += _DEFINITION * (best[index.sections[firsts]] - scores[firsts])

    def _priors(self, query: Query) -> Floats:
        """How likely each unit is to answer such a query, beside a sentence with the same words."""
        index = self._index
        priors = np.where(np.diff(index.paragraphs, prepend=-1), _OPENS_PARAGRAPH, 1.0)
        priors[index.kinds == Kind.CODE] *= _CODE_WHEN_ASKED if query.asks_how else _CODE
        priors[index.link_units] *= _ONLY_A_LINK
        if query.asks_amount:
            priors[index.units_with_numbers()] *= _NUMBER_WHEN_ASKED
        return priors

    def _spread(self, of_heading: Floats | Flags | Ints) -> Floats:
        """From a value for each heading to one for each unit under it. The -1 of a unit under none gives 0."""
        return np.concatenate((of_heading, [0.0]))[self._index.sections]


def _distinct(ordered: Ints) -> Ints:
    return np.concatenate((ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]]))


def _proximity(positions: Ints, matched: Ints) -> Floats:
    """What each unit gets from the nearest of `matched`."""
    bounds = np.concatenate(([0], matched, [len(positions)]))
    stretches = bounds[1:] - bounds[:-1]
    marks = np.concatenate(([positions[0] - _REACH], positions[matched], [positions[-1] + _REACH]))
    since = positions - marks[:-1].repeat(stretches)
    until = marks[1:].repeat(stretches) - positions
    proximity: Floats = np.maximum(_AFTER.take(since, mode="clip"), _BEFORE.take(until, mode="clip"))
    return proximity
