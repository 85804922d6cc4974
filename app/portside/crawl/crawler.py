"""The loop of a crawl: take the likeliest pages, read a few at once, and add their links to what is known."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, Protocol

from httpx2 import URL

from portside.api.errors import NotAllowedError, PortsideError
from portside.call.call import Call
from portside.call.limiter import CONCURRENCY, LongWaitError
from portside.crawl.analysis import Study, study_page
from portside.crawl.downloader import Site
from portside.crawl.dupefilter import absolute, names_of
from portside.crawl.frontier import MAX_KNOWN, Frontier
from portside.crawl.leads import Lead
from portside.crawl.meaning import Meanings
from portside.crawl.scope import Plan, Skip
from portside.crawl.scoring import Evidence
from portside.crawl.sections import title_of
from portside.document.model import Document
from portside.fetch.usable import require_content
from portside.net.urls import parse_url
from portside.settings.secrets import scrub
from portside.urls import fingerprint

Stop = Literal["answered", "max_pages", "deadline", "exhausted"]

# Once there is an answer, the pages on their way get this long.
_SECONDS_FOR_STRAGGLERS = 3
# A large index is slow to read, and small pages would use up the budget before its links are known.
_SECONDS_IN_ORDER = 5


@dataclass
class Visit:
    """A page with its document, one that failed with its error, or a copy with neither."""

    url: str
    document: Document | None = None
    error: str | None = None
    # The identities under which it is known.
    names: list[str] = field(default_factory=list)
    new_leads: list[Lead] = field(default_factory=list)
    evidence: Evidence = field(default_factory=Evidence)
    actions: list[str] = field(default_factory=list)


class Keeper(Protocol):
    """What becomes of the pages."""

    @property
    def shape(self) -> Callable[[Document], Document]:
        """A function for a worker, that gives the page as it is to be kept."""

    def keep(self, visit: Visit) -> None: ...

    def has_enough(self) -> Stop | None: ...


class _Reading(NamedTuple):
    lead: Lead
    task: asyncio.Task[tuple[Visit, Study]]
    # Until then, no later page may overtake it.
    awaited_until: float


class _AlreadyReadError(PortsideError):
    """A redirect leads to a page that the crawl has."""


class Crawler:
    def __init__(self, call: Call, plan: Plan, frontier: Frontier, start: URL | None = None) -> None:
        """`start` is the URL as it was given, where that may hold a password."""
        self.plan, self.frontier = plan, frontier
        self.site = Site(call, start or parse_url(plan.start), plan.backend)
        if plan.robots is not None:
            self.site.robots[plan.origin] = plan.robots
        self._call = call
        self._skipped: dict[Skip, str] = {}
        self._long_wait = ""
        self.meanings = Meanings(call)
        self.fetched = 0

    async def begin(self, keeper: Keeper) -> None:
        """Reads the start page, unless an earlier crawl has. If that page fails, so does the crawl."""
        if self.frontier.read:
            await self._settle(self.plan.start)
            return
        lead = Lead(self.plan.start)
        document = await self._read_start()
        require_content(document)
        self._accept(lead, *await self._study(lead, document, keeper), keeper)

    async def run(self, keeper: Keeper, max_pages: int) -> Stop:
        """Until so many pages are fetched in all, or there is another reason to stop."""
        running: list[_Reading] = []
        deadline, stop = self._call.deadline, None
        patience = _SECONDS_IN_ORDER if self.frontier.weights else 0
        try:
            while True:
                if not stop and (stop := self._reason_to_stop(keeper)) == "answered":
                    deadline = min(deadline, time.monotonic() + _SECONDS_FOR_STRAGGLERS)
                if not stop and self.fetched + len(running) < max_pages:
                    await self.meanings.compare(self.plan, self.frontier)
                while not stop and self.frontier and len(running) < min(CONCURRENCY, max_pages - self.fetched):
                    lead = self.frontier.take()
                    task = asyncio.create_task(self._visit(lead, keeper))
                    running.append(_Reading(lead, task, time.monotonic() + patience))
                known = self.fetched + len(running) + len(self.frontier)
                self._call.progress(
                    f"{self.fetched:,} of {known:,} known pages read", self.fetched, min(known, max_pages)
                )
                if not (done := await _next_done(running, deadline)):
                    break
                running.remove(done)
                try:
                    self._accept(done.lead, *done.task.result(), keeper)
                except LongWaitError as error:
                    self._long_wait = str(error)
                    self.frontier.put_back(done.lead)
        finally:
            for reading in reversed(running):
                reading.task.cancel()
                self.frontier.put_back(reading.lead)
            await asyncio.gather(*(reading.task for reading in running), return_exceptions=True)
        if not self.frontier:
            return "exhausted"
        return stop or ("deadline" if running else "max_pages")

    def warnings(self) -> list[str]:
        """What was left out, beyond what any crawl leaves out."""
        notes = [
            f"Not read, as {reason.value}: {self._skipped[reason]}, and any others like it."
            for reason in (Skip.ROBOTS, Skip.NOFOLLOW, Skip.ACTION, Skip.COPY)
            if reason in self._skipped
        ]
        if self.fetched == 1 and not self.frontier and (outside := self._skipped.get(Skip.OUTSIDE)):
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

    async def survey_start(self) -> None:
        """For a map: the start page and its links become known, and stay unread."""
        document = await self._read_start()
        if document.status_code < 400:
            self.frontier.add([Lead(self.plan.start, title_of(document))])
            self.learn(await self._call.workers.run(study_page, document, self.plan), depth=1)

    def learn(self, study: Study, depth: int) -> list[Lead]:
        """Returns the pages that were not known."""
        self._skipped = study.skipped | self._skipped
        self.frontier.close(study.actions)
        if weights := self.frontier.weights:
            weights.count(study.evidence.lines)
        for lead in study.leads:
            lead.depth = depth
        return self.frontier.add(study.leads)

    def _reason_to_stop(self, keeper: Keeper) -> Stop | None:
        return "deadline" if self._long_wait or not self._call.seconds_left() else keeper.has_enough()

    async def _read_start(self) -> Document:
        """The scope depends on where its redirects end."""
        document = await self.site.page(self.plan.start)
        await self._settle(absolute(document.final_url, "") or self.plan.start)
        return document

    async def _settle(self, start: str) -> None:
        self.plan = self.plan.model_copy(update={"start": start, "robots": await self.site.rules_for(parse_url(start))})

    async def _visit(self, lead: Lead, keeper: Keeper) -> tuple[Visit, Study]:
        claimed = {lead.key}

        def check_redirect(address: str) -> None:
            url = absolute(address, "") or address
            if fingerprint(url) not in claimed:
                if reason := self.plan.reason_to_skip(url):
                    raise NotAllowedError(f"It was not followed, as {reason.value}.")
                if fingerprint(url) in self.frontier.closed:
                    raise _AlreadyReadError(fingerprint(url))
                claimed.add(fingerprint(url))

        visit = Visit(lead.url, names=[lead.key])
        try:
            document = await self.site.page(lead.url, check_redirect)
            require_content(document)
            return await self._study(lead, document, keeper)
        except LongWaitError:
            raise
        except _AlreadyReadError as read:
            visit.names.append(str(read))
        except PortsideError as error:
            visit.error = scrub(str(error), self._call.settings)
        return visit, Study()

    async def _study(self, lead: Lead, document: Document, keeper: Keeper) -> tuple[Visit, Study]:
        url = absolute(document.final_url, "") or lead.url
        document = replace(document, final_url=url)
        shaped, study, names = await self._call.workers.run(_digest, document, self.plan, keeper.shape)
        return Visit(url, shaped, names=list(dict.fromkeys([*names, lead.key])), evidence=study.evidence), study

    def _accept(self, lead: Lead, visit: Visit, study: Study, keeper: Keeper) -> None:
        self.fetched += 1
        if visit.document and self.frontier.read.isdisjoint(visit.names):
            self.frontier.read.update(visit.names)
        elif visit.document:
            visit.document = None
            if visit.names[0] not in self.frontier.read:
                self._skipped.setdefault(Skip.COPY, visit.url)
        self.frontier.close(visit.names)
        visit.evidence.in_links, visit.evidence.is_history = lead.in_links, lead.is_history
        visit.new_leads, visit.actions = self.learn(study, lead.depth + 1), list(study.actions)
        keeper.keep(visit)


async def _next_done(running: list[_Reading], deadline: float) -> _Reading | None:
    """None if there is none by the deadline."""
    while running:
        now, until = time.monotonic(), deadline
        for reading in running:
            if reading.task.done():
                return reading
            if now < min(reading.awaited_until, deadline):
                until = min(reading.awaited_until, deadline)
                break
        if now >= deadline:
            break
        unfinished = [reading.task for reading in running if not reading.task.done()]
        await asyncio.wait(unfinished, timeout=min(until - now, 2**31), return_when=asyncio.FIRST_COMPLETED)
    return None


def _digest(document: Document, plan: Plan, shape: Callable[[Document], Document]) -> tuple[Document, Study, list[str]]:
    canonical = document.metadata.canonical_url if plan.follow == "links" else None
    return shape(document), study_page(document, plan), names_of(document.final_url, canonical, document.text)
