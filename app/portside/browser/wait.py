"""When a page is ready. The less it shows, the longer it is given; a page with nothing under way is read at once."""

import asyncio
import time
from dataclasses import dataclass
from typing import Literal, NamedTuple

from portside.browser.tab import Tab

QUIET_S = 0.2
MAX_SCROLLING_S = 4
_POLL_S = 0.04
# A blank page may be busy in ways that we do not see, such as compiling or reading its database.
_UNSEEN_WORK_S = 1

_ENDLESS = "The page was still loading more with each scroll, so its list goes on. To get the rest, try fetch_data."
_ROWS_COME_AND_GO = (
    "The page holds only the rows that are in view, so its list goes on. To get the rest, try fetch_data."
)


class Patience(NamedTuple):
    """In seconds."""

    # For one request to finish.
    request: float
    # For timers, sockets, workers and polling, from the start of the wait.
    timers: float
    # For a page that never stops growing or asking.
    total: float


_PATIENCE = {
    "blank": Patience(request=20, timers=8, total=20),
    "thin": Patience(request=5, timers=5, total=10),
    "full": Patience(request=3, timers=0, total=6),
}


@dataclass(frozen=True)
class Look:
    """What scripts/look.js sees."""

    # Blank is nothing but menus or a spinner. Thin is a few lines, or more around a spinner or an empty main part.
    state: Literal["blank", "thin", "full"]
    letters: int
    parsing: bool
    # Whether a timer is set to run once, soon; and whether there is any timer at all.
    timer_due: bool
    has_timers: bool
    matched: bool
    # Whether a script listens for scrolling, or for a part to come into view.
    watches_scroll: bool


async def settle(tab: Tab, wait_for: str | None = None, *, awaits_timers: bool = False) -> str | None:
    """Waits for the selector, or else for the content. If that was in vain, returns the warning."""
    look = await _look(tab, wait_for)
    while wait_for and not look.matched:
        if tab.is_out_of_time:
            return f"Nothing matched waitFor {wait_for[:100]!r} in time, so this is the page as it stood."
        look = await _look(tab, wait_for, pause=True)
    if wait_for and look.state != "blank" and not look.parsing:
        return None
    began = active = time.monotonic()
    most_letters = look.letters
    while not tab.is_out_of_time:
        # Only a look that began after the quiet has seen all that came before it.
        now, before = time.monotonic() + _POLL_S, look
        look = await _look(tab, None, pause=True)
        # A ticking clock or a carousel changes the text, but does not keep adding to it.
        if look.letters > most_letters or look.state != before.state:
            most_letters = look.letters
            tab.traffic.note_growth()
            active = time.monotonic()
        if _is_expecting(tab, look, began) or (awaits_timers and look.timer_due and now - began < _UNSEEN_WORK_S):
            active = time.monotonic()
        if now - max(active, tab.traffic.last_activity) >= QUIET_S:
            return None
        if now - began > _PATIENCE[look.state].total:
            return "The page was still changing, so this may not be all of it. To wait for one part, give waitFor."
    return "The page was still loading as time ran out, so this may not be all of it. Give a larger timeoutMs."


async def scroll_for_more(tab: Tab) -> str | None:
    """Scrolls for as long as that brings more text. If the page may still have more, returns the warning."""
    look, began = await _look(tab, None), time.monotonic()
    if not look.watches_scroll:
        return None
    while time.monotonic() - began < MAX_SCROLLING_S and not tab.is_out_of_time:
        before, asked = look, tab.traffic.started
        if not await tab.run("scroll"):
            return None
        look = await _look(tab, None, pause=True)
        if look.letters > before.letters or tab.traffic.started > asked or (look.timer_due and not before.timer_due):
            tab.traffic.note_growth()
            if unfinished := await settle(tab, awaits_timers=True):
                return unfinished
            look = await _look(tab, None)
        if await tab.run("rewind"):
            return _ROWS_COME_AND_GO
        if look.letters <= before.letters:
            return None
    return _ENDLESS


def _is_expecting(tab: Tab, look: Look, began: float) -> bool:
    patience, now = _PATIENCE[look.state], time.monotonic()
    if look.parsing or any(now - started < patience.request for started in tab.traffic.pending.values()):
        return True
    anything_runs = look.has_timers or tab.traffic.has_channel or now - began < _UNSEEN_WORK_S
    return now - began < patience.timers and (look.timer_due or (look.state == "blank" and anything_runs))


async def _look(tab: Tab, wait_for: str | None, *, pause: bool = False) -> Look:
    await asyncio.sleep(_POLL_S if pause else 0)
    return Look(**await tab.run("look", wait_for))
