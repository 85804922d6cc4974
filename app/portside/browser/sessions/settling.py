"""When a page has answered an action. Only what began with the action is waited for, so clocks and polls are not."""

import asyncio
import re
import time
from collections import Counter
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from playwright.async_api import BrowserContext, Error, Frame, Request

from portside.api.errors import PortsideError
from portside.browser.noise import is_tracker

if TYPE_CHECKING:
    from portside.browser.sessions.session import Session

QUIET_S = 0.12
_POLL_S = 0.03
# How long each sign of work is believed. A page that is on its way is waited for until the deadline.
_CHANGES_S = 1
_TIMERS_S = 2
_SPINNER_S = 5
_REQUESTS_S = 8
# So many requests for one URL within one action are polling.
_POLLS = 3
# It makes a repeated request look new.
_TIMESTAMP = re.compile(r"\d{9,}")
_CONTENT_TYPES = ("document", "script", "stylesheet", "xhr", "fetch")
_PICTURE_TYPES = ("image", "font")


class Pulse(NamedTuple):
    """What scripts/pulse.js sees."""

    quiet_s: float = 0
    # A short timer or an animation is running.
    is_due: bool = False
    is_loading: bool = False


class Activity:
    def __init__(self) -> None:
        self.began = self.last = time.monotonic()
        self.requests: set[Request] = set()
        self.pictures: set[Request] = set()
        # What to tell a caller who asked for a page and got a file.
        self.file: PortsideError | None = None
        self.is_tab_due = False
        self._asked: Counter[str] = Counter()

    def watch(self, context: BrowserContext) -> None:
        context.on("request", self._on_start)
        context.on("requestfinished", self._on_end)
        context.on("requestfailed", self._on_end)

    def begin(self) -> None:
        self.began = self.last = time.monotonic()
        self.file, self.is_tab_due = None, False
        self.requests.clear()
        self._asked.clear()

    def is_busy(self, now: float) -> bool:
        return bool(self.requests) or now - self.last < QUIET_S

    def ignore(self, url: str) -> None:
        """Playwright takes a worker's script for the page's, and never reports its end."""
        self._asked[_TIMESTAMP.sub("", url)] = _POLLS
        self.requests -= {request for request in self.requests if request.url == url}

    def expect_tab(self) -> None:
        self.is_tab_due = True

    def tab_came(self) -> None:
        self.is_tab_due, self.last = False, time.monotonic()

    def _on_start(self, request: Request) -> None:
        if request.resource_type in _PICTURE_TYPES:
            self.pictures.add(request)
        elif request.resource_type in _CONTENT_TYPES and not is_tracker(request.url, ""):
            url = _TIMESTAMP.sub("", request.url)
            self._asked[url] += 1
            if self._asked[url] <= _POLLS or request.resource_type == "document":
                self.requests.add(request)

    def _on_end(self, request: Request) -> None:
        self.pictures.discard(request)
        if request in self.requests:
            self.requests.remove(request)
            self.last = time.monotonic()


async def settle(session: "Session") -> None:
    activity, document = session.activity, None
    since = activity.last = time.monotonic()
    while True:
        await asyncio.sleep(_POLL_S)
        # Only a look that began after the quiet has seen all that came before it.
        now, window = time.monotonic(), session.window
        if document is not (document := session.responses.get(window.frame_id)):
            since = now
        waited = now - since
        if waited > _REQUESTS_S and not any(map(_is_page, activity.requests)):
            session.say("The page is still loading. To give it longer, use a wait step.")
            return
        if activity.is_busy(now) or (activity.is_tab_due and not (session.failure or activity.file)):
            continue
        pulse = await _pulse(window.page.main_frame, now - activity.began)
        if not (
            activity.is_busy(now)
            or (pulse.quiet_s < QUIET_S and now - max(since, activity.last) < _CHANGES_S)
            or (pulse.is_due and now - activity.last < _TIMERS_S)
            or (pulse.is_loading and waited < _SPINNER_S)
        ):
            return


async def wait_for_pictures(activity: Activity, seconds: float) -> bool:
    ends = time.monotonic() + seconds
    while activity.pictures and time.monotonic() < ends:
        await asyncio.sleep(_POLL_S)
    return not activity.pictures


def _is_page(request: Request) -> bool:
    with suppress(Error):
        return request.is_navigation_request() and not request.frame.parent_frame
    return True


async def _pulse(frame: Frame, age_s: float) -> Pulse:
    try:
        said = await frame.evaluate("age => window[Symbol.for('portside.pulse')]?.(age) ?? '9,,'", age_s * 1000)
        quiet, is_due, is_loading = str(said).split(",")
        return Pulse(float(quiet), is_due == "true", is_loading == "true")
    except (Error, ValueError):
        # It is between two documents.
        return Pulse()
