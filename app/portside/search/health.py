"""How each engine did last, and which endpoints are left alone for a while."""

import asyncio
import math
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from cachetools import LRUCache

from portside.api.errors import PortsideError, ProviderQuotaError
from portside.call.shared import Shared
from portside.net.headers import seconds_to_wait
from portside.search.model import BlockedError, LimitError

if TYPE_CHECKING:
    from portside.search.fleet_rests import FleetRests

FIRST_BLOCK_S = 300
LONGEST_BLOCK_S = 3600
RATE_LIMIT_S = 30
LONGEST_RETRY_AFTER_S = 86_400
MAX_ENDPOINTS = 256


class Target(NamedTuple):
    """A block or a limit binds the endpoint and the key, and not the engine under other settings."""

    engine: str
    endpoint: str
    key: str = ""


class _Rest(NamedTuple):
    until: float
    cause: type[PortsideError]
    message: str
    blocks_in_a_row: int


class EngineHealth:
    def __init__(self, shared: Shared | None = None, clock: Callable[[], float] = time.monotonic) -> None:
        self._shared = shared
        self._clock = clock
        self._rests: LRUCache[Target, _Rest] = LRUCache(MAX_ENDPOINTS)
        self._last: dict[str, tuple[Target, str, object]] = {}
        # When an endpoint that wants its requests spaced may have the next.
        self._free_at: LRUCache[Target, float] = LRUCache(MAX_ENDPOINTS)
        self._fleet: FleetRests | None = None
        if shared and shared.fleet:
            from portside.search import fleet_rests

            self._fleet = fleet_rests.FleetRests(shared.fleet)

    async def wait_for_turn(self, target: Target, spacing_s: float, patience_s: float) -> None:
        """Raises while the endpoint cools down, here or on another service."""
        give_up = self._clock() + patience_s
        while True:
            if self._fleet and not self._seconds_left(target) and (known := await self._fleet.read(target)):
                self._rests[target] = _Rest(self._clock() + known.seconds, *known[1:])
            self.check(target)
            if not spacing_s or not (wait := await self._claim(target, spacing_s)):
                return
            if self._clock() + wait > give_up:
                raise ProviderQuotaError(f"Not asked: it takes one request in {spacing_s:g} s. Try again shortly.")
            await asyncio.sleep(wait)

    async def tell_fleet(self, target: Target) -> None:
        if self._fleet and self._seconds_left(target):
            rest = self._rests[target]
            await self._fleet.write(target, rest.until - self._clock(), rest.cause, rest.blocks_in_a_row)

    def check(self, target: Target) -> None:
        """While the endpoint cools down, raises an error of the kind that began it."""
        if seconds := self._seconds_left(target):
            rest = self._rests[target]
            raise rest.cause(f"Not asked: it is cooling down for another {seconds} s. Last time: {rest.message}")

    def answered(self, target: Target, hits: int, pause_s: float = 0) -> None:
        # A call that was already under way must not end a cool-down that began meanwhile.
        if not self._seconds_left(target):
            self._rests.pop(target, None)
        if (seconds := min(pause_s, LONGEST_RETRY_AFTER_S)) > self._seconds_left(target):
            self._rests[target] = _Rest(self._clock() + seconds, ProviderQuotaError, "It asked for a pause.", 0)
        self._last[target.engine] = target, f"found {hits} result{'' if hits == 1 else 's'}", self._setup(target.engine)

    def failed(self, target: Target, error: PortsideError, retry_after: str = "") -> None:
        self._last[target.engine] = target, _outcome(type(error)), self._setup(target.engine)
        rest = self._rests.get(target)
        blocks = rest.blocks_in_a_row if rest else 0
        left = self._seconds_left(target)
        seconds: float = RATE_LIMIT_S if isinstance(error, ProviderQuotaError) else 0
        if isinstance(error, BlockedError) and not left:
            seconds, blocks = min(FIRST_BLOCK_S * 2**blocks, LONGEST_BLOCK_S), blocks + 1
        asked = error.seconds if isinstance(error, LimitError) and error.seconds else seconds_to_wait(retry_after)
        if asked is not None:
            seconds = min(asked, LONGEST_RETRY_AFTER_S)
        if seconds > left:
            self._rests[target] = _Rest(self._clock() + seconds, type(error), str(error), blocks)

    def states(self) -> dict[str, str]:
        """A sentence on each engine that has been asked since its settings last changed."""
        sentences = {}
        for engine, (target, outcome, setup) in self._last.items():
            if setup != self._setup(engine):
                continue
            rest = f"; cooling down for another {seconds} s" if (seconds := self._seconds_left(target)) else ""
            sentences[engine] = f"Last search: {outcome}{rest}."
        return sentences

    async def _claim(self, target: Target, seconds: float) -> float:
        """0 if the endpoint is ours for that long, else the time until it may be."""
        if (wait := self._free_at.get(target, 0) - self._clock()) > 0:
            return wait
        self._free_at[target] = self._clock() + seconds
        if self._fleet and (wait := await self._fleet.claim(target, seconds)):
            self._free_at[target] = self._clock() + wait
        return max(wait, 0)

    def _setup(self, engine: str) -> object:
        if not self._shared:
            return None
        saved = self._shared.settings_store.current()
        return getattr(saved.engines, engine, saved.crw)

    def _seconds_left(self, target: Target) -> int:
        rest = self._rests.get(target)
        return max(math.ceil(rest.until - self._clock()), 0) if rest else 0


def _outcome(cause: type[PortsideError]) -> str:
    known = {BlockedError: "blocked", ProviderQuotaError: "out of rate or credit"}
    return next((word for kind, word in known.items() if issubclass(cause, kind)), f"failed ({cause.code})")
