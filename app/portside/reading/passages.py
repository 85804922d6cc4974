"""The passages of a text that best answer a query. Positions are indexes; limits are in UTF-16 units."""

from collections.abc import Sequence
from typing import NamedTuple

from portside.reading.filling import Filling
from portside.reading.index import Index, build_index
from portside.reading.query import Query, parse_query
from portside.reading.ranking import Ranking, rank
from portside.reading.terms import WORD, Analyzer, split_words
from portside.reading.units import MAX_UNIT
from portside.store.paging import PagedText, utf16_length

__all__ = ["Index", "Passage", "build_index", "find_across", "find_passages"]

# A limit is shared among only as many texts as can each have this much.
_LEAST_SHARE = 100


class Passage(NamedTuple):
    start: int
    end: int
    headings: tuple[str, ...]
    page: int | None
    score: float


def find_passages(index: Index, text: str, query: str, limit: int) -> list[Passage]:
    """Verbatim ranges in the order of the text, together at most `limit` long; none when nothing matches."""
    return find_across([(index, text)], query, limit)[0]


def find_across(texts: Sequence[tuple[Index, str]], query: str, limit: int) -> list[list[Passage]]:
    """The passages of each text, under one limit.

    Half of the limit is shared equally among the texts that match, and half by how well they do. What one leaves
    unused is offered to the others, best first.
    """
    parsed = parse_query(query)
    rankings = [rank(index, text, parsed) for index, text in texts]
    merits = {at: float(ranking.scores.max()) ** 2 for at, ranking in enumerate(rankings) if ranking.units}
    served = sorted(merits, key=lambda at: -merits[at])[: max(1, limit // _LEAST_SHARE)]
    total_merit = sum(merits[at] for at in served)
    found: list[list[Passage]] = [[] for _ in texts]
    used = [0] * len(texts)

    def serve(at: int, share: int) -> None:
        index, text = texts[at]
        found[at] = _select(index, text, parsed, rankings[at], share)
        used[at] = sum(utf16_length(text[passage.start : passage.end]) for passage in found[at])

    for at in served:
        serve(at, int(limit * (1 / len(served) + merits[at] / total_merit) / 2))
    if len(served) > 1:
        for at in served:
            serve(at, used[at] + limit - sum(used))
    return found


def _select(index: Index, text: str, query: Query, ranking: Ranking, limit: int) -> list[Passage]:
    def passage(units: range, start: int, end: int) -> Passage:
        page = int(index.pages[units[0]])
        score = float(ranking.scores[units.start : units.stop].max())
        return Passage(start, end, _heading_path(index, units[0]), page if page >= 0 else None, score)

    if runs := Filling(index, text, ranking, limit).fill():
        return [passage(run, int(index.starts[run[0]]), int(index.ends[run[-1]])) for run in runs]
    best = ranking.units[0]
    offset = int(index.starts[best])
    start, end = _excerpt(text[offset : index.ends[best]], index, query, limit)
    return [passage(range(best, best + 1), offset + start, offset + end)] if start < end else []


def _heading_path(index: Index, unit: int) -> tuple[str, ...]:
    path = []
    heading = index.sections[unit]
    while heading >= 0:
        path.append(index.titles[heading])
        heading = index.parents[heading]
    return tuple(reversed(path))


def _excerpt(source: str, index: Index, query: Query, limit: int) -> tuple[int, int]:
    """For a limit too small for one sentence: the stretch around its rarest matching word, in whole words if it can."""
    frequency = {token.term: (token.stop, len(index.places(token.term))) for token in query.tokens}
    analyzer = Analyzer()
    words = list(WORD.finditer(source, 0, MAX_UNIT))
    matches = [
        (frequency[term], *word.span())
        for word in words
        for normal in split_words(word[0])
        for term in analyzer.terms(normal)
        if term in frequency
    ]
    literal = max(source.find(query.text), 0)
    _, first, last = min(matches, default=(None, literal, literal + len(query.text)))
    paged = PagedText(source)
    margin = max(limit - utf16_length(source[first:last]), 0) // 2
    lowest = min(paged.offset_of(first) - margin, paged.length - limit)
    start = min(paged.index_of(lowest - 1) + 1, first) if lowest > 0 else 0
    start = next((word.start() for word in words if start <= word.start() <= first), start) if start else 0
    end = paged.index_of(paged.offset_of(start) + limit)
    whole_words = [word.end() for word in words if last <= word.end() <= end]
    return start, whole_words[-1] if whole_words and end < len(source) else end
