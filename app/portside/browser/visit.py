"""One call's visit to one URL: in a session of its own, in a new tab of a named session, or on that one's page."""

import asyncio
import json
import math
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import AsyncExitStack, aclosing, asynccontextmanager, suppress
from itertools import count
from typing import Any, NamedTuple, TypeVar, cast

from httpx2 import URL
from playwright.async_api import Error, Page

from portside import timeouts
from portside.api.errors import InvalidRequestError, PortsideError, TimedOutError, TooLargeError
from portside.browser.launch import close_quietly, crashed
from portside.browser.navigation import OnEnd
from portside.browser.session import BrowserSession
from portside.browser.sessions.manager import SessionManager
from portside.browser.tab import Tab, script
from portside.browser.wait import race, settle, wait_for_selector
from portside.call.call import Call
from portside.net.response import Response

Result = TypeVar("Result")

MAX_REQUESTS = 5000
# Waiting stops this long before the deadline, or a third of the time if that is less, to read and convert the page.
_SECONDS_TO_FINISH = 2.5
_BRIEF_S = 2
_STORAGE = "() => [location.origin, Object.entries(sessionStorage)]"
_RESTORE = "([origin, items]) => location.origin === origin && items.forEach(item => sessionStorage.setItem(...item))"


class Visit(NamedTuple):
    call: Call
    url: URL
    session: BrowserSession
    tab: Tab

    async def load(self, wait_for: str | None) -> str | None:
        """Opens the URL and waits for the page. Returns a warning if the wait timed out."""
        tab = self.tab
        if wait_for and not await tab.evaluate(script("is_selector"), wait_for):
            raise InvalidRequestError(
                f'waitFor: {wait_for[:100]!r} is not a CSS selector. Give one such as "#results li" or ".price".'
            )
        if not self.call.in_place:
            self.call.progress(f"Rendering {self.url.host}")
            await self._navigate(self.url)
            if deferred := self.session.logins.take_deferred():
                await self._navigate(deferred)
        self.session.logins.check_selector(wait_for or "")
        return await (wait_for_selector(tab, wait_for) if wait_for else settle(tab, after_action=self.call.in_place))

    async def _navigate(self, url: URL) -> None:
        tab = self.tab
        await self.session.before_navigation(tab, url)
        failure = (await tab.cdp.send("Page.navigate", {"url": str(url)})).get("errorText")
        if failure and not tab.navigation.response:
            raise tab.navigation.error_for(failure)

    def take_warnings(self) -> list[str]:
        return [*dict.fromkeys(self.tab.navigation.warnings), *self.session.take_warnings()]


async def visit(
    call: Call, url: URL, read: Callable[[Visit], Coroutine[Any, Any, Result]], *, images: bool = False
) -> Result | Response:
    """What `read` returns, or the file that the URL turns out to be."""
    ended: asyncio.Future[Response | PortsideError] = asyncio.get_running_loop().create_future()

    def on_end(outcome: Response | PortsideError) -> None:
        if not ended.done():
            ended.set_result(outcome)

    async def read_and_check(current: Visit) -> Result:
        result = await read(current)
        await current.session.logins.sync([current.tab.page])
        if images:
            await current.session.logins.check_shows_no_secret(current.tab.page)
        return result

    try:
        async with _in_session(call, url, on_end) if call.session else _alone(call, url, on_end, images) as current:
            current.tab.deadline = call.deadline - min(_SECONDS_TO_FINISH, call.seconds_left() / 3)
            try:
                # Just ahead of the call's own deadline, whose error could not name the cause.
                result = await race(read_and_check(current), asyncio.shield(ended), call.seconds_left() - 0.05)
            except TimeoutError:
                is_loaded = current.tab.navigation.response
                cause = "the page's scripts keep it busy" if is_loaded else "the site did not answer"
                raise TimedOutError(
                    f"The browser ran out of time: {cause}. Try the direct backend, or a larger timeoutMs."
                ) from None
            except (Error, PortsideError):
                # The navigation's own outcome is the better explanation.
                if not ended.done():
                    raise
            if not ended.done():
                return cast(Result, result)
            if isinstance(outcome := ended.result(), PortsideError):
                raise outcome
            await current.session.logins.sync([])
            return outcome
    except Error:
        raise crashed() from None


@asynccontextmanager
async def _alone(call: Call, url: URL, on_end: OnEnd, images: bool) -> AsyncIterator[Visit]:
    guard = await call.guard_for(url)
    # A refusal or a bad CA file should not cost the start of a browser.
    await call.network.check(url, guard)
    _ = call.network.tls
    async with aclosing(BrowserSession(call, guard)) as session:
        yield Visit(call, url, session, await _add_tab(session, await session.open(images=images), on_end))


@asynccontextmanager
async def _in_session(call: Call, url: URL, on_end: OnEnd) -> AsyncIterator[Visit]:
    session = call.shared.part(SessionManager).get(call.session or "")
    await call.network.check(url, session.policy.guard)
    # A crawl may ask for several pages at once.
    async with session.visit_lock, AsyncExitStack() as cleanup:
        session.activity.reset()
        if call.in_place:
            tab = session.tab
            cleanup.callback(setattr, tab, "deadline", math.inf)
            if size := tab.page.viewport_size:
                cleanup.push_async_callback(lambda: _briefly(tab.page.set_viewport_size(size)))
        else:
            page = await session.context.new_page()
            cleanup.push_async_callback(lambda: _briefly(page.close()))
            # Many applications keep their token where only its own tab can read it.
            if storage := await _briefly(session.tab.page.evaluate(_STORAGE)):
                await page.add_init_script(f"({_RESTORE})({json.dumps(storage)})")
            tab = await _add_tab(session, page, on_end)
        yield Visit(call, url, session, tab)


async def _add_tab(session: BrowserSession, page: Page, on_end: OnEnd) -> Tab:
    tab, requests = await session.add_tab(page, on_end), count(1)
    too_many = TooLargeError(f"The page makes more than {MAX_REQUESTS:,} requests. Try the direct backend.")
    page.on("request", lambda _: on_end(too_many) if next(requests) > MAX_REQUESTS else None)
    page.on("crash", lambda _: on_end(crashed()))
    page.on("close", lambda _: on_end(crashed()))
    page.on("popup", close_quietly)
    tab.cdp.on("Network.dataReceived", tab.navigation.on_data_received)
    await tab.cdp.send("Network.enable", {"maxTotalBufferSize": 0, "maxPostDataSize": 1})
    return tab


async def _briefly(work: Coroutine[Any, Any, Any]) -> Any:
    with suppress(Error, TimeoutError):
        return await timeouts.wait_for(work, _BRIEF_S)
