"""A response whose body is read under a limit on decoded bytes, and within the memory that all calls share."""

import asyncio
from collections.abc import AsyncIterator

import httpx2

from portside.api.errors import TooLargeError, UnreachableError
from portside.net.urls import shown

LARGE_BODY = 2 * 1024 * 1024
SHARED_BYTES = 128 * 1024 * 1024
LARGE_AT_ONCE = 4
_COMPRESSIONS = ("gzip", "deflate", "br", "zstd")


class BodyMemory:
    """While the bodies in memory are past `SHARED_BYTES`, only small ones and a few large ones may grow."""

    def __init__(self) -> None:
        self.held = 0
        self.turns = asyncio.Semaphore(LARGE_AT_ONCE)


class Reply:
    def __init__(self, response: httpx2.Response, redirects: int, memory: BodyMemory) -> None:
        self.url = response.request.url
        self.status_code = response.status_code
        self.reason = response.reason_phrase
        self.headers = response.headers
        self.content_type = response.headers.get("content-type", "")
        self.redirects = redirects
        self._response = response
        self._memory = memory
        self._held = 0
        self._has_turn = False

    @property
    def declared_size(self) -> int | None:
        """The body's decoded size, if the headers tell it."""
        if self._response.request.method == "HEAD" or self.status_code in (204, 304):
            return 0
        length = self.headers.get("content-length", "")
        return int(length) if length.isdecimal() and "content-encoding" not in self.headers else None

    async def chunks(self, max_bytes: int, setting: str) -> AsyncIterator[bytes]:
        """The decoded body. `setting` is the name of the limit, for the error."""
        too_large = f"The body is larger than {max_bytes:,} bytes. To read it, raise {setting}."
        advice = 'Try again with the header "Accept-Encoding: identity".'
        if (self.declared_size or 0) > max_bytes:
            raise TooLargeError(too_large)
        # An inner layer can swallow gigabytes and yield nothing, which neither a limit nor a deadline would notice.
        if sum(name.lower() in _COMPRESSIONS for name in self.headers.get_list("content-encoding", True)) > 1:
            raise TooLargeError(f"The body is compressed more than once, as only a bomb needs to be. {advice}")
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
            raise UnreachableError(f"The compressed body of {shown(self.url)} is damaged ({error}). {advice}") from None

    async def read(self, max_bytes: int, setting: str) -> bytes:
        """The whole body. It counts as held until the reply is closed."""
        chunks: list[bytes] = []
        async for chunk in self.chunks(max_bytes, setting):
            chunks.append(chunk)
            self._held += len(chunk)
            self._memory.held += len(chunk)
            if self._held > LARGE_BODY and self._memory.held > SHARED_BYTES and not self._has_turn:
                self._has_turn = await self._memory.turns.acquire()
        return b"".join(chunks)

    async def aclose(self) -> None:
        self._memory.held -= self._held
        if self._has_turn:
            self._memory.turns.release()
        self._held, self._has_turn = 0, False
        await self._response.aclose()
