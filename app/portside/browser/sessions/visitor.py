"""A session as another tool uses it: its cookies for a direct request, a tab of its own, or its page as it stands."""

import asyncio
import json
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any, cast

import httpx2
from httpx2 import URL
from playwright.async_api import Error, Page

from portside.api.errors import InvalidRequestError, NotFoundError
from portside.browser.cookies import cookie_header, keep_cookies
from portside.browser.policy import BothGuards
from portside.browser.pool import crashed
from portside.browser.sessions.session import Session
from portside.browser.sessions.window import Window
from portside.browser.tab import Tab, read_in
from portside.call.call import Call
from portside.net.client import Send
from portside.net.guard import Guard
from portside.net.urls import origin_of, parse_url

_SECONDS_TO_TIDY = 2
_STORAGE = "() => [location.origin, Object.entries(sessionStorage)]"
_RESTORE = "([origin, items]) => location.origin === origin && items.forEach(item => sessionStorage.setItem(...item))"


class SessionVisitor:
    def __init__(self, session: Session, *, in_place: bool) -> None:
        self.in_place = in_place
        self._session = session
        # A crawl may want several tabs at once.
        self._one_tab = asyncio.Lock()

    def page_url(self) -> str:
        window = self._session.window
        if window.dialog:
            raise InvalidRequestError("A dialog is open in the session. Answer it first, with a dialog step.")
        if not window.page.url.startswith("http") or window.frame_id not in self._session.responses:
            raise NotFoundError("The session shows no web page. Give a url.")
        return window.page.url

    def sending(self, send: Send) -> Send:
        context, rules, hops = self._session.context, self._session.rules, list[URL]()

        async def send_hop(request: httpx2.Request, guard: Guard) -> httpx2.Response:
            if hops:
                rules.check_redirect(hops[-1], request.url, len(hops))
            hops.append(request.url)
            try:
                if cookies := await cookie_header(context, request):
                    request.headers["Cookie"] = cookies
                response = await send(request, BothGuards.of(rules.first_guard, guard))
                await keep_cookies(context, request, response)
            except Error:
                raise crashed() from None
            return response

        return send_hop

    async def visit(self, call: Call, url: URL, read: Callable[[Tab], Awaitable[Any]]) -> Any:
        await call.network.check(url, self._session.rules.guard)
        async with self._one_tab, self._standing_tab(call) if self.in_place else self._new_tab(call, url) as tab:
            return await read_in(tab, read)

    @asynccontextmanager
    async def _new_tab(self, call: Call, url: URL) -> AsyncIterator[Tab]:
        session, page = self._session, await self._session.context.new_page()
        try:
            tab = Tab(call, page, cdp := await page.context.new_cdp_session(page), session.proxy)
            frame_id = (await cdp.send("Target.getTargetInfo"))["targetInfo"]["targetId"]
            session.frames[frame_id] = "lent"
            await self._copy_storage(page, url)
            tab.refusals = session.refusals
            yield tab
        finally:
            session.take_refusals()
            with suppress(Error, TimeoutError):
                await asyncio.wait_for(asyncio.shield(page.close()), _SECONDS_TO_TIDY)

    async def _copy_storage(self, page: Page, url: URL) -> None:
        """Many applications keep their token where only its own tab can read it."""
        window = self._session.window
        with suppress(Error, TimeoutError, NotFoundError, InvalidRequestError):
            if origin_of(parse_url(self.page_url())) == origin_of(url):
                storage = await asyncio.wait_for(window.page.evaluate(_STORAGE), _SECONDS_TO_TIDY)
                await page.add_init_script(f"({_RESTORE})({json.dumps(storage)})")

    @asynccontextmanager
    async def _standing_tab(self, call: Call) -> AsyncIterator[Tab]:
        window = self._session.window
        lent, size = _LentPage(window), window.page.viewport_size
        tab = _StandingTab(call, cast(Page, lent), window.cdp, self._session.proxy)
        tab.navigation.frame_id = window.frame_id
        tab.navigation.response = self._session.responses[window.frame_id]
        try:
            yield tab
        finally:
            lent.give_back()
            if size and size != window.page.viewport_size:
                await window.page.set_viewport_size(size)


class _StandingTab(Tab):
    """The session's page is only looked at. It is neither loaded again nor scrolled for more."""

    async def open(self, url: URL, wait_for: str | None) -> None:
        await self.check_selector(wait_for)

    async def run(self, name: str, *arguments: object, in_page_world: bool = False) -> Any:
        return (
            None if name in ("scroll", "rewind") else await super().run(name, *arguments, in_page_world=in_page_world)
        )


class _LentPage:
    """A page whose borrower hears of the requests that it came too late for, and leaves no listener behind."""

    def __init__(self, window: Window) -> None:
        self._window = window
        self._listeners: list[tuple[Any, Any]] = []
        self._replays: list[asyncio.Future[None]] = []

    def __getattr__(self, name: str) -> Any:
        return getattr(self._window.page, name)

    def on(self, event: Any, listener: Callable[[Any], Any]) -> None:
        if event != "popup":
            self._window.page.on(event, listener)
            self._listeners.append((event, listener))
        if event in ("request", "requestfinished"):
            self._replays += map(asyncio.ensure_future, filter(None, map(listener, self._window.requests)))

    def give_back(self) -> None:
        for replay in self._replays:
            replay.cancel()
        for event, listener in self._listeners:
            with suppress(KeyError):
                self._window.page.remove_listener(event, listener)
