"""The pages that one call answers from, when to stop early, and the passages and lists of its reply."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from pydantic import BaseModel

from portside.api.entries import Passage, SearchSource
from portside.call.call import Call
from portside.crawl.crawler import Stop, Visit, title_of
from portside.crawl.frontier import Frontier
from portside.crawl.scoring import TermStats
from portside.document import edit
from portside.document.builder import DocumentBuilder
from portside.document.model import Document, Metadata, Notices
from portside.document.parse import closing_fence
from portside.reading.answers import best_passages
from portside.reading.quoting import escape_labels
from portside.reading.selection import Selection
from portside.store.item import Item
from portside.store.paging import PagedText, utf16_length

# A crawl stops early once it has read so many pages, and so many after the best one,
_MIN_PAGES, _PAGES_AFTER_BEST = 7, 4
# if a line there covers this share of the query, and its score is this far above the frontier's top priority.
_MIN_COVERAGE, _MARGIN = 0.5, 2.25
# Passages come from at most so many pages, each at most this far below the best score.
_MAX_QUOTED, _QUOTED_GAP = 6, 0.8
# URLs and headings take about the rest of the limit.
_PASSAGE_SHARE = 0.9
_MAX_TITLE_IN_LABEL = 60
_LIKE_A_SOURCE = re.compile(r"^(?=\W*source\W+https?:)", re.IGNORECASE | re.MULTILINE)


class PageRecord(BaseModel):
    url: str
    title: str | None = None
    error: str | None = None
    cut: str = ""
    # Its place in the text. It has none if it failed, or if there was no room.
    start: int = 0
    end: int = 0


@dataclass
class Page:
    record: PageRecord
    section: Document | None
    stats: TermStats = field(default_factory=TermStats)
    is_new: bool = True
    # Cached for one version of the weights.
    score: float = 0
    weights_version: int = 0

    @property
    def size(self) -> int:
        return len(self.section.text) if self.section else 0


def as_section(document: Document) -> Document:
    """The page under its title and its URL, with its own headings one level down. This runs in a worker."""
    title = title_of(document)
    body = edit.demote_headings(document)
    # As a marker, a PDF's page number would hold for all the sections after it.
    edits = [
        (page.start, page.end, f"({body.text[page.start : page.end].strip('<!-> ')})") for page in body.spans_of("page")
    ]
    for heading in body.spans_of("heading")[:1]:
        if heading.title == title and not body.text[: heading.start].strip():
            edits.append((0, len(body.text) - len(body.text[heading.end :].lstrip("\r\n")), ""))
    header = DocumentBuilder()
    header.heading(1, title or document.metadata.url)
    header.add(f"URL: {document.metadata.url}")
    section = edit.join([header.build(), edit.splice(body, edits)])
    return replace(
        section,
        text=f"{section.text}{closing_fence(document)}\n\n",
        metadata=Metadata(title or None),
        notices=Notices(cut=document.notices.cut),
    )


class ResultSet:
    transform = staticmethod(as_section)

    def __init__(self, frontier: Frontier, room: int, *, in_order: bool) -> None:
        """`room` is in characters. With `in_order`, pages stay in the order of their reading, whatever their score."""
        self.pages: list[Page] = []
        self._frontier, self._weights = frontier, frontier.weights
        self._room, self._in_order = room, in_order
        self.is_full = False

    def keep(self, visit: Visit) -> None:
        section = visit.document
        if section or visit.error:
            record = PageRecord(url=visit.url, error=visit.error)
            if section:
                record.title, record.cut = section.metadata.title, section.notices.cut
            self.pages.append(Page(record, section, visit.stats))
            self._make_room()

    def has_enough(self) -> Stop | None:
        if self.is_full:
            return "max_pages"
        return "answered" if self._is_answered() else None

    def score(self, page: Page) -> float:
        if self._weights and page.weights_version != self._weights.version:
            page.score, page.weights_version = page.stats.page_score(self._weights), self._weights.version
        return page.score

    def best_first(self) -> list[Page]:
        return sorted(self.pages, key=lambda page: (bool(self._weights and page.record.error), -self.score(page)))

    def quotable(self) -> list[Page]:
        """The pages to quote from."""
        pages = [page for page in self.best_first() if page.section][:_MAX_QUOTED]
        return [page for page in pages if self.score(page) >= self.score(pages[0]) - _QUOTED_GAP]

    def in_text(self) -> list[Page]:
        return [page for page in (self.pages if self._in_order else self.best_first()) if page.section]

    def _make_room(self) -> None:
        """The worst pages lose their text first, and among equals those that an earlier call's id still holds."""
        excess = sum(page.size for page in self.pages) - self._room
        if excess <= 0:
            return
        # With a query, a better page can replace a worse one. Without, whatever is read next would be lost.
        self.is_full |= not self._weights and sum(page.size for page in self.pages if page.is_new) > self._room
        latest_first = self.pages[::-1]
        for page in sorted(latest_first, key=lambda page: (self.score(page), page.is_new)):
            if excess > 0 and page.section:
                if page.size > excess and sum(other.size for other in self.pages) == page.size:
                    page.section = edit.truncate(page.section, self._room, "cache.max_chars")
                    page.record.cut = page.section.notices.cut
                    return
                excess -= page.size
                page.section = None

    def _is_answered(self) -> bool:
        new = [page for page in self.pages if page.is_new]
        if not self._weights or self._in_order or len(new) < _MIN_PAGES:
            return False
        best = max(self.pages, key=self.score)
        if any(page is best for page in new[-_PAGES_AFTER_BEST:]):
            return False
        coverage = best.stats.top_lines(self._weights)[0]
        return coverage >= _MIN_COVERAGE and self._frontier.top_priority() < self.score(best) - _MARGIN


def joined(pages: Iterable[Page]) -> Document:
    text = edit.join([page.section for page in pages if page.section], "")
    return Document(text.text, text.spans, text.tables).with_metadata(content_type="text/markdown")


async def find_sources(call: Call, pages: Sequence[Page], whole: Item, query: str, limit: int) -> list[SearchSource]:
    """The passages of these pages of `whole`, which are ranked as one text. Rendered, they fit the limit."""
    item = Item(joined(pages), whole.response)
    room = max(int(limit * _PASSAGE_SHARE), 1)
    while room > 0:
        found = (await best_passages(call, item, Selection(query=query), room)).passages or []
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


def list_line(page: PageRecord) -> str:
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
        shift = whole.offset_of(page.record.start) - first
        passages = [
            passage.model_copy(update={"offset": passage.offset + shift, "end": passage.end + shift})
            for passage in found
            if first <= passage.offset < last
        ]
        if passages:
            sources.append(SearchSource(url=page.record.url, title=page.record.title, passages=passages))
    return sources
