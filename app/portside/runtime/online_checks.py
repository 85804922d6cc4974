"""Checks that contact an engine, a provider, a reader's site or a login's site. A model cannot start them."""

import math
import time
from collections.abc import Awaitable

from portside import timeouts
from portside.api.entries import Check, FetchEntry, SearchEntry
from portside.api.errors import (
    NotAllowedError,
    NotConfiguredError,
    PortsideError,
    ProviderAuthError,
    ProviderError,
    TimedOutError,
)
from portside.call.call import Call
from portside.doctor import PROVIDERS, run_check
from portside.logins.sign_in_page import by_hand
from portside.net.urls import parse_url
from portside.runtime.runtime import Runtime
from portside.settings.logins import Login
from portside.settings.model import Settings
from portside.sites import READERS, wayback
from portside.sites.client import SiteReader
from portside.tools import TOOLS

# One word that every engine has results for, in any language.
QUERY = "python"
MAX_PING_S = 15


async def check_engine(runtime: Runtime, settings: Settings, name: str) -> Check:
    return await run_check(f"engine {name}, online", _search(runtime, settings, name), settings)


async def check_provider(runtime: Runtime, settings: Settings, name: str) -> Check:
    return await run_check(f"provider {name}, online", _ping(runtime, settings, name), settings)


def check_readers(runtime: Runtime, settings: Settings) -> list[Awaitable[Check]]:
    readers = (*READERS, wayback.READER)
    return [run_check(f"reader {each.name}", _read_site(runtime, settings, each), settings) for each in readers]


async def _read_site(runtime: Runtime, settings: Settings, reader: SiteReader) -> str:
    try:
        await runtime.network.guard_for(parse_url(reader.example), settings.network)
    except NotAllowedError:
        return "Not tried: network.allowlist leaves its site out."
    fetch = TOOLS["fetch"]
    args = fetch.args(url=reader.example, backend="auto", archived=reader is wayback.READER, fresh=True)
    entry = await runtime.invoke(fetch, args, settings, is_on_record=False, disabled_tools=())
    assert isinstance(entry, FetchEntry)
    if entry.error or entry.engine != reader.name:
        causes = [*(attempt.error for attempt in entry.attempts), entry.error and entry.error.message]
        raise ProviderError(f"{next(filter(None, causes), 'It was not used.')} If this lasts, upgrade Portside.")
    return f"Read {reader.example}."


async def check_login(runtime: Runtime, settings: Settings, name: str) -> Check:
    return await run_check(f"login {name}", _log_in(runtime, settings, name), settings)


async def _log_in(runtime: Runtime, settings: Settings, name: str) -> str:
    login = settings.logins.get(name)
    if not (login and login.origins):
        raise NotConfiguredError(f"It has no origin. Set logins.{name}.origins.")
    if login.password or login.password_env:
        return await _sign_in(runtime, settings, name, login)
    if not (login.headers or runtime.sign_ins.sign_in(name, login)):
        raise NotConfiguredError(
            f"It has nothing to send. Set logins.{name}.password, or add a header. {by_hand(name)}"
        )
    origins = login.origins if login.headers else login.origins[:1]
    return " ".join([await _fetch_as(runtime, settings, login, origin) for origin in origins])


async def _sign_in(runtime: Runtime, settings: Settings, name: str, login: Login) -> str:
    """A person asks, so even a password that was refused before is sent."""
    from portside.browser.sessions.login import sign_in_alone

    call = Call(settings=settings, shared=runtime, deadline=math.inf)
    try:
        async with runtime.sign_ins.signing_in(name, login):
            await runtime.sign_ins.allow_retry(name, login)
            landed = await sign_in_alone(call, name, login.url or login.origins[0])
        return call.scrub(f"Signed in, and came to {landed}.")
    except PortsideError as error:
        raise ProviderAuthError(call.scrub(str(error))) from None


async def _fetch_as(runtime: Runtime, settings: Settings, login: Login, origin: str) -> str:
    fetch, sent = TOOLS["fetch"], "headers" if login.headers else "saved cookies and storage"
    way = {"backend": "direct", "format": "raw"} if login.headers else {}
    entry = await runtime.invoke(fetch, fetch.args(url=origin, fresh=True, **way), settings, is_on_record=False)
    assert isinstance(entry, FetchEntry)
    if entry.error:
        raise ProviderError(entry.error.message)
    answer = f"With the {sent}, {entry.final_url} answers HTTP {entry.status_code}."
    # Many an API has no front page.
    if entry.status_code >= 400 and entry.status_code != 404:
        raise ProviderAuthError(f"{answer} " + ("Check their names and values." if login.headers else "Sign in again."))
    return f"{answer} It did not refuse them; to be sure, fetch a page that needs them."


async def _search(runtime: Runtime, settings: Settings, name: str) -> str:
    search = TOOLS["search"]
    # A test of unsaved values must not change the engine's health record.
    is_saved = settings == runtime.settings_store.current()
    entry = await runtime.invoke(
        search, search.args(query=QUERY, engine=name, count=5), settings, is_on_record=is_saved, disabled_tools=()
    )
    assert isinstance(entry, SearchEntry)
    if entry.error or not entry.items:
        cause = entry.error.message if entry.error else f'It found nothing for "{QUERY}".'
        raise ProviderError(f"{cause} If this lasts, upgrade Portside or use another engine.")
    count = f"{len(entry.items)} result{'' if len(entry.items) == 1 else 's'}"
    return " ".join((f'Found {count} for "{QUERY}".', *entry.warnings, *entry.uncertainty))


async def _ping(runtime: Runtime, settings: Settings, name: str) -> str:
    seconds = min(getattr(settings, name).timeout_ms / 1000, MAX_PING_S)
    call = Call(settings=settings, shared=runtime, deadline=time.monotonic() + seconds)
    try:
        answer: str = await timeouts.wait_for(PROVIDERS[name].ping(call), seconds)
    except TimeoutError:
        raise TimedOutError(f"No answer within {seconds:g} s. Check its URL, and that it is running.") from None
    return answer
