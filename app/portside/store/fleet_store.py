"""The shared cache as one call sees it: local memory first, and then the fleet, under the call's own guard."""

import asyncio
import time
import zlib
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, suppress
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import Self, TypeVar

from httpx2 import Headers
from pydantic import BaseModel

from portside.api.errors import CacheMissError, PortsideError
from portside.api.version import __version__
from portside.document.model import Document
from portside.net.cache_policy import CachePolicy
from portside.net.network import Network
from portside.net.response import Response
from portside.net.urls import parse_url
from portside.settings import Settings
from portside.store.fleet import FORMAT_VERSION, Fleet, key_of, milliseconds, this_machine
from portside.store.item import Item, Key, Provenance
from portside.store.memory import MemoryStore

MAX_UNPACKED_BYTES = 256 * 1024 * 1024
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


class CacheRecord(BaseModel):
    """An item as the shared cache holds it: a version byte, then compressed JSON."""

    id: str
    document: Document
    state: str
    url: str
    status_code: int
    headers: dict[str, str]
    engine: str
    requested_at: float
    ready_at: float
    path_policy: CachePolicy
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
            requested_at=response.requested_at,
            ready_at=response.ready_at,
            path_policy=response.path_policy,
            origins=list(item.provenance.origins),
            machine=machine,
            guard=guard,
        )

    def to_item(self) -> Item:
        response = Response(
            self.url,
            self.status_code,
            Headers(self.headers, "utf-8"),
            engine=self.engine,
            requested_at=self.requested_at,
            ready_at=self.ready_at,
            path_policy=self.path_policy,
        )
        # Here the limit for shared caches holds.
        limit = CachePolicy(lifetime_s=response.cache_policy.shared_lifetime_s)
        response = replace(response, path_policy=self.path_policy.combined(limit))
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


@dataclass
class FleetStore:
    fleet: Fleet
    local: MemoryStore
    network: Network
    # These three are the call's.
    settings: Settings
    provenance: Provenance
    deadline: float

    async def get(self, cache_id: str) -> Item:
        try:
            item = await self.local.get(cache_id)
        except CacheMissError:
            if not (record := await self._load(cache_id)):
                raise
            item = await self._admit(record)
        self.provenance.include(item.provenance)
        return item

    async def keep(self, item: Item, *, handed_out: bool) -> None:
        await self.local.keep(item, handed_out=handed_out)
        if not (handed_out and item.provenance.is_shareable):
            return
        lifetime = self.local.settings.id_ttl_s
        if await self.fleet.execute("PEXPIRE", _text_key(item.id), milliseconds(lifetime)) == 0:
            await self._publish(item, lifetime)

    async def reusable(self, key: Key) -> Item | None:
        """The latest item for the key, here or on any service. It may be stale."""
        local = await self.local.reusable(key)
        for value in filter(None, await self.fleet.execute("MGET", *self._reuse_keys(key)) or ()):
            cache_id = value.removeprefix(FORMAT_VERSION).decode(errors="replace")
            record = None if local and local.id == cache_id else await self._load(cache_id)
            if record and not (local and local.response.requested_at >= record.requested_at):
                # A refusal is left to the download, whose error names the hop.
                with suppress(PortsideError):
                    return await self._admit(record)
        return local

    async def set_reusable(self, key: Key, item: Item | None) -> None:
        await self.local.set_reusable(key, item)
        if not (item and item.provenance.is_shareable):
            await self.fleet.execute("DEL", *self._reuse_keys(key))
            return
        # A text that a 304 confirmed is there already, and its id may be in use.
        lifetime = max(
            self.local.settings.ttl_s,
            await self.fleet.seconds_marked(_text_key(item.id)) if item.response.is_reused else 0,
        )
        if record := await self._publish(item, lifetime):
            name, value = self._reuse_keys(key)[bool(record.machine)], FORMAT_VERSION + item.id.encode()
            await self.fleet.execute("SET", name, value, "PX", milliseconds(self.local.settings.ttl_s))

    def downloading(self, key: Key) -> AbstractAsyncContextManager[None]:
        """Waits for another service's download of the same. That may be stuck, so most of the time is kept."""
        return self.fleet.lease(f"{self._reuse_keys(key)[0]}:download", 1, (self.deadline - time.monotonic()) / 3)

    async def _publish(self, item: Item, lifetime_s: float) -> CacheRecord | None:
        if not self.fleet.nodes.is_up(_text_key(item.id)):
            return None
        try:
            is_private = await self._check_origins(list(item.provenance.origins))
        except PortsideError:
            # It was fetched under another call's guard, and that call's service has stored it.
            return None
        used_browser = item.provenance.used_browser
        machine = this_machine() if is_private or (used_browser and self.settings.network.allow_private) else None
        record = CacheRecord.of(item, machine, self._guard_digest() if used_browser else None)
        value = await _off_loop_if_large(item.size, CacheRecord.pack, record)
        key = _text_key(item.id)
        return record if value and await self.fleet.execute("SET", key, value, "PX", milliseconds(lifetime_s)) else None

    async def _load(self, cache_id: str) -> CacheRecord | None:
        value = await self.fleet.execute("GET", _text_key(cache_id))
        record = await _off_loop_if_large(len(value), CacheRecord.unpack, value) if value else None
        return record if record and record.id == cache_id and record.machine in (None, this_machine()) else None

    async def _admit(self, record: CacheRecord) -> Item:
        """Raises what the guard would, had this call fetched the text itself."""
        await self._check_origins(record.origins)
        if record.guard not in (None, self._guard_digest()):
            raise CacheMissError("That text was rendered under other network settings. Ask for its URL again.")
        return record.to_item()

    async def _check_origins(self, origins: list[str]) -> bool:
        """Whether any is private."""
        if not origins:
            return False
        urls = [parse_url(origin) for origin in origins]
        guard = await self.network.guard_for(urls[0], self.settings.network)
        return any([await self.network.check(url, guard) for url in urls])

    def _guard_digest(self) -> str:
        network = self.settings.network
        return key_of("guard", network.allow_private, network.private_hosts, network.allowlist, network.fake_ip)

    def _reuse_keys(self, key: Key) -> tuple[str, str]:
        """For any machine, and for this one alone. A login changes what a site shows, and a version what we keep."""
        origins_with_logins = sorted(origin for login in self.settings.logins.values() for origin in login.origins)
        name = key_of("reuse", key.request, attrgetter(*_DECIDING_SETTINGS)(self.settings), origins_with_logins)
        return f"{name}:{__version__}", f"{name}:{__version__}:{this_machine()}"


def _text_key(cache_id: str) -> str:
    """Each version has its own, since it may record other fields."""
    return f"{key_of('text', cache_id)}:{__version__}"


async def _off_loop_if_large(size: int, function: Callable[[Given], Result], given: Given) -> Result:
    return await asyncio.to_thread(function, given) if size > _SMALL else function(given)
