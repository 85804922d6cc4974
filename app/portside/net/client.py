"""One request and its redirects, followed as browsers follow them, with every hop checked."""

import base64
import string
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from urllib.parse import quote

import httpx2
from httpx2 import URL

from portside.api.errors import BlockedAddressError, BlockedRedirectError, InvalidUrlError, NotAllowedError
from portside.net.cache_policy import CachePolicy, policy_of
from portside.net.cookies import CookieJar
from portside.net.guard import Guard
from portside.net.network import Network
from portside.net.reply import Reply
from portside.net.urls import origin_of, parse_url, same_site, shown
from portside.settings.model import NetworkSettings

# Sends one hop, as `Network.send` does.
Send = Callable[[httpx2.Request, Guard], Awaitable[httpx2.Response]]

SAFE_METHODS = ("GET", "HEAD", "OPTIONS")
_REDIRECTS = (301, 302, 303, 307, 308)


@dataclass(frozen=True)
class Request:
    url: URL
    method: str = "GET"
    headers: Mapping[str, str] = field(default_factory=dict)
    body: bytes | None = None
    follow_redirects: bool = True
    # Headers for one URL alone, at whichever hop it comes.
    headers_by_url: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    cookies: CookieJar = field(default_factory=CookieJar)


@asynccontextmanager
async def open_url(
    network: Network, settings: NetworkSettings, request: Request, guard: Guard, send: Send | None = None
) -> AsyncIterator[Reply]:
    """The last hop's reply."""
    send = send or network.send
    request = _with_default_headers(request, settings)
    redirects, policy = 0, CachePolicy()
    response = await send(_to_httpx(request), guard)
    while request.follow_redirects and response.status_code in _REDIRECTS and "location" in response.headers:
        await response.aclose()
        redirects += 1
        # Latin-1 carries any bytes through unchanged.
        response.headers.encoding = "latin-1"
        request.cookies.extract(response)
        policy = policy.combined(policy_of(response.headers, time.time()))
        request = _redirected(request, response)
        check_redirect(response.request.url, request.url, redirects, settings)
        try:
            response = await send(_to_httpx(request), guard)
        except (BlockedAddressError, NotAllowedError) as error:
            raise type(error)(f"The page redirects to {shown(request.url)}. {error}") from None
    reply = Reply(response, redirects, network.body_memory)
    reply.path_policy = policy
    request.cookies.extract(response)
    try:
        yield reply
    finally:
        await reply.aclose()


def check_redirect(source: URL, target: URL, count: int, settings: NetworkSettings) -> None:
    """The rules for the `count`th hop of a main document."""
    if count > settings.max_redirects:
        reason = f"it is past the limit of {settings.max_redirects}. Ask for that URL, or raise network.max_redirects"
    elif settings.protocol_lock and (source.scheme, target.scheme) == ("https", "http"):
        reason = "it goes from https to http. Ask for that URL, or turn off network.protocol_lock"
    elif settings.redirect_protection and not same_site(source, target):
        reason = "it leaves the site. Ask for that URL, or turn off network.redirect_protection"
    else:
        return
    raise BlockedRedirectError(f"Refused the redirect to {shown(target)} because {reason}.")


def _with_default_headers(request: Request, settings: NetworkSettings) -> Request:
    headers = {
        "user-agent": settings.user_agent,
        "accept": "*/*",
        "accept-encoding": "gzip, deflate, br, zstd",
    }
    if request.url.userinfo:
        credentials = f"{request.url.username}:{request.url.password}".encode()
        headers["authorization"] = f"Basic {base64.b64encode(credentials).decode()}"
    return replace(request, headers=headers | {name.lower(): value for name, value in request.headers.items()})


def _to_httpx(request: Request) -> httpx2.Request:
    fields = {**request.headers, **request.headers_by_url.get(shown(request.url), {})}
    # Some firewalls take lower-case names over HTTP/1.1 as the mark of a bot.
    headers = [(name.title().encode(), value.encode(errors="surrogateescape")) for name, value in fields.items()]
    hop = httpx2.Request(request.method, request.url, headers=headers, content=request.body)
    request.cookies.apply(hop)
    return hop


def _location(response: httpx2.Response) -> str:
    """Bytes that are not UTF-8 go back as they came, percent-encoded."""
    raw = response.headers.get_list("location")[0].encode("latin-1")
    try:
        return raw.decode()
    except UnicodeDecodeError:
        return quote(raw, safe=string.punctuation)


def _redirected(request: Request, response: httpx2.Response) -> Request:
    location = _location(response)
    try:
        url = parse_url(location, request.url)
    except InvalidUrlError:
        raise BlockedRedirectError(
            f"Refused the redirect to {location[:200]!r} because it is not an http or https URL. Use another source."
        ) from None
    headers = request.headers
    if origin_of(url) != origin_of(request.url):
        headers = {name: value for name, value in headers.items() if _may_cross_origins(name)}
    status = response.status_code
    if (status == 303 and request.method != "HEAD") or (status in (301, 302) and request.method == "POST"):
        headers = {name: value for name, value in headers.items() if not name.startswith("content-")}
        return replace(request, url=url, method="GET", headers=headers, body=None)
    return replace(request, url=url, headers=headers)


def _may_cross_origins(name: str) -> bool:
    return name.startswith("accept") or name in ("content-type", "range", "user-agent")
