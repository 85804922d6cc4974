"""What a step's `on` means: a control, a text on the page, or a point."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from difflib import get_close_matches
from typing import NamedTuple

from playwright.async_api import Error, Frame, JSHandle

from portside.api.errors import InvalidRequestError, NotFoundError
from portside.browser.sessions.interactive import InteractiveSession
from portside.browser.sessions.snapshot import Control, PageSnapshot, shortened
from portside.browser.tab import script

MAX_CANDIDATES = 10
_CONTEXT_CHARS = 60
# Also as the view writes it.
_NUMBER = re.compile(r"(\d{1,9})|\[(\d{1,9})(?: .*)?\]")
_POINT = re.compile(r"@\s*(\d{1,5}(?:\.\d+)?)\s*,\s*(\d{1,5}(?:\.\d+)?)")


class Target(NamedTuple):
    frame: Frame
    # An element, or a range of text. A point has none.
    handle: JSHandle | None = None
    control: Control | None = None
    point: tuple[float, float] | None = None


async def locate(
    session: InteractiveSession, on: str, roles: Collection[str] = (), *, may_be_disabled: bool = False
) -> Target:
    """Whatever is called exactly so comes before a control that only has it in its label, unless that has a role."""
    on, snapshot = on.strip(), session.snapshot
    if point := _POINT.fullmatch(on):
        return _point_target(session, float(point[1]), float(point[2]))
    if (number := number_in(on)) is not None:
        control = _numbered(snapshot, number)
    else:
        text = on[1:-1] if len(on) > 2 and on[0] == on[-1] == '"' else on
        is_label = any(plain(text) in map(plain, each.names) for each in snapshot.controls)
        fitting = [each.names for each in snapshot.controls if each.role in roles]
        if not (is_label or best_matches(text, fitting) or _by_words_before(snapshot, text, roles)):
            with suppress(NotFoundError):
                return await find_text(session, text)
        try:
            control = _labelled(snapshot, text, roles)
        except NotFoundError:
            with suppress(NotFoundError):
                return await find_text(session, text, as_part=True)
            raise
    return await target_of(session, control, may_be_disabled=may_be_disabled)


async def target_of(session: InteractiveSession, control: Control, *, may_be_disabled: bool = False) -> Target:
    if "disabled" in control.states and not may_be_disabled:
        raise InvalidRequestError(f"{control.brief()} is disabled. The page may want something else first.")
    snapshotter = session.snapshotter
    return Target(snapshotter.frame_of[control.number], await snapshotter.element(control.number), control)


async def find_text(session: InteractiveSession, text: str, *, as_part: bool = False) -> Target:
    """The one element that shows just this text, or with `as_part` its one place within a longer text."""
    found: list[Target] = []
    frames = [frame for frame in session.snapshotter.readers if frame.page is session.tab.page]
    # The snapshot is asked first, since it has no secret that could be guessed at.
    for frame in frames if shows(session.snapshot, text) else ():
        with suppress(Error):
            places = await frame.evaluate_handle(script("find_text"), [" ".join(text.lower().split()), as_part])
            found += (Target(frame, handle) for handle in (await places.get_properties()).values())
    if len(found) > 1:
        raise InvalidRequestError(
            f'"{shortened(text, 100)}" is ambiguous: it stands more than once on the page, so nothing was done. '
            'Give a control\'s number, a longer text, or a point of a screenshot such as "@120,45".'
        )
    if not found:
        raise NotFoundError
    return found[0]


def shows(snapshot: PageSnapshot, text: str) -> bool:
    parts = (part for line in snapshot.lines for part in line.parts)
    words = (part if isinstance(part, str) else f"{part.names[0]} {part.value}" for part in parts)
    return plain(text) in plain(" ".join(words))


def _point_target(session: InteractiveSession, x: float, y: float) -> Target:
    page = session.tab.page
    if (size := page.viewport_size) and not (x < size["width"] and y < size["height"]):
        raise InvalidRequestError(f"The point is outside the screenshot, which is {size['width']} by {size['height']}.")
    return Target(page.main_frame, point=(x, y))


def number_in(on: str) -> int | None:
    found = _NUMBER.fullmatch(on.strip())
    return int(found[1] or found[2]) if found else None


def plain(text: str) -> str:
    """Without what people leave out when they name something: case, accents, spacing, and a label's : or *."""
    letters = (
        each
        for each in unicodedata.normalize("NFKD", text.replace("’", "'").replace("\\", ""))
        if not unicodedata.combining(each)
    )
    return " ".join("".join(letters).casefold().split()).strip(" :*.") or text.strip()


def best_matches(wanted: str, names: list[list[str]]) -> list[int]:
    """The places of those that match best: exactly, then but for case, then by whole words, then by a part."""
    asked = plain(wanted)
    words = re.compile(rf"(?<!\w){re.escape(asked)}(?!\w)")
    tests: list[Callable[[str], object]] = [
        lambda name: name == wanted.strip(),
        lambda name: plain(name) == asked,
        lambda name: asked and words.search(plain(name)),
        lambda name: asked and re.search(rf"(?<![a-z\d]){re.escape(asked)}(?!\d)", plain(name)),
    ]
    tiers = ([at for at, each in enumerate(names) if any(map(test, each))] for test in tests)
    return next(filter(None, tiers), [])


def _numbered(view: PageSnapshot, number: int) -> Control:
    if found := [control for control in view.controls if control.number == number]:
        return found[0]
    raise NotFoundError(
        f"Control {number} is not on the page, or no longer. Use a number from the view, or a label. "
        "For a text that is a number, put it in double quotes."
    )


def _labelled(view: PageSnapshot, on: str, roles: Collection[str]) -> Control:
    """Of several with one label, it is the one that has one of `roles`. Raises if that leaves none, or many."""
    in_dialog = [control for line in view.lines if line.dialog and view.is_modal for control in line.controls]
    fitting = [[control for control in scope if control.role in roles] for scope in (in_dialog, view.controls)]
    matches = (
        _matching(on, fitting[0]),
        _matching(on, in_dialog),
        _matching(on, fitting[1]),
        _by_words_before(view, on, roles),
        _matching(on, view.controls),
    )
    if found := next(filter(None, matches), None):
        if len({control.href or control.number for control in found}) > 1:
            raise _ambiguous(view, on, found)
        return found[0]
    labels = {plain(control.names[0])[:100]: control for control in view.controls[:2000] if control.names}
    near = " ".join(labels[label].brief() for label in get_close_matches(plain(on)[:100], labels))
    advice = f"The nearest: {near}" if near else "Use a number or a label from the view."
    raise NotFoundError(f'No control is labelled "{shortened(on, 100)}". {advice}')


def _matching(on: str, controls: list[Control]) -> list[Control]:
    return [controls[at] for at in best_matches(on, [control.names for control in controls])]


def _by_words_before(view: PageSnapshot, on: str, roles: Collection[str]) -> list[Control]:
    fields = list(_unlabelled(view, roles))
    return [fields[at][0] for at in best_matches(on, [[words] for _, words in fields])]


def _unlabelled(view: PageSnapshot, roles: Collection[str]) -> Iterator[tuple[Control, str]]:
    """Each field with the words just before it, which a person takes for its label though the markup does not."""
    words = heading = ""
    for line in view.lines:
        # A heading that folds its section is a control, and may still be the label of a field that has none.
        if line.controls and line.text.startswith("#"):
            heading = line.controls[0].names[0]
        for part in line.parts:
            if isinstance(part, str):
                words = part.strip(" |#") or words
                continue
            label = words or (heading if part.names[0] in ("", "editor") else "")
            if part.role in roles and 0 < len(label) <= _CONTEXT_CHARS:
                yield part, label
            words = ""


def _ambiguous(view: PageSnapshot, on: str, found: list[Control]) -> InvalidRequestError:
    numbers = {control.number for control in found[:MAX_CANDIDATES]}
    candidates, context = [], ""
    for line in view.lines:
        words = (
            part if isinstance(part, str) else part.names[0]
            for part in line.parts
            if part not in found[:MAX_CANDIDATES]
        )
        context = " ".join(" ".join(words).split()).strip(" |") or context
        beside = f' by "{shortened(context, _CONTEXT_CHARS)}"' if context else ""
        candidates += [f"{control.brief()}{beside}" for control in line.controls if control.number in numbers]
    more = f", and {len(found) - MAX_CANDIDATES} more" if len(found) > MAX_CANDIDATES else ""
    return InvalidRequestError(
        f'"{shortened(on, 100)}" is ambiguous, so nothing was done. '
        f"Give the number of one: {', '.join(candidates)}{more}."
    )
