"""The one object that a tool, and everything below it, is handed."""

import time
from collections.abc import Awaitable, Callable, Collection, Mapping
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field, replace
from typing import Literal, Protocol, Self

import httpx2
from httpx2 import URL

from portside.api.entries import Attempt
from portside.api.errors import DisabledError
from portside.call.shared import Shared
from portside.convert.formats import convert
from portside.convert.input import ConvertInput, Ocr
from portside.convert.sniff import document_format
from portside.document.model import Document
from portside.net.client import Request, Send, open_url
from portside.net.guard import Guard
from portside.net.logins import sign
from portside.net.network import Network
from portside.net.reply import Reply
from portside.settings import Settings
from portside.settings.secrets import without_logins
from portside.store.item import Store, Trail
from portside.workers.pool import SLOW_SIZE, Workers

# The share of the time left after which a long document stops, so that the part that is done gets back in time.
_CONVERSION_SHARE = 0.8


class Progress(Protocol):
    def __call__(self, message: str, done: int | None = None, total: int | None = None) -> None: ...


def no_progress(message: str, done: int | None = None, total: int | None = None) -> None:
    pass


def switched_off_message(tool: str) -> str:
    return f'The {tool} tool is switched off. To use it, remove "{tool}" from server.disabled_tools.'


@dataclass(frozen=True)
class Target:
    """What a backend is asked to read."""

    url: URL
    format: Literal["markdown", "raw"] = "markdown"
    scope: Literal["main", "page"] = "main"
    wait_for: str | None = None
    headers: Mapping[str, str] = field(default_factory=dict)
    # The pages that will be read. A scan's other pages are not worth their time.
    pages: tuple[range, ...] = ()


@dataclass
class Effect:
    """What a call has done out there, which the caller must learn even if the call then fails."""

    # Fields of the entry.
    fields: dict[str, object] = field(default_factory=dict)
    # It takes the place of the advice to try again.
    notice: str = ""


@dataclass(kw_only=True, eq=False)
class Call:
    settings: Settings
    shared: Shared
    # The `time.monotonic()` at which the call is cancelled.
    deadline: float
    progress: Progress = no_progress
    disabled_tools: Collection[str] = ()
    # The command line has no later call to page with, so it takes the whole text.
    whole_text: bool = False
    # A model reads the reply, over MCP.
    for_model: bool = False
    # Off for the console's own calls, which are not listed and leave the engines' states alone.
    is_on_record: bool = True
    # The caller takes a slot of the HostLimiter for each request, so a download neither waits nor retries.
    holds_slots: bool = False
    # Sees each URL that `open` asks for, redirects too, and may refuse it. A crawl keeps to robots.txt by this.
    before_request: Callable[[URL], Awaitable[None]] | None = None
    # The id of the browser session that it reads as, and whether it reads that session's page as it stands.
    session: str | None = None
    in_place: bool = False
    # Adds that session's cookies and guard to each hop of `open`.
    wrap_send: Callable[[Send], Send] | None = None
    # The logins whose headers it has sent.
    logins_used: set[str] = field(default_factory=set)
    # The backends or engines that were tried, and the warnings so far. Both reach the entry even if the call fails.
    attempts: list[Attempt] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    effect: Effect = field(default_factory=Effect)
    trail: Trail = field(default_factory=Trail)

    @property
    def network(self) -> Network:
        return self.shared.network

    @property
    def workers(self) -> Workers:
        return self.shared.workers

    @property
    def texts(self) -> Store:
        if not self.shared.fleet:
            return self.shared.texts
        from portside.call.fleet_texts import FleetTexts

        return FleetTexts(self, self.shared.fleet)

    @property
    def ocr(self) -> Ocr:
        return Ocr(self.settings.ocr.enabled, self.settings.ocr.languages, self.shared.initial.ocr.executable)

    def seconds_left(self) -> float:
        return max(self.deadline - time.monotonic(), 0)

    def step(self, seconds: float) -> Self:
        """The same call with a nearer deadline, for a part of its work. Whoever runs that part enforces it."""
        return replace(self, deadline=min(self.deadline, time.monotonic() + seconds))

    def require(self, tool: str) -> None:
        if tool in self.disabled_tools:
            raise DisabledError(switched_off_message(tool))

    async def guard_for(self, start: URL) -> Guard:
        guard = await self.network.guard_for(start, self.settings.network)
        self.trail.visit(start)
        return guard

    def open(self, request: Request, guard: Guard, send: Send | None = None) -> AbstractAsyncContextManager[Reply]:
        async def send_hop(hop: httpx2.Request, guard: Guard) -> httpx2.Response:
            if self.before_request:
                await self.before_request(hop.url)
            # A provider gets no login, whatever its origin.
            if not guard.endpoint:
                self.trail.visit(hop.url)
                self.logins_used.update(sign(hop, self.settings.logins))
            return await (send or self.network.send)(hop, guard)

        sending = self.wrap_send(send_hop) if self.wrap_send else send_hop
        return open_url(self.network, self.settings.network, request, guard, sending)

    def fit_to_store(self, document: Document) -> Document:
        """Secrets go before a text is stored, since a slice could split one and a query could spell it out."""
        is_personal = document.is_personal or bool(self.session or self.logins_used)
        return replace(without_logins(document, self.settings), is_personal=is_personal)

    async def convert(self, target: Target, body: bytes, content_type: str, url: str, status_code: int) -> Document:
        self.progress("Converting")
        source = ConvertInput(
            body=body,
            content_type=content_type,
            url=url,
            status_code=status_code,
            format=target.format,
            scope=target.scope,
            max_chars=self.settings.fetch.max_chars,
            deadline=time.time() + self.seconds_left() * _CONVERSION_SHARE,
            ocr=self.ocr,
            pages=target.pages,
        )
        return await self.workers.run(convert, source, slow=bool(document_format(body)) or len(body) > SLOW_SIZE)
