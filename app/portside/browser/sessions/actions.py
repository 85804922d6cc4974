"""What each step does to the page."""

import asyncio
import re
import time
from collections.abc import Collection
from contextlib import suppress

from httpx2 import URL
from playwright.async_api import ElementHandle, Error

from portside.api.errors import (
    InvalidRequestError,
    NotAllowedError,
    NotFoundError,
    TimedOutError,
    UnsupportedContentError,
)
from portside.browser.sessions.interactive import InteractiveSession
from portside.browser.sessions.locator import MAX_CANDIDATES, best_matches, find, number_in, plain
from portside.browser.sessions.snapshot import Control, shortened
from portside.browser.sessions.step import Step
from portside.browser.tab import script

# How long a control may take to stand still and uncovered.
ACTION_TIMEOUT_MS = 3000
MAX_WAIT_S = 30
_MAX_SCREENS = 100
_WAIT_POLL_S = 0.2
_SECONDS_FOR_A_BLANK_PAGE = 3
_TEXT_ROLES = ("textbox", "password", "combobox")
_FORMATS = {
    "date": "2031-12-24",
    "time": "18:30",
    "datetime": "2031-12-24T18:30",
    "month": "2031-12",
    "week": "2031-W52",
    "number": "12.5",
    "slider": "5, within its range",
    "color": "#ff8800",
}
_TYPED_ROLES = (*_TEXT_ROLES, *_FORMATS)
_WAYS = ("down", "up", "top", "bottom")
_ANSWERS = dict.fromkeys(("accept", "ok", "yes", "confirm"), True) | dict.fromkeys(("dismiss", "cancel", "no"), False)
_KEYS = {"ctrl": "Control", "cmd": "Meta", "esc": "Escape", "return": "Enter", "del": "Delete"}
_KEYS |= {way: f"Arrow{way.title()}" for way in ("up", "down", "left", "right")}
_KEYS |= {key.lower(): key for key in (*_KEYS.values(), "PageUp", "PageDown", "ControlOrMeta")}
# The clipboard is the whole browser's, so it would carry text from one session to another.
_PASTE = re.compile(r"(?:Control|Meta).*\+(?:Key)?v$|Shift.*\+(?:Insert|Numpad0)$", re.IGNORECASE)


async def visit(session: InteractiveSession, url: URL) -> None:
    tab = session.tab
    if tab.dialog:
        await answer_dialog(session, Step(do="dialog", on=None, text="dismiss"))
    is_first = tab.page.url == "about:blank"
    await session.before_navigation(tab, url)
    try:
        await tab.page.goto(str(url), wait_until="commit", timeout=0)
    except Error as error:
        await session.settle()
        code = re.search(r"net::\w+", error.message)
        if session.download:
            raise UnsupportedContentError(f"{session.download} is a file, not a page. Read it with fetch.") from None
        raise session.failure or tab.navigation.error_for(code[0] if code else "no page") from None
    await session.settle()
    if is_first:
        with suppress(Error):
            await tab.cdp.send("Page.resetNavigationHistory")
    # A blank page may be busy in ways that we do not see.
    ends = time.monotonic() + _SECONDS_FOR_A_BLANK_PAGE
    while not (await session.take_snapshot()).lines and not session.failure and time.monotonic() < ends:
        await session.settle()


async def click(session: InteractiveSession, step: Step) -> None:
    number = number_in(step.on or "")
    if number and any(number == control.menu for control in session.snapshot.controls):
        session.unfolded.add(number)
        return
    control, element = await _target(session, step.on or "")
    if control and control.role == "select":
        session.unfolded.add(control.number)
    else:
        await click_element(element)


async def click_element(element: ElementHandle) -> None:
    """A tick box that a page has drawn over is reached through its label, or through the drawing."""
    is_drawn_over = await element.evaluate(script("is_covered_by_label"))
    try:
        # With no_wait_after, Playwright would not notice a click that missed because the page shifted.
        await element.click(timeout=ACTION_TIMEOUT_MS, force=bool(is_drawn_over))
    except Error as error:
        if not error.message.rstrip().endswith("waiting for scheduled navigations to finish"):
            raise


async def hover(session: InteractiveSession, step: Step) -> None:
    await (await _target(session, step.on or ""))[1].hover(timeout=ACTION_TIMEOUT_MS)


async def type_text(session: InteractiveSession, step: Step) -> None:
    keyboard, text = session.tab.page.keyboard, step.text or ""
    if not step.on:
        await keyboard.insert_text(text)
        return
    control = _usable(find(session.snapshot, step.on, _TYPED_ROLES))
    if control.role not in _TYPED_ROLES or "read-only" in control.states:
        advice = "Use select." if control.role == "select" else "Click it, or name a field."
        raise InvalidRequestError(f"{control.render()} takes no text. {advice}")
    element = await session.snapshotter.element(control.number)
    tag = await element.evaluate("field => field.isContentEditable ? 'textarea' : field.localName")
    if tag not in ("input", "textarea"):
        await click_element(element)
        await keyboard.press("ControlOrMeta+a")
        await (keyboard.insert_text(text) if text else keyboard.press("Delete"))
    elif control.role in _FORMATS:
        if not await element.evaluate(script("accepts_value"), text.strip()):
            raise InvalidRequestError(f"{control.render()} takes a value like {_FORMATS[control.role]}.")
        await element.fill(text.strip(), timeout=ACTION_TIMEOUT_MS)
    else:
        # The last letter comes as a key, since suggestions often listen for keys.
        last = text[-1:] if tag == "input" and text[-2:].isalnum() else ""
        await element.fill(text.removesuffix(last), timeout=ACTION_TIMEOUT_MS)
        await keyboard.type(last)


async def select(session: InteractiveSession, step: Step) -> None:
    control, text = _usable(find(session.snapshot, step.on or "", ("select", "combobox"))), step.text or ""
    element = await session.snapshotter.element(control.number)
    if control.role == "select":
        values = await element.evaluate(
            "list => [...list.options].filter(each => !each.hidden).map(each => each.value)"
        )
        names = [[label, str(value)] for label, value in zip(control.options, values, strict=False)]
        if not await element.evaluate(script("select_option"), _one_option(text, names)):
            raise InvalidRequestError(f'The option "{shortened(text, 100)}" is disabled. Choose another.')
        return
    # A page's own kind of list shows its options after a click, and perhaps only those that match what is typed.
    before = {each.number for each in session.snapshot.controls if each.role not in ("option", "menuitem")}

    async def options() -> list[Control]:
        await session.settle()
        return [each for each in (await session.take_snapshot()).controls if each.number not in before]

    if "open" not in control.states:
        await click_element(element)
    found = await options()
    # One listener may serve the whole list, which then counts as one control.
    if not any(plain(text) in map(plain, each.names) or each.role == "option" for each in found):
        with suppress(NotFoundError):
            await click_element(await _showing(session, text))
            return
    is_offered = best_matches(text, [each.names for each in found])
    if not is_offered and await element.evaluate("() => document.activeElement.matches('input:read-write')"):
        await session.tab.page.keyboard.press("ControlOrMeta+a")
        await session.tab.page.keyboard.type(text)
        found = await options()
    chosen = found[_one_option(text, [each.names for each in found])]
    await click_element(await session.snapshotter.element(_usable(chosen).number))


async def press(session: InteractiveSession, step: Step) -> None:
    parts = re.split(r"\s*\+\s*(?=.)", step.text or "")
    key = "+".join(_KEYS.get(part.lower(), part[0].upper() + part[1:] if part[1:] else part) for part in parts if part)
    if _PASTE.search(key):
        raise NotAllowedError("Pasting is off, since sessions share nothing. Use a type step.")
    if step.on:
        await (await _target(session, step.on, _TYPED_ROLES))[1].focus()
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


async def scroll(session: InteractiveSession, step: Step) -> None:
    on, way = (None, step.on) if step.on in _WAYS and not step.text else (step.on, plain(step.text or ""))
    if way and way not in _WAYS:
        raise InvalidRequestError(f"To scroll, give as text one of: {', '.join(_WAYS)}.")
    start = (await _target(session, on))[1] if on else None
    if start and not way:
        await start.scroll_into_view_if_needed(timeout=ACTION_TIMEOUT_MS)
        return
    # The view holds the whole page, so one screen shows nothing new but in a picture.
    how = [way or "down", 1 if session.wants_screenshot else _MAX_SCREENS]
    if start:
        moved = await start.evaluate(script("scroll"), how)
    else:
        moved = await session.tab.page.evaluate(f"how => ({script('scroll')})(null, how)", how)
    if not moved:
        session.add_note("It scrolls no further that way.")


async def back(session: InteractiveSession, step: Step) -> None:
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


async def wait(session: InteractiveSession, step: Step) -> None:
    """For a text or a control to show, or for a number of seconds."""
    wanted = (step.text or step.on or "1").strip()
    if not step.on and re.fullmatch(r"\d{1,2}(\.\d+)? ?s?", wanted):
        await asyncio.sleep(min(float(wanted.rstrip("s")), MAX_WAIT_S))
        return
    ends = time.monotonic() + MAX_WAIT_S
    while not _shows(session, wanted):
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


def _shows(session: InteractiveSession, text: str) -> bool:
    words = (
        part if isinstance(part, str) else f"{part.names[0]} {part.value}"
        for line in session.snapshot.lines
        for part in line.parts
    )
    return plain(text) in plain(" ".join(words))


def _usable(control: Control) -> Control:
    if "disabled" in control.states:
        raise InvalidRequestError(f"{control.render()} is disabled. The page may want something else first.")
    if control.role == "file":
        raise NotAllowedError("Files cannot be uploaded. Go on without one.")
    return control


async def _target(
    session: InteractiveSession, on: str, roles: Collection[str] = ()
) -> tuple[Control | None, ElementHandle]:
    """Nothing shows that a script listens to an element, so a text that is no control's label is tried too."""
    try:
        control = _usable(find(session.snapshot, on, roles))
    except NotFoundError:
        if number_in(on) is None:
            with suppress(NotFoundError):
                return None, await _showing(session, on)
        raise
    return control, await session.snapshotter.element(control.number)


async def _showing(session: InteractiveSession, text: str) -> ElementHandle:
    found: list[ElementHandle] = []
    # The view comes first, since it has no secret that could be guessed at.
    for reader in session.snapshotter.readers.values() if _shows(session, text) else ():
        with suppress(Error):
            elements = await reader.evaluate_handle("(reader, text) => reader.showing(text)", text.strip().lower())
            found += filter(None, (each.as_element() for each in (await elements.get_properties()).values()))
    if len(found) != 1:
        raise NotFoundError
    return found[0]


def _one_option(text: str, names: list[list[str]]) -> int:
    found = best_matches(text, [each[:1] for each in names])
    exact = [at for at, each in enumerate(names) if text in each]
    if exact or len(found) == 1:
        return next((at for at in found if at in exact), (exact or found)[0])
    labels = [shortened(names[at][0], 60) for at in found or range(len(names))]
    listed = " | ".join(labels[:MAX_CANDIDATES]) + (" | …" if len(labels) > MAX_CANDIDATES else "")
    if found:
        raise InvalidRequestError(
            f'"{shortened(text, 100)}" is ambiguous, so nothing was chosen. Give one of: {listed}'
        )
    advice = f"Give one of: {listed}" if labels else "Click the control, and see what it offers."
    raise NotFoundError(f'There is no option "{shortened(text, 100)}". {advice}')
