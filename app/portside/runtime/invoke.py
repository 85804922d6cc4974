"""One call, from its request to its entry. Every edge comes through here, and every failure becomes an entry here."""

import asyncio
import logging
import time
import traceback
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, ConfigDict

from portside.api.entries import Attempt, Entry, Failure
from portside.api.errors import (
    AbortedError,
    BusyError,
    InvalidRequestError,
    InvalidUrlError,
    PortsideError,
    TimedOutError,
)
from portside.api.validation import suggest, validate
from portside.job import Progress, no_progress
from portside.net.urls import parse_url
from portside.runtime.runtime import CallRecord, Runtime
from portside.settings.layers import for_call
from portside.settings.model import Settings, ToolName
from portside.settings.secrets import scrub
from portside.tools.registry import TOOLS
from portside.tools.tool import AnyTool, Args, Context

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Call:
    tool: AnyTool
    args: Args
    settings: Settings
    disabled_tools: Collection[ToolName] = ()
    whole_text: bool = False


class _ToolForm(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)

    tool: str
    args: dict[str, Any] | None = None
    settings: dict[str, Any] | None = None


def parse_call(body: object, settings: Settings) -> Call:
    """The call that `{tool, args, settings}` describes. Raises InvalidRequestError, naming the field."""
    form = validate(_ToolForm, body, "body")
    if form.tool not in TOOLS:
        raise InvalidRequestError(f'tool: "{form.tool[:50]}" is unknown. {suggest(form.tool, TOOLS)}')
    tool = TOOLS[form.tool]
    args = validate(tool.args, form.args or {}, "args")
    return Call(tool, args, for_call(settings, form.settings or {}), settings.server.disabled_tools)


def envelope(entry: dict[str, Any], started: float) -> dict[str, Any]:
    return {"ok": entry["status"] != "unavailable", "results": [entry], "elapsedMs": _elapsed_ms(started)}


async def invoke(runtime: Runtime, call: Call, progress: Progress = no_progress) -> Entry:
    """Runs a call within its deadline. It raises nothing but a cancellation."""
    started = time.monotonic()
    timeout_ms = getattr(call.args, "timeout_ms", None) or call.tool.default_timeout_ms(call.args, call.settings)
    context = Context(
        settings=call.settings,
        network=runtime.network,
        workers=runtime.workers,
        deadline=started + timeout_ms / 1000,
        progress=progress,
        runtime=runtime,
        disabled_tools=call.disabled_tools,
        whole_text=call.whole_text,
    )
    outcome = AbortedError.code
    try:
        try:
            entry = await _run(call, context, timeout_ms)
        except Exception as error:
            entry = _failed(call, context, error)
        entry.attempts = context.attempts or [Attempt(engine=entry.engine)]
        outcome = entry.error.code if entry.error else entry.status
        return _scrubbed(entry, call.settings)
    finally:
        record = CallRecord(time.time(), call.tool.name, _host(call.args), outcome, _elapsed_ms(started))
        runtime.recent.append(record)
        log.info("%s %s %s %d ms", record.tool, record.host or "-", record.outcome, record.elapsed_ms)


async def _run(call: Call, context: Context, timeout_ms: int) -> Entry:
    runtime = context.runtime
    context.require(call.tool.name)
    if len(runtime.running) >= call.settings.server.max_calls:
        raise BusyError(f"{len(runtime.running)} calls are running already. Try again soon, or raise server.max_calls.")
    deadline = asyncio.timeout(0 if runtime.closing else timeout_ms / 1000)
    try:
        async with deadline:
            runtime.running.add(deadline)
            entry: Entry = await call.tool.run(call.args, context)
            return entry
    except TimeoutError:
        if runtime.closing:
            raise AbortedError("The service is shutting down. Call again once it has been restarted.") from None
        raise TimedOutError(f"No result within {timeout_ms:,} ms. Try again, or give a larger timeoutMs.") from None
    finally:
        runtime.running.discard(deadline)


def _failed(call: Call, context: Context, error: Exception) -> Entry:
    if not isinstance(error, PortsideError) or error.code == PortsideError.code:
        # Frames only: the message of an unforeseen error could hold anything.
        frames = [*traceback.format_tb(error.__traceback__), *getattr(error, "__notes__", ())]
        log.error("%s in %s\n%s", type(error).__name__, call.tool.name, "".join(frames))
    if not isinstance(error, PortsideError):
        error = PortsideError(f"Failed with {type(error).__name__}. This is a bug in Portside; please report it.")
    entry: Entry = call.tool.blank(call.args)
    entry.status = "unavailable"
    entry.summary = str(error)
    entry.error = Failure(code=error.code, message=str(error))
    if not context.attempts:
        context.attempts.append(Attempt(engine=entry.engine))
    if not context.attempts[-1].error:
        context.attempts[-1].error = str(error)
    return entry


def _scrubbed(entry: Entry, settings: Settings) -> Entry:
    entry.warnings = [scrub(warning, settings) for warning in entry.warnings]
    for attempt in entry.attempts:
        attempt.error = attempt.error and scrub(attempt.error, settings)
    if entry.error:
        entry.summary = entry.error.message = scrub(entry.error.message, settings)
    return entry


def _host(args: Args) -> str:
    try:
        return parse_url(url).netloc.decode() if (url := getattr(args, "url", None)) else ""
    except InvalidUrlError:
        return ""


def _elapsed_ms(started: float) -> int:
    return round((time.monotonic() - started) * 1000)
