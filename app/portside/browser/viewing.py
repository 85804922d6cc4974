"""A part of a web page as an image, with its pictures loaded."""

import asyncio
import base64
import time
from dataclasses import dataclass, replace

from playwright.async_api import FloatRect, Request

from portside.browser.navigation import Response
from portside.browser.screenshot import screenshot
from portside.browser.tab import Tab, visit
from portside.browser.wait import settle
from portside.call.call import Call, Target
from portside.convert.images import MAX_SIDE
from portside.convert.images.image_set import ImageSet, vertical_slice

SECONDS_FOR_PICTURES = 5
_POLL_S = 0.05
# As a picture, an SVG file runs no script and loads nothing.
_DRAWING = '<body style="margin:0"><img style="width:100vw;height:100vh;object-fit:contain;display:block" src="{}">'


@dataclass(frozen=True)
class Place:
    """What scripts/scroll_to.js sees."""

    top: int
    width: int
    height: int
    title: str


async def view_page(call: Call, target: Target, offset: int) -> tuple[Response, ImageSet | None]:
    """The page's response and its look. If the URL turns out to be a file, the response holds that instead."""

    async def read(tab: Tab) -> tuple[Response, ImageSet]:
        loading = _pictures_under_way(tab)
        await tab.open(target.url, target.wait_for)
        unfinished = await settle(tab, target.wait_for)
        place = await _scroll_to(tab, 0)
        width, height = min(place.width, MAX_SIDE), min(place.height, MAX_SIDE)
        await tab.page.set_viewport_size({"width": width, "height": height})
        place, late = await _arrive_at(tab, offset, loading)
        view = vertical_slice(offset, min(place.top + height, place.height), place.height)
        # At its end a page cannot be scrolled as far as was asked.
        skipped = max(offset - place.top, 0) % height
        view.images = [await screenshot(tab.page, FloatRect(x=0, y=skipped, width=width, height=height - skipped))]
        wider = f"The page is {place.width:,} pixels wide, and only its left {width:,} are shown."
        view.warnings = [*filter(None, (unfinished, late, wider if place.width > width else None)), *tab.warnings()]
        if not tab.navigation.response:
            raise tab.navigation.error_for("it showed an error page")
        return tab.navigation.response, replace(view, title=place.title or None)

    found = await visit(call, target.url, read, pictures=True)
    return (found, None) if isinstance(found, Response) else found


async def view_drawing(call: Call, target: Target, svg: bytes) -> ImageSet | None:
    """None if the browser cannot draw it."""

    async def read(tab: Tab) -> ImageSet | None:
        await tab.page.set_content(_DRAWING.format(f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"))
        is_drawn = await tab.page.evaluate("document.images[0].decode().then(() => true, () => false)")
        return ImageSet("a drawing", [await screenshot(tab.page)]) if is_drawn else None

    found = await visit(call, target.url, read, pictures=True)
    return found if isinstance(found, ImageSet) else None


def _pictures_under_way(tab: Tab) -> set[Request]:
    """A set that is kept up to date."""
    loading: set[Request] = set()
    tab.page.on("request", lambda request: loading.add(request) if request.resource_type in ("image", "font") else None)
    tab.page.on("requestfinished", lambda request: loading.discard(request))
    tab.page.on("requestfailed", lambda request: loading.discard(request))
    return loading


async def _arrive_at(tab: Tab, offset: int, loading: set[Request]) -> tuple[Place, str | None]:
    """Scrolling loads more, which may make the page longer. Returns a warning too, if pictures were late."""
    patience_ends = min(time.monotonic() + SECONDS_FOR_PICTURES, tab.patience_ends)
    before, place = None, await _scroll_to(tab, offset)
    while not before or (place.top != before.top and not tab.is_out_of_time):
        await settle(tab)
        while loading and time.monotonic() < patience_ends:
            await asyncio.sleep(_POLL_S)
        before, place = place, await _scroll_to(tab, offset)
    return place, "Some of the page's pictures or fonts had not loaded in time." if loading else None


async def _scroll_to(tab: Tab, offset: int) -> Place:
    return Place(**await tab.run("scroll_to", offset))
