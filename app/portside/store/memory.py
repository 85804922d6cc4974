"""The store in this process, bounded in entries, characters and age."""

import math
import time
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, nullcontext

from cachetools import Cache, LRUCache, TLRUCache, TTLCache

from portside.api.entries import CacheStats
from portside.api.errors import CacheMissError
from portside.settings.model import CacheSettings
from portside.store.item import Item, Key

# The URLs of ids outlive their texts, so that a miss can say what to ask for.
_REMEMBERED_URL_CHARS = 500_000
_MAX_URL_CHARS = 8000
# A key may outlive its text, and must not push out the keys of texts that are still here.
_KEYS_PER_ENTRY = 64
# Texts kept only for reuse may take this share of the characters even from ids that are in use.
_REUSE_SHARE = 0.125


class MemoryStore:
    """Texts whose ids were handed out, and those kept only for reuse. Neither group can crowd the other out."""

    def __init__(self, settings: CacheSettings, clock: Callable[[], float] = time.monotonic) -> None:
        self.settings = settings
        self._hits = 0
        # An id lives from its last read, which stores the item again.
        self._held: TTLCache[str, Item] = TTLCache(math.inf, settings.id_ttl_s, clock, self._size_of)
        self._unheld: TLRUCache[str, Item] = TLRUCache(math.inf, self._expiry, clock, self._size_of)
        self._read_lately: TTLCache[str, None] = TTLCache(math.inf, settings.ttl_s, clock)
        self._ids_by_key: LRUCache[Key, str] = LRUCache(_KEYS_PER_ENTRY * settings.max_entries)
        self._urls: LRUCache[str, str] = LRUCache(_REMEMBERED_URL_CHARS, len)

    async def get(self, cache_id: str) -> Item:
        if item := self._read(cache_id):
            return item
        url = self._urls.get(cache_id)
        raise CacheMissError(
            f"Nothing is cached under {cache_id[:40]!r}: an id lasts {self.settings.id_ttl_s:g} s from its last "
            f"read, or until newer texts push it out. Ask for the URL again{f': {url}' if url else '.'}"
        )

    async def keep(self, item: Item, *, handed_out: bool) -> None:
        """After a read, which may have added a part. `handed_out` says that a caller now has the item's id."""
        is_unheld = self._unheld.pop(item.id, None)
        if handed_out or item.id in self._held:
            self._add(item, self._held)
            if not item.response.is_personal:
                self._urls[item.id] = item.response.url[:_MAX_URL_CHARS]
        elif is_unheld:
            self._add(item, self._unheld)

    async def reusable(self, key: Key) -> Item | None:
        """The latest item for the key, which may be stale."""
        return self._read(self._ids_by_key.get(key, ""))

    async def set_reusable(self, key: Key, item: Item | None) -> None:
        """After a download. With None, no older item answers for the key either."""
        self._ids_by_key.pop(key, None)
        if item:
            self._ids_by_key[key] = item.id
            self._add(item, self._held if item.id in self._held else self._unheld)

    def downloading(self, key: Key) -> AbstractAsyncContextManager[None]:
        return nullcontext()

    def stats(self) -> CacheStats:
        return {
            "size": len(self._held) + len(self._unheld),
            "totalChars": int(self._held.currsize + self._unheld.currsize),
            "hits": self._hits,
        }

    def text_chars(self) -> int:
        """Without the indexes and outlines, which `stats` counts too."""
        return sum(item.paged.length for group in (self._held, self._unheld) for item in group.values())

    def peek(self, cache_id: str) -> Item | None:
        """It counts as no read."""
        return self._held.get(cache_id) or self._unheld.get(cache_id)

    def _expiry(self, cache_id: str, item: Item, now: float) -> float:
        """A stale text is worth keeping if a 304 can confirm it."""
        return now + max(self.settings.ttl_s, self.settings.id_ttl_s if item.response.validators else 0)

    def _size_of(self, item: Item) -> int:
        """The text is cut to fit the whole store, and what comes with it must not push it out again."""
        return min(item.size, self.settings.max_chars)

    def _read(self, cache_id: str) -> Item | None:
        for group in (self._held, self._unheld):
            if item := group.get(cache_id):
                self._hits += 1
                group[cache_id], self._read_lately[cache_id] = item, None
                return item
        return None

    def _add(self, item: Item, group: Cache[str, Item]) -> None:
        most = self.settings
        if item.size > most.max_chars:
            item.parts.clear()
        group[item.id], self._read_lately[item.id] = item, None
        while group_over := self._group_to_shrink(item):
            gone, _ = group_over.popitem()
            self._read_lately.pop(gone, None)

    def _group_to_shrink(self, newest: Item) -> Cache[str, Item] | None:
        most, held, unheld = self.settings, self._held, self._unheld
        if over := next((group for group in (held, unheld) if len(group) > most.max_entries), None):
            return over
        if held.currsize + unheld.currsize <= most.max_chars:
            return None
        has_old_ids = any(cache_id not in self._read_lately for cache_id in held)
        is_within_share = unheld.currsize <= most.max_chars * _REUSE_SHARE and list(held) != [newest.id]
        return held if has_old_ids or is_within_share or not unheld else unheld
