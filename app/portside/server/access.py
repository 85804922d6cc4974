"""Who may call: local programs, and no web page but our own."""

import re
import secrets

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from portside.server.replies import error_reply

_LOOPBACK = re.compile(r"(?:127\.0\.0\.1|localhost|\[::1\])(?::(\d+))?", re.IGNORECASE)


def has_bearer_token(headers: Headers, secret: str) -> bool:
    scheme, _, given = headers.get("authorization", "").partition(" ")
    return scheme.lower() == "bearer" and secrets.compare_digest(given.strip().encode("latin-1"), secret.encode())


class AccessCheck:
    """Pure ASGI, which costs far less a request than Starlette's own kind of middleware."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app = app
        self._token = token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await (self._error_reply(scope) or self._app)(scope, receive, send)

    def _error_reply(self, scope: Scope) -> ASGIApp | None:
        headers, path = Headers(scope=scope), scope["path"]
        host = _LOOPBACK.fullmatch(headers.get("host", ""))
        if not host:
            return error_reply("The Host header is not loopback. Call 127.0.0.1 or localhost.", 403)
        scheme, _, authority = headers.get("origin", f"http://{host[0]}").partition("://")
        origin = _LOOPBACK.fullmatch(authority)
        own_origin = scheme == "http" and origin and origin[1] == host[1]
        if not own_origin or headers.get("sec-fetch-site", "none") not in ("none", "same-origin"):
            return error_reply("A page from another site or port may not call Portside. Call it from a program.", 403)
        # The console's routes ask for their own key.
        needs_token = self._token and path not in ("/health", "/") and not path.startswith("/console/")
        if needs_token and not has_bearer_token(headers, self._token):
            reply = error_reply(
                'The token is missing or wrong. Send PORTSIDE_TOKEN as "Authorization: Bearer ...".', 401
            )
            reply.headers["WWW-Authenticate"] = "Bearer"
            return reply
        return None
