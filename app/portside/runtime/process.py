"""The event loop, logging, signals and exit of a long-lived process."""

import asyncio
import logging
import os
import signal
import sys
import time
from collections.abc import Coroutine
from contextlib import suppress
from queue import Full, Queue
from threading import Thread
from typing import Any, NoReturn

from portside.runtime.open_files import raise_open_files_limit
from portside.runtime.runtime import Runtime

_MAX_QUEUED_LINES = 1000
_SECONDS_TO_CLOSE = 0.7
# Time to send the replies to /shutdown and to the aborted calls.
_SECONDS_TO_REPLY = 0.02


class StderrHandler(logging.Handler):
    """Never blocks, because a parent may not read our stderr: a thread writes, and a full queue drops lines."""

    def __init__(self) -> None:
        super().__init__()
        self.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
        self._lines: Queue[str] = Queue(_MAX_QUEUED_LINES)
        Thread(target=self._write, daemon=True).start()

    def emit(self, record: logging.LogRecord) -> None:
        with suppress(Full):
            self._lines.put_nowait(self.format(record))

    def flush(self) -> None:
        deadline = time.monotonic() + 0.1
        while self._lines.unfinished_tasks and time.monotonic() < deadline:
            time.sleep(0.002)

    def _write(self) -> None:
        while True:
            line = self._lines.get()
            with suppress(OSError):
                os.write(2, f"{line}\n".encode(errors="replace"))
            self._lines.task_done()


def start_logging(level: str) -> None:
    # Libraries stay at warnings: their debug lines carry URLs and headers.
    logging.basicConfig(level=logging.WARNING, handlers=[StderrHandler()])
    logging.getLogger("portside").setLevel(level.upper())
    logging.captureWarnings(True)


def run_then_exit(main: Coroutine[Any, Any, None]) -> NoReturn:
    """Exits without the interpreter's own clean-up, which would wait for any look-up still stuck in a thread."""
    raise_open_files_limit()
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
