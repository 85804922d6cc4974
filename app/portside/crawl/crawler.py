"""The crawl loop: pop URLs from the frontier, download a few at once, and add their links."""

import asyncio
import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, Protocol

from httpx2 import URL

from portside.api.errors import NotAllowedError, PortsideError
from portside.call.call import Call
from portside.call.limiter import CONCURRENCY, LongWaitError
from portside.crawl.analysis import PageAnalysis, analyze_page
from portside.crawl.downloader import Downloader
from portside.crawl.dupefilter import canonicalize, page_fingerprints
from portside.crawl.frontier import MAX_KNOWN, Frontier, FrontierEntry
from portside.crawl.scope import Plan, SkipReason
from portside.crawl.scoring import TermStats
from portside.document.inline import MAX_TITLE
from portside.document.markdown import one_line
from portside.document.model import Document
from portside.fetch.obtain import require_content
from portside.net.urls import parse_url
from portside.reading.embeddings import similarity
from portside.store.item import Item
from portside.urls import fingerprint

Stop = Literal["answered", "max_pages", "deadline", "exhausted"]

# Once there is an answer, running downloads get this long to finish.
_SECONDS_FOR_STRAGGLERS = 3
# A large index is slow to read, and small pages would use up the budget before its links are known.
_SECONDS_IN_ORDER = 5
# Links are compared with the query by the embedding model in rounds, during which no new request starts.
_RERANK_ROUNDS, _LINKS_A_ROUND = 8, 250
_NOT_WORDS = re.compile(r"\.\w{1,5}$|[\W_]+")


@dataclass
class Visit:
    """A page with its document, one that failed with its error, or a copy with neither."""

    url: str
    document: Document | None = None
    error: str | None = None
    # Its fingerprints.
    keys: list[str] = field(default_factory=list)
    new_entries: list[FrontierEntry] = field(default_factory=list)
    stats: TermStats = field(default_factory=TermStats)
    actions: list[str] = field(default_factory=list)


class Pipeline(Protocol):
    """Receives the pages."""

    @property
    def transform(self) -> Callable[[Document], Document]:
        """Runs in a worker, and gives the page in the form that is kept."""

    def keep(self, visit: Visit) -> None: ...

    def has_enough(self) -> Stop | None: ...


class _Download(NamedTuple):
    entry: FrontierEntry
    task: asyncio.Task[tuple[Visit, PageAnalysis]]
    # Until then, no later page may overtake it.
    awaited_until: float


class _AlreadyReadError(PortsideError):
    """A redirect leads to a page that the crawl has."""


class Crawler:
    def __init__(self, call: Call, plan: Plan, frontier: Frontier, start: URL | None = None) -> None:
        """`start` is the URL as it was given, where that may hold a password."""
        self.plan, self.frontier = plan, frontier
        self.downloader = Downloader(call, start or parse_url(plan.start), plan.backend)
        if plan.robots is not None:
            self.downloader.robots[plan.origin] = plan.robots
        self._call = call
        self._skipped: dict[SkipReason, str] = {}
        self._long_wait = ""
        self._rerank_rounds = _RERANK_ROUNDS if call.settings.semantic.model else 0
        self.fetched = 0

    async def begin(self, pipeline: Pipeline) -> None:
        """Reads the start page, unless an earlier crawl has. If that page fails, so does the crawl."""
        if self.frontier.read:
            await self._set_start(self.plan.start)
            return
        entry = FrontierEntry(self.plan.start)
        item = await self._read_start()
        require_content(item)
        self._accept(entry, *await self._analyze(entry, item.document, pipeline), pipeline)

    async def run(self, pipeline: Pipeline, max_pages: int) -> Stop:
        """Crawls until `max_pages` are fetched in all, or there is another reason to stop."""
        running: list[_Download] = []
        deadline, stop = self._call.deadline, None
        in_order_for = _SECONDS_IN_ORDER if self.frontier.weights else 0
        try:
            while True:
                if not stop and (stop := self._reason_to_stop(pipeline)) == "answered":
                    deadline = min(deadline, time.monotonic() + _SECONDS_FOR_STRAGGLERS)
                if not stop and self.fetched + len(running) < max_pages:
                    await self.rerank_links()
                while not stop and self.frontier and len(running) < min(CONCURRENCY, max_pages - self.fetched):
                    entry = self.frontier.pop()
                    task = asyncio.create_task(self._visit(entry, pipeline))
                    running.append(_Download(entry, task, time.monotonic() + in_order_for))
                known = self.fetched + len(running) + len(self.frontier)
                self._call.progress(
                    f"{self.fetched:,} of {known:,} known pages read", self.fetched, min(known, max_pages)
                )
                if not (done := await _next_done(running, deadline)):
                    break
                running.remove(done)
                try:
                    self._accept(done.entry, *done.task.result(), pipeline)
                except LongWaitError as error:
                    self._long_wait = str(error)
                    self.frontier.put_back(done.entry)
        finally:
            for download in reversed(running):
                download.task.cancel()
                self.frontier.put_back(download.entry)
            await asyncio.gather(*(download.task for download in running), return_exceptions=True)
        if not self.frontier:
            return "exhausted"
        return stop or ("deadline" if running else "max_pages")

    def warnings(self) -> list[str]:
        """What was left out, beyond what any crawl leaves out."""
        notes = [
            f"Not read, as {reason.value}: {self._skipped[reason]}, and any others like it."
            for reason in (SkipReason.ROBOTS, SkipReason.NOFOLLOW, SkipReason.ACTION, SkipReason.COPY)
            if reason in self._skipped
        ]
        if self.fetched == 1 and not self.frontier and (outside := self._skipped.get(SkipReason.OUTSIDE)):
            scope = (
                "include and exclude" if self.plan.include or self.plan.exclude else f"the folder {self.plan.folder}"
            )
            notes.append(
                f"Keeping to {scope} on this host left no link to follow, such as {outside}. Start higher up, or give "
                'include, such as ["/*"].'
            )
        if self.frontier.is_overfull:
            notes.append(f"The site has more than the {MAX_KNOWN:,} unread pages that a crawl keeps track of.")
        return [*notes, self._long_wait] if self._long_wait else notes

    async def list_start_links(self) -> None:
        """For a map: the start page and its links become known, and stay unread."""
        item = await self._read_start()
        if item.response.status_code < 400:
            document = item.document
            self.frontier.add([FrontierEntry(self.plan.start, title_of(document))])
            self.add_links(await self._call.workers.run(analyze_page, document, self.plan), depth=1)

    def add_links(self, analysis: PageAnalysis, depth: int) -> list[FrontierEntry]:
        """Returns the pages that were not known."""
        self._skipped = analysis.skipped | self._skipped
        self.frontier.close(analysis.actions)
        if weights := self.frontier.weights:
            weights.count(analysis.stats.lines)
        for entry in analysis.entries:
            entry.depth = depth
        return self.frontier.add(analysis.entries)

    async def rerank_links(self) -> None:
        """With an embedding model: one round, for the top entries that have had none."""
        if not (self.plan.query and self.plan.follow == "links" and self._rerank_rounds):
            return
        if entries := [entry for entry in self.frontier.by_priority() if entry.similarity is None][:_LINKS_A_ROUND]:
            self._rerank_rounds -= 1
            texts = [f"{each.label} {_NOT_WORDS.sub(' ', self.plan.name_of(each.url))}".strip() for each in entries]
            # A model that is still loading may be ready for the passages, which warn for themselves if it is not.
            cosines = await similarity(replace(self._call, warnings=[]), self.plan.query, texts)
            for entry, cosine in zip(entries, cosines or (), strict=False):
                entry.similarity = cosine
                self.frontier.promote(entry)

    def _reason_to_stop(self, pipeline: Pipeline) -> Stop | None:
        return "deadline" if self._long_wait or not self._call.seconds_left() else pipeline.has_enough()

    async def _read_start(self) -> Item:
        """The scope depends on where its redirects end."""
        item = await self.downloader.page(self.plan.start)
        await self._set_start(canonicalize(item.response.url, "") or self.plan.start)
        return item

    async def _set_start(self, start: str) -> None:
        self.plan = self.plan.model_copy(
            update={"start": start, "robots": await self.downloader.rules_for(parse_url(start))}
        )

    async def _visit(self, entry: FrontierEntry, pipeline: Pipeline) -> tuple[Visit, PageAnalysis]:
        claimed = {entry.key}

        def check_redirect(address: str) -> None:
            url = canonicalize(address, "") or address
            if fingerprint(url) not in claimed:
                if reason := self.plan.reason_to_skip(url):
                    raise NotAllowedError(f"It was not followed, as {reason.value}.")
                if fingerprint(url) in self.frontier.closed:
                    raise _AlreadyReadError(fingerprint(url))
                claimed.add(fingerprint(url))

        visit = Visit(entry.url, keys=[entry.key])
        try:
            item = await self.downloader.page(entry.url, check_redirect)
            require_content(item)
            return await self._analyze(entry, item.document, pipeline)
        except LongWaitError:
            raise
        except _AlreadyReadError as read:
            visit.keys.append(str(read))
        except PortsideError as error:
            visit.error = self._call.scrub(str(error))
        return visit, PageAnalysis()

    async def _analyze(
        self, entry: FrontierEntry, document: Document, pipeline: Pipeline
    ) -> tuple[Visit, PageAnalysis]:
        url = canonicalize(document.metadata.url, "") or entry.url
        document = document.with_metadata(url=url)
        transformed, analysis, keys = await self._call.workers.run(
            _process_page, document, self.plan, pipeline.transform
        )
        return Visit(url, transformed, keys=list(dict.fromkeys([*keys, entry.key])), stats=analysis.stats), analysis

    def _accept(self, entry: FrontierEntry, visit: Visit, analysis: PageAnalysis, pipeline: Pipeline) -> None:
        self.fetched += 1
        if visit.document and self.frontier.read.isdisjoint(visit.keys):
            self.frontier.read.update(visit.keys)
        elif visit.document:
            visit.document = None
            if visit.keys[0] not in self.frontier.read:
                self._skipped.setdefault(SkipReason.COPY, visit.url)
        self.frontier.close(visit.keys)
        visit.stats.anchor_text, visit.stats.is_changelog = entry.anchor_mask, entry.is_changelog
        visit.new_entries, visit.actions = self.add_links(analysis, entry.depth + 1), list(analysis.actions)
        pipeline.keep(visit)


def title_of(document: Document) -> str:
    return one_line(document.metadata.title or "")[:MAX_TITLE]


async def _next_done(running: list[_Download], deadline: float) -> _Download | None:
    """None if there is none by the deadline."""
    while running:
        now, until = time.monotonic(), deadline
        for download in running:
            if download.task.done():
                return download
            if now < min(download.awaited_until, deadline):
                until = min(download.awaited_until, deadline)
                break
        if now >= deadline:
            break
        unfinished = [download.task for download in running if not download.task.done()]
        await asyncio.wait(unfinished, timeout=min(until - now, 2**31), return_when=asyncio.FIRST_COMPLETED)
    return None


def _process_page(
    document: Document, plan: Plan, transform: Callable[[Document], Document]
) -> tuple[Document, PageAnalysis, list[str]]:
    canonical = document.metadata.canonical_url if plan.follow == "links" else None
    return (
        transform(document),
        analyze_page(document, plan),
        page_fingerprints(document.metadata.url, canonical, document.text),
    )
