"""A visible browser window in which a person signs in."""

import asyncio
import json
import sys
from collections.abc import Mapping
from contextlib import suppress

from playwright.async_api import BrowserContext, Error, ProxySettings, Response

from portside import timeouts
from portside.api.errors import NotConfiguredError, ProviderAuthError
from portside.browser import storage_state
from portside.browser.launch import SECONDS_TO_ANSWER, Chromium
from portside.call.shared import Shared
from portside.logins.credentials import cookies_of, covers
from portside.logins.sign_in_page import SignedOut, detect, is_sign_in_url
from portside.logins.store import OriginStorage, SignIn
from portside.net.cookies import Cookie
from portside.net.forward_proxy import ForwardProxy
from portside.net.guard import Guard
from portside.net.urls import parse_url
from portside.settings.logins import Login

_POLL_S = 0.25
_SECONDS_TO_READ = 5


def has_display(environ: Mapping[str, str]) -> bool:
    return sys.platform in ("win32", "darwin") or bool(environ.get("DISPLAY") or environ.get("WAYLAND_DISPLAY"))


async def sign_in_by_hand(shared: Shared, name: str, login: Login) -> SignIn:
    """Returns once the window is closed. It starts signed out, and a person chooses where it goes."""
    settings, url = shared.initial, login.url or login.origins[0]
    chromium = Chromium(images=True, headless=False)
    async with ForwardProxy(shared.network, Guard(allow_private=True), sys.maxsize) as proxy:
        try:
            await chromium.start(settings.browser, shared.settings_store.environ, shared.network.ca_file)
            way_out = ProxySettings(
                server=proxy.url, bypass="<-loopback>", username=proxy.username, password=proxy.password
            )
            context = await chromium.browser.new_context(
                proxy=way_out,
                # A site may tie its cookie to the User-Agent.
                user_agent=settings.network.user_agent,
                no_viewport=True,
            )
            window = _Window(context, login)
            page = await context.new_page()
            with suppress(Error):
                # As the tab's only history entry, so that a page may close it when the sign-in is done.
                await page.evaluate(f"location.replace({json.dumps(url)})")
            await window.watch_until_closed()
        except Error:
            raise NotConfiguredError("The browser closed before its window had opened. Try again.") from None
        finally:
            await chromium.stop()
        if not window.has_arrived and (failure := proxy.failure_of(parse_url(url))):
            raise failure
    sign_in = SignIn.new(window.cookies, window.storage, (), url)
    if sign_in.is_empty or not window.has_arrived or window.shows_sign_in_page():
        cause = "the site had stored no cookie or token" if sign_in.is_empty else "the sign-in was not finished"
        raise ProviderAuthError(
            f"Nothing was saved: when the window closed, {cause}. Run this again, and close it once you are signed in. "
            f"Only the sites in logins.{name}.origins are kept."
        )
    return sign_in


class _Window:
    """Its state is read all along, since a page's goes with the page, and all of it if the person quits the browser."""

    def __init__(self, context: BrowserContext, login: Login) -> None:
        self.cookies: list[Cookie] = []
        self.storage: dict[str, OriginStorage] = {}
        # The URL and the markup of the login's page that was seen last, with the cookies of that time.
        self.last_page: tuple[str, str, list[Cookie]] | None = None
        # It has shown one of the login's origins, and not only an identity provider.
        self.has_arrived = False
        self._context = context
        self._login = login
        # With a listener, Playwright leaves dialogs to the person.
        context.on("dialog", lambda _: None)
        context.on("response", self._on_response)

    def _on_response(self, response: Response) -> None:
        self.has_arrived |= covers(self._login, response.url) and response.ok

    async def watch_until_closed(self) -> None:
        context = self._context
        while context.pages:
            with suppress(Error, TimeoutError):
                await timeouts.wait_for(self._read(), _SECONDS_TO_READ)
            await asyncio.sleep(_POLL_S)
        with suppress(Error, TimeoutError):
            # The cookies first: reading the storage opens a page, which is slow and may fail.
            self.cookies = cookies_of(self._login, await storage_state.read_cookies(context))
            reading = storage_state.read_storage(context, self._login, self.storage)
            self.storage = await timeouts.wait_for(reading, SECONDS_TO_ANSWER)

    def shows_sign_in_page(self) -> bool:
        """Cookies that came after the last look are those of a sign-in that closed its own window."""
        if not self.last_page:
            return False
        url, html, cookies = self.last_page
        values = [{(each["name"], each["value"]) for each in jar} for jar in (cookies, self.cookies)]
        is_there = is_sign_in_url(url, self._login.url) and "password" in html
        page = detect(html.encode(errors="replace"), "text/html; charset=utf-8", 200, is_there)
        return page is SignedOut.SIGN_IN_PAGE and values[0] == values[1]

    async def _read(self) -> None:
        pages = self._context.pages
        self.cookies = cookies_of(self._login, await storage_state.read_cookies(self._context))
        self.storage |= await storage_state.read_open_pages(pages, self._login)
        for page in (page for page in pages if covers(self._login, page.url)):
            self.last_page = page.url, await page.content(), self.cookies
