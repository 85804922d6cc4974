"""A session's cookies, for requests that are made without its browser."""

import httpx2
from playwright.async_api import Error

from portside.browser import storage_state
from portside.browser.launch import crashed
from portside.browser.policy import BothGuards
from portside.browser.session import BrowserSession
from portside.net import cookies
from portside.net.client import Send
from portside.net.guard import Guard


def send_as_session(session: BrowserSession, send: Send) -> Send:
    """`send`, with the session's cookies and under its policy too."""
    hops: list[httpx2.URL] = []

    async def send_hop(request: httpx2.Request, guard: Guard) -> httpx2.Response:
        if hops:
            session.policy.check_redirect(hops[-1], request.url, len(hops))
        hops.append(request.url)
        try:
            await session.logins.load(request.url)
            cookies.add_to_request(request, await storage_state.read_cookies(session.context))
            response = await send(request, BothGuards.of(session.policy.first_guard, guard))
            # A site that renews its cookie with each answer would otherwise sign the browser out.
            if renewed := cookies.set_by(response, request.url):
                await storage_state.write_cookies(session.context, renewed)
                await session.logins.sync([])
        except Error:
            raise crashed() from None
        return response

    return send_hop
