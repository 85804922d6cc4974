"""Runs one call's steps in a session, and makes its reply."""

import asyncio
from collections.abc import Coroutine, Sequence
from contextlib import suppress
from typing import Any

from httpx2 import URL
from playwright.async_api import Error

from portside.api.entries import BrowseEntry, Failure, StepResult
from portside.api.errors import InvalidRequestError, PortsideError, TimedOutError, UnsupportedContentError
from portside.browser.launch import crashed
from portside.browser.sessions.actions import ACTIONS
from portside.browser.sessions.checks import verify, with_what_was_sent
from portside.browser.sessions.files import store_downloads
from portside.browser.sessions.interactive import InteractiveSession
from portside.browser.sessions.login import visit_signed_in
from portside.browser.sessions.login_form import empty_passwords
from portside.browser.sessions.manager import SessionManager
from portside.browser.sessions.reply import ReadOptions, add_screenshot, describe
from portside.browser.sessions.secret_guard import check_step
from portside.browser.sessions.snapshot import Line, PageSnapshot
from portside.browser.sessions.step import Step
from portside.browser.wait import race
from portside.call.call import Call
from portside.net.urls import shown

# The steps stop this long before the deadline, or a third of the time if that is less, to read the page.
_SECONDS_TO_FINISH = 4


async def browse(
    call: Call, name: str | None, url: URL | None, steps: Sequence[Step], options: ReadOptions
) -> BrowseEntry:
    sessions = call.shared.part(SessionManager)
    try:
        if name:
            async with sessions.resumed(call, name) as session:
                return await _StepRunner(call, name, session).run(url, steps, options, is_new=False)
        assert url
        async with sessions.opened(call, url) as (name, session):
            return await _StepRunner(call, name, session).run(url, steps, options, is_new=True)
    except Error:
        raise crashed() from None


class _StepRunner:
    def __init__(self, call: Call, name: str, session: InteractiveSession) -> None:
        self._call = call
        self._name = name
        self._session = session
        self._sessions = call.shared.part(SessionManager)
        self._entry = BrowseEntry(engine="browser", session=name)
        self._reserve = min(_SECONDS_TO_FINISH, call.seconds_left() / 3)
        # Error messages that showed after some step, and may be gone after the last.
        self._alerts: dict[str, None] = {}
        self._has_several_steps = False
        # The snapshot with which the last step was checked, and from which the next can start.
        self._checked: PageSnapshot | None = None

    async def run(self, url: URL | None, steps: Sequence[Step], options: ReadOptions, *, is_new: bool) -> BrowseEntry:
        session, entry = self._session, self._entry
        closes = bool(steps) and steps[-1].do == "close"
        if closes and len(steps) == 1 and not (url or options.screenshot or options.is_part):
            return await self._close()
        await session.enter(self._call, url)
        session.wants_screenshot, self._has_several_steps = options.screenshot, len(steps) > 1
        try:
            if url:
                await self._visit(url, signs_in=all(step.do != "login" for step in steps))
            for step in steps[: -1 if closes else None]:
                await self._do(step)
        except PortsideError as error:
            if session.has_crashed or (is_new and not (entry.steps or session.tab.navigation.response)):
                raise
            where = f"Step {len(entry.steps)} ({steps[len(entry.steps) - 1].do}) failed. " if entry.steps else ""
            entry.status, entry.error = "unavailable", Failure(code=error.code, message=f"{where}{error}")
        await self._take_last_snapshot()
        entry.files = await store_downloads(self._call, session) or None
        is_whole = bool(entry.error or url or not steps or self._call.whole_text)
        await describe(self._call, session, entry, options, list(self._alerts), is_whole=is_whole)
        if options.screenshot:
            await add_screenshot(self._call, session, entry)
        return await self._close() if closes and not entry.error else entry

    async def _close(self) -> BrowseEntry:
        await self._sessions.close(self._name, "a close step ended it")
        self._entry.steps.append(StepResult(ok=True))
        self._entry.content = "\n".join(filter(None, (self._entry.content, "The session is closed.")))
        self._entry.summary, self._entry.hint = "The session is closed.", None
        return self._entry

    async def _visit(self, url: URL, *, signs_in: bool) -> None:
        self._call.progress(f"Opening {url.host}")
        self._session.begin_action()
        opening = visit_signed_in(self._call, self._session, url) if signs_in else self._session.goto(url)
        await self._unless_stopped(opening, self._reserve)
        if self._session.failure:
            raise self._session.failure
        if self._session.download and not self._session.tab.navigation.response:
            raise UnsupportedContentError(f"{shown(url)} is a file, not a page. Read it with fetch.")

    async def _do(self, step: Step) -> None:
        session, result = self._session, StepResult(ok=True)
        self._entry.steps.append(result)
        self._call.progress(f"Step {len(self._entry.steps)}: {step.do}")
        self._call.effect.notice = "Some steps may have run. Look at the session before you repeat them."
        try:
            session.log.begin_action()
            if session.tab.dialog and step.do != "dialog":
                raise InvalidRequestError("A dialog is open. Answer it first, with a dialog step.")
            await self._unless_stopped(self._act(step), self._reserve)
        except PortsideError as cause:
            error = with_what_was_sent(session, cause, submits=ACTIONS[step.do].submits)
            result.ok, result.error = False, f"{error.code}: {error}"
            raise error from None

    async def _act(self, step: Step) -> None:
        session = self._session
        if not session.tab.dialog:
            await empty_passwords(session)
            is_fresh = self._checked is session.snapshot
            self._note_alerts((session.snapshot if is_fresh else await session.take_snapshot()).lines)
        await check_step(session, step)
        action = ACTIONS[step.do]
        outcome = await verify(session, lambda: action.run(session, step), submits=action.submits)
        # A sign-in may leave a password behind, which is emptied before the next step.
        self._checked = outcome.after if step.do != "login" else None
        # The reply shows what all steps changed together, in which a click that did nothing would not show.
        if step.do.endswith("click") and not outcome.had_effect and self._has_several_steps:
            session.add_note(f"Step {len(self._entry.steps)} changed nothing in the view.")

    def _note_alerts(self, lines: Sequence[Line]) -> None:
        if len(self._entry.steps) > 1:
            self._alerts |= dict.fromkeys(line.text for line in lines if line.is_alert)

    async def _take_last_snapshot(self) -> None:
        if self._session.tab.dialog:
            return
        try:
            await self._unless_stopped(self._session.take_snapshot(), self._reserve / 2)
        except TimedOutError:
            # Chromium lets no script look at a page while the next is on its way.
            with suppress(Error, TimeoutError):
                async with asyncio.timeout(self._reserve / 3):
                    await self._session.tab.cdp.send("Page.stopLoading")
                    await self._session.take_snapshot()
                    return
            raise TimedOutError("The page does not answer: its scripts keep it busy. Close the session.") from None

    async def _unless_stopped(self, work: Coroutine[Any, Any, object], reserve: float) -> None:
        """Returns early if a dialog opens. It stops `reserve` seconds before the deadline."""
        session = self._session
        if not session.has_crashed:
            session.stopped.clear()
        try:
            await race(work, session.stopped.wait(), self._call.seconds_left() - reserve)
        except TimeoutError:
            raise TimedOutError(
                "Time ran out while waiting for the page. Look at it, or give a larger timeoutMs."
            ) from None
        if session.has_crashed:
            raise self._sessions.why_gone(self._name)
