"""The loop of a crawl: take the likeliest pages, read a few at once, and add their links to what is known."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Literal, Protocol

from httpx2 import URL

from portside.api.document import Document
from portside.api.errors import NotAllowedError, PortsideError
from portside.call.call import Call
from portside.crawl.addresses import absolute, identity, names_of
from portside.crawl.frontier import MAX_KNOWN, Frontier, Lead
from portside.crawl.hosts import MOST_AT_ONCE, LongWaitError
from portside.crawl.merit import Evidence
from portside.crawl.plan import Plan, Skip
from portside.crawl.sections import title_of
from portside.crawl.site import Site
from portside.crawl.study import Study, study_page
from portside.fetch.usable import require_content
from portside.net.urls import parse_url
from portside.settings.secrets import scrub

Stop = Literal["answered", "max_pages", "deadline", "exhausted"]

# Once there is an answer, the pages on their way get this long.
_SECONDS_FOR_STRAGGLERS = 3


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


class _AlreadyReadError(PortsideError):
    """A redirect leads to a page that the crawl has."""


class Walk:
    def __init__(self, call: Call, plan: Plan, frontier: Frontier, start: URL | None = None) -> None:
        """`start` is the URL as it was given, where that may hold a password."""
        self.plan, self.frontier = plan, frontier
        self.site = Site(call, start or parse_url(plan.start), plan.backend)
        if plan.robots is not None:
            self.site.robots[plan.origin] = plan.robots
        self._call = call
        self._skipped: dict[Skip, str] = {}
        self._long_wait = ""
        self.fetched = 0

    async def run(self, keeper: Keeper, max_pages: int) -> Stop:
        """A start page that fails is an error. Any other failure is one visit's."""
        running: dict[asyncio.Task[tuple[Visit, Study]], Lead] = {}
        deadline, stop = self._call.deadline, None
        if self.frontier.read:
            await self._settle(self.plan.start)
        else:
            await self._begin(keeper)
        try:
            while True:
                if not stop and (stop := "deadline" if self._long_wait else keeper.has_enough()) == "answered":
                    deadline = min(deadline, time.monotonic() + _SECONDS_FOR_STRAGGLERS)
                while not stop and self.frontier and len(running) < min(MOST_AT_ONCE, max_pages - self.fetched):
                    lead = self.frontier.take()
                    running[asyncio.create_task(self._visit(lead, keeper))] = lead
                if not running:
                    break
                known = self.fetched + len(running) + len(self.frontier)
                self._call.progress(
                    f"{self.fetched:,} of {known:,} known pages read", self.fetched, min(known, max_pages)
                )
                seconds = min(deadline - time.monotonic(), 2**31)
                done, _ = await asyncio.wait(running, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
                for task in [task for task in running if task in done]:
                    lead = running.pop(task)
                    try:
                        self._accept(lead, *task.result(), keeper)
                    except LongWaitError as error:
                        self._long_wait = str(error)
                        self.frontier.put_back(lead)
                if time.monotonic() >= deadline or not done:
                    stop = stop or "deadline"
                    break
        finally:
            for task, lead in reversed(running.items()):
                task.cancel()
                self.frontier.put_back(lead)
            await asyncio.gather(*running, return_exceptions=True)
        return stop or "max_pages" if self.frontier else "exhausted"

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
            lead.parent = weights.worth(study.evidence.in_title) if weights else 0
        return self.frontier.add(study.leads)

    async def _read_start(self) -> Document:
        """The scope depends on where its redirects end."""
        document = await self.site.page(self.plan.start)
        await self._settle(absolute(document.final_url, "") or self.plan.start)
        return document

    async def _settle(self, start: str) -> None:
        self.plan = self.plan.model_copy(update={"start": start, "robots": await self.site.rules_for(parse_url(start))})

    async def _begin(self, keeper: Keeper) -> None:
        lead = Lead(self.plan.start)
        document = await self._read_start()
        require_content(document)
        self._accept(lead, *await self._study(lead, document, keeper), keeper)

    async def _visit(self, lead: Lead, keeper: Keeper) -> tuple[Visit, Study]:
        claimed = {lead.key}

        def check_redirect(address: str) -> None:
            url = absolute(address, "") or address
            if identity(url) not in claimed:
                if reason := self.plan.reason_to_skip(url):
                    raise NotAllowedError(f"It was not followed, as {reason.value}.")
                if identity(url) in self.frontier.closed:
                    raise _AlreadyReadError(identity(url))
                claimed.add(identity(url))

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
        visit.new_leads, visit.actions = self.learn(study, lead.depth + 1), list(study.actions)
        keeper.keep(visit)


def _digest(document: Document, plan: Plan, shape: Callable[[Document], Document]) -> tuple[Document, Study, list[str]]:
    canonical = document.canonical_url if plan.follow == "links" else None
    return shape(document), study_page(document, plan), names_of(document.final_url, canonical, document.text)
