"""The Valkey or Redis server that several services share. No call waits for it twice, and none fails because of it."""

import asyncio
import hashlib
import logging
import secrets
import socket
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from httpx2 import URL

from portside.net.urls import host_of, is_loopback, port_of

log = logging.getLogger(__name__)

# The first byte of each value.
FORMAT_VERSION = b"\x02"
SECONDS_TO_ANSWER = 0.25
SECONDS_BETWEEN_PROBES = 0.5
# A lease expires this long after its holder last renewed it, so a killed service frees what it held.
LEASE_S = 3.0
_SLOWEST_BYTES_PER_S = 10_000_000
_FIRST_POLL_S, _LONGEST_POLL_S = 0.005, 0.1
# The holders of KEYS[1] are a sorted set, by the server's time at which each lapses. ARGV: holder, most, lease in ms.
_TAKE_LEASE = """
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
redis.call('ZREMRANGEBYSCORE', KEYS[1], '-inf', now)
if not redis.call('ZSCORE', KEYS[1], ARGV[1]) and redis.call('ZCARD', KEYS[1]) >= tonumber(ARGV[2]) then return 0 end
redis.call('ZADD', KEYS[1], now + ARGV[3], ARGV[1])
return redis.call('PEXPIRE', KEYS[1], ARGV[3])
"""
_MARK = "if redis.call('PTTL', KEYS[1]) < tonumber(ARGV[1]) then redis.call('PSETEX', KEYS[1], ARGV[1], ARGV[2]) end"


def key_of(kind: str, *parts: object) -> str:
    """A digest, so that the server learns no URL, host or id from its keys."""
    return f"portside:{kind}:{hashlib.sha256(repr(parts).encode()).hexdigest()}"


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


# It writes, since a full server still answers a ping.
_PROBE = ("SET", key_of("probe"), "", "PX", 1000)


def milliseconds(seconds: float) -> int:
    return min(max(round(seconds * 1000), 1), 2**40)


class Fleet:
    def __init__(self, url: str, ca_file: str) -> None:
        from valkey.asyncio import Valkey

        # Why the server is being passed over, while it is.
        self.problem: str | None = None
        trust: dict[str, Any] = {"ssl_check_hostname": True, "ssl_ca_certs": ca_file or None}
        is_tls = url.partition(":")[0] in ("rediss", "valkeys")
        self._client: Any = Valkey.from_url(url, lib_name=None, lib_version=None, **(trust if is_tls else {}))
        self._probing: asyncio.Task[None] | None = None

    async def execute(self, *command: str | bytes | int) -> Any:
        """The answer, or None if the server is slow, full or gone. It is then passed over until it is well again."""
        if self.problem:
            return None
        size = sum(len(word) for word in command if isinstance(word, bytes))
        answer = await self._try(command, SECONDS_TO_ANSWER + size / _SLOWEST_BYTES_PER_S)
        if self.problem and not self._probing:
            log.warning("The shared cache is passed over: %s", self.problem)
            self._probing = asyncio.create_task(self._probe_until_well())
        return answer

    async def check(self) -> str | None:
        """What is wrong with the server, if anything."""
        await self.execute(*_PROBE)
        return self.problem

    @asynccontextmanager
    async def lease(self, key: str, most: int, patience_s: float) -> AsyncIterator[None]:
        """One of `most` leases over all services, waited for at most `patience_s`."""
        holder, give_up, pause = secrets.token_hex(8), time.monotonic() + patience_s, _FIRST_POLL_S
        take = ("EVAL", _TAKE_LEASE, 1, key, holder, most, milliseconds(LEASE_S))

        async def renew() -> None:
            while True:
                await asyncio.sleep(LEASE_S / 3)
                await self.execute(*take)

        while await self.execute(*take) == 0 and time.monotonic() < give_up:
            await asyncio.sleep(pause)
            pause = min(pause * 1.5, _LONGEST_POLL_S)
        renewing = asyncio.create_task(renew())
        try:
            yield
        finally:
            renewing.cancel()
            await self.execute("ZREM", key, holder)

    async def mark(self, key: str, seconds: float, value: bytes = b"") -> None:
        """For so long, unless it is marked for longer already."""
        await self.execute("EVAL", _MARK, 1, key, milliseconds(seconds), value)

    async def seconds_marked(self, key: str) -> float:
        return max(float(await self.execute("PTTL", key) or 0), 0) / 1000

    async def aclose(self) -> None:
        if self._probing:
            self._probing.cancel()
        await self._client.aclose()

    async def _try(self, command: tuple[str | bytes | int, ...], seconds: float) -> Any:
        from valkey import ValkeyError

        try:
            async with asyncio.timeout(seconds):
                return await self._client.execute_command(*command)
        except TimeoutError:
            self.problem = f"it did not answer within {seconds:.2f} s"
        # uvloop reports a write to a closed socket as a RuntimeError.
        except (ValkeyError, OSError, RuntimeError) as error:
            # A key that holds something else is one damaged value, and says nothing of the server.
            if "WRONGTYPE" not in str(error):
                self.problem = str(error).rstrip(".")
        return None

    async def _probe_until_well(self) -> None:
        while self.problem:
            await asyncio.sleep(SECONDS_BETWEEN_PROBES)
            if await self._try(_PROBE, SECONDS_TO_ANSWER):
                self.problem = None
        self._probing = None
        log.info("The shared cache is in use again")
