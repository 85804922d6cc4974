"""The pages that one call answers from, their best chunks, and when to stop early."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel

from portside.call.call import Call
from portside.crawl.crawler import Pipeline, Stop, Visit, title_of
from portside.crawl.frontier import Frontier
from portside.document import edit
from portside.document.builder import DocumentBuilder
from portside.document.model import Document, Metadata, Notices
from portside.document.parse import closing_fence
from portside.reading.chunk_scoring import ChunkMatch, ChunkScorer, CorpusStats
from portside.reading.chunks import Chunk, chunk_terms, split_chunks
from portside.reading.query import Query
from portside.reading.retrieval import Retrieved, retrieve, top
from portside.store.paging import utf16_length

# A crawl stops early once it has read so many pages, and so many after the best one,
_MIN_PAGES, _PAGES_AFTER_BEST = 7, 4
# if retrieval has this confidence, and no unread page has this priority.
_CONFIDENT, _PROMISING = 0.9, 1.3
# The chunks that stay candidates: of each page, and in all.
_CHUNKS_A_PAGE, _MAX_CHUNKS = 20, 200


class PageRecord(BaseModel):
    url: str
    title: str | None = None
    error: str | None = None
    cut: str = ""
    # Its place in the text. It has none if it failed, or if there was no room.
    start: int = 0
    end: int = 0


class Section(NamedTuple):
    """A page as a part of the crawl's text, with its best chunks for the query."""

    document: Document
    corpus: CorpusStats
    candidates: list[tuple[ChunkMatch, Chunk]]


@dataclass
class Page:
    record: PageRecord
    section: Document | None
    is_new: bool = True
    # That of its best chunk.
    score: float = 0

    @property
    def size(self) -> int:
        return len(self.section.text) if self.section else 0


class ResultSet(Pipeline[Section]):
    def __init__(self, call: Call, frontier: Frontier, query: Query | None, room: int, *, in_order: bool) -> None:
        """`room` is in characters. With `in_order`, pages stay in the order of their reading, whatever their score."""
        self.pages: list[Page] = []
        self._call, self._frontier, self._query = call, frontier, query
        self._room, self._in_order = room, in_order
        self._is_full = False
        self._scorer = ChunkScorer(query) if query else None
        self._corpus = CorpusStats()
        self._candidates: list[tuple[ChunkMatch, Chunk]] = []
        # The latest retrieval, and the best chunk at that time.
        self._checked: tuple[Chunk, Retrieved] | None = None

    def processor(self, url: str) -> Callable[[Document], Section]:
        return partial(_as_section, self._query)

    async def keep(self, visit: Visit[Section]) -> None:
        if visit.error:
            self.pages.append(Page(PageRecord(url=visit.url, error=str(visit.error)), None))
        elif section := visit.content:
            title, cut = section.document.metadata.title, section.document.notices.cut
            self.add(Page(PageRecord(url=visit.url, title=title, cut=cut), section.document), section)

    def add(self, page: Page, section: Section) -> None:
        self.pages.append(page)
        self._corpus.add(section.corpus)
        if self._scorer and self._frontier.weights:
            self._frontier.weights.update(self._corpus)
            self._candidates = self._best(self._scorer, self._candidates + section.candidates)
        self._make_room()

    async def retrieve(self) -> Retrieved:
        assert self._scorer and self._query
        # A page that lost its text, or a part of it, cannot be quoted there.
        sizes = {page.record.url: utf16_length(page.section.text) for page in self.pages if page.section}
        found = [
            each
            for each in self._candidates
            if each[1].offset + utf16_length(each[1].text) <= sizes.get(each[0].url, 0)
        ]
        matches, chunks = [match for match, _ in found], [chunk for _, chunk in found]
        scores = self._scorer.score(matches, self._corpus)
        second_stage = partial(retrieve, by_meaning=bool(self._call.settings.semantic.model))
        return await self._call.workers.run(second_stage, self._query, matches, scores, chunks.__getitem__)

    async def is_answered(self) -> bool:
        if not self._candidates:
            return False
        if not (self._checked and self._checked[0] is self._candidates[0][1]):
            self._checked = self._candidates[0][1], await self.retrieve()
        return self._checked[1].confidence >= _CONFIDENT

    async def reason_to_stop(self) -> Stop | None:
        if self._is_full:
            return "max_pages"
        new = [page for page in self.pages if page.is_new]
        if not self._candidates or self._in_order or len(new) < _MIN_PAGES:
            return None
        is_settled = all(page.record.url != self._candidates[0][0].url for page in new[-_PAGES_AFTER_BEST:])
        return (
            "answered"
            if is_settled and self._frontier.top_priority() < _PROMISING and await self.is_answered()
            else None
        )

    def best_first(self) -> list[Page]:
        return sorted(self.pages, key=lambda page: (bool(self._query and page.record.error), -page.score))

    def in_text(self) -> list[Page]:
        return [page for page in (self.pages if self._in_order else self.best_first()) if page.section]

    def _best(self, scorer: ChunkScorer, candidates: list[tuple[ChunkMatch, Chunk]]) -> list[tuple[ChunkMatch, Chunk]]:
        """Best first, and among equals the openings of pages. It also scores the pages."""
        scores = scorer.score([match for match, _ in candidates], self._corpus)
        combined = scores.combined(max(scores.trust, 0.2))
        order = np.lexsort((np.array([chunk.offset for _, chunk in candidates]), -combined))[:_MAX_CHUNKS].tolist()
        of_pages = {candidates[at][0].url: float(combined[at]) for at in reversed(order)}
        for page in self.pages:
            page.score = of_pages.get(page.record.url, 0)
        return [candidates[at] for at in order]

    def _make_room(self) -> None:
        """The worst pages lose their text first, and among equals those that an earlier call's id still holds."""
        excess = sum(page.size for page in self.pages) - self._room
        if excess <= 0:
            return
        # With a query, a better page can replace a worse one. Without, whatever is read next would be lost.
        self._is_full |= not self._query and sum(page.size for page in self.pages if page.is_new) > self._room
        latest_first = self.pages[::-1]
        for page in sorted(latest_first, key=lambda page: (page.score, page.is_new)):
            if excess > 0 and page.section:
                if page.size > excess and sum(other.size for other in self.pages) == page.size:
                    page.section = edit.truncate(page.section, self._room, "cache.max_chars")
                    page.record.cut = page.section.notices.cut
                    return
                excess -= page.size
                page.section = None


def joined(pages: Iterable[Page]) -> Document:
    text = edit.join([page.section for page in pages if page.section], "")
    return Document(text.text, text.spans, text.tables).with_metadata(content_type="text/markdown")


def match_section(query: Query | None, url: str, document: Document) -> Section:
    """This runs in a worker."""
    if not (query and document.text):
        return Section(document, CorpusStats(), [])
    # The title and the URL that were put above the page are not worth quoting.
    [title, *_], start = document.spans_of("heading"), document.text.index("\n\n", document.text.index("\nURL: "))
    shift, scorer = utf16_length(document.text[:start]), ChunkScorer(query)
    chunks = [
        chunk._replace(
            offset=chunk.offset + shift,
            titles=[title.title, *chunk.titles],
            opens_section=chunk.opens_section or not at,
        )
        for at, chunk in enumerate(split_chunks(edit.cut(document, start, len(document.text))))
    ]
    fields = list(chunk_terms(chunks, title.title))
    corpus = scorer.stats(fields)
    matches = [scorer.match(url, each, chunk.link_density) for each, chunk in zip(fields, chunks, strict=True)]
    scores = scorer.score(matches, corpus)
    best = {*top(scores.question, _CHUNKS_A_PAGE // 2), *top(scores.combined(1), _CHUNKS_A_PAGE)}
    # A model may find the answer in a chunk that has no word of the query.
    best.update(range(len(chunks))[: max(_CHUNKS_A_PAGE // 2 - len(best), 0)])
    return Section(document, corpus, [(matches[at], chunks[at]) for at in sorted(best)])


def _as_section(query: Query | None, document: Document) -> Section:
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
    section = replace(
        section,
        text=f"{section.text}{closing_fence(document)}\n\n",
        metadata=Metadata(title or None),
        notices=Notices(cut=document.notices.cut),
    )
    return match_section(query, document.metadata.url, section)
