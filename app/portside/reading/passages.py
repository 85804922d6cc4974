"""The passages of a text that best answer a query. Positions are indexes; limits are in UTF-16 units."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from portside.document.blocks import Kind
from portside.reading.index import Index
from portside.reading.passage_selector import IndexedText, PassageSelector
from portside.reading.query import Query
from portside.reading.ranking import Flags, Ranking
from portside.reading.terms import WORD, analyze, split_words
from portside.reading.units import MAX_UNIT
from portside.store.paging import PagedText, utf16_length

# A limit is shared among only as many texts as can each have this much.
_LEAST_SHARE = 100
_MAX_TITLES = 50


class Passage(NamedTuple):
    start: int
    end: int
    headings: tuple[str, ...]
    page: int | None
    score: float = 0


def select_passages(
    sources: Sequence[IndexedText], rankings: Sequence[Ranking], query: Query, limit: int
) -> list[list[Passage]]:
    """The passages of each text, under one limit.

    Half of the limit is shared equally among the texts that match, and half by how well they do. What one leaves
    unused is offered to the others, best first.
    """
    weights = {at: ranking.best**2 for at, ranking in enumerate(rankings) if ranking.units}
    matching = sorted(weights, key=lambda at: -weights[at])[: max(1, limit // _LEAST_SHARE)]
    total_weight = sum(weights[at] for at in matching)
    found: list[list[Passage]] = [[] for _ in sources]
    used = [0] * len(sources)

    def allot(at: int, share: int) -> None:
        _, text, shown = sources[at]
        found[at] = _select(sources[at], query, rankings[at], share)
        used[at] = sum(utf16_length(shown.text(text, passage.start, passage.end)) for passage in found[at])

    for at in matching:
        allot(at, int(limit * (1 / len(matching) + weights[at] / total_weight) / 2))
    if len(matching) > 1:
        for at in matching:
            allot(at, used[at] + limit - sum(used))
    return found


def quoted_units(index: Index, found: Sequence[Passage]) -> Flags:
    is_quoted = np.zeros(len(index.starts), bool)
    for passage in found:
        is_quoted[index.ends.searchsorted(passage.start, "right") : index.starts.searchsorted(passage.end)] = True
    return is_quoted


def scored_titles(index: Index, ranking: Ranking) -> list[tuple[float, str]]:
    """The top headings, each with the best score under it."""
    best = np.zeros(len(index.titles) + 1)
    np.maximum.at(best, index.sections, ranking.scores)
    return [(best[at], index.titles[at]) for at in np.argsort(-best[:-1], kind="stable")[:_MAX_TITLES].tolist()]


def rows_left_out(source: IndexedText, ranking: Ranking, found: Sequence[Passage]) -> int:
    """In the tables that the passages quote, the other rows that hold as much of the query as the best row does."""
    index = source.units
    is_quoted = quoted_units(index, found)
    count = 0
    for block in np.unique(index.blocks[is_quoted & (index.kinds == Kind.TABLE)]):
        units = np.flatnonzero(index.blocks == block)[1:]
        # A long row is several units, with nothing between them.
        rows = np.cumsum(index.starts[units] != index.ends[units - 1])
        held, quoted = (np.bincount(rows, values[units]) for values in (ranking.term_counts, is_quoted))
        count += int(np.count_nonzero((held == held.max(initial=1)) & (quoted == 0)))
    return count


def passage_at(index: Index, unit: int, start: int, end: int, score: float = 0) -> Passage:
    """A range, with the headings and the page of a unit in it."""
    path = []
    heading, page = index.sections[unit], int(index.pages[unit])
    while heading >= 0:
        path.append(index.titles[heading])
        heading = index.parents[heading]
    return Passage(start, end, tuple(reversed(path)), page if page >= 0 else None, score)


def around(source: IndexedText, within: tuple[int, int], match: tuple[int, int], limit: int) -> tuple[int, int]:
    """For a limit too small for one sentence: the stretch around a match, in whole words if it can."""
    shown = source.shown
    text, base = shown.text(source.text, *within), shown.to_shown(within[0])
    first, last = (shown.to_shown(position) - base for position in match)
    words, paged = list(WORD.finditer(text)), PagedText(text)
    margin = max(limit - utf16_length(text[first:last]), 0) // 2
    lowest = min(paged.offset_of(first) - margin, paged.length - limit)
    start = min(paged.index_of(lowest - 1) + 1, first) if lowest > 0 else 0
    start = next((word.start() for word in words if start <= word.start() <= first), start) if start else 0
    end = paged.index_of(paged.offset_of(start) + limit)
    whole_words = [word.end() for word in words if last <= word.end() <= end]
    end = whole_words[-1] if whole_words and end < len(text) else end
    return shown.to_whole(base + start), shown.to_whole(base + end)


def _select(source: IndexedText, query: Query, ranking: Ranking, limit: int) -> list[Passage]:
    def passage(units: range, start: int, end: int) -> Passage:
        return passage_at(source.units, units[0], start, end, float(ranking.scores[units.start : units.stop].max()))

    if runs := PassageSelector(source, ranking, limit).select():
        return [passage(run, *source.span(run)) for run in runs]
    best = range(ranking.units[0], ranking.units[0] + 1)
    start, end = around(source, source.span(best), _rarest_match(source, *source.span(best), query), limit)
    return [passage(best, start, end)] if start < end else []


def _rarest_match(source: IndexedText, start: int, end: int, query: Query) -> tuple[int, int]:
    tokens = [*query.tokens, *(query.expansion.tokens if query.expansion else ())]
    frequency = {token.term: (token.stop, len(source.units.places(token.term))) for token in tokens}
    matches = [
        (frequency[term], *word.span())
        for word in WORD.finditer(source.text, start, min(end, start + MAX_UNIT))
        for normal in split_words(word[0])
        for term in analyze(normal)
        if term in frequency
    ]
    literal = max(source.text.find(query.text, start, end), start)
    _, first, last = min(matches, default=(None, literal, min(literal + len(query.text), end)))
    return first, last
