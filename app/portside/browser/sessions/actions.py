"""The table of steps, and those that need no file of their own. An action returns the check of its result."""

import asyncio
import re
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import NamedTuple

from playwright.async_api import Error

from portside.api.errors import InvalidRequestError, NotAllowedError, NotFoundError, TimedOutError
from portside.browser.sessions import fields, files, lists, pointer
from portside.browser.sessions.checks import Check, expect_effect
from portside.browser.sessions.interactive import InteractiveSession
from portside.browser.sessions.locator import locate, plain, shows
from portside.browser.sessions.login import login_step
from portside.browser.sessions.snapshot import TYPED_ROLES, shortened
from portside.browser.sessions.step import Step
from portside.browser.tab import script

MAX_WAIT_S = 30
_MAX_SCREENS = 100
_WAIT_POLL_S = 0.2
_WHEEL_SCREENS = {"down": 0.8, "up": -0.8, "top": -1000, "bottom": 1000}
_ANSWERS = dict.fromkeys(("accept", "ok", "yes", "confirm"), True) | dict.fromkeys(("dismiss", "cancel", "no"), False)
_KEYS = {"ctrl": "Control", "cmd": "Meta", "esc": "Escape", "return": "Enter", "del": "Delete"}
_KEYS |= {way: f"Arrow{way.title()}" for way in ("up", "down", "left", "right")}
_KEYS |= {key.lower(): key for key in (*_KEYS.values(), "PageUp", "PageDown", "ControlOrMeta")}
# The clipboard is the whole browser's, so it would carry text from one session to another.
_PASTE = re.compile(r"(?:Control|Meta).*\+(?:Key)?v$|Shift.*\+(?:Insert|Numpad0)$", re.IGNORECASE)


async def press(session: InteractiveSession, step: Step) -> None:
    parts = re.split(r"\s*\+\s*(?=.)", step.text or "")
    key = "+".join(_KEYS.get(part.lower(), part[0].upper() + part[1:] if part[1:] else part) for part in parts if part)
    if _PASTE.search(key):
        raise NotAllowedError("Pasting is off, since sessions share nothing. Use a type step.")
    if step.on:
        await _focus(session, step.on)
    keyboard = session.tab.page.keyboard
    try:
        await keyboard.press(key)
    except Error as error:
        if "Unknown key" not in error.message:
            raise
        # The keys before the unknown one are still held down.
        for held in ("Control", "Shift", "Alt", "Meta"):
            await keyboard.up(held)
        raise InvalidRequestError(
            f'"{shortened(key, 50)}" is not a key. Give one such as Enter, Escape, Tab, ArrowDown or Control+a.'
        ) from None


async def _focus(session: InteractiveSession, on: str) -> None:
    """What cannot take the focus is clicked, as a person would, so that the key does not go to the field before."""
    target = await locate(session, on, TYPED_ROLES)
    if target.control:
        field = fields.TextField(
            await session.snapshotter.element(target.control.number, "element"), session.tab.page.keyboard
        )
        with suppress(InvalidRequestError):
            await field.focus()
            return
    await pointer.click_on(target)
    await session.settle()


async def scroll(session: InteractiveSession, step: Step) -> None:
    on, way = (None, step.on) if step.on in _WHEEL_SCREENS and not step.text else (step.on, plain(step.text or ""))
    if way and way not in _WHEEL_SCREENS:
        raise InvalidRequestError(f"To scroll, give as text one of: {', '.join(_WHEEL_SCREENS)}.")
    target = await locate(session, on, may_be_disabled=True) if on else None
    box = target and target.handle and target.handle.as_element()
    if box and not way:
        await box.evaluate("element => element.scrollIntoView({block: 'center', behavior: 'instant'})")
        return
    # The view holds the whole page, so one screen shows nothing new but in a picture.
    how = [way or "down", 1 if session.wants_screenshot else _MAX_SCREENS]
    if target and (not box or await box.evaluate(f"element => ({script('controls')}).takesWheel(element)")):
        # An editor or a map moves its content itself.
        point = await pointer.move_to(target)
        await session.tab.page.mouse.wheel(0, _WHEEL_SCREENS[way or "down"] * min(point.height or 300, 600))
        return
    page = session.tab.page
    if not await (
        box.evaluate(script("scroll"), how) if box else page.evaluate(f"how => ({script('scroll')})(null, how)", how)
    ):
        session.add_note("It scrolls no further that way.")


async def back(session: InteractiveSession, step: Step) -> Check:
    tab = session.tab
    history = await tab.cdp.send("Page.getNavigationHistory")
    if history["currentIndex"] > 0:
        earlier = history["entries"][history["currentIndex"] - 1]
        await session.before_navigation(tab, None)
        await tab.cdp.send("Page.navigateToHistoryEntry", {"entryId": earlier["id"]})
    elif len(session.tabs) > 1:
        await tab.page.close()
    else:
        raise NotFoundError("There is no page before this one. Give a url.")
    return expect_effect("The page stayed as it was. Give a url.")


async def wait(session: InteractiveSession, step: Step) -> None:
    """For a text or a control to show, or for a number of seconds."""
    wanted = (step.text or step.on or "1").strip()
    if not step.on and re.fullmatch(r"\d{1,2}(\.\d+)? ?s?", wanted):
        await asyncio.sleep(min(float(wanted.rstrip("s")), MAX_WAIT_S))
        return
    ends = time.monotonic() + MAX_WAIT_S
    while not shows(session.snapshot, wanted.strip('"')):
        if time.monotonic() > ends:
            raise TimedOutError(f'"{shortened(wanted, 100)}" did not show within {MAX_WAIT_S} s.')
        await asyncio.sleep(_WAIT_POLL_S)
        await session.take_snapshot()


async def answer_dialog(session: InteractiveSession, step: Step) -> None:
    """A text that is no yes or no is the answer to a prompt."""
    dialog, choice = session.tab.dialog, _ANSWERS.get(plain(step.on or step.text or "accept"))
    if not dialog:
        if any(note.startswith("A dialog") for note in session.notes):
            return
        raise NotFoundError("No confirm or prompt is open. To answer a dialog of the page's own, click its button.")
    if choice is None and dialog.type != "prompt":
        raise InvalidRequestError('To answer the dialog, give as text "accept" or "dismiss".')
    answer = step.text if step.text and (step.on or choice is None) else dialog.default_value
    session.tab.dialog = None
    session.add_note(f'The dialog "{dialog.message}" was {"dismissed" if choice is False else "accepted"}.')
    await (dialog.dismiss() if choice is False else dialog.accept(answer))


class Action(NamedTuple):
    run: Callable[[InteractiveSession, Step], Awaitable[Check | None]]
    # A write that follows it is what the step was for, and not the page's own doing.
    submits: bool = False


ACTIONS = {
    "click": Action(pointer.click, submits=True),
    "double_click": Action(pointer.click, submits=True),
    "right_click": Action(pointer.click),
    "hover": Action(pointer.hover),
    "drag": Action(pointer.drag, submits=True),
    "type": Action(fields.type_text),
    "select": Action(lists.select, submits=True),
    "upload": Action(files.upload, submits=True),
    "press": Action(press, submits=True),
    "scroll": Action(scroll),
    "back": Action(back),
    "wait": Action(wait),
    "dialog": Action(answer_dialog, submits=True),
    "login": Action(login_step),
}
