"""Starting and stopping: the socket, the ready line, and the four causes of a stop."""

import asyncio
import os
import secrets
import socket
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from threading import Thread
from typing import NoReturn

import uvicorn

from portside.api.errors import InvalidRequestError
from portside.runtime.process import close_promptly, run_then_exit, start_logging, stop_on_signals
from portside.runtime.runtime import Runtime
from portside.server.app import create_app
from portside.settings.store import SettingsStore
from portside.workers.stdin import take_stdin

KEEP_ALIVE_S = 75


def serve(store: SettingsStore, port: int, *, watch_stdin: bool, on_ready: Callable[[int, str], None]) -> NoReturn:
    """Runs the service until it is stopped. `on_ready` gets the port and the console's key."""
    listener = _listen(port)
    start_logging(store.current().server.log_level)
    run_then_exit(_serve(store, listener, watch_stdin, on_ready))


def _listen(port: int) -> socket.socket:
    # Without the protocol, asyncio leaves Nagle's algorithm on, and each keep-alive request waits 40 ms.
    listener = socket.socket(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    # On Windows, SO_REUSEADDR would let a second program take the port over.
    if sys.platform != "win32":
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind(("127.0.0.1", port))
        listener.listen()
    except (OSError, OverflowError) as error:
        listener.close()
        raise InvalidRequestError(f"Cannot listen on port {port}: {error}. Give another --port, or none.") from None
    return listener


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Uvicorn's own handling would wait for running calls, and then die by the signal."""
        yield


async def _serve(
    store: SettingsStore, listener: socket.socket, watch_stdin: bool, on_ready: Callable[[int, str], None]
) -> None:
    port = listener.getsockname()[1]
    runtime = Runtime.start(store, port)
    runtime.warm_up()
    stopping = asyncio.Event()
    stop_on_signals(stopping)
    if watch_stdin:
        _stop_at_end_of_stdin(stopping)
    console_key = secrets.token_urlsafe(24)
    token = store.environ.get("PORTSIDE_TOKEN", "").strip()
    config = uvicorn.Config(
        create_app(runtime, token=token, console_key=console_key, stop=stopping.set),
        lifespan="off",
        ws="none",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=KEEP_ALIVE_S,
    )
    serving = asyncio.create_task(_Server(config).serve([listener]))
    # The socket is listening, so a caller who is quicker than uvicorn only waits in its queue.
    os.write(1, b'{"type":"ready","port":%d}\n' % port)
    on_ready(port, console_key)
    serving.add_done_callback(lambda _: stopping.set())
    await stopping.wait()
    await close_promptly(runtime)
    if serving.done():
        serving.result()


def _stop_at_end_of_stdin(stopping: asyncio.Event) -> None:
    """Only a pipe or a socket ties us to a parent. A terminal, a file or /dev/null does not."""
    loop = asyncio.get_running_loop()

    def wait_for_end(stdin: int) -> None:
        with suppress(OSError):
            while os.read(stdin, 65536):
                pass
        loop.call_soon_threadsafe(stopping.set)

    with suppress(OSError):
        mode = os.fstat(0).st_mode
        if stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode):
            Thread(target=wait_for_end, args=(take_stdin(),), daemon=True).start()
