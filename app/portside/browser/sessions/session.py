"""One session: a browser context with its proxy and its tabs, and what has happened in it since the last reply."""

import asyncio
from contextlib import AsyncExitStack, suppress
from typing import Any

from httpx2 import URL
from playwright.async_api import BrowserContext, Dialog, Download, Error, Page, Request

from portside.api.errors import PortsideError, TlsError, UnreachableError, UnsupportedContentError
from portside.browser.credentials import method_of, origin_of_frame, signed
from portside.browser.navigation import Response, too_large
from portside.browser.noise import may_be_beacon
from portside.browser.policy import Event, Rules, SessionProxy
from portside.browser.sessions.gate import SessionBrowser
from portside.browser.sessions.settling import Activity
from portside.browser.sessions.snapshot import View, shortened
from portside.browser.sessions.window import Window, script
from portside.browser.tab import blocked, traffic_allowance
from portside.call.call import Call
from portside.net.guard import Guard
from portside.net.logins import READING_METHODS, with_headers
from portside.net.urls import parse_url, shown
from portside.settings.secrets import without_logins

MAX_TABS = 6
MAX_NOTES = 12
_NOTE_CHARS = 600
_SHOWN_TYPES = ("text/", "image/", "html", "xml", "json")


class Session:
    context: BrowserContext

    def __init__(self, call: Call, url: URL, guard: Guard) -> None:
        self.rules = Rules(call.settings, guard)
        self.proxy = SessionProxy(call.network, guard, traffic_allowance(call.settings))
        self.activity = Activity()
        # The URL that a call last gave, at which the current guard starts.
        self.start = url
        self.context_id = ""
        # The kind of each frame or worker that has asked for something. A tab's own is a "page", or "lent".
        self.frames: dict[str, str] = {}
        # The last is on show.
        self.windows: list[Window] = []
        # The response behind each tab's page.
        self.responses: dict[str, Response] = {}
        # No number is given twice, so a stale one cannot hit a control of another page.
        self.next_number = 1
        self.unfolded: set[int] = set()
        # The view as it was last read, and the one that the caller last got.
        self.view, self.told = View(), View()
        self.told_lines: list[str] = []
        self.notes: dict[str, None] = {}
        self.refusals: dict[str, None] = {}
        # Why the page that the current step asked for did not come, and why what it sent did not go.
        self.failure: PortsideError | None = None
        self.refused_write: PortsideError | None = None
        # The current call wants a screenshot.
        self.is_pictured = False
        self.has_crashed = False
        # Set when a dialog or a crash stops the page, on which Playwright would wait for ever.
        self.stopped = asyncio.Event()
        self._network = call.network
        self._hops: dict[str, list[URL]] = {}
        self._held = AsyncExitStack()

    @property
    def window(self) -> Window:
        return self.windows[-1]

    async def open(self, browser: SessionBrowser) -> None:
        await self._held.enter_async_context(self.proxy)
        browser.sessions.add(self)
        self._held.callback(browser.sessions.discard, self)
        opening = browser.page(self.proxy, self.rules.settings.network.user_agent, self._network.ca_file)
        page = await self._held.enter_async_context(opening)
        self.context = page.context
        self.context.on("close", self._on_crash)
        self.context.on("dialog", self._on_dialog)
        self.context.on("requestfailed", self._on_failed)
        self.activity.watch(self.context)
        await asyncio.gather(self.context.add_init_script(script("pulse")), self._adopt(page))

    async def aclose(self) -> None:
        self._on_crash(None)
        await self._held.aclose()

    async def enter(self, call: Call, url: URL | None) -> None:
        """Puts the session under a call's settings."""
        self.rules.renew(call.settings, await call.guard_for(url or self.start))
        self.start = url or self.start
        self.proxy.renew(self.rules.guard)

    def say(self, note: str) -> None:
        if len(self.notes) < MAX_NOTES:
            self.notes[shortened(" ".join(without_logins(note, self.rules.settings).split()), _NOTE_CHARS)] = None

    def take_refusals(self) -> list[str]:
        """As warnings, each given once."""
        refusals = [*self.refusals, *self.proxy.refusals()]
        self.refusals.clear()
        self.proxy.failures.clear()
        return blocked(refusals, self.proxy)

    async def look(self) -> View:
        self.view = await self.window.look()
        return self.view

    async def origin_of(self, frame_id: str) -> str | None:
        """None if the frame is in none of its tabs."""
        for window in self.windows[::-1]:
            if (origin := await origin_of_frame(window.cdp, frame_id)) is not None:
                return origin
        return None

    async def decide(self, event: Event) -> Event | None:
        """How a held request goes on, or None if it does not. A page whose link is refused stays on show."""
        is_page = event["resourceType"] == "Document" and self.frames[event["frameId"]] == "page"
        onward = {"requestId": event["requestId"]}
        try:
            if "responseStatusCode" in event or "responseErrorReason" in event:
                return onward if not is_page or self._receive(event) else None
            if is_page:
                await self._check_hop(event)
            self.rules.check(event)
        except PortsideError as error:
            if is_page:
                self.failure = error
            elif method_of(event) not in READING_METHODS and not may_be_beacon(event["request"]["url"]):
                self.refused_write = error
            if len(self.refusals) < MAX_NOTES and not isinstance(error, UnreachableError):
                self.refusals[str(error)] = None
            return None
        if event["resourceType"] == "Media":
            return None
        if event["resourceType"] == "Other":
            self.activity.ignore(event["request"]["url"])
        if with_headers(logins := self.rules.settings.logins, event["request"]["url"]):
            return signed(event, logins, await self.origin_of(event["frameId"]) or "")
        return onward

    async def _check_hop(self, event: Event) -> None:
        url = parse_url(event["request"]["url"])
        hops = self._hops.get(event["frameId"], []) if "redirectedRequestId" in event else []
        self._hops[event["frameId"]] = [*hops, url]
        if hops:
            self.rules.check_redirect(hops[-1], url, len(hops))
        await self._network.check(url, self.rules.guard)

    def _receive(self, event: Event) -> bool:
        """Whether a tab may show this response."""
        status, url = event.get("responseStatusCode", 0), shown(parse_url(event["request"]["url"]))
        headers = {header["name"].lower(): header["value"] for header in event.get("responseHeaders", ())}
        if not status and (failure := self.proxy.failure_of(parse_url(url))):
            raise failure
        if status in (0, 204, 205) or (300 <= status < 400 and "location" in headers):
            return True
        kind, length = headers.get("content-type", "html").lower(), headers.get("content-length", "")
        is_shown = any(part in kind.partition(";")[0] for part in _SHOWN_TYPES) and "officedocument" not in kind
        if headers.get("content-disposition", "").lower().startswith("attachment") or not is_shown:
            self._offer(url, event["request"]["method"] == "GET")
            return False
        if length.isdecimal() and int(length) > self.rules.settings.fetch.max_bytes:
            raise too_large(self.rules.settings.fetch.max_bytes)
        self.responses[event["frameId"]] = Response(url, status, headers.get("content-type", ""))
        for window in self.windows:
            if window.frame_id == event["frameId"]:
                window.requests = []
        if self.rules.signing_in:
            self.rules.signing_in.has_landed = self.rules.signing_in.is_password_sent
        return True

    def _offer(self, name: str, can_be_fetched: bool) -> None:
        advice = "To read it, fetch that URL with this session." if can_be_fetched else "It has no URL to fetch."
        self.say(f"A download began, and was not saved: {name} {advice}")
        self.activity.file = UnsupportedContentError(f"{name} is a file, not a page. Read it with fetch.")

    async def _adopt(self, page: Page) -> None:
        cdp = await self.context.new_cdp_session(page)
        target = (await cdp.send("Target.getTargetInfo"))["targetInfo"]
        self.context_id = target["browserContextId"]
        window = Window(self, page, cdp, target["targetId"])
        self.windows.append(window)
        page.on("popup", self._on_pop_up)
        page.on("download", self._on_download)
        page.on("filechooser", lambda _: self.say("The page asks for a file. Files cannot be uploaded."))
        page.on("crash", self._on_crash)
        page.on("close", lambda _: self._on_closed(window))
        cdp.on("Page.windowOpen", lambda _: self.activity.expect_tab())
        await cdp.send("Page.enable")

    async def _on_pop_up(self, page: Page) -> None:
        with suppress(Error):
            # It was opened for a file, or for a page that was refused.
            if page.url in ("", ":", "about:blank") and (self.failure or self.activity.file):
                await page.close()
            else:
                await self._adopt(page)
                self.say("A new tab opened, and is on show. The back step returns from it.")
                if len(self.windows) > MAX_TABS:
                    await self.windows[1].page.close()
        self.activity.tab_came()

    def _on_closed(self, window: Window) -> None:
        if len(self.windows) == 1:
            self._on_crash(None)
            return
        if window is self.window:
            self.say("The tab closed, and the one before it is on show.")
        self.windows.remove(window)

    def _on_crash(self, _: Any) -> None:
        self.has_crashed = True
        self.stopped.set()

    def _on_download(self, download: Download) -> None:
        has_url = download.url.startswith("http")
        self._offer(download.url if has_url else download.suggested_filename, has_url)

    async def _on_dialog(self, dialog: Dialog) -> None:
        if dialog.type in ("confirm", "prompt") and dialog.page is self.window.page:
            self.window.dialog = dialog
            self.stopped.set()
            return
        if dialog.type != "beforeunload":
            self.say(f'A dialog ({dialog.type}) said "{dialog.message}", and was closed.')
        with suppress(Error):
            await (dialog.accept() if dialog.type == "beforeunload" else dialog.dismiss())

    def _on_failed(self, request: Request) -> None:
        # It is aborted when another takes its place, or when we have refused it.
        code = request.failure or ""
        with suppress(Error, PortsideError):
            if request.is_navigation_request() and code != "net::ERR_ABORTED" and not request.frame.parent_frame:
                self.failure = self.proxy.failure_of(url := parse_url(request.url)) or _not_loaded(url, code)


def _not_loaded(url: URL, code: str) -> PortsideError:
    if "CERT" in code or "SSL" in code:
        return TlsError(f"TLS with {url.host} failed ({code}). If a private CA signed it, set network.ca_file.")
    return UnreachableError(f"The browser could not load {shown(url)[:200]} ({code}). Check the URL, or try again.")
