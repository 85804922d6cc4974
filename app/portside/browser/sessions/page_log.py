"""What a session's pages have sent during a step, and the errors that they have met since the last call."""

from collections import deque
from dataclasses import dataclass

from playwright.async_api import BrowserContext, ConsoleMessage, Request, Response, WebError

from portside.browser.noise import host_and_path, is_tracker, may_be_beacon

MAX_ENTRIES = 30
_MAX_WRITES = 100
_ABORTED = "net::ERR_ABORTED"


@dataclass
class Write:
    """A request that may change something on a server."""

    method: str
    url: str
    is_same_site: bool
    status: int = 0
    failure: str = ""
    # It never left: a guard refused it, or no connection could be made.
    is_refused: bool = False

    @property
    def is_pending(self) -> bool:
        return not (self.status or self.failure)

    @property
    def has_succeeded(self) -> bool:
        return 0 < self.status < 400

    @property
    def has_failed(self) -> bool:
        return self.status >= 400 or (not self.status and self.failure not in ("", _ABORTED))

    def describe(self) -> str:
        request = f"{self.method} {self.url.partition('?')[0][:200]}"
        if self.is_refused:
            return f"{request} could not be sent."
        if self.status and self.status < 500:
            return f"{request} was sent, and answered with HTTP {self.status}."
        answer = f"was answered with HTTP {self.status}" if self.status else "has had no reply"
        return f"{request} was sent and {answer}. It may have taken effect: look before you repeat it."


class PageLog:
    def __init__(self) -> None:
        self._writes: dict[Request, Write] = {}
        # The refusal of a request may be heard of before its start.
        self._refused_urls: set[str] = set()
        self._entries: deque[str] = deque(maxlen=MAX_ENTRIES)
        self._count = 0
        self._is_recording = False
        # The last uncaught exception of the current page.
        self.exception = ""

    @property
    def writes(self) -> list[Write]:
        return list(self._writes.values())

    def watch(self, context: BrowserContext) -> None:
        context.on("request", self._on_request)
        context.on("response", self._on_response)
        context.on("requestfailed", self._on_failed)
        context.on("console", self._on_console)
        context.on("weberror", self._on_exception)

    def begin_action(self) -> None:
        self._writes, self._refused_urls, self._is_recording = {}, set(), True

    def on_new_page(self) -> None:
        """What the next page sends as it loads is not the step's doing."""
        self._is_recording, self.exception = False, ""

    def mark_refused(self, url: str) -> None:
        if len(self._refused_urls) < _MAX_WRITES:
            self._refused_urls.add(url)
        for write in self._writes.values():
            write.is_refused |= write.url == url and not write.status

    def take_entries(self) -> list[str]:
        earlier = self._count - len(self._entries)
        entries = [*([f"{earlier} earlier entries are left out."] if earlier else []), *self._entries]
        self._entries.clear()
        self._count = 0
        return entries

    def add(self, entry: str) -> None:
        if entry not in self._entries:
            self._entries.append(entry)
            self._count += 1

    def _on_request(self, request: Request) -> None:
        if request.method in ("GET", "HEAD", "OPTIONS") or request.resource_type not in ("document", "xhr", "fetch"):
            return
        origin, is_form = (
            request.headers.get("origin") or request.headers.get("referer", ""),
            request.is_navigation_request(),
        )
        is_noise = not is_form and (is_tracker(request.url, origin) or may_be_beacon(request.url))
        if self._is_recording and not is_noise and len(self._writes) < _MAX_WRITES:
            is_same_site = is_form or not origin or _site(request.url) == _site(origin)
            is_refused = request.url in self._refused_urls
            self._writes[request] = Write(request.method, request.url, is_same_site, is_refused=is_refused)

    def _on_response(self, response: Response) -> None:
        if write := self._writes.get(response.request):
            write.status = response.status
        if response.status >= 400:
            self.add(f"Request: {response.request.method} {response.url} was answered with HTTP {response.status}")

    def _on_failed(self, request: Request) -> None:
        if write := self._writes.get(request):
            write.failure = request.failure or _ABORTED
        if request.failure != _ABORTED:
            self.add(f"Request: {request.method} {request.url} failed ({request.failure})")

    def _on_console(self, message: ConsoleMessage) -> None:
        # Chromium repeats each failed request here.
        if message.type in ("error", "assert") and not message.text.startswith("Failed to load resource"):
            self.add(f"Console: {message.text}")

    def _on_exception(self, event: WebError) -> None:
        error = event.error
        place = next((line.strip() for line in (error.stack or "").splitlines() if line.startswith("    at ")), "")
        self.exception = f"{error.name or 'Error'}: {error.message} {place}".strip()
        self.add(f"Uncaught {self.exception}")


def _site(url: str) -> list[str]:
    return host_and_path(url)[0].split(".")[-2:]
