"""Which backend reads a target, and which ones follow when it does not get the content."""

import asyncio
from http import HTTPStatus

from cachetools import TTLCache

from portside.api.entries import Attempt
from portside.api.errors import PortsideError, TimedOutError, TlsError, UnreachableError
from portside.call.call import Call, Target
from portside.document.model import Document
from portside.fetch.backend import Backend
from portside.fetch.backends import BACKENDS
from portside.fetch.backends.direct import read_with_browser_tls
from portside.net.failures import DroppedError, HandshakeRefusedError, IncompleteError
from portside.net.urls import origin_of

REMEMBER_S = 600
MAX_ORIGINS = 1024
# Left over after escalation, so that the direct result still gets back in time.
_SECONDS_TO_FALL_BACK = 0.3
_OBSTACLES = {
    "shell": "the page is an empty shell that needs JavaScript rendering",
    "wall": "the page is a bot wall",
}
# The direct backend with a browser's TLS handshake is a step of its own, but no backend that a call can name.
_WAYS = {**BACKENDS, "handshake": Backend(read_with_browser_tls)}
_WITHOUT_SCRIPTS = ("direct", "handshake")


class WaysIn:
    """For each origin that has lately refused a direct request, the way that it let in."""

    def __init__(self, shared: object) -> None:
        self.known: TTLCache[object, str] = TTLCache(MAX_ORIGINS, REMEMBER_S)


async def read_with(call: Call, target: Target, backend: str) -> tuple[Document, str]:
    """The document, and the backend that gave it."""
    if backend == "auto" and target.wait_for and not target.headers:
        backend = "browser"
    if backend == "auto" and not target.headers and call.settings.fetch.escalate:
        return await _Escalation(call, target).run()
    engine = "direct" if backend == "auto" or target.headers else backend
    call.attempts.append(Attempt(engine=engine))
    document = await BACKENDS[engine].read(target, call)
    if target.headers and backend not in ("auto", "direct"):
        document = document.with_warnings(f"A call with headers uses the direct backend alone, not {backend}.")
    if target.wait_for and engine != "browser":
        document = document.with_warnings("waitFor was ignored: it needs the browser backend.")
    if document.notices.obstacle in _OBSTACLES:
        advice = "Try the browser backend, without headers." if engine == "direct" else "Try another source."
        document = document.with_warnings(f"This is not the content: {_OBSTACLES[document.notices.obstacle]}. {advice}")
    return document, engine


class _Escalation:
    def __init__(self, call: Call, target: Target) -> None:
        self._call = call
        self._target = target
        self._origin = origin_of(target.url)
        self._known = call.shared.part(WaysIn).known
        self._ways = list(dict.fromkeys((*_WITHOUT_SCRIPTS, *call.settings.fetch.escalate)))
        self._attempts: list[Attempt] = []
        self._documents: dict[str, Document] = {}
        self._errors: dict[str, PortsideError] = {}

    async def run(self) -> tuple[Document, str]:
        known = self._known.get(self._origin)
        waiting = sorted(self._ways, key=lambda way: way != known)
        while waiting:
            way = waiting.pop(0)
            document = await self._try(way, is_last=not waiting)
            if not document or _is_refusal(document):
                if way == known:
                    self._known.pop(self._origin, None)
                continue
            if way != known and self._was_needed(way):
                self._known[self._origin] = way
            if not _problem(document):
                return document, _backend_of(way)
            if way in _WITHOUT_SCRIPTS:
                waiting = [other for other in waiting if other not in _WITHOUT_SCRIPTS]
        return self._fall_back()

    async def _try(self, way: str, *, is_last: bool) -> Document | None:
        attempt, seconds = Attempt(engine=way), self._seconds_for(way, is_last=is_last)
        self._attempts.append(attempt)
        self._call.attempts.append(attempt)
        try:
            document = self._documents[way] = await _read(way, self._target, self._call, seconds)
        except PortsideError as error:
            if not _leaves_hope(way, error):
                raise
            attempt.error, self._errors[way] = str(error), error
            return None
        attempt.error = _problem(document)
        return document

    def _seconds_for(self, way: str, *, is_last: bool) -> float | None:
        """None for the first way, which is likely the only one. A later one that hangs must leave time for the rest."""
        if not self._attempts:
            return None
        seconds = (self._call.seconds_left() - _SECONDS_TO_FALL_BACK) / (1 if is_last else 2)
        backend = _WAYS[way]
        return min(seconds, backend.timeout_ms(self._call.settings) / 1000) if backend.is_provider else seconds

    def _was_needed(self, way: str) -> bool:
        """To get in at all. A shell is one page's matter, and a provider is paid only for pages that were refused."""
        others = (document for other, document in self._documents.items() if other != way)
        return way != "direct" and not _WAYS[way].is_provider and all(map(_is_refusal, others))

    def _fall_back(self) -> tuple[Document, str]:
        answered = [way for way in self._ways if way in self._documents]
        if not answered:
            raise self._errors["direct"]
        # The handshake may have got a shell where the direct request got nothing.
        way = next((way for way in _WITHOUT_SCRIPTS if way in answered and not _is_refusal(self._documents[way])), None)
        way = way or answered[0]
        causes = "; ".join(f"{each.engine}: {str(each.error).rstrip('.')}" for each in self._attempts)
        notice = f"No backend got the content, so this is the {_backend_of(way)} result ({causes})."
        return self._documents[way].with_warnings(notice), _backend_of(way)


async def _read(way: str, target: Target, call: Call, seconds: float | None) -> Document:
    if seconds is None:
        return await _WAYS[way].read(target, call)
    try:
        async with asyncio.timeout(seconds):
            return await _WAYS[way].read(target, call.step(seconds))
    except TimeoutError:
        raise TimedOutError(f"The {way} step ran out of time. Try again, or give a larger timeoutMs.") from None


def _problem(document: Document) -> str | None:
    """Why another way is worth a try. None can supply a login or a missing page, or spare us a wait."""
    if document.status_code in (HTTPStatus.UNAUTHORIZED, HTTPStatus.NOT_FOUND) or document.retry_after is not None:
        return None
    forbidden = "the site answered HTTP 403" if document.status_code == HTTPStatus.FORBIDDEN else None
    return _OBSTACLES.get(document.notices.obstacle or "", forbidden)


def _is_refusal(document: Document) -> bool:
    return bool(_problem(document)) and document.notices.obstacle != "shell"


def _leaves_hope(way: str, error: PortsideError) -> bool:
    """What a guard, a limit or the converter says of our own request holds for every way."""
    if way == "direct":
        return isinstance(error, DroppedError | HandshakeRefusedError)
    if way == "handshake":
        return isinstance(error, UnreachableError | TlsError | TimedOutError) and not isinstance(error, IncompleteError)
    return True


def _backend_of(way: str) -> str:
    return "direct" if way in _WITHOUT_SCRIPTS else way
