"""One tab of a session, and the scripts that run in it."""

import asyncio
import base64
import json
import math
import re
import struct
import time
from collections import deque
from functools import cache
from importlib.resources import files
from typing import Any

from playwright.async_api import CDPSession, Dialog, Error, FloatRect, Page, Request

from portside.api.entries import Image
from portside.api.errors import UnreadableDocumentError
from portside.browser.launch import crashed
from portside.browser.navigation import Navigation
from portside.browser.network_activity import NetworkActivity, is_main_document
from portside.convert.images import JPEG_QUALITY, MAX_PNG_BYTES

MAX_REQUESTS_KEPT = 500
# A script fails while one document gives way to the next.
EVALUATE_TRIES, EVALUATE_PAUSE_S = 20, 0.05
_PNG_SIZE = struct.Struct("!16xII")


@cache
def script(name: str) -> str:
    """The source of scripts/NAME.js, one expression. In it, `include("other")` stands for another script."""
    source = (files(__package__) / "scripts" / f"{name}.js").read_text("utf-8")
    return re.sub(r'include\("(\w+)"\)', lambda found: f"({script(found[1])})", source)


class Tab:
    def __init__(
        self, page: Page, cdp: CDPSession, frame_id: str, navigation: Navigation, activity: NetworkActivity
    ) -> None:
        self.page = page
        self.cdp = cdp
        self.frame_id = frame_id
        self.navigation = navigation
        self.activity = activity
        # The `time.monotonic()` at which to stop waiting and take what is there.
        self.deadline = math.inf
        # An open confirm or prompt. The page stands still until it is answered.
        self.dialog: Dialog | None = None
        # What the current page has loaded, for a capture that begins later.
        self.finished_requests: deque[Request] = deque(maxlen=MAX_REQUESTS_KEPT)
        page.on("requestfinished", self._on_finished)
        page.on("requestfailed", self._on_failed)
        page.on("websocket", activity.watch_socket)
        page.on("worker", activity.note_channel)

    @property
    def is_out_of_time(self) -> bool:
        return time.monotonic() >= self.deadline

    async def evaluate(self, function: str, *arguments: object, main_world: bool = False) -> Any:
        """Calls a JavaScript function. In the isolated world, the default, the page cannot change what it does."""
        call = {"expression": f"({function})(...{json.dumps(arguments)})", "returnByValue": True, "awaitPromise": True}
        for _ in range(EVALUATE_TRIES):
            try:
                if not main_world:
                    where = {"frameId": self.frame_id, "worldName": "portside"}
                    call["contextId"] = (await self.cdp.send("Page.createIsolatedWorld", where))["executionContextId"]
                reply = await self.cdp.send("Runtime.evaluate", call)
            except Error:
                if self.page.is_closed():
                    raise
                await asyncio.sleep(EVALUATE_PAUSE_S)
                continue
            if "exceptionDetails" in reply and not main_world:
                raise UnreadableDocumentError("The rendered page cannot be read. Try the direct backend.")
            return reply["result"].get("value")
        raise crashed()

    async def screenshot(self, clip: FloatRect | None = None) -> Image:
        """The viewport, or a part of it. The caller keeps the viewport within `MAX_SIDE`, and sets the timeout."""
        data, kind = await self.page.screenshot(clip=clip, scale="css", timeout=0), "png"
        width, height = _PNG_SIZE.unpack_from(data)
        if len(data) > MAX_PNG_BYTES:
            kind = "jpeg"
            data = await self.page.screenshot(clip=clip, scale="css", timeout=0, type="jpeg", quality=JPEG_QUALITY)
        return Image(mime_type=f"image/{kind}", data=base64.b64encode(data).decode(), width=width, height=height)

    def _on_finished(self, request: Request) -> None:
        if request.resource_type in ("xhr", "fetch", "script"):
            self.finished_requests.append(request)

    def _on_failed(self, request: Request) -> None:
        # A navigation is aborted when another takes its place, or when we keep the current page.
        if is_main_document(request) and request.failure != "net::ERR_ABORTED":
            self.navigation.on_end(self.navigation.error_for(request.failure or ""))
