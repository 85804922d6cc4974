"""The console's routes: its files, which anyone may read, and its API, which needs the key in the console's link."""

import asyncio
from importlib import import_module
from pathlib import Path

from fastapi import FastAPI, Request, Response
from starlette.exceptions import HTTPException

from portside.api.errors import PortsideError
from portside.runtime.runtime import Runtime
from portside.server.access import has_bearer_token
from portside.server.replies import cancel_on_disconnect, error_reply, json_reply, read_json
from portside.settings.store import StaleSettingsError
from portside.settings.validation import InvalidSettingsError

_STATIC = Path(__file__).with_name("static")
# Not from `mimetypes`: on Windows it asks the registry, which may call a script plain text.
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; "
        "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    # Else a browser may look up the host of every link in a fetched page.
    "X-DNS-Prefetch-Control": "off",
    "X-Frame-Options": "DENY",
}


def add_console(app: FastAPI, runtime: Runtime, key: str) -> None:
    async def api(request: Request) -> Response:
        reply = await _run_action(runtime, request) if has_bearer_token(request.headers, key) else _unauthorized()
        reply.headers.update(_HEADERS)
        return reply

    for path in ("/", "/console/static/{name}"):
        app.add_api_route(path, _file, methods=["GET", "HEAD"], include_in_schema=False)
    app.add_api_route("/console/{action:path}", api, methods=["GET", "POST"], include_in_schema=False)


async def _file(request: Request) -> Response:
    name = request.path_params.get("name", "index.html")
    for file in _STATIC.iterdir():
        if file.name == name and file.suffix in _TYPES:
            return Response(file.read_bytes(), media_type=_TYPES[file.suffix], headers=_HEADERS)
    raise HTTPException(404)


def _unauthorized() -> Response:
    return error_reply("The console's key is missing or wrong. Open the link that `portside console` prints.", 401)


async def _run_action(runtime: Runtime, request: Request) -> Response:
    # It brings in every engine and provider, so it waits for the first request, and loads off the loop.
    actions = (await asyncio.to_thread(import_module, "portside.server.console.actions")).ACTIONS
    if request.method != "POST" or request.path_params["action"] not in actions:
        raise HTTPException(404)
    try:
        work = actions[request.path_params["action"]](runtime, await read_json(request))
        return json_reply(await cancel_on_disconnect(request, work))
    except StaleSettingsError as error:
        return json_reply({"error": str(error), "isStale": True}, 409)
    except InvalidSettingsError as error:
        return json_reply({"error": str(error), "problems": error.problems}, 400)
    except PortsideError as error:
        return error_reply(str(error), 400)
