"""The routes."""

import asyncio
import os
import time
from collections.abc import Callable
from importlib import import_module

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from portside.api.errors import CacheMissError, InvalidRequestError
from portside.api.version import __version__
from portside.reading.slices import cut
from portside.runtime.invoke import envelope, invoke, parse_call
from portside.runtime.runtime import Runtime
from portside.server.access import AccessCheck
from portside.server.console.routes import console_routes
from portside.server.replies import error_reply, json_reply, read_json, reply_without_silence, unless_hung_up
from portside.store.paging import DEFAULT_LIMIT, MAX_LIMIT


def create_app(runtime: Runtime, *, token: str, console_key: str, stop: Callable[[], None]) -> ASGIApp:
    born = time.monotonic()

    async def invoke_tool(request: Request) -> Response:
        body = await read_json(request)
        if "tool" not in body and body.keys() & {"argv", "env"}:
            from portside.dsh.adapter import invoke_argv

            return await reply_without_silence(request, invoke_argv(runtime, body))
        started = time.monotonic()
        entry = await unless_hung_up(request, invoke(runtime, parse_call(body, runtime.store.current())))
        return json_reply(envelope(entry.to_wire(), started))

    async def content(request: Request) -> Response:
        if not (cache_id := request.query_params.get("c")):
            raise InvalidRequestError('"c" is required. Pass a cacheId, as in /content?c=ID.')
        offset = max(_number(request, "offset", 0), 0)
        limit = min(max(_number(request, "limit", DEFAULT_LIMIT), 1), MAX_LIMIT)
        text, part = cut(runtime.cache.get(cache_id), offset, limit)
        return json_reply({"body": text, "slice": part.to_wire()})

    async def health(_: Request) -> Response:
        uptime_ms = round((time.monotonic() - born) * 1000)
        cache = runtime.cache.stats()
        return json_reply(
            {"ok": True, "pid": os.getpid(), "uptimeMs": uptime_ms, "version": __version__, "cache": cache}
        )

    async def shutdown(_: Request) -> Response:
        stop()
        return json_reply({"ok": True})

    async def openapi(_: Request) -> Response:
        from portside.server.openapi import openapi_document

        return json_reply(openapi_document())

    routes = [
        Route("/invoke", invoke_tool, methods=["POST"]),
        Route("/content", content),
        Route("/health", health),
        Route("/shutdown", shutdown, methods=["POST"]),
        Route("/openapi.json", openapi),
        Route("/mcp", _LazyMcp(runtime)),
        *console_routes(runtime, console_key),
    ]
    refused = (InvalidRequestError, CacheMissError, HTTPException, ClientDisconnect)
    app = Starlette(routes=routes, exception_handlers=dict.fromkeys(refused, _refusal))
    app.router.redirect_slashes = False
    return AccessCheck(app, token)


class _LazyMcp:
    """Importing the SDK costs more than all the rest, so it waits for the first request, and runs off the loop."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._app: ASGIApp | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if not self._app:
            mcp = await asyncio.to_thread(import_module, "portside.mcp.server")
            self._app = self._app or mcp.HttpTransport(self._runtime)
        await self._app(scope, receive, send)


def _number(request: Request, name: str, default: int) -> int:
    try:
        return int(request.query_params.get(name) or default)
    except ValueError:
        raise InvalidRequestError(f'"{name}" is not valid. Give a whole number.') from None


async def _refusal(request: Request, error: Exception) -> Response:
    if not isinstance(error, HTTPException):
        return error_reply(str(error), 404 if isinstance(error, CacheMissError) else 400)
    if error.status_code in (404, 405):
        return error_reply(f"There is no {request.method} {request.url.path[:200]}. See /openapi.json.", 404)
    return error_reply(error.detail, error.status_code)
