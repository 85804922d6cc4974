"""The rule for sign-in pages, for tools that have no browser session to sign in with."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

from portside.call.call import Call, Target
from portside.call.signed_out import read_signed_in
from portside.net.response import Response

Result = TypeVar("Result")


async def signed_in(
    call: Call, target: Target, read: Callable[[], Awaitable[Result]], response_of: Callable[[Result], Response]
) -> Result:
    async def sign_in(name: str, page: str) -> None:
        from portside.browser.sessions.login import sign_in_alone

        await sign_in_alone(call, name, page)

    # A call with credentials of its own does not read as the login.
    if not call.settings.logins or target.url.userinfo or target.headers.keys() & {"authorization", "cookie"}:
        return await read()
    return await read_signed_in(call, target.url, read, response_of, sign_in, outlives_call=True)
