"""The routes."""

import asyncio
import os
import time
from collections.abc import Callable
from importlib import import_module
from typing import Annotated, Any

from fastapi import FastAPI, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BeforeValidator
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Receive, Scope, Send

from portside.api.errors import InvalidRequestError, PortsideError
from portside.api.version import __version__
from portside.reading.slices import cut
from portside.runtime.runtime import Runtime, envelope
from portside.server.access import AccessCheck
from portside.server.console.routes import add_console
from portside.server.replies import cancel_on_disconnect, error_reply, json_reply, read_json, reply_with_keepalive
from portside.server.schemas import Content, Done, Health, Refusal, describe_invoke
from portside.store.paging import DEFAULT_LIMIT, MAX_LIMIT

_Offset = Annotated[int, BeforeValidator(lambda text: max(int(text or 0), 0))]
_Limit = Annotated[int, BeforeValidator(lambda text: min(max(int(text or DEFAULT_LIMIT), 1), MAX_LIMIT))]
_ERROR_DESCRIPTIONS = {
    400: "A malformed body, or an unknown or invalid tool, argument, setting or parameter",
    401: "The token is missing or wrong",
    403: "Another Host, Origin or site",
    404: "An unknown id",
    413: "Over 4 MiB",
    # Without this, FastAPI would describe a 422 that is never sent.
    "4XX": "Any other refusal",
}


class _Api(FastAPI):
    def openapi(self) -> dict[str, Any]:
        if not self.openapi_schema:
            document = super().openapi()
            describe_invoke(document)
            document["security"] = [{}, {"token": []}]
            document["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        return super().openapi()


def create_app(runtime: Runtime, *, token: str, console_key: str, stop: Callable[[], None]) -> ASGIApp:
    started_at = time.monotonic()
    refused = (PortsideError, HTTPException, RequestValidationError, ClientDisconnect)
    app = _Api(
        title="Portside",
        version=__version__,
        # These two pages load their scripts from another host.
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        exception_handlers=dict.fromkeys(refused, _error_reply),
        # Its spans would hold ids and bodies, and a variable meant for the host could send them away.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )

    @app.post(
        "/invoke", summary="Call a tool. A job that ran and failed is a 200 with ok false", **_error_responses(400, 413)
    )
    async def invoke(request: Request) -> Response:
        body = await read_json(request)
        if "tool" not in body and body.keys() & {"argv", "env"}:
            from portside.dsh.adapter import invoke_argv

            return await reply_with_keepalive(request, invoke_argv(runtime, body))
        started = time.monotonic()
        entry = await cancel_on_disconnect(request, runtime.invoke(*runtime.accept(body)))
        return json_reply(envelope(entry.to_wire(), started))

    @app.head("/content", include_in_schema=False)
    @app.get("/content", summary="Read a slice of a cached text", response_model=Content, **_error_responses(400, 404))
    async def content(
        c: Annotated[str, Query(min_length=1)], offset: _Offset = 0, limit: _Limit = DEFAULT_LIMIT
    ) -> Response:
        text, part = cut(await runtime.text_by_id(c), offset, limit)
        return json_reply({"body": text, "slice": part.to_wire()})

    @app.head("/health", include_in_schema=False)
    @app.get("/health", summary="The process and its cache", **_error_responses())
    async def health() -> Health:
        uptime_ms = round((time.monotonic() - started_at) * 1000)
        return Health(ok=True, pid=os.getpid(), uptime_ms=uptime_ms, version=__version__, cache=runtime.texts.stats())

    @app.post("/shutdown", summary="Stop the service", **_error_responses())
    async def shutdown() -> Done:
        stop()
        return Done(ok=True)

    app.add_route("/mcp", _LazyMcp(runtime))  # type: ignore[arg-type]
    add_console(app, runtime, console_key)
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


def _error_responses(*statuses: int) -> dict[str, Any]:
    listed = (*statuses, 401, 403, "4XX")
    return {"responses": {status: {"model": Refusal, "description": _ERROR_DESCRIPTIONS[status]} for status in listed}}


async def _error_reply(request: Request, error: Exception) -> Response:
    match error:
        case RequestValidationError() if (name := error.errors()[0]["loc"][-1]) != "c":
            return error_reply(f'"{name}" is not valid. Give a whole number.', 400)
        case RequestValidationError():
            return error_reply('"c" is required. Pass a cacheId, as in /content?c=ID.', 400)
        case HTTPException(status_code=404 | 405):
            return error_reply(f"There is no {request.method} {request.url.path[:200]}. See /openapi.json.", 404)
        case HTTPException():
            return error_reply(error.detail, error.status_code)
        case _:
            return error_reply(str(error), 400 if isinstance(error, InvalidRequestError | ClientDisconnect) else 404)
