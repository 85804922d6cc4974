"""Which of a session's requests may still bring content. Heartbeats, trackers and images never do."""

import asyncio
import re
import time
from collections import Counter
from contextlib import suppress

from playwright.async_api import BrowserContext, Error, Request, WebSocket

from portside.browser.noise import is_tracker, may_be_beacon

POLL_S = 0.04
_CONTENT_TYPES = ("document", "script", "stylesheet", "xhr", "fetch")
# Timestamps and random numbers, which make a repeated request look new.
_CACHE_BUSTER = re.compile(r"\d{9,}")
# More requests than this to one path, with nothing new on the page, are polling.
_MAX_POLLS = 3
_EXPECTED_S = 2


class NetworkActivity:
    def __init__(self) -> None:
        # When each request that is still open began.
        self.pending: dict[Request, float] = {}
        self.pending_images: set[Request] = set()
        self._long_polls: set[str] = set()
        self._seen: Counter[int] = Counter()
        self._since_growth: Counter[str] = Counter()
        self._open_paths: Counter[str] = Counter()
        self.reset()

    def watch(self, context: BrowserContext) -> None:
        context.on("request", self._on_start)
        context.on("requestfinished", self._on_end)
        context.on("requestfailed", self._on_end)

    def reset(self, *, for_action: bool = False) -> None:
        """Only what begins from now on is waited for."""
        self.began = self.last_activity = time.monotonic()
        self.started = 0
        # Content may come without a request that we wait for: by polling, a socket or a worker.
        self.has_channel = False
        self.lost_style_sheet = False
        self.expects_popup = False
        # A document or a socket's answer is awaited until then.
        self.expected_until = self._sent_at = 0.0
        # An action often loads a list, saves, and loads the list again.
        self._max_repeats = _MAX_POLLS if for_action else 1
        for collection in (self.pending, self._seen, self._since_growth, self._open_paths):
            collection.clear()

    def note_growth(self) -> None:
        self._since_growth.clear()

    def expect_document(self) -> None:
        if not any(request.resource_type == "document" for request in self.pending):
            self.expected_until = time.monotonic() + _EXPECTED_S

    def note_long_polls(self) -> None:
        """What a page asked for by itself, and still waits for once it has settled, is not waited for again."""
        self._long_polls |= {_path(request) for request in self.pending if request.method == "GET"}

    def note_channel(self, _: object = None) -> None:
        self.has_channel = True

    def watch_socket(self, socket: WebSocket) -> None:
        """Some applications send each action through a socket, and draw its answer."""

        def on_sent(_: object) -> None:
            self._sent_at = time.monotonic()
            self.expected_until = self._sent_at + _EXPECTED_S / 2

        def on_received(_: object) -> None:
            if time.monotonic() - self._sent_at < _EXPECTED_S:
                self.expected_until, self.last_activity = 0, time.monotonic()

        self.has_channel = True
        socket.on("framesent", on_sent)
        socket.on("framereceived", on_received)

    def ignore(self, url: str) -> None:
        """Playwright takes a worker's script for the page's, and never reports its end."""
        self._seen[_fingerprint(url, None)] = self._max_repeats
        for request in [request for request in self.pending if request.url == url]:
            self._on_end(request)

    async def wait_for_images(self, until: float) -> bool:
        """Whether all images and fonts had loaded by then."""
        while self.pending_images and time.monotonic() < until:
            await asyncio.sleep(POLL_S)
        return not self.pending_images

    def _on_start(self, request: Request) -> None:
        kind = request.resource_type
        if kind == "document":
            self.expected_until = 0
        if kind in ("image", "font"):
            self.pending_images.add(request)
        elif kind == "eventsource":
            self.has_channel = True
        elif kind not in _CONTENT_TYPES or (_is_noise(request) and not is_main_document(request)):
            return
        elif kind != "document" and self._is_polling(request):
            self.has_channel = True
        else:
            self.started += 1
            self._open_paths[_path(request)] += 1
            self.pending[request] = self.last_activity = time.monotonic()

    def _is_polling(self, request: Request) -> bool:
        fingerprint, path = _fingerprint(request.url, request.post_data_buffer), _path(request)
        self._seen[fingerprint] += 1
        # Requests that go out side by side are a batch, not a poll.
        if request.resource_type in ("xhr", "fetch") and not self._open_paths[path]:
            self._since_growth[path] += 1
        if request.method == "GET" and path in self._long_polls:
            return True
        return self._seen[fingerprint] > self._max_repeats or self._since_growth[path] > _MAX_POLLS

    def _on_end(self, request: Request) -> None:
        self.pending_images.discard(request)
        self.lost_style_sheet |= request.resource_type == "stylesheet" and bool(request.failure)
        if self.pending.pop(request, None):
            self._open_paths[_path(request)] -= 1
            self.last_activity = time.monotonic()


def is_main_document(request: Request) -> bool:
    # A pop-up's first request has no frame yet.
    with suppress(Error):
        return request.is_navigation_request() and not request.frame.parent_frame
    return True


def _is_noise(request: Request) -> bool:
    page_url = request.headers.get("referer", "")
    return is_tracker(request.url, page_url) or (request.method == "POST" and may_be_beacon(request.url))


def _fingerprint(url: str, body: bytes | None) -> int:
    return hash((_CACHE_BUSTER.sub("", url), body))


def _path(request: Request) -> str:
    return request.url.partition("?")[0]
