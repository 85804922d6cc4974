"""A worker process: it runs pickled calls from stdin, one at a time, and dies with its parent."""

import os
import pickle
import signal
import struct
import sys
import time
import traceback
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Thread
from typing import BinaryIO

from portside.api.errors import PortsideError, TooLargeError
from portside.workers.memory import release_memory
from portside.workers.stdin import take_stdin

LENGTH = struct.Struct("!Q")
MAX_MEMORY = 2 * 1024**3
# About the time of a small page's fetch.
PAUSE_S = 0.02
_SECONDS_BEFORE_RELEASE = 10
_PR_SET_PDEATHSIG = 1


def main() -> None:
    # Native code writes to descriptor 1 at will, so the replies get one of their own.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    _set_limits()
    calls: SimpleQueue[bytes] = SimpleQueue()
    Thread(target=_read_calls, args=(os.fdopen(take_stdin(), "rb"), calls), daemon=True).start()
    while True:
        _send(replies, _run(_next_call(calls)))


def _next_call(calls: SimpleQueue[bytes]) -> bytes:
    with suppress(Empty):
        return calls.get(timeout=_SECONDS_BEFORE_RELEASE)
    release_memory()
    return calls.get()


def _send(replies: BinaryIO, reply: bytes) -> None:
    replies.write(LENGTH.pack(len(reply)) + reply)
    replies.flush()


def _set_limits() -> None:
    # Ctrl-C reaches the whole process group, and it is the parent's to act on.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform != "win32":
        # The pool asks for a pause with this signal, since a process that is still starting ignores it.
        signal.signal(signal.SIGURG, lambda *_: time.sleep(PAUSE_S))
    if sys.platform == "linux":
        import ctypes
        import resource

        # Unlike the listening thread, this also ends a worker that is stuck in native code.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        if resource.getrlimit(resource.RLIMIT_DATA)[0] == resource.RLIM_INFINITY:
            resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY, MAX_MEMORY))


def _read_calls(stdin: BinaryIO, calls: SimpleQueue[bytes]) -> None:
    try:
        while header := stdin.read(LENGTH.size):
            calls.put(stdin.read(LENGTH.unpack(header)[0]))
    finally:
        os._exit(0)


def _run(call: bytes) -> bytes:
    """A pickled pair: the result, and the error if there was one."""
    failure: PortsideError
    try:
        function, arguments = pickle.loads(call)
        del call
        return pickle.dumps((function(*arguments), None), pickle.HIGHEST_PROTOCOL)
    except PortsideError as error:
        failure = error
    except MemoryError:
        failure = TooLargeError(
            f"Converting this takes more than {MAX_MEMORY >> 30} GiB of memory. Use a smaller source."
        )
    except RecursionError:
        failure = TooLargeError("The content is nested too deeply to read. Try http_request for its plain text.")
    except Exception as error:
        failure = PortsideError(
            f"A worker failed with {type(error).__name__}. This is a bug in Portside; please report it."
        )
        failure.add_note("".join(traceback.format_tb(error.__traceback__)))
    return pickle.dumps((None, failure))


if __name__ == "__main__":
    main()
