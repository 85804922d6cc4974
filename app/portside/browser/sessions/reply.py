"""The reply to a call: what happened, and then the view or a part of it."""

import asyncio
import time
from dataclasses import dataclass

from playwright.async_api import Error

from portside.api.entries import BrowseEntry
from portside.browser.sessions.excerpts import Excerpt, changes, matching, sliced
from portside.browser.sessions.interactive import InteractiveSession
from portside.browser.sessions.snapshot import shortened
from portside.call.call import Call
from portside.reading.selection import next_call
from portside.store.paging import MAX_MODEL_BYTES, utf16_length

DEFAULT_LIMIT = 8000
QUERY_LIMIT = 3000
_SECONDS_FOR_IMAGES = 5
# Views with more lines than this are compared and searched in a worker.
_FEW_LINES = 500
_LOG_CHARS = 400
# The end of a control by which a slice is known to hold it.
_TAIL_CHARS = 40


@dataclass(frozen=True)
class ReadOptions:
    query: str | None = None
    offset: int | None = None
    limit: int | None = None
    screenshot: bool = False
    logs: bool = False

    @property
    def is_part(self) -> bool:
        return bool(self.query) or self.offset is not None


async def describe(
    call: Call,
    session: InteractiveSession,
    entry: BrowseEntry,
    options: ReadOptions,
    alerts: list[str],
    *,
    is_whole: bool,
) -> None:
    view, reported = session.snapshot, session.reported
    entry.final_url, entry.title = view.url, shortened(view.title, 300) or None
    if dialog := session.tab.dialog:
        session.add_note(f'A dialog ({dialog.type}) asks "{dialog.message}"')
        answers = "your answer" if dialog.type == "prompt" else '"accept"'
        body = f'Answer it with a dialog step, whose text is {answers} or "dismiss".'
    else:
        lines = view.render(session.unfolded)
        # A single-page application changes its address and most of its text, and keeps the document.
        has_moved = view.url.rstrip("#") != reported.url.rstrip("#")
        is_renewed = has_moved and len(set(lines) - set(session.reported_lines)) > len(lines) / 2
        is_new = view.document is not reported.document or is_renewed
        if is_new and reported.document:
            session.add_note("A new page.")
        elif has_moved and not is_new:
            session.add_note("A new address, within the same page.")
        if reported.has_dialog and not (view.has_dialog or is_new):
            session.add_note("The dialog closed.")
        response = session.tab.navigation.response
        if is_new and response and response.status_code >= 400:
            session.add_note(f"The site answered HTTP {response.status_code}.")
        body, next_offset = await _excerpt(call, session, lines, options, is_whole=is_whole or is_new)
        for alert in (*alerts, *(line.text for line in view.lines if line.is_alert)):
            if alert.strip() not in body and (is_new or alert not in session.reported_lines):
                session.add_note(f"The page says: {alert}")
        if next_offset is not None:
            onward = next_call("browse", session=entry.session, offset=next_offset)
            entry.hint = (
                f"The view has {utf16_length(chr(10).join(lines)):,} characters. Give a query, or read on. {onward}"
            )
        if is_new and any(control.role == "password" for control in view.controls):
            _offer_logins(session)
        if session.log.exception and not lines:
            session.add_note(f"The page is blank after an uncaught exception. {session.log.exception}")
        _track_partial_values(session, body)
        session.reported, session.reported_lines = view, lines
    entry.content = "\n".join([*session.notes, body, *_log_lines(session, options)])
    entry.summary = f"{len(entry.steps)} step(s), {len(view.controls)} control(s)"
    entry.warnings = [
        each for each in session.take_warnings() if not (entry.error and each[-60:] in entry.error.message)
    ]
    session.notes.clear()


async def add_screenshot(call: Call, session: InteractiveSession, entry: BrowseEntry) -> None:
    if session.tab.dialog:
        entry.warnings.append("There is no screenshot while a dialog is open. Answer it first.")
        return
    if not await session.activity.wait_for_images(time.monotonic() + min(_SECONDS_FOR_IMAGES, call.seconds_left() / 3)):
        entry.warnings.append("Some of the page's pictures had not loaded in time.")
    try:
        async with asyncio.timeout(call.seconds_left() * 0.8):
            had_secret = session.snapshot.had_secret
            image = await session.tab.screenshot()
            had_secret |= (await session.take_snapshot()).had_secret
    except (Error, TimeoutError):
        entry.warnings.append("The screenshot could not be taken in time. Ask again.")
        return
    if had_secret:
        entry.warnings.append("There is no screenshot, since the page shows a secret of a stored login.")
    else:
        entry.images = [image]


async def _excerpt(
    call: Call, session: InteractiveSession, lines: list[str], options: ReadOptions, *, is_whole: bool
) -> Excerpt:
    limit = options.limit or (2**53 if call.whole_text else QUERY_LIMIT if options.query else DEFAULT_LIMIT)
    if call.for_model:
        # A character takes up to three bytes for each of its UTF-16 units.
        limit = min(limit, MAX_MODEL_BYTES // (1 if all(map(str.isascii, lines)) else 3))
    is_small = len(lines) + len(session.reported_lines) <= _FEW_LINES
    if options.query:
        given = (session.snapshot.render(None), options.query, limit)
        found = matching(*given) if is_small else await call.workers.run(matching, *given)
        return found if found.text else Excerpt("Nothing in the view matches the query. Try other words, or none.")
    if is_whole or options.is_part:
        part = sliced(lines, options.offset or 0, limit)
        return part if part.text else Excerpt("The view ends before that offset." if lines else "The page is blank.")
    compared = (session.reported_lines, lines, limit)
    changed = changes(*compared) if is_small else await call.workers.run(changes, *compared)
    return changed._replace(text=f"Changed:\n{changed.text}" if changed.text else "Nothing changed on the page.")


def _track_partial_values(session: InteractiveSession, body: str) -> None:
    """A limit or a query may cut a long value. Typing it back would then delete the rest."""
    for control in session.snapshot.controls:
        if control.value:
            rendered = control.render()
            if rendered in body or (len(rendered) > _TAIL_CHARS and rendered[-_TAIL_CHARS:] in body):
                session.partly_reported.discard(control.number)
            elif f"[{control.number} {control.role}" in body:
                session.partly_reported.add(control.number)
        else:
            session.partly_reported.discard(control.number)


def _log_lines(session: InteractiveSession, options: ReadOptions) -> list[str]:
    entries = session.log.take_entries()
    if not options.logs:
        return []
    masked = session.logins.masker.mask(entries)
    return (
        ["Logs:", *(shortened(" ".join(each.split()), _LOG_CHARS) for each in masked)]
        if entries
        else ["Logs: no errors."]
    )


def _offer_logins(session: InteractiveSession) -> None:
    for name, login in session.logins.credentials.at(session.tab.page.url).items():
        if login.password and not session.logins.has_signed_in(name):
            session.add_note(f'A login step with the text "{name}" signs in here.')
