"""The JSON that a page asks for while it loads and is scrolled."""

import asyncio
import re
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from httpx2 import URL
from playwright.async_api import Error, Request

from portside.browser.navigation import Response
from portside.browser.noise import host_and_path, is_asset, is_tracker
from portside.browser.render import RENDERED_TYPE, snapshot
from portside.browser.tab import Tab, visit
from portside.browser.wait import settle
from portside.call.call import Call

MAX_REPLIES = 500
MAX_SCROLLS = 8
_MAX_REQUEST_BODY = 65_536
# A longer .js file is a program, unless it was asked for with a callback.
_MAX_PLAIN_JSONP = 100_000
_CALLBACK = re.compile(r"[?&]\w*(?:callback|jsonp|cb)\w*=", re.IGNORECASE)


class CapturedResponse(NamedTuple):
    url: str
    content_type: str
    content: bytes
    request_body: str = ""


@dataclass
class Recording:
    # Its body is the rendered page, or the file that the URL is.
    response: Response
    # The document as the browser rendered it, or the file.
    document: CapturedResponse
    # The answers to the page's own requests.
    replies: list[CapturedResponse] = field(default_factory=list)
    # Names on `window`, with their values as JSON.
    state: list[tuple[str, str]] = field(default_factory=list)
    # How many requests were static assets or tracking.
    left_out: int = 0
    # The paths of the page's requests that failed, each with its status.
    failures: dict[str, int] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


async def capture(
    call: Call, url: URL, wait_for: str | None, max_bytes: int, is_data: Callable[[str], object]
) -> Recording:
    """`is_data` judges a response by the start of its text."""

    async def read(tab: Tab) -> Recording:
        recorder = _Recorder(tab, max_bytes, is_data)
        await tab.open(url, wait_for)
        unfinished = await settle(tab, wait_for) or await _scroll(tab)
        state = await tab.run("state", max_bytes, in_page_world=True)
        page = await snapshot(tab, "data", unfinished)
        replies = await recorder.finish()
        if recorder.dropped:
            page.warnings.append(
                f"{recorder.dropped} response(s) were not kept: the limit is {MAX_REPLIES} of them and {max_bytes:,} "
                "bytes in all. Use fetch_data on the URL of the one you need."
            )
        document = CapturedResponse(page.response.url, RENDERED_TYPE, page.response.body)
        return Recording(
            page.response,
            document,
            replies,
            _pairs(state, max_bytes),
            recorder.left_out,
            recorder.failures,
            page.warnings,
        )

    found = await visit(call, url, read)
    if isinstance(found, Response):
        return Recording(
            found, CapturedResponse(found.url, found.content_type, found.body), warnings=list(found.warnings)
        )
    return found


async def _scroll(tab: Tab) -> str | None:
    """Scrolls for as long as that makes the page ask for more."""
    for _ in range(MAX_SCROLLS):
        asked = tab.traffic.started
        if tab.is_out_of_time:
            break
        if not await tab.run("scroll"):
            return None
        tab.traffic.note_growth()
        if (unfinished := await settle(tab)) or tab.traffic.started == asked:
            return unfinished
    return "The page was still loading more with each scroll, so its lists may go on. Use fetch_data on its API's URL."


def _pairs(state: object, max_chars: int) -> list[tuple[str, str]]:
    """The page's scripts could have made this anything."""
    pairs = [pair for pair in state if isinstance(pair, list)] if isinstance(state, list) else []
    return [(str(pair[0]), str(pair[1])[:max_chars]) for pair in pairs if len(pair) == 2]


class _Recorder:
    def __init__(self, tab: Tab, max_bytes: int, is_data: Callable[[str], object]) -> None:
        self._is_data = is_data
        self.left_out = self.dropped = 0
        self.failures: dict[str, int] = {}
        self._tab = tab
        self._room = max_bytes
        self._order: dict[Request, int] = {}
        # By URL and request body, so that polling takes the room of one answer.
        self._replies: dict[tuple[str, str], tuple[int, CapturedResponse]] = {}
        self._reading = asyncio.Semaphore(4)
        self._unread = 0
        tab.page.on("request", self._on_start)
        tab.page.on("requestfinished", self._on_finished)

    async def finish(self) -> list[CapturedResponse]:
        """The replies, in the order in which they were asked for."""
        self._tab.page.remove_listener("requestfinished", self._on_finished)
        give_up = time.monotonic() + self._tab.call.seconds_left() / 3
        while self._unread and time.monotonic() < give_up:
            await asyncio.sleep(0.01)
        self.dropped += self._unread
        return [body for _, body in sorted(self._replies.values(), key=lambda reply: reply[0])]

    def _on_start(self, request: Request) -> None:
        if request.resource_type == "document":
            return
        may_be_data = request.resource_type in ("xhr", "fetch", "script") and request.url.startswith("http")
        if not may_be_data or is_asset(request.url) or is_tracker(request.url, self._tab.page.url):
            self.left_out += 1
        else:
            self._order[request] = len(self._order)

    async def _on_finished(self, request: Request) -> None:
        if request not in self._order:
            return
        self._unread += 1
        try:
            async with self._reading:
                await self._record(request)
        except Error:
            self.dropped += 1
        finally:
            self._unread -= 1

    async def _record(self, request: Request) -> None:
        response = await request.response()
        if not response or 300 <= response.status < 400 or response.status == 204 or request.method == "OPTIONS":
            return
        path, is_script = host_and_path(request.url)[1], request.resource_type == "script"
        if response.status >= 400:
            if not is_script and len(self.failures) < MAX_REPLIES:
                self.failures[path] = response.status
            return
        size = (await request.sizes())["responseBodySize"]
        if is_script and size > _MAX_PLAIN_JSONP and path.endswith("js") and not _CALLBACK.search(request.url):
            self.left_out += 1
            return
        if size > self._room:
            self.dropped += 1
            return
        content, content_type = await response.body(), response.headers.get("content-type", "")
        if not self._is_data(content[:1000].decode(errors="replace")):
            self.left_out += 1
            return
        asked = (request.post_data_buffer or b"")[:_MAX_REQUEST_BODY].decode(errors="replace")
        self._keep(
            self._order[request], CapturedResponse(request.url, content_type, _as_sent(content, content_type), asked)
        )

    def _keep(self, order: int, body: CapturedResponse) -> None:
        key = (body.url, body.request_body)
        order, earlier = self._replies.get(key, (order, None))
        needed = len(body.content) - len(earlier.content if earlier else b"")
        if needed > self._room or (not earlier and len(self._replies) >= MAX_REPLIES):
            self.dropped += 1
        else:
            self._room -= needed
            self._replies[key] = (order, body)


def _as_sent(content: bytes, content_type: str) -> bytes:
    """Chromium hands over text with no charset as if it were Windows-1252, where the page read it as UTF-8."""
    if "charset" in content_type.lower() or "json" in content_type.lower() or content.isascii():
        return content
    with suppress(UnicodeError):
        sent = content.decode().translate(_WINDOWS_1252).encode("latin-1")
        sent.decode()
        return sent
    return content


_WINDOWS_1252 = {ord(bytes([byte]).decode("cp1252", "ignore") or chr(byte)): byte for byte in range(0x80, 0xA0)}
