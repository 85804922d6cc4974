"""Waits until a page has loaded, or has answered an action. It never waits for the network to go idle."""

import asyncio
import time
from collections.abc import Awaitable, Coroutine
from typing import Any, Literal, NamedTuple, TypeVar

from portside.browser.network_activity import POLL_S, is_main_document
from portside.browser.tab import Tab, script

Result = TypeVar("Result")

# A blank page may be busy in ways that we do not see, such as compiling or reading its database.
_UNSEEN_WORK_S = 1
# After an action, DOM changes and a new spinner each count as loading for so long.
_MUTATIONS_S = 1
_SPINNER_S = 5
_MONITOR = "age => window[Symbol.for('portside.monitor')](age)"


class Timeouts(NamedTuple):
    """In seconds."""

    # For one request to finish.
    request: float
    # For timers, sockets, workers and polling.
    timers: float
    # For a page that never stops growing or asking.
    total: float
    # How long nothing must happen.
    quiet: float = 0.2


# The less a page shows, the longer it is given.
_TIMEOUTS = {
    "blank": Timeouts(request=20, timers=8, total=20),
    "thin": Timeouts(request=5, timers=5, total=10),
    "full": Timeouts(request=3, timers=0, total=6),
    "action": Timeouts(request=8, timers=2, total=8, quiet=0.12),
}


class Content(NamedTuple):
    """What scripts/content.js reports."""

    # Blank is nothing but menus or a spinner. Thin is a few lines, or more around a spinner or an empty main part.
    kind: Literal["blank", "thin", "full", "action"] = "action"
    letters: int = 0
    has_selector: bool = False
    refreshes_soon: bool = False


class LoadState(NamedTuple):
    """What scripts/monitor.js reports. After an action, only what began since then counts."""

    is_parsing: float = False
    # A timer that runs once, or a short animation, is about to end.
    timer_due: float = False
    has_timers: float = False
    has_spinner: float = False
    # A script listens for scrolling, or for an element to come into view.
    watches_scroll: float = False
    seconds_since_mutation: float = 60


async def content_of(tab: Tab, selector: str | None = None) -> Content:
    return Content(**await tab.evaluate(script("content"), selector))


async def load_state(tab: Tab, *, after_action: bool = False) -> LoadState:
    age_ms = (time.monotonic() - tab.activity.began) * 1000 if after_action else None
    try:
        return LoadState(*map(float, (await tab.evaluate(_MONITOR, age_ms, main_world=True)).split(",")))
    except (AttributeError, TypeError, ValueError):
        # The page's scripts could have made the answer anything.
        return LoadState()


async def wait_for_selector(tab: Tab, selector: str) -> str | None:
    """Returns a warning if nothing matched in time."""
    while not (content := await content_of(tab, selector)).has_selector:
        if tab.is_out_of_time:
            return f"Nothing matched waitFor {selector[:100]!r} in time, so this is the page as it stood."
        await asyncio.sleep(POLL_S)
    return await settle(tab) if content.kind == "blank" or (await load_state(tab)).is_parsing else None


async def settle(tab: Tab, *, after_action: bool = False, awaits_timers: bool = False) -> str | None:
    """Returns a warning if the page did not come to rest. For an action, reset `tab.activity` before it."""
    activity, response = tab.activity, tab.navigation.response
    began = active = time.monotonic()
    content = Content() if after_action else await content_of(tab)
    most_letters = content.letters
    while not tab.is_out_of_time:
        await asyncio.sleep(POLL_S)
        # Only a reading that began after the quiet has seen all that came before it.
        now, previous, state = time.monotonic(), content, await load_state(tab, after_action=after_action)
        if not after_action:
            content = await content_of(tab)
        elif response is not (response := tab.navigation.response) or any(map(is_main_document, activity.pending)):
            began = active = now
        timeouts, waited = _TIMEOUTS[content.kind], now - began
        # A ticking clock or a carousel changes the text, but does not keep adding to it.
        has_grown = content.letters > most_letters or content.kind != previous.kind
        if has_grown or state.seconds_since_mutation < POLL_S:
            most_letters = content.letters if has_grown else most_letters
            activity.note_growth()
        if after_action:
            network_idle_s = now - max(began, activity.last_activity)
            if network_idle_s < _MUTATIONS_S:
                active = max(active, now - state.seconds_since_mutation)
            is_due = state.timer_due and network_idle_s < timeouts.timers
            is_expected = activity.expects_popup or now < activity.expected_until
            is_busy = is_due or is_expected or (state.has_spinner and waited < _SPINNER_S)
        else:
            may_run = state.has_timers or activity.has_channel or waited < _UNSEEN_WORK_S
            is_due = state.timer_due or content.refreshes_soon or (content.kind == "blank" and may_run)
            is_busy = has_grown or (is_due and waited < max(timeouts.timers, awaits_timers * _UNSEEN_WORK_S))
        if is_busy or state.is_parsing or any(now - start < timeouts.request for start in activity.pending.values()):
            active = time.monotonic()
        if now - max(active, activity.last_activity) >= timeouts.quiet:
            return None
        if waited > timeouts.total:
            return "The page was still changing, so this may not be all of it. To wait for one part, give waitFor."
    return "The page was still loading as time ran out, so this may not be all of it. Give a larger timeoutMs."


async def race(work: Coroutine[Any, Any, Result], interrupt: Awaitable[object], seconds: float) -> Result | None:
    """The result of `work`, or None if `interrupt` comes first. Playwright would wait for ever on a stopped page."""
    task, interrupted = asyncio.create_task(work), asyncio.ensure_future(interrupt)
    try:
        await asyncio.wait([task, interrupted], timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
        if interrupted.done():
            return None
        if not task.done():
            raise TimeoutError
        return task.result()
    finally:
        task.cancel()
        interrupted.cancel()
        await asyncio.gather(task, interrupted, return_exceptions=True)
