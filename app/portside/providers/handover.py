"""The guard around a page that a provider fetches. Only its first and its final URL can be checked."""

from collections.abc import Awaitable, Callable
from dataclasses import replace

from httpx2 import URL

from portside.api.errors import BlockedAddressError, BlockedRedirectError, InvalidUrlError, NotAllowedError
from portside.call.call import Call, Target
from portside.document.model import Document
from portside.net.client import check_redirect
from portside.net.guard import Guard
from portside.net.urls import host_of, literal_address, origin_of, parse_url, shown
from portside.providers.endpoint import Endpoint
from portside.providers.pages import Order

_INTERNAL_SUFFIXES = (".local", ".internal", ".lan", ".corp", ".home", ".home.arpa", ".intranet", ".localdomain")


Scrape = Callable[[Call, Endpoint, Order], Awaitable[Document]]


async def hand_over(call: Call, page: Target, endpoint: Endpoint, scrape: Scrape) -> Document:
    """What `scrape` makes of the page's URL, if the guard admits both that and the document's final URL."""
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
    document = await scrape(call, endpoint, Order(str(target), page.format, page.scope, *limit))
    document = replace(document, final_url=shown(await _final_url(call, target, document.final_url, guard)))
    if page.url.userinfo:
        return document.with_warnings(
            f"The URL's user name and password were not handed to {endpoint.name}. To log in, use the direct backend."
        )
    return document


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
