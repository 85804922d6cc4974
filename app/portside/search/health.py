"""How each engine did last, and which endpoints are left alone for a while."""

import math
import time
from collections.abc import Callable, Hashable
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import NamedTuple

from cachetools import LRUCache

from portside.api.errors import PortsideError, ProviderQuotaError
from portside.call.shared import Shared
from portside.search.model import BlockedError

FIRST_BLOCK_S = 300
LONGEST_BLOCK_S = 3600
RATE_LIMIT_S = 30
LONGEST_RETRY_AFTER_S = 86_400
MAX_ENDPOINTS = 256


class Target(NamedTuple):
    engine: str
    # The endpoint and the key: a block or a limit binds those, and not the engine under other settings.
    account: Hashable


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

    def check(self, target: Target) -> None:
        """While the endpoint cools down, raises an error of the kind that began it."""
        if seconds := self._seconds_left(target):
            rest = self._rests[target]
            raise rest.cause(f"Not asked: it is cooling down for another {seconds} s. Last time: {rest.message}")

    def answered(self, target: Target, hits: int) -> None:
        # A call that was already under way must not end a cool-down that began meanwhile.
        if not self._seconds_left(target):
            self._rests.pop(target, None)
        self._last[target.engine] = target, f"found {hits} result{'' if hits == 1 else 's'}", self._setup(target.engine)

    def failed(self, target: Target, error: PortsideError, retry_after: str = "") -> None:
        self._last[target.engine] = target, _outcome(type(error)), self._setup(target.engine)
        rest = self._rests.get(target)
        blocks = rest.blocks_in_a_row if rest else 0
        left = self._seconds_left(target)
        seconds: float = RATE_LIMIT_S if isinstance(error, ProviderQuotaError) else 0
        if isinstance(error, BlockedError) and not left:
            seconds, blocks = min(FIRST_BLOCK_S * 2**blocks, LONGEST_BLOCK_S), blocks + 1
        if (asked := _seconds_from_now(retry_after)) is not None:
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


def _seconds_from_now(retry_after: str) -> float | None:
    """The header is a number of seconds, or a date."""
    if retry_after.strip().isdecimal():
        return float(retry_after)
    with suppress(ValueError, OverflowError):
        return max(parsedate_to_datetime(retry_after).timestamp() - time.time(), 0)
    return None
