"""What outlives a call: settings, connections, workers, the cache and the browser."""

import asyncio
from collections import deque
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from portside.net.network import Network
from portside.settings import Settings
from portside.settings.store import SettingsStore
from portside.store.memory import Cache
from portside.workers.pool import Workers

if TYPE_CHECKING:
    from portside.browser.chromium import Browser
    from portside.search.health import EngineHealth


class CallRecord(NamedTuple):
    """All that is logged of a call. Paths and queries are left out, since they often carry secrets."""

    at: float
    tool: str
    host: str
    outcome: str
    elapsed_ms: int


class Runtime:
    def __init__(self, store: SettingsStore, network: Network) -> None:
        self.store = store
        # The sections that size the process are read once, from here.
        self.initial: Settings = store.current()
        self.network = network
        self.workers = Workers(self.initial.server.workers, store.environ)
        self.cache = Cache(self.initial.cache)
        self.recent: deque[CallRecord] = deque(maxlen=50)
        self.running: set[asyncio.Timeout] = set()
        self.closing = False

    @classmethod
    def start(cls, store: SettingsStore, own_port: int | None = None) -> "Runtime":
        return cls(store, Network(store.current().network, store.environ, own_port=own_port))

    @cached_property
    def browser(self) -> "Browser":
        from portside.browser.chromium import Browser

        return Browser(self.initial.browser, self.store.environ)

    @cached_property
    def engine_health(self) -> "EngineHealth":
        from portside.search.health import EngineHealth

        return EngineHealth()

    async def aclose(self) -> None:
        """Aborts the running calls, and leaves no child process."""
        self.closing = True
        for deadline in self.running:
            if not deadline.expired():
                deadline.reschedule(0)
        await asyncio.sleep(0)
        started_browser = [self.browser.aclose()] if "browser" in vars(self) else []
        await asyncio.gather(self.workers.aclose(), self.network.aclose(), *started_browser)
