"""The mouse: click, hover and drag, at a point where a person's would land on the target."""

import asyncio
import math
import re
import time
from contextlib import suppress
from typing import Literal, NamedTuple

from playwright.async_api import ElementHandle, Error, Frame
from pydantic import TypeAdapter, ValidationError

from portside.api.errors import InvalidRequestError, NotAllowedError, NotFoundError
from portside.browser.sessions.checks import Check, Outcome, expect_effect
from portside.browser.sessions.interactive import InteractiveSession
from portside.browser.sessions.locator import Target, locate, number_in
from portside.browser.sessions.snapshot import Control
from portside.browser.sessions.step import Step
from portside.browser.tab import script

# How long, and for at least how many readings, a target may take to stand still and uncovered.
ACTION_TIMEOUT_MS = 3000
_MIN_READINGS = 5
_DRAG_STEPS = 16
_MAX_STOPS = 100
# Libraries that follow the pointer look at it on a timer, and some start a drag only after a delay.
_DRAG_PAUSE_S = 0.15
_TOGGLES = ("checkbox", "switch", "radio")
_CENTRE = (0.5, 0.5)
_IN_PARENT_FRAME = """(frame, [x, y]) => {
  const box = frame.getBoundingClientRect(), style = getComputedStyle(frame), scale = box.width / frame.offsetWidth;
  x = box.left + scale * (frame.clientLeft + parseFloat(style.paddingLeft) + x);
  y = box.top + scale * (frame.clientTop + parseFloat(style.paddingTop) + y);
  return [x, y, frame.getRootNode().elementFromPoint(x, y) === frame];
}"""


class Point(NamedTuple):
    """What scripts/point.js reports, in the page's viewport."""

    # What a click there lands on: the target, a control inside it, its card's see-through layer, or something else.
    state: Literal["clear", "nested", "layer", "covered", "unseen", "gone"]
    x: float = 0
    y: float = 0
    width: float = 0
    height: float = 0

    @property
    def is_reachable(self) -> bool:
        return self.state in ("clear", "nested", "layer")


_POINT = TypeAdapter(Point)


async def click(session: InteractiveSession, step: Step) -> Check | None:
    number = number_in(step.on or "")
    if number and any(number == control.menu for control in session.snapshot.controls):
        session.unfolded.add(number)
        await session.tab.page.evaluate("document.activeElement?.blur()")
        return None
    target = await locate(session, step.on or "")
    control = target.control
    if control and control.role == "file" and not session.policy.settings.browse.upload_dir:
        raise NotAllowedError("Files cannot be uploaded, unless a person sets browse.upload_dir. Go on without one.")
    if control and control.role == "select" and step.do == "click":
        # The browser's own list is no part of the page, so the view lists its options instead.
        session.unfolded.add(control.number)
        await (await session.snapshotter.element(control.number, "element")).focus()
        return None
    point = await click_on(target, "right" if step.do == "right_click" else "left", 1 + (step.do == "double_click"))
    if control and control.role in _TOGGLES and step.do == "click":
        return _expect_toggle(control)
    if point.state == "layer" and control and not control.takes_text:
        return expect_effect("A see-through layer covers the control, and took the click to no effect.")
    return None


async def click_on(target: Target, button: Literal["left", "right"] = "left", count: int = 1) -> Point:
    point = await move_to(target)
    # One call sends all its events at once, so a busy page still sees a double click.
    await target.frame.page.mouse.click(point.x, point.y, button=button, click_count=count)
    return point


async def click_element(element: ElementHandle) -> None:
    if frame := await element.owner_frame():
        await click_on(Target(frame, element))


async def hover(session: InteractiveSession, step: Step) -> None:
    await move_to(await locate(session, step.on or "", may_be_disabled=True))


async def move_to(target: Target) -> Point:
    """Returns once the mouse rests on the target. Its coming may move the target, or bring something over it."""
    ends, previous, readings = time.monotonic() + ACTION_TIMEOUT_MS / 1000, None, 0
    while True:
        point, readings = await _point_of(target), readings + 1
        is_late = readings >= _MIN_READINGS and time.monotonic() > ends
        # A layer may be one that blocks the page for a moment.
        is_ready = point.is_reachable and (point.state != "layer" or readings >= _MIN_READINGS)
        if point.is_reachable:
            is_still = previous and math.dist((point.x, point.y), (previous.x, previous.y)) < 1
            if not is_still:
                await target.frame.page.mouse.move(point.x, point.y)
            if is_ready and (is_still or is_late):
                return point
        elif is_late or point.state == "gone":
            raise _unreachable(point)
        previous = point if point.is_reachable else None
        await asyncio.sleep(0 if is_ready else 0.05)


async def drag(session: InteractiveSession, step: Step) -> Check | None:
    # Several points are a path, as for a drawing.
    stops = re.findall(r"@[^@]+", step.text or "") if (step.text or "").startswith("@") else [step.text or ""]
    if len(stops) > _MAX_STOPS:
        raise InvalidRequestError(f"A drag passes at most {_MAX_STOPS} points. Split it.")
    source = await locate(session, step.on or "")
    *path, goal = [
        await locate(session, stop.rstrip(" ,;") if stops[1:] else stop, may_be_disabled=True) for stop in stops or [""]
    ]
    if goal.handle:
        goal = goal._replace(handle=await goal.handle.evaluate_handle(script("drop_zone")))
        await _point_of(goal, may_scroll=not source.point)
    mouse, start = source.frame.page.mouse, await move_to(source)
    end = await _drop_point(goal, start, may_scroll=False)
    await mouse.down()
    await asyncio.sleep(_DRAG_PAUSE_S)
    if not end.is_reachable:
        await mouse.move(start.x + 6, start.y + 6, steps=2)
        if (end := await _drop_point(goal, start, may_scroll=True)).state in ("unseen", "gone"):
            await source.frame.page.keyboard.press("Escape")
            await mouse.up()
            raise _unreachable(end)
    for stop in path:
        await mouse.move(*stop.point or (0, 0), steps=2)
    await mouse.move(end.x, end.y, steps=2 if path else _DRAG_STEPS)
    await asyncio.sleep(_DRAG_PAUSE_S)
    await mouse.move(end.x, end.y)
    await mouse.up()

    async def check(outcome: Outcome) -> None:
        if outcome.had_effect:
            return
        if source.point or goal.point:
            session.add_note("The view does not show what the drag did. Take a screenshot to see it.")
            return
        now = await _point_of(source, may_scroll=False)
        if now.state != "gone" and math.dist((now.x, now.y), (start.x, start.y)) < 2:
            raise InvalidRequestError(
                "The drag moved nothing. Name the item's handle or another target, or give points of a screenshot."
            )

    return check


async def _drop_point(goal: Target, start: Point, *, may_scroll: bool) -> Point:
    """A list puts an item in another's place only once the pointer has passed that one's middle."""
    point = await _point_of(goal, may_scroll=may_scroll)
    is_like_source = (
        abs(point.width - start.width) <= start.width / 2 and abs(point.height - start.height) <= start.height / 2
    )
    if goal.point or not is_like_source:
        return point
    across, down = point.x - start.x, point.y - start.y
    aim = (
        (0.5, 0.5 + math.copysign(0.25, down)) if abs(down) >= abs(across) else (0.5 + math.copysign(0.25, across), 0.5)
    )
    return await _point_of(goal, aim, may_scroll=False)


async def _point_of(target: Target, aim: tuple[float, float] = _CENTRE, *, may_scroll: bool = True) -> Point:
    if not target.handle:
        return Point("clear", *target.point or (0, 0))
    with suppress(Error, ValidationError, TypeError, ValueError):
        found = await target.handle.evaluate(script("point"), {"aim": list(aim), "mayScroll": may_scroll})
        return await _in_page(_POINT.validate_python(found), target.frame)
    return Point("gone")


async def _in_page(point: Point, frame: Frame) -> Point:
    while frame.parent_frame and point.is_reachable:
        x, y, is_on_top = await (await frame.frame_element()).evaluate(_IN_PARENT_FRAME, [point.x, point.y])
        point, frame = point._replace(x=x, y=y, state=point.state if is_on_top else "covered"), frame.parent_frame
    return point


def _unreachable(point: Point) -> InvalidRequestError | NotFoundError:
    if point.state == "gone":
        return NotFoundError("The control left the page before it was used. Use a number from the view, or a label.")
    if point.state == "covered":
        return InvalidRequestError("Something covers the control, such as a dialog or a menu. Close that first.")
    return InvalidRequestError("The control cannot be brought into view, so it was not used. Try another.")


def _expect_toggle(control: Control) -> Check:
    async def check(outcome: Outcome) -> None:
        now = outcome.control(control)
        is_kept = control.role == "radio" and control.toggle_state == "checked"
        if (
            now
            and now.toggle_state
            and now.toggle_state == control.toggle_state
            and not (is_kept or outcome.has_moved_on)
        ):
            raise InvalidRequestError(
                f"{now.brief()} was clicked, but is still {now.toggle_state}. See what the page says."
            )

    return check
