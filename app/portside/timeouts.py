"""In Python 3.11, `asyncio.wait_for` can swallow a cancellation, and a call would then lose its deadline."""

import asyncio
from collections.abc import Awaitable
from typing import TypeVar

Result = TypeVar("Result")


async def wait_for(work: Awaitable[Result], seconds: float) -> Result:
    async with asyncio.timeout(seconds):
        return await work
