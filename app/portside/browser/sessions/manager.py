"""The open sessions: their limits in number and in idle time, and why each of the others is gone."""

import asyncio
import secrets
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from httpx2 import URL

from portside.api.errors import BusyError, NotFoundError
from portside.call.call import Call
from portside.call.shared import Shared

if TYPE_CHECKING:
    from portside.browser.sessions.interactive import InteractiveSession

CRASHED = "its browser crashed, or its page ran out of memory or closed itself"
_REASONS_KEPT = 1000


class Listed(NamedTuple):
    id: str
    url: str
    title: str
    logins: list[str]
    idle_s: int
    is_busy: bool


@dataclass
class _Slot:
    session: "InteractiveSession"
    # Calls take turns, in the order in which they came.
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    callers: int = 0
    last_used: float = field(default_factory=time.monotonic)
    expiry: asyncio.TimerHandle | None = None


class SessionManager:
    def __init__(self, _: Shared) -> None:
        self._open: dict[str, _Slot] = {}
        self._gone: dict[str, str] = {}
        self._closing: set[asyncio.Task[None]] = set()

    def listed(self) -> list[Listed]:
        return [
            Listed(
                name,
                slot.session.snapshot.url,
                slot.session.snapshot.title,
                list(slot.session.logins.used),
                0 if slot.callers else round(time.monotonic() - slot.last_used),
                bool(slot.callers),
            )
            for name, slot in self._open.items()
            if not slot.session.has_crashed
        ]

    @asynccontextmanager
    async def opened(self, call: Call, url: URL) -> AsyncIterator[tuple[str, "InteractiveSession"]]:
        """A new session and its id. If the block fails, nobody has learnt the id, so the session is closed."""
        from portside.browser.sessions.interactive import InteractiveSession

        guard = await call.guard_for(url)
        # A refusal or a bad CA file should cost neither the start of a browser nor another session's place.
        await call.network.check(url, guard)
        _ = call.network.tls
        self._make_room(call.settings.browse.max_sessions)
        name = secrets.token_hex(8)
        slot = self._open[name] = _Slot(InteractiveSession(call, url, guard))
        try:
            async with self._locked(name, slot, call):
                await slot.session.start()
                yield name, slot.session
        except BaseException:
            self._drop(name, "the call that opened it did not finish")
            self._close_later(slot.session)
            raise

    @asynccontextmanager
    async def resumed(self, call: Call, name: str) -> AsyncIterator["InteractiveSession"]:
        async with self._locked(name, self._slot(name), call):
            session = self._slot(name).session
            if reason := session.logins.why_stale(call):
                self._drop(name, reason)
            yield self._slot(name).session

    def get(self, name: str) -> "InteractiveSession":
        """For a call that has resumed it."""
        return self._slot(name).session

    async def close(self, name: str, reason: str) -> None:
        self._slot(name)
        self._drop(name, reason)
        await asyncio.wait(self._closing)

    def why_gone(self, name: str) -> NotFoundError:
        if name in self._open:
            self._drop(name, CRASHED)
        reason = self._gone.get(name, "this service has no such id. Sessions end with the service or the command")
        return NotFoundError(f"The session is gone: {reason}. To open a new one, call browse with a url.")

    async def aclose(self) -> None:
        for name in list(self._open):
            self._drop(name, "the service stopped")
        await asyncio.gather(*self._closing)

    def _slot(self, name: str) -> _Slot:
        if name not in self._open or self._open[name].session.has_crashed:
            raise self.why_gone(name)
        return self._open[name]

    @asynccontextmanager
    async def _locked(self, name: str, slot: _Slot, call: Call) -> AsyncIterator[None]:
        slot.callers += 1
        if slot.expiry:
            slot.expiry.cancel()
        try:
            async with slot.lock:
                yield
        finally:
            slot.callers -= 1
            slot.last_used = time.monotonic()
            if name in self._open and not slot.callers:
                idle_s = call.settings.browse.idle_s
                reason = f"it was idle for {idle_s:g} s (browse.idle_s)"
                slot.expiry = asyncio.get_running_loop().call_later(idle_s, self._drop, name, reason)

    def _make_room(self, most: int) -> None:
        for name in [name for name, slot in self._open.items() if slot.session.has_crashed]:
            self._drop(name, CRASHED)
        while len(self._open) >= most:
            idle = [name for name, slot in self._open.items() if not slot.callers]
            if not idle:
                raise BusyError(f"All {most} sessions are at work. Try again soon, or raise browse.max_sessions.")
            oldest = min(idle, key=lambda name: self._open[name].last_used)
            self._drop(oldest, f"a newer one took its place, at the limit of {most} (browse.max_sessions)")

    def _drop(self, name: str, reason: str) -> None:
        if slot := self._open.pop(name, None):
            self._gone[name] = CRASHED if slot.session.has_crashed else reason
            if len(self._gone) > _REASONS_KEPT:
                del self._gone[next(iter(self._gone))]
            if slot.expiry:
                slot.expiry.cancel()
            self._close_later(slot.session)

    def _close_later(self, session: "InteractiveSession") -> None:
        closing = asyncio.create_task(session.aclose())
        self._closing.add(closing)
        closing.add_done_callback(self._closing.discard)
