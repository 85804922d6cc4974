"""Whose turn it is on a host, over all calls, and over all services that share a cache."""

import asyncio
import math
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from portside.api.errors import TimedOutError
from portside.call.shared import Shared

if TYPE_CHECKING:
    from portside.store.fleet import Fleet

MOST_AT_ONCE = 4
TOO_BUSY = (429, 503)
# The pause after a 429 or a 503 that names none.
_USUAL_PAUSE_S = 1.0
# After this many good replies in a row, a host that was slowed gets one more request at once.
_REPLIES_TO_SPEED_UP = 25
_SECONDS_TO_REMEMBER = 600
# A fleet counts no replies: it stays slowed for a fixed time after the pause.
_MOST_WHEN_SLOWED, _SECONDS_SLOWED = 2, 30


class LongWaitError(TimedOutError):
    """The host's next turn comes later than the caller can wait."""


def _require_time_for(wait: float, deadline: float) -> None:
    if wait > 0 and time.monotonic() + wait > deadline:
        raise LongWaitError(f"The site asks crawlers to wait {math.ceil(wait):,} s more. Go on after that.")


@dataclass
class Turn:
    """Its holder writes here how the host answered."""

    status_code: int = 0
    retry_after: float | None = None

    @property
    def pause(self) -> float:
        return (self.retry_after or _USUAL_PAUSE_S) if self.status_code in TOO_BUSY else 0


@dataclass
class _Host:
    most: int = MOST_AT_ONCE
    running: int = 0
    good_replies: int = 0
    last_reply: float = -math.inf
    paused_until: float = -math.inf
    # Only the caller at the head of this queue looks for a turn, so that none is overtaken.
    queue: asyncio.Lock = field(default_factory=asyncio.Lock)
    replied: asyncio.Event = field(default_factory=asyncio.Event)

    async def begin(self, delay: float, deadline: float) -> None:
        async with self.queue:
            while True:
                wait = max(self.paused_until, self.last_reply + delay) - time.monotonic()
                _require_time_for(wait, deadline)
                if wait <= 0 and self.running < (1 if delay else self.most):
                    self.running += 1
                    return
                self.replied.clear()
                with suppress(TimeoutError):
                    async with asyncio.timeout(wait if wait > 0 else None):
                        await self.replied.wait()

    def end(self, turn: Turn) -> None:
        self.running -= 1
        self.last_reply = time.monotonic()
        if turn.pause:
            self.most, self.good_replies = max(self.most // 2, 1), 0
            self.paused_until = max(self.paused_until, self.last_reply + turn.pause)
        elif turn.status_code:
            self.good_replies += 1
            if self.good_replies % _REPLIES_TO_SPEED_UP == 0:
                self.most = min(self.most + 1, MOST_AT_ONCE)
        self.replied.set()

    def is_forgotten(self) -> bool:
        idle_for = time.monotonic() - max(self.last_reply, self.paused_until)
        return idle_for > _SECONDS_TO_REMEMBER and not (self.running or self.queue.locked())


class Hosts:
    def __init__(self, shared: Shared) -> None:
        self._hosts: dict[str, _Host] = {}
        self._fleet = shared.fleet

    @asynccontextmanager
    async def turn(self, name: str, delay: float, deadline: float) -> AsyncIterator[Turn]:
        """For one request. With a `delay`, requests go one by one, that many seconds apart."""
        if name not in self._hosts:
            self._hosts = {other: host for other, host in self._hosts.items() if not host.is_forgotten()}
        host, turn = self._hosts.setdefault(name, _Host()), Turn()
        await host.begin(delay, deadline)
        try:
            async with _in_fleet(self._fleet, name, turn, delay, deadline) if self._fleet else nullcontext():
                yield turn
        finally:
            host.end(turn)


@asynccontextmanager
async def _in_fleet(fleet: "Fleet", name: str, turn: Turn, delay: float, deadline: float) -> AsyncIterator[None]:
    """The same rules over all services. While the shared cache is away, each keeps to its own."""
    from portside.store.fleet import key_of

    turns, paused, slowed = (key_of(kind, name) for kind in ("host", "host-paused", "host-slowed"))
    is_slowed = await fleet.seconds_marked(slowed) > 0
    async with fleet.turn(turns, 1 if delay else _MOST_WHEN_SLOWED if is_slowed else MOST_AT_ONCE, math.inf):
        while wait := await fleet.seconds_marked(paused):
            _require_time_for(wait, deadline)
            await asyncio.sleep(wait)
        yield
        if pause := max(turn.pause, delay):
            await fleet.mark(paused, pause)
        if turn.pause:
            await fleet.mark(slowed, turn.pause + _SECONDS_SLOWED)
