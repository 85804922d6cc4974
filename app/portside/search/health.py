"""How each engine did last, and which ones are cooling down after a block or a rate limit."""

import math
import re
import time
from collections.abc import Callable
from typing import NamedTuple

from cachetools import LRUCache

from portside.api.errors import PortsideError, ProviderError, ProviderQuotaError, RateLimitedError
from portside.call.shared import Shared
from portside.net.response import parse_retry_after
from portside.net.urls import parse_url
from portside.search.model import BlockedError
from portside.store.fleet import host_key

FIRST_BLOCK_S = 300
LONGEST_BLOCK_S = 3600
RATE_LIMIT_S = 30
LONGEST_RETRY_AFTER_S = 86_400
MAX_ACCOUNTS = 256
# The narrowest first.
_CAUSES: dict[str, type[PortsideError]] = {"block": BlockedError, "limit": ProviderQuotaError, "failure": ProviderError}
# The cause, and the number of blocks in a row. The engine's message is not shared, since it may repeat a query.
_SHARED = re.compile(rb"(block|limit|failure) ([0-9]{1,3})")


class EngineAccount(NamedTuple):
    """A block or a limit applies to one endpoint and key, not to the engine under other settings."""

    engine: str
    endpoint: str
    key: str = ""

    @property
    def fleet_key(self) -> str:
        return host_key("cooldown", parse_url(self.endpoint), repr(self))


class _Cooldown(NamedTuple):
    until: float
    cause: type[PortsideError]
    message: str
    blocks_in_a_row: int


class EngineHealth:
    def __init__(self, shared: Shared | None = None, clock: Callable[[], float] = time.monotonic) -> None:
        self._shared = shared
        self._fleet = shared.fleet if shared else None
        self._clock = clock
        self._cooldowns: LRUCache[EngineAccount, _Cooldown] = LRUCache(MAX_ACCOUNTS)
        self._last: dict[str, tuple[EngineAccount, str, object]] = {}

    def check(self, account: EngineAccount) -> None:
        """During a cool-down, raises an error of the kind that began it."""
        if seconds := self._seconds_left(account):
            known = self._cooldowns[account]
            raise known.cause(f"Not asked: it is cooling down for another {seconds} s. Last time: {known.message}")

    def answered(self, account: EngineAccount, hits: int, pause_s: float = 0) -> None:
        # A call that was already under way must not end a cool-down that began meanwhile.
        if not self._seconds_left(account):
            self._cooldowns.pop(account, None)
        if (seconds := min(pause_s, LONGEST_RETRY_AFTER_S)) > self._seconds_left(account):
            self._start(account, seconds, ProviderQuotaError, "It asked for a pause.", 0)
        self._record(account, f"found {hits} result{'' if hits == 1 else 's'}")

    def failed(self, account: EngineAccount, error: PortsideError, retry_after: str = "") -> None:
        words = {"block": "blocked", "limit": "out of rate or credit"}
        self._record(account, words.get(_cause_name(type(error)), f"failed ({error.code})"))
        known, left = self._cooldowns.get(account), self._seconds_left(account)
        blocks = known.blocks_in_a_row if known else 0
        seconds: float = RATE_LIMIT_S if isinstance(error, ProviderQuotaError) else 0
        if isinstance(error, BlockedError) and not left:
            seconds, blocks = min(FIRST_BLOCK_S * 2**blocks, LONGEST_BLOCK_S), blocks + 1
        asked = (
            error.seconds if isinstance(error, RateLimitedError) and error.seconds else parse_retry_after(retry_after)
        )
        if asked is not None:
            seconds = min(asked, LONGEST_RETRY_AFTER_S)
        if seconds > left:
            self._start(account, seconds, type(error), str(error), blocks)

    async def load_from_fleet(self, account: EngineAccount) -> None:
        if not self._fleet or self._seconds_left(account):
            return
        if shared := _SHARED.fullmatch(await self._fleet.execute("GET", account.fleet_key) or b""):
            seconds, cause = await self._fleet.seconds_marked(account.fleet_key), shared[1].decode()
            self._start(account, seconds, _CAUSES[cause], f"Another service met a {cause}.", int(shared[2]))

    async def save_to_fleet(self, account: EngineAccount) -> None:
        if self._fleet and self._seconds_left(account):
            until, cause, _, blocks = self._cooldowns[account]
            await self._fleet.mark(account.fleet_key, until - self._clock(), f"{_cause_name(cause)} {blocks}".encode())

    def states(self) -> dict[str, str]:
        """A sentence on each engine that has been asked since its settings last changed."""
        sentences = {}
        for engine, (account, outcome, settings) in self._last.items():
            if settings == self._saved_settings(engine):
                cooling = f"; cooling down for another {left} s" if (left := self._seconds_left(account)) else ""
                sentences[engine] = f"Last search: {outcome}{cooling}."
        return sentences

    def _start(
        self, account: EngineAccount, seconds: float, cause: type[PortsideError], message: str, blocks: int
    ) -> None:
        self._cooldowns[account] = _Cooldown(self._clock() + seconds, cause, message, blocks)

    def _record(self, account: EngineAccount, outcome: str) -> None:
        self._last[account.engine] = account, outcome, self._saved_settings(account.engine)

    def _saved_settings(self, engine: str) -> object:
        if not self._shared:
            return None
        saved = self._shared.settings_store.current()
        return getattr(saved.engines, engine, saved.crw)

    def _seconds_left(self, account: EngineAccount) -> int:
        known = self._cooldowns.get(account)
        return max(math.ceil(known.until - self._clock()), 0) if known else 0


def _cause_name(cause: type[PortsideError]) -> str:
    return next((name for name, kind in _CAUSES.items() if issubclass(cause, kind)), "failure")
