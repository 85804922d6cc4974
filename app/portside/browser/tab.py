"""One call's visit to one URL: its proxy, its page, and the ways in which the visit can end early."""

import asyncio
import json
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import cache
from importlib.resources import files
from typing import Any, TypeVar, cast

from httpx2 import URL
from playwright.async_api import CDPSession, Error, Page, Request

from portside.api.errors import (
    InvalidRequestError,
    PortsideError,
    TimedOutError,
    TooLargeError,
    UnreadableDocumentError,
)
from portside.browser.credentials import apply_logins, check_shows_no_secret
from portside.browser.navigation import Navigation, Response
from portside.browser.network_activity import Traffic
from portside.browser.pool import Browser, PictureBrowser, crashed
from portside.call.call import Call
from portside.net.forward_proxy import ForwardProxy
from portside.settings import Settings

Result = TypeVar("Result")

# A page may load this many times `fetch.max_bytes` in all, and never less than the floor.
TRAFFIC_FACTOR = 4
TRAFFIC_FLOOR = 32 * 1024 * 1024
MAX_REQUESTS = 5000
MAX_REFUSALS_SHOWN = 10
# Waiting stops this long before the deadline, or a third of the time if that is less, to read and convert the page.
_SECONDS_TO_FINISH = 2.5
_TRIES_BETWEEN_DOCUMENTS = 20


@cache
def script(name: str) -> str:
    return (files(__package__) / "scripts" / f"{name}.js").read_text("utf-8")


def traffic_allowance(settings: Settings) -> int:
    return max(TRAFFIC_FACTOR * settings.fetch.max_bytes, TRAFFIC_FLOOR)


def blocked(refusals: list[str], proxy: ForwardProxy) -> list[str]:
    """The warnings for what a page was not given."""
    refusals = list(dict.fromkeys(refusals))
    warnings = [f"A request of the page was blocked. {refusal}" for refusal in refusals[:MAX_REFUSALS_SHOWN]]
    if len(refusals) > MAX_REFUSALS_SHOWN:
        warnings.append(f"Requests to {len(refusals) - MAX_REFUSALS_SHOWN} more hosts were blocked.")
    if proxy.is_spent:
        warnings.append("The page loads too much, and was cut off. To allow more, raise fetch.max_bytes.")
    return warnings


class Tab:
    def __init__(self, call: Call, page: Page, session: CDPSession, proxy: ForwardProxy) -> None:
        self.call = call
        self.page = page
        self.traffic = Traffic(page)
        self.navigation = Navigation(session, proxy, call.settings, self._end)
        # The `time.monotonic()` at which to stop waiting and take what is there.
        self.patience_ends = call.deadline - min(_SECONDS_TO_FINISH, call.seconds_left() / 3)
        self.ended: asyncio.Future[Response | PortsideError] = asyncio.get_running_loop().create_future()
        # Requests that a stored login did not allow.
        self.refusals: dict[str, None] = {}
        self._session = session
        self._proxy = proxy
        self._requests = 0
        page.on("crash", lambda _: self._end(crashed()))
        page.on("close", lambda _: self._end(crashed()))
        page.on("request", self._on_request)
        page.on("requestfailed", self._on_failed)
        page.on("popup", _close_pop_up)

    async def open(self, url: URL, wait_for: str | None) -> None:
        """Returns once the document has begun to arrive."""
        await asyncio.gather(self.navigation.watch(), self.page.add_init_script(script("timers")))
        await self.check_selector(wait_for)
        self.call.progress(f"Rendering {url.host}")
        failure = (await self._session.send("Page.navigate", {"url": str(url)})).get("errorText")
        if failure and not self.navigation.response:
            raise self.navigation.error_for(failure)

    async def check_selector(self, wait_for: str | None) -> None:
        if wait_for and not await self.run("is_selector", wait_for):
            raise InvalidRequestError(
                f'waitFor: {wait_for[:100]!r} is not a CSS selector. Give one such as "#results li" or ".price".'
            )

    async def run(self, name: str, *arguments: object, in_page_world: bool = False) -> Any:
        """Calls one of our scripts. In a world of its own, as is usual, the page cannot change what it does."""
        call = {
            "expression": f"({script(name)})(...{json.dumps(arguments)})",
            "returnByValue": True,
            "awaitPromise": True,
        }
        for _ in range(_TRIES_BETWEEN_DOCUMENTS):
            try:
                if not in_page_world:
                    where = {"frameId": self.navigation.frame_id, "worldName": "portside"}
                    world = await self._session.send("Page.createIsolatedWorld", where)
                    call["contextId"] = world["executionContextId"]
                reply = await self._session.send("Runtime.evaluate", call)
            except Error:
                await asyncio.sleep(0.05)
                continue
            if "exceptionDetails" in reply and not in_page_world:
                raise UnreadableDocumentError("The rendered page cannot be read. Try the direct backend.")
            return reply["result"].get("value")
        raise crashed()

    @property
    def is_out_of_time(self) -> bool:
        return time.monotonic() >= self.patience_ends

    def warnings(self) -> list[str]:
        warnings = blocked([*self.refusals, *self._proxy.refusals()], self._proxy)
        return [*dict.fromkeys(self.navigation.warnings), *warnings]

    def _end(self, outcome: Response | PortsideError) -> None:
        if not self.ended.done():
            self.ended.set_result(outcome)

    def _on_request(self, _: Request) -> None:
        self._requests += 1
        if self._requests > MAX_REQUESTS:
            self._end(TooLargeError(f"The page makes more than {MAX_REQUESTS:,} requests. Try the direct backend."))

    def _on_failed(self, request: Request) -> None:
        # A navigation is aborted when another takes its place, or when we keep the page that is on show.
        if request.is_navigation_request() and request.failure != "net::ERR_ABORTED":
            with suppress(Error):
                if request.frame == self.page.main_frame:
                    self._end(self.navigation.error_for(request.failure or ""))


async def visit(
    call: Call, url: URL, read: Callable[[Tab], Awaitable[Result]], *, pictures: bool = False
) -> Result | Response:
    """What `read` makes of a fresh tab, or the file that the URL turns out to be."""

    async def read_with_care(tab: Tab) -> Result:
        found = await read(tab)
        if pictures:
            await check_shows_no_secret(tab.page, call.settings)
        return found

    try:
        if call.visitor:
            return cast(Result | Response, await call.visitor.visit(call, url, read_with_care))
        return await _visit_alone(call, url, read_with_care, pictures)
    except Error:
        raise crashed() from None


async def _visit_alone(
    call: Call, url: URL, read: Callable[[Tab], Awaitable[Result]], pictures: bool
) -> Result | Response:
    guard = await call.guard_for(url)
    # A refusal or a bad CA file should not cost the start of a browser.
    await call.network.check(url, guard)
    _ = call.network.tls
    proxy = ForwardProxy(call.network, guard, traffic_allowance(call.settings))
    browser = call.shared.part(PictureBrowser if pictures else Browser)
    async with proxy, browser.page(proxy, call.settings.network.user_agent, call.network.ca_file) as page:
        tab = Tab(call, page, await page.context.new_cdp_session(page), proxy)
        await apply_logins(page, call.settings.logins, tab.refusals, call.logins_used)
        return await read_in(tab, read)


async def read_in(tab: Tab, read: Callable[[Tab], Awaitable[Result]]) -> Result | Response:
    reading = asyncio.ensure_future(read(tab))
    racing: list[asyncio.Future[Any]] = [reading, tab.ended]
    try:
        # Just ahead of the call's own deadline, whose error could not name the cause.
        await asyncio.wait(racing, timeout=tab.call.seconds_left() - 0.05, return_when=asyncio.FIRST_COMPLETED)
        if tab.ended.done():
            if isinstance(outcome := tab.ended.result(), PortsideError):
                raise outcome
            return outcome
        if reading.done():
            return reading.result()
        cause = "the page's scripts keep it busy" if tab.navigation.response else "the site did not answer"
        raise TimedOutError(f"The browser ran out of time: {cause}. Try the direct backend, or a larger timeoutMs.")
    finally:
        reading.cancel()
        await asyncio.gather(reading, return_exceptions=True)


async def _close_pop_up(page: Page) -> None:
    with suppress(Error):
        await page.close()
