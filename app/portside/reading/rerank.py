"""Reranking the best units by embedding similarity."""

import numpy as np

from portside.call.call import Call
from portside.document.blocks import Kind
from portside.document.inline import without_marks
from portside.reading.embeddings import similarity
from portside.reading.passage_selector import IndexedText
from portside.reading.query import Query
from portside.reading.ranking import Ranking, best_first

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


async def rerank(call: Call, source: IndexedText, ranking: Ranking, query: Query) -> Ranking:
    """The same ranking if there is no model."""
    if not call.settings.semantic.model:
        return ranking
    index = source.units
    # The best units by words. Where those are few, the openings of sections and of paragraphs, and then the rest.
    openings = (index.kinds == Kind.HEADING) * 2 + (np.diff(index.paragraphs, prepend=-1) != 0)
    chosen = np.argsort(-np.where(ranking.scores > 0, 4 + ranking.scores, openings), kind="stable")[:MAX_CANDIDATES]
    if not (cosines := await similarity(call, query.text, [_embedding_text(source, unit) for unit in chosen])):
        return ranking
    similarities = np.zeros(len(ranking.scores))
    similarities[chosen[: len(cosines)]] = cosines
    base = float(np.percentile(cosines, _BASE_PERCENTILE)) if len(cosines) == MAX_CANDIDATES else _UNRELATED
    # Leave out headings: one that the query names scores far above the rest.
    scale = ranking.scores[index.kinds != Kind.HEADING].max(initial=0) or 1
    # Rows embed alike, so they match by keywords only, unless nothing does.
    may_join = (index.kinds != Kind.TABLE) | (not ranking.units)
    is_match = (ranking.scores > 0) | (may_join & (similarities >= _MIN_SIMILARITY))
    own = np.maximum(similarities - base, 0) * is_match
    of_section = np.zeros(len(index.titles) + 1)
    np.maximum.at(of_section, index.sections, own)
    scores = ranking.scores + scale * (_OWN * own + _SECTION * of_section[index.sections]) * is_match
    return ranking._replace(units=best_first(scores), scores=scores)


def _embedding_text(source: IndexedText, unit: int) -> str:
    """What the model reads of a unit. A heading and the sentence after it are read as one."""
    index = source.units
    unit = min(unit + int(index.kinds[unit] == Kind.HEADING), len(index.kinds) - 1)
    is_opening = unit and index.kinds[unit - 1] == Kind.HEADING
    title = f"{index.titles[index.sections[unit - 1]][:_MAX_TITLE]}: " if is_opening else ""
    return title + without_marks(source.quote([unit]))[:_MAX_TEXT]
