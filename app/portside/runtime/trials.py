"""Checks that really ask an engine or a provider. Only a person starts them, from the command line or the console."""

import asyncio
import time

from portside.api.entries import Check, SearchEntry
from portside.api.errors import ProviderError, TimedOutError
from portside.call.call import Call
from portside.doctor.checks import PROVIDERS, checked
from portside.runtime.runtime import Runtime
from portside.settings.model import Settings
from portside.tools import TOOLS

# One word that every engine has results for, in any language.
QUERY = "python"
MAX_PING_S = 15


async def try_engine(runtime: Runtime, settings: Settings, name: str) -> Check:
    return await checked(f"engine {name}, online", _search(runtime, settings, name), settings)


async def try_provider(runtime: Runtime, settings: Settings, name: str) -> Check:
    return await checked(f"provider {name}, online", _ping(runtime, settings, name), settings)


async def _search(runtime: Runtime, settings: Settings, name: str) -> str:
    search = TOOLS["search"]
    # What unsaved values do says nothing of the engine that calls will get.
    is_saved = settings == runtime.settings_store.current()
    entry = await runtime.invoke(
        search, search.args(query=QUERY, engine=name, count=5), settings, is_on_record=is_saved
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
        answer: str = await asyncio.wait_for(PROVIDERS[name].ping(call), seconds)
    except TimeoutError:
        raise TimedOutError(f"No answer within {seconds:g} s. Check its URL, and that it is running.") from None
    return answer
