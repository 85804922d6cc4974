"""From asking one engine to what came of it: hits, a plain "nothing found", or a failure."""

from dataclasses import dataclass, field

from portside.api.errors import PortsideError, ProviderError
from portside.search.engine import inspect
from portside.search.health import EngineHealth, Target
from portside.search.hits import is_on_site, one_line
from portside.search.model import Found
from portside.search.relevance import Verdict
from portside.search.session import Session
from portside.settings.secrets import scrub

# The share of the time left that may go on waiting for an engine's turn.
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
    engine = session.engine
    target = Target(engine.id, session.endpoint, session.key)
    try:
        engine.check_ready(session.call.settings)
        await health.wait_for_turn(target, engine.spacing_s, session.call.seconds_left() * _WAITING_SHARE)
    except PortsideError as error:
        return Outcome(engine.id, error=error)
    session.call.progress(f"Searching {engine.id}")
    try:
        found, verdict = await session.in_worker(inspect, engine, session.query, await engine.search(session))
        if verdict is Verdict.UNRELATED:
            raise ProviderError("Its results are unrelated to the query. Try other words, or another engine.")
    except PortsideError as error:
        error.args = (_fit_to_show(str(error), session),)
        health.failed(target, error, session.retry_after)
        await health.tell_fleet(target)
        return Outcome(engine.id, error=error)
    _keep_to_site(session, found)
    found.warnings = [_fit_to_show(warning, session) for warning in (*session.warnings, *found.warnings)]
    health.answered(target, len(found.hits), found.pause_s)
    await health.tell_fleet(target)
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
