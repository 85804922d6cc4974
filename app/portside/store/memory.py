"""Texts kept for paging and reuse: least recently used first out, bounded in entries, characters and age."""

import secrets
import time
from collections import OrderedDict
from collections.abc import Callable
from typing import Any, Protocol

from portside.api.document import Document
from portside.api.errors import CacheMissError
from portside.settings.model import CacheSettings
from portside.store.paging import PagedText

_BYTES_A_CHARACTER = 2


class Weighed(Protocol):
    @property
    def weight(self) -> int:
        """Its memory, in bytes."""


class Item:
    """One document under one id. Its text never changes."""

    def __init__(self, document: Document, engine: str) -> None:
        self.id = secrets.token_hex(8)
        self.document = document
        self.engine = engine
        self.paged = PagedText(document.text)
        # What was made from the text or came with it, such as its outline, by name. Each is `Weighed`.
        self.parts: dict[str, Any] = {}
        self.handed_out = False
        self.reuse_key: object = None
        self.stored_at: float | None = None
        self.read_at = 0.0

    @property
    def size(self) -> int:
        parts: list[Weighed] = list(self.parts.values())
        return self.paged.length + sum(part.weight for part in parts) // _BYTES_A_CHARACTER


class Cache:
    def __init__(self, settings: CacheSettings, clock: Callable[[], float] = time.monotonic) -> None:
        self.settings = settings
        self.hits = 0
        self._clock = clock
        self._items: OrderedDict[str, Item] = OrderedDict()

    def get(self, cache_id: str) -> Item:
        self._expire()
        if cache_id not in self._items:
            raise CacheMissError(
                f"Nothing is cached under {cache_id[:40]!r}: an id lasts {self.settings.ttl_s:g} s from its last read, "
                "or until newer texts push it out. Ask for the URL again."
            )
        return self._hit(self._items[cache_id])

    def reusable(self, key: object) -> Item | None:
        """The item with an equal `reuse_key`, if its download is recent enough."""
        self._expire()
        oldest = self._clock() - self.settings.ttl_s
        for item in reversed(self._items.values()):
            if item.reuse_key == key and item.stored_at is not None and item.stored_at > oldest:
                return self._hit(item)
        return None

    def keep(self, item: Item, *, handed_out: bool) -> None:
        """Stores an item, or weighs it again after it gained a part. `handed_out` says that a caller now has its id."""
        item.handed_out |= handed_out
        if not item.handed_out and item.reuse_key is None:
            return
        if item.stored_at is None:
            item.stored_at = self._clock()
        self._items[item.id] = item
        self._touch(item)
        self._expire()
        if item.size > self.settings.max_chars:
            item.parts.clear()
        excess = self._total_chars() - self.settings.max_chars
        # The sort is stable, so each of the two groups stays in order of use.
        for victim in sorted(self._items.values(), key=lambda each: each.handed_out):
            if excess <= 0 and len(self._items) <= self.settings.max_entries:
                break
            excess -= self._items.pop(victim.id).size

    def forget_reuse(self, key: object) -> None:
        """After a newer download, an older one must not answer for it."""
        for item in self._items.values():
            if item.reuse_key == key:
                item.reuse_key = None

    def stats(self) -> dict[str, int]:
        self._expire()
        return {"size": len(self._items), "totalChars": self._total_chars(), "hits": self.hits}

    def _total_chars(self) -> int:
        return sum(item.size for item in self._items.values())

    def _hit(self, item: Item) -> Item:
        self.hits += 1
        self._touch(item)
        return item

    def _touch(self, item: Item) -> None:
        item.read_at = self._clock()
        self._items.move_to_end(item.id)

    def _expire(self) -> None:
        oldest = self._clock() - self.settings.ttl_s
        while self._items and next(iter(self._items.values())).read_at <= oldest:
            self._items.popitem(last=False)
