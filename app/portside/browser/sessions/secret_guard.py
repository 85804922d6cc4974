"""Keeps steps from splitting a secret that a page shows, since its parts would not be recognised."""

from contextlib import suppress

from playwright.async_api import Error

from portside.api.errors import NotAllowedError
from portside.browser.sessions.interactive import InteractiveSession
from portside.browser.sessions.step import Step
from portside.settings.secrets import MARK

# A secret that is shorter than the mark has only stars.
_MASKS = (MARK, "****")
_IS_IN_ONE_LINE_FIELD = "() => document.activeElement?.matches('input, button, a') ?? false"
_DESELECT = """() => {
  const selection = getSelection();
  if (selection && !selection.isCollapsed && !document.activeElement?.isContentEditable) selection.removeAllRanges();
}"""


async def check_step(session: InteractiveSession, step: Step) -> None:
    """Before each step."""
    session.logins.may_renew = False
    if not session.snapshot.had_secret or session.tab.dialog:
        return
    is_in_field = any(mask in each.value for each in session.snapshot.controls for mask in _MASKS)
    if is_in_field and await _may_edit(session, step):
        raise NotAllowedError("A field of the page holds a secret of a stored login. Use type with a field's name.")
    # A selected part could be dropped into a field, or quoted by the page.
    for frame in list(session.snapshotter.readers):
        with suppress(Error):
            await frame.evaluate(_DESELECT)


async def _may_edit(session: InteractiveSession, step: Step) -> bool:
    key = (step.text or "").lower()
    if step.do == "press" and key in ("enter", "return"):
        return not await session.tab.page.evaluate(_IS_IN_ONE_LINE_FIELD) or bool(step.on)
    if step.do == "press":
        return key not in ("escape", "esc", "tab")
    return step.do == "drag" or (step.do == "type" and not step.on)
