"""What a crawl's reply shows within its limit: the best passages under their URLs, or a list of pages."""

import re
from collections.abc import Iterable, Sequence

from portside.api.entries import Passage, SearchSource
from portside.call.call import Call
from portside.crawl.results import Page
from portside.crawl.sections import joined
from portside.crawl.state import KeptPage
from portside.reading.quoting import escape_labels
from portside.reading.read import read_across
from portside.store.item import Item
from portside.store.paging import PagedText, utf16_length

# Of the limit, URLs and headings take about this much.
_FIRST_GUESS = 0.9
_MAX_TITLE_IN_LABEL = 60
_LIKE_A_SOURCE = re.compile(r"^(?=\W*source\W+https?:)", re.IGNORECASE | re.MULTILINE)


async def find_sources(call: Call, pages: Sequence[Page], whole: Item, query: str, limit: int) -> list[SearchSource]:
    """The passages of these pages of `whole`, which are ranked as one text. Rendered, they fit the limit."""
    item = Item(joined([page.section for page in pages if page.section]), whole.engine)
    room = max(int(limit * _FIRST_GUESS), 1)
    while room > 0:
        [(excerpt, _)] = await read_across(call, [item], query, room)
        found = excerpt.passages or []
        sources = _by_page(found, pages, item.paged, whole.paged)
        if (excess := utf16_length(render_sources(sources)) - limit) <= 0:
            return sources
        room = min(room, sum(utf16_length(passage.text) for passage in found)) - max(min(excess, room // 2), 1)
    return []


def render_sources(sources: Iterable[SearchSource]) -> str:
    def render(passage: Passage) -> str:
        # The first heading is the page's title. Only the nearest one is worth its share of the limit.
        nearest = "".join(f"{escape_labels(title[:_MAX_TITLE_IN_LABEL])}, " for title in passage.headings[1:][-1:])
        text = _LIKE_A_SOURCE.sub("> ", escape_labels(passage.text))
        return f"[{nearest}offset {passage.offset}]\n{text}"

    return "\n\n".join(f"Source: {source.url}\n" + "\n\n".join(map(render, source.passages)) for source in sources)


def list_line(page: KeptPage) -> str:
    return " ".join(filter(None, (page.url, page.title, page.error and f"(Not read. {page.error})")))


def first_lines(lines: Iterable[str], limit: int) -> list[str]:
    fitting, room = [], limit + 1
    for line in lines:
        if (room := room - utf16_length(line) - 1) < 0:
            break
        fitting.append(line)
    return fitting


def _by_page(found: list[Passage], pages: Sequence[Page], part: PagedText, whole: PagedText) -> list[SearchSource]:
    sources, start = [], 0
    for page in pages:
        first, last = part.offset_of(start), part.offset_of(start := start + page.size)
        shift = whole.offset_of(page.kept.start) - first
        passages = [
            passage.model_copy(update={"offset": passage.offset + shift, "end": passage.end + shift})
            for passage in found
            if first <= passage.offset < last
        ]
        if passages:
            sources.append(SearchSource(url=page.kept.url, title=page.kept.title, passages=passages))
    return sources
