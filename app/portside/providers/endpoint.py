"""A request to a provider, its failures, and the guard around the page that it fetches."""

import json
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field, replace

from httpx2 import URL

from portside.api.errors import (
    BlockedAddressError,
    BlockedRedirectError,
    InvalidUrlError,
    NotAllowedError,
    PortsideError,
    ProviderAuthError,
    ProviderError,
    ProviderQuotaError,
    RateLimitedError,
    TimedOutError,
    UnreachableError,
)
from portside.call.call import Call, Target
from portside.net.client import Request, check_redirect
from portside.net.guard import Guard
from portside.net.response import Response, parse_retry_after
from portside.net.urls import host_of, literal_address, origin_of, parse_url, shown
from portside.providers.replies import MAX_MESSAGE_CHARS, ScrapeRequest, cause_in
from portside.settings import Settings
from portside.settings.secrets import scrub

_INTERNAL_SUFFIXES = (".local", ".internal", ".lan", ".corp", ".home", ".home.arpa", ".intranet", ".localdomain")


@dataclass(frozen=True, kw_only=True)
class Endpoint:
    name: str
    base_url: str = field(repr=False)
    url_setting: str
    credentials: Mapping[str, str] = field(repr=False)
    # The next step after a refused key.
    key_advice: str
    max_chars: int
    # Known to be on the public internet, with no need for a look-up.
    is_cloud: bool = False

    @property
    def section(self) -> str:
        return self.url_setting.partition(".")[0]

    @property
    def url(self) -> URL:
        return parse_url(self.base_url)

    async def is_private(self, call: Call) -> bool:
        return not self.is_cloud and await call.network.check(self.url, call.network.endpoint_guard(self.url))

    async def send(self, call: Call, path: str, payload: Mapping[str, object] | None = None) -> Response:
        """For a request whose reply is small."""
        async with self.open(call, path, payload) as response:
            return response

    @asynccontextmanager
    async def open(self, call: Call, path: str, payload: Mapping[str, object] | None) -> AsyncIterator[Response]:
        """Posts the payload, or without one sends a GET. It never retries, since a request may cost credits.

        A large body counts against the bound on memory until the block is left.
        """
        call.progress(f"Asking {self.name}")
        headers = {"accept": "application/json", "content-type": "application/json", **self.credentials}
        method, body = ("GET", None) if payload is None else ("POST", json.dumps(payload).encode())
        # A redirect would take the target's URL to a host that no setting names.
        request = Request(parse_url(self.base_url + path), method, headers, body, follow_redirects=False)
        async with AsyncExitStack() as stack:
            try:
                reply = await stack.enter_async_context(call.open(request, call.network.endpoint_guard(self.url)))
                body = await reply.read(call.settings.fetch.max_bytes, "fetch.max_bytes")
            except UnreachableError as error:
                raise UnreachableError(f"{self.name} did not answer at {self.url_setting}. {error}") from None
            yield reply.response(body)

    async def failure(
        self, call: Call, response: Response, advice: str = "Try again, or try another way."
    ) -> PortsideError:
        """The error for a response that is no answer. `advice` is for a status that has none of its own."""
        status = response.status_code
        cause = quoted(await call.workers.run(cause_in, response.body), call.settings)
        detail = f"HTTP {status}: {cause}" if cause else f"HTTP {status}"
        if status in (401, 403):
            return ProviderAuthError(f"{self.name} refused the request ({detail}). {self.key_advice}")
        if status == 402:
            return ProviderQuotaError(f"{self.name} asks for payment ({detail}). Check the account's balance.")
        if status == 429:
            wait = response.headers.get("retry-after", "")[:50]
            when = f"in {wait} s" if wait.isdecimal() else "later"
            return RateLimitedError(
                f"{self.name} is limiting our requests ({detail}). Try again {when}.", parse_retry_after(wait)
            )
        if status in (408, 504):
            return TimedOutError(f"{self.name} ran out of time ({detail}). Try again, or try another way.")
        if status < 400 or status in (404, 405):
            advice = f"Check that {self.url_setting} is the base URL of its API, with the right scheme."
        return ProviderError(f"{self.name} failed ({detail}). {advice}")


def quoted(cause: str, settings: Settings) -> str:
    """A service's words for one of our errors. Secrets are hidden before the cut, which could halve one."""
    text = " ".join(scrub(cause, settings).split()).rstrip(".")
    return text if len(text) <= MAX_MESSAGE_CHARS else f"{text[:MAX_MESSAGE_CHARS]}…"


Scrape = Callable[[Call, Endpoint, ScrapeRequest], Awaitable[Response]]


async def guarded_scrape(call: Call, page: Target, endpoint: Endpoint, scrape: Scrape) -> Response:
    """What `scrape` makes of the page's URL, if the guard admits that and the final URL. No hop between can be seen."""
    target = page.url.copy_with(userinfo=b"") if page.url.userinfo else page.url
    guard = await call.guard_for(target)
    is_private = await call.network.check(target, guard) or _has_internal_name(target)
    if is_private and not await endpoint.is_private(call):
        raise BlockedAddressError(
            f"Refused to hand {host_of(target)} to {endpoint.name}: the host is private, and {endpoint.url_setting} "
            "is not. Use the direct or the browser backend."
        )
    limit = min(
        (endpoint.max_chars, f"{endpoint.section}.max_chars"), (call.settings.fetch.max_chars, "fetch.max_chars")
    )
    response = await scrape(call, endpoint, ScrapeRequest(str(target), page.format, page.scope, *limit))
    url = shown(await _final_url(call, target, response.url, guard))
    document = response.document and response.document.with_metadata(url=url, content_type=response.content_type)
    response = replace(response, url=url, document=document, engine=endpoint.section)
    if page.url.userinfo:
        return response.with_warnings(
            f"The URL's user name and password were not handed to {endpoint.name}. To log in, use the direct backend."
        )
    return response


def _has_internal_name(url: URL) -> bool:
    """Such a name is private even where it does not resolve, as on a network that has only a proxy."""
    host = host_of(url)
    return not literal_address(host) and ("." not in host or host.endswith(_INTERNAL_SUFFIXES))


async def _final_url(call: Call, target: URL, reported: str, guard: Guard) -> URL:
    try:
        final = parse_url(reported, target)
    except InvalidUrlError as error:
        raise BlockedRedirectError(f"Refused the page's redirect. {error}") from None
    if (origin_of(final), final.raw_path) != (origin_of(target), target.raw_path):
        check_redirect(target, final, 1, call.settings.network)
        try:
            await call.network.check(final, guard)
        except (BlockedAddressError, NotAllowedError) as error:
            raise type(error)(f"The page redirects to {shown(final)}. {error}") from None
    return final
