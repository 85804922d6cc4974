"""Whether a stored response may answer a call, and the writes that end its reuse."""

import math
import time
from contextlib import suppress
from enum import Enum, auto

from cachetools import TTLCache
from httpx2 import URL

from portside.api.errors import InvalidUrlError
from portside.net.response import Response
from portside.net.urls import origin_of, parse_url
from portside.store.fleet import Fleet, key_of, milliseconds
from portside.store.item import Provenance

# A write is remembered this much longer than reuse lasts, for the downloads that were under way.
_LONGEST_DOWNLOAD_S = 600
_MAX_URLS = 1024


class State(Enum):
    FRESH = auto()
    # A conditional request may confirm it.
    STALE = auto()
    # It is downloaded anew: Last-Modified cannot show an edit within the same second.
    INVALID = auto()


class Freshness:
    def __init__(self, ttl_s: float, fleet: Fleet | None) -> None:
        self.write_count = 0
        self._ttl_s = ttl_s
        self._fleet = fleet
        self._refreshed_at: TTLCache[str, float] = TTLCache(_MAX_URLS, ttl_s)
        self._written_at: TTLCache[object, float] = TTLCache(math.inf, ttl_s + _LONGEST_DOWNLOAD_S)

    async def record_write(self, *urls: URL | str) -> None:
        """Ends the reuse of all that came from these URLs' origins, on every service."""
        for origin in _origins([str(url) for url in urls]):
            self.write_count += 1
            self._written_at[origin] = now = time.time()
            if self._fleet:
                lifetime = milliseconds(self._written_at.ttl)
                await self._fleet.execute("SET", key_of("written", origin), repr(now), "PX", lifetime)

    def record_refresh(self, url: URL) -> None:
        """After a caller asks for a fresh text, older rows and pictures of that URL are not reused either."""
        self._refreshed_at[str(url)] = time.time()

    async def state(self, url: URL, response: Response, provenance: Provenance) -> State:
        if self._refreshed_at.get(str(url), 0) > response.requested_at:
            return State.INVALID
        for origin in _origins([response.url, *provenance.origins]) if self._written_at or self._fleet else ():
            if await self._last_write(origin) >= response.requested_at:
                return State.INVALID
        if response.age_s < self._ttl_s and time.time() - response.requested_at < response.cache_policy.lifetime_s:
            return State.FRESH
        return State.STALE if response.validators else State.INVALID

    async def _last_write(self, origin: object) -> float:
        local = self._written_at.get(origin, 0)
        with suppress(ValueError):
            if self._fleet and (shared := await self._fleet.execute("GET", key_of("written", origin))):
                return max(local, float(shared))
        return local


def _origins(urls: list[str]) -> set[object]:
    found: set[object] = set()
    for url in urls:
        with suppress(InvalidUrlError):
            found.add(origin_of(parse_url(url)))
    return found
