"""Which engines are asked, and when."""

import asyncio
import time
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from portside.api.entries import Attempt
from portside.api.errors import TimedOutError
from portside.call.call import Call
from portside.search.client import EngineClient
from portside.search.engine import Engine, warm_up
from portside.search.engines import ENGINES
from portside.search.health import EngineHealth
from portside.search.model import Query
from portside.search.outcome import Outcome, run_engine
from portside.search.plan import Plan

SLOW_S = 1.5
_SECONDS_TO_FINISH = 0.2
# Kept back from the chain, whose engines may hang to the end.
_SECONDS_FOR_FALLBACK, _LEAST_SECONDS_FOR_FALLBACK, _SHARE_FOR_FALLBACK = 5, 1, 0.2


class _Run(NamedTuple):
    client: EngineClient
    attempt: Attempt
    started: float


async def run_plan(
    call: Call, health: EngineHealth, plan: Plan, query: Query, *, merge: bool
) -> tuple["Chain", "Chain | None"]:
    """The plan's chain, and its fallback if every engine of the chain failed."""
    left = call.seconds_left()
    has_time_to_keep = plan.fallback and left * _SHARE_FOR_FALLBACK >= _LEAST_SECONDS_FOR_FALLBACK
    kept = min(_SECONDS_FOR_FALLBACK, left * _SHARE_FOR_FALLBACK) if has_time_to_keep else 0
    chain = Chain(call.step(left - kept), health, [ENGINES[name] for name in plan.chain], query)
    await chain.run(merge=merge)
    if not (plan.fallback and call.seconds_left() and all(outcome.error for outcome in chain.outcomes)):
        return chain, None
    fallback = Chain(call, health, [ENGINES[name] for name in plan.fallback], query)
    await fallback.run(merge=True)
    return chain, fallback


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
