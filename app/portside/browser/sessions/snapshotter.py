"""Takes snapshots of a session's pages, frame by frame, and finds the element behind a control's number."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from playwright.async_api import ElementHandle, Error, Frame, JSHandle, Page
from pydantic import TypeAdapter, ValidationError

from portside.api.errors import NotFoundError, UnreadableDocumentError
from portside.browser.sessions.snapshot import Control, FrameSnapshot, Line, PageSnapshot
from portside.browser.tab import EVALUATE_PAUSE_S, EVALUATE_TRIES, script
from portside.logins.masking import Masker

MAX_FRAMES = 30
_SECONDS_A_FRAME = 3
_FRAME_SNAPSHOT = TypeAdapter(dict[str, FrameSnapshot])


class Snapshotter:
    def __init__(self) -> None:
        # For each frame, the object that scripts/snapshot.js made in it.
        self.readers: dict[Frame, JSHandle] = {}
        # For each control of the last snapshot, its frame.
        self.frame_of: dict[int, Frame] = {}
        # No number is given twice, so a stale one cannot hit a control of another page.
        self._next_number = 1
        self._validation_message = ""

    async def take(self, page: Page, masker: Callable[[], Awaitable[Masker]]) -> PageSnapshot:
        """The logins' secrets are masked at once, so that no label, query or slice can spell one out."""
        for _ in range(EVALUATE_TRIES):
            self.frame_of, self._validation_message = {}, ""
            try:
                main = await self._read(page.main_frame, set())
            except Error:
                await asyncio.sleep(EVALUATE_PAUSE_S)
                continue
            document = self.readers[page.main_frame]
            self.readers = {frame: reader for frame, reader in self.readers.items() if not frame.is_detached()}
            url, title, lines = (await masker()).mask((page.url, main.title, main.lines))
            return PageSnapshot(
                document, url, title, lines, main.is_modal, lines != main.lines, self._validation_message
            )
        raise UnreadableDocumentError("The page cannot be read. Go back, or give another url.")

    async def element(self, number: int, part: str = "target") -> ElementHandle:
        """What to click for a control, or with "element" the control itself."""
        reader = self.readers[self.frame_of[number]]
        found = await reader.evaluate_handle("(reader, [at, part]) => reader.shown.get(at)?.[part]", [number, part])
        if element := found.as_element():
            return element
        raise NotFoundError(f"Control {number} is no longer on the page. Use a number from the view, or a label.")

    async def control_of(self, element: ElementHandle, snapshot: PageSnapshot) -> Control | None:
        frame = await element.owner_frame()
        if frame not in self.readers:
            return None
        number_of = "(reader, element) => [...reader.shown].find(([, each]) => each.element === element)?.[0]"
        number = await self.readers[frame].evaluate(number_of, element)
        return next((control for control in snapshot.controls if control.number == number), None)

    async def _read(self, frame: Frame, seen: set[Frame]) -> FrameSnapshot:
        try:
            snapshot = _FRAME_SNAPSHOT.validate_json(await self._run_reader(frame))["reading"]
        except (ValidationError, KeyError):
            raise UnreadableDocumentError("The page's scripts keep it from being read. Use fetch.") from None
        seen.add(frame)
        self._next_number = max(self._next_number, snapshot.next_number)
        self.frame_of |= {control.number: frame for line in snapshot.lines for control in line.controls}
        self._validation_message = self._validation_message or snapshot.validation_message
        lines: list[Line] = []
        for line in snapshot.lines:
            inner = [line] if line.frame is None else await self._read_child(frame, line.frame, seen)
            lines += (each._replace(dialog=each.dialog or line.dialog) for each in inner)
        if snapshot.is_cut:
            lines.append(Line(["(The page is too large, and the rest is missing. Use fetch with the session.)"]))
        return snapshot._replace(lines=lines)

    async def _read_child(self, frame: Frame, index: int, seen: set[Frame]) -> list[Line]:
        with suppress(Error, TimeoutError, UnreadableDocumentError):
            async with asyncio.timeout(_SECONDS_A_FRAME):
                handle = await self.readers[frame].evaluate_handle("(reader, at) => reader.frames[at]", index)
                element = handle.as_element()
                child = await element.content_frame() if element else None
                await handle.dispose()
                if child and len(seen) < MAX_FRAMES and not child.url.startswith("chrome-error:"):
                    return (await self._read(child, seen)).lines
        return [Line(["(A frame here could not be read.)"])]

    async def _run_reader(self, frame: Frame) -> Any:
        """A reader dies with its document, and the next document gets a new one."""
        read = "(reader, firstFree) => reader.read(firstFree)"
        if frame in self.readers:
            try:
                return await self.readers[frame].evaluate(read, self._next_number)
            except Error:
                del self.readers[frame]
        self.readers[frame] = await frame.evaluate_handle(script("snapshot"))
        return await self.readers[frame].evaluate(read, self._next_number)
