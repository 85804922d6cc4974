"""The rule for sign-in pages, for tools that have no browser session to sign in with."""

import re
from collections.abc import Awaitable, Callable
from http import HTTPStatus
from typing import TypeVar

from portside.call.call import Call, Target
from portside.call.signed_out import read_signed_in
from portside.net.client import Request
from portside.net.response import Response
from portside.net.urls import parse_url

Result = TypeVar("Result")

_CSRF = re.compile(rb"[cx]srf", re.IGNORECASE)


async def signed_in(
    call: Call, target: Target, read: Callable[[], Awaitable[Result]], response_of: Callable[[Result], Response]
) -> Result:
    async def sign_in(name: str, page: str) -> None:
        from portside.browser.sessions.login import sign_in_alone

        await sign_in_alone(call, name, page)

    # A call with credentials of its own does not read as the login.
    if not call.settings.logins or target.url.userinfo or target.headers.keys() & {"authorization", "cookie"}:
        return await read()
    result = await read_signed_in(call, target.url, read, response_of, sign_in, outlives_call=True)
    return await read() if await _earns_csrf_cookie(call, response_of(result)) else result


async def _earns_csrf_cookie(call: Call, response: Response) -> bool:
    """An application's API may want a CSRF cookie that only its front page sets."""
    wants_token = response.status_code == HTTPStatus.FORBIDDEN and _CSRF.search(response.body[:1000])
    if not (wants_token and (before := call.credentials.saved_at(response.url))):
        return False
    front = parse_url("/", parse_url(response.url))
    async with call.open(Request(front), await call.guard_for(front)):
        return call.credentials.saved_at(front) != before
