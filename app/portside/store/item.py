"""A stored text, and what any store of them can do."""

import secrets
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from httpx2 import URL

from portside.api.entries import CacheStats
from portside.document.model import Document
from portside.store.paging import PagedText

_BYTES_PER_CHARACTER = 2


class Key(NamedTuple):
    """Digests of all that decided a text, so that no store holds a secret."""

    asked: str
    settings: str


@dataclass
class Trail:
    """Where a call went, and so where a text came from. Another service checks it against its own guard."""

    # In the order in which they were first asked. A dict is an ordered set.
    origins: dict[str, None] = field(default_factory=dict)
    used_browser: bool = False
    is_personal: bool = False

    def visit(self, url: URL) -> None:
        self.origins[f"{url.scheme}://{url.netloc.decode()}"] = None

    def include(self, other: "Trail | None") -> None:
        if other:
            self.origins |= other.origins
            self.used_browser |= other.used_browser
            self.is_personal |= other.is_personal


class Item:
    """One document under one id. Its text never changes."""

    def __init__(self, document: Document, engine: str, cache_id: str = "") -> None:
        self.id = cache_id or secrets.token_hex(8)
        self.document = document
        self.engine = engine
        self.paged = PagedText(document.text)
        self._unseen_chars = len(document.state) + document.weight // _BYTES_PER_CHARACTER
        # What was made from the text or came with it, such as its outline, by name. Each has a `weight` in bytes.
        self.parts: dict[str, Any] = {}
        # Only kept when services share a cache.
        self.trail: Trail | None = None

    @property
    def size(self) -> int:
        """In characters."""
        weight: int = sum(part.weight for part in self.parts.values())
        return self.paged.length + self._unseen_chars + weight // _BYTES_PER_CHARACTER


class Store(Protocol):
    async def get(self, cache_id: str) -> Item:
        """Raises CacheMissError."""

    async def keep(self, item: Item, *, handed_out: bool) -> None:
        """After a read, which may have added a part. `handed_out` says that a caller now has the item's id."""

    async def reusable(self, key: Key) -> Item | None:
        """The item that answers for `key`, if its download is recent enough."""

    async def set_reusable(self, key: Key, item: Item | None) -> None:
        """After a download. With None, no older item answers for it either."""

    def downloading(self, key: Key) -> AbstractAsyncContextManager[None]:
        """Around a download. It first waits for another service's download of the same."""

    def stats(self) -> CacheStats: ...
