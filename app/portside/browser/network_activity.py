"""Which of a page's requests may still bring content. Heartbeats, trackers and images never do."""

import re
import time
from collections import Counter

from playwright.async_api import Page, Request

from portside.browser.noise import is_tracker, may_be_beacon

_CONTENT_TYPES = ("document", "script", "stylesheet", "xhr", "fetch")
# Timestamps and random numbers, which make a repeated request look new.
_CACHE_BUSTER = re.compile(r"\d{9,}")
# So many requests to one path, with nothing new on the page, are polling.
_FRUITLESS_REQUESTS = 3


class Traffic:
    def __init__(self, page: Page) -> None:
        # When each request that is still open began.
        self.pending: dict[Request, float] = {}
        self.started = 0
        self.last_activity = time.monotonic()
        # Whether content may come without a request that we wait for: by polling, a socket or a worker.
        self.has_channel = False
        self.lost_style_sheet = False
        self._page = page
        self._seen: set[int] = set()
        self._since_growth: Counter[str] = Counter()
        self._open_paths: Counter[str] = Counter()
        page.on("request", self._on_start)
        page.on("requestfinished", self._on_end)
        page.on("requestfailed", self._on_end)
        page.on("websocket", self._on_channel)
        page.on("worker", self._on_channel)

    def note_growth(self) -> None:
        self._since_growth.clear()

    def _on_start(self, request: Request) -> None:
        if request.resource_type == "eventsource":
            self.has_channel = True
        if request.resource_type not in _CONTENT_TYPES or self._is_noise(request):
            return
        if request.resource_type in ("xhr", "fetch") and self._is_polling(request):
            self.has_channel = True
            return
        self.started += 1
        self._open_paths[_path(request)] += 1
        self.pending[request] = self.last_activity = time.monotonic()

    def _is_noise(self, request: Request) -> bool:
        return is_tracker(request.url, self._page.url) or (request.method == "POST" and may_be_beacon(request.url))

    def _is_polling(self, request: Request) -> bool:
        identity = hash((_CACHE_BUSTER.sub("", request.url), request.post_data_buffer))
        is_repeat = identity in self._seen
        self._seen.add(identity)
        path = _path(request)
        # Requests that go out side by side are a batch, not a poll.
        if not self._open_paths[path]:
            self._since_growth[path] += 1
        return is_repeat or self._since_growth[path] > _FRUITLESS_REQUESTS

    def _on_end(self, request: Request) -> None:
        self.lost_style_sheet |= request.resource_type == "stylesheet" and bool(request.failure)
        if self.pending.pop(request, None):
            self._open_paths[_path(request)] -= 1
            self.last_activity = time.monotonic()

    def _on_channel(self, _: object) -> None:
        self.has_channel = True


def _path(request: Request) -> str:
    return request.url.partition("?")[0]
