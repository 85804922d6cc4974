"""A page as lines of text with its controls in place."""

import json
import re
from collections.abc import Container
from dataclasses import dataclass, field
from typing import NamedTuple

# Of a long menu or list of options, so many are shown.
UNFOLDED = 6
MAX_OPTIONS = 15
# Roles whose value has a fixed form, with an example of it.
FORMATS = {
    "date": "2031-12-24",
    "time": "18:30",
    "datetime": "2031-12-24T18:30",
    "month": "2031-12",
    "week": "2031-W52",
    "number": "12.5",
    "slider": "5, within its range and on one of its steps",
    "color": "#ff8800",
}
TYPED_ROLES = ("textbox", "password", "combobox", *FORMATS)
DIALOG, BEHIND = "Dialog:", "Behind the dialog:"
_STOP = re.compile(r"[.,;:)](?:\s|$)")
_LIKE_A_CONTROL = re.compile(r"\[(?=\d+ \w)")


class Control(NamedTuple):
    number: int
    role: str
    # Its label, and whatever else it may be asked for by.
    names: list[str]
    value: str
    states: list[str]
    options: list[str]
    href: str
    # The number of the long menu that it may be folded into, or 0.
    menu: int

    @property
    def takes_text(self) -> bool:
        return self.role in TYPED_ROLES and "read-only" not in self.states

    @property
    def toggle_state(self) -> str:
        return next((state for state in self.states if state in ("checked", "unchecked", "mixed")), "")

    def brief(self) -> str:
        """For a message."""
        return shortened(self._replace(value="", options=[]).render(), 200)

    def render(self, *, is_folded: bool = True) -> str:
        label = f" {self.names[0]}" if self.names and self.names[0] else ""
        value = f" = {json.dumps(self.value, ensure_ascii=False)}" if self.value else ""
        options = self.options
        if is_folded and len(options) > MAX_OPTIONS:
            options = [*options[:UNFOLDED], f"{len(options) - UNFOLDED} more on a click"]
        about = ", ".join([*self.states, *([f"options: {' | '.join(options)}"] if options else [])])
        return f"[{self.number} {self.role}{_inside(label)}{value}{_inside(f' ({about})') if about else ''}]"


class Line(NamedTuple):
    parts: list[str | Control]
    # Which dialog it is in, or 0. A later one lies on top.
    dialog: int = 0
    is_alert: bool = False
    # The place of the frame that stands here, among its reader's.
    frame: int | None = None

    @property
    def controls(self) -> list[Control]:
        return [part for part in self.parts if isinstance(part, Control)]

    @property
    def text(self) -> str:
        return _joined([_as_text(part) if isinstance(part, str) else part.render() for part in self.parts])


class FrameSnapshot(NamedTuple):
    """What scripts/snapshot.js makes of one document."""

    lines: list[Line]
    next_number: int
    title: str
    is_modal: bool
    is_cut: bool
    # Why the browser would not send a form.
    validation_message: str


@dataclass
class PageSnapshot:
    # Tells one document from the next.
    document: object = None
    url: str = ""
    title: str = ""
    lines: list[Line] = field(default_factory=list)
    # A dialog keeps a person from the rest of the page.
    is_modal: bool = False
    # A login's secret was hidden in it, which a picture would show.
    had_secret: bool = False
    # Why the browser would not send a form, since the snapshot before.
    validation_message: str = ""

    @property
    def controls(self) -> list[Control]:
        return [control for line in self.lines for control in line.controls]

    @property
    def has_dialog(self) -> bool:
        return any(line.dialog for line in self.lines)

    def render(self, unfolded: Container[int] | None) -> list[str]:
        """Dialogs come first. Long menus are folded but for those in `unfolded`, and with None nothing is."""

        def is_folded(number: int) -> bool:
            return unfolded is not None and number not in unfolded

        menus: dict[int, list[Control]] = {}
        for control in (control for control in self.controls if control.menu and is_folded(control.menu)):
            menus.setdefault(control.menu, []).append(control)
        # The first folded entry of a menu stands for all of them.
        folded: dict[int, str] = {}
        for menu, entries in menus.items():
            rest = [each.number for each in entries[UNFOLDED:] if not {"selected", "current"} & set(each.states)]
            folded |= dict.fromkeys(rest, "") | dict.fromkeys(rest[:1], f"[{menu} menu {len(rest)} more]")

        def text_of(part: str | Control) -> str:
            if isinstance(part, str):
                return _as_text(part)
            return folded[part.number] if part.number in folded else part.render(is_folded=is_folded(part.number))

        rendered, dialog = [], 0
        for line in sorted(self.lines, key=lambda line: -line.dialog):
            if line.dialog != dialog:
                rendered.append(DIALOG if line.dialog else BEHIND)
                dialog = line.dialog
            if (text := _joined(list(filter(None, map(text_of, line.parts))))).strip(" |"):
                rendered.append(text)
        return rendered


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most].rstrip()}…"


def _as_text(text: str) -> str:
    """A page's words must not pass for a control."""
    return _LIKE_A_CONTROL.sub(r"\\[", text)


def _inside(text: str) -> str:
    return _as_text(text).replace("]", r"\]")


def _joined(parts: list[str]) -> str:
    """Only the first part keeps its indent."""
    later = (part.strip() if _STOP.match(part) else f" {part.strip()}" for part in parts[1:] if part.strip())
    return "".join([*(first.rstrip() for first in parts[:1]), *later])
