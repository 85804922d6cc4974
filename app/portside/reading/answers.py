"""`query`: the best passages of a stored text or of several, with what the reader should know about them."""

from collections.abc import Sequence
from itertools import chain

from portside.call.call import Call
from portside.document.blocks import Kind
from portside.reading import derived
from portside.reading.index import Index
from portside.reading.passage_selector import IndexedText
from portside.reading.passages import Passage, quoted_units, rows_left_out, scored_titles, select_passages
from portside.reading.query import Query, parse_query
from portside.reading.quoting import excerpt_of
from portside.reading.ranking import Ranking, rank
from portside.reading.rerank import rerank
from portside.reading.selection import (
    WEAK_MATCH,
    Excerpt,
    Selection,
    truncation_warning,
    warn_of_omitted_match,
    weak_match_warning,
)
from portside.store.item import Item


async def best_passages(call: Call, item: Item, asked: Selection, limit: int) -> Excerpt:
    query, index = parse_query(asked.query or "", asked.terms), await derived.index_of(call, item)
    source = IndexedText(index, item.document.text, await derived.shown_of(call, item, links=asked.links))
    by_words = rank(index, source.text, query)
    [found] = select_passages([source], [await rerank(call, source, by_words, query)], query, limit)
    excerpt = excerpt_of(item, source.shown, found)
    if found and not by_words.units:
        excerpt.warnings.append("The query's words are not in the text. These passages are near it in meaning.")
    excerpt.warnings += _if_weak([source], [by_words], [found])
    if rows := rows_left_out(source, by_words, found):
        more = f"{rows:,} more rows match" if rows > 1 else "1 more row matches"
        excerpt.warnings.append(f"{more}. Raise limit, or use fetch_data, which filters and sorts rows.")
    if await _is_better_in_omitted(call, item, query, by_words):
        warn_of_omitted_match(excerpt, item, asked, "The best match is")
    if item.document.notices.truncated:
        excerpt.warnings.append(truncation_warning(item))
    return excerpt


def passages_across(
    texts: Sequence[tuple[Index, str]], question: str, limit: int, terms: str | None = None
) -> tuple[list[list[Passage]], list[str]]:
    """Each text's passages by words alone, together at most `limit` long, and any warning."""
    query, sources = parse_query(question, terms), [IndexedText(*each) for each in texts]
    rankings = [rank(*each, query) for each in texts]
    found = select_passages(sources, rankings, query, limit)
    return found, _if_weak(sources, rankings, found)


def _if_weak(sources: Sequence[IndexedText], rankings: Sequence[Ranking], found: Sequence[list[Passage]]) -> list[str]:
    """There is no warning when all of the text is quoted, since other words cannot find more."""
    if not 0 < max((ranking.best for ranking in rankings), default=0) < WEAK_MATCH:
        return []
    indexes = [source.units for source in sources]
    if all((quoted_units(*each) | (each[0].kinds == Kind.HEADING)).all() for each in zip(indexes, found, strict=True)):
        return []
    titles = sorted(chain(*map(scored_titles, indexes, rankings)), key=lambda title: -title[0])
    return [weak_match_warning(title for _, title in titles)]


async def _is_better_in_omitted(call: Call, item: Item, query: Query, kept: Ranking) -> bool:
    """A menu repeats the headings, so a match there must have more of the query's words to be a better one."""
    if not item.document.metadata.omitted:
        return False
    omitted = rank(await derived.omitted_index_of(call, item), item.document.metadata.omitted, query)
    return omitted.best > kept.best and (not kept.units or bool(omitted.term_counts.max() > kept.term_counts.max()))
