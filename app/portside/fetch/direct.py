"""The direct backend: our own HTTP request."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace
from functools import partial
from http import HTTPStatus

from portside.call.call import Call, Target
from portside.net.client import Request, Send
from portside.net.cookies import CookieJar
from portside.net.failures import DroppedError
from portside.net.reply import Reply
from portside.net.response import Response
from portside.net.urls import shown

# A Retry-After is waited out if it is no longer than this, nor than half the time left.
MAX_RETRY_WAIT_S = 10
_ACCEPT_HTML = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"
_ACCEPT_MARKDOWN = "text/markdown,text/html;q=0.9,application/xhtml+xml;q=0.9,*/*;q=0.8"


def accept_for(target: Target) -> str:
    return target.accept or (_ACCEPT_MARKDOWN if target.wants_markdown else _ACCEPT_HTML)


@asynccontextmanager
async def open_direct(target: Target, call: Call, *, with_browser_tls: bool = False) -> AsyncIterator[Response]:
    send: Send | None = None
    headers = {"accept": accept_for(target), "accept-language": "en-US,en;q=0.9,*;q=0.8"}
    if target.robot:
        headers["user-agent"] = f"{call.settings.network.user_agent} {target.robot}"
    if with_browser_tls:
        from portside.net import browser_tls

        # A browser's handshake goes with that browser's own headers.
        send, headers = partial(browser_tls.send, call.network, call.settings.fetch.max_bytes), {}
    guard = await call.guard_for(target.start or target.url)
    conditions, jar = {target.validated_url or shown(target.url): target.validators}, target.cookies or CookieJar()
    for is_last_try in (False, True):
        if (wait := call.shared.limiter.seconds_paused(target.url)) and _may_wait(call, wait):
            call.progress(f"Waiting {wait:.0f} s, as {target.url.host} asks")
            await asyncio.sleep(wait)
        call.progress(f"Fetching {target.url.host}")
        request = Request(target.url, headers={**headers, **target.headers}, headers_by_url=conditions, cookies=jar)
        async with AsyncExitStack() as stack:
            try:
                async with asyncio.timeout(target.header_timeout_s):
                    reply = await stack.enter_async_context(call.open(request, guard, send))
            except TimeoutError:
                raise DroppedError(f"{target.url.host} did not answer in time. Try again.") from None
            response = replace(reply.response(), cookies=jar)
            if response.retry_after:
                await call.shared.limiter.pause(target.url, response.retry_after)
            is_busy = response.retry_after is not None and _may_wait(call, response.retry_after)
            refuses_type = response.status_code == HTTPStatus.NOT_ACCEPTABLE and _ACCEPT_MARKDOWN in headers.values()
            if is_last_try or not (is_busy or refuses_type):
                yield await _with_body(response, reply, target, call)
                return
        if refuses_type:
            headers["accept"] = _ACCEPT_HTML


def _may_wait(call: Call, seconds: float) -> bool:
    return seconds <= min(MAX_RETRY_WAIT_S, call.seconds_left() / 2) and not call.holds_slots


async def _with_body(response: Response, reply: Reply, target: Target, call: Call) -> Response:
    if target.check_headers:
        target.check_headers(response)
    body = await reply.read(call.settings.fetch.max_bytes, "fetch.max_bytes", stop_at=target.max_bytes)
    is_personal = bool(target.headers or target.url.userinfo) or call.is_personal
    return replace(response, body=body, is_personal=is_personal, is_incomplete=len(body) == target.max_bytes)
