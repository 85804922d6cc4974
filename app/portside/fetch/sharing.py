"""Equal calls at once share one download and one conversion."""

import asyncio
from collections.abc import Callable, Coroutine, Hashable
from dataclasses import replace
from typing import Any

from portside.call.call import Call
from portside.store.item import Item, Trail

Work = Callable[[Call], Coroutine[Any, Any, Item]]

# A caller that still has this much more time than the work was given may get more of a document that the deadline cut.
_MORE_TIME_S = 1.0


class _Flight:
    """Work that belongs to no one caller. It has the latest of their deadlines, and ends when the last one leaves."""

    def __init__(self, first: Call, work: Work) -> None:
        self.seconds_given = first.seconds_left()
        self.callers: list[Call] = []
        self._call = replace(first, progress=self._report, attempts=[], warnings=[], trail=Trail())
        self.task = asyncio.create_task(work(self._call))

    async def join(self, call: Call) -> Item:
        self.callers.append(call)
        self._call.deadline = max(self._call.deadline, call.deadline)
        try:
            await asyncio.wait([self.task])
            return self.task.result()
        finally:
            self.callers.remove(call)
            if not self.callers and self.task.cancel():
                await asyncio.gather(self.task, return_exceptions=True)
            call.attempts.extend(attempt.model_copy() for attempt in self._call.attempts)
            call.warnings.extend(self._call.warnings)
            call.trail.include(self._call.trail)

    def _report(self, message: str, done: int | None = None, total: int | None = None) -> None:
        for call in self.callers:
            call.progress(message, done, total)


class Flights:
    def __init__(self, shared: object) -> None:
        self._by_key: dict[Hashable, _Flight] = {}

    async def share(self, key: Hashable, call: Call, work: Work, *, fresh: bool) -> Item:
        """The result of `work`, or of the same work that is under way already. A `fresh` call starts its own."""
        flight = self._by_key.get(key)
        if flight and flight.callers and not (fresh or flight.task.done()):
            item = await flight.join(call)
            was_hurried = item.document.notices.truncated and item.document.no_store
            if not (was_hurried and call.seconds_left() > flight.seconds_given + _MORE_TIME_S):
                return item
        flight = self._by_key[key] = _Flight(call, work)
        flight.task.add_done_callback(lambda _: self._forget(key, flight))
        return await flight.join(call)

    def _forget(self, key: Hashable, flight: _Flight) -> None:
        if self._by_key.get(key) is flight:
            del self._by_key[key]
