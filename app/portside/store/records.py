"""A text as it is kept in the shared cache: a version byte, then compressed JSON."""

import zlib
from contextlib import suppress

from pydantic import BaseModel

from portside.document.model import Document
from portside.store.fleet import FORMAT_VERSION

MAX_UNPACKED_BYTES = 256 * 1024 * 1024


class Record(BaseModel):
    id: str
    engine: str
    document: Document
    # The `time.time()` at which it was stored.
    stored_at: float
    # Every origin that was asked for it, starting with the first.
    origins: list[str]
    # Set when a private address had a part in it: the only machine that may read it.
    machine: str | None
    # Set when a browser had a part in it, whose own requests are not among `origins`: the guard that it ran under.
    guard: str | None


def pack(record: Record) -> bytes | None:
    """None for a text that JSON cannot hold."""
    with suppress(ValueError):
        return FORMAT_VERSION + zlib.compress(record.model_dump_json().encode(), 1)
    return None


def unpack(value: bytes) -> Record | None:
    """None if it is damaged, or of a version that we do not know."""
    if value.startswith(FORMAT_VERSION):
        with suppress(zlib.error, ValueError):
            stream = zlib.decompressobj()
            unpacked = stream.decompress(value[1:], MAX_UNPACKED_BYTES)
            return Record.model_validate_json(unpacked) if stream.eof else None
    return None
