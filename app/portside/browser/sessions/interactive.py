"""A session that `browse` drives: its open tabs, and what has happened in it since the last reply."""

import asyncio
import re
import time
from contextlib import suppress
from typing import NamedTuple

from httpx2 import URL
from playwright.async_api import Dialog, Download, Error, FileChooser, Page

from portside.api.errors import InvalidRequestError, NotFoundError, PortsideError, UnreachableError
from portside.browser.credentials import Event, method_of
from portside.browser.navigation import Navigation
from portside.browser.noise import may_be_beacon
from portside.browser.session import BrowserSession
from portside.browser.sessions.page_log import PageLog
from portside.browser.sessions.snapshot import PageSnapshot, shortened
from portside.browser.sessions.snapshotter import Snapshotter
from portside.browser.tab import Tab
from portside.browser.wait import settle
from portside.call.call import Call
from portside.logins.credentials import READING_METHODS
from portside.logins.masking import Masker
from portside.net.failures import DroppedError, UnansweredWriteError
from portside.net.guard import Guard
from portside.net.response import Response

MAX_TABS = 6
MAX_NOTES = 12
MAX_DOWNLOADS = 5
_NOTE_CHARS = 600
_MORE_NOTES = "More notes were left out. Send fewer steps in a call to see them all."


class PageDownload(NamedTuple):
    """A download that is no navigation, such as that of a blob. Chromium has dropped it."""

    name: str
    url: str
    page: Page
    page_url: str


class InteractiveSession(BrowserSession):
    is_interactive = True
    FILE_CHOOSER_NOTE = "The page asks for a file. Give one with an upload step."

    def __init__(self, call: Call, url: URL, guard: Guard) -> None:
        super().__init__(call, guard)
        # The last is the current one.
        self.tabs: list[Tab] = []
        self.snapshotter = Snapshotter()
        self.log = PageLog()
        # The numbers of the long menus that were clicked open.
        self.unfolded: set[int] = set()
        # The page as it was last read, and as the caller last got it.
        self.snapshot, self.reported = PageSnapshot(), PageSnapshot()
        self.reported_lines: list[str] = []
        # The fields of whose value the caller has read only the start.
        self.partly_reported: set[int] = set()
        self.notes: dict[str, None] = {}
        self.downloads: list[Response | PageDownload] = []
        self.file_chooser: FileChooser | None = None
        # Of the current step: why its page did not come, why its write was not sent, and whether it got a file.
        self.failure: PortsideError | None = None
        self.refused_write: PortsideError | None = None
        self.download = False
        self.wants_screenshot = False
        self.has_crashed = False
        # Set when a dialog or a crash stops the page.
        self.stopped = asyncio.Event()
        # Held while another tool reads a page in this session.
        self.visit_lock = asyncio.Lock()
        # The URL that a call last gave, at which the current guard starts.
        self.start_url = url

    @property
    def tab(self) -> Tab:
        return self.tabs[-1]

    async def start(self) -> None:
        page = await self.open(images=True)
        self.context.on("close", self._on_crash)
        self.context.on("dialog", self._on_dialog)
        self.log.watch(self.context)
        await self._adopt(page)

    async def aclose(self) -> None:
        self._on_crash()
        await super().aclose()

    async def enter(self, call: Call, url: URL | None) -> None:
        """Puts the session under a call's settings."""
        self.policy.renew(call.settings, await call.guard_for(url or self.start_url))
        self.start_url = url or self.start_url
        self.proxy.renew(self.policy.guard)
        self.logins.renew(call)

    async def replace_tabs(self) -> None:
        """A blank tab takes the place of all, so that no page keeps running."""
        old = list(self.tabs)
        await self._adopt(await self.context.new_page())
        for tab in old:
            await tab.page.close()

    def page_url(self) -> str:
        """For a tool that reads the current page as it stands."""
        if self.tab.dialog:
            raise InvalidRequestError("A dialog is open in the session. Answer it first, with a dialog step.")
        if not (self.tab.page.url.startswith("http") and self.tab.navigation.response):
            raise NotFoundError("The session shows no web page. Give a url.")
        return self.tab.page.url

    def add_note(self, note: str) -> None:
        note = shortened(" ".join(self.logins.masker.mask(note).split()), _NOTE_CHARS)
        self.notes[note if len(self.notes) < MAX_NOTES or note in self.notes else _MORE_NOTES] = None

    def begin_action(self) -> None:
        self.failure, self.refused_write, self.download = None, None, False
        self.activity.reset(for_action=True)
        self.logins.expects_navigation = False
        self.log.begin_action()

    async def goto(self, url: URL) -> None:
        tab = self.tab
        if tab.dialog:
            dialog, tab.dialog = tab.dialog, None
            self.add_note(f'The dialog "{dialog.message}" was dismissed.')
            await dialog.dismiss()
        is_first = tab.page.url == "about:blank"
        await self.before_navigation(tab, url)
        try:
            await tab.page.goto(str(url), wait_until="commit", timeout=0)
        except Error as error:
            await self.settle()
            if self.download:
                return
            code = re.search(r"net::\w+", error.message)
            raise self.failure or tab.navigation.error_for(code[0] if code else "no page") from None
        await self.settle()
        if is_first:
            with suppress(Error):
                await tab.cdp.send("Page.resetNavigationHistory")
        if not (self.failure or (await self.take_snapshot()).lines):
            # An application that is still starting gets the time of a blank page that is rendered.
            await settle(self.tab)
        self.activity.note_long_polls()

    async def settle(self) -> None:
        """Waits for the current tab, and for the next if an action opens or closes one."""
        tab = None
        while tab is not (tab := self.tab):
            with suppress(Error):
                if await settle(tab, after_action=True):
                    self.add_note("The page is still loading. To give it longer, use a wait step.")

    async def take_snapshot(self) -> PageSnapshot:
        self.snapshot = await self.snapshotter.take(self.tab.page, self._current_masker)
        return self.snapshot

    async def _current_masker(self) -> Masker:
        await self.logins.sync([self.tab.page])
        return self.logins.masker

    def _popup_navigation(self, frame_id: str) -> Navigation:
        return self._navigation_of(frame_id, self._on_navigation_end, interactive=True)

    def _on_refused(self, event: Event, error: PortsideError) -> None:
        super()._on_refused(event, error)
        self.log.add(f"Request: {method_of(event)} {event['request']['url']} failed. {error}")
        if "responseStatusCode" not in event and not isinstance(error, DroppedError | UnansweredWriteError):
            self.log.mark_refused(event["request"]["url"])
        if (
            not isinstance(error, UnreachableError)
            and method_of(event) not in READING_METHODS
            and not may_be_beacon(event["request"]["url"])
        ):
            self.refused_write = error

    def _on_navigation_end(self, outcome: Response | PortsideError) -> None:
        self.activity.expects_popup = False
        if isinstance(outcome, PortsideError):
            self.failure = outcome
        else:
            self._add_download(outcome)

    def _on_download(self, download: Download) -> None:
        # One that came over the network has been read as a navigation already.
        if not (download.url.startswith("http") and (self.download or self.failure)):
            page = download.page
            self._add_download(PageDownload(download.suggested_filename, download.url, page, page.url))

    def _add_download(self, download: Response | PageDownload) -> None:
        self.download, self.activity.expected_until = True, 0
        if len(self.downloads) < MAX_DOWNLOADS:
            self.downloads.append(download)
        else:
            self.add_note(f"The page began more than {MAX_DOWNLOADS} downloads, and the rest were dropped.")

    def _on_file_chooser(self, chooser: FileChooser) -> None:
        self.file_chooser = chooser
        self.add_note(self.FILE_CHOOSER_NOTE)

    def _on_new_page(self, frame_id: str) -> None:
        super()._on_new_page(frame_id)
        self.log.on_new_page()
        self.file_chooser = None

    async def _adopt(self, page: Page) -> None:
        tab = await self.add_tab(page, self._on_navigation_end, interactive=True)
        self.tabs.append(tab)
        page.on("popup", self._on_popup)
        page.on("download", self._on_download)
        page.on("filechooser", self._on_file_chooser)
        page.on("crash", self._on_crash)
        page.on("close", lambda _: self._on_closed(tab))
        tab.cdp.on("Page.windowOpen", self._on_window_open)
        # The page says this at once, where the request itself may come late on a busy machine.
        tab.cdp.on("Page.frameRequestedNavigation", self._on_navigation_requested)
        await tab.cdp.send("Page.enable")

    def _on_navigation_requested(self, event: Event) -> None:
        if event["disposition"] == "currentTab" and event["url"].startswith("http"):
            self.activity.expect_document()

    def _on_window_open(self, _: Event) -> None:
        self.activity.expects_popup = not (self.failure or self.download)

    async def _on_popup(self, page: Page) -> None:
        with suppress(Error):
            # It was opened for a file, or for a page that was refused.
            if page.url in ("", ":", "about:blank") and (self.failure or self.download):
                await page.close()
            else:
                await self._adopt(page)
                self.add_note("A new tab opened, and is on show. The back step returns from it.")
                if len(self.tabs) > MAX_TABS:
                    await self.tabs[1].page.close()
        self.activity.expects_popup, self.activity.last_activity = False, time.monotonic()

    def _on_closed(self, tab: Tab) -> None:
        if len(self.tabs) == 1:
            self._on_crash()
            return
        if tab is self.tab:
            self.add_note("The tab closed, and the one before it is on show.")
        self.tabs.remove(tab)

    def _on_crash(self, _: object = None) -> None:
        self.has_crashed = True
        self.stopped.set()

    async def _on_dialog(self, dialog: Dialog) -> None:
        if dialog.type in ("confirm", "prompt") and dialog.page is self.tab.page:
            self.tab.dialog = dialog
            self.stopped.set()
            return
        if dialog.type != "beforeunload":
            self.add_note(f'A dialog ({dialog.type}) said "{dialog.message}", and was closed.')
        with suppress(Error):
            await (dialog.accept() if dialog.type == "beforeunload" else dialog.dismiss())
