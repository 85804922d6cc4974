"""Which engines are asked, and when."""

import asyncio
import time
from collections import deque
from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from pydantic import SecretStr

from portside.api.entries import Attempt
from portside.api.errors import PortsideError, ProviderError, ProviderQuotaError, TimedOutError
from portside.call.call import Call
from portside.call.limiter import LongWaitError
from portside.net.urls import parse_url
from portside.search.client import EngineClient
from portside.search.engine import Engine, check_results, warm_up
from portside.search.engines import ENGINES
from portside.search.health import EngineAccount, EngineHealth
from portside.search.hits import is_on_site, one_line
from portside.search.model import Query, SearchResults
from portside.search.plan import Plan
from portside.search.relevance import Relevance
from portside.settings import Settings
from portside.settings.secrets import scrub

# The share of the time left that may go on waiting for a slot.
_WAITING_SHARE = 0.7
# What is kept of a long message. Its end says what to do.
_HEAD_CHARS, _TAIL_CHARS = 260, 100
SLOW_S = 1.5
_SECONDS_TO_FINISH = 0.2
# Kept back from the chain, whose engines may hang to the end.
_SECONDS_FOR_FALLBACK, _LEAST_SECONDS_FOR_FALLBACK, _SHARE_FOR_FALLBACK = 5, 1, 0.2
_SHARE_FOR_KEYLESS = 0.7


@dataclass
class Outcome:
    engine: str
    found: SearchResults = field(default_factory=lambda: SearchResults([]))
    relevance: Relevance = Relevance.RELATED
    error: PortsideError | None = None

    @property
    def is_good(self) -> bool:
        return bool(self.found.hits or self.found.answer) and self.relevance is not Relevance.DOUBTFUL

    @property
    def is_empty(self) -> bool:
        return not (self.error or self.found.hits or self.found.answer)


async def run_engine(client: EngineClient, health: EngineHealth) -> Outcome:
    engine, account = client.engine, EngineAccount(client.engine.id, client.endpoint, client.key)
    try:
        engine.check_ready(client.call.settings)
        await health.load_from_fleet(account)
        health.check(account)
        async with _slot(client, account):
            # A cool-down may have begun during the wait.
            health.check(account)
            outcome = await _search(client, health, account)
    except LongWaitError:
        message = f"Not asked: it takes one request in {engine.spacing_s:g} s. Try again shortly."
        return Outcome(engine.id, error=ProviderQuotaError(message))
    except PortsideError as error:
        return Outcome(engine.id, error=error)
    await health.save_to_fleet(account)
    return outcome


def _slot(client: EngineClient, account: EngineAccount) -> AbstractAsyncContextManager[object]:
    call, delay = client.call, client.engine.spacing_s
    if not delay:
        return nullcontext()
    deadline = time.monotonic() + call.seconds_left() * _WAITING_SHARE
    return call.shared.limiter.slot(parse_url(account.endpoint), deadline, delay=delay, account=repr(account))


async def _search(client: EngineClient, health: EngineHealth, account: EngineAccount) -> Outcome:
    engine = ENGINES[client.engine.id]
    client.call.progress(f"Searching {engine.id}")
    try:
        found, relevance = await client.in_worker(check_results, engine, client.query, await engine.search(client))
        if relevance is Relevance.UNRELATED:
            raise ProviderError("Its results are unrelated to the query. Try other words, or another engine.")
    except PortsideError as error:
        error.args = (_safe_message(str(error), client),)
        health.failed(account, error, client.retry_after)
        return Outcome(engine.id, error=error)
    _filter_by_site(client, found)
    found.warnings = [_safe_message(warning, client) for warning in (*client.warnings, *found.warnings)]
    health.answered(account, len(found.hits), found.pause_s)
    return Outcome(engine.id, found, relevance)


def _safe_message(message: str, client: EngineClient) -> str:
    """Masks before cutting: the engine may repeat a key, and half of one would not be recognised."""
    text = scrub(message, client.call.settings)
    text = one_line(text, len(text))
    return text if len(text) <= _HEAD_CHARS + _TAIL_CHARS else f"{text[:_HEAD_CHARS]}…{text[-_TAIL_CHARS:]}"


def _filter_by_site(client: EngineClient, found: SearchResults) -> None:
    """Engines pad a short list with other sites' pages, and some drop the operator without a word."""
    if not (site := client.query.site):
        return
    if on_site := [hit for hit in found.hits if is_on_site(hit, site)]:
        found.hits = on_site
    elif found.hits or not client.engine.takes_site:
        client.ignore("site")


class _Run(NamedTuple):
    client: EngineClient
    attempt: Attempt
    started: float


async def run_plan(
    call: Call, health: EngineHealth, plan: Plan, query: Query, *, merge: bool
) -> tuple["Chain", "Chain | None"]:
    """The web searches, and the fallback to single sites if every one of those failed."""
    left = call.seconds_left()
    has_time_to_keep = plan.tries_keyless and left * _SHARE_FOR_FALLBACK >= _LEAST_SECONDS_FOR_FALLBACK
    kept = min(_SECONDS_FOR_FALLBACK, left * _SHARE_FOR_FALLBACK) if has_time_to_keep else 0
    chain = Chain(call.step(left - kept), health, [ENGINES[name] for name in plan.chain], query)
    await chain.run(merge=merge)
    is_settled = any(
        each.is_good or (each.is_empty and not ENGINES[each.engine].misleads_bots) for each in chain.outcomes
    )
    if plan.tries_keyless and call.seconds_left() and not is_settled:
        step = call.step(call.seconds_left() * (_SHARE_FOR_KEYLESS if plan.fallback else 1))
        keyless = Chain(replace(step, settings=_without_tavily_key(call.settings)), health, [ENGINES["tavily"]], query)
        await keyless.run(merge=False)
        chain.outcomes += keyless.outcomes
    if not (plan.fallback and call.seconds_left() and all(outcome.error for outcome in chain.outcomes)):
        return chain, None
    fallback = Chain(call, health, [ENGINES[name] for name in plan.fallback], query)
    await fallback.run(merge=True)
    return chain, fallback


def _without_tavily_key(settings: Settings) -> Settings:
    """A key is spent only for an engine that the user listed or named."""
    tavily = ENGINES["tavily"].settings_in(settings).model_copy(update={"api_key": SecretStr("")})
    return settings.model_copy(update={"engines": settings.engines.model_copy(update={"tavily": tavily})})


class Chain:
    """The engines of one call. Each one that starts is an entry of `call.attempts`."""

    def __init__(self, call: Call, health: EngineHealth, engines: Sequence[Engine], query: Query) -> None:
        self.outcomes: list[Outcome] = []
        self.ran_out_of_time = False
        self._call = call
        self._health = health
        self._query = query
        self._waiting = deque(engines)
        self._running: dict[asyncio.Task[Outcome], _Run] = {}
        self._warming: list[asyncio.Task[None]] = []

    async def run(self, *, merge: bool) -> None:
        """Asks until one engine has a good answer or, to merge, asks all. It ends by the call's deadline."""
        try:
            for _ in range(len(self._waiting) if merge else 1):
                self._start_next()
            while self._running and self._call.seconds_left():
                finished = await self._wait()
                if not merge and (winner := next((each for each in finished if each.is_good), None)):
                    for run in self._running.values():
                        run.attempt.error = f"Not waited for: {winner.engine} answered first."
                    break
                for _ in finished:
                    self._start_next()
                if self._seconds_until_slow() == 0:
                    self._start_next()
            else:
                self._give_up()
            await self._wait_for_workers()
        except asyncio.CancelledError:
            self._give_up()
            raise
        finally:
            tasks = [*self._running, *self._warming]
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    def _start_next(self) -> None:
        if self._waiting:
            client = EngineClient(self._call, self._waiting.popleft(), self._query, self._warm_worker)
            run = _Run(client, Attempt(engine=client.engine.id), time.monotonic())
            self._call.attempts.append(run.attempt)
            self._running[asyncio.create_task(run_engine(client, self._health))] = run

    def _warm_worker(self) -> asyncio.Task[None]:
        """A cold worker starts while the first engine is being asked, not after it."""
        if not self._warming:
            self._warming.append(asyncio.create_task(self._call.workers.run(warm_up)))
        return self._warming[0]

    def _seconds_until_slow(self) -> float | None:
        """None when slowness would start nothing: two are racing already, or the next engine would spend a key."""
        if len(self._running) != 1 or not self._waiting or self._waiting[0].needs_key(self._call.settings):
            return None
        (run,) = self._running.values()
        return None if run.client.has_replied else max(run.started + SLOW_S - time.monotonic(), 0)

    async def _wait(self) -> list[Outcome]:
        limits = [limit for limit in (self._seconds_until_slow(), self._call.seconds_left()) if limit is not None]
        await asyncio.wait(self._running, timeout=min(limits), return_when=asyncio.FIRST_COMPLETED)
        finished = []
        for task in [task for task in self._running if task.done()]:
            finished.append(task.result())
            self._record(self._running.pop(task), task.result())
        return finished

    def _record(self, run: _Run, outcome: Outcome) -> None:
        run.attempt.error = str(outcome.error) if outcome.error else None
        self.outcomes.append(outcome)

    async def _wait_for_workers(self) -> None:
        """Cancelling a task kills the worker that it is using, so such a task gets a moment to finish."""
        parsing = [task for task, run in self._running.items() if run.client.has_replied]
        if busy := [*parsing, *self._warming]:
            await asyncio.wait(busy, timeout=min(_SECONDS_TO_FINISH, self._call.seconds_left()))

    def _give_up(self) -> None:
        self.ran_out_of_time = bool(self._running)
        for run in self._running.values():
            waited_ms = round((time.monotonic() - run.started) * 1000)
            error = TimedOutError(f"Timed out after {waited_ms:,} ms, at the call's deadline. Give a larger timeoutMs.")
            self._record(run, Outcome(run.attempt.engine, error=error))
