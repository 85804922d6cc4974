"""`query`: the best passages of one stored text or of several, with what the reader should know about them."""

from collections.abc import Sequence
from typing import NamedTuple

from portside.call.call import Call
from portside.reading import derived
from portside.reading.budget import IndexedText
from portside.reading.embeddings import similarity
from portside.reading.passages import rows_left_out, select_passages
from portside.reading.query import Query, parse_query
from portside.reading.quoting import excerpt_of
from portside.reading.ranking import Ranking, rank
from portside.reading.rerank import candidates, embedding_text, rerank
from portside.reading.selection import Excerpt, Selection, truncation_warning, warn_of_omitted_match
from portside.store.item import Item


class Answer(NamedTuple):
    excerpt: Excerpt
    # How well the text's best passage matches: about 1 when it has all of the query, and 0 when nothing matches.
    score: float


async def best_passages(call: Call, items: Sequence[Item], asked: Selection, limit: int) -> list[Answer]:
    query = parse_query(asked.query or "")
    sources = [
        IndexedText(
            await derived.index_of(call, item),
            item.document.text,
            await derived.shown_of(call, item, links=asked.links),
        )
        for item in items
    ]
    by_words = [rank(source.units, source.text, query) for source in sources]
    rankings = await _reranked(call, sources, by_words, query)
    answers = []
    for at, found in enumerate(select_passages(sources, rankings, query, limit)):
        item, source = items[at], sources[at]
        excerpt = excerpt_of(item, source.shown, found)
        if found and not by_words[at].units:
            excerpt.warnings.append("The query's words are not in the text. These passages are near it in meaning.")
        if rows := rows_left_out(source, by_words[at], found):
            more = f"{rows:,} more rows match" if rows > 1 else "1 more row matches"
            excerpt.warnings.append(f"{more}. Raise limit, or use fetch_data, which filters and sorts rows.")
        if await _is_better_in_omitted(call, item, query, by_words[at]):
            warn_of_omitted_match(excerpt, item, asked, "The best match is")
        if item.document.notices.truncated:
            excerpt.warnings.append(truncation_warning(item))
        answers.append(Answer(excerpt, rankings[at].best))
    return answers


async def _reranked(call: Call, sources: Sequence[IndexedText], rankings: list[Ranking], query: Query) -> list[Ranking]:
    if not call.settings.semantic.model:
        return rankings
    chosen = candidates(sources, rankings)
    cosines = await similarity(call, query.text, [embedding_text(sources[at], unit) for at, unit in chosen])
    return rerank(sources, rankings, chosen, cosines) if cosines else rankings


async def _is_better_in_omitted(call: Call, item: Item, query: Query, kept: Ranking) -> bool:
    """A menu repeats the headings, so a match there must have more of the query's words to be a better one."""
    if not item.document.metadata.omitted:
        return False
    omitted = rank(await derived.omitted_index_of(call, item), item.document.metadata.omitted, query)
    return omitted.best > kept.best and (not kept.units or bool(omitted.term_counts.max() > kept.term_counts.max()))
