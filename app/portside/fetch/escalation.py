"""Which backend reads a target, and which ones follow when it does not get the content."""

import asyncio

from portside.api.document import Document
from portside.api.entries import Attempt
from portside.api.errors import PortsideError
from portside.call.call import Call, Target
from portside.fetch.backends import BACKENDS

# Left over after escalation, so that the direct result still gets back in time.
_SECONDS_TO_FALL_BACK = 0.3
_OBSTACLES = {
    "shell": "the page is an empty shell that needs JavaScript rendering",
    "wall": "the page is a bot wall",
}


async def read_with(call: Call, target: Target, backend: str) -> tuple[Document, str]:
    """The document, and the backend that gave it."""
    if backend == "auto" and target.wait_for and not target.headers:
        backend = "browser"
    engine = "direct" if backend == "auto" or target.headers else backend
    document = await _attempt(call, target, engine)
    if target.headers and backend not in ("auto", "direct"):
        document = document.with_warnings(f"A call with headers uses the direct backend alone, not {backend}.")
    if target.wait_for and engine != "browser":
        document = document.with_warnings("waitFor was ignored: it needs the browser backend.")
    if document.obstacle not in _OBSTACLES:
        return document, engine
    problem = _OBSTACLES[document.obstacle]
    if backend == "auto" and not target.headers and call.settings.fetch.escalate:
        call.attempts[-1].error = problem
        return await _escalate(call, target, document)
    advice = "Try the browser backend, without headers." if engine == "direct" else "Try another source."
    return document.with_warnings(f"This is not the content: {problem}. {advice}"), engine


async def _escalate(call: Call, target: Target, direct: Document) -> tuple[Document, str]:
    steps = call.settings.fetch.escalate
    for position, engine in enumerate(steps):
        # A step that hangs must leave time for those after it.
        seconds = (call.seconds_left() - _SECONDS_TO_FALL_BACK) / (1 if position == len(steps) - 1 else 2)
        try:
            async with asyncio.timeout(seconds):
                document = await _attempt(call.step(seconds), target, engine)
        except (PortsideError, TimeoutError) as error:
            call.attempts[-1].error = str(error) or "it ran out of time"
            continue
        if document.obstacle not in _OBSTACLES:
            return document, engine
        call.attempts[-1].error = _OBSTACLES[document.obstacle]
    causes = "; ".join(f"{each.engine}: {str(each.error).rstrip('.')}" for each in call.attempts[-len(steps) - 1 :])
    return direct.with_warnings(f"No backend got the content, so this is the direct result ({causes})."), "direct"


async def _attempt(call: Call, target: Target, engine: str) -> Document:
    call.attempts.append(Attempt(engine=engine))
    return await BACKENDS[engine].read(target, call)
