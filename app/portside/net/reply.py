"""A response whose body is read under a limit on decoded bytes."""

import asyncio
from collections.abc import AsyncIterator

import httpx2

from portside.errors import TooLargeError, UnreachableError
from portside.net.urls import shown

LARGE_BODY = 2 * 1024 * 1024


class Reply:
    def __init__(self, response: httpx2.Response, redirects: int, large_bodies: asyncio.Semaphore) -> None:
        self.url = response.request.url
        self.status_code = response.status_code
        self.reason = response.reason_phrase
        self.headers = response.headers
        self.content_type = response.headers.get("content-type", "")
        self.redirects = redirects
        self._response = response
        self._large_bodies = large_bodies
        self._is_large = False

    @property
    def declared_size(self) -> int | None:
        """The body's decoded size, if the headers tell it."""
        length = self.headers.get("content-length", "")
        known = (
            length.isdecimal() and "content-encoding" not in self.headers and self._response.request.method != "HEAD"
        )
        return int(length) if known else None

    async def chunks(self, max_bytes: int, setting: str) -> AsyncIterator[bytes]:
        """The decoded body. `setting` is the name of the limit, for the error."""
        too_large = f"The body is larger than {max_bytes:,} bytes. To read it, raise {setting}."
        if (self.declared_size or 0) > max_bytes:
            raise TooLargeError(too_large)
        size = 0
        try:
            async for chunk in self._response.aiter_bytes():
                size += len(chunk)
                if size > max_bytes:
                    raise TooLargeError(too_large)
                yield chunk
                if size > LARGE_BODY:
                    # One read can inflate to many chunks; let other calls run between them.
                    await asyncio.sleep(0)
        except httpx2.DecodingError as error:
            raise UnreachableError(
                f"The compressed body of {shown(self.url)} is damaged ({error}). "
                'Try again with the header "Accept-Encoding: identity".'
            ) from None

    async def read(self, max_bytes: int, setting: str) -> bytes:
        """The whole body. A large one waits its turn, and keeps it until the reply is closed: that bounds memory."""
        chunks: list[bytes] = []
        size = 0
        async for chunk in self.chunks(max_bytes, setting):
            chunks.append(chunk)
            size += len(chunk)
            if size > LARGE_BODY and not self._is_large:
                self._is_large = await self._large_bodies.acquire()
        return b"".join(chunks)

    async def aclose(self) -> None:
        if self._is_large:
            self._is_large = False
            self._large_bodies.release()
        await self._response.aclose()
