"""Equal calls at once share one download and one conversion."""

import asyncio
from collections.abc import Callable, Coroutine, Hashable
from dataclasses import replace
from typing import Any

from portside.call.call import Call
from portside.store.item import Item, Provenance

Work = Callable[[Call], Coroutine[Any, Any, Item]]

# A caller that still has this much more time than the work was given may get more of a document that the deadline cut.
_MORE_TIME_S = 1.0


class _SharedTask:
    """Work that belongs to no one caller. It has the latest of their deadlines, and ends when the last one leaves."""

    def __init__(self, first: Call, work: Work) -> None:
        self.seconds_given = first.seconds_left()
        self.callers: list[Call] = []
        self._call = replace(first, progress=self._report, attempts=[], warnings=[], provenance=Provenance())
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
            call.provenance.include(self._call.provenance)

    def _report(self, message: str, done: int | None = None, total: int | None = None) -> None:
        for call in self.callers:
            call.progress(message, done, total)


class InFlight:
    def __init__(self, shared: object) -> None:
        self._by_key: dict[Hashable, _SharedTask] = {}

    async def share(self, key: Hashable, call: Call, work: Work, *, fresh: bool) -> Item:
        """The result of `work`, or of the same work that is under way already. A `fresh` call starts its own."""
        shared_task = self._by_key.get(key)
        if shared_task and shared_task.callers and not (fresh or shared_task.task.done()):
            item = await shared_task.join(call)
            was_cut = item.document.notices.truncated and item.document.notices.is_incomplete
            if not (was_cut and call.seconds_left() > shared_task.seconds_given + _MORE_TIME_S):
                return item
        shared_task = self._by_key[key] = _SharedTask(call, work)
        shared_task.task.add_done_callback(lambda _: self._forget(key, shared_task))
        return await shared_task.join(call)

    def _forget(self, key: Hashable, shared_task: _SharedTask) -> None:
        if self._by_key.get(key) is shared_task:
            del self._by_key[key]
