"""Reranking the best units by embedding similarity."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from portside.document.blocks import Kind
from portside.document.inline import without_marks
from portside.reading.budget import IndexedText
from portside.reading.ranking import Floats, Ranking, best_first

# About what the model reads in half a second on two cores.
MAX_CANDIDATES = 80
_MAX_TITLE = 60
_MAX_TEXT = 300
# Similarity counts from this percentile of the candidates up: all of them are somewhat similar to the query.
_BASE_PERCENTILE = 20
# Weights of a unit's similarity and of its section's best, where the best keyword match has 1.
_OWN = 1.0
_SECTION = 1.0
# A unit with no query term is a match from this cosine up. Unrelated text stays below it.
_MIN_SIMILARITY = 0.3
_UNRELATED = 0.1


class Candidate(NamedTuple):
    source: int
    unit: int


def candidates(sources: Sequence[IndexedText], rankings: Sequence[Ranking]) -> list[Candidate]:
    """The best units by words. Where those are few, the openings of sections and of paragraphs, and then the rest."""
    pooled: list[tuple[float, int, int]] = []
    for at, (source, ranking) in enumerate(zip(sources, rankings, strict=True)):
        index = source.units
        openings = (index.kinds == Kind.HEADING) * 2 + (np.diff(index.paragraphs, prepend=-1) != 0)
        priority = np.where(ranking.scores > 0, 4 + ranking.scores, openings)
        pooled += (
            (-priority[unit], at, unit) for unit in np.argsort(-priority, kind="stable")[:MAX_CANDIDATES].tolist()
        )
    return [Candidate(at, unit) for _, at, unit in sorted(pooled)[:MAX_CANDIDATES]]


def embedding_text(source: IndexedText, unit: int) -> str:
    """What the model reads of a unit. A heading and the sentence after it are read as one."""
    index = source.units
    unit = min(unit + int(index.kinds[unit] == Kind.HEADING), len(index.kinds) - 1)
    is_opening = unit and index.kinds[unit - 1] == Kind.HEADING
    title = f"{index.titles[index.sections[unit - 1]][:_MAX_TITLE]}: " if is_opening else ""
    return title + without_marks(source.quote([unit]))[:_MAX_TEXT]


def rerank(
    sources: Sequence[IndexedText], rankings: Sequence[Ranking], chosen: Sequence[Candidate], cosines: Sequence[float]
) -> list[Ranking]:
    """There may be fewer cosines than candidates."""
    similarities = [np.zeros(len(ranking.scores)) for ranking in rankings]
    for (at, unit), cosine in zip(chosen, cosines, strict=False):
        similarities[at][unit] = cosine
    base = float(np.percentile(cosines, _BASE_PERCENTILE)) if len(cosines) == MAX_CANDIDATES else _UNRELATED
    # Leave out headings: one that the query names scores far above the rest.
    scale = max(
        ranking.scores[source.units.kinds != Kind.HEADING].max(initial=0)
        for source, ranking in zip(sources, rankings, strict=True)
    )
    return [_reranked(*each, base, scale or 1) for each in zip(sources, rankings, similarities, strict=True)]


def _reranked(source: IndexedText, ranking: Ranking, similarities: Floats, base: float, scale: float) -> Ranking:
    index = source.units
    # Rows embed alike, so they match by keywords only, unless nothing does.
    may_join = (index.kinds != Kind.TABLE) | (not ranking.units)
    is_match = (ranking.scores > 0) | (may_join & (similarities >= _MIN_SIMILARITY))
    own = np.maximum(similarities - base, 0) * is_match
    of_section = np.zeros(len(index.titles) + 1)
    np.maximum.at(of_section, index.sections, own)
    scores = ranking.scores + scale * (_OWN * own + _SECTION * of_section[index.sections]) * is_match
    return ranking._replace(units=best_first(scores), scores=scores)
