"""The Valkey or Redis that several services share. No call waits for it twice, and none fails because of it.

It runs no scripts, since many servers forbid them.
"""

import asyncio
import hashlib
import secrets
import socket
import ssl
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from httpx2 import URL

from portside.net.urls import host_of, is_loopback, port_of

# The first byte of each packed value.
FORMAT_VERSION = b"\x02"
# A lease expires this long after its holder last renewed it, so a killed service frees what it held.
LEASE_S = 3.0
_FIRST_POLL_S, _LONGEST_POLL_S = 0.005, 0.1


def key_of(kind: str, *parts: object) -> str:
    """A digest, so that the server learns no URL, host or id. As a hash tag, it keeps suffixed keys on one node."""
    return f"portside:{kind}:{{{hashlib.sha256(repr(parts).encode()).hexdigest()}}}"


def host_key(kind: str, url: URL, account: str) -> str:
    """A loopback address is another server on each machine."""
    return key_of(kind, host_of(url), port_of(url), account, is_loopback(host_of(url)) and this_machine())


@cache
def this_machine() -> str:
    """A container has a loopback of its own, so on Linux the network namespace counts too."""
    facts = [socket.gethostname()]
    with suppress(OSError):
        facts += [str(Path("/proc/self/ns/net").readlink()), Path("/proc/sys/kernel/random/boot_id").read_text()]
    return hashlib.sha256(repr(facts).encode()).hexdigest()


def milliseconds(seconds: float) -> int:
    return min(max(round(seconds * 1000), 1), 2**40)


class Fleet:
    def __init__(self, url: str, tls: Callable[[], ssl.SSLContext] = ssl.create_default_context) -> None:
        from portside.store.nodes import Nodes, UnavailableError

        self.nodes = Nodes(url, tls)
        self._unavailable = UnavailableError

    async def execute(self, *command: str | bytes | int) -> Any:
        """The answer, or None if the key's server is slow, full or gone."""
        with suppress(self._unavailable):
            return await self.nodes.execute(command)
        return None

    async def check(self) -> tuple[list[str], int]:
        """What is wrong, and the number of nodes if it is a cluster."""
        return await self.nodes.check(lambda number: key_of("probe", number))

    @asynccontextmanager
    async def lease(self, key: str, most: int, patience_s: float) -> AsyncIterator[None]:
        """One of `most` leases over all services, waited for at most `patience_s`."""
        holder, give_up, pause = secrets.token_bytes(8), time.monotonic() + patience_s, _FIRST_POLL_S
        held = None
        with suppress(self._unavailable):
            while not (held := await self._take(key, most, holder)) and time.monotonic() < give_up:
                await asyncio.sleep(pause)
                pause = min(pause * 1.5, _LONGEST_POLL_S)
        if not held:
            yield
            return
        renewing = asyncio.create_task(self._renew(held, holder))
        try:
            yield
        finally:
            renewing.cancel()
            if await self.execute("GET", held) == holder:
                await self.execute("DEL", held)

    async def mark(self, key: str, seconds: float, value: bytes = b"") -> None:
        """For so long, unless it is marked for longer already."""
        command = ("SET", key, value, "PX", milliseconds(seconds))
        if not await self.execute(*command, "NX") and await self.seconds_marked(key) < seconds:
            await self.execute(*command)

    async def seconds_marked(self, key: str) -> float:
        return max(float(await self.execute("PTTL", key) or 0), 0) / 1000

    async def aclose(self) -> None:
        await self.nodes.aclose()

    async def _take(self, key: str, most: int, holder: bytes) -> str | None:
        for number in range(most):
            if await self.nodes.execute(("SET", f"{key}:{number}", holder, "NX", "PX", milliseconds(LEASE_S))):
                return f"{key}:{number}"
        return None

    async def _renew(self, key: str, holder: bytes) -> None:
        while True:
            await asyncio.sleep(LEASE_S / 3)
            if await self.execute("GET", key) in (holder, None):
                await self.execute("SET", key, holder, "PX", milliseconds(LEASE_S))
