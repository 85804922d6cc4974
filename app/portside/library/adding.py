"""Adding or refreshing one manual: a crawl whose pages go to the writer."""

import asyncio
import json
import re
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import NamedTuple, TypeVar, TypeVarTuple

from httpx2 import URL

from portside.api.entries import LibraryChanges
from portside.api.errors import (
    NotAllowedError,
    NotFoundError,
    PortsideError,
    TooLargeError,
    UnreachableError,
    UnreadableDocumentError,
    UnsupportedContentError,
)
from portside.call.call import Call
from portside.crawl.crawler import Crawler, Pipeline, Stop, StoredPage, Visit
from portside.crawl.discovery import Discovery
from portside.crawl.frontier import Frontier, FrontierEntry
from portside.crawl.scope import Plan, start_url
from portside.document.model import Document
from portside.library import catalog, database, github
from portside.library.access import Access
from portside.library.records import PreparedPage, prepare
from portside.library.writer import PageWrite, Writer
from portside.urls import fingerprint

Result = TypeVar("Result")
Arguments = TypeVarTuple("Arguments")

# Pages are written when so many wait, or else after so long.
_BATCH_PAGES, _BATCH_BYTES, _BATCH_S = 200, 4 * 1024 * 1024, 1.0
_DOCUMENT_NAME = re.compile(
    r"(?<!/llms)\.(?:pdf|epub|docx?|odt|rtf|pptx?|odp|xlsx?|ods|csv|md|rst|txt|ipynb)$", re.IGNORECASE
)
# A start page that had so many links, and has none now, is likely a notice of maintenance.
_LINKS_OF_A_SITE = 3
_NAMED_IN_A_WARNING = 3


class AddRequest(NamedTuple):
    name: str
    url: URL
    # With None, a refresh keeps the earlier patterns.
    include: list[str] | None
    exclude: list[str] | None


class Addition(Pipeline[PreparedPage]):
    def __init__(self, call: Call, request: AddRequest) -> None:
        self.call, self.request = call, request
        self.changes = LibraryChanges()
        self.warnings: list[str] = []
        self._access = Access.of(call)
        self._thread = ThreadPoolExecutor(1, "library")
        self._max_bytes = None if call.by_person else call.settings.library.max_bytes
        self._repository: github.Repository | None = None
        self._is_running = self._is_open = self._is_full = False
        self._opening: Future[Writer]
        # The write that keeps it in the list, even if it never has a page.
        self._listing: Future[None] | None = None
        self._waiting: list[PageWrite] = []
        # The keys of the pages that stay, and of those that the site says are gone.
        self._kept: set[str] = set()
        self._gone: set[str] = set()
        self._failed: dict[str, str] = {}
        self._unreadable: dict[str, str] = {}
        self._cut: dict[str, str] = {}
        # A stored page or a listing failed, so the pages that only it names were not reached.
        self._may_miss_pages = False

    async def run(self) -> None:
        folder = database.folder_of(self.call.settings.library)
        open_writer = partial(Writer, folder, self.request.name, by_person=self.call.by_person)
        opening = self._opening = self._thread.submit(open_writer)
        self._is_running = True
        try:
            self._writer = await asyncio.shield(asyncio.wrap_future(opening))
            await self._crawl()
        finally:
            self._is_running = False
            # On its thread, after whatever a cancellation left running there.
            closing = self._thread.submit(lambda: None if opening.exception() else opening.result().close())
            self._thread.shutdown(wait=False)
            await asyncio.shield(asyncio.wrap_future(closing))

    def detach(self) -> bool:
        """Its caller leaves, so the list must tell how it goes. False if it has ended without a page, and cannot."""
        if self._is_running and not self._listing:
            url = start_url(self.request.url)
            self._listing = self._thread.submit(lambda: self._opening.result().mark_as_adding(url))
        return self._is_open or bool(self._listing)

    async def flush(self) -> None:
        """It is done and counted even if its caller is cancelled."""
        if self._listing:
            await asyncio.shield(asyncio.wrap_future(self._listing))
        await asyncio.shield(self._write())

    async def _write(self) -> None:
        pages, self._waiting = self._waiting, []
        if not pages:
            return
        done = self._crawler.fetched
        changes = await self._on_disk(
            self._writer.write, pages, (done, done + len(self._crawler.frontier)), self._max_bytes
        )
        for page, change in zip(pages, changes, strict=False):
            if change == "unchanged":
                self.changes.unchanged += 1
            else:
                getattr(self.changes, change).append(page.url)
        self._is_full |= len(changes) < len(pages)

    def processor(self, url: str) -> Callable[[Document], PreparedPage]:
        return partial(prepare, self._discovery.entries.pop(fingerprint(url), ()))

    async def stored(self, url: str) -> StoredPage:
        key, logins = fingerprint(url), self._access.logins_at(url)
        stored = await self._on_disk(self._writer.stored, key, logins) if self._writer.earlier else None
        if not stored or self._is_refresh():
            return stored or StoredPage({})
        # Its stored links were chosen by other patterns, so it must be read in full.
        return StoredPage({}, stored.keys)

    async def reason_to_stop(self) -> Stop | None:
        return "max_pages" if self._is_full else None

    async def keep(self, visit: Visit[PreparedPage]) -> None:
        key, links = fingerprint(visit.url), [entry.url for entry in visit.analysis.entries]
        if visit.error:
            return await self._note_failure(key, visit.url, visit.error)
        if not (visit.content or visit.is_unchanged):
            return None
        if not self._is_open:
            await self._begin(visit)
        self._kept.add(key)
        url = (
            visit.url.replace(self._repository.raw_root, self._repository.page_root, 1)
            if self._repository
            else visit.url
        )
        if visit.content and visit.content.cut:
            self._cut[url] = visit.content.cut
        crawl = None
        if item := visit.item:
            crawl = StoredPage(item.response.validators, visit.keys, links, item.document.metadata.indexes)
        self._waiting.append(
            PageWrite(key, url, self._crawler.plan.origin, self._access.logins_at(visit.url), visit.content, crawl)
        )
        if (
            len(self._waiting) >= _BATCH_PAGES
            or sum(each.page.size for each in self._waiting if each.page) > _BATCH_BYTES
        ):
            await self.flush()
        return None

    async def _crawl(self) -> None:
        problem: str | None = catalog.STOPPED
        is_exhausted = False
        try:
            plan, frontier = await self._plan_and_frontier()
            self._crawler = Crawler(self.call, plan, frontier)
            self._discovery = Discovery(self.call, self._crawler)
            crawling = asyncio.create_task(
                self._discovery.crawl(self, self.call.settings.crawl.max_saved_pages, eager=True)
            )
            try:
                while not (await asyncio.wait([crawling], timeout=_BATCH_S))[0]:
                    await self.flush()
            finally:
                crawling.cancel()
                await asyncio.wait([crawling])
                await self.flush()
            problem = self._problem(crawling.result())
            is_exhausted = crawling.result() == "exhausted"
        except PortsideError as error:
            problem = f"The latest add failed. {self.call.scrub(str(error))}"
            raise
        finally:
            self._is_running = False
            if self._is_open or self._listing:
                await self._finish(problem, is_exhausted=is_exhausted)

    async def _plan_and_frontier(self) -> tuple[Plan, Frontier]:
        url, earlier, request = start_url(self.request.url), self._writer.earlier, self.request
        include, exclude = json.loads(earlier["patterns"]) if earlier and earlier["url"] == url else ([], [])
        plan = Plan(
            start=url,
            include=tuple(request.include or include),
            exclude=tuple(request.exclude or exclude),
            backend=self.call.settings.fetch.backend,
        )
        frontier = Frontier()
        if github.is_repository(request.url):
            self._repository = found = await github.list_docs(self.call, request.url)
            plan = plan.model_copy(update={"start": found.raw_root, "max_depth": 0, "backend": "direct"})
            frontier.add(FrontierEntry(found.raw_root + path) for path in found.paths if plan.covers(f"/{path}", "/"))
            if not frontier:
                raise NotFoundError(
                    "include and exclude leave none of the repository's documents. Write them as /docs/*."
                )
        elif plan.starts_at_listing or _DOCUMENT_NAME.search(request.url.path):
            plan = plan.model_copy(update={"max_depth": int(plan.starts_at_listing)})
        return plan, frontier

    async def _begin(self, first: Visit[PreparedPage]) -> None:
        """Nothing changes until a first page is read, so a refresh that fails at once leaves no trace."""
        had_links = len((await self.stored(first.url)).links) >= _LINKS_OF_A_SITE
        if had_links and first.content and not first.analysis.entries and self._crawler.plan.max_depth != 0:
            raise UnreachableError(
                f"{first.url} no longer links to any page, as when a site is down for maintenance, so the old pages "
                "are kept. Try again later, or remove the name first."
            )
        await self._on_disk(self._writer.begin, start_url(self.request.url), self._patterns())
        self._is_open = True

    def _is_refresh(self) -> bool:
        earlier = self._writer.earlier
        return bool(
            earlier and (earlier["url"], earlier["patterns"]) == (start_url(self.request.url), self._patterns())
        )

    def _patterns(self) -> str:
        return json.dumps([self._crawler.plan.include, self._crawler.plan.exclude])

    async def _note_failure(self, key: str, url: str, error: PortsideError) -> None:
        if isinstance(error, NotFoundError):
            self._gone.add(key)
            return
        stored = await self.stored(url)
        self._kept.add(key)
        self._may_miss_pages |= bool(stored.keys)
        # Trying again would not help with these, so they leave the manual complete.
        is_final = (
            isinstance(error, UnsupportedContentError | UnreadableDocumentError | NotAllowedError) and not stored.keys
        )
        (self._unreadable if is_final else self._failed)[url] = str(error)

    def _problem(self, stopped: Stop) -> str | None:
        """Why the manual is only a part."""
        self.warnings += [*self._crawler.warnings(), *self._discovery.warnings()]
        for opening, causes in (
            ("Kept only a part of", self._cut),
            ("Could not read", self._failed),
            ("Could not read", self._unreadable),
        ):
            self.warnings += [f"{opening} {url}. {cause}" for url, cause in list(causes.items())[:_NAMED_IN_A_WARNING]]
        if self._is_full:
            raise TooLargeError(
                f"What models have added would pass library.max_bytes ({self._max_bytes:,}). The pages that fit are "
                "kept. Remove a name, or add less with include. A person can add any size with portside library."
            )
        if not self._is_open:
            cause = " ".join(self.warnings[-1:]) or "It lists no page that exists."
            raise UnreachableError(f"No page of {start_url(self.request.url)} could be read. {cause}")
        unread = len(self._crawler.frontier)
        is_listed = (
            self._discovery.is_complete
            and not self._crawler.frontier.is_overfull
            and (not self._repository or self._repository.is_whole)
        )
        if stopped == "max_pages" and unread:
            return f"{unread:,} known pages were not read. Add less with include, or raise crawl.max_saved_pages."
        if stopped != "exhausted":
            return catalog.STOPPED
        if not is_listed:
            self._may_miss_pages = True
            return "A list of the site's pages could not be read whole. Add it again to try once more."
        if self._failed:
            return f"{len(self._failed):,} pages could not be read. Any old copies are kept. Add it again to retry."
        if self._cut:
            return f"The text of {len(self._cut):,} page(s) is not whole. {next(iter(self._cut.values()))}"
        return None

    async def _finish(self, problem: str | None, *, is_exhausted: bool) -> None:
        """Pages go only after a crawl that came to its end."""
        keep = self._kept if is_exhausted and not self._may_miss_pages else None
        try:
            self.changes.gone = await self._on_disk(
                self._writer.finish, keep, self._gone if is_exhausted else (), problem
            )
        except PortsideError:
            # After a failure, such as a full disk, this may fail too. The manual then reads as stopped.
            if is_exhausted:
                raise

    async def _on_disk(self, step: Callable[[*Arguments], Result], *arguments: *Arguments) -> Result:
        # A step that was asked for is done, even if its caller is cancelled.
        return await asyncio.shield(asyncio.wrap_future(self._thread.submit(step, *arguments)))
