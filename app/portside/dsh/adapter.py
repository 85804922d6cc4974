"""From `{argv, env}` to a tool call, and back to the envelope that the host expects."""

import time
from collections.abc import Mapping
from typing import Any, cast

from portside.api.entries import Failure
from portside.api.errors import InvalidRequestError, PortsideError
from portside.dsh.host_entries import for_host
from portside.dsh.variables import settings_from
from portside.dsh.words import Argv, as_strings, json_object, number, scan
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


async def invoke_argv(runtime: Runtime, body: Mapping[str, Any]) -> dict[str, Any]:
    """Whatever is wrong with the job comes back as a failed entry, since the host takes no 400."""
    started = time.monotonic()
    words, env = body.get("argv"), body.get("env")
    argv = scan([word for word in words if isinstance(word, str)] if isinstance(words, list) else [])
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
    return envelope(for_host(entry, argv), started)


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
        query = value("query") or " ".join(argv.bare_words) or None
        return {"query": query, "count": number(value("count"), 1, 20), "engine": value("engine") or None, **timed}
    if value("cache_id") and tool != "download":
        limit = number(value("limit"), 1, MAX_LIMIT)
        return {"cacheId": value("cache_id"), "offset": number(value("offset"), 0), "limit": limit}
    # The value of an unknown flag is a bare word too, so one that looks like a URL comes first.
    url = value("url") or max(argv.bare_words, key=lambda word: "://" in word, default=None)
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
