"""The console's API. Each action takes the request's JSON object and returns the reply's."""

import asyncio
import time
from collections.abc import Callable, Coroutine
from typing import Any

from pydantic import BaseModel, ConfigDict

from portside.api.errors import InvalidRequestError
from portside.api.validation import suggest, validate
from portside.api.version import __version__
from portside.browser.sessions.manager import Listed, SessionManager
from portside.call.shared import Shared
from portside.doctor import PROVIDERS, engines_in_use
from portside.mcp.replies import for_model
from portside.runtime.online_checks import check_engine, check_login, check_provider
from portside.runtime.runtime import Runtime, envelope, parse_call
from portside.search.engines import ENGINES
from portside.search.health import EngineHealth
from portside.server.console.fields import login_template, settings_fields
from portside.server.console.rendering import render_for_console
from portside.settings.layers import Tree, flatten, is_under, merge, nest
from portside.settings.logins import Login
from portside.settings.model import FIELDS, Settings
from portside.settings.secrets import scrub
from portside.settings.validation import problems_in_patch
from portside.store.item import Item
from portside.tools import TOOLS, config

Json = dict[str, Any]

_APPLIED_TO_EVERY_TEST = ("network", "search.timeout_ms", "search.engine_timeout_ms")


class _PatchBody(BaseModel):
    model_config = ConfigDict(extra="forbid")

    patch: Json
    # Of the settings that the page showed.
    version: str | None = None


class _TestBody(_PatchBody):
    name: str


class _ProgressReports:
    """What each running call reported last, by the ticket that the page gave it."""

    def __init__(self, shared: Shared) -> None:
        self.latest: dict[str, Json] = {}


async def about(runtime: Runtime, body: Json) -> Json:
    tools = [
        {
            "name": name,
            "summary": tool.summary,
            "leading": tool.positional,
            "safeToRepeat": tool.safe_to_repeat,
            "schema": tool.args.model_json_schema(),
        }
        for name, tool in TOOLS.items()
    ]
    needs_token = bool(runtime.settings_store.environ.get("PORTSIDE_TOKEN", "").strip())
    return {"version": __version__, "tools": tools, "settings": list(FIELDS), "needsToken": needs_token}


async def call(runtime: Runtime, body: Json) -> Json:
    started, ticket = time.monotonic(), str(body.pop("ticket", ""))
    tool, args, overridden = runtime.accept(body)
    reports = runtime.part(_ProgressReports).latest

    def report(message: str, done: int | None = None, total: int | None = None) -> None:
        if ticket in reports:
            reports[ticket] = {"message": scrub(message, overridden), "done": done, "total": total}

    items: list[Item] = []
    reports[ticket] = {}
    try:
        entry = await runtime.invoke(
            tool, args, overridden, for_model=True, by_person=True, progress=report, on_read=items.append
        )
    finally:
        reports.pop(ticket, None)
    reply = {"envelope": envelope(entry.to_wire(), started), "hint": entry.hint}
    reply["forModel"] = await for_model(runtime, tool, entry)
    is_raw = getattr(args, "format", None) == "raw"
    return reply | await render_for_console(runtime, entry, items[-1] if items else None, is_raw=is_raw)


async def progress(runtime: Runtime, body: Json) -> Json:
    return runtime.part(_ProgressReports).latest.get(str(body.get("ticket")), {})


async def internal_call(runtime: Runtime, body: Json) -> Json:
    """The entry of a call that the page makes for itself."""
    entry = await runtime.invoke(*parse_call(body, runtime.settings_store.current()), is_on_record=False)
    return {"entry": entry.to_wire()}


async def settings(runtime: Runtime, body: Json) -> Json:
    store = runtime.settings_store
    snapshot = await asyncio.to_thread(store.snapshot)
    runtime.sign_ins.prune()
    return {
        "path": str(store.path),
        "version": snapshot.version,
        "fields": settings_fields(store, snapshot),
        "loginTemplate": login_template(),
        "signIns": {name: _sign_in(runtime, name, login) for name, login in snapshot.settings.logins.items()},
        "notes": config.status_notes(runtime),
    }


def _sign_in(runtime: Runtime, name: str, login: Login) -> Json:
    saved = runtime.sign_ins.sign_in(name, login)
    # Headers need no sign-in.
    if login.headers and not (saved or login.password):
        return {}
    return {"since": saved and saved.signed_in_at, "failure": runtime.sign_ins.get(name, login).failure}


async def forget(runtime: Runtime, body: Json) -> Json:
    """Removes a login's saved sign-in, and ends the sessions that hold it."""
    name, sessions = str(body.get("name")), runtime.part(SessionManager)
    if login := runtime.settings_store.current().logins.get(name):
        await asyncio.to_thread(runtime.sign_ins.forget, name, login)
    for each in sessions.listed():
        if name in each.logins:
            await sessions.close(each.id, f'the sign-in of "{name}", which it used, was forgotten')
    return {}


async def save(runtime: Runtime, body: Json) -> Json:
    staged = validate(_PatchBody, body, "body")
    notes = await config.save(runtime, staged.patch, staged.version)
    return await settings(runtime, {}) | {"saveNotes": notes}


async def test(runtime: Runtime, body: Json) -> Json:
    """Tries an engine, a provider or "logins.NAME" under changes that are not saved yet."""
    asked = validate(_TestBody, body, "body")
    if asked.name.startswith("logins."):
        staged = await asyncio.to_thread(_preview, runtime, asked, asked.name)
        return (await check_login(runtime, staged, asked.name.removeprefix("logins."))).to_wire()
    if asked.name not in PROVIDERS | ENGINES:
        raise InvalidRequestError(f'"{asked.name[:50]}" is unknown. {suggest(asked.name, PROVIDERS | ENGINES)}')
    attempt, section = (
        (check_provider, asked.name) if asked.name in PROVIDERS else (check_engine, f"engines.{asked.name}")
    )
    return (await attempt(runtime, await asyncio.to_thread(_preview, runtime, asked, section), asked.name)).to_wire()


def _preview(runtime: Runtime, staged: _PatchBody, section: str) -> Settings:
    """The settings with the changes to `section`, and the valid changes to the network and the timeouts."""
    wrong = problems_in_patch(staged.patch)
    patch: Tree = {}
    for key, value in flatten(staged.patch):
        if is_under(key, [section]) or (is_under(key, _APPLIED_TO_EVERY_TEST) and key not in wrong):
            patch = merge(patch, nest(key, value))
    return runtime.settings_store.preview(patch, staged.version)


async def status(runtime: Runtime, body: Json) -> Json:
    saved = runtime.settings_store.current()
    in_use = engines_in_use(saved)
    left_out = set(in_use) - set(saved.search.engines)
    states = dict.fromkeys(in_use) | runtime.part(EngineHealth).states()
    cache = {"textChars": runtime.texts.text_chars(), "maxEntries": runtime.initial.cache.max_entries}
    return {
        "recent": [record._asdict() for record in reversed(runtime.recent)],
        "running": len(runtime.running),
        "cache": {**runtime.texts.stats(), **cache},
        "sessions": [_session(each) for each in runtime.part(SessionManager).listed()],
        "engines": [{"name": name, "state": state, "isLeftOut": name in left_out} for name, state in states.items()],
        "notes": config.status_notes(runtime),
    }


def _session(listed: Listed) -> Json:
    shown = {name: getattr(listed, name) for name in ("id", "url", "title", "logins")}
    return shown | {"idleMinutes": listed.idle_s // 60, "isBusy": listed.is_busy}


async def close(runtime: Runtime, body: Json) -> Json:
    await runtime.part(SessionManager).close(str(body.get("session")), "it was closed in the console")
    return {}


ACTIONS: dict[str, Callable[[Runtime, Json], Coroutine[Any, Any, Json]]] = {
    action.__name__: action
    for action in (about, call, progress, internal_call, settings, save, forget, test, status, close)
}
