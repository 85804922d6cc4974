"""The Chromium processes: started on first use, closed when idle, and replaced after a crash."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from functools import partial
from itertools import count
from typing import Any, TypeVar

from playwright.async_api import BrowserContext, Error, Page

from portside.api.errors import AbortedError, NotConfiguredError
from portside.browser.interceptor import Interceptor, RequestOwner
from portside.browser.launch import SECONDS_TO_ANSWER, Chromium, close_quietly, crashed
from portside.call.shared import Shared

Result = TypeVar("Result")

# A page can leave a long backlog. If no other page is open, a new browser is quicker than waiting.
_SECONDS_TO_CLOSE = 4
# An interactive session has had its own idle time. This only spares the next one a start.
_IDLE_AFTER_SESSION_S = 1


class BrowserPool:
    """Two processes, since Chromium turns images and fonts off only as a whole, and text is far cheaper without."""

    def __init__(self, shared: Shared) -> None:
        slots = asyncio.Semaphore(shared.initial.browser.max_pages)
        self._browsers = {images: _ManagedBrowser(shared, slots, images=images) for images in (False, True)}

    @property
    def open_contexts(self) -> int:
        running = [each.chromium for each in self._browsers.values() if each.chromium and each.chromium.is_alive]
        return sum(len(chromium.browser.contexts) for chromium in running)

    def page(self, owner: RequestOwner, *, images: bool, interactive: bool) -> AbstractAsyncContextManager[Page]:
        """A page in a new context, whose only way out is the owner's proxy. `max_pages` omits interactive ones."""
        return self._browsers[images].page(owner, interactive)

    async def aclose(self) -> None:
        await asyncio.gather(*(browser.aclose() for browser in self._browsers.values()))


class _ManagedBrowser:
    """Playwright's work goes on when its caller is cancelled, so opening and closing run in tasks of their own."""

    def __init__(self, shared: Shared, slots: asyncio.Semaphore, *, images: bool) -> None:
        self.chromium: Chromium | None = None
        self._shared = shared
        self._slots = slots
        self._images = images
        self._lock = asyncio.Lock()
        # From the start of a page's opening to the end of its closing, and only while it is used.
        self._owners: set[RequestOwner] = set()
        self._in_use: set[RequestOwner] = set()
        self._keep_until = 0.0
        self._idle_timer: asyncio.TimerHandle | None = None
        self._tasks: set[asyncio.Task[Any]] = set()
        self._closed = False

    @asynccontextmanager
    async def page(self, owner: RequestOwner, interactive: bool) -> AsyncIterator[Page]:
        if not interactive:
            await self._slots.acquire()
        self._owners.add(owner)
        if self._idle_timer:
            self._idle_timer.cancel()
        opening = self._spawn(self._open(owner))
        try:
            _, page = await asyncio.shield(opening)
            self._in_use.add(owner)
            yield page
        finally:
            self._in_use.discard(owner)
            self._spawn(self._release(owner, opening, interactive))

    async def aclose(self) -> None:
        self._closed = True
        if self._idle_timer:
            self._idle_timer.cancel()
        await self._stop_if(lambda: True)
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def _open(self, owner: RequestOwner) -> tuple[Chromium, Page]:
        # A browser may die as it starts, or have died while idle, so a failure gets a second, fresh one.
        for is_last_try in (False, True):
            try:
                chromium = await self._running()
            except NotConfiguredError:
                if is_last_try:
                    raise
                continue
            except (Error, TimeoutError):
                continue
            try:
                async with chromium.answering():
                    context = await chromium.browser.new_context(
                        proxy={"server": owner.proxy.url, "bypass": "<-loopback>"},
                        user_agent=owner.policy.settings.network.user_agent,
                        accept_downloads=False,
                        service_workers="block",
                    )
                    return chromium, await context.new_page()
            except (Error, TimeoutError):
                chromium.is_alive = False
        raise crashed()

    async def _release(
        self, owner: RequestOwner, opening: asyncio.Task[tuple[Chromium, Page]], interactive: bool
    ) -> None:
        try:
            # The caller has had the error, if there was one.
            with suppress(Exception):
                chromium, page = await opening
                await self._close(chromium, page.context)
        finally:
            if not interactive:
                self._slots.release()
            self._owners.discard(owner)
            loop = asyncio.get_running_loop()
            idle_s = _IDLE_AFTER_SESSION_S if interactive else self._shared.initial.browser.idle_s
            self._keep_until = max(self._keep_until, loop.time() + idle_s)
            if not (self._owners or self._closed):
                stop = partial(self._stop_if, lambda: not self._owners)
                self._idle_timer = loop.call_at(self._keep_until, lambda: self._spawn(stop()))

    async def _close(self, chromium: Chromium, context: BrowserContext) -> None:
        closing = self._spawn(close_quietly(context))
        for waited in count(_SECONDS_TO_CLOSE, _SECONDS_TO_CLOSE):
            if (await asyncio.wait([closing], timeout=_SECONDS_TO_CLOSE))[0]:
                return
            if not self._in_use or waited >= SECONDS_TO_ANSWER:
                break
        await self._stop_if(lambda: self.chromium is chromium)

    async def _running(self) -> Chromium:
        async with self._lock:
            if self._closed:
                raise AbortedError("The service is shutting down. Call again once it has been restarted.")
            if self.chromium and self.chromium.is_alive:
                return self.chromium
            await self._stop()
            shared, self.chromium = self._shared, Chromium(images=self._images)
            try:
                await self.chromium.start(shared.initial.browser, shared.settings_store.environ, shared.network.ca_file)
                async with self.chromium.answering():
                    await Interceptor(await self.chromium.browser.new_browser_cdp_session(), self._owners).enable()
            except Exception:
                await self._stop()
                raise
            return self.chromium

    async def _stop_if(self, condition: Callable[[], bool]) -> None:
        async with self._lock:
            if condition():
                await self._stop()

    async def _stop(self) -> None:
        chromium, self.chromium = self.chromium, None
        if chromium:
            await chromium.stop()

    def _spawn(self, work: Coroutine[Any, Any, Result]) -> asyncio.Task[Result]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task
