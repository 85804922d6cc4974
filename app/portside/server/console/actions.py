"""The console's API. Each action takes the request's JSON object and returns the reply's."""

import asyncio
import time
from collections.abc import Callable, Coroutine
from typing import Any

from pydantic import BaseModel, ConfigDict

from portside.api.entries import Entry, FetchEntry, SearchEntry
from portside.api.errors import InvalidRequestError
from portside.api.validation import suggest, validate
from portside.api.version import __version__
from portside.doctor.checks import PROVIDERS, engines_in_use
from portside.mcp.model_text import for_model
from portside.runtime.runtime import Runtime, envelope, parse_call
from portside.runtime.trials import try_engine, try_provider
from portside.search.engines import ENGINES
from portside.search.health import EngineHealth
from portside.server.console.fields import settings_fields
from portside.server.console.markdown import to_events
from portside.tools import TOOLS, config

Json = dict[str, Any]


class _Staged(BaseModel):
    model_config = ConfigDict(extra="forbid")

    patch: Json


class _Trial(_Staged):
    name: str


async def about(runtime: Runtime, body: Json) -> Json:
    tools = [
        {"name": name, "summary": tool.summary, "leading": tool.positional, "schema": tool.args.model_json_schema()}
        for name, tool in TOOLS.items()
    ]
    needs_token = bool(runtime.settings_store.environ.get("PORTSIDE_TOKEN", "").strip())
    return {"version": __version__, "tools": tools, "needsToken": needs_token}


async def call(runtime: Runtime, body: Json) -> Json:
    started = time.monotonic()
    tool, args, overridden = parse_call(body, runtime.settings_store.current())
    entry = await runtime.invoke(tool, args, overridden, for_model=True)
    reply = {"envelope": envelope(entry.to_wire(), started), "forModel": for_model(tool, entry)}
    text = _markdown_of(entry) if getattr(args, "format", None) != "raw" else None
    return reply | {"hint": entry.hint, "markdown": await runtime.workers.run(to_events, text) if text else None}


async def settings(runtime: Runtime, body: Json) -> Json:
    notes = config.standing_notes(runtime)
    return {"path": str(runtime.settings_store.path), "fields": settings_fields(runtime.settings_store), "notes": notes}


async def save(runtime: Runtime, body: Json) -> Json:
    notes = await config.save(runtime, validate(_Staged, body, "body").patch)
    return await settings(runtime, {}) | {"notes": notes}


async def test(runtime: Runtime, body: Json) -> Json:
    """Tries an engine or a provider under changes that are not saved yet."""
    trial = validate(_Trial, body, "body")
    if trial.name not in PROVIDERS | ENGINES:
        raise InvalidRequestError(f'"{trial.name[:50]}" is unknown. {suggest(trial.name, PROVIDERS | ENGINES)}')
    staged = await asyncio.to_thread(runtime.settings_store.preview, trial.patch)
    return (await (try_provider if trial.name in PROVIDERS else try_engine)(runtime, staged, trial.name)).to_wire()


async def status(runtime: Runtime, body: Json) -> Json:
    states = runtime.part(EngineHealth).states()
    engines = dict.fromkeys(engines_in_use(runtime.settings_store.current())) | states
    return {
        "recent": [record._asdict() for record in reversed(runtime.recent)],
        "running": len(runtime.running),
        "cache": {**runtime.texts.stats(), "maxEntries": runtime.initial.cache.max_entries},
        "engines": engines,
        "notes": config.standing_notes(runtime),
    }


def _markdown_of(entry: Entry) -> str | None:
    if isinstance(entry, FetchEntry):
        # Source code and JSON pass through a fetch unchanged, and would lose their layout as Markdown.
        kind = entry.content_type.partition(";")[0]
        is_verbatim = kind.endswith(("json", "javascript")) or (
            kind.startswith("text/") and not kind.endswith(("html", "markdown", "xml"))
        )
        return None if is_verbatim else entry.content
    return entry.content if isinstance(entry, SearchEntry) else None


ACTIONS: dict[str, Callable[[Runtime, Json], Coroutine[Any, Any, Json]]] = {
    action.__name__: action for action in (about, call, settings, save, test, status)
}
