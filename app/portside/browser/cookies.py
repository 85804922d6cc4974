"""A session's cookies, for requests that are made without its browser."""

from contextlib import suppress
from typing import Any

import httpx2
from playwright.async_api import BrowserContext, Error

from portside.browser.launch import crashed
from portside.browser.policy import BothGuards, RequestPolicy
from portside.net.client import Send
from portside.net.guard import Guard


def send_as_session(context: BrowserContext, policy: RequestPolicy, send: Send) -> Send:
    """`send`, with the session's cookies and under its policy too."""
    hops: list[httpx2.URL] = []

    async def send_hop(request: httpx2.Request, guard: Guard) -> httpx2.Response:
        if hops:
            policy.check_redirect(hops[-1], request.url, len(hops))
        hops.append(request.url)
        try:
            if cookies := await cookie_header(context, request):
                request.headers["Cookie"] = cookies
            response = await send(request, BothGuards.of(policy.first_guard, guard))
            await keep_cookies(context, request, response)
        except Error:
            raise crashed() from None
        return response

    return send_hop


async def cookie_header(context: BrowserContext, request: httpx2.Request) -> str:
    """The session's cookies for this hop, and those of the request's own that have other names."""
    host = request.url.raw_host.decode()
    # Playwright would also give a cookie that is for one host alone to that host's subdomains.
    found = [
        each for each in await context.cookies(str(request.url)) if each["domain"][0] == "." or each["domain"] == host
    ]
    found.sort(key=lambda cookie: -len(cookie["path"]))
    names = {cookie["name"] for cookie in found}
    own = [
        pair for pair in request.headers.get("cookie", "").split("; ") if pair and pair.partition("=")[0] not in names
    ]
    return "; ".join([*(f"{cookie['name']}={cookie['value']}" for cookie in found), *own])


async def keep_cookies(context: BrowserContext, request: httpx2.Request, response: httpx2.Response) -> None:
    """A site that renews its cookie with each answer would otherwise sign the browser out."""
    jar = httpx2.Cookies()
    jar.extract_cookies(httpx2.Response(200, headers=response.headers.raw, request=request))
    for cookie in jar.jar:
        kept: Any = {
            "name": cookie.name,
            "value": cookie.value or "",
            "domain": cookie.domain if cookie.domain_specified else request.url.raw_host.decode(),
            "path": cookie.path,
            "expires": cookie.expires or -1,
            "secure": cookie.secure,
            "httpOnly": any(map(cookie.has_nonstandard_attr, ("HttpOnly", "httponly"))),
        }
        with suppress(Error):
            await context.add_cookies([kept])
