"""One call, from its request to its entry. Every edge comes through here, and every failure becomes an entry here."""

import asyncio
import logging
import math
import re
import time
import traceback
from collections import deque
from collections.abc import Mapping
from typing import Any, NamedTuple, Self

from pydantic import BaseModel, ConfigDict

from portside.api.entries import Attempt, Entry, Failure
from portside.api.errors import (
    AbortedError,
    BusyError,
    DisabledError,
    InvalidRequestError,
    InvalidUrlError,
    PortsideError,
    TimedOutError,
)
from portside.api.validation import suggest, validate
from portside.call.arguments import Args
from portside.call.call import Call
from portside.call.shared import Shared
from portside.call.tool import AnyTool
from portside.fetch.download import FileCache
from portside.net.network import Network
from portside.net.urls import parse_url
from portside.reading.embeddings import EmbeddingModel
from portside.runtime.open_files import calls_that_fit
from portside.settings import Settings
from portside.settings.layers import for_call
from portside.settings.secrets import scrub
from portside.settings.store import SettingsStore
from portside.store.item import Item
from portside.tools import TOOLS
from portside.workers.memory import release_memory

log = logging.getLogger(__name__)

CLEANUP_INTERVAL_S = 15.0
_IDLE_S = 2.0
_RETRY_ADVICE = re.compile(r"(?<=\.) [^.]*\b(?:try|call) again\b[^.]*\.$", re.IGNORECASE)


class CallRecord(NamedTuple):
    """All that is logged of a call. Paths and queries are left out, since they often carry secrets."""

    at: float
    tool: str
    host: str
    outcome: str
    elapsed_ms: int
    status_code: int = 0


class _InvokeBody(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)

    tool: str
    args: dict[str, Any] | None = None
    settings: dict[str, Any] | None = None


def parse_call(body: object, settings: Settings) -> tuple[AnyTool, Args, Settings]:
    """What `{tool, args, settings}` asks for. Raises InvalidRequestError, naming the field."""
    form = validate(_InvokeBody, body, "body")
    if form.tool not in TOOLS:
        raise InvalidRequestError(f'tool: "{form.tool[:50]}" is unknown. {suggest(form.tool, TOOLS)}')
    tool = TOOLS[form.tool]
    return tool, validate(tool.args, form.args or {}, "args"), for_call(settings, form.settings or {})


def envelope(entry: dict[str, Any], started: float) -> dict[str, Any]:
    return {"ok": entry["status"] != "unavailable", "results": [entry], "elapsedMs": _elapsed_ms(started)}


class Runtime(Shared):
    def __init__(self, settings_store: SettingsStore, network: Network) -> None:
        super().__init__(settings_store, network)
        self.recent: deque[CallRecord] = deque(maxlen=50)
        self.running: set[asyncio.Timeout] = set()
        self._call_slots = asyncio.Semaphore(calls_that_fit(self.initial.server.max_calls))
        self._closing = False
        self._cleanup_timer: asyncio.TimerHandle | None = None
        self._cleaned_state: object = None
        self._last_call_ended = 0.0
        self.sign_ins.prune()

    @classmethod
    def start(cls, store: SettingsStore, own_port: int | None = None) -> Self:
        return cls(store, Network(store.current().network, store.environ, own_port=own_port))

    def warm_up(self) -> None:
        """Preloads the embedding model, which takes longer to load than a query waits, and finds a cluster's nodes."""
        if model := self.initial.semantic.model:
            self.part(EmbeddingModel).start(model)
        if self.fleet:
            self.fleet.nodes.discover_soon()

    def accept(self, body: Mapping[str, Any]) -> tuple[AnyTool, Args, Settings]:
        """`parse_call` under the current settings. A refusal is listed among the calls."""
        try:
            return parse_call(body, self.settings_store.current())
        except InvalidRequestError as error:
            self.refused(body.get("tool"), error)
            raise

    def refused(self, tool: object, error: PortsideError) -> None:
        self._record(CallRecord(time.time(), str(tool) if str(tool) in TOOLS else "?", "", error.code, 0))

    async def invoke(self, tool: AnyTool, args: Args, settings: Settings, **fields: Any) -> Entry:
        """Runs a tool within its deadline, raising nothing but a cancellation. An edge may set `fields` of the Call."""
        started = time.monotonic()
        timeout_ms = getattr(args, "timeout_ms", None) or tool.default_timeout_ms(args, settings)
        fields.setdefault("disabled_tools", settings.server.disabled_tools)
        call = Call(settings=settings, shared=self, deadline=started + timeout_ms / 1000, **fields)
        self.sign_ins.prune()
        outcome, status_code = AbortedError.code, 0
        try:
            try:
                entry = await self._run(tool, args, call, timeout_ms)
            except Exception as error:
                entry = _failed(tool, args, call, error)
            entry.attempts = call.attempts or [Attempt(engine=entry.engine)]
            entry.warnings = call.warnings + entry.warnings
            outcome = entry.error.code if entry.error else entry.status
            status_code = getattr(entry, "status_code", 0)
            return _scrubbed(entry, call)
        finally:
            if call.is_on_record:
                self._record(
                    CallRecord(
                        time.time(), tool.name, call.scrub(_host(args)), outcome, _elapsed_ms(started), status_code
                    )
                )
            self._last_call_ended = time.monotonic()
            self._schedule_cleanup()

    async def text_by_id(self, cache_id: str) -> Item:
        """Reads a stored text outside any tool call."""
        return await Call(settings=self.settings_store.current(), shared=self, deadline=math.inf).stored(cache_id)

    async def library_page(self, call: Call, cache_id: str) -> Item:
        from portside.library.operations import page_by_id

        return await page_by_id(call, cache_id)

    async def aclose(self) -> None:
        """Aborts the running calls, and leaves no child process."""
        self._closing = True
        if self._cleanup_timer:
            self._cleanup_timer.cancel()
        for deadline in self.running:
            if not deadline.expired():
                deadline.reschedule(0)
        await asyncio.sleep(0)
        await super().aclose()

    def _record(self, record: CallRecord) -> None:
        self.recent.append(record)
        log.info("%s %s %s %d ms", record.tool, record.host or "-", record.outcome, record.elapsed_ms)

    def _schedule_cleanup(self) -> None:
        if not (self._cleanup_timer or self._closing):
            self._cleanup_timer = asyncio.get_running_loop().call_later(CLEANUP_INTERVAL_S, self._clean_up)

    def _clean_up(self) -> None:
        """Frees expired texts and idle workers, even when no call arrives."""
        self._cleanup_timer = None
        self.workers.dismiss_idle()
        self.part(FileCache).files.expire()
        # Counting the texts drops the expired ones.
        state = (self.texts.stats()["size"], len(self.part(FileCache).files), self._last_call_ended)
        # Releasing blocks the event loop, so it waits until the service is idle.
        if state != self._cleaned_state and not self.running and time.monotonic() - self._last_call_ended > _IDLE_S:
            self._cleaned_state = state
            release_memory()
        self._schedule_cleanup()

    async def _run(self, tool: AnyTool, args: Args, call: Call, timeout_ms: int) -> Entry:
        if reason := tool.why_off(call.settings, call.disabled_tools):
            raise DisabledError(reason)
        if len(self.running) >= call.settings.server.max_calls:
            raise BusyError(
                f"{len(self.running)} calls are running already. Try again soon, or raise server.max_calls."
            )
        deadline = asyncio.timeout(0 if self._closing else timeout_ms / 1000)
        try:
            async with deadline:
                self.running.add(deadline)
                async with self._call_slots:
                    entry: Entry = await tool.run(args, call)
                return entry
        except TimeoutError:
            if self._closing:
                raise AbortedError("The service is shutting down. Call again once it has been restarted.") from None
            raise TimedOutError(f"No result within {timeout_ms:,} ms. Try again, or give a larger timeoutMs.") from None
        finally:
            self.running.discard(deadline)


def _failed(tool: AnyTool, args: Args, call: Call, error: Exception) -> Entry:
    if not isinstance(error, PortsideError) or error.code == PortsideError.code:
        # Frames only: the message of an unforeseen error could hold anything.
        frames = [*traceback.format_tb(error.__traceback__), *getattr(error, "__notes__", ())]
        log.error("%s in %s\n%s", type(error).__name__, tool.name, "".join(frames))
    if not isinstance(error, PortsideError):
        error = PortsideError(f"Failed with {type(error).__name__}. This is a bug in Portside; please report it.")
    message = f"{_RETRY_ADVICE.sub('', str(error))} {call.effect.notice}" if call.effect.notice else str(error)
    entry: Entry = tool.blank(args).model_copy(update=call.effect.fields)
    entry.status, entry.summary, entry.error = "unavailable", message, Failure(code=error.code, message=message)
    if not call.attempts:
        call.attempts.append(Attempt(engine=entry.engine))
    if not call.attempts[-1].error:
        call.attempts[-1].error = message
    return entry


def _scrubbed(entry: Entry, call: Call) -> Entry:
    """The last check of every reply."""
    entry.warnings = [scrub(warning, call.settings) for warning in entry.warnings]
    for attempt in entry.attempts:
        attempt.error = attempt.error and call.scrub(attempt.error)
    if entry.error:
        entry.summary = entry.error.message = call.scrub(entry.error.message)
    return call.masker.mask(entry)


def _host(args: Args) -> str:
    try:
        return parse_url(url).netloc.decode() if (url := getattr(args, "url", None)) else ""
    except InvalidUrlError:
        return ""


def _elapsed_ms(started: float) -> int:
    return round((time.monotonic() - started) * 1000)
