"""One call of `crawl`: from a URL or an earlier crawl, through the crawler, to the stored text and the entry."""

import asyncio
from collections.abc import Iterable

from httpx2 import URL, Headers
from pydantic import BaseModel

from portside.api.entries import CrawledPage, CrawlEntry, SearchSource
from portside.api.errors import InvalidRequestError
from portside.call.call import Call
from portside.call.limiter import LongWaitError
from portside.crawl.analysis import PageAnalysis, analyze_links, analyze_page
from portside.crawl.crawler import Crawler, Stop
from portside.crawl.discovery import Discovery
from portside.crawl.frontier import Frontier, FrontierEntry
from portside.crawl.links import Outlink
from portside.crawl.results import Page, PageRecord, ResultSet, Section, joined, match_section
from portside.crawl.scope import Plan
from portside.crawl.scoring import IdfWeights
from portside.document import edit
from portside.document.model import Document
from portside.net.response import Response
from portside.reading import citing
from portside.reading.query import Query
from portside.reading.selection import WEAK_MATCH, next_call, weak_match_warning
from portside.store.item import Item
from portside.store.paging import utf16_length
from portside.urls import fingerprint

# The shares of cache.max_chars that one crawl's text and its unread URLs may take, so that other ids stay.
_TEXT_SHARE, _FRONTIER_SHARE = 0.2, 0.05
# What is kept back from reading pages, for the answer: this share of the time, up to so many seconds.
_ANSWER_SHARE, _MAX_SECONDS_TO_ANSWER = 0.3, 8
_NAMED_IN_A_WARNING = 3
# Of the unread pages, so many may lend their anchor text to a weak match's list.
_MAX_LABELS = 20


class State(BaseModel):
    """All that a later call needs to resume a crawl. It is stored beside the text as JSON, so any service can."""

    plan: Plan
    # The browser session that it reads as. Such a crawl never leaves this service.
    session: str | None = None
    pages: list[PageRecord] = []
    # The URL, label and depth of each unread page, the likeliest first.
    frontier: list[tuple[str, str, int]] = []
    # How many did not fit.
    forgotten: int = 0
    closed: set[str] = set()
    read: set[str] = set()
    # The listings that are yet to be read, or None if none was looked for.
    sitemaps: list[str] | None = None


def state_of(item: Item, session: str | None) -> State:
    if not item.state:
        raise InvalidRequestError("cacheId: this id is not a crawl's. Read it with fetch, or give crawl a url.")
    state = State.model_validate_json(item.state)
    if bool(session) != bool(state.session):
        how = "with a session. Give one" if state.session else "without a session. Leave it out"
        raise InvalidRequestError(f"session: this crawl began {how}, or start anew with a url.")
    state.session = session
    return state


class Job:
    def __init__(self, call: Call, state: State, start: URL | None = None) -> None:
        self._call, self._state = call, state
        left = call.seconds_left()
        self._crawl_call = call.step(left - min(left * _ANSWER_SHARE, _MAX_SECONDS_TO_ANSWER))
        self._query = state.plan.parsed_query()
        self._is_personal = bool(state.session or (start and start.userinfo))
        terms = state.plan.query_terms()
        self._frontier = Frontier(IdfWeights(terms) if terms else None, state.closed, state.read)
        self._crawler = Crawler(self._crawl_call, state.plan, self._frontier, start)
        self._room = int(call.shared.initial.cache.max_chars * _TEXT_SHARE)
        self._results = ResultSet(call, self._frontier, self._query, self._room, in_order=state.plan.follow == "next")
        self._discovery = Discovery(call, self._crawler, state.sitemaps)

    async def resume(self, earlier: Item) -> None:
        """The query may be a new one, so the earlier pages are analysed again."""
        state = self._state
        self._is_personal |= earlier.response.is_personal
        sections = [
            edit.cut(earlier.document, record.start, record.end) if record.end else None for record in state.pages
        ]
        entries, matched = await self._call.workers.run(_reanalyze, state, sections)
        for record, section, each in zip(state.pages, sections, matched, strict=True):
            self._results.add(Page(record, section, is_new=False), each)
        self._frontier.add(entries)

    async def crawl(self, max_pages: int, limit: int) -> CrawlEntry:
        results = self._results
        stopped = await self._discovery.crawl(results, max_pages)
        item = await self._store(self._text())
        listed = [page.record for page in results.best_first()]
        entry = self._entry(item, listed, stopped)
        read = sum(not page.error for page in listed)
        entry.summary = f"{read:,} page{'s' * (read != 1)} read, {len(listed) - read:,} failed"
        if self._query:
            await self._answer(entry, item, self._query, limit)
        if not entry.sources:
            self._list(entry, listed, limit)
        unread = len(self._frontier) + self._state.forgotten
        self._add_hint(entry, f"{unread:,} known page{' was' if unread == 1 else 's were'} not read.")
        return entry

    async def map(self, limit: int) -> CrawlEntry:
        if self._state.sitemaps is None and not self._state.pages:
            await self._crawler.list_start_links()
        stopped: Stop = "deadline"
        try:
            async with asyncio.timeout(self._crawl_call.seconds_left()):
                await self._discovery.read_all()
            stopped = "max_pages" if self._discovery.unread else "exhausted"
        except LongWaitError as error:
            self._call.warnings.append(str(error))
        except TimeoutError:
            pass
        await self._crawler.rerank_links()
        read = [page.record for page in self._results.best_first()]
        listed = read + [PageRecord(url=each.url, title=each.label or None) for each in self._frontier.by_priority()]
        lines = _first_lines(map(_list_line, listed), self._room)
        text = Document("\n".join(lines)).with_metadata(content_type="text/plain")
        if len(lines) < len(listed):
            text = text.with_cut(f"The text has the first {len(lines):,} URLs. To keep more, raise cache.max_chars.")
        self._results.pages = [Page(page, None) for page in read]
        entry = self._entry(await self._store(text), listed, stopped)
        entry.summary = f"{len(listed):,} URL{'s' * (len(listed) != 1)}"
        self._list(entry, listed, limit)
        self._add_hint(entry, f"{len(self._discovery.unread or ()):,} known sitemaps were not read.", map=True)
        return entry

    def _text(self) -> Document:
        pages = self._results.pages
        text = joined(self._results.in_text())
        notices = []
        if left_out := [page.record.url for page in pages if not (page.section or page.record.error)]:
            notices.append(
                f"The text lacks {_abridged(left_out)}: a crawl's text has at most {self._room:,} characters. "
                "Fetch them by URL, or raise cache.max_chars."
            )
        if cut := [page.record for page in pages if page.section and page.record.cut]:
            notices.append(f"The text has only a part of {_abridged([page.url for page in cut])}. {cut[0].cut}")
        return text.with_cut(" ".join(notices)) if notices else text

    async def _store(self, text: Document) -> Item:
        end = 0
        for page in self._results.pages:
            page.record.start = page.record.end = 0
        for page in self._results.in_text():
            page.record.start, page.record.end = end, (end := end + page.size)
        plan, entries = self._crawler.plan, self._frontier.by_priority()
        room = int(self._call.shared.initial.cache.max_chars * _FRONTIER_SHARE)
        kept = len(_first_lines((f'["{each.url}","{each.label}",{each.depth}]' for each in entries), room))
        state = State.model_construct(
            plan=plan if len(plan.robots or "") < room else plan.model_copy(update={"robots": None}),
            session=self._state.session,
            pages=[page.record for page in self._results.pages],
            frontier=[(each.url, each.label, each.depth) for each in entries[:kept]],
            forgotten=self._state.forgotten + len(entries) - kept,
            closed=self._frontier.closed,
            read=self._frontier.read,
            sitemaps=self._discovery.unread,
        )
        headers, engine = Headers({"content-type": text.metadata.content_type}), self._crawler.downloader.engine
        response = Response(plan.start, headers=headers, engine=engine, is_personal=self._is_personal)
        item = await self._call.new_item(text.with_metadata(url=plan.start), response, state.model_dump_json())
        if not self._call.whole_text:
            await self._call.keep(item, handed_out=True)
        return item

    def _entry(self, item: Item, listed: list[PageRecord], stopped: Stop) -> CrawlEntry:
        entry = CrawlEntry(
            engine=item.engine,
            url=self._crawler.plan.start,
            pages=[CrawledPage(url=page.url, title=page.title, error=page.error) for page in listed],
            cache_id=None if self._call.whole_text else item.id,
            truncated=item.document.notices.truncated,
            stopped=stopped,
            warnings=[*self._crawler.warnings(), *self._discovery.warnings(), *item.document.notices.warnings],
        )
        if self._state.forgotten and stopped == "exhausted":
            entry.warnings.append(
                f"{self._state.forgotten:,} URLs that an earlier call knew did not fit in the cache, and may be "
                "unread. Crawl a smaller part of the site, or raise cache.max_chars."
            )
        if failed := [page.url for page in listed if page.error]:
            entry.warnings.append(f"Could not read {_abridged(failed)}.")
        return entry

    async def _answer(self, entry: CrawlEntry, item: Item, query: Query, limit: int) -> None:
        self._call.progress("Choosing passages")
        records = {page.record.url: page.record for page in self._results.in_text()}

        def page_of(url: str) -> citing.Page:
            return citing.Page(f"Source: {url}", item.paged.offset_of(records[url].start))

        seconds = self._call.seconds_left() * 0.9
        try:
            async with asyncio.timeout(seconds):
                found = await self._results.retrieve()
                entry.content, passages = await citing.cite(self._call.step(seconds), found, query, limit, page_of)
        except TimeoutError:
            entry.warnings.append("No time was left to choose passages. This is the list of pages instead.")
            return
        entry.sources = [
            SearchSource(url=url, title=records[url].title, cache_id=entry.cache_id, passages=quoted)
            for url, quoted in passages.items()
        ]
        titles = [*found.suggestions, *(each.label for each in self._frontier.by_priority()[:_MAX_LABELS])]
        titles += (record.title or "" for record in records.values())
        if not passages:
            opening = "No passage that was read matches the query, within the limit. This is the list of pages instead."
            entry.warnings.append(weak_match_warning(titles, opening))
        elif found.confidence < WEAK_MATCH:
            entry.warnings.append(weak_match_warning(titles))

    def _list(self, entry: CrawlEntry, listed: list[PageRecord], limit: int) -> None:
        lines = _first_lines(map(_list_line, listed), limit)
        entry.content = "\n".join(lines)
        if len(lines) < len(listed):
            rest = "Use --json or a larger --limit" if self._call.whole_text else "Fetch the cacheId"
            entry.warnings.append(f"The list shows {len(lines):,} of {len(listed):,} pages. {rest} for the rest.")

    def _add_hint(self, entry: CrawlEntry, unread: str, **args: object) -> None:
        """Nothing from a page may stand in a hint."""
        if not entry.cache_id:
            entry.warnings += [unread] * (entry.stopped != "exhausted")
        elif entry.stopped == "exhausted":
            entry.hint = f"Nothing is left to crawl. To read it all: {next_call('fetch', cacheId=entry.cache_id)}"
        else:
            plan = self._state.plan
            onward = next_call(
                "crawl", cacheId=entry.cache_id, query=plan.query, terms=plan.terms, session=self._state.session, **args
            )
            entry.hint = f"Stopped: {entry.stopped}. {unread} fetch reads the cacheId in every way. {onward}"


def _list_line(page: PageRecord) -> str:
    return " ".join(filter(None, (page.url, page.title, page.error and f"(Not read. {page.error})")))


def _first_lines(lines: Iterable[str], limit: int) -> list[str]:
    fitting, room = [], limit + 1
    for line in lines:
        if (room := room - utf16_length(line) - 1) < 0:
            break
        fitting.append(line)
    return fitting


def _abridged(urls: list[str]) -> str:
    more = len(urls) - _NAMED_IN_A_WARNING
    return ", ".join(urls[:_NAMED_IN_A_WARNING]) + (f" and {more:,} more" if more > 0 else "")


def _reanalyze(state: State, sections: list[Document | None]) -> tuple[list[FrontierEntry], list[Section]]:
    plan = state.plan
    terms = plan.query_terms()
    known = analyze_links((Outlink(url, label) for url, label, _ in state.frontier), plan.start, plan, terms)
    depths = {fingerprint(url): depth for url, _, depth in state.frontier}
    analyses = [analyze_page(section, plan) if section and terms else PageAnalysis() for section in sections]
    # A text does not say that its links were not to be followed, so it only adds to those that are known.
    entries = [each for analysis in (known, *analyses) for each in analysis.entries if each.key in depths]
    for each in entries:
        each.depth = depths[each.key]
    query = plan.parsed_query()
    pairs = zip(state.pages, sections, strict=True)
    return entries, [match_section(query, record.url, section or Document("")) for record, section in pairs]
