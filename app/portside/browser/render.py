"""The browser backend: the page as it stands once its scripts have run, through the usual converter."""

from dataclasses import dataclass, replace
from typing import Literal

from portside.api.errors import InvalidUrlError
from portside.browser.navigation import Response, too_large
from portside.browser.tab import Tab, visit
from portside.browser.wait import scroll_for_more, settle
from portside.call.call import Call, Target
from portside.document.model import Document
from portside.net.client import Request
from portside.net.headers import described
from portside.net.urls import parse_url, shown

RENDERED_TYPE = "text/html; charset=utf-8"


@dataclass(frozen=True)
class Rendered:
    # Its body is the serialised DOM, in UTF-8.
    response: Response
    warnings: list[str]
    # The site called it HTML, but it is a file, which parsing has spoilt.
    is_mislabelled: bool


async def render_page(call: Call, page: Target) -> Document:
    async def read(tab: Tab) -> Rendered:
        await tab.open(page.url, page.wait_for)
        unfinished = await settle(tab, page.wait_for) or await scroll_for_more(tab)
        return await snapshot(tab, "source" if page.format == "raw" else "text", unfinished)

    found = await visit(call, page.url, read)
    if isinstance(found, Rendered) and found.is_mislabelled:
        found = await _download(call, page, found.response.url)
    if isinstance(found, Rendered):
        response, content_type, warnings = found.response, RENDERED_TYPE, found.warnings
    else:
        response, content_type, warnings = found, found.content_type, found.warnings
    document = await call.convert(page, response.body, content_type, response.url, response.status_code)
    no_store = document.no_store or response.no_store
    document = replace(document, content_type=response.content_type, no_store=no_store)
    return described(document, response.headers).with_warnings(*warnings)


async def snapshot(tab: Tab, purpose: Literal["source", "text", "data"], unfinished: str | None) -> Rendered:
    """`unfinished` is the warning of a wait that was in vain. Such a page must not answer a later call."""
    max_bytes = tab.call.settings.fetch.max_bytes
    # The converter takes a short page with scripts for a shell, which a page that has rendered something is not.
    keep_scripts = purpose != "text" or (await tab.run("look", None))["state"] == "blank"
    options = {
        "maxChars": max_bytes,
        "asSeen": purpose != "source",
        "keepScripts": keep_scripts,
        "lostStyleSheet": tab.traffic.lost_style_sheet,
    }
    dom = await tab.run("serialise", options)
    if dom is None or len(body := dom["html"].encode(errors="replace")) > max_bytes:
        raise too_large(max_bytes)
    response = tab.navigation.response
    if not response or dom["url"].startswith("chrome-error:"):
        raise tab.navigation.error_for("it showed an error page")
    try:
        url = shown(parse_url(dom["url"]))
    except InvalidUrlError:
        url = response.url
        unfinished = "The page's script sent the browser away to a page that has no URL. Try the direct backend."
    response = replace(response, url=url, body=body, no_store=response.no_store or bool(unfinished))
    return Rendered(response, [*filter(None, [unfinished]), *tab.warnings()], dom["isFile"])


async def _download(call: Call, page: Target, url: str) -> Response:
    async with call.open(Request(parse_url(url)), await call.guard_for(page.url)) as reply:
        body = await reply.read(call.settings.fetch.max_bytes, "fetch.max_bytes")
    no_store = "no-store" in reply.headers.get("cache-control", "").lower()
    return Response(shown(reply.url), reply.status_code, reply.content_type, no_store, body)
