"""Logging that never blocks, because a parent may never read our stderr."""

import logging
import os
import time
from contextlib import suppress
from queue import Full, Queue
from threading import Thread

_MOST_WAITING_LINES = 1000


class StderrHandler(logging.Handler):
    """Writes from a thread of its own, and drops lines once too many wait."""

    def __init__(self) -> None:
        super().__init__()
        self.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
        self._lines: Queue[str] = Queue(_MOST_WAITING_LINES)
        Thread(target=self._write, daemon=True).start()

    def emit(self, record: logging.LogRecord) -> None:
        with suppress(Full):
            self._lines.put_nowait(self.format(record))

    def flush(self) -> None:
        patience = time.monotonic() + 0.1
        while self._lines.unfinished_tasks and time.monotonic() < patience:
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
