"""From `{argv, env}` to a tool call, and back to the envelope that the host expects."""

import time
from collections.abc import Mapping
from typing import Any, cast

from portside.api.entries import DoctorEntry, Entry, Failure, FetchEntry, HttpEntry, SearchEntry, SearchItem, TextEntry
from portside.api.errors import InvalidRequestError, PortsideError
from portside.dsh.argv import Argv, as_strings, json_object, number, parse_argv, settings_from
from portside.runtime.runtime import Runtime, envelope, parse_call
from portside.settings.layers import merge, nest
from portside.settings.model import Settings
from portside.settings.names import ToolName
from portside.settings.values import MAX_TIMEOUT_MS
from portside.store.paging import MAX_LIMIT
from portside.tools import TOOLS

_DEFAULT_SEARXNG = "http://127.0.0.1:8888"
_HELP = """\
search -q QUERY [--max-results N] [--engine ID]
fetch -u URL [--format markdown|raw]
-X METHOD URL [--no-follow] [-d BODY] [--content-type TYPE] [--headers JSON]
fetch|http --cache-id ID [--offset N] [--limit N]
web_sitemap [-q QUERY] [--domain DOMAIN] [-c CATEGORY] [-p PRIORITY] [--limit N] [--digest]
download -u URL [--dest tmp|workspace] [--filename NAME]
doctor
Also: -t MS, --max-bytes N, --allow-private-network, --no-redirect-protection, --no-protocol-lock"""
_COMMON = "kind engine status summary warnings"
_RESPONSE = "statusCode finalUrl contentType"
_PAGING = "cacheId contentLength cacheSlice"
_FIELDS = {
    "search": f"{_COMMON} uncertainty",
    "fetch": f"{_COMMON} {_RESPONSE} {_PAGING} content links uncertainty url",
    "http": f"{_COMMON} {_RESPONSE} {_PAGING} body headers statusText url method",
    "sitemap": f"{_COMMON} entries resolved digest uncertainty",
    "download": f"{_COMMON} {_RESPONSE} path filename dest bytes statusText uncertainty",
}
_STAGES = {"cache_miss": "cache", "invalid_request": "input", "invalid_url": "input"}
_SHORT_PAGE = 200


async def invoke_argv(runtime: Runtime, body: Mapping[str, Any]) -> dict[str, Any]:
    """Every error becomes a failed entry, because the host does not handle a 400."""
    started = time.monotonic()
    words, env = body.get("argv"), body.get("env")
    argv = parse_argv([word for word in words if isinstance(word, str)] if isinstance(words, list) else [])
    if not argv.mode or argv.switches & {"-h", "--help"}:
        return {"ok": True, "results": [], "elapsedMs": 0, "help": _HELP}
    variables = {name: text for name, text in env.items() if isinstance(text, str)} if isinstance(env, dict) else {}
    stored = runtime.settings_store.current()
    try:
        form = _translate(argv, argv.mode, {**runtime.settings_store.environ, **variables}, stored)
        tool, args, settings = parse_call(form, stored)
    except PortsideError as error:
        runtime.refused(argv.mode, error)
        entry = cast(Any, TOOLS[argv.mode].entry)(engine="portside", status="unavailable", summary=str(error))
        entry.error = Failure(code=error.code, message=str(error))
    else:
        # The host has its own switch for downloads, so only a list that a person wrote applies here.
        disabled = stored.server.disabled_tools if "disabled_tools" in stored.server.model_fields_set else ()
        entry = await runtime.invoke(tool, args, settings, disabled_tools=disabled)
    return envelope(_host_entry(entry, argv), started)


def _translate(argv: Argv, tool: ToolName, environ: Mapping[str, str], settings: Settings) -> dict[str, Any]:
    guards = {
        "allow_private": "--allow-private-network" in argv.switches,
        "redirect_protection": "--no-redirect-protection" not in argv.switches,
        "protocol_lock": "--no-protocol-lock" not in argv.switches,
    }
    patch = merge(settings_from(environ, tool), {"network": guards})
    if max_bytes := number(argv.values.get("max_bytes"), 0):
        patch = merge(patch, nest("download.max_bytes" if tool == "download" else "fetch.max_bytes", max_bytes))
    if tool == "search" and not dict(settings.engines)["searxng"].endpoint:
        patch = merge(nest("engines.searxng.endpoint", _DEFAULT_SEARXNG), patch)
    return {"tool": tool, "args": _arguments(argv, tool), "settings": patch}


def _arguments(argv: Argv, tool: ToolName) -> dict[str, object]:
    """None stands for an argument that is left out."""
    value = argv.values.get
    if tool == "doctor":
        return {}
    if tool == "sitemap":
        return {
            "query": value("query") or None,
            "domain": value("domain") or None,
            "category": value("category") or None,
            "minPriority": number(value("priority"), 1, 10),
            "limit": number(value("limit"), 1, 20),
            "digest": "--digest" in argv.switches,
        }
    timed = {"timeoutMs": number(value("timeout"), 0, MAX_TIMEOUT_MS) or None}
    if tool == "search":
        query = value("query") or " ".join(argv.positionals) or None
        return {"query": query, "count": number(value("count"), 1, 20), "engine": value("engine") or None, **timed}
    if value("cache_id") and tool != "download":
        limit = number(value("limit"), 1, MAX_LIMIT)
        return {"cacheId": value("cache_id"), "offset": number(value("offset"), 0), "limit": limit}
    # The value of an unknown flag is a positional too, so one that looks like a URL comes first.
    url = value("url") or max(argv.positionals, key=lambda word: "://" in word, default=None)
    if not url:
        raise InvalidRequestError("The URL is missing. Give it with -u.")
    if tool == "fetch":
        return {"url": url, "format": "raw" if value("format") == "raw" else "markdown", **timed}
    if tool == "download":
        dest = "workspace" if value("dest") == "workspace" else "tmp"
        return {"url": url, "dest": dest, "filename": value("filename") or None, **timed}
    return {
        "url": url,
        "method": value("method") or None,
        "headers": as_strings(json_object(value("headers"), "--headers")),
        "body": value("body"),
        "contentType": value("content_type") or None,
        "followRedirects": "--no-follow" not in argv.switches,
        **timed,
    }


def _host_entry(entry: Entry, argv: Argv) -> dict[str, Any]:
    """Trims an entry to the host's closed schemas, with warnings and errors in the fields that its model sees."""
    if isinstance(entry, DoctorEntry):
        entry = _doctor_as_search(entry)
    if isinstance(entry, TextEntry):
        _reword_for_host(entry, argv)
    wire = entry.to_wire()
    trimmed = {name: wire[name] for name in _FIELDS[entry.kind].split() if name in wire}
    attempts = [attempt.to_wire() for attempt in entry.attempts]
    # Of a failure, the model sees nothing but the attempts.
    if entry.error and entry.error.message not in (attempt.error for attempt in entry.attempts):
        attempts.append({"engine": entry.engine, "error": entry.error.message})
    if isinstance(entry, SearchEntry):
        summary = entry.content or entry.summary
        return trimmed | {"summary": summary, "items": [_item(item) for item in entry.items], "attempts": attempts}
    stage = _STAGES.get(entry.error.code if entry.error else "", entry.kind)
    return trimmed | {"attempts": [attempt | {"stage": stage} for attempt in attempts if "error" in attempt]}


def _doctor_as_search(doctor: DoctorEntry) -> SearchEntry:
    lines = [f"{check.name}: {'ok' if check.ok else 'FAILED'}. {check.detail}" for check in doctor.checks]
    summary = "\n".join(lines) or doctor.summary
    return SearchEntry(engine="doctor", status=doctor.status, error=doctor.error, summary=summary)


def _item(item: SearchItem) -> dict[str, str]:
    snippet = " · ".join(filter(None, (item.published, item.snippet)))
    return {name: text for name, text in {"url": item.url, "title": item.title, "snippet": snippet}.items() if text}


def _reword_for_host(entry: TextEntry, argv: Argv) -> None:
    part = entry.cache_slice
    # The host's model has an id and an offset, but none of our other ways to read.
    entry.hint = None
    if part and part.more:
        next_step = f'Read on with cacheId "{entry.cache_id}" and offset {part.end}.'
        entry.hint = f"This is {part.start}-{part.end} of {part.total} characters. {next_step}"
    if entry.error:
        return
    if argv.values.get("cache_id"):
        entry.status_code, entry.final_url, entry.content_type, entry.uncertainty = 200, "", "", []
        entry.summary, entry.hint = entry.hint or "The end of the text.", None
        return
    entry.cache_slice = None
    if isinstance(entry, HttpEntry) and "--allow-private-network" in argv.switches:
        entry.warnings.append("The private-network guard is off for this call.")
    if isinstance(entry, FetchEntry):
        entry.summary = f"{entry.title} ({entry.summary})" if entry.title else entry.summary
        converted_html = "html" in entry.content_type and argv.values.get("format") != "raw"
        if converted_html and entry.engine == "direct" and len(entry.content) < _SHORT_PAGE and not entry.uncertainty:
            entry.uncertainty.append("The page has very little text. It may need JavaScript.")
