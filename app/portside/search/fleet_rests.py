"""Cool-downs as the services of a fleet share them. The value says why, and its expiry says for how long."""

import ipaddress
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import urlsplit

from pydantic import BaseModel, Field

from portside.api.errors import PortsideError, ProviderError, ProviderQuotaError
from portside.search.model import BlockedError
from portside.store.fleet import key_of
from portside.store.records import FORMAT_VERSION, this_machine

if TYPE_CHECKING:
    from portside.search.health import Target
    from portside.store.fleet import Fleet


# The narrowest first.
_CAUSES: dict[str, type[PortsideError]] = {"block": BlockedError, "limit": ProviderQuotaError, "failure": ProviderError}


class _Stored(BaseModel):
    """Without the engine's own words, which may repeat a query."""

    cause: str
    blocks_in_a_row: int = Field(ge=0, le=100_000)


class SharedRest(NamedTuple):
    seconds: float
    cause: type[PortsideError]
    message: str
    blocks_in_a_row: int


class FleetRests:
    def __init__(self, fleet: "Fleet") -> None:
        self._fleet = fleet

    async def read(self, target: "Target") -> SharedRest | None:
        key = _key("rest", target)
        value = await self._fleet.ask("GET", key)
        if value and value.startswith(FORMAT_VERSION):
            with suppress(ValueError, KeyError):
                stored = _Stored.model_validate_json(value[1:])
                cause, message = _CAUSES[stored.cause], f"Another service met a {stored.cause}."
                return SharedRest(await self._fleet.seconds_marked(key), cause, message, stored.blocks_in_a_row)
        return None

    async def write(self, target: "Target", seconds: float, cause: type[PortsideError], blocks_in_a_row: int) -> None:
        name = next((name for name, kind in _CAUSES.items() if issubclass(cause, kind)), "failure")
        value = _Stored(cause=name, blocks_in_a_row=blocks_in_a_row).model_dump_json()
        await self._fleet.mark(_key("rest", target), seconds, FORMAT_VERSION + value.encode())

    async def claim(self, target: "Target", seconds: float) -> float:
        """Takes the endpoint for that long and gives 0, or gives the time for which another service still has it."""
        return await self._fleet.claim(_key("spacing", target), seconds)


def _key(kind: str, target: "Target") -> str:
    """On each machine a loopback address is another server."""
    host = urlsplit(target.endpoint).hostname or ""
    is_local = host == "localhost"
    with suppress(ValueError):
        is_local = ipaddress.ip_address(host).is_loopback
    return key_of(kind, *target, is_local and this_machine())
