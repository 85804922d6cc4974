"""A session's cookies, for requests that are made without its browser."""

from contextlib import suppress
from typing import Any

import httpx2
from playwright.async_api import BrowserContext, Error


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
