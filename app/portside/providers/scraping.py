"""The guard around a page that a provider fetches. Only its first and its final URL can be checked."""

from collections.abc import Awaitable, Callable
from dataclasses import replace

from httpx2 import URL

from portside.api.errors import BlockedAddressError, BlockedRedirectError, InvalidUrlError, NotAllowedError
from portside.call.call import Call, Target
from portside.net.client import check_redirect
from portside.net.guard import Guard
from portside.net.response import Response
from portside.net.urls import host_of, literal_address, origin_of, parse_url, shown
from portside.providers.endpoint import Endpoint
from portside.providers.replies import ScrapeRequest

_INTERNAL_SUFFIXES = (".local", ".internal", ".lan", ".corp", ".home", ".home.arpa", ".intranet", ".localdomain")


Scrape = Callable[[Call, Endpoint, ScrapeRequest], Awaitable[Response]]


async def guarded_scrape(call: Call, page: Target, endpoint: Endpoint, scrape: Scrape) -> Response:
    """What `scrape` makes of the page's URL, if the guard admits both that and the final URL."""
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
