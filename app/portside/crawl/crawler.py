"""The crawl loop: pop URLs from the frontier, download a few at once, and add their links."""

import asyncio
import re
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from http import HTTPStatus
from typing import Any, Generic, Literal, NamedTuple, TypeVar

from httpx2 import URL

from portside.api.errors import NotAllowedError, PortsideError, ProviderAuthError
from portside.call.call import Call
from portside.call.limiter import CONCURRENCY, LongWaitError
from portside.crawl.analysis import PageAnalysis, analyze_links, analyze_page
from portside.crawl.downloader import AssetError, Downloader
from portside.crawl.dupefilter import canonicalize, page_fingerprints
from portside.crawl.frontier import MAX_KNOWN, Frontier, FrontierEntry
from portside.crawl.links import Outlink
from portside.crawl.scope import Plan, SkipReason
from portside.crawl.scoring import IdfWeights
from portside.document.inline import MAX_TITLE
from portside.document.markdown import one_line
from portside.document.model import Document
from portside.fetch.download import NotModified
from portside.fetch.obtain import require_content
from portside.logins.sign_in_page import is_sign_in_url
from portside.net.urls import parse_url
from portside.reading.embeddings import similarity
from portside.store.item import Item
from portside.urls import fingerprint

Stop = Literal["answered", "max_pages", "deadline", "exhausted"]
Content = TypeVar("Content")

# Once there is an answer, running downloads get this long to finish.
_SECONDS_FOR_STRAGGLERS = 3
# A large index is slow to read, and small pages would use up the budget before its links are known.
_SECONDS_IN_ORDER = 5
# Links are compared with the query by the embedding model in rounds, during which no new request starts.
_RERANK_ROUNDS, _LINKS_A_ROUND = 8, 250
_NOT_WORDS = re.compile(r"\.\w{1,5}$|[\W_]+")
# A page with more text than this is content, even with a sign-in form in it.
_MAX_SIGN_IN_CHARS = 1000
_SITEMAP_TEXT = re.compile(r"<(?:\w+:)?(?:urlset|sitemapindex)[\s>]")
# A link that the folder keeps out is worth a warning when its words make this share of the query.
_RELEVANT_LINK = 0.14


@dataclass
class Visit(Generic[Content]):
    """A page with its content, one that failed with its error, or a copy or an asset with neither."""

    url: str
    content: Content | None = None
    error: PortsideError | None = None
    # Its fingerprints.
    keys: list[str] = field(default_factory=list)
    analysis: PageAnalysis = field(default_factory=PageAnalysis)
    # Those of its links that were not known.
    new_entries: list[FrontierEntry] = field(default_factory=list)
    item: Item | None = None
    # The server confirmed what the pipeline has stored.
    is_unchanged: bool = False


class StoredPage(NamedTuple):
    """What an earlier crawl kept of a page, for a conditional request."""

    validators: Mapping[str, str]
    keys: Sequence[str] = ()
    links: Sequence[str] = ()
    indexes: Sequence[str] = ()


class Pipeline(Generic[Content]):
    """Receives the pages."""

    async def open(self, plan: Plan) -> None:
        """Before the first page, once the start has settled the plan."""

    def processor(self, url: str) -> Callable[[Document], Content]:
        """It runs in a worker, and gives the page in the form that is kept."""
        raise NotImplementedError

    async def keep(self, visit: Visit[Content]) -> None:
        raise NotImplementedError

    async def stored(self, url: str) -> StoredPage | None:
        """With None, a recent fetch may be reused."""
        return None

    async def is_answered(self) -> bool:
        return False

    async def reason_to_stop(self) -> Stop | None:
        return None


class _Download(NamedTuple):
    entry: FrontierEntry
    task: asyncio.Task[Visit[Any]]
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
        self._has_password = bool(start and start.userinfo)
        self._skipped: dict[SkipReason, str] = {}
        self._outside_folder: dict[int, str] = {}
        self._long_wait = ""
        self._rerank_rounds = _RERANK_ROUNDS if call.settings.semantic.model else 0
        self.fetched = 0
        # The URLs that gave a sign-in page.
        self.walled: list[str] = []

    def seconds_left(self) -> float:
        return self._call.seconds_left()

    async def open_start(self, pipeline: Pipeline[Any] | None = None) -> Item | StoredPage | None:
        """The start page, which settles the scope. None if it is a sitemap, or if the frontier has a start already."""
        await self._set_start(self.plan.start)
        if self.frontier.closed or self.frontier or self.plan.starts_at_sitemap:
            return None
        stored = await pipeline.stored(self.plan.start) if pipeline else None
        try:
            item = await self.downloader.page(self.plan.start, validators=stored and stored.validators)
        except NotModified:
            assert stored
            await self._set_start(self.plan.start, indexes=tuple(stored.indexes))
            return stored
        document, asked = item.document, self.plan.start
        is_sitemap = "html" not in item.response.content_type and bool(_SITEMAP_TEXT.search(document.text, 0, 2000))
        start = canonicalize(item.response.url, "") or asked
        if _is_sign_in_page(item, asked) and is_sign_in_url(start, ""):
            raise _wall(start)
        await self._set_start(start, indexes=document.metadata.indexes, is_sitemap=is_sitemap)
        return None if is_sitemap and item.response.status_code < 400 else item

    async def begin(self, pipeline: Pipeline[Any]) -> None:
        """If the start page fails, so does the crawl."""
        entry, start = FrontierEntry(self.plan.start), await self.open_start(pipeline)
        if isinstance(start, Item):
            require_content(start)
        await pipeline.open(self.plan)
        if isinstance(start, Item):
            await self._accept(entry, await self._process(entry, start, pipeline), pipeline)
        elif start:
            await self._accept(entry, self._unchanged(entry, start), pipeline)

    async def run(self, pipeline: Pipeline[Any], max_pages: int) -> Stop:
        """Crawls until `max_pages` are fetched in all, or there is another reason to stop."""
        running: list[_Download] = []
        deadline, stop = self._call.deadline, None
        in_order_for = _SECONDS_IN_ORDER if self.frontier.weights else 0
        try:
            while True:
                if not stop and (stop := await self._reason_to_stop(pipeline)) == "answered":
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
                    await self._accept(done.entry, done.task.result(), pipeline)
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
            for reason in (SkipReason.ROBOTS, SkipReason.NOFOLLOW, SkipReason.ACTION)
            if reason in self._skipped
        ]
        scope = "include and exclude" if self.plan.include or self.plan.exclude else f"the folder {self.plan.folder}"
        advice = 'Start higher up, or give include, such as ["/*"].'
        # Unweighted, since on a small site the link itself makes its words look common.
        coverage = IdfWeights(terms).coverage if (terms := self.plan.query_terms()) else float
        best = max(self._outside_folder, key=coverage, default=0)
        if coverage(best) >= _RELEVANT_LINK:
            notes.append(
                f"Keeping to {scope} left out links that match, such as {self._outside_folder[best]}. {advice}"
            )
        elif (
            self.fetched <= 1
            and not self.frontier
            and self.plan.max_depth != 0
            and (outside := self._skipped.get(SkipReason.OUTSIDE))
        ):
            notes.append(f"Keeping to {scope} on this host left no link to follow, such as {outside}. {advice}")
        elif self.plan.starts_at_listing and (outside := self._skipped.get(SkipReason.OUTSIDE)):
            notes.append(f"Not read, as {SkipReason.OUTSIDE.value}: {outside}, and any others like it.")
        if self.walled:
            notes.append(
                f"{len(self.walled):,} pages were not read, as the site asks to sign in. The first is {self.walled[0]}."
            )
        if self.frontier.is_overfull:
            notes.append(f"The site has more than the {MAX_KNOWN:,} unread pages that a crawl keeps track of.")
        return [*notes, self._long_wait] if self._long_wait else notes

    async def list_start_links(self) -> None:
        """For a map: the start page and its links become known, and stay unread."""
        if isinstance(start := await self.open_start(), Item) and start.response.status_code < 400:
            self.frontier.add([FrontierEntry(self.plan.start, title_of(start.document))])
            self.add_links(await self._call.workers.run(analyze_page, start.document, self.plan), depth=1)

    def add_links(self, analysis: PageAnalysis, depth: int) -> list[FrontierEntry]:
        """Returns the pages that were not known."""
        if self.plan.max_depth is not None and depth > self.plan.max_depth:
            return []
        self._skipped = analysis.skipped | self._skipped
        self._outside_folder = analysis.outside_folder | self._outside_folder
        self.frontier.close(analysis.actions)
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

    async def _reason_to_stop(self, pipeline: Pipeline[Any]) -> Stop | None:
        return "deadline" if self._long_wait or not self._call.seconds_left() else await pipeline.reason_to_stop()

    async def _set_start(self, start: str, **facts: object) -> None:
        is_signed_in = bool(self._has_password or self._call.session or self._call.credentials.at(start))
        rules = await self.downloader.rules_for(parse_url(start))
        self.plan = self.plan.model_copy(
            update={"start": start, "robots": rules, "is_signed_in": is_signed_in, **facts}
        )

    async def _visit(self, entry: FrontierEntry, pipeline: Pipeline[Content]) -> Visit[Content]:
        claimed = {entry.key, entry.key.partition("#")[0]}

        def check_redirect(address: str, *, is_final: bool = False) -> None:
            url = canonicalize(address, "") or address
            # A sign-in page must be seen to be told from a page, and a stored login can then sign in again.
            if fingerprint(url) in claimed or (not is_final and self.plan.on_site(url) and is_sign_in_url(url, "")):
                return
            if reason := self.plan.reason_to_skip(url):
                raise (
                    _wall(url)
                    if is_sign_in_url(url, "")
                    else NotAllowedError(f"It was not followed, as {reason.value}.")
                )
            if fingerprint(url) in self.frontier.closed:
                raise _AlreadyReadError(fingerprint(url))
            claimed.add(fingerprint(url))

        visit: Visit[Content] = Visit(entry.url, keys=[entry.key])
        stored = await pipeline.stored(entry.url)
        try:
            item = await self.downloader.page(entry.url, check_redirect, stored and stored.validators)
            if _is_sign_in_page(item, entry.url):
                raise _wall(item.response.url)
            check_redirect(item.response.url or entry.url, is_final=True)
            require_content(item)
            return await self._process(entry, item, pipeline)
        except NotModified:
            assert stored
            return self._unchanged(entry, stored)
        except LongWaitError:
            raise
        except _AlreadyReadError as read:
            visit.keys.append(str(read))
        except AssetError:
            pass
        except PortsideError as error:
            error.args = (self._call.scrub(str(error)),)
            visit.error = error.with_traceback(None)
        return visit

    async def _process(self, entry: FrontierEntry, item: Item, pipeline: Pipeline[Content]) -> Visit[Content]:
        url = canonicalize(item.document.metadata.url, "") or entry.url
        document = item.document.with_metadata(url=url)
        content, analysis, keys = await self._call.workers.run(
            _process_page, document, self.plan, pipeline.processor(url)
        )
        return Visit(url, content, keys=list(dict.fromkeys([*keys, entry.key])), analysis=analysis, item=item)

    def _unchanged(self, entry: FrontierEntry, stored: StoredPage) -> Visit[Any]:
        unknown = (Outlink(url, "") for url in stored.links if not self.frontier.knows(url))
        analysis = analyze_links(unknown, entry.url, self.plan, None)
        return Visit(entry.url, keys=[*stored.keys, entry.key], analysis=analysis, is_unchanged=True)

    async def _accept(self, entry: FrontierEntry, visit: Visit[Content], pipeline: Pipeline[Content]) -> None:
        self.fetched += 1
        if not self.frontier.read.isdisjoint(visit.keys):
            visit.content, visit.is_unchanged = None, False
        elif visit.content is not None or visit.is_unchanged:
            self.frontier.read.update(visit.keys)
        if isinstance(visit.error, ProviderAuthError):
            self.walled.append(visit.url)
        self.frontier.close(visit.keys)
        visit.new_entries = self.add_links(visit.analysis, entry.depth + 1)
        await pipeline.keep(visit)


def _is_sign_in_page(item: Item, asked: str) -> bool:
    """Whoever asks for the sign-in page gets it. A stored login's site is also judged when it is fetched."""
    document, is_moved = item.document, fingerprint(item.response.url) != fingerprint(asked)
    if is_sign_in_url(asked, ""):
        return False
    is_short = len(document.text) <= _MAX_SIGN_IN_CHARS
    signs = (is_short, document.metadata.asks_password, is_moved and is_sign_in_url(item.response.url, ""))
    return item.response.status_code == HTTPStatus.UNAUTHORIZED or sum(signs) >= 2


def _wall(url: str) -> ProviderAuthError:
    return ProviderAuthError(
        f"The site asks to sign in, at {url.partition('?')[0][:200]}. Store a login for it, or sign in again."
    )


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
    document: Document, plan: Plan, process: Callable[[Document], Content]
) -> tuple[Content, PageAnalysis, list[str]]:
    keys = page_fingerprints(document.metadata.url, document.metadata.canonical_url, document.text)
    return process(document), analyze_page(document, plan), keys
