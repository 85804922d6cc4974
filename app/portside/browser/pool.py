"""A browser: started on first use, closed when idle, replaced after a crash, and lent a page at a time."""

import asyncio
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager, suppress
from itertools import count
from typing import Any, TypeVar

from playwright.async_api import BrowserContext, Error, Page

from portside.api.errors import AbortedError, NotConfiguredError, UnreachableError
from portside.browser.launch import SECONDS_TO_ANSWER, Chromium
from portside.call.shared import Shared
from portside.net.forward_proxy import ForwardProxy

Result = TypeVar("Result")

# A page can leave it a long backlog. If no other call would suffer, a new browser is quicker than waiting.
_SECONDS_TO_CLOSE = 4


def crashed() -> UnreachableError:
    return UnreachableError("The browser crashed, or the page ran out of memory. Try again, or use the direct backend.")


class Browser:
    """Playwright's work goes on when its caller is cancelled, so whatever opens something runs in a task of ours."""

    def __init__(self, shared: Shared, **own_settings: int) -> None:
        self.settings = shared.initial.browser.model_copy(update=own_settings)
        self.environ = shared.settings_store.environ
        self._chromium: Chromium | None = None
        self._changing = asyncio.Lock()
        self._turns = asyncio.Semaphore(self.settings.max_pages)
        # Pages from the start of their opening to the end of their closing, and those of them that a call is reading.
        self._lent = 0
        self._in_use: set[object] = set()
        self._idle_timer: asyncio.TimerHandle | None = None
        self._tasks: set[asyncio.Task[Any]] = set()
        self._closed = False

    @property
    def open_contexts(self) -> int:
        return len(self._chromium.browser.contexts) if self._chromium and self._chromium.is_alive else 0

    @asynccontextmanager
    async def page(self, proxy: ForwardProxy, user_agent: str, ca_file: str) -> AsyncIterator[Page]:
        """A page in a fresh context, whose only way out is `proxy`. It is closed behind the caller's back."""
        await self._turns.acquire()
        self._lent += 1
        if self._idle_timer:
            self._idle_timer.cancel()
        opening = self._spawn(self._open(proxy, user_agent, ca_file))
        try:
            _, page = await asyncio.shield(opening)
            self._in_use.add(opening)
            yield page
        finally:
            self._in_use.discard(opening)
            self._spawn(self._take_back(opening))

    async def aclose(self) -> None:
        self._closed = True
        if self._idle_timer:
            self._idle_timer.cancel()
        async with self._changing:
            await self._stop()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def _new_chromium(self) -> Chromium:
        return Chromium(pictures=False)

    async def _open(self, proxy: ForwardProxy, user_agent: str, ca_file: str) -> tuple[Chromium, Page]:
        # A browser may die as it starts, or have died while idle, so a failure gets a second, fresh one.
        for is_last_try in (False, True):
            try:
                chromium = await self._running(ca_file)
            except NotConfiguredError:
                if is_last_try:
                    raise
                continue
            try:
                async with chromium.answering():
                    context = await chromium.browser.new_context(
                        proxy={"server": proxy.url, "bypass": "<-loopback>"},
                        user_agent=user_agent,
                        accept_downloads=False,
                        service_workers="block",
                    )
                    return chromium, await context.new_page()
            except (Error, TimeoutError):
                chromium.is_alive = False
        raise crashed()

    async def _take_back(self, opening: asyncio.Task[tuple[Chromium, Page]]) -> None:
        try:
            # The caller has had the error, if there was one.
            with suppress(Exception):
                chromium, page = await opening
                await self._close(chromium, page.context)
        finally:
            self._turns.release()
            self._lent -= 1
            if not (self._lent or self._closed):
                self._idle_timer = asyncio.get_running_loop().call_later(
                    self.settings.idle_s, lambda: self._spawn(self._stop_if_idle())
                )

    async def _close(self, chromium: Chromium, context: BrowserContext) -> None:
        closing = self._spawn(_close_quietly(context))
        for waited in count(_SECONDS_TO_CLOSE, _SECONDS_TO_CLOSE):
            if (await asyncio.wait([closing], timeout=_SECONDS_TO_CLOSE))[0]:
                return
            if not self._in_use or waited >= SECONDS_TO_ANSWER:
                break
        async with self._changing:
            if self._chromium is chromium:
                await self._stop()

    async def _running(self, ca_file: str) -> Chromium:
        async with self._changing:
            if self._closed:
                raise AbortedError("The service is shutting down. Call again once it has been restarted.")
            if self._chromium and self._chromium.is_alive:
                return self._chromium
            await self._stop()
            self._chromium = self._new_chromium()
            try:
                await self._chromium.start(self.settings, self.environ, ca_file)
            except Exception:
                await self._stop()
                raise
            return self._chromium

    async def _stop_if_idle(self) -> None:
        async with self._changing:
            if not self._lent:
                await self._stop()

    async def _stop(self) -> None:
        chromium, self._chromium = self._chromium, None
        if chromium:
            await chromium.stop()

    def _spawn(self, work: Coroutine[Any, Any, Result]) -> asyncio.Task[Result]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task


class PictureBrowser(Browser):
    """Loads pictures and fonts too. Chromium turns them off only as a whole, and text is far cheaper without them."""

    def _new_chromium(self) -> Chromium:
        return Chromium(pictures=True)


async def _close_quietly(context: BrowserContext) -> None:
    with suppress(Error):
        await context.close()
