"""One call of `crawl`: from a URL or an earlier crawl, through the walk, to the stored text and the entry."""

import asyncio
from contextlib import suppress
from dataclasses import replace

from httpx2 import URL

from portside.api.entries import CrawledPage, CrawlEntry
from portside.call.call import Call
from portside.call.limiter import LongWaitError
from portside.crawl.analysis import Study, study_links, study_page
from portside.crawl.answer import find_sources, first_lines, list_line, render_sources
from portside.crawl.clues import Clues, Weights
from portside.crawl.crawler import Crawler, Stop
from portside.crawl.frontier import Frontier
from portside.crawl.leads import Lead, is_history
from portside.crawl.links import Mention
from portside.crawl.results import Collection, Page
from portside.crawl.scoring import Evidence
from portside.crawl.sections import joined, section_of
from portside.crawl.sitemaps import Listings, named_sitemaps
from portside.crawl.state import KeptPage, State
from portside.document.model import Document
from portside.reading.selection import next_call
from portside.store.item import Item
from portside.urls import fingerprint

# The shares of cache.max_chars that one crawl's text and its unread URLs may take, so that other ids stay.
_TEXT_SHARE, _LEADS_SHARE = 0.2, 0.05
# What is kept back from reading pages, for the answer: this share of the time, up to so many seconds.
_ANSWER_SHARE, _MOST_SECONDS_TO_ANSWER = 0.3, 8
_NAMED_IN_A_WARNING = 3
# A question turns to sitemaps after so many pages, and gives them so many requests and this share of its time.
_PAGES_BY_LINKS_ALONE, _SITEMAPS_FOR_A_QUERY, _SITEMAPS_SHARE = 12, 4, 0.25


class Job:
    def __init__(self, call: Call, state: State, start: URL | None = None) -> None:
        self._call, self._state = call, state
        left = call.seconds_left()
        self._reading = call.step(left - min(left * _ANSWER_SHARE, _MOST_SECONDS_TO_ANSWER))
        self._query = state.plan.query
        self._is_personal = bool(state.session or (start and start.userinfo))
        self._frontier = Frontier(Weights(self._query) if self._query else None, state.closed, state.read)
        self._walk = Crawler(self._reading, state.plan, self._frontier, start)
        self._room = int(call.shared.initial.cache.max_chars * _TEXT_SHARE)
        self._collection = Collection(self._frontier, self._room, in_order=state.plan.follow == "next")

    async def resume(self, earlier: Document) -> None:
        """The query may be a new one, so what the earlier pages hold of it is found again."""
        state = self._state
        self._is_personal |= earlier.is_personal
        sections = [section_of(earlier, kept.start, kept.end) if kept.end else None for kept in state.pages]
        leads, evidence = await self._call.workers.run(_restudy, state, sections)
        for kept, section, held in zip(state.pages, sections, evidence, strict=True):
            self._collection.pages.append(Page(kept, section, held, is_new=False))
            if self._frontier.weights:
                self._frontier.weights.count(held.lines)
        self._frontier.add(leads)

    async def crawl(self, max_pages: int, limit: int) -> CrawlEntry:
        collection = self._collection
        stopped = await self._walk_through(max_pages)
        item = await self._store(self._text())
        listed = [page.kept for page in collection.best_first()]
        entry = self._entry(item, listed, stopped)
        read = sum(not page.error for page in listed)
        entry.summary = f"{read:,} page{'s' * (read != 1)} read, {len(listed) - read:,} failed"
        if self._query:
            await self._answer(entry, item, self._query, limit)
        if not entry.sources:
            self._list(entry, listed, limit)
        unread = len(self._frontier) + self._state.forgotten
        self._say_how_to_go_on(entry, f"{unread:,} known page{' was' if unread == 1 else 's were'} not read.")
        return entry

    async def map(self, limit: int) -> CrawlEntry:
        if self._state.listings is None and not self._state.pages:
            await self._walk.survey_start()
        listings = Listings(self._call, self._walk, self._state.listings)
        stopped: Stop = "deadline"
        try:
            async with asyncio.timeout(self._reading.seconds_left()):
                await listings.read()
            stopped = "max_pages" if listings.unread else "exhausted"
        except LongWaitError as error:
            listings.warnings.append(str(error))
        except TimeoutError:
            pass
        self._state.listings = listings.unread
        await self._walk.meanings.compare(self._walk.plan, self._frontier)
        read = [page.kept for page in self._collection.best_first()]
        listed = read + [KeptPage(url=lead.url, title=lead.label or None) for lead in self._frontier.in_order()]
        lines = first_lines(map(list_line, listed), self._room)
        text = Document("\n".join(lines), content_type="text/plain")
        if len(lines) < len(listed):
            text = text.with_cut(f"The text has the first {len(lines):,} URLs. To keep more, raise cache.max_chars.")
        self._collection.pages = [Page(page, None) for page in read]
        entry = self._entry(await self._store(text), listed, stopped)
        entry.summary = f"{len(listed):,} URL{'s' * (len(listed) != 1)}"
        entry.warnings += listings.warnings[:_NAMED_IN_A_WARNING]
        if (others := len(listings.warnings) - _NAMED_IN_A_WARNING) > 0:
            entry.warnings.append(f"URLs of {others:,} more sitemaps are missing.")
        self._list(entry, listed, limit)
        self._say_how_to_go_on(entry, f"{len(listings.unread or ()):,} known sitemaps were not read.", map=True)
        return entry

    async def _walk_through(self, max_pages: int) -> Stop:
        """If links do not soon lead to an answer, the sitemaps that robots.txt names may."""
        walk = self._walk
        await walk.begin(self._collection)
        sitemaps = named_sitemaps(walk.plan.robots or "", walk.plan.origin)
        if sitemaps and self._query and walk.plan.follow == "links" and self._state.listings is None:
            stopped = await walk.run(self._collection, min(max_pages, _PAGES_BY_LINKS_ALONE))
            if stopped in ("answered", "deadline") or walk.fetched >= max_pages:
                return stopped
            with suppress(TimeoutError, LongWaitError):
                async with asyncio.timeout(self._reading.seconds_left() * _SITEMAPS_SHARE):
                    await Listings(self._call, walk, sitemaps).read(_SITEMAPS_FOR_A_QUERY)
        return await walk.run(self._collection, max_pages)

    def _text(self) -> Document:
        pages = self._collection.pages
        text = joined([page.section for page in self._collection.in_text() if page.section])
        notices = []
        if left_out := [page.kept.url for page in pages if not (page.section or page.kept.error)]:
            notices.append(
                f"The text lacks {_some(left_out)}: a crawl's text has at most {self._room:,} characters. Fetch them "
                "by URL, or raise cache.max_chars."
            )
        if cut := [page.kept for page in pages if page.section and page.kept.cut]:
            notices.append(f"The text has only a part of {_some([page.url for page in cut])}. {cut[0].cut}")
        return text.with_cut(" ".join(notices)) if notices else text

    async def _store(self, text: Document) -> Item:
        end = 0
        for page in self._collection.pages:
            page.kept.start = page.kept.end = 0
        for page in self._collection.in_text():
            page.kept.start, page.kept.end = end, (end := end + page.size)
        plan, leads = self._walk.plan, self._frontier.in_order()
        room = int(self._call.shared.initial.cache.max_chars * _LEADS_SHARE)
        kept = len(first_lines((f'["{lead.url}","{lead.label}",{lead.depth}]' for lead in leads), room))
        state = State.model_construct(
            plan=plan if len(plan.robots or "") < room else plan.model_copy(update={"robots": None}),
            session=self._state.session,
            pages=[page.kept for page in self._collection.pages],
            leads=[(lead.url, lead.label, lead.depth) for lead in leads[:kept]],
            forgotten=self._state.forgotten + len(leads) - kept,
            closed=self._frontier.closed,
            read=self._frontier.read,
            listings=self._state.listings,
        )
        text = replace(text, final_url=plan.start, state=state.model_dump_json())
        # A map's text is made of no page, yet its URLs may be from a personal one.
        item = Item(replace(text, is_personal=text.is_personal or self._is_personal), self._walk.site.engine)
        if not self._call.whole_text:
            await self._call.texts.keep(item, handed_out=True)
        return item

    def _entry(self, item: Item, listed: list[KeptPage], stopped: Stop) -> CrawlEntry:
        entry = CrawlEntry(
            engine=item.engine,
            url=self._walk.plan.start,
            pages=[CrawledPage(url=page.url, title=page.title, error=page.error) for page in listed],
            cache_id=None if self._call.whole_text else item.id,
            truncated=item.document.notices.truncated,
            stopped=stopped,
            warnings=[*self._walk.warnings(), *item.document.notices.warnings],
        )
        if self._state.forgotten and stopped == "exhausted":
            entry.warnings.append(
                f"{self._state.forgotten:,} URLs that an earlier call knew did not fit in the cache, and may be "
                "unread. Crawl a smaller part of the site, or raise cache.max_chars."
            )
        if failed := [page.url for page in listed if page.error]:
            entry.warnings.append(f"Could not read {_some(failed)}.")
        return entry

    async def _answer(self, entry: CrawlEntry, item: Item, query: str, limit: int) -> None:
        self._call.progress("Choosing passages")
        best = self._collection.likeliest()
        seconds = self._call.seconds_left() * 0.9
        try:
            async with asyncio.timeout(seconds):
                entry.sources = await find_sources(self._call.step(seconds), best, item, query, limit)
            problem = "No passage of the pages that were read matches the query, within the limit"
        except TimeoutError:
            problem = "No time was left to choose passages"
        for source in entry.sources:
            source.cache_id = entry.cache_id
        entry.content = render_sources(entry.sources)
        if not entry.sources:
            entry.warnings.append(f"{problem}. This is the list of pages instead.")

    def _list(self, entry: CrawlEntry, listed: list[KeptPage], limit: int) -> None:
        lines = first_lines(map(list_line, listed), limit)
        entry.content = "\n".join(lines)
        if len(lines) < len(listed):
            rest = "Use --json or a larger --limit" if self._call.whole_text else "Fetch the cacheId"
            entry.warnings.append(f"The list shows {len(lines):,} of {len(listed):,} pages. {rest} for the rest.")

    def _say_how_to_go_on(self, entry: CrawlEntry, unread: str, **args: object) -> None:
        """Nothing from a page may stand in a hint."""
        if not entry.cache_id:
            entry.warnings += [unread] * (entry.stopped != "exhausted")
        elif entry.stopped == "exhausted":
            entry.hint = f"Nothing is left to crawl. To read it all: {next_call('fetch', cacheId=entry.cache_id)}"
        else:
            onward = next_call("crawl", cacheId=entry.cache_id, query=self._query, session=self._state.session, **args)
            entry.hint = f"Stopped: {entry.stopped}. {unread} fetch reads the cacheId in every way. {onward}"


def _some(urls: list[str]) -> str:
    more = len(urls) - _NAMED_IN_A_WARNING
    return ", ".join(urls[:_NAMED_IN_A_WARNING]) + (f" and {more:,} more" if more > 0 else "")


def _restudy(state: State, sections: list[Document | None]) -> tuple[list[Lead], list[Evidence]]:
    plan = state.plan
    clues = Clues(plan.query) if plan.query else None
    known = study_links((Mention(url, label) for url, label, _ in state.leads), plan.start, plan, clues)
    depths = {fingerprint(url): depth for url, _, depth in state.leads}
    studies = [study_page(section, plan) if section and clues else Study() for section in sections]
    # A text does not say that its links were not to be followed, so it only adds to those that are known.
    leads = [lead for study in (known, *studies) for lead in study.leads if lead.key in depths]
    for lead in leads:
        lead.depth = depths[lead.key]
    for kept, study in zip(state.pages, studies, strict=True):
        study.evidence.in_links = clues.held_by(plan.name_of(kept.url)) if clues else 0
        study.evidence.is_history = is_history(kept.url)
    return leads, [study.evidence for study in studies]
