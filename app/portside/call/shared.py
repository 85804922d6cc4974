"""The parts that all calls share."""

import asyncio
from collections.abc import Callable
from typing import Any, TypeVar

from portside.call.limiter import HostLimiter
from portside.logins.store import SignInStore
from portside.net.network import Network
from portside.settings.store import SettingsStore
from portside.store.fleet import Fleet
from portside.store.freshness import Freshness
from portside.store.item import Item
from portside.store.memory import MemoryStore
from portside.workers.pool import Workers

Part = TypeVar("Part")


class Shared:
    def __init__(self, settings_store: SettingsStore, network: Network) -> None:
        self.settings_store = settings_store
        # The settings that size the process are read once, from here.
        self.initial = settings_store.current()
        self.network = network
        self.sign_ins = SignInStore(settings_store)
        self.workers = Workers(self.initial.server.workers, settings_store.environ)
        self.texts = MemoryStore(self.initial.cache)
        self.fleet = Fleet(self.initial.cache.url, lambda: network.tls) if self.initial.cache.url else None
        self.freshness = Freshness(self.initial.cache.ttl_s, self.fleet)
        self.limiter = HostLimiter(self.fleet)
        self._parts: dict[object, Any] = {}

    def part(self, kind: Callable[["Shared"], Part]) -> Part:
        """The one instance of a class from a higher package, such as the browser. It is made on first use."""
        if kind not in self._parts:
            self._parts[kind] = kind(self)
        part: Part = self._parts[kind]
        return part

    async def library_page(self, call: Any, cache_id: str) -> Item:
        """The runtime supplies this, since the library is a higher package."""
        raise NotImplementedError

    async def aclose(self) -> None:
        parts = (self.workers, self.network, self.fleet, *self._parts.values())
        await asyncio.gather(*(part.aclose() for part in parts if part and hasattr(part, "aclose")))
