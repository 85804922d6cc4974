"""What a page in the browser looks like."""

import base64
import struct

from playwright.async_api import FloatRect, Page

from portside.api.entries import Image
from portside.convert.images import JPEG_QUALITY, MAX_PNG_BYTES

_PNG_SIZE = struct.Struct("!16xII")


async def screenshot(page: Page, clip: FloatRect | None = None) -> Image:
    """The viewport, or a part of it. The caller keeps the viewport within `MAX_SIDE`, and the time within its own."""
    data, kind = await page.screenshot(clip=clip, scale="css", timeout=0), "png"
    width, height = _PNG_SIZE.unpack_from(data)
    if len(data) > MAX_PNG_BYTES:
        data, kind = await page.screenshot(clip=clip, scale="css", timeout=0, type="jpeg", quality=JPEG_QUALITY), "jpeg"
    return Image(mime_type=f"image/{kind}", data=base64.b64encode(data).decode(), width=width, height=height)
