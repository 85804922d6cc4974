"""Checks each step's result. A step is done when the page shows it, not when its input was sent."""

import re
from collections.abc import Awaitable, Callable
from typing import NamedTuple

from playwright.async_api import Error

from portside.api.errors import InvalidRequestError, PortsideError, TimedOutError, UnreachableError
from portside.browser.sessions.interactive import InteractiveSession
from portside.browser.sessions.snapshot import Control, PageSnapshot


class Outcome(NamedTuple):
    """The page before a step, and once it has settled."""

    before: PageSnapshot
    after: PageSnapshot
    # The step led to a request, a download, a tab or an alert.
    had_side_effect: bool

    @property
    def has_moved_on(self) -> bool:
        """A new page or a dialog came, so the control that was used may rightly be gone or as it was."""
        return self.after.document is not self.before.document or self.after.has_dialog > self.before.has_dialog

    @property
    def had_effect(self) -> bool:
        is_same = (self.after.lines, self.after.url) == (self.before.lines, self.before.url)
        return self.had_side_effect or self.has_moved_on or not is_same

    def control(self, control: Control) -> Control | None:
        """The control as it now is, even if the page has drawn it anew."""
        same = [each for each in self.after.controls if each.number == control.number]
        known = {each.number for each in self.before.controls}
        new = [each for each in self.after.controls if each.number not in known]
        redrawn = [each for each in new if (each.role, each.names) == (control.role, control.names)]
        is_redrawn = len(redrawn) == 1 and self.after.document is self.before.document
        return same[0] if same else redrawn[0] if is_redrawn else None


# What an action returns. It raises if the page does not show the action's result.
Check = Callable[[Outcome], Awaitable[None]]


async def verify(session: InteractiveSession, act: Callable[[], Awaitable[Check | None]], *, submits: bool) -> Outcome:
    """Runs an action, waits for the page, and raises unless it worked. `submits` says that it may send a form."""
    before, page = session.snapshot, session.tab.navigation.response
    said = len(session.notes) + len(session.unfolded)
    session.begin_action()
    try:
        check = await act()
    except Error as error:
        check = None
        _interrupted(session, error, submits)
    await session.settle()
    if session.failure:
        raise session.failure
    if session.refused_write and submits and page is session.tab.navigation.response:
        raise session.refused_write
    had_side_effect = bool(
        session.activity.started or session.download or len(session.notes) + len(session.unfolded) > said
    )
    after = await session.take_snapshot()
    if after.validation_message:
        session.add_note(problem := f"The form was not sent. {after.validation_message}")
        if submits:
            raise InvalidRequestError(problem)
    _check_writes(session, submits)
    outcome = Outcome(before, after, had_side_effect)
    if check:
        try:
            await check(outcome)
        except Error as error:
            _interrupted(session, error, submits=False)
    return outcome


def _interrupted(session: InteractiveSession, error: Error, submits: bool) -> None:
    """Playwright's own message is not passed on, since it quotes the page's markup in pieces."""
    if not re.search(
        "closed|context was destroyed|[Ff]rame (was|has been) detached|Cannot find context", error.message
    ):
        raise InvalidRequestError("The control changed as it was used. See the view before you try again.") from None
    # A button may rightly close its tab, or leave its page.
    if not submits:
        session.add_note("The page left during the step, so its result could not be read back.")


def _check_writes(session: InteractiveSession, submits: bool) -> None:
    """After other actions, a write is the page's own, such as an autosave, so its failure is only noted."""
    writes = session.log.writes
    failed = [write for write in writes if write.has_failed]
    if submits and failed and failed[-1].is_same_site and not any(write.has_succeeded for write in writes):
        if 400 <= failed[-1].status < 500:
            raise InvalidRequestError("The site refused the request. See what the page says.")
        raise UnreachableError("The request failed.")
    for write in writes:
        if write.has_failed or write.is_pending:
            session.add_note(write.describe())


def with_what_was_sent(session: InteractiveSession, error: PortsideError, *, submits: bool) -> PortsideError:
    """A caller who repeats a failed step must know whether its request has gone out already."""
    if writes := [write for write in session.log.writes if not write.is_refused]:
        is_slow = submits and isinstance(error, TimedOutError)
        cause = "Time ran out while waiting for the site." if is_slow else str(error)
        if isinstance(error, UnreachableError) and not writes[-1].status:
            cause = "The connection ended without a reply."
        return type(error)(" ".join([cause, *dict.fromkeys(write.describe() for write in writes[-3:])]))
    if submits and isinstance(error, TimedOutError | UnreachableError):
        return type(error)(f"{error} No form or other change was sent.")
    return error


def expect_effect(problem: str) -> Check:
    """For an action that has no result of its own to read back."""

    async def check(outcome: Outcome) -> None:
        if not outcome.had_effect:
            raise InvalidRequestError(problem)

    return check
