"""How well each unit of a text answers a query.

A clue counts for the unit that holds it, for its paragraph and its section (all by BM25), and for the units around it,
less with each step. So a sentence that says "it" is found by the name in the sentence before. A clue in a heading
counts for all that is under it, since an entry seldom repeats its own name.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from portside.reading.blocks import Kind
from portside.reading.index import Index, Ints
from portside.reading.query import Clue, Query, find_clues

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

# What a clue is worth to a unit by each way, beside 1 for holding it. These are rounded from a fit to the benchmark's
# questions; a change by a third in any of them moves its figures by a point or two.
_NEAR = 2.5
_PARAGRAPH = 0.6
_SECTION = 1.2
_TITLE = 1.3
# About what a unit gets for a clue that it has by all of the ways.
_FULL = 6.0
# The share of a clue that is left at each distance in units. A paragraph break adds two steps, and a heading is a wall.
_REACH = 8
_AFTER = np.append(0.7 ** np.arange(_REACH), 0)
_BEFORE = 0.75 * _AFTER
# What a unit's score is multiplied by for what it is, whatever its words.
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


class Ranking(NamedTuple):
    # The units worth returning, best first.
    units: list[int]
    # For every unit. About 1 when it has all of the query, so that the scores of different texts compare.
    scores: Floats
    # For every heading, how fully the query names it: 0, or from `_NAMED` to 1 when it asks for nothing else.
    named: Floats
    # For every unit, how many of the query's words it holds itself.
    held: Ints
    # For each identifier, flag or operator of the query, the units that hold it.
    name_holders: Sequence[Ints] = ()

    @property
    def best(self) -> float:
        return float(self.scores.max(initial=0))


def rank(index: Index, text: str, query: Query) -> Ranking:
    clues = find_clues(index, text, query)
    if not any(clue.telling and len(clue.units) + len(clue.synonyms) for clue in clues):
        return Ranking([], np.zeros(len(index.starts)), np.zeros(len(index.titles)), np.zeros_like(index.starts))
    tally = _Tally(index)
    for clue in clues:
        tally.add(clue)
    scores, named = tally.total(query)
    name_holders = [_distinct(clue.units) for clue in clues if clue.is_name]
    return Ranking(best_first(scores), scores, named, tally.held, name_holders)


def best_first(scores: Floats) -> list[int]:
    units = np.flatnonzero(scores > _CUTOFF * scores.max(initial=0))
    if len(units) > _MAX_CANDIDATES:
        units = units[scores[units] >= np.partition(scores[units], -_MAX_CANDIDATES)[-_MAX_CANDIDATES]]
    best: list[int] = units[np.argsort(-scores[units], kind="stable")[:_MAX_CANDIDATES]].tolist()
    return best


class _Groups:
    """Units, paragraphs or sections, as the documents of BM25."""

    def __init__(self, of_unit: Ints, unit_lengths: Ints, saturation: float, length_matters: float) -> None:
        self._of_unit, self._saturation = of_unit, saturation
        lengths = np.bincount(of_unit, unit_lengths)
        self._damping = saturation * (1 - length_matters + length_matters * lengths / max(lengths.mean(), 1))

    def strength(self, units: Ints) -> Floats:
        """For every unit, about 1 where its group has one of `units`, and more where it has several."""
        counts = np.bincount(self._of_unit[units], minlength=len(self._damping))
        strength: Floats = ((1 + self._saturation) * counts / (counts + self._damping))[self._of_unit]
        return strength


class _Tally:
    """Adds up the clues of one query in one text."""

    def __init__(self, index: Index) -> None:
        self._index = index
        units, headings = len(index.starts), len(index.titles)
        self._lengths = np.diff(index.word_bounds)
        self._units = _Groups(np.arange(units), self._lengths, 0.5, 0.3)
        self._paragraphs = _Groups(index.paragraphs, self._lengths, 1.2, 0.75)
        self._sections = _Groups(index.sections + 1, self._lengths, 1.2, 0.75)
        walls = np.cumsum(np.diff(index.sections, prepend=-1) != 0)
        self._positions = np.arange(units) + 2 * index.paragraphs + _REACH * walls
        # For every unit: what clues close to it give, and what only counts once it has some of that.
        self._close, self._context = np.zeros(units), np.zeros(units)
        self.held = np.zeros(units, np.int32)
        # For every heading, the weight of the clues in its title and in its path.
        self._in_title, self._in_path = np.zeros(headings), np.zeros(headings)
        self._found_weight = self._words_weight = self._missing_weight = 0.0

    def add(self, clue: Clue) -> None:
        total = len(self._positions)
        holders = _distinct(clue.units)
        weight = clue.weight * _rarity(max(len(holders), 1), total)
        if clue.is_weak:
            self._context += weight * self._units.strength(clue.units)
            return
        self.held[holders] += 1
        # A unit gets a clue by the word itself or by a synonym, whichever gives more.
        ways = [(clue.units, weight)] if len(holders) else []
        if len(clue.synonyms):
            ways.append((clue.synonyms, clue.synonym_weight * _rarity(len(np.union1d(holders, clue.synonyms)), total)))
        if not ways:
            self._missing_weight += weight
            return
        self._found_weight += ways[0][1]
        gains = zip(*([weight * gain for gain in self._gains(units)] for units, weight in ways), strict=True)
        close, context, in_title, in_path = map(np.maximum.reduce, gains)
        self._close += close
        self._context += context
        self._in_title += in_title
        # A path has its words in separate titles, so it is not asked to have their pairs.
        if not clue.is_pair:
            self._in_path += in_path
            self._words_weight += ways[0][1]

    def _gains(self, units: Ints) -> tuple[Floats, Floats, Flags, Flags]:
        index, holders = self._index, _distinct(units)
        own, near = self._units.strength(units), _nearness(self._positions, holders)
        close = own + _NEAR * near + _PARAGRAPH * self._paragraphs.strength(units)
        # Unlike a sentence, a row says nothing about its neighbours.
        close[(index.kinds == Kind.TABLE) & (own == 0)] = 0
        in_title = own[index.heading_units] > 0
        in_path = np.maximum.accumulate(index.heading_ends * in_title) > index.heading_units
        under = self._spread(in_path)
        # A clue in the title of the whole text is true of every unit, and must not hide which are near it.
        inherited = under * (1 - under.mean())
        context = _SECTION * self._sections.strength(units) + _NEAR * (1 - near) * inherited
        return close, context, in_title, in_path

    def total(self, query: Query) -> tuple[Floats, Floats]:
        """Each unit's score, and how fully the query names each heading."""
        index, headings = self._index, self._index.heading_units
        # A query that has one word of a long title is not about that title, unless the word is its name.
        focus = (self.held[headings] / self._lengths[headings].clip(min=1)).clip(max=1)
        for name in query.words:
            focus[index.headings_named(name)] = 1
        # What a title means is said first, so the opening of its section counts for more.
        depth = np.arange(len(index.starts)) - self._spread(headings).astype(int)
        titled = self._spread(_TITLE * self._in_title * focus) * (1 + _AFTER.take(depth, mode="clip"))
        is_near = (self._close > 0) | ((titled > 0) & (index.kinds != Kind.TABLE))
        scores = (self._close + self._context + titled) * is_near * self._likelihood(query)
        self._raise_definitions(scores)
        # A heading's path counts as if it were in its title: "resizeTo" under "Widget".
        share = focus * self._in_path / self._words_weight
        named = share * (share >= _NAMED) * (self._in_title > 0)
        scores[headings] = np.maximum(scores[headings] * (1 + named), _FULL * self._found_weight * named)
        return scores / (_FULL * (self._found_weight + self._missing_weight)), named

    def _raise_definitions(self, scores: Floats) -> None:
        """An entry's first sentence says what it is, so it is wanted wherever in the entry the words were found."""
        index = self._index
        best = np.zeros(len(index.titles) + 1)
        np.maximum.at(best, index.sections, scores * (index.kinds == Kind.PROSE))
        firsts = np.minimum(index.heading_units[index.is_entry] + 1, len(scores) - 1)
        firsts = firsts[index.kinds[firsts] == Kind.PROSE]
        scores[firsts] += _DEFINITION * (best[index.sections[firsts]] - scores[firsts])

    def _likelihood(self, query: Query) -> Floats:
        """How likely each unit is to answer such a query, beside a sentence with the same words."""
        index = self._index
        likelihood = np.where(np.diff(index.paragraphs, prepend=-1), _OPENS_PARAGRAPH, 1.0)
        likelihood[index.kinds == Kind.CODE] *= _CODE_WHEN_ASKED if query.asks_how else _CODE
        likelihood[index.link_units] *= _ONLY_A_LINK
        if query.asks_amount:
            likelihood[index.units_with_numbers()] *= _NUMBER_WHEN_ASKED
        return likelihood

    def _spread(self, of_heading: Floats | Flags | Ints) -> Floats:
        """From a value for each heading to one for each unit under it. The -1 of a unit under none gives 0."""
        return np.append(of_heading, 0.0)[self._index.sections]


def _rarity(holders: int, total: int) -> float:
    return math.log(1 + (total - holders + 0.5) / (holders + 0.5))


def _distinct(ordered: Ints) -> Ints:
    distinct: Ints = ordered[np.diff(ordered, prepend=-1) != 0]
    return distinct


def _nearness(positions: Ints, holders: Ints) -> Floats:
    """What each unit gets from the nearest of `holders`."""
    stretches = np.diff(holders, prepend=0, append=len(positions))
    marks = np.concatenate(([positions[0] - _REACH], positions[holders], [positions[-1] + _REACH]))
    since = positions - np.repeat(marks[:-1], stretches)
    until = np.repeat(marks[1:], stretches) - positions
    nearness: Floats = np.maximum(_AFTER.take(since, mode="clip"), _BEFORE.take(until, mode="clip"))
    return nearness
