"""From asking one engine to what came of it: hits, a plain "nothing found", or a failure."""

import time
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass, field

from portside.api.errors import PortsideError, ProviderError, ProviderQuotaError
from portside.call.limiter import LongWaitError
from portside.net.urls import parse_url
from portside.search.engine import inspect
from portside.search.health import EngineAccount, EngineHealth
from portside.search.hits import is_on_site, one_line
from portside.search.model import Found
from portside.search.relevance import Verdict
from portside.search.session import Session
from portside.settings.secrets import scrub

# The share of the time left that may go on waiting for a slot.
_WAITING_SHARE = 0.7
# What is kept of a long message. Its end says what to do.
_HEAD_CHARS, _TAIL_CHARS = 260, 100


@dataclass
class Outcome:
    engine: str
    found: Found = field(default_factory=lambda: Found([]))
    verdict: Verdict = Verdict.RELATED
    error: PortsideError | None = None

    @property
    def is_good(self) -> bool:
        return bool(self.found.hits or self.found.answer) and self.verdict is not Verdict.DOUBTFUL

    @property
    def is_empty(self) -> bool:
        return not (self.error or self.found.hits or self.found.answer)


async def ask(session: Session, health: EngineHealth) -> Outcome:
    engine, account = session.engine, EngineAccount(session.engine.id, session.endpoint, session.key)
    try:
        engine.check_ready(session.call.settings)
        await health.load_from_fleet(account)
        health.check(account)
        async with _slot(session, account):
            # A cool-down may have begun during the wait.
            health.check(account)
            outcome = await _search(session, health, account)
    except LongWaitError:
        message = f"Not asked: it takes one request in {engine.spacing_s:g} s. Try again shortly."
        return Outcome(engine.id, error=ProviderQuotaError(message))
    except PortsideError as error:
        return Outcome(engine.id, error=error)
    await health.save_to_fleet(account)
    return outcome


def _slot(session: Session, account: EngineAccount) -> AbstractAsyncContextManager[object]:
    call, delay = session.call, session.engine.spacing_s
    if not delay:
        return nullcontext()
    deadline = time.monotonic() + call.seconds_left() * _WAITING_SHARE
    return call.shared.limiter.slot(parse_url(account.endpoint), deadline, delay=delay, account=repr(account))


async def _search(session: Session, health: EngineHealth, account: EngineAccount) -> Outcome:
    engine = session.engine
    session.call.progress(f"Searching {engine.id}")
    try:
        found, verdict = await session.in_worker(inspect, engine, session.query, await engine.search(session))
        if verdict is Verdict.UNRELATED:
            raise ProviderError("Its results are unrelated to the query. Try other words, or another engine.")
    except PortsideError as error:
        error.args = (_fit_to_show(str(error), session),)
        health.failed(account, error, session.retry_after)
        return Outcome(engine.id, error=error)
    _keep_to_site(session, found)
    found.warnings = [_fit_to_show(warning, session) for warning in (*session.warnings, *found.warnings)]
    health.answered(account, len(found.hits), found.pause_s)
    return Outcome(engine.id, found, verdict)


def _fit_to_show(message: str, session: Session) -> str:
    """It may quote the engine, which may repeat a key. Cut first, a part of that key would no longer be recognised."""
    text = scrub(message, session.call.settings)
    text = one_line(text, len(text))
    return text if len(text) <= _HEAD_CHARS + _TAIL_CHARS else f"{text[:_HEAD_CHARS]}…{text[-_TAIL_CHARS:]}"


def _keep_to_site(session: Session, found: Found) -> None:
    """Engines pad a short list with other sites' pages, and some drop the operator without a word."""
    if not (site := session.query.site):
        return
    if on_site := [hit for hit in found.hits if is_on_site(hit, site)]:
        found.hits = on_site
    elif found.hits or not session.engine.takes_site:
        session.ignore("site")
