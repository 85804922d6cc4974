"""The browser backend: the page as it stands once its scripts have run."""

import asyncio
import time
from dataclasses import replace
from typing import Literal

from portside.api.errors import InvalidUrlError
from portside.browser.navigation import too_large
from portside.browser.network_activity import POLL_S
from portside.browser.tab import Tab, script
from portside.browser.visit import Visit, visit
from portside.browser.wait import content_of, load_state, settle
from portside.call.call import Call, Target
from portside.net.response import Response
from portside.net.urls import parse_url, shown

MAX_SCROLLING_S = 4
_ENDLESS = "The page was still loading more with each scroll, so its list goes on. To get the rest, try fetch_data."
_VIRTUAL = "The page holds only the rows that are in view, so its list goes on. To get the rest, try fetch_data."


async def render(call: Call, target: Target) -> Response | None:
    """None if the site called a file HTML, so that parsing has corrupted it."""

    async def read(current: Visit) -> Response | None:
        warning = await current.load(target.wait_for)
        if not (warning or call.in_place):
            warning = await _scroll_for_more(current.tab)
        response, is_file = await serialise(current, "source" if target.format == "raw" else "text", warning)
        return None if is_file else response

    return await visit(call, target.url, read)


async def serialise(
    current: Visit, purpose: Literal["source", "text", "data"], warning: str | None
) -> tuple[Response, bool]:
    """The DOM as a response, and whether it is really a file. `warning` is that of a wait that timed out."""
    tab, max_bytes = current.tab, current.call.settings.fetch.max_bytes
    options = {
        "maxChars": max_bytes,
        "asSeen": purpose != "source",
        # The converter takes a short page with scripts for a shell, which a page that has rendered something is not.
        "keepScripts": purpose != "text" or (await content_of(tab)).kind == "blank",
        "lostStyleSheet": tab.activity.lost_style_sheet,
    }
    dom = await tab.evaluate(script("serialise"), options)
    if dom is None or len(body := dom["html"].encode(errors="replace")) > max_bytes:
        raise too_large(max_bytes)
    response = tab.navigation.response
    if not response or dom["url"].startswith("chrome-error:"):
        raise tab.navigation.error_for("it showed an error page")
    try:
        url = shown(parse_url(dom["url"]))
    except InvalidUrlError:
        url = response.url
        warning = "The page's script sent the browser away to a page that has no URL. Try the direct backend."
    response = replace(response, url=url, body=body, is_rendered=True, is_incomplete=bool(warning))
    return response.with_warnings(*filter(None, [warning]), *current.take_warnings()), dom["isFile"]


async def _scroll_for_more(tab: Tab) -> str | None:
    """Scrolls for as long as that brings more text. Returns a warning if the page may still have more."""
    if not (await load_state(tab)).watches_scroll:
        return None
    letters, began = (await content_of(tab)).letters, time.monotonic()
    while time.monotonic() - began < MAX_SCROLLING_S and not tab.is_out_of_time:
        before, requests, was_due = letters, tab.activity.started, (await load_state(tab)).timer_due
        if not await tab.evaluate(script("scroll_to_end")):
            return None
        await asyncio.sleep(POLL_S)
        letters = (await content_of(tab)).letters
        if letters > before or tab.activity.started > requests or (await load_state(tab)).timer_due > was_due:
            tab.activity.note_growth()
            if warning := await settle(tab, awaits_timers=True):
                return warning
            letters = (await content_of(tab)).letters
        if await tab.evaluate(script("rewind")):
            return _VIRTUAL
        if letters <= before:
            return None
    return _ENDLESS
