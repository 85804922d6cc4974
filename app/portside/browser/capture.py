"""The JSON that a page asks for while it loads and is scrolled."""

import asyncio
import re
import time
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from httpx2 import URL, Headers
from playwright.async_api import Error, Request

from portside.browser.listing import Listing, read_listing
from portside.browser.noise import host_and_path, is_asset, is_tracker
from portside.browser.tab import Tab, script
from portside.browser.visit import Visit, visit
from portside.call.call import Call
from portside.net.cache_policy import CachePolicy, policy_of
from portside.net.response import Response

MAX_REPLIES = 500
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
    # The answers to the page's own requests.
    replies: list[CapturedResponse] = field(default_factory=list)
    # Names on `window`, with their values as JSON.
    state: list[tuple[str, str]] = field(default_factory=list)
    # How many requests were static assets or tracking.
    left_out: int = 0
    # The paths of the page's requests that failed, each with its status.
    failures: dict[str, int] = field(default_factory=dict)
    # Its snapshots are those before `response`.
    listing: Listing = field(default_factory=Listing)


async def capture(
    call: Call,
    url: URL,
    wait_for: str | None,
    max_bytes: int,
    is_data: Callable[[str], object],
    max_pages: int,
) -> Recording:
    """`is_data` judges a response by the start of its text."""

    async def read(current: Visit) -> Recording:
        with closing(_Recorder(current.tab, max_bytes, is_data)) as recorder:
            listing = await read_listing(current, max_pages, max_bytes, await current.load(wait_for))
            response = listing.snapshots.pop()
            state = await current.tab.evaluate(script("window_state"), max_bytes, main_world=True)
            replies = await recorder.finish(call.seconds_left() / 3)
        # The rows come from these replies, so they have a say in the rows' reuse.
        response = replace(response, path_policy=recorder.cache_policy)
        for reply in replies:
            call.provenance.add(URL(reply.url))
        if recorder.dropped:
            response = response.with_warnings(
                f"{recorder.dropped} response(s) were not kept: the limit is {MAX_REPLIES} of them and {max_bytes:,} "
                "bytes in all. Use fetch_data on the URL of the one you need."
            )
        return Recording(response, replies, _pairs(state, max_bytes), recorder.left_out, recorder.failures, listing)

    found = await visit(call, url, read)
    return Recording(found) if isinstance(found, Response) else found


def _pairs(state: object, max_chars: int) -> list[tuple[str, str]]:
    """The page's scripts could have made this anything."""
    pairs = [pair for pair in state if isinstance(pair, list)] if isinstance(state, list) else []
    return [(str(pair[0]), str(pair[1])[:max_chars]) for pair in pairs if len(pair) == 2]


class _Recorder:
    def __init__(self, tab: Tab, max_bytes: int, is_data: Callable[[str], object]) -> None:
        self._is_data = is_data
        self.cache_policy = CachePolicy()
        self.left_out = self.dropped = 0
        self.failures: dict[str, int] = {}
        self._tab = tab
        self._room = max_bytes
        self._order: dict[Request, int] = {}
        # By URL and request body, so that polling takes the room of one answer.
        self._replies: dict[tuple[str, str], tuple[int, CapturedResponse]] = {}
        self._reading = asyncio.Semaphore(4)
        self._tasks: set[asyncio.Task[None]] = set()
        for request in tab.finished_requests:
            self._on_start(request)
            self._on_finished(request)
        tab.page.on("request", self._on_start)
        tab.page.on("requestfinished", self._on_finished)

    def close(self) -> None:
        self._tab.page.remove_listener("request", self._on_start)
        self._tab.page.remove_listener("requestfinished", self._on_finished)
        for task in self._tasks:
            task.cancel()

    async def finish(self, seconds: float) -> list[CapturedResponse]:
        """The replies, in the order in which they were asked for."""
        if self._tasks:
            self.dropped += len((await asyncio.wait(self._tasks, timeout=seconds))[1])
        return [body for _, body in sorted(self._replies.values(), key=lambda reply: reply[0])]

    def _on_start(self, request: Request) -> None:
        if request.resource_type == "document":
            return
        may_be_data = request.resource_type in ("xhr", "fetch", "script") and request.url.startswith("http")
        if not may_be_data or is_asset(request.url) or is_tracker(request.url, self._tab.page.url):
            self.left_out += 1
        else:
            self._order[request] = len(self._order)

    def _on_finished(self, request: Request) -> None:
        if request in self._order:
            self._tasks.add(asyncio.create_task(self._try_to_record(request)))

    async def _try_to_record(self, request: Request) -> None:
        try:
            async with self._reading:
                await self._record(request)
        except Error:
            self.dropped += 1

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
        headers = Headers({name.encode(): value.encode(errors="replace") for name, value in response.headers.items()})
        self.cache_policy = self.cache_policy.combined(policy_of(headers, time.time()))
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
