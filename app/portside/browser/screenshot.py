"""A part of a web page, or an SVG file, as an image."""

import base64
import time
from dataclasses import replace
from typing import NamedTuple

from playwright.async_api import FloatRect

from portside.browser.tab import Tab, script
from portside.browser.visit import Visit, visit
from portside.browser.wait import settle
from portside.call.call import Call, Target
from portside.convert.images import MAX_SIDE
from portside.convert.images.image_set import ImageSet, vertical_slice
from portside.net.response import Response

SECONDS_FOR_IMAGES = 5
# As an image, an SVG file runs no script and loads nothing.
_SVG_PAGE = '<body style="margin:0"><img style="width:100vw;height:100vh;object-fit:contain;display:block" src="{}">'


class ScrollPosition(NamedTuple):
    top: int
    width: int
    height: int
    title: str


async def screenshot_page(call: Call, target: Target, offset: int) -> tuple[Response, ImageSet | None]:
    """If the URL turns out to be a file, the response holds it, and there is no image."""

    async def read(current: Visit) -> tuple[Response, ImageSet]:
        tab, warning = current.tab, await current.load(target.wait_for)
        page = await _scroll_to(tab, 0)
        width, height = min(page.width, MAX_SIDE), min(page.height, MAX_SIDE)
        await tab.page.set_viewport_size({"width": width, "height": height})
        page, late = await _scroll_and_load(tab, offset)
        shown = vertical_slice(offset, min(page.top + height, page.height), page.height)
        # At its end a page cannot be scrolled as far as was asked.
        skipped = max(offset - page.top, 0) % height
        shown.images = [await tab.screenshot(FloatRect(x=0, y=skipped, width=width, height=height - skipped))]
        wider = f"The page is {page.width:,} pixels wide, and only its left {width:,} are shown."
        shown.warnings = [*filter(None, (warning, late, wider if page.width > width else None))]
        shown.warnings += current.take_warnings()
        if not tab.navigation.response:
            raise tab.navigation.error_for("it showed an error page")
        # The markup tells a login's sign-in page from the page.
        body = (await tab.page.content()).encode(errors="replace") if current.session.logins.touched else b""
        return replace(tab.navigation.response, body=body, is_rendered=True), replace(shown, title=page.title or None)

    found = await visit(call, target.url, read, images=True)
    return (found, None) if isinstance(found, Response) else found


async def screenshot_svg(call: Call, target: Target, svg: bytes) -> ImageSet | None:
    """None if the browser cannot draw it."""

    async def read(current: Visit) -> ImageSet | None:
        page = current.tab.page
        await page.set_content(_SVG_PAGE.format(f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"))
        is_drawn = await page.evaluate("document.images[0].decode().then(() => true, () => false)")
        return ImageSet("a drawing", [await current.tab.screenshot()]) if is_drawn else None

    found = await visit(replace(call, in_place=False), target.url, read, images=True)
    return found if isinstance(found, ImageSet) else None


async def _scroll_and_load(tab: Tab, offset: int) -> tuple[ScrollPosition, str | None]:
    """Scrolling loads more, which may make the page longer. Returns a warning too, if images were late."""
    until = min(time.monotonic() + SECONDS_FOR_IMAGES, tab.deadline)
    before, position, is_loaded = None, await _scroll_to(tab, offset), True
    while not before or (position.top != before.top and not tab.is_out_of_time):
        await settle(tab)
        is_loaded = await tab.activity.wait_for_images(until)
        before, position = position, await _scroll_to(tab, offset)
    return position, None if is_loaded else "Some of the page's pictures or fonts had not loaded in time."


async def _scroll_to(tab: Tab, offset: int) -> ScrollPosition:
    return ScrollPosition(**await tab.evaluate(script("scroll_to"), offset))
