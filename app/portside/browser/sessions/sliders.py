"""Moves a page's own slider to a number, with the keys that a person would use."""

import re

from playwright.async_api import ElementHandle

from portside.api.errors import InvalidRequestError
from portside.browser.sessions.checks import Check, Outcome
from portside.browser.sessions.interactive import InteractiveSession
from portside.browser.sessions.snapshot import Control

_MAX_PRESSES = 600
# Longer steps first. Each pair is for up and for down.
_KEYS = (
    ("PageUp", "PageDown"),
    ("Shift+ArrowRight", "Shift+ArrowLeft"),
    ("ArrowRight", "ArrowLeft"),
    ("ArrowUp", "ArrowDown"),
)
_READ = """async (slider) => {
  await new Promise(requestAnimationFrame);
  return parseFloat(slider.ariaValueNow ?? (slider.style.left || slider.style.bottom));
}"""
# A slider that has no value of its own is set to a percentage, which the view rounds.
_TOLERANCE = {False: 1e-9, True: 0.06}


async def set_slider(session: InteractiveSession, control: Control, slider: ElementHandle, text: str) -> Check:
    if not re.fullmatch(r"-?\d+(\.\d+)?%?", text.strip()):
        raise InvalidRequestError(f"{control.brief()} takes a number, such as 5.")
    is_percentage = await slider.get_attribute("aria-valuenow") is None
    if is_percentage and "%" not in text:
        raise InvalidRequestError(
            f'{control.brief()} tells only its position. Give one such as "40%", or press ArrowRight on it.'
        )
    wanted, tolerance = float(text.strip(" %")), _TOLERANCE[is_percentage]
    await slider.focus()
    value, presses = float(await slider.evaluate(_READ)), 0
    for up, down in _KEYS:
        while abs(wanted - value) > tolerance and presses < _MAX_PRESSES:
            await session.tab.page.keyboard.press(up if wanted > value else down)
            previous, value, presses = value, float(await slider.evaluate(_READ)), presses + 1
            if abs(wanted - value) >= abs(wanted - previous) or abs(wanted - value) <= abs(value - previous) / 2:
                break

    async def check(outcome: Outcome) -> None:
        now = outcome.control(control)
        element = await session.snapshotter.element(now.number, "element") if now else slider
        if not abs(wanted - (held := float(await element.evaluate(_READ)))) <= tolerance:
            raise InvalidRequestError(
                f"The slider is at {held:g}{'%' * is_percentage}, and its keys do not bring it to {text.strip()}. "
                "Give a number that it can take, or drag it."
            )

    return check
