import asyncio
import json
import re
import subprocess
import threading
from contextlib import asynccontextmanager

import anyio
import pytest
from mcp import Client, MCPError, StdioServerParameters

from tests.support.pages import SENTENCE, article, long_article
from tests.support.service import LOOPBACK_ONLY, PORTSIDE, clean_environment, eventually
from tests.support.sites import asked, star


@pytest.fixture(params=["stdio", "http", "http-legacy"])
def connect(request, service, tmp_path):
    @asynccontextmanager
    async def connect():
        stdio = StdioServerParameters(command=PORTSIDE, args=["mcp"], env=clean_environment(tmp_path, **LOOPBACK_ONLY))
        mode = "legacy" if request.param.endswith("legacy") else "auto"
        async with Client(stdio if request.param == "stdio" else f"{service.url}/mcp", mode=mode) as client:
            yield client

    return connect


async def text_of(client, tool, **args):
    """As a host that drops the text whenever structured content comes with it."""
    result = await client.call_tool(tool, args)
    assert result.structured_content is None
    [block] = result.content
    return block.text, result.is_error


async def test_a_conversation(connect, origin):
    async with connect() as client:
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert list(tools) == ["fetch", "http_request", "search", "crawl", "library", "fetch_data", "browse", "sitemap"]
        assert [name for name, tool in tools.items() if not tool.annotations.read_only_hint] == [
            "http_request",
            "library",
            "browse",
        ]
        assert tools["http_request"].annotations.destructive_hint

        text, failed = await text_of(client, "fetch", url=origin.serve("/", long_article(25_000, last="Fin.")))
        assert not failed
        assert SENTENCE in text
        tool, args = re.search(r"Next: (\w+) (\{.*\})$", text).groups()
        rest, _ = await text_of(client, tool, **json.loads(args))
        assert "Fin." in rest
        assert "Next:" not in rest

        for args, named in (
            ({"url": "http://127.0.0.2:1/"}, "network.allowlist"),
            ({"url": origin.url, "settings": {}}, "settings"),
        ):
            text, failed = await text_of(client, "fetch", **args)
            assert (failed, named in text) == (True, True)
        with pytest.raises(MCPError) as raised:
            await client.call_tool("config", {"action": "get"})
        assert raised.value.code == -32602


async def test_a_crawl_reports_its_pages_and_can_be_cancelled(connect, origin):
    dropped, reported = threading.Event(), anyio.Event()
    url = star(origin, 1, lambda exchange: (exchange.stall(), dropped.set()))

    async def on_progress(progress, total, message):
        if "1 of 2 known pages" in message:
            reported.set()

    async with connect() as client:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(client.call_tool, "crawl", {"url": url}, None, on_progress)
            with anyio.fail_after(30):
                await reported.wait()
            await asyncio.to_thread(eventually, lambda: "/p0" in asked(origin))
            tasks.cancel_scope.cancel()
        assert await asyncio.to_thread(dropped.wait, 10)


async def test_a_long_call_reports_progress_and_can_be_cancelled(connect, origin):
    dropped, reported = threading.Event(), anyio.Event()
    url = origin.on("/", lambda exchange: (exchange.stall(), dropped.set()))

    async def on_progress(progress, total, message):
        if "127.0.0.1" in message:
            reported.set()

    async with connect() as client:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(client.call_tool, "fetch", {"url": url, "timeoutMs": 120_000}, None, on_progress)
            with anyio.fail_after(30):
                await reported.wait()
            tasks.cancel_scope.cancel()
        assert await asyncio.to_thread(dropped.wait, 20)
        assert not (await text_of(client, "fetch", url=origin.serve("/next", article())))[1]


def test_stdio_ends_with_its_input(tmp_path):
    result = subprocess.run(
        [PORTSIDE, "mcp"], input=b"", capture_output=True, env=clean_environment(tmp_path), timeout=60
    )
    assert (result.returncode, result.stdout) == (0, b"")
