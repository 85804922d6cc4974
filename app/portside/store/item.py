"""A stored text, and what any store of them can do."""

import secrets
from typing import Any, Protocol

from portside.api.document import Document
from portside.api.entries import CacheStats
from portside.store.paging import PagedText

_BYTES_PER_CHARACTER = 2
# About the memory of a link's two strings and its tuple.
_CHARS_PER_LINK = 100


class Item:
    """One document under one id. Its text never changes."""

    def __init__(self, document: Document, engine: str) -> None:
        self.id = secrets.token_hex(8)
        self.document = document
        self.engine = engine
        self.paged = PagedText(document.text)
        self._unseen_chars = len(document.state) + len(document.omitted or "") + _CHARS_PER_LINK * len(document.hrefs)
        # What was made from the text or came with it, such as its outline, by name. Each has a `weight` in bytes.
        self.parts: dict[str, Any] = {}

    @property
    def size(self) -> int:
        """In characters."""
        weight: int = sum(part.weight for part in self.parts.values())
        return self.paged.length + self._unseen_chars + weight // _BYTES_PER_CHARACTER


class Store(Protocol):
    """A key is a digest of all that decided a text, so the store holds no secret."""

    async def get(self, cache_id: str) -> Item:
        """Raises CacheMissError."""

    async def keep(self, item: Item, *, handed_out: bool) -> None:
        """After a read, which may have added a part. `handed_out` says that a caller now has the item's id."""

    async def reusable(self, key: str) -> Item | None:
        """The item that answers for `key`, if its download is recent enough."""

    async def set_reusable(self, key: str, item: Item | None) -> None:
        """After a download. With None, no older item answers for it either."""

    def stats(self) -> CacheStats: ...
