"""The second stage of retrieval: ranking the sentences of the best chunks of many pages."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from portside.document.blocks import ENTRY_LEVEL, Block, Kind
from portside.document.edit import shifted_spans
from portside.document.model import Document, Span
from portside.reading.chunk_scoring import ChunkMatch, ChunkScores
from portside.reading.chunks import Chunk
from portside.reading.index import Index, index_blocks
from portside.reading.outline import Heading
from portside.reading.passage_selector import IndexedText
from portside.reading.query import Query
from portside.reading.ranking import Floats, Ranking, best_first, rank, scaled
from portside.reading.terms import terms_in
from portside.reading.view import TextView, address_ranges

# So many chunks are read in all. Whatever the trust in the terms, a few are the best without them and with them.
CHUNKS, _BY_QUESTION, _BY_TERMS = 24, 5, 3
# Weights in the log-odds that a unit is the answer, rounded from a fit to the benchmark's questions. They are for the
# rows of `_evidence`, for the question and for the terms, and for the rows of `_priors`.
_QUESTION = (3.6, 4.0, 2.0, -0.4, 0.5)
_TERMS = (2.6, 2.8, 1.8, 2.4, 0.9)
_PRIORS = (0.7, 0.4, 1.2, 2.0, -2.0, -0.45)
# What the question's log-odds count when the terms are right.
_QUESTION_BESIDE_TERMS = 0.75
# Log-odds this far below the best give a score of 0.
_RANGE = 8
# Terms are a guess, so they can lift a match from weak, but never make it certain.
_MAX_BY_TERMS = 0.85
_HUB_DENSITY, _HUBS = 0.5, 3
_MAX_UNITS, _SHORT_SENTENCE = 250, 60


class Piece(NamedTuple):
    url: str
    chunk: Chunk
    # Where the chunk's text starts in the joined text.
    start: int


class Retrieved(NamedTuple):
    """The best chunks, joined into one text with one heading each."""

    source: IndexedText
    ranking: Ranking
    pieces: Sequence[Piece]
    # About 1 when a sentence has all of the question. Terms that agree with it count too.
    confidence: float
    # The headings and index entries that are nearest to the query.
    suggestions: Sequence[str]


def retrieve(
    query: Query, matches: Sequence[ChunkMatch], scores: ChunkScores, load: Callable[[int], Chunk], *, by_meaning: bool
) -> Retrieved:
    """`load` gives the chunk of the match with that number. This runs in a worker.

    With `by_meaning`, chunks without a word of the query fill the room, in their order, for the model to rank.
    """
    combined = scores.combined(scores.trust)
    ranked = top(combined, len(matches))
    sure = [*top(scores.question, _BY_QUESTION), *top(scores.combined(1), _BY_TERMS)]
    chosen = list(dict.fromkeys([*sure, *ranked, *range(len(matches) * by_meaning)]))[:CHUNKS]
    chunks = {at: load(at) for at in chosen}
    hubs = [at for at in ranked if matches[at].link_density > _HUB_DENSITY][:_HUBS]
    suggestions = _suggestions(query, [chunks[at] for at in ranked if at in chunks], list(map(load, hubs)))
    page_scores: defaultdict[str, float] = defaultdict(float)
    for at in chosen:
        page_scores[matches[at].url] += combined[at] / (combined[chosen].sum() or 1)
    chosen.sort(key=lambda at: (-page_scores[matches[at].url], matches[at].url, chunks[at].offset))
    source, pieces = _join([(matches[at].url, chunks[at]) for at in chosen])
    index = source.units
    by_words = rank(index, source.text, query._replace(expansion=None))
    by_terms = rank(index, source.text, query.expansion) if query.expansion else by_words
    # An index entry can match where the text does not.
    if not (by_words.units or by_terms.units or any(chunks[at].index_entries for at in chosen if combined[at])):
        return Retrieved(source, by_words, pieces, 0, suggestions)
    openings = _openings(index, pieces)
    priors = np.dot(_PRIORS, _priors(index, pieces, openings, page_scores))
    odds = np.dot(_QUESTION, _evidence(index, query, by_words, scores.question[chosen], openings))
    chances = _softmax(priors + odds)
    confidence = (min(by_words.best, 1.2) + min(scores.strength / 1.8, 1.2)) / 2
    if query.expansion and by_terms.units:
        odds = _QUESTION_BESIDE_TERMS * odds + np.dot(
            _TERMS, _evidence(index, query.expansion, by_terms, scores.expansion[chosen], openings)
        )
        trust = scores.trust if by_words.units else 1
        chances = (1 - trust) * chances + trust * _softmax(priors + odds)
        confidence = max(confidence, min(by_terms.best, _MAX_BY_TERMS) * min(scores.agreement / 0.4, 1))
    unit_scores = (1 + np.log(scaled(chances)) / _RANGE).clip(0) * (combined[chosen] > 0)[index.sections]
    ranking = Ranking(
        _without_copies(source, best_first(unit_scores)), unit_scores, by_words.named * 0, by_words.term_counts
    )
    return Retrieved(source, ranking, pieces, confidence, suggestions)


def top(scores: Floats, count: int) -> list[int]:
    return [at for at in np.argsort(-scores, kind="stable")[:count].tolist() if scores[at] > 0]


def _softmax(odds: Floats) -> Floats:
    chances: Floats = np.exp(odds - odds.max())
    return chances / float(chances.sum())


def _without_copies(source: IndexedText, units: Sequence[int]) -> list[int]:
    """Manuals repeat sentences, as for an inherited method. Equal short ones under two titles are two facts."""
    first: dict[object, int] = {}
    for unit in units[:_MAX_UNITS]:
        text = source.quote([unit])
        first.setdefault(text if len(text) > _SHORT_SENTENCE else unit, unit)
    return list(first.values())


def _join(chunks: Sequence[tuple[str, Chunk]]) -> tuple[IndexedText, list[Piece]]:
    text, pieces, headings, hidden = "", [], [], []
    blocks: list[Block] = []
    links: list[Span] = []
    for url, chunk in chunks:
        start, title = len(text), chunk.titles[-1] if chunk.titles else ""
        if chunk.blocks[0].kind is not Kind.HEADING:
            # The title counts for the ranking, and is never shown.
            text += f"{title}.\n\n"
            blocks.append(Block(Kind.HEADING, start, len(text) - 2))
            hidden.append((start, len(text)))
        pieces.append(Piece(url, chunk, at := len(text)))
        blocks += (block._replace(start=block.start + at, end=block.end + at) for block in chunk.blocks)
        links += shifted_spans(chunk.links, at)
        text += f"{chunk.text}\n\n"
        headings.append(Heading(ENTRY_LEVEL if chunk.is_entry else 1, title, start, len(text), None))
    document = Document(text, tuple(links))
    view = TextView(sorted([*hidden, *address_ranges(document)]))
    return IndexedText(index_blocks(document, blocks, headings), text, view), pieces


def _openings(index: Index, pieces: Sequence[Piece]) -> Floats:
    """1 for the first unit after a section's heading, and less for each further one."""
    depth = np.arange(len(index.starts)) - index.heading_units[index.sections]
    opens = np.array([piece.chunk.opens_section for piece in pieces])[index.sections]
    openings: Floats = opens * (depth > 0) * 0.6 ** (depth - 1.0)
    return openings


def _evidence(index: Index, query: Query, ranking: Ranking, of_chunks: Floats, openings: Floats) -> Floats:
    """Rows: the chunk's score, the unit's, that beside its chunk's best, its own terms, and opening a named entry."""
    units = scaled(ranking.scores * (index.kinds != Kind.HEADING))
    best_of_chunk = np.maximum.reduceat(units, index.heading_units)
    is_named = np.zeros(len(index.titles))
    for word in query.words:
        is_named[index.headings_named(word)] = 1
    of = index.sections
    return np.stack(
        [
            of_chunks[of],
            units,
            units / best_of_chunk[of].clip(1e-9),
            scaled(ranking.term_counts),
            openings * is_named[of],
        ]
    )


def _priors(index: Index, pieces: Sequence[Piece], openings: Floats, page_scores: Mapping[str, float]) -> Floats:
    """Rows: opening a section, opening a paragraph, a table, the page's score, links, and a long title."""
    page_shares = [page_scores[piece.url] for piece in pieces]
    densities = [piece.chunk.link_density for piece in pieces]
    title_lengths = np.log1p(np.diff(index.word_bounds)[index.heading_units])
    of_chunks = np.array([page_shares, densities, title_lengths])[:, index.sections]
    return np.stack([openings, np.diff(index.paragraphs, prepend=-1) != 0, index.kinds == Kind.TABLE, *of_chunks])


def _suggestions(query: Query, chunks: Sequence[Chunk], hubs: Sequence[Chunk]) -> list[str]:
    """The chunks' headings and index entries, and the links of tables of contents that share a word with the query."""
    wanted = query.weights().keys() | (query.expansion.weights() if query.expansion else ())
    labels = (hub.text[link.start + 1 : link.label_end] for hub in hubs for link in hub.links if link.kind == "link")
    entries = [label.strip("*`") for label in labels if not wanted.isdisjoint(terms_in(label))]
    titles = [title for chunk in chunks for title in (*chunk.titles[-1:], *chunk.index_entries[:1])]
    return [*titles[:6], *entries[:6], *titles[6:]]
