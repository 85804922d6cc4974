"""Concurrency, spacing and Retry-After for each host, over all calls and over all services that share a cache."""

import asyncio
import math
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext, suppress
from dataclasses import dataclass, field

from httpx2 import URL

from portside.api.errors import TimedOutError
from portside.net.response import BUSY_STATUSES
from portside.net.urls import host_of, port_of
from portside.store.fleet import Fleet, host_key

CONCURRENCY = 4
# The pause after a 429 or a 503 without Retry-After.
_DEFAULT_PAUSE_S = 1.0
# After this many good replies in a row, a throttled host gets one more request at once.
_REPLIES_TO_SPEED_UP = 25
_IDLE_EXPIRY_S = 600
# A fleet counts no replies: it stays throttled for a fixed time after the pause.
_THROTTLED_CONCURRENCY, _THROTTLED_S = 2, 30


class LongWaitError(TimedOutError):
    """The host's next slot comes later than the caller can wait."""


@dataclass
class Slot:
    """The permit for one request. Its holder records here how the host answered."""

    status_code: int = 0
    retry_after: float | None = None

    @property
    def pause(self) -> float:
        return (self.retry_after or _DEFAULT_PAUSE_S) if self.status_code in BUSY_STATUSES else 0


@dataclass
class _Host:
    concurrency: int = CONCURRENCY
    running: int = 0
    good_replies: int = 0
    last_reply: float = -math.inf
    paused_until: float = -math.inf
    # Only the caller at the head of this queue looks for a slot, so that none is overtaken.
    queue: asyncio.Lock = field(default_factory=asyncio.Lock)
    released: asyncio.Event = field(default_factory=asyncio.Event)

    async def acquire(self, delay: float, deadline: float) -> None:
        async with self.queue:
            while True:
                wait = max(self.paused_until, self.last_reply + delay) - time.monotonic()
                _check_wait(wait, deadline)
                if wait <= 0 and self.running < (1 if delay else self.concurrency):
                    self.running += 1
                    return
                self.released.clear()
                with suppress(TimeoutError):
                    async with asyncio.timeout(wait if wait > 0 else None):
                        await self.released.wait()

    def release(self, slot: Slot) -> None:
        self.running -= 1
        self.last_reply = time.monotonic()
        if slot.pause:
            self.concurrency, self.good_replies = max(self.concurrency // 2, 1), 0
            self.pause(slot.pause)
        elif slot.status_code:
            self.good_replies += 1
            if self.good_replies % _REPLIES_TO_SPEED_UP == 0:
                self.concurrency = min(self.concurrency + 1, CONCURRENCY)
        self.released.set()

    def pause(self, seconds: float) -> None:
        self.paused_until = max(self.paused_until, time.monotonic() + seconds)

    def is_expired(self) -> bool:
        idle_for = time.monotonic() - max(self.last_reply, self.paused_until)
        return idle_for > _IDLE_EXPIRY_S and not (self.running or self.queue.locked())


class HostLimiter:
    """Bulk callers take a `slot` for each request. A single fetch is never queued: it only reads and sets pauses."""

    def __init__(self, fleet: Fleet | None) -> None:
        self._hosts: dict[tuple[str, int, str], _Host] = {}
        self._fleet = fleet

    @asynccontextmanager
    async def slot(self, url: URL, deadline: float, *, delay: float = 0, account: str = "") -> AsyncIterator[Slot]:
        """With a `delay`, requests go one by one, that many seconds apart. Raises LongWaitError past `deadline`."""
        host, slot = self._host(url, account), Slot()
        await host.acquire(delay, deadline)
        try:
            async with _fleet_slot(self._fleet, url, account, slot, delay, deadline) if self._fleet else nullcontext():
                yield slot
        finally:
            host.release(slot)

    def seconds_paused(self, url: URL) -> float:
        host = self._hosts.get((host_of(url), port_of(url), ""))
        return max(host.paused_until - time.monotonic(), 0) if host else 0

    async def pause(self, url: URL, seconds: float) -> None:
        self._host(url, "").pause(seconds)
        if self._fleet:
            await self._fleet.mark(host_key("host-paused", url, ""), seconds)

    def _host(self, url: URL, account: str) -> _Host:
        key = host_of(url), port_of(url), account
        if key not in self._hosts:
            self._hosts = {other: host for other, host in self._hosts.items() if not host.is_expired()}
            self._hosts[key] = _Host()
        return self._hosts[key]


@asynccontextmanager
async def _fleet_slot(
    fleet: Fleet, url: URL, account: str, slot: Slot, delay: float, deadline: float
) -> AsyncIterator[None]:
    """The same rules over all services. While the shared cache is down, each service keeps its own."""
    slots, paused, throttled = (host_key(kind, url, account) for kind in ("host", "host-paused", "host-throttled"))
    is_throttled = await fleet.seconds_marked(throttled) > 0
    async with fleet.lease(slots, 1 if delay else _THROTTLED_CONCURRENCY if is_throttled else CONCURRENCY, math.inf):
        while wait := await fleet.seconds_marked(paused):
            _check_wait(wait, deadline)
            await asyncio.sleep(wait)
        try:
            yield
        finally:
            if pause := max(slot.pause, delay):
                await fleet.mark(paused, pause)
            if slot.pause:
                await fleet.mark(throttled, slot.pause + _THROTTLED_S)


def _check_wait(wait: float, deadline: float) -> None:
    if wait > 0 and time.monotonic() + wait > deadline:
        raise LongWaitError(f"The site asks crawlers to wait {math.ceil(wait):,} s more. Go on after that.")
