"""Connections to a Valkey server, or to the nodes of a cluster. A node that fails is skipped until a probe succeeds.

valkey-py's cluster client is not used: it retries and reloads the whole cluster within a call when one node fails.
"""

import asyncio
import logging
import re
import ssl
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from valkey import ValkeyError
from valkey.asyncio import BlockingConnectionPool, Connection, Valkey
from valkey.crc import key_slot

from portside.api.errors import NotConfiguredError

log = logging.getLogger(__name__)

SECONDS_TO_ANSWER = 0.25
SECONDS_BETWEEN_PROBES = 0.5
MAX_CONNECTIONS = 16
_SLOWEST_BYTES_PER_S = 10_000_000
_MOVED = re.compile(r"(?:MOVED )?(\d+) (\S*):(\d+)")
# These concern one key or one slot, and say nothing of the node.
_KEY_ERRORS = re.compile(r"WRONGTYPE|^ASK |^TRYAGAIN|Hash slot not served")

Command = tuple[str | bytes | int, ...]


class UnavailableError(Exception):
    pass


class _MovedError(UnavailableError):
    pass


@dataclass(eq=False)
class _Node:
    client: Any
    name: str = ""
    # Why it is being skipped, while it is.
    problem: str | None = None


class _TlsConnection(Connection):
    """The library's own class loads all certificates for each connection, which blocks the event loop."""

    def __init__(self, context: ssl.SSLContext, **options: Any) -> None:
        super().__init__(**options)
        self._context = context

    def _connection_arguments(self) -> dict[str, Any]:
        return {**super()._connection_arguments(), "ssl": self._context}


class Nodes:
    def __init__(self, url: str, tls: Callable[[], ssl.SSLContext]) -> None:
        scheme, _, rest = url.partition(":")
        self._options: dict[str, Any] = {"max_connections": MAX_CONNECTIONS, "lib_name": None, "lib_version": None}
        # Commands have our timeout. The library's uses wait_for, which in Python 3.11 can swallow a cancellation.
        self._options |= {"socket_timeout": None, "socket_connect_timeout": 5}
        tls_problem = None
        if scheme in ("rediss", "valkeys"):
            url = f"redis:{rest}"
            try:
                context = tls()
            except NotConfiguredError as error:
                # This context trusts nobody, so the server stays skipped.
                context, tls_problem = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), str(error).rstrip(".")
            self._options |= {"connection_class": _TlsConnection, "context": context}
        pool = BlockingConnectionPool.from_url(url, **self._options)
        self._options |= {name: value for name, value in pool.connection_kwargs.items() if name != "path"}
        self._first = _Node(Valkey.from_pool(pool), problem=tls_problem)
        # In a cluster: every node that it has named, and the owner of each hash slot.
        self._by_address: dict[tuple[str, int], _Node] = {}
        self._owners: dict[int, _Node] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    @property
    def has_problem(self) -> bool:
        return any(node.problem for node in set(self._owners.values()) or [self._first])

    def is_up(self, key: str) -> bool:
        return not self._owner(key).problem

    async def execute(self, command: Command) -> Any:
        """Its second word is its key. Raises UnavailableError."""
        key = str(command[1])
        for _ in range(2):
            if (node := self._owner(key)).problem:
                break
            with suppress(_MovedError):
                return await self._send(node, command, key)
        raise UnavailableError

    async def check(self, probe_key: Callable[[int], str]) -> tuple[list[str], int]:
        """The problems found by trying each command that we use on each node, and the size of a cluster."""
        await self.discover()
        nodes = set(self._owners.values())
        keys = {self._owner(key): key for key in map(probe_key, range(64 * len(nodes) or 1))}
        for key in keys.values():
            with suppress(UnavailableError):
                for command in _probe_commands(key):
                    await self.execute(command)
        # A redirect may have named other nodes meanwhile.
        asked = {*nodes, *map(self._owner, keys.values())}
        return sorted(f"{node.name}{node.problem}" for node in asked if node.problem), len(nodes)

    async def discover(self) -> None:
        """Learns a cluster's nodes, so that the one in the URL may fail too. Without it, redirects teach them."""
        for node in sorted([self._first, *self._by_address.values()], key=lambda node: bool(node.problem)):
            with suppress(ValkeyError, OSError, RuntimeError):
                async with asyncio.timeout(SECONDS_TO_ANSWER):
                    ranges = await node.client.execute_command("CLUSTER", "SLOTS")
                for first, last, *members in ranges:
                    owner, *_replicas = [self._node_at((host or b"").decode(), port) for host, port, *_ in members]
                    self._owners.update(dict.fromkeys(range(first, last + 1), owner))
                return

    def discover_soon(self) -> None:
        self._start(self.discover())

    async def aclose(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        for node in (self._first, *self._by_address.values()):
            with suppress(ValkeyError, OSError, RuntimeError):
                await node.client.aclose()

    def _owner(self, key: str) -> _Node:
        return self._owners.get(key_slot(key.encode()), self._first) if self._owners else self._first

    def _node_at(self, host: str, port: int) -> _Node:
        """A node that does not know its own address leaves the host empty."""
        host = host.strip("?") or self._options.get("host", "localhost")
        if (host, port) not in self._by_address:
            options: dict[str, Any] = {**self._options, "host": host, "port": port}
            pool = BlockingConnectionPool(**options)
            self._by_address[host, port] = _Node(Valkey.from_pool(pool), f"the node {host}:{port}: ")
        return self._by_address[host, port]

    async def _send(self, node: _Node, command: Command, key: str) -> Any:
        seconds = (
            SECONDS_TO_ANSWER + sum(len(word) for word in command if isinstance(word, bytes)) / _SLOWEST_BYTES_PER_S
        )
        try:
            async with asyncio.timeout(seconds):
                return await node.client.execute_command(*command)
        except TimeoutError:
            problem = f"it did not answer within {seconds:.2f} s"
        # uvloop reports a write to a closed socket as a RuntimeError.
        except (ValkeyError, OSError, RuntimeError) as error:
            problem = str(error).rstrip(".")
        if moved := _MOVED.fullmatch(problem):
            if not self._owners:
                self.discover_soon()
            self._owners[int(moved[1])] = self._node_at(moved[2], int(moved[3]))
            raise _MovedError
        if not _KEY_ERRORS.search(problem):
            if not node.problem:
                log.warning("The shared cache is passed over: %s%s", node.name, problem)
                self._start(self._probe_until_up(node, key))
            node.problem = problem
        raise UnavailableError

    async def _probe_until_up(self, node: _Node, key: str) -> None:
        while node.problem:
            await asyncio.sleep(SECONDS_BETWEEN_PROBES)
            try:
                for command in _probe_commands(key):
                    await self._send(node, command, key)
            except _MovedError:
                node.problem = None
            except UnavailableError:
                if self._owners:
                    # A replica may have taken its place. A node that owns nothing is tried again when it does.
                    await self.discover()
                    node.problem = node.problem if node is self._first or node in self._owners.values() else None
            else:
                node.problem = None
        log.info("The shared cache is in use again")

    def _start(self, work: Any) -> None:
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._tasks.discard)


def _probe_commands(key: str) -> list[Command]:
    """Every command that we use, in the key's hash slot. It writes, since a full server still answers a ping."""
    key += ":probe"
    return [
        ("SET", key, "", "PX", 1000),
        ("GET", key),
        ("MGET", key),
        ("PEXPIRE", key, 1000),
        ("PTTL", key),
        ("DEL", key),
    ]
