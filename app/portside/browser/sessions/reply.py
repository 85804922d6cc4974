"""What a call is told: what happened, and then the view or a part of it."""

import asyncio
from dataclasses import dataclass

from playwright.async_api import Error

from portside.api.entries import BrowseEntry
from portside.browser.screenshot import screenshot
from portside.browser.sessions.excerpts import Excerpt, changes, matching, sliced
from portside.browser.sessions.session import Session
from portside.browser.sessions.settling import wait_for_pictures
from portside.browser.sessions.snapshot import shortened
from portside.call.call import Call
from portside.net.logins import covers
from portside.reading.selection import next_call
from portside.store.paging import utf16_length

DEFAULT_LIMIT = 8000
QUERY_LIMIT = 3000
_SECONDS_FOR_PICTURES = 5
# Views with more lines than this are compared and searched in a worker.
_FEW_LINES = 500


@dataclass(frozen=True)
class Asked:
    query: str | None = None
    offset: int | None = None
    limit: int | None = None
    screenshot: bool = False

    @property
    def is_part(self) -> bool:
        return bool(self.query) or self.offset is not None


async def describe(
    call: Call, session: Session, entry: BrowseEntry, asked: Asked, alerts: list[str], *, is_whole: bool
) -> None:
    view, told = session.view, session.told
    entry.final_url, entry.title = view.url, shortened(view.title, 300) or None
    if dialog := session.window.dialog:
        session.say(f'A dialog ({dialog.type}) asks "{dialog.message}"')
        answers = "your answer" if dialog.type == "prompt" else '"accept"'
        body = f'Answer it with a dialog step, whose text is {answers} or "dismiss".'
    else:
        lines = view.written(session.unfolded)
        # A single-page application changes its address and most of its text, and keeps the document.
        is_renewed = view.url != told.url and len(set(lines) - set(session.told_lines)) > len(lines) / 2
        is_new = view.document is not told.document or is_renewed
        if is_new and told.document:
            session.say("A new page.")
        elif view.url != told.url and not is_new:
            session.say("A new address, within the same page.")
        if told.has_dialog and not (view.has_dialog or is_new):
            session.say("The dialog closed.")
        response = session.responses.get(session.window.frame_id)
        if is_new and response and response.status_code >= 400:
            session.say(f"The site answered HTTP {response.status_code}.")
        body, next_offset = await _excerpt(call, session, lines, asked, is_whole=is_whole or is_new)
        for alert in (*alerts, *(line.text for line in view.lines if line.is_alert)):
            if alert.strip() not in body and (is_new or alert not in session.told_lines):
                session.say(f"The page says: {alert}")
        if next_offset is not None:
            onward = next_call("browse", session=entry.session, offset=next_offset)
            entry.hint = (
                f"The view has {utf16_length(chr(10).join(lines)):,} characters. Give a query, or read on. {onward}"
            )
        if is_new and any(control.role == "password" for control in view.controls):
            _offer_logins(session)
        session.told, session.told_lines = view, lines
    entry.content = "\n".join([*session.notes, body])
    entry.summary = f"{len(entry.steps)} step(s), {len(view.controls)} control(s)"
    entry.warnings = [
        each for each in session.take_refusals() if not (entry.error and each[-60:] in entry.error.message)
    ]
    session.notes.clear()


async def take_picture(call: Call, session: Session, entry: BrowseEntry) -> None:
    if session.window.dialog:
        entry.warnings.append("There is no screenshot while a dialog is open. Answer it first.")
        return
    if not await wait_for_pictures(session.activity, min(_SECONDS_FOR_PICTURES, call.seconds_left() / 3)):
        entry.warnings.append("Some of the page's pictures had not loaded in time.")
    try:
        async with asyncio.timeout(call.seconds_left() * 0.8):
            had_secret = session.view.had_secret
            image = await screenshot(session.window.page)
            had_secret |= (await session.look()).had_secret
    except (Error, TimeoutError):
        entry.warnings.append("The screenshot could not be taken in time. Ask again.")
        return
    if had_secret:
        entry.warnings.append("There is no screenshot, since the page shows a secret of a stored login.")
    else:
        entry.images = [image]


async def _excerpt(call: Call, session: Session, lines: list[str], asked: Asked, *, is_whole: bool) -> Excerpt:
    limit = asked.limit or (2**53 if call.whole_text else QUERY_LIMIT if asked.query else DEFAULT_LIMIT)
    is_small = len(lines) + len(session.told_lines) <= _FEW_LINES
    if asked.query:
        given = (session.view.written(None), asked.query, limit)
        found = matching(*given) if is_small else await call.workers.run(matching, *given)
        return found if found.text else Excerpt("Nothing in the view matches the query. Try other words, or none.")
    if is_whole or asked.is_part:
        part = sliced(lines, asked.offset or 0, limit)
        return part if part.text else Excerpt("The view ends before that offset." if lines else "The page is blank.")
    compared = (session.told_lines, lines, limit)
    changed = changes(*compared) if is_small else await call.workers.run(changes, *compared)
    return changed._replace(text=f"Changed:\n{changed.text}" if changed.text else "Nothing changed on the page.")


def _offer_logins(session: Session) -> None:
    rules = session.rules
    for name, login in rules.settings.logins.items():
        if login.password and covers(login, session.window.page.url) and name not in rules.signed_in:
            session.say(f'A login step with the text "{name}" signs in here.')
