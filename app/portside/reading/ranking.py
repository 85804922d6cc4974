"""How well each unit of a text answers a query.

A clue counts for the unit that holds it and for that unit's paragraph (both by BM25), and for the units around it,
less with each step. So a sentence that says "it" is found by the name in the sentence before.
"""

import math
import re
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from portside.reading.blocks import Kind
from portside.reading.index import Index, Ints
from portside.reading.query import WEAK, Query, find_clues

Floats = NDArray[np.float64]

# What a clue is worth at each distance in units. A paragraph break adds two steps, and a heading is a wall.
_REACH = 8
_AFTER = np.append(2 * 0.7 ** np.arange(_REACH), 0)
_BEFORE = 0.6 * _AFTER
# Units that score less than this share of the best are left out, even when there is room.
_CUTOFF = 0.2
# A heading is "named" when its path holds this share of the query. It then outranks mere mentions.
_NAMED = 0.6
_MAX_CANDIDATES = 1500


class Ranking(NamedTuple):
    # The units worth returning, best first.
    units: list[int]
    # For every unit. About 1 when it has all of the query, so that the scores of different texts compare.
    scores: Floats
    # For every heading, whether the query names it.
    named: NDArray[np.bool_]


def rank(index: Index, text: str, query: Query) -> Ranking:
    scores, coverage = _score(index, query) if query.tokens else _score_symbols(index, text, query.text)
    named = coverage >= _NAMED
    scores[index.heading_units[named]] *= 1 + coverage[named]
    units = np.flatnonzero(scores > _CUTOFF * scores.max(initial=0))
    if len(units) > _MAX_CANDIDATES:
        units = units[scores[units] >= np.partition(scores[units], -_MAX_CANDIDATES)[-_MAX_CANDIDATES]]
    best_first = units[np.argsort(-scores[units], kind="stable")[:_MAX_CANDIDATES]]
    return Ranking(best_first.tolist(), scores, named)


def _score(index: Index, query: Query) -> tuple[Floats, Floats]:
    """Each unit's score, and the share of the query that each heading has."""
    total = len(index.starts)
    scores, hints = np.zeros(total), np.zeros(total)
    in_path, in_title = np.zeros(len(index.titles)), np.zeros(len(index.titles), bool)
    clues = find_clues(index, query)
    if not any(clue.telling and len(clue.places) for clue in clues):
        return scores, in_path
    lengths = np.diff(index.word_bounds)
    unit_damping = 0.5 * _relative(lengths, 0.3)
    paragraph_damping = 1.2 * _relative(np.bincount(index.paragraphs, lengths), 0.75)
    paragraph_scores = np.zeros(len(paragraph_damping))
    positions = np.arange(total) + 2 * index.paragraphs + _REACH * index.sections.astype(np.int64)
    unmatched_rows = index.kinds == Kind.TABLE
    found_weight = missing_weight = 0.0
    for clue in clues:
        if not len(clue.places):
            missing_weight += clue.weight * _rarity(1, total)
            continue
        units, counts = _runs(index.units_of(clue.places))
        weight = clue.weight * _rarity(len(units), total)
        own = weight * 1.5 * counts / (counts + unit_damping[units])
        if clue.weight < WEAK:
            hints[units] += 3 * own
            continue
        found_weight += weight
        scores[units] += own
        unmatched_rows[units] = False
        scores += weight * _nearness(positions, units)
        paragraphs, counts = _runs(np.repeat(index.paragraphs[units], counts))
        rarity = clue.weight * _rarity(len(paragraphs), len(paragraph_scores))
        paragraph_scores[paragraphs] += rarity * 2.2 * counts / (counts + paragraph_damping[paragraphs])
        headings = index.sections[units[index.kinds[units] == Kind.HEADING]]
        if len(headings):
            in_title[headings] = True
            in_path += weight * _under(index, headings)
    scores += paragraph_scores[index.paragraphs]
    # Unlike a sentence, a row says nothing about its neighbours.
    scores[unmatched_rows] = 0
    scores += hints * (scores > 0)
    # A heading's path counts as if it were in its title: "resizeTo" under "Widget".
    coverage = in_title * in_path / found_weight
    scores[index.heading_units] = np.maximum(scores[index.heading_units], 4 * in_title * in_path)
    return scores / (4 * (found_weight + missing_weight)), coverage


def _score_symbols(index: Index, text: str, symbols: str) -> tuple[Floats, Floats]:
    """A query with no word in it, such as `?.` or an emoji, is looked for as it is."""
    scores = np.zeros(len(index.starts))
    places = [found.start() for found in islice(re.finditer(re.escape(symbols), text), _MAX_CANDIDATES)]
    if symbols and places and len(scores):
        units = index.ends.searchsorted(places, "right").clip(max=len(scores) - 1)
        scores[units[(index.starts[units] <= places) & (index.ends[units] > places)]] = 1
    return scores, scores[index.heading_units]


def _rarity(holders: int, total: int) -> float:
    return math.log(1 + (total - holders + 0.5) / (holders + 0.5))


def _relative(lengths: Ints | Floats, strength: float) -> Floats:
    relative: Floats = 1 - strength + strength * lengths / lengths.mean()
    return relative


def _runs(ordered: Ints) -> tuple[Ints, Ints]:
    """The distinct values of a sorted array, and how often each occurs."""
    firsts = np.flatnonzero(np.diff(ordered, prepend=-1))
    return ordered[firsts], np.diff(firsts, append=len(ordered))


def _nearness(positions: Ints, holders: Ints) -> Floats:
    """What each unit gets from the nearest of `holders`."""
    stretches = np.diff(holders, prepend=0, append=len(positions))
    marks = np.concatenate(([positions[0] - _REACH], positions[holders], [positions[-1] + _REACH]))
    since = positions - np.repeat(marks[:-1], stretches)
    until = np.repeat(marks[1:], stretches) - positions
    nearness: Floats = np.maximum(_AFTER.take(since, mode="clip"), _BEFORE.take(until, mode="clip"))
    return nearness


def _under(index: Index, headings: Ints) -> NDArray[np.bool_]:
    """For every heading, whether it is one of `headings` or lies under one."""
    reach = np.zeros(len(index.titles), np.int64)
    reach[headings] = index.heading_ends[headings]
    return np.maximum.accumulate(reach) > index.heading_units
