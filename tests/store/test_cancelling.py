"""A deadline cancels a call once, so nothing on its way may swallow that."""

import asyncio
import ssl

from portside.store.nodes import Nodes
from tests.support.valkey import ValkeyServer


async def test_a_command_can_be_cancelled_at_any_step():
    with ValkeyServer() as valkey:
        nodes = Nodes(valkey.url, ssl.create_default_context)
        client = nodes._first.client
        for steps in range(1, 12):
            await client.ping()
            command = asyncio.ensure_future(client.ping())
            for _ in range(steps):
                await asyncio.sleep(0)
            was_running = command.cancel()
            await asyncio.wait([command])
            assert command.cancelled() == was_running, steps
        await nodes.aclose()
