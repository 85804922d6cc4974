"""A shared cache as one call sees it: local memory first, and then the fleet, under the call's own guard."""

import asyncio
import time
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, suppress
from operator import attrgetter
from typing import TYPE_CHECKING, TypeVar

from portside.api.entries import CacheStats
from portside.api.errors import CacheMissError, PortsideError
from portside.api.version import __version__
from portside.net.urls import parse_url
from portside.store.fleet import FORMAT_VERSION, Fleet, key_of, milliseconds, this_machine
from portside.store.item import Item, Key, Trail
from portside.store.records import Record, pack, unpack

if TYPE_CHECKING:
    from portside.call.call import Call

Given = TypeVar("Given")
Result = TypeVar("Result")

# Anything larger is packed and unpacked off the event loop.
_SMALL = 200_000
# Services share a fetch when they agree in these. The guard is not among them, since it is applied at each read.
_DECIDING_SETTINGS = (
    *(f"network.{name}" for name in ("redirect_protection", "protocol_lock", "max_redirects", "user_agent", "ca_file")),
    *("fetch.max_bytes", "fetch.max_chars", "fetch.escalate", "cache.max_chars", "ocr.enabled", "ocr.languages"),
    *("crawl4ai.url", "crawl4ai.max_chars", "crw.base_url", "crw.fetch", "crw.max_chars"),
)


class FleetTexts:
    def __init__(self, call: "Call", fleet: Fleet) -> None:
        self._call = call
        self._fleet = fleet
        self._local = call.shared.texts
        self._lifetimes = call.shared.initial.cache

    async def get(self, cache_id: str) -> Item:
        try:
            item = await self._local.get(cache_id)
        except CacheMissError:
            if not (record := await self._load(cache_id)):
                raise
            item = await self._admit(record)
        self._call.trail.include(item.trail)
        return item

    async def keep(self, item: Item, *, handed_out: bool) -> None:
        await self._local.keep(item, handed_out=handed_out)
        lifetime = self._lifetimes.id_ttl_s
        if not (handed_out and self._may_share(item)):
            return
        if await self._fleet.execute("PEXPIRE", key_of("text", item.id), milliseconds(lifetime)) == 0:
            await self._publish(item, lifetime)

    async def reusable(self, key: Key) -> Item | None:
        item = await self._local.reusable(key) or await self._reusable_in_fleet(key)
        if item:
            self._call.trail.include(item.trail)
        return item

    async def set_reusable(self, key: Key, item: Item | None) -> None:
        await self._local.set_reusable(key, item)
        if item is None:
            await self._fleet.execute("DEL", *self._reuse_keys(key))
        elif self._may_share(item) and (record := await self._publish(item, self._lifetimes.ttl_s)):
            name = self._reuse_keys(key)[bool(record.machine)]
            await self._fleet.execute(
                "SET", name, FORMAT_VERSION + item.id.encode(), "PX", milliseconds(self._lifetimes.ttl_s)
            )

    def downloading(self, key: Key) -> AbstractAsyncContextManager[None]:
        # The other service may be stuck, so most of the time is kept for a download of our own.
        return self._fleet.lease(f"{self._reuse_keys(key)[0]}:download", 1, self._call.seconds_left() / 3)

    def stats(self) -> CacheStats:
        return self._local.stats()

    def _may_share(self, item: Item) -> bool:
        """A new item takes on the trail of the call that made it."""
        if item.trail is None:
            item.trail = Trail(
                is_personal=item.document.is_personal or bool(self._call.session or self._call.logins_used)
            )
            item.trail.used_browser = any(attempt.engine == "browser" for attempt in self._call.attempts)
            item.trail.include(self._call.trail)
            with suppress(PortsideError):
                item.trail.visit(parse_url(item.document.final_url))
            self._call.trail.include(item.trail)
        return not item.trail.is_personal

    async def _publish(self, item: Item, lifetime_s: float) -> Record | None:
        assert item.trail
        if self._fleet.problem:
            return None
        try:
            is_private = await self._check(list(item.trail.origins))
        except PortsideError:
            # It was fetched under another call's guard, and that call's service has stored it.
            return None
        used_browser, network = item.trail.used_browser, self._call.settings.network
        record = Record.model_construct(
            id=item.id,
            engine=item.engine,
            document=item.document,
            stored_at=time.time(),
            origins=list(item.trail.origins),
            machine=this_machine() if is_private or (used_browser and network.allow_private) else None,
            guard=self._guard_digest() if used_browser else None,
        )
        value = await _off_loop_if_large(item.size, pack, record)
        stored = value and await self._fleet.execute(
            "SET", key_of("text", item.id), value, "PX", milliseconds(lifetime_s)
        )
        return record if stored else None

    async def _reusable_in_fleet(self, key: Key) -> Item | None:
        for value in filter(None, await self._fleet.execute("MGET", *self._reuse_keys(key)) or ()):
            record = value.startswith(FORMAT_VERSION) and await self._load(value[1:].decode(errors="replace"))
            if record and time.time() - record.stored_at < self._lifetimes.ttl_s:
                # A refusal is left to the download, which words it for the hop at which it happens.
                with suppress(PortsideError):
                    return await self._admit(record)
        return None

    async def _load(self, cache_id: str) -> Record | None:
        value = await self._fleet.execute("GET", key_of("text", cache_id))
        record = await _off_loop_if_large(len(value), unpack, value) if value else None
        return record if record and record.id == cache_id and record.machine in (None, this_machine()) else None

    async def _admit(self, record: Record) -> Item:
        """Raises what the guard would, had this call fetched the text itself."""
        await self._check(record.origins)
        if record.guard not in (None, self._guard_digest()):
            raise CacheMissError("That text was rendered under other network settings. Ask for its URL again.")
        item = Item(record.document, record.engine, record.id)
        item.trail = Trail(dict.fromkeys(record.origins), used_browser=bool(record.guard))
        return item

    async def _check(self, origins: list[str]) -> bool:
        """Whether any is private."""
        if not origins:
            return False
        urls, network = [parse_url(origin) for origin in origins], self._call.network
        guard = await network.guard_for(urls[0], self._call.settings.network)
        return any([await network.check(url, guard) for url in urls])

    def _guard_digest(self) -> str:
        network = self._call.settings.network
        return key_of("guard", network.allow_private, network.private_hosts, network.allowlist, network.fake_ip)

    def _reuse_keys(self, key: Key) -> tuple[str, str]:
        """For any machine, and for this one alone. A login changes what a site shows, and a version what we keep."""
        settings = self._call.settings
        origins_with_logins = sorted(origin for login in settings.logins.values() for origin in login.origins)
        parts = (key.asked, attrgetter(*_DECIDING_SETTINGS)(settings), origins_with_logins, __version__)
        return key_of("reuse", *parts), key_of("reuse", *parts, this_machine())


async def _off_loop_if_large(size: int, function: Callable[[Given], Result], given: Given) -> Result:
    return await asyncio.to_thread(function, given) if size > _SMALL else function(given)
