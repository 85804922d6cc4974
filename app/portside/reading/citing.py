"""The passages of many pages under their URLs, within one limit."""

import re
from bisect import bisect_right
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import NamedTuple

from portside.api.entries import Passage
from portside.call.call import Call
from portside.document.blocks import Kind
from portside.reading import passages
from portside.reading.query import MAX_WORDS, Query
from portside.reading.quoting import escape_labels
from portside.reading.rerank import rerank
from portside.reading.retrieval import Retrieved
from portside.store.paging import utf16_length

# URLs and labels take about the rest of the limit.
_PASSAGE_SHARE = 0.72
_FULL_ENOUGH, _TRIES_TO_FILL = 0.94, 3
_MAX_TITLE_IN_LABEL = 60
# A table's header that would take more of the limit is left out, so that its rows still fit.
_MAX_HEADER_SHARE = 0.4
_LIKE_A_SOURCE = re.compile(r"^(?=[^\w\n]*source\W+https?:)", re.IGNORECASE | re.MULTILINE)


class Page(NamedTuple):
    """What the caller knows of a page."""

    # The line above its passages.
    header: str
    # What to add to an offset in the page.
    offset: int = 0


class Citations(NamedTuple):
    # Without link addresses, which would take up to half of the limit.
    content: str
    # By URL, the best page first. These are verbatim.
    passages: dict[str, list[Passage]]


async def cite(call: Call, found: Retrieved, query: Query, limit: int, page_of: Callable[[str], Page]) -> Citations:
    if any(len(part.weights()) > MAX_WORDS for part in (query, query.expansion) if part):
        call.warnings.append(f"Pages were chosen by only the first {MAX_WORDS} words. Shorten the query or its terms.")
    ranking = await rerank(call, found.source, found.ranking, query) if found.pieces else found.ranking
    best, room, tries = Citations("", {}), max(int(limit * _PASSAGE_SHARE), 1), 0
    while ranking.units and room > 0 and not (best.content and tries >= _TRIES_TO_FILL):
        [chosen] = passages.select_passages([found.source], [ranking], query, room)
        citations, tries = _render(found, chosen, page_of, limit), tries + 1
        length = utf16_length(citations.content)
        if length > limit:
            used = sum(len(found.source.shown.text(found.source.text, each.start, each.end)) for each in chosen)
            room = min(room, used) - max(min(length - limit, room // 2), 1)
        elif length > limit * _FULL_ENOUGH or length <= utf16_length(best.content):
            return max(best, citations, key=lambda each: len(each.content))
        else:
            best, room = citations, room + int((limit - length) * _PASSAGE_SHARE)
    return best


def _render(found: Retrieved, chosen: list[passages.Passage], page_of: Callable[[str], Page], limit: int) -> Citations:
    source, parts = found.source, []
    by_url: dict[str, list[Passage]] = {}
    starts = source.units.starts[source.units.heading_units]
    for number, group in groupby(chosen, lambda passage: bisect_right(starts, passage.start) - 1):
        url, chunk, base = found.pieces[number]
        page, title = page_of(url), "".join(chunk.titles[-1:])[:_MAX_TITLE_IN_LABEL]
        # A range may start with the title that was put before the chunk.
        for start, end in ((max(each.start, base), each.end) for each in group if each.end > base):
            own = chunk.offset + utf16_length(source.text[base:start])
            quotes = [
                (header.offset, header.text, header.shown)
                for header in chunk.table_headers
                if header.start <= start - base < header.end
                and header.offset < own
                and len(header.shown) <= limit * _MAX_HEADER_SHARE
                and not _is_quoted(by_url.get(url, ()), page.offset + header.offset, header.text)
            ]
            for at, text, shown in (*quotes, (own, source.text[start:end], source.shown.text(source.text, start, end))):
                offset = page.offset + at
                passage = Passage(
                    text=text,
                    offset=offset,
                    end=offset + utf16_length(text),
                    headings=list(chunk.titles),
                    page=chunk.page,
                )
                is_titled = not title or (at == chunk.offset and chunk.blocks[0].kind is Kind.HEADING)
                label = "" if is_titled else f"{escape_labels(title)}, "
                place = f"{label}{f'page {chunk.page}, ' if chunk.page else ''}offset {offset}"
                opening = "" if url in by_url else f"{page.header}\n"
                parts.append(f"{opening}[{place}]\n{_LIKE_A_SOURCE.sub('> ', escape_labels(shown))}")
                by_url.setdefault(url, []).append(passage)
                title = ""
    return Citations("\n\n".join(parts), by_url)


def _is_quoted(quoted: Sequence[Passage], offset: int, text: str) -> bool:
    return any(each.offset <= offset and offset + utf16_length(text) <= each.end for each in quoted)
