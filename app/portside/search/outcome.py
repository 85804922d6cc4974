"""Runs one engine. The outcome is hits, an explicit "no results", or an error."""

import time
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass, field

from portside.api.errors import PortsideError, ProviderError, ProviderQuotaError
from portside.call.limiter import LongWaitError
from portside.net.urls import parse_url
from portside.search.client import EngineClient
from portside.search.engine import check_results
from portside.search.engines import ENGINES
from portside.search.health import EngineAccount, EngineHealth
from portside.search.hits import is_on_site, one_line
from portside.search.model import SearchResults
from portside.search.relevance import Relevance
from portside.settings.secrets import scrub

# The share of the time left that may go on waiting for a slot.
_WAITING_SHARE = 0.7
# What is kept of a long message. Its end says what to do.
_HEAD_CHARS, _TAIL_CHARS = 260, 100


@dataclass
class Outcome:
    engine: str
    found: SearchResults = field(default_factory=lambda: SearchResults([]))
    relevance: Relevance = Relevance.RELATED
    error: PortsideError | None = None

    @property
    def is_good(self) -> bool:
        return bool(self.found.hits or self.found.answer) and self.relevance is not Relevance.DOUBTFUL

    @property
    def is_empty(self) -> bool:
        return not (self.error or self.found.hits or self.found.answer)


async def run_engine(client: EngineClient, health: EngineHealth) -> Outcome:
    engine, account = client.engine, EngineAccount(client.engine.id, client.endpoint, client.key)
    try:
        engine.check_ready(client.call.settings)
        await health.load_from_fleet(account)
        health.check(account)
        async with _slot(client, account):
            # A cool-down may have begun during the wait.
            health.check(account)
            outcome = await _search(client, health, account)
    except LongWaitError:
        message = f"Not asked: it takes one request in {engine.spacing_s:g} s. Try again shortly."
        return Outcome(engine.id, error=ProviderQuotaError(message))
    except PortsideError as error:
        return Outcome(engine.id, error=error)
    await health.save_to_fleet(account)
    return outcome


def _slot(client: EngineClient, account: EngineAccount) -> AbstractAsyncContextManager[object]:
    call, delay = client.call, client.engine.spacing_s
    if not delay:
        return nullcontext()
    deadline = time.monotonic() + call.seconds_left() * _WAITING_SHARE
    return call.shared.limiter.slot(parse_url(account.endpoint), deadline, delay=delay, account=repr(account))


async def _search(client: EngineClient, health: EngineHealth, account: EngineAccount) -> Outcome:
    engine = ENGINES[client.engine.id]
    client.call.progress(f"Searching {engine.id}")
    try:
        found, relevance = await client.in_worker(check_results, engine, client.query, await engine.search(client))
        if relevance is Relevance.UNRELATED:
            raise ProviderError("Its results are unrelated to the query. Try other words, or another engine.")
    except PortsideError as error:
        error.args = (_safe_message(str(error), client),)
        health.failed(account, error, client.retry_after)
        return Outcome(engine.id, error=error)
    _filter_by_site(client, found)
    found.warnings = [_safe_message(warning, client) for warning in (*client.warnings, *found.warnings)]
    health.answered(account, len(found.hits), found.pause_s)
    return Outcome(engine.id, found, relevance)


def _safe_message(message: str, client: EngineClient) -> str:
    """Masks before cutting: the engine may repeat a key, and half of one would not be recognised."""
    text = scrub(message, client.call.settings)
    text = one_line(text, len(text))
    return text if len(text) <= _HEAD_CHARS + _TAIL_CHARS else f"{text[:_HEAD_CHARS]}…{text[-_TAIL_CHARS:]}"


def _filter_by_site(client: EngineClient, found: SearchResults) -> None:
    """Engines pad a short list with other sites' pages, and some drop the operator without a word."""
    if not (site := client.query.site):
        return
    if on_site := [hit for hit in found.hits if is_on_site(hit, site)]:
        found.hits = on_site
    elif found.hits or not client.engine.takes_site:
        client.ignore("site")
