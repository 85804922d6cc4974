"""The pool of worker processes. Cancelling a call kills its worker, so a deadline holds even in native code."""

import asyncio
import pickle
import sys
from asyncio.subprocess import DEVNULL, PIPE, Process
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import TypeVar, TypeVarTuple

from portside.api.errors import UnreadableDocumentError
from portside.workers import process as worker

Result = TypeVar("Result")
Arguments = TypeVarTuple("Arguments")

# A worker that was handed this much is replaced, because it would keep the memory that it grew into.
_RETIRING_SIZE = 8 * 1024 * 1024


class Workers:
    def __init__(self, count: int, environ: Mapping[str, str]) -> None:
        self._turns = asyncio.Semaphore(count)
        # Each worker is one core's worth of work; NumPy's thread pool would only cost memory.
        self._environ = {**environ, "OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
        self._idle: list[Process] = []
        # Every process until it has ended and been reaped, the killed ones too.
        self._endings: dict[Process, asyncio.Task[int]] = {}

    async def run(self, function: Callable[[*Arguments], Result], *arguments: *Arguments) -> Result:
        """Calls a module-level function in a worker. A crash may not be this call's doing, so it gets a second one."""
        async with self._turns:
            call = pickle.dumps((function, arguments), pickle.HIGHEST_PROTOCOL)
            reply = await self._exchange(call) or await self._exchange(call)
        if reply is None:
            raise UnreadableDocumentError(
                "The content crashed its converter twice. It may be damaged; try another copy."
            )
        result: Result
        result, error = pickle.loads(reply)
        if error:
            raise error
        return result

    async def aclose(self) -> None:
        for process in self._endings:
            _kill(process)
        await asyncio.gather(*self._endings.values())

    async def _exchange(self, call: bytes) -> bytes | None:
        """The reply, or None if the worker died."""
        process = await self._take()
        assert process.stdin and process.stdout
        reply = None
        try:
            process.stdin.writelines((worker.LENGTH.pack(len(call)), call))
            (length,) = worker.LENGTH.unpack(await process.stdout.readexactly(worker.LENGTH.size))
            reply = await process.stdout.readexactly(length)
        # uvloop reports a write to a closed pipe as a RuntimeError.
        except (asyncio.IncompleteReadError, OSError, RuntimeError):
            pass
        finally:
            if reply is None or len(call) > _RETIRING_SIZE:
                _kill(process)
            else:
                self._idle.append(process)
        return reply

    async def _take(self) -> Process:
        while self._idle:
            process = self._idle.pop()
            if process.returncode is None:
                return process
        # -P: a file in the host's working folder must not be imported in place of a library.
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", worker.__name__),
            stdin=PIPE,
            stdout=PIPE,
            stderr=DEVNULL,
            env=self._environ,
            limit=1024 * 1024,
        )
        self._endings[process] = asyncio.create_task(process.wait())
        self._endings[process].add_done_callback(lambda _: self._endings.pop(process))
        return process


def _kill(process: Process) -> None:
    with suppress(ProcessLookupError):
        process.kill()
