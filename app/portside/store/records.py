"""An item as it is kept in the shared cache: a version byte, then compressed JSON."""

import time
import zlib
from contextlib import suppress
from typing import Self

from httpx2 import Headers
from pydantic import BaseModel

from portside.document.model import Document
from portside.net.response import Response
from portside.store.fleet import FORMAT_VERSION
from portside.store.item import Item, Provenance

MAX_UNPACKED_BYTES = 256 * 1024 * 1024


class CacheRecord(BaseModel):
    id: str
    document: Document
    state: str
    url: str
    status_code: int
    headers: dict[str, str]
    engine: str
    # The `time.time()` at which it was stored.
    stored_at: float
    # Every origin that was asked for it, starting with the first.
    origins: list[str]
    # If a private address was among them: the only machine that may read it.
    machine: str | None
    # If a browser was used, whose own requests are not among `origins`: the guard that it ran under.
    guard: str | None

    @classmethod
    def of(cls, item: Item, machine: str | None, guard: str | None) -> Self:
        response = item.response
        return cls.model_construct(
            id=item.id,
            document=item.document,
            state=item.state,
            url=response.url,
            status_code=response.status_code,
            headers=dict(response.headers),
            engine=response.engine,
            stored_at=time.time(),
            origins=list(item.provenance.origins),
            machine=machine,
            guard=guard,
        )

    def to_item(self) -> Item:
        response = Response(self.url, self.status_code, Headers(self.headers, "utf-8"), engine=self.engine)
        item = Item(self.document, response, self.state, Provenance(dict.fromkeys(self.origins), bool(self.guard)))
        item.id = self.id
        return item

    def pack(self) -> bytes | None:
        """None for a text that JSON cannot hold."""
        with suppress(ValueError):
            return FORMAT_VERSION + zlib.compress(self.model_dump_json().encode(), 1)
        return None

    @classmethod
    def unpack(cls, value: bytes) -> Self | None:
        """None if it is damaged, or of a version that we do not know."""
        if value.startswith(FORMAT_VERSION):
            with suppress(zlib.error, ValueError):
                stream = zlib.decompressobj()
                unpacked = stream.decompress(value[1:], MAX_UNPACKED_BYTES)
                return cls.model_validate_json(unpacked) if stream.eof else None
        return None
