"""The control that a step means."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterator
from difflib import get_close_matches

from portside.api.errors import InvalidRequestError, NotFoundError
from portside.browser.sessions.snapshot import Control, PageSnapshot, shortened

MAX_CANDIDATES = 10
_CONTEXT_CHARS = 60
_FIELDS = ("textbox", "combobox", "select")
# Also as the view writes it.
_NUMBER = re.compile(r"(\d{1,9})|\[(\d{1,9})(?: .*)?\]")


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


def find(view: PageSnapshot, on: str, roles: Collection[str] = ()) -> Control:
    """Of several with one label, it is the one that has one of `roles`. Raises if that leaves none, or many."""
    if (number := number_in(on)) is not None:
        if found := [control for control in view.controls if control.number == number]:
            return found[0]
        raise NotFoundError(
            f"Control {number} is not on the page, or no longer. Use a number from the view, or a label."
        )
    in_dialog = [control for line in view.lines if line.dialog and view.is_modal for control in line.controls]
    for scope in (in_dialog, view.controls):
        for controls in ([control for control in scope if control.role in roles], scope):
            if found := [controls[at] for at in best_matches(on, [control.names for control in controls])]:
                if len({control.href or control.number for control in found}) > 1:
                    raise _ambiguous(view, on, found)
                return found[0]
    fields = list(_unlabelled(view, roles))
    if found := [fields[at][0] for at in best_matches(on, [[words] for _, words in fields])]:
        if len(found) > 1:
            raise _ambiguous(view, on, found)
        return found[0]
    labels = {plain(control.names[0])[:100]: control for control in view.controls[:2000] if control.names}
    near = " ".join(_brief(labels[label]) for label in get_close_matches(plain(on)[:100], labels))
    advice = f"The nearest: {near}" if near else "Use a number or a label from the view."
    raise NotFoundError(f'No control is labelled "{shortened(on, 100)}". {advice}')


def _unlabelled(view: PageSnapshot, roles: Collection[str]) -> Iterator[tuple[Control, str]]:
    """Each field with the words just before it, which a person takes for its label though the markup does not."""
    words = ""
    for part in (part for line in view.lines for part in line.parts):
        if isinstance(part, str):
            words = part.strip(" |") or words
            continue
        if part.role in (roles or _FIELDS) and 0 < len(words) <= _CONTEXT_CHARS:
            yield part, words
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
        candidates += [f"{_brief(control)}{beside}" for control in line.controls if control.number in numbers]
    more = f", and {len(found) - MAX_CANDIDATES} more" if len(found) > MAX_CANDIDATES else ""
    return InvalidRequestError(
        f'"{shortened(on, 100)}" is ambiguous, so nothing was done. '
        f"Give the number of one: {', '.join(candidates)}{more}."
    )


def _brief(control: Control) -> str:
    return shortened(control._replace(value="", options=[]).render(), 200)
