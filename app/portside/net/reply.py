"""An open response. Its body is read under a limit on decoded bytes, and on the memory that calls share."""

import asyncio
import re
from collections.abc import AsyncIterator, Mapping
from http import HTTPStatus

import httpx2
from httpx2 import URL

from portside.api.errors import TooLargeError
from portside.net.cache_policy import CachePolicy
from portside.net.failures import IncompleteError
from portside.net.response import Response
from portside.net.urls import shown

_CODINGS = {"gzip": "gzip", "x-gzip": "gzip", "deflate": "deflate", "br": "br", "zstd": "zstd"}
_GZIP_SIGNATURE = b"\x1f\x8b"
LARGE_BODY = 2 * 1024 * 1024
SHARED_BYTES = 128 * 1024 * 1024
LARGE_AT_ONCE = 4


class BodyMemory:
    """While the bodies in memory are past `SHARED_BYTES`, only small ones and a few large ones may grow."""

    def __init__(self) -> None:
        self.held = 0
        self.large_slots = asyncio.Semaphore(LARGE_AT_ONCE)


class Reply:
    def __init__(self, response: httpx2.Response, redirects: int, memory: BodyMemory) -> None:
        self.url = response.request.url
        self.status_code = response.status_code
        self.reason = response.reason_phrase
        self.headers = response.headers
        self.content_type = response.headers.get("content-type", "")
        self.codings = codings_in(response.headers)
        self.redirects = redirects
        # That of the redirects.
        self.path_policy = CachePolicy()
        self._response = response
        self._memory = memory
        self._held = 0
        self._has_slot = False

    @property
    def declared_size(self) -> int | None:
        """The body's decoded size, if the headers tell it."""
        if self._response.request.method == "HEAD" or self.status_code in (204, 304):
            return 0
        length = self.headers.get("content-length", "")
        return int(length) if length.isdecimal() and not self.codings else None

    async def chunks(self, max_bytes: int, setting: str, *, is_gzip_file: bool = False) -> AsyncIterator[bytes]:
        """The decoded body, which ends in an `IncompleteError` unless it is whole. `setting` names the limit."""
        too_large = TooLargeError(f"The body is larger than {max_bytes:,} bytes. To read it, raise {setting}.")
        advice = 'Try again with the header "Accept-Encoding: identity".'
        check_range(self.url, self._response.request.headers, self.status_code, self.headers)
        if (self.declared_size or 0) > max_bytes:
            raise too_large
        # An inner layer can swallow gigabytes and yield nothing, which neither a limit nor a deadline would notice.
        if len(self.codings) > 1:
            raise TooLargeError(f"The body is compressed more than once, as only a bomb needs to be. {advice}")
        body: AsyncIterator[bytes] = self._response.aiter_raw()
        if is_gzip_file and self.codings == ["gzip"]:
            body = gzip_file(_within(max_bytes, body, too_large))
        elif self.codings:
            body = unpacked(body, self.codings[0])
        try:
            async for chunk in _within(max_bytes, body, too_large):
                yield chunk
        except httpx2.DecodingError as error:
            raise IncompleteError(f"The compressed body of {shown(self.url)} is damaged ({error}). {advice}") from None

    def response(self, body: bytes = b"") -> Response:
        return Response(shown(self.url), self.status_code, self.headers, body, path_policy=self.path_policy)

    async def read(self, max_bytes: int, setting: str, stop_at: int | None = None) -> bytes:
        """The whole body, or its first `stop_at` bytes. It counts as held until the reply is closed."""
        chunks: list[bytes] = []
        async for chunk in self.chunks(max_bytes, setting):
            chunks.append(chunk)
            self._held += len(chunk)
            self._memory.held += len(chunk)
            if self._held > LARGE_BODY and self._memory.held > SHARED_BYTES and not self._has_slot:
                self._has_slot = await self._memory.large_slots.acquire()
            if stop_at and self._held >= stop_at:
                break
        return b"".join(chunks)[:stop_at]

    async def aclose(self) -> None:
        self._memory.held -= self._held
        if self._has_slot:
            self._memory.large_slots.release()
        self._held, self._has_slot = 0, False
        await self._response.aclose()


def check_range(url: URL, asked: Mapping[str, str], status_code: int, headers: Mapping[str, str]) -> None:
    """Refuses a 206 that nobody asked for, unless its range is the whole, as some caches send it."""
    if status_code != HTTPStatus.PARTIAL_CONTENT or "range" in asked:
        return
    span = headers.get("content-range", "")[:100]
    from_start = re.fullmatch(r"(?i)bytes 0-(\d+)/(\d+)", span)
    if not from_start or int(from_start[1]) + 1 != int(from_start[2]):
        raise IncompleteError(
            f"The server sent only a part of {shown(url)}, unasked (HTTP 206, {span or 'no range named'}). "
            'Try again, or ask for each part with a "Range" header.'
        )


async def _within(max_bytes: int, body: AsyncIterator[bytes], too_large: TooLargeError) -> AsyncIterator[bytes]:
    size = 0
    async for chunk in body:
        size += len(chunk)
        if size > max_bytes:
            raise too_large
        yield chunk
        if size > LARGE_BODY or not chunk:
            # One read can inflate to many chunks; let other calls run between them.
            await asyncio.sleep(0)


def codings_in(headers: httpx2.Headers) -> list[str]:
    """Like a browser, we pass over a name that we do not know, such as "utf-8" or "none"."""
    names = (name.lower() for name in headers.get_list("content-encoding", split_commas=True))
    return [_CODINGS[name] for name in names if name in _CODINGS]


async def unpacked(packed: AsyncIterator[bytes], coding: str) -> AsyncIterator[bytes]:
    """A stream that stops halfway is a `DecodingError`, in every coding."""
    body = httpx2.Response(200, headers={"content-encoding": coding}, content=packed)
    async for chunk in body.aiter_bytes():
        yield chunk
    if body.num_bytes_downloaded and not _has_ended(body):
        raise httpx2.DecodingError("it stops halfway")


async def gzip_file(packed: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    """A .gz file, whether its server calls the file's own compression a coding, or has compressed it once more."""
    arrived = bytearray()

    async def recorded() -> AsyncIterator[bytes]:
        async for chunk in packed:
            arrived.extend(chunk)
            yield chunk

    is_packed_twice = None
    async for chunk in unpacked(recorded(), "gzip"):
        if is_packed_twice is None:
            is_packed_twice = chunk.startswith(_GZIP_SIGNATURE)
        yield chunk if is_packed_twice else bytes(arrived)
        arrived.clear()
    if not is_packed_twice:
        yield bytes(arrived)


def _has_ended(body: httpx2.Response) -> bool:
    """httpx2 checks this for gzip and zstd alone, and has no public way to ask. A test pins these private names."""
    stream = getattr(getattr(body, "_decoder", None), "decompressor", None)
    is_finished = getattr(stream, "is_finished", None)
    return bool(is_finished() if is_finished else getattr(stream, "eof", True))
