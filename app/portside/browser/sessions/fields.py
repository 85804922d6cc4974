"""The type step. It enters text as a person's keys would, and then reads the field back."""

import json
import re
from contextlib import suppress
from typing import Any, Literal

from playwright.async_api import ElementHandle, Error, Keyboard
from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic.alias_generators import to_camel

from portside.api.errors import InvalidRequestError, NotAllowedError, NotFoundError
from portside.browser.sessions.checks import Check, Outcome, expect_effect
from portside.browser.sessions.comparison import holds
from portside.browser.sessions.interactive import InteractiveSession
from portside.browser.sessions.locator import locate, shows
from portside.browser.sessions.pointer import click_on
from portside.browser.sessions.sliders import set_slider
from portside.browser.sessions.snapshot import FORMATS, TYPED_ROLES, Control, shortened
from portside.browser.sessions.step import Step
from portside.browser.tab import script
from portside.store.paging import utf16_length

# Of a longer text, only the end comes key by key.
MAX_KEYS = 120
# As keys, these would make a rich text editor send, or format as Markdown.
_SHORTCUT = re.compile(r"[\n\t*_`~]|^(?:\W+|\d+[.)])\s")
_SELECT_ALL = "ControlOrMeta+a"


class FieldState(BaseModel):
    """What scripts/fields.js reads."""

    model_config = ConfigDict(alias_generator=to_camel)

    kind: Literal["input", "textarea", "picker", "rich", "code", "sections", ""] = ""
    value: str = ""
    is_partial: bool = False
    # The text of a whole row of boxes, or without what the field has completed.
    other_reading: str | None = None

    def holds(self, text: str) -> bool:
        if self.kind == "code":
            return self.value.rstrip("\n") == text.rstrip("\n")
        if self.kind == "input":
            return self.other_reading == text or holds(self.value, text)
        return self.value.lower() == text.lower() if self.kind == "picker" else self.value.split() == text.split()


class TextField:
    def __init__(self, element: ElementHandle, keyboard: Keyboard) -> None:
        self.element = element
        self._keyboard = keyboard

    async def call(self, function: str, *arguments: object) -> Any:
        source = f"(element, given) => ({script('fields')}).{function}(element, ...given)"
        return await self.element.evaluate(source, list(arguments))

    async def read(self) -> FieldState:
        """Its kind is empty if it has left the page."""
        with suppress(Error, ValidationError):
            return FieldState.model_validate(await self.call("readTyped"))
        return FieldState()

    async def read_whole(self) -> FieldState:
        """An editor that draws its text itself gives all of it to a copy. That moves the caret to the end."""
        state = await self.read()
        if state.kind != "code" or not await self.call("isDrawnOnly"):
            return state
        await self.focus()
        await self._select_all()
        copied = str(await self.call("copy"))
        await self._keyboard.press("ArrowRight")
        return state.model_copy(update={"value": copied, "is_partial": False}) if copied.strip() else state

    async def focus(self) -> None:
        await self.element.focus()
        await self.call("drawn")
        if not await self.call("hasFocus"):
            raise InvalidRequestError("The field does not take the focus, so nothing was typed. Is a dialog open?")

    async def replace_all(self, state: FieldState, text: str, *, carefully: bool = False) -> None:
        """`carefully` is for a second try: it empties the field first, and gives an editor no keys to act on."""
        await self._select_all()
        # Typing over the selection spares the page an empty value, which many replace with a default.
        if state.value and (carefully or not text or state.kind == "rich"):
            await self._keyboard.press("Backspace")
            await self.call("drawn")
        if carefully and state.kind == "input":
            await self._keyboard.press("End")
            for _ in (await self.read()).value[:MAX_KEYS]:
                await self._keyboard.press("Backspace")
            await self._keyboard.press("Home")
        by_keys = state.kind == "input" or (state.kind != "code" and not carefully)
        await self._enter(state, text, by_keys=by_keys, delay=30 if carefully else 0)

    async def replace_part(self, state: FieldState, start: int, end: int, text: str) -> None:
        before, after = state.value[:start], state.value[end:]
        span = (utf16_length(before), utf16_length(state.value[:end]))
        if state.kind != "code" and await self.call("select", *span):
            await (self._enter(state, text, by_keys=False) if text else self._keyboard.press("Backspace"))
        elif state.kind == "rich":
            raise InvalidRequestError("That part of the field cannot be selected. Give as find some of its words.")
        else:
            await self.replace_all(state, before + text + after)

    async def _select_all(self) -> None:
        await self._keyboard.press(_SELECT_ALL)
        await self.call("drawn")

    async def _enter(self, state: FieldState, text: str, *, by_keys: bool, delay: int = 0) -> None:
        """No line break comes as a key, since Enter may send a message."""
        if not text:
            return
        if state.kind == "code" or (state.kind == "rich" and (_SHORTCUT.search(text) or len(text) > MAX_KEYS or delay)):
            if not await self.call("paste", text):
                await self._keyboard.insert_text(text)
            return
        keys = re.split(r"[\n\t]", text)[-1][-MAX_KEYS if len(text) <= MAX_KEYS else -1 :] if by_keys else ""
        if inserted := text.removesuffix(keys):
            await self._keyboard.insert_text(inserted)
        await self._keyboard.type(keys, delay=delay)


async def type_text(session: InteractiveSession, step: Step) -> Check | None:
    text = (step.text or "").replace("\r\n", "\n")
    control, field = await _field(session, step.on)
    state = await field.read()
    if control and control.role == "slider" and not state.kind:
        return await set_slider(session, control, field.element, text)
    if not state.kind:
        return await _type_into_page(session, step, field)
    if state.kind == "sections":
        return await _fill_sections(session, field, text.strip())
    if state.kind == "picker":
        text = text.strip()
        if key := await field.call("pickBeside", text):
            await field.call("drawn")
            await session.tab.page.keyboard.press("ArrowUp" if key == "ArrowUp" else "ArrowDown")
        elif not await field.call("pick", text):
            example = FORMATS.get(control.role if control else "", "its present one")
            raise InvalidRequestError(f"{control.brief() if control else 'The field'} takes a value like {example}.")
        return await _expect_text(session, control, field, text)
    if state.kind == "input" and "\n" in text:
        raise InvalidRequestError("The field takes one line. To send its form, press Enter in a step of its own.")
    await field.focus()
    whole = await field.read_whole()
    if step.find:
        start = _position_of(session, control, whole, step.find)
        end = start + len(step.find)
        await field.replace_part(whole, *_changed_part(whole.value, start, end, text))
        note = "The text was replaced, in a line that the view may not show." if state.is_partial else ""
        return await _expect_text(session, control, field, whole.value[:start] + text + whole.value[end:], note)
    is_cut = whole.value.strip() and control and control.number in session.partly_reported
    if is_cut or state.is_partial or "".join(whole.value.split()) != "".join(state.value.split()):
        raise InvalidRequestError(
            'The view showed only a part of this field, so nothing was replaced. To change a part, give "find". '
            "To replace all of it, first empty it: press Control+a on it, and then Backspace."
        )
    await field.replace_all(whole, text)
    await field.call("drawn")
    typed = await field.read_whole()
    # A mask may keep its old digits, and an editor may turn keys into formatting. Elsewhere the keys have done things.
    is_garbled = typed.value and not typed.holds(text) and (typed.kind == "rich" or state.value)
    if is_garbled and typed.kind in ("input", "rich") and await field.call("hasFocus"):
        await field.replace_all(typed, text, carefully=True)
    return await _expect_text(session, control, field, text)


async def focused_field(session: InteractiveSession) -> TextField:
    """The element that has the focus, in whichever frame. It need not take text."""
    frame = session.tab.page.main_frame
    while True:
        element = (
            await frame.evaluate_handle(f"({script('fields')}).focused() ?? document.documentElement")
        ).as_element()
        assert element
        if not (inner := await element.content_frame()):
            return TextField(element, session.tab.page.keyboard)
        frame = inner


async def _field(session: InteractiveSession, on: str | None) -> tuple[Control | None, TextField]:
    """What is not a field itself, such as a cell or a list, is clicked first, and may then give one the focus."""
    control = None
    if on:
        target = await locate(session, on, TYPED_ROLES)
        control = target.control
        if control and not control.takes_text:
            advice = {"select": "Use select.", "file": "Use upload."}.get(control.role, "Click it, or name a field.")
            raise InvalidRequestError(f"{control.brief()} takes no text. {advice}")
        if control:
            field = TextField(await session.snapshotter.element(control.number, "element"), session.tab.page.keyboard)
            if control.role == "slider" or (await field.read()).kind:
                return control, field
        await click_on(target)
        await session.settle()
        await session.take_snapshot()
    field = await focused_field(session)
    control = await session.snapshotter.control_of(field.element, session.snapshot)
    if on and not (await field.read()).kind and not on.startswith("@"):
        raise InvalidRequestError(f'"{shortened(on, 100)}" was clicked, but takes no text. Name a field.')
    return control, field


async def _type_into_page(session: InteractiveSession, step: Step, field: TextField) -> Check | None:
    """A grid or a canvas takes keys with no field."""
    if step.find or await field.element.evaluate("element => element.matches('html, body, a, button, input, select')"):
        raise InvalidRequestError('No field has the focus, so nothing was typed. Name one with "on".')
    await session.tab.page.keyboard.type(step.text or "")
    if (await (opened := await focused_field(session)).read()).kind:
        return await _expect_text(session, None, opened, step.text or "")
    return expect_effect("The keys were sent, but nothing in the view shows them. Name a field, or take a screenshot.")


def _position_of(session: InteractiveSession, control: Control | None, state: FieldState, find: str) -> int:
    if (control and control.role == "password") or session.logins.masker.finds(state.value):
        raise NotAllowedError("The field holds a secret, so it cannot be searched. Leave out find.")
    if state.is_partial:
        raise InvalidRequestError("The editor does not give its whole text, so nothing was changed.")
    start = state.value.find(find)
    if start < 0:
        raise NotFoundError(f'"{shortened(find, 100)}" is not in the field. Give find exactly as the view has it.')
    if state.value.find(find, start + 1) >= 0:
        raise InvalidRequestError(
            f'"{shortened(find, 100)}" stands more than once in the field, so nothing was changed. '
            "Give as find a longer text that stands once."
        )
    return start


def _changed_part(value: str, start: int, end: int, text: str) -> tuple[int, int, str]:
    """Without the words at both ends that stay, which so keep their own formatting. Something is always selected."""
    old, new = re.findall(r"\w+|\W", value[start:end]), re.findall(r"\w+|\W", text)
    while len(old) > 1 and len(new) > 1 and old[0] == new[0]:
        start += len(old.pop(0))
        del new[0]
    while len(old) > 1 and len(new) > 1 and old[-1] == new[-1]:
        end -= len(old.pop())
        del new[-1]
    return start, end, "".join(new)


async def _expect_text(
    session: InteractiveSession, control: Control | None, field: TextField, text: str, note: str = ""
) -> Check:
    # The last key of a code may send its form, and the field goes with the page.
    at_once = await field.read()

    async def check(outcome: Outcome) -> None:
        state = await field.read_whole()
        if not state.kind and control and (now := outcome.control(control)):
            state = await TextField(
                await session.snapshotter.element(now.number, "element"), session.tab.page.keyboard
            ).read()
        if not (state := state if state.kind else at_once).kind:
            session.add_note("The field left the page as the text was typed, so it could not be read back.")
        # A terminal takes its keys through a hidden field, and draws them elsewhere.
        elif not (state.holds(text) or (not control and shows(outcome.after, text) > shows(outcome.before, text))):
            is_secret = await _is_secret(control, field)
            raise _mismatch(session, "" if is_secret else state.value, text, is_secret=is_secret)
        # The next step may send the form, so that no view shows what a mask made of the text.
        elif state.kind == "input" and state.value.split() != text.split() and holds(state.value, text):
            value = json.dumps(state.value, ensure_ascii=False)
            held = "" if await _is_secret(control, field) else f" It holds {value}."
            session.add_note(f"{control.brief() if control else 'The field'} reformatted what was typed.{held}")
        elif note:
            session.add_note(note)

    return check


async def _is_secret(control: Control | None, field: TextField) -> bool:
    is_password = control and control.role == "password"
    return bool(is_password or await field.element.evaluate("field => field.type === 'password'"))


def _mismatch(session: InteractiveSession, value: str, text: str, *, is_secret: bool = False) -> InvalidRequestError:
    value = session.logins.masker.mask(value)
    same = next(
        (at for at, (one, other) in enumerate(zip(value, text, strict=False)) if one != other),
        min(len(value), len(text)),
    )
    start = max(same - 60, 0)
    held = json.dumps(f"{'…' * bool(start)}{shortened(value[start:], 160)}", ensure_ascii=False)
    found = "" if is_secret else f" It now holds {held}."
    return InvalidRequestError(f"The field did not keep the text as it was typed.{found} Give a text that fits it.")


async def _fill_sections(session: InteractiveSession, field: TextField, text: str) -> Check:
    """A date or a time whose parts are typed one by one, in the field's order or as 2031-12-24."""
    sections, parts = (
        await field.call("readSections"),
        re.findall(r"\d+|[^\W\d]+", re.sub(r"(?<=\d)T(?=\d)", " ", text)),
    )
    if re.match(r"\d{4}-\d\d?-\d", text) and len(sections) >= 3:
        year, month, day = parts[:3]
        parts[:3] = [month if most in (12, 13) else day if most <= 31 else year for _, _, most in sections[:3]]
    if len(parts) != len(sections):
        shape = (await field.read()).value
        raise InvalidRequestError(f'The field takes a value like "{shortened(shape, 50)}", or a date like 2031-12-24.')
    for at, part in enumerate(parts):
        await field.call("focusSection", at)
        await session.tab.page.keyboard.type(part[0] if part.upper() in ("AM", "PM") else part)

    async def check(_: Outcome) -> None:
        for part, (shown, number, _most) in zip(parts, await field.call("readSections"), strict=False):
            if part.lower().lstrip("0") not in (
                str(shown).lower().strip().lstrip("0"),
                str(number).lstrip("0") or None,
            ):
                raise _mismatch(session, (await field.read()).value, text)

    return check
