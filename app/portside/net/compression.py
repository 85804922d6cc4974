"""Content codings, undone by httpx2. A stream that stops halfway is a `DecodingError` in every one of them."""

from collections.abc import AsyncIterator

import httpx2

_CODINGS = {"gzip": "gzip", "x-gzip": "gzip", "deflate": "deflate", "br": "br", "zstd": "zstd"}
_GZIP_SIGNATURE = b"\x1f\x8b"


def codings_in(headers: httpx2.Headers) -> list[str]:
    """Like a browser, we pass over a name that we do not know, such as "utf-8" or "none"."""
    names = (name.lower() for name in headers.get_list("content-encoding", split_commas=True))
    return [_CODINGS[name] for name in names if name in _CODINGS]


async def unpacked(packed: AsyncIterator[bytes], coding: str) -> AsyncIterator[bytes]:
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
