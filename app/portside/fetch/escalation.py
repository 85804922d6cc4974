"""Which backend gets a target, and which steps follow when its response is not the content."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from http import HTTPStatus
from typing import NamedTuple, Self

from cachetools import TTLCache

from portside.api.entries import Attempt
from portside.api.errors import PortsideError, TimedOutError, TlsError, UnreachableError
from portside.call.call import Call, Target
from portside.document.model import Document
from portside.fetch.backends import BACKENDS, Backend
from portside.fetch.direct import open_direct
from portside.net.failures import DroppedError, HandshakeRefusedError, IncompleteError
from portside.net.response import Response
from portside.net.urls import origin_of

HINT_TTL_S = 600
MAX_ORIGINS = 1024
# The handshake is a step, but no backend that a call can name.
STEPS = {**BACKENDS, "handshake": Backend(partial(open_direct, with_browser_tls=True))}
DIRECT_STEPS = ("direct", "handshake")
# Left over after escalation, so that the direct result still gets back in time.
_SECONDS_TO_FALL_BACK = 0.3
_OBSTACLES = {
    "shell": "the page is an empty shell that needs JavaScript rendering",
    "wall": "the page is a bot wall",
}


class Page(NamedTuple):
    response: Response
    document: Document

    def with_warnings(self, *warnings: str) -> Self:
        return self._replace(document=self.document.with_warnings(*warnings))


# Gets the target by the step of that name, and converts it.
RunStep = Callable[[Call, str], Awaitable[Page]]


class BackendHints:
    """For each origin that has lately refused a direct request, the step that worked."""

    def __init__(self, shared: object) -> None:
        self.by_origin: TTLCache[object, str] = TTLCache(MAX_ORIGINS, HINT_TTL_S)


async def escalate(call: Call, target: Target, backend: str, run: RunStep, *, direct_only: bool = False) -> Page:
    if backend == "auto" and target.wait_for and not target.headers:
        backend = "browser"
    if backend == "auto" and not target.headers and call.settings.fetch.escalate:
        steps = [*DIRECT_STEPS, *(() if direct_only else call.settings.fetch.escalate)]
        # A provider would read signed out, and learn a private page's URL.
        steps = [step for step in steps if not (STEPS[step].is_provider and call.credentials.at(target.url))]
        return await _Escalation(call, target, list(dict.fromkeys(steps)), run).run()
    step = "direct" if backend == "auto" or target.headers else backend
    call.attempts.append(Attempt(engine=step))
    page = await run(call, step)
    if target.headers and backend not in ("auto", "direct"):
        page = page.with_warnings(f"A call with headers uses the direct backend alone, not {backend}.")
    if target.wait_for and step != "browser":
        page = page.with_warnings("waitFor was ignored: it needs the browser backend.")
    if (obstacle := page.document.notices.obstacle) in _OBSTACLES:
        advice = "Try the browser backend, without headers." if step == "direct" else "Try another source."
        page = page.with_warnings(f"This is not the content: {_OBSTACLES[obstacle]}. {advice}")
    return page


class _Escalation:
    def __init__(self, call: Call, target: Target, steps: list[str], run_step: RunStep) -> None:
        self._call = call
        self._origin = origin_of(target.url)
        self._hints = call.shared.part(BackendHints).by_origin
        self._steps = steps
        self._run_step = run_step
        self._attempts: list[Attempt] = []
        self._pages: dict[str, Page] = {}
        self._errors: dict[str, PortsideError] = {}

    async def run(self) -> Page:
        hint = self._hints.get(self._origin)
        waiting = sorted(self._steps, key=lambda step: step != hint)
        while waiting:
            step = waiting.pop(0)
            page = await self._try(step, is_last=not waiting)
            if not page or _is_refusal(page):
                if step == hint:
                    self._hints.pop(self._origin, None)
                continue
            if step != hint and self._was_needed(step):
                self._hints[self._origin] = step
            if not _problem(page):
                return page
            if step in DIRECT_STEPS:
                waiting = [other for other in waiting if other not in DIRECT_STEPS]
        return self._fall_back()

    async def _try(self, step: str, *, is_last: bool) -> Page | None:
        attempt, seconds = Attempt(engine=step), self._seconds_for(step, is_last=is_last)
        self._attempts.append(attempt)
        self._call.attempts.append(attempt)
        try:
            page = self._pages[step] = await self._run_within(step, seconds)
        except PortsideError as error:
            if not _allows_next_step(step, error):
                raise
            attempt.error, self._errors[step] = str(error), error
            return None
        attempt.error = _problem(page)
        return page

    async def _run_within(self, step: str, seconds: float | None) -> Page:
        if seconds is None:
            return await self._run_step(self._call, step)
        try:
            async with asyncio.timeout(seconds):
                return await self._run_step(self._call.step(seconds), step)
        except TimeoutError:
            raise TimedOutError(f"The {step} step ran out of time. Try again, or give a larger timeoutMs.") from None

    def _seconds_for(self, step: str, *, is_last: bool) -> float | None:
        """None for the first step, which is likely the only one. A later one that hangs must leave time for others."""
        if not self._attempts:
            return None
        # After the direct steps alone, the caller may still try its own browser.
        seconds = (self._call.seconds_left() - _SECONDS_TO_FALL_BACK) / (1 if is_last and step != "handshake" else 2)
        backend = STEPS[step]
        return min(seconds, backend.timeout_ms(self._call.settings) / 1000) if backend.is_provider else seconds

    def _was_needed(self, step: str) -> bool:
        """Whether the origin refused the others. A shell says nothing of other pages, and providers cost money."""
        others = (page for other, page in self._pages.items() if other != step)
        return step != "direct" and not STEPS[step].is_provider and all(map(_is_refusal, others))

    def _fall_back(self) -> Page:
        answered = [step for step in self._steps if step in self._pages]
        if not answered:
            raise self._errors["direct"]
        # The handshake may have got a shell where the direct request got nothing.
        shells = (step for step in DIRECT_STEPS if step in answered and not _is_refusal(self._pages[step]))
        page = self._pages[next(shells, answered[0])]
        causes = "; ".join(f"{each.engine}: {str(each.error).rstrip('.')}" for each in self._attempts)
        return page.with_warnings(
            f"No backend got the content, so this is the {page.response.engine} result ({causes})."
        )


def _problem(page: Page) -> str | None:
    """Why the next step is worth a try. No step helps with a login, a missing page or a Retry-After."""
    status = page.response.status_code
    if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.NOT_FOUND) or page.response.retry_after is not None:
        return None
    forbidden = "the site answered HTTP 403" if status == HTTPStatus.FORBIDDEN else None
    return _OBSTACLES.get(page.document.notices.obstacle or "", forbidden)


def _is_refusal(page: Page) -> bool:
    return bool(_problem(page)) and page.document.notices.obstacle != "shell"


def _allows_next_step(step: str, error: PortsideError) -> bool:
    """An error from the guard, a limit or the converter would recur at every step."""
    if step == "direct":
        return isinstance(error, DroppedError | HandshakeRefusedError)
    if step == "handshake":
        return isinstance(error, UnreachableError | TlsError | TimedOutError) and not isinstance(error, IncompleteError)
    return True
