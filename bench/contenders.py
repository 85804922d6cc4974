"""Portside and its peers, each as a way from a URL to the whole of its Markdown, with any cache off."""

import asyncio
import json
import os
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from itertools import count
from typing import Any, NamedTuple

import psutil

from bench import harness

CORES = os.cpu_count() or 1

_TRAFILATURA = """
import json, sys, urllib.request, trafilatura
for line in sys.stdin:
    request = json.loads(line)
    html = urllib.request.urlopen(request["params"]["url"]).read()
    text = trafilatura.extract(html, output_format="markdown", include_comments=False)
    print(json.dumps({"id": request["id"], "result": text or ""}), flush=True)
"""


class Contender(NamedTuple):
    fetch: Callable[[str], Awaitable[str]]
    processes: list[psutil.Process]


class Peer:
    """A process that speaks JSON-RPC on stdio, with any number of calls in flight."""

    def __init__(self, process: asyncio.subprocess.Process) -> None:
        self.process = process
        self._ids = count()
        self._waiting: dict[int, asyncio.Future[Any]] = {}
        self._listener = asyncio.create_task(self._listen())

    def send(self, **message: object) -> None:
        assert self.process.stdin
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")

    async def ask(self, method: str, **params: object) -> Any:
        number = next(self._ids)
        reply = self._waiting[number] = asyncio.get_running_loop().create_future()
        self.send(id=number, method=method, params=params)
        return await asyncio.wait_for(reply, 120)

    async def call_tool(self, name: str, **arguments: object) -> str:
        result = await self.ask("tools/call", name=name, arguments=arguments)
        return "" if result.get("isError") else str(result["content"][0]["text"])

    async def _listen(self) -> None:
        assert self.process.stdout
        async for line in self.process.stdout:
            if (message := json.loads(line)).get("id") in self._waiting:
                self._waiting.pop(message["id"]).set_result(message.get("result", {"isError": True}))


@asynccontextmanager
async def _peers(
    how_many: int, command: list[str], fetch: Callable[[Peer, str], Awaitable[str]], *, mcp: bool = True, **env: str
) -> AsyncIterator[Contender]:
    """Each call goes to the process that has the fewest in flight."""
    load: dict[Peer, int] = {}

    async def balanced(url: str) -> str:
        peer = min(load, key=load.__getitem__)
        load[peer] += 1
        try:
            return await fetch(peer, url)
        finally:
            load[peer] -= 1

    async with AsyncExitStack() as stack:
        for _ in range(how_many):
            pipes: dict[str, Any] = {"stdin": -1, "stdout": -1, "stderr": asyncio.subprocess.DEVNULL, "limit": 2**26}
            peer = Peer(await asyncio.create_subprocess_exec(*command, env=os.environ | env, **pipes))
            stack.push_async_callback(peer.process.wait)
            stack.callback(peer.process.kill)
            if mcp:
                client = {"name": "bench", "version": "0"}
                await peer.ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
                peer.send(method="notifications/initialized")
            load[peer] = 0
        yield Contender(balanced, [psutil.Process(peer.process.pid) for peer in load])


@asynccontextmanager
async def portside(how_many: int) -> AsyncIterator[Contender]:
    """One service, whatever `how_many` is: it starts its own workers as callers need them."""
    idle: list[harness.Connection] = []

    async def fetch(url: str) -> str:
        connection = idle.pop() if idle else harness.Connection(port)
        entry = await connection.call("fetch", url=url, fresh=True, backend="direct")
        text: str = entry["content"]
        while entry.get("cacheSlice", {}).get("more"):
            entry = await connection.call(
                "fetch", cacheId=entry["cacheId"], offset=entry["cacheSlice"]["end"], limit=20_000
            )
            text += entry["content"]
        idle.append(connection)
        return text

    with harness.portside() as (process, port):
        yield Contender(fetch, [process])
        for connection in idle:
            connection.close()


def fastcrw(binary: str, origin: str, how_many: int) -> Any:
    async def fetch(peer: Peer, url: str) -> str:
        reply = json.loads(await peer.call_tool("crw_scrape", url=url, maxLength=0) or "{}")
        return reply.get("markdown") or ""

    # No renderer, no download of one, and no pause between requests to one host.
    return _peers(
        how_many,
        [binary],
        fetch,
        CRW_LOCAL="1",
        CRW_RENDERER__MODE="none",
        CRW_RENDERER__LIGHTPANDA__WS_URL=origin.replace("http", "ws") + "/",
        CRW_ALLOW_LOOPBACK_FOR_TESTS="1",
        CRW_CRAWLER__REQUESTS_PER_SECOND="0",
    )


def mcp_server_fetch(python: str, how_many: int) -> Any:
    async def fetch(peer: Peer, url: str) -> str:
        return (await peer.call_tool("fetch", url=url, max_length=999_999)).partition(f"{url}:\n")[2]

    return _peers(how_many, [python, "-m", "mcp_server_fetch", "--ignore-robots-txt", "--allow-private-ips"], fetch)


def trafilatura(python: str, how_many: int) -> Any:
    return _peers(how_many, [python, "-c", _TRAFILATURA], lambda peer, url: peer.ask("extract", url=url), mcp=False)
