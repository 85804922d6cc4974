"""The select step, for the browser's own lists and for those that a page draws."""

from contextlib import suppress

from portside.api.errors import InvalidRequestError, NotFoundError
from portside.browser.sessions.checks import Check, Outcome
from portside.browser.sessions.fields import focused_field
from portside.browser.sessions.interactive import InteractiveSession
from portside.browser.sessions.locator import MAX_CANDIDATES, best_matches, find_text, locate, plain, target_of
from portside.browser.sessions.pointer import click_on
from portside.browser.sessions.snapshot import Control, shortened
from portside.browser.sessions.step import Step
from portside.browser.tab import script

_OPTION_ROLES = ("option", "menuitem", "treeitem")
_MAX_SCREENS = 300
_SCROLLER = """option => {
  const scrolls = box => box.scrollHeight > box.clientHeight + 1 && getComputedStyle(box).overflowY !== "visible";
  while (option && !scrolls(option)) {
    option = option.parentElement;
  }
  return option?.matches("html, body") ? null : option;
}"""
_OPTIONS = "list => [...list.options].filter(each => !each.hidden).map(each => [each.label.trim(), each.value])"


async def select(session: InteractiveSession, step: Step) -> Check:
    target, text = await locate(session, step.on or "", ("select", "combobox")), step.text or ""
    control = target.control
    if control and control.role == "select":
        return await _select_native(session, control, text)
    known = {each.number for each in session.snapshot.controls}
    if not (control and "open" in control.states):
        await click_on(target)
    options = await _offered(session, known)
    if not _exact(options, text):
        options = await _filtered(session, known, text) or await _scrolled(session, known, options, text)
    if not _exact(options, text) and not any(each.role in _OPTION_ROLES for each in options):
        # Nothing may show that a script listens to the list.
        with suppress(NotFoundError):
            await click_on(await find_text(session, text))
            return _expect_choice(session, control, None, text)
    options = [each for each in _exact(options, text) if each.role in _OPTION_ROLES] or options
    chosen = options[_one_option(text, [each.names for each in options])]
    await click_on(await target_of(session, chosen))
    return _expect_choice(session, control, chosen, chosen.names[0])


async def _select_native(session: InteractiveSession, control: Control, text: str) -> Check:
    element = await session.snapshotter.element(control.number, "element")
    options = await element.evaluate(_OPTIONS)
    names = [[grouped, str(label)] for grouped, (label, _) in zip(control.options, options, strict=False)]
    at = _one_option(text, names, [str(value) for _, value in options[: len(names)]])
    if (is_selected := await element.evaluate(script("select_option"), at)) is None:
        raise InvalidRequestError(f'The option "{shortened(text, 100)}" is disabled. Choose another.')

    async def check(outcome: Outcome) -> None:
        now, label = outcome.control(control), control.options[at]
        # A list of commands goes back to its first entry once it has acted.
        has_acted = outcome.has_moved_on or (
            now and now.value == now.options[0] == control.value and outcome.had_effect
        )
        if now and (f", {label}, " in f", {now.value}, ") != is_selected and not has_acted:
            raise InvalidRequestError(f'The list did not keep the choice. It shows "{shortened(now.value, 100)}".')

    return check


async def _offered(session: InteractiveSession, known: set[int], *, waits: bool = True) -> list[Control]:
    """The controls that came with the list. If none did, it was open already."""
    if waits:
        await session.settle()
    controls = (await session.take_snapshot()).controls
    new = [each for each in controls if each.number not in known and not each.takes_text]
    return new or [each for each in controls if each.role in _OPTION_ROLES]


def _exact(options: list[Control], text: str) -> list[Control]:
    return [each for each in options if plain(text) in map(plain, each.names)]


async def _filtered(session: InteractiveSession, known: set[int], text: str) -> list[Control]:
    """What the list offers for the text, if it has a search field."""
    field = await focused_field(session)
    state = await field.read()
    if state.kind != "input" or await field.element.evaluate("field => field.readOnly"):
        return []
    await field.replace_all(state, text)
    options = await _offered(session, known)
    if best_matches(text, [each.names for each in options]):
        return options
    await field.replace_all(await field.read(), "")
    return []


async def _scrolled(session: InteractiveSession, known: set[int], options: list[Control], text: str) -> list[Control]:
    """Scrolls a list that draws only the rows in sight until it shows the option."""
    options = await _offered(session, known) if options else []
    box = options and await (await session.snapshotter.element(options[-1].number)).evaluate_handle(_SCROLLER)
    if not (box and box.as_element()):
        return options
    labels: dict[str, None] = {}
    for _ in ("for the text", "for the one label that it is a part of"):
        await box.evaluate(script("scroll"), ["top", 1])
        for _screen in range(_MAX_SCREENS):
            options = await _offered(session, known, waits=False)
            labels |= dict.fromkeys(each.names[0] for each in options)
            if _exact(options, text):
                return options
            if not await box.evaluate(script("scroll"), ["down", _MAX_SCREENS]):
                break
        text = list(labels)[_one_option(text, [[label] for label in labels])]
    return options


def _expect_choice(session: InteractiveSession, control: Control | None, option: Control | None, label: str) -> Check:
    async def check(outcome: Outcome) -> None:
        now, chosen = control and outcome.control(control), option and outcome.control(option)
        if outcome.has_moved_on or (chosen and option and chosen.states != option.states):
            return
        # Its own line, and those that are new, may hold the choice: as the value, or as a tag beside the field.
        lines = [line for line in outcome.after.lines if line not in outcome.before.lines or now in line.controls]
        parts = (part for line in lines for part in line.parts)
        shown = [part if isinstance(part, str) else f"{part.names[0]} {part.value}" for part in parts if part != chosen]
        held = plain(now.value) if now else ""
        is_shortened = held and held in plain(label) and control and now and now.value != control.value
        if is_shortened or any(plain(label) in plain(each) for each in shown):
            return
        if not outcome.had_effect or (
            now and control and now.value == control.value != "" and not outcome.had_side_effect
        ):
            raise InvalidRequestError(
                f'"{shortened(label, 100)}" was clicked, but the list does not show it as chosen.'
            )
        session.add_note(f'"{shortened(label, 100)}" was clicked, but the view does not show it as chosen.')

    return check


def _one_option(text: str, names: list[list[str]], values: list[str] | None = None) -> int:
    """Each option's first name is its label. Twins count as one only if they have the same value."""
    found = best_matches(text, names)
    if values and text in values and not any(plain(text) in map(plain, each) for each in names):
        return values.index(text)
    if len({values[at] if values else at for at in found}) == 1:
        return found[0]
    labels = [shortened(names[at][0], 60) for at in found or range(len(names))]
    listed = " | ".join(labels[:MAX_CANDIDATES]) + (" | …" if len(labels) > MAX_CANDIDATES else "")
    if found:
        advice = f"Give one of: {listed}" if len(set(labels)) > 1 else "Click the one that you mean, by its number."
        raise InvalidRequestError(f'"{shortened(text, 100)}" is ambiguous, so nothing was chosen. {advice}')
    advice = f"Give one of: {listed}" if labels else "Click the control, and see what it offers."
    raise NotFoundError(f'There is no option "{shortened(text, 100)}". {advice}')
