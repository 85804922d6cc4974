"""A target's stored Item: one that may be reused, or else a new one."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Coroutine, Hashable
from dataclasses import replace
from typing import Any

from portside.api.errors import NotFoundError, UnreachableError
from portside.call.call import Call, Target
from portside.fetch.backends import BACKENDS
from portside.fetch.download import NotModified, conditional
from portside.fetch.sites import reader_for
from portside.fetch.text import read_text
from portside.net.urls import parse_url
from portside.store.freshness import State
from portside.store.item import Item, Key, Provenance

Work = Callable[[Call], Coroutine[Any, Any, Item]]

# A caller that still has this much more time than the work was given may get more of a document that the deadline cut.
_MORE_TIME_S = 1.0
# Downloads a target with a backend, and derives an item from it, such as its text or its rows.
Build = Callable[[Call, Target, str], Awaitable[Item]]

_GONE = (404, 410)
_OBSTACLES = {"shell": "The page needs JavaScript rendering.", "wall": "The page is a bot wall."}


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
    """Equal calls at once share one download and one conversion."""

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


async def obtain(
    call: Call, target: Target, backend: str, *, fresh: bool = False, build: Build = read_text
) -> tuple[Item, bool]:
    """The item, and whether it comes from an earlier download."""
    key, target = _key(call, target, backend, build), replace(target, fresh=fresh)
    if fresh:
        call.shared.freshness.record_refresh(target.url)
    stored, state = await _stored(call, target, key)
    if stored and state is State.FRESH:
        return stored, True

    async def download(call: Call) -> Item:
        if not call.shared.fleet or fresh or target.headers or call.session:
            return await _build(call, target, backend, build, key, stored)
        async with call.texts.downloading(key):
            # Another service may have fetched it since we looked.
            latest, state = await _stored(call, target, key)
            return (
                latest if latest and state is State.FRESH else await _build(call, target, backend, build, key, latest)
            )

    # A download that began before a write must not answer a call that comes after it.
    options = (target.pages, tuple(target.validators.items()), call.before_request, call.holds_slots)
    item = await call.shared.part(InFlight).share(
        (key, options, call.shared.freshness.write_count), call, download, fresh=fresh
    )
    return item, item.response.is_reused


async def _build(call: Call, target: Target, backend: str, build: Build, key: Key, stale: Item | None) -> Item:
    requested_at = time.time()
    try:
        item = await build(call, conditional(target, stale.response) if stale else target, backend)
    except NotModified as answer:
        if target.validators or not stale:
            raise
        item = stale
        item.response = stale.response.confirmed_by(answer.response)
        item.provenance.is_private |= item.response.cache_policy.is_private
    if not item.response.is_reused:
        item.response = replace(item.response, requested_at=requested_at, ready_at=time.time())
    notices = item.document.notices
    is_reusable = item.response.is_storable and not (notices.is_incomplete or notices.obstacle or call.session)
    if call.settings.logins:
        # The call may have signed in meanwhile.
        key = _key(call, target, backend, build)
    await call.texts.set_reusable(key, item if is_reusable else None)
    return item


async def recent(call: Call, target: Target, backend: str) -> Item | None:
    """What `obtain` would reuse, for a caller that needs a slot before a download."""
    item, state = await _stored(call, target, _key(call, target, backend, read_text))
    return item if state is State.FRESH else None


async def earlier(call: Call, target: Target, backend: str) -> Item | None:
    """The latest stored text, even if it may no longer be reused."""
    return await call.texts.reusable(_key(call, target, backend, read_text))


async def with_pages(call: Call, item: Item, pages: tuple[range, ...]) -> Item:
    """The item if its text has those pages, or else a new one from its URL.

    To name none is to ask for all, unless the text was truncated: another try would stop at the same limit.
    """
    if not item.document.lacks(pages) or (item.document.notices.truncated and not pages):
        return item
    url = item.response.url
    found, _ = await obtain(
        call, Target(parse_url(url), pages=pages), item.engine if item.engine in BACKENDS else "auto"
    )
    if found.response.content_type != item.response.content_type or found.response.status_code >= 400:
        raise NotFoundError(
            f"These pages are not in the stored text, and {url[:500]} no longer gives the document "
            f'(HTTP {found.response.status_code}). Repeat the first call, with its url and headers, and add "pages".'
        )
    return found


def require_content(item: Item) -> None:
    """For a tool that reads many pages: raises unless the item is the page that was asked for."""
    if (status := item.response.status_code) >= 400:
        raise (NotFoundError if status in _GONE else UnreachableError)(f"The page answered HTTP {status}.")
    if (obstacle := item.document.notices.obstacle) in _OBSTACLES:
        raise UnreachableError(_OBSTACLES[obstacle])


async def _stored(call: Call, target: Target, key: Key) -> tuple[Item | None, State]:
    """The item is fresh, or else a conditional request can confirm it."""
    item = None if target.fresh else await call.texts.reusable(key)
    if not item or item.document.lacks(target.pages):
        return None, State.INVALID
    state = await call.shared.freshness.state(target.url, item.response, item.provenance)
    if state is State.INVALID:
        return None, state
    call.provenance.include(item.provenance)
    return item, state


def _key(call: Call, target: Target, backend: str, build: Build) -> Key:
    """Without the pages: a text answers for all that it has."""
    kind = f"{build.__module__}.{build.__qualname__}"
    reader = reader_for(call, target, backend)
    variant = target.archived, reader and reader.has_full_text and target.reading
    return call.cache_key(
        kind, backend, variant, target.request_identity, target.format, target.scope, target.wait_for, target.max_pages
    )
