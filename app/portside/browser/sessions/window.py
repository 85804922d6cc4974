"""One tab of a session, and the reading of its frames."""

import asyncio
from contextlib import suppress
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, Any

from playwright.async_api import CDPSession, Dialog, ElementHandle, Error, Frame, JSHandle, Page, Request
from pydantic import TypeAdapter, ValidationError

from portside.api.errors import NotFoundError, UnreadableDocumentError
from portside.browser.sessions.snapshot import Line, Reading, View
from portside.settings.secrets import without_logins

if TYPE_CHECKING:
    from portside.browser.sessions.session import Session

MAX_FRAMES = 30
MAX_REQUESTS_KEPT = 500
_SECONDS_A_FRAME = 3
_TRIES_BETWEEN_DOCUMENTS = 20
_READING = TypeAdapter(dict[str, Reading])


@cache
def script(name: str) -> str:
    return (files(__package__) / "scripts" / f"{name}.js").read_text("utf-8")


class Window:
    def __init__(self, session: "Session", page: Page, cdp: CDPSession, frame_id: str) -> None:
        self.page = page
        self.cdp = cdp
        self.frame_id = frame_id
        # A confirm or a prompt. The page stands still until it is answered.
        self.dialog: Dialog | None = None
        # What the page on show has asked for, which fetch_data may want later.
        self.requests: list[Request] = []
        # Those of the last view, and for each of its controls the frame.
        self.readers: dict[Frame, JSHandle] = {}
        self.frame_of: dict[int, Frame] = {}
        self._session = session
        page.on("requestfinished", self._on_finished)

    async def look(self) -> View:
        """The logins' secrets go at once, so that no label, query or slice can spell one out."""
        for _ in range(_TRIES_BETWEEN_DOCUMENTS):
            self.frame_of = {}
            seen: dict[Frame, JSHandle] = {}
            try:
                reading = await self._read(self.page.main_frame, seen)
            except Error:
                await asyncio.sleep(0.05)
                continue
            self.readers = {frame: reader for frame, reader in self.readers.items() if not frame.is_detached()}
            settings, document = self._session.rules.settings, seen[self.page.main_frame]
            url, title, lines = without_logins((self.page.url, reading.title, reading.lines), settings)
            return View(document, url, title, lines, reading.is_modal, had_secret=lines != reading.lines)
        raise UnreadableDocumentError("The page cannot be read. Go back, or give another url.")

    async def element(self, number: int, part: str = "target") -> ElementHandle:
        """What to click for a control, or with "element" the control itself."""
        reader = self.readers[self.frame_of[number]]
        found = await reader.evaluate_handle("(reader, [at, part]) => reader.shown.get(at)?.[part]", [number, part])
        if element := found.as_element():
            return element
        raise NotFoundError(f"Control {number} is no longer on the page. Use a number from the view, or a label.")

    async def _read(self, frame: Frame, seen: dict[Frame, JSHandle]) -> Reading:
        session = self._session
        try:
            reading = _READING.validate_json(await self._ask(frame))["reading"]
        except (ValidationError, KeyError):
            raise UnreadableDocumentError("The page's scripts keep it from being read. Use fetch.") from None
        seen[frame] = self.readers[frame]
        session.next_number = max(session.next_number, reading.next_number)
        self.frame_of |= {control.number: frame for line in reading.lines for control in line.controls}
        if reading.complaint:
            session.say(f"The form was not sent. {reading.complaint}")
        lines: list[Line] = []
        for line in reading.lines:
            inner = [line] if line.frame is None else await self._lines_within(frame, line.frame, seen)
            lines += (each._replace(dialog=each.dialog or line.dialog) for each in inner)
        lines += [
            Line(["(The page is too large, and the rest is missing. Use fetch with the session.)"])
        ] * reading.is_cut
        return reading._replace(lines=lines)

    async def _lines_within(self, frame: Frame, place: int, seen: dict[Frame, JSHandle]) -> list[Line]:
        with suppress(Error, TimeoutError, UnreadableDocumentError):
            async with asyncio.timeout(_SECONDS_A_FRAME):
                handle = await self.readers[frame].evaluate_handle("(reader, at) => reader.frames[at]", place)
                element = handle.as_element()
                inner = await element.content_frame() if element else None
                await handle.dispose()
                if inner and len(seen) < MAX_FRAMES and not inner.url.startswith("chrome-error:"):
                    return (await self._read(inner, seen)).lines
        return [Line(["(A frame here could not be read.)"])]

    async def _ask(self, frame: Frame) -> Any:
        """A reader dies with its document, and the next document gets a new one."""
        read = "(reader, firstFree) => reader.read(firstFree)"
        if frame in self.readers:
            try:
                return await self.readers[frame].evaluate(read, self._session.next_number)
            except Error:
                del self.readers[frame]
        source = f"({script('reader')})({script('seeing')}, {script('naming')})"
        self.readers[frame] = await frame.evaluate_handle(source)
        return await self.readers[frame].evaluate(read, self._session.next_number)

    def _on_finished(self, request: Request) -> None:
        if request.resource_type in ("xhr", "fetch", "script"):
            self.requests = [*self.requests[1 - MAX_REQUESTS_KEPT :], request]
