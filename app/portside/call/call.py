"""The one object that a tool, and everything below it, is handed."""

import hashlib
import json
import re
import time
from collections.abc import Awaitable, Callable, Collection, Mapping
from contextlib import AbstractAsyncContextManager, suppress
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Protocol, Self

import httpx2
from httpx2 import URL
from pydantic import SecretStr

from portside.api.entries import Attempt
from portside.api.errors import DisabledError, InvalidUrlError, NotAllowedError
from portside.call.conversion import convert_in_workers
from portside.call.shared import Shared
from portside.convert.input import ConvertInput, Ocr
from portside.document import edit
from portside.document.model import Document
from portside.logins.credentials import Credentials
from portside.logins.masking import PREFIX_CHARS, Masker, Value
from portside.net.client import SAFE_METHODS, Request, Send, open_url
from portside.net.cookies import CookieJar
from portside.net.guard import Guard
from portside.net.network import Network
from portside.net.reply import Reply
from portside.net.response import Response
from portside.net.urls import parse_url
from portside.settings import Settings
from portside.settings.secrets import scrub
from portside.store.fleet_store import FleetStore
from portside.store.item import LIBRARY_ID, Item, Key, Provenance
from portside.store.memory import MemoryStore
from portside.workers.pool import SLOW_SIZE, Workers

# The share of the time left after which a long document stops, so that the part that is done gets back in time.
_CONVERSION_SHARE = 0.8
_MAX_MASKED_INLINE = 50_000

Reading = Literal["start", "search", "pages"]


class Progress(Protocol):
    def __call__(self, message: str, done: int | None = None, total: int | None = None) -> None: ...


def no_progress(message: str, done: int | None = None, total: int | None = None) -> None:
    pass


def switched_off_message(tool: str) -> str:
    return f'The {tool} tool is switched off. To use it, remove "{tool}" from server.disabled_tools.'


def why_browse_is_off(settings: Settings, disabled: Collection[str]) -> str | None:
    """It can do all that fetch and http_request can. Its sessions and the stored passwords are off with it."""
    if tool := next((name for name in ("browse", "fetch", "http_request") if name in disabled), None):
        return switched_off_message(tool)
    if "POST" not in settings.http.methods:
        return 'The browse tool sends forms, so it is off. To use it, add "POST" to http.methods.'
    return None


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
    # The Accept header of a direct request. By default it suits the format.
    accept: str = ""
    # The URL whose guard applies, if a page or a sitemap led here.
    start: URL | None = None
    # Keep only so much of the body, and do not store it.
    max_bytes: int | None = None
    # Some bot filters never answer. After this long the next step is tried.
    header_timeout_s: float | None = None
    # The headers of a conditional request, and the URL that gave them if `url` redirected there.
    validators: Mapping[str, str] = field(default_factory=dict)
    validated_url: str = ""
    # Those of the page that led here.
    cookies: CookieJar | None = None
    fresh: bool = False
    # How many pages of its list to read, for rows.
    max_pages: int = 1
    # Read the Wayback Machine's copy.
    archived: bool = False
    # How the text will be read. For more than its start, a site's reader gives a paper in place of its abstract.
    reading: Reading = "start"
    # For a crawl: the token that a direct request adds to its User-Agent, and a check that may raise before the body.
    robot: str = ""
    check_headers: Callable[[Response], None] | None = None

    @property
    def wants_markdown(self) -> bool:
        """A site's own Markdown holds its main content alone."""
        return (self.format, self.scope) == ("markdown", "main") and "accept" not in self.headers

    @property
    def request_identity(self) -> tuple[object, ...]:
        return str(self.url), self.headers, str(self.start), self.max_bytes


@dataclass
class Effect:
    """A call's side effects, which the caller must learn even if the call then fails."""

    # Fields of the entry.
    fields: dict[str, object] = field(default_factory=dict)
    # It replaces the advice to try again.
    notice: str = ""


@dataclass(kw_only=True, eq=False)
class Call:
    settings: Settings
    shared: Shared
    # The `time.monotonic()` at which the call is cancelled.
    deadline: float
    progress: Progress = no_progress
    # Gets each text that the reply is of, so that the console can show it with its structure.
    on_read: Callable[[Item], None] | None = None
    disabled_tools: Collection[str] = ()
    # The command line has no later call to page with, so it takes the whole text.
    whole_text: bool = False
    # A person asks, on the command line or in the console. Any other caller may be a model.
    by_person: bool = False
    # A model reads the reply, over MCP.
    for_model: bool = False
    # Off for the console's own calls, which are not listed and leave the engines' states alone.
    is_on_record: bool = True
    # The caller takes a slot of the HostLimiter for each request, so a download neither waits nor retries.
    holds_slots: bool = False
    # Sees each URL that `open` asks for, redirects too, and may refuse it. A crawl keeps to robots.txt by this.
    before_request: Callable[[URL], Awaitable[Any]] | None = None
    # In a crawl, what a site reader's requests must pass. They are no further pages, so its scope does not apply.
    check_robots: Callable[[URL], Awaitable[Any]] | None = None
    # The id of the browser session that it reads as, and whether it reads that session's page as it stands.
    session: str | None = None
    in_place: bool = False
    # Adds that session's cookies and guard to each hop of `open`.
    wrap_send: Callable[[Send], Send] | None = None
    # The logins whose origins its browser session has asked. Those of direct requests follow from `provenance`.
    touched_logins: set[str] = field(default_factory=set)
    # The backends or engines that were tried, and the warnings so far. Both reach the entry even if the call fails.
    attempts: list[Attempt] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    effect: Effect = field(default_factory=Effect)
    provenance: Provenance = field(default_factory=Provenance)

    @property
    def network(self) -> Network:
        return self.shared.network

    @property
    def workers(self) -> Workers:
        return self.shared.workers

    @property
    def texts(self) -> MemoryStore | FleetStore:
        if not (fleet := self.shared.fleet):
            return self.shared.texts
        return FleetStore(fleet, self.shared.texts, self.network, self.settings, self.provenance, self.deadline)

    @property
    def is_personal(self) -> bool:
        return bool(self.session or self.provenance.is_personal or self._touched())

    @property
    def credentials(self) -> Credentials:
        # Whoever switched browse off has closed the one way by which a password was ever sent.
        is_closed = why_browse_is_off(self.settings, self.disabled_tools)
        return Credentials(self.settings.logins, self.shared.sign_ins, may_send_passwords=not is_closed)

    @property
    def masker(self) -> Masker:
        """For the logins whose origins the call has touched. Any other site's text stays as it is."""
        return self.credentials.masker(self._touched())

    @property
    def ocr(self) -> Ocr:
        return Ocr(self.settings.ocr.enabled, self.settings.ocr.languages, self.shared.initial.ocr.executable)

    async def stored(self, cache_id: str) -> Item:
        """A text of the cache, or a page of the library. Raises CacheMissError."""
        if cache_id.startswith(LIBRARY_ID):
            return await self.shared.library_page(self, cache_id)
        return await self.texts.get(cache_id)

    async def keep(self, item: Item, *, handed_out: bool) -> None:
        """For a text that the reply is of. `handed_out` says that the reply has its id."""
        if self.on_read:
            self.on_read(item)
        await self.texts.keep(item, handed_out=handed_out)

    def seconds_left(self) -> float:
        return max(self.deadline - time.monotonic(), 0)

    def step(self, seconds: float) -> Self:
        """The same call with a nearer deadline, for a part of its work. Whoever runs that part enforces it."""
        return replace(self, deadline=min(self.deadline, time.monotonic() + seconds))

    def scrub(self, message: str) -> str:
        """For errors and logs, in which every secret is masked."""
        return self.credentials.masker(self.settings.logins).mask(scrub(message, self.settings))

    def require(self, tool: str) -> None:
        if tool in self.disabled_tools:
            raise DisabledError(switched_off_message(tool))

    async def guard_for(self, start: URL) -> Guard:
        guard = await self.network.guard_for(start, self.settings.network)
        self.provenance.add(start)
        return guard

    def open(self, request: Request, guard: Guard, send: Send | None = None) -> AbstractAsyncContextManager[Reply]:
        async def send_hop(hop: httpx2.Request, guard: Guard) -> httpx2.Response:
            if self.before_request:
                await self.before_request(hop.url)
            # A provider gets no login, whatever its origin.
            if guard.endpoint:
                return await (send or self.network.send)(hop, guard)
            self.provenance.add(hop.url)
            if any(name in hop.headers for name in ("range", "request-range")) and self._touched():
                raise NotAllowedError(
                    "A part of a reply from a login's site cannot be checked for secrets. Leave out the Range header, "
                    "and read a part with offset and limit."
                )
            return await self.credentials.send(hop, guard, send_and_record, in_session=bool(self.session))

        async def send_and_record(hop: httpx2.Request, guard: Guard) -> httpx2.Response:
            try:
                return await (send or self.network.send)(hop, guard)
            finally:
                # Even a write that failed on its way back may have taken effect.
                if hop.method not in SAFE_METHODS:
                    self.provenance.is_private = True
                    await self.shared.freshness.record_write(hop.url)

        sending = self.wrap_send(send_hop) if self.wrap_send else send_hop
        return open_url(self.network, self.settings.network, request, guard, sending)

    def cache_key(self, *request: object) -> Key:
        """With the settings, so that no call reuses what its own guard would refuse, the session and the sign-ins."""
        return Key(
            _digest((request, self.session)), _digest((self.settings.model_dump(), self.credentials.sign_in_ids()))
        )

    async def mask(self, value: Value, size: int) -> Value:
        """`size` is about the number of its characters. A long text goes to a worker, so that other calls go on."""
        if (masker := self.masker) and size > _MAX_MASKED_INLINE:
            return await self.workers.run(masker.mask, value, slow=size > SLOW_SIZE)
        return masker.mask(value)

    async def new_item(self, document: Document, response: Response, state: str = "") -> Item:
        """Secrets are masked before a text is stored, since a slice could split one and a query could spell it out."""
        if self.masker and document.notices.cut:
            # The cut may have gone through a secret, whose start would not be recognised.
            end, last_word = len(document.text), re.split(r"\s", document.text[-PREFIX_CHARS:])[-1]
            document = edit.splice(document, [(end - len(last_word), end, "")])
        document = await self.mask(document, len(document.text))
        await self._check_not_misread(document, response)
        document = edit.truncate(document, self.shared.initial.cache.max_chars, "cache.max_chars")
        url, state = await self.mask((response.url, state), len(state))
        response = replace(response.without_body(), url=url, is_personal=response.is_personal or self.is_personal)
        used_browser = "browser" in (response.engine, *(attempt.engine for attempt in self.attempts))
        provenance = Provenance({}, used_browser, response.is_personal, response.cache_policy.is_private)
        provenance.include(self.provenance)
        if self.shared.fleet:
            with suppress(InvalidUrlError):
                provenance.add(parse_url(url))
        self.provenance.include(provenance)
        return Item(document, response, state, provenance)

    async def convert(self, target: Target, response: Response) -> Document:
        body = response.body
        self.progress("Converting")
        source = ConvertInput(
            body=body,
            content_type=response.body_type,
            url=response.url,
            status_code=response.status_code,
            sets_cookie="set-cookie" in response.headers,
            format=target.format,
            scope=target.scope,
            max_chars=self.settings.fetch.max_chars,
            deadline=time.time() + self.seconds_left() * _CONVERSION_SHARE,
            ocr=self.ocr,
            pages=target.pages,
            may_skip_pages=not (response.is_personal or target.headers or target.url.userinfo or self.session),
        )
        return await convert_in_workers(source, self.workers)

    async def _check_not_misread(self, document: Document, response: Response) -> None:
        """Text recognition may get a few letters of a secret wrong, and masking then misses the rest."""
        may_be_scan = document.notices.uncertainty and "html" not in response.content_type.lower()
        if may_be_scan and self.masker.secrets and await self.workers.run(self.masker.finds_misread, document.text):
            raise NotAllowedError(
                "The picture or scan seems to show a secret of a stored login, so its text is withheld."
            )

    def _touched(self) -> set[str]:
        origins = self.provenance.origins if self.settings.logins else ()
        return self.touched_logins.union(*map(self.credentials.at, origins))


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=SecretStr.get_secret_value).encode()).hexdigest()
