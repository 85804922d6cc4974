"""Rankings by words, corrected by what their best candidates mean."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from portside.reading.blocks import Kind
from portside.reading.budget import Indexed
from portside.reading.inline import without_marks
from portside.reading.ranking import Floats, Ranking, best_first

# About what the model reads in half a second on two cores.
MAX_CANDIDATES = 80
_MAX_TITLE = 60
_MAX_TEXT = 300
# Meaning counts from this percentile of the candidates up: all of them are near the query in some way.
_BASE_PERCENTILE = 20
# What a unit gets for its own meaning and for the best in its section, beside 1 for the best match by words.
_OWN = 1.0
_SECTION = 1.0
# A unit that no word of the query points to is a match from this cosine up. Unrelated text stays below it.
_ALONE = 0.3
_UNRELATED = 0.1


class Candidate(NamedTuple):
    source: int
    unit: int


def candidates(sources: Sequence[Indexed], rankings: Sequence[Ranking]) -> list[Candidate]:
    """The best units by words. Where those are few, the openings of sections and of paragraphs, and then the rest."""
    pooled: list[tuple[float, int, int]] = []
    for at, (source, ranking) in enumerate(zip(sources, rankings, strict=True)):
        index = source.units
        openings = (index.kinds == Kind.HEADING) * 2 + (np.diff(index.paragraphs, prepend=-1) != 0)
        promise = np.where(ranking.scores > 0, 4 + ranking.scores, openings)
        pooled += ((-promise[unit], at, unit) for unit in np.argsort(-promise, kind="stable")[:MAX_CANDIDATES].tolist())
    return [Candidate(at, unit) for _, at, unit in sorted(pooled)[:MAX_CANDIDATES]]


def wording(source: Indexed, unit: int) -> str:
    """What the model reads of a unit. A heading and the sentence after it are read as one."""
    index = source.units
    unit = min(unit + int(index.kinds[unit] == Kind.HEADING), len(index.kinds) - 1)
    is_opening = unit and index.kinds[unit - 1] == Kind.HEADING
    title = f"{index.titles[index.sections[unit - 1]][:_MAX_TITLE]}: " if is_opening else ""
    return title + without_marks(source.quote([unit]))[:_MAX_TEXT]


def blend(
    sources: Sequence[Indexed], rankings: Sequence[Ranking], chosen: Sequence[Candidate], cosines: Sequence[float]
) -> list[Ranking]:
    """There may be fewer cosines than candidates."""
    near = [np.zeros(len(ranking.scores)) for ranking in rankings]
    for (at, unit), cosine in zip(chosen, cosines, strict=False):
        near[at][unit] = cosine
    base = float(np.percentile(cosines, _BASE_PERCENTILE)) if len(cosines) == MAX_CANDIDATES else _UNRELATED
    # The score of a heading that the query names is no measure for the others.
    unit_of_score = max(
        ranking.scores[source.units.kinds != Kind.HEADING].max(initial=0)
        for source, ranking in zip(sources, rankings, strict=True)
    )
    return [_blended(*each, base, unit_of_score or 1) for each in zip(sources, rankings, near, strict=True)]


def _blended(source: Indexed, ranking: Ranking, near: Floats, base: float, unit_of_score: float) -> Ranking:
    index = source.units
    # Rows are alike in meaning, so words that pick some of them have the last say.
    may_join = (index.kinds != Kind.TABLE) | (not ranking.units)
    is_match = (ranking.scores > 0) | (may_join & (near >= _ALONE))
    own = np.maximum(near - base, 0) * is_match
    of_section = np.zeros(len(index.titles) + 1)
    np.maximum.at(of_section, index.sections, own)
    scores = ranking.scores + unit_of_score * (_OWN * own + _SECTION * of_section[index.sections]) * is_match
    return ranking._replace(units=best_first(scores), scores=scores)
