"""How a process that holds a Runtime runs and ends."""

import asyncio
import logging
import os
import signal
import sys
from collections.abc import Coroutine
from typing import Any, NoReturn

from portside.runtime.runtime import Runtime

_SECONDS_TO_CLOSE = 0.7
# For the replies to /shutdown and to the aborted calls to leave.
_SECONDS_TO_REPLY = 0.02


def run_then_exit(main: Coroutine[Any, Any, None]) -> NoReturn:
    """Exits without the interpreter's own clean-up, which would wait for any look-up still stuck in a thread."""
    if sys.platform == "win32":
        loop = asyncio.new_event_loop()
    else:
        import uvloop

        loop = uvloop.new_event_loop()
    loop.run_until_complete(main)
    logging.shutdown()
    os._exit(0)


def stop_on_signals(stopping: asyncio.Event) -> None:
    loop = asyncio.get_running_loop()
    for number in (signal.SIGINT, signal.SIGTERM):
        if sys.platform == "win32":
            signal.signal(number, lambda *_: loop.call_soon_threadsafe(stopping.set))
        else:
            loop.add_signal_handler(number, stopping.set)


async def close_promptly(runtime: Runtime) -> None:
    await asyncio.wait([asyncio.create_task(runtime.aclose())], timeout=_SECONDS_TO_CLOSE)
    await asyncio.sleep(_SECONDS_TO_REPLY)
