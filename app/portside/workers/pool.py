"""The pool of worker processes. Cancelling a call kills its worker, so a deadline holds even in native code."""

import asyncio
import pickle
import signal
import sys
import time
from asyncio.subprocess import DEVNULL, PIPE, Process
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from typing import TypeVar, TypeVarTuple

from portside.api.errors import UnreadableDocumentError
from portside.workers import process as worker

Result = TypeVar("Result")
Arguments = TypeVarTuple("Arguments")

# A job that runs this long makes room for the next one in its lane.
LONG_JOB_S = 1.0
# A worker that is not worth keeping warm exits after this long without a job.
IDLE_S = 20.0
# Whatever is handed this much is slow.
SLOW_SIZE = 2 * 1024 * 1024
# A worker that was handed this much is ended at once, because it would keep the memory that it grew into.
RECYCLE_SIZE = 8 * 1024 * 1024


@dataclass
class _Worker:
    process: Process
    jobs: int = 0
    has_grown: bool = False
    idle_since: float = 0


@dataclass
class _Lane:
    """Each lane has its own workers, so that a page finds one that is warm."""

    slots: asyncio.Semaphore
    min_idle: int
    idle: list[_Worker] = field(default_factory=list)
    busy: set[Process] = field(default_factory=set)


class Workers:
    """`count` quick jobs and `count` slow ones start at once, and twice `count` long ones may run on beside them."""

    def __init__(self, count: int, environ: Mapping[str, str]) -> None:
        self.count = count
        self._quick = _Lane(asyncio.Semaphore(count), min_idle=count)
        self._slow = _Lane(asyncio.Semaphore(count), min_idle=0)
        self._paused_at = 0.0
        self._long_slots = asyncio.Semaphore(2 * count)
        # Each worker is one core's worth of work; NumPy's thread pool would only cost memory.
        self._environ = {**environ, "OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
        # Every process until it has ended and been reaped, the killed ones too.
        self._exits: dict[Process, asyncio.Task[int]] = {}

    async def run(self, function: Callable[[*Arguments], Result], *arguments: *Arguments, slow: bool = False) -> Result:
        """Calls a module-level function in a worker. A crash may not be this call's doing, so it gets a second one."""
        is_large = sum(len(each) for each in arguments if isinstance(each, str | bytes)) > SLOW_SIZE
        lane = self._slow if slow or is_large else self._quick
        if lane is self._quick:
            self._pause_slow_jobs()
        async with self._slot(lane):
            call = (function, arguments)
            reply = await self._call_worker(lane, call) or await self._call_worker(lane, call)
        if reply is None:
            raise UnreadableDocumentError(
                "The content crashed its converter twice. It may be damaged; try another copy."
            )
        result: Result
        result, error = pickle.loads(reply)
        if error:
            raise error
        return result

    def dismiss_idle(self) -> None:
        """Ends the workers that only a burst or a large document called for."""
        for lane in (self._quick, self._slow):
            warm = [each for each in reversed(lane.idle) if not each.has_grown][: lane.min_idle]
            for each in [each for each in lane.idle if time.monotonic() - each.idle_since > IDLE_S]:
                if each not in warm:
                    lane.idle.remove(each)
                    _kill(each.process)

    async def aclose(self) -> None:
        for process in self._exits:
            _kill(process)
        await asyncio.gather(*self._exits.values())

    def _pause_slow_jobs(self) -> None:
        """Frees the cores for a quick job, for at most half of the time.

        A lower priority would do that too, but it would also yield to every other program on the machine.
        """
        is_full = len(self._slow.busy) >= self.count
        if sys.platform != "win32" and is_full and time.monotonic() - self._paused_at > 2 * worker.PAUSE_S:
            self._paused_at = time.monotonic()
            for process in self._slow.busy:
                with suppress(ProcessLookupError):
                    process.send_signal(signal.SIGURG)

    @asynccontextmanager
    async def _slot(self, lane: _Lane) -> AsyncIterator[None]:
        """A slot in the lane. A long job moves to a long slot as soon as one is free."""
        held = lane.slots

        async def move_to_long_slot() -> None:
            nonlocal held
            await asyncio.sleep(LONG_JOB_S)
            await self._long_slots.acquire()
            held.release()
            held = self._long_slots

        await held.acquire()
        moving = asyncio.create_task(move_to_long_slot())
        try:
            yield
        finally:
            moving.cancel()
            held.release()

    async def _call_worker(self, lane: _Lane, call: object) -> bytes | None:
        """The reply, or None if the worker died."""
        acquired, started = await self._acquire(lane), time.monotonic()
        process = acquired.process
        assert process.stdin and process.stdout
        reply, size = None, 0
        lane.busy.add(process)
        try:
            size = _send(process.stdin, call)
            (length,) = worker.LENGTH.unpack(await process.stdout.readexactly(worker.LENGTH.size))
            reply = await process.stdout.readexactly(length)
        # uvloop reports a write to a closed pipe as a RuntimeError.
        except (asyncio.IncompleteReadError, OSError, RuntimeError):
            pass
        finally:
            lane.busy.discard(process)
            if reply is None or size > RECYCLE_SIZE:
                _kill(process)
            else:
                acquired.jobs, acquired.idle_since = acquired.jobs + 1, time.monotonic()
                # The first job's time goes on imports, and says nothing of memory.
                acquired.has_grown |= acquired.jobs > 1 and acquired.idle_since - started > LONG_JOB_S
                lane.idle.append(acquired)
        return reply

    async def _acquire(self, lane: _Lane) -> _Worker:
        while lane.idle:
            if (acquired := lane.idle.pop()).process.returncode is None:
                return acquired
        # -P: a file in the host's working folder must not be imported in place of a library.
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", worker.__name__),
            stdin=PIPE,
            stdout=PIPE,
            stderr=DEVNULL,
            env=self._environ,
            limit=1024 * 1024,
        )
        self._exits[process] = asyncio.create_task(process.wait())
        self._exits[process].add_done_callback(lambda _: self._exits.pop(process))
        return _Worker(process)


def _send(stdin: asyncio.StreamWriter, call: object) -> int:
    """Returns the size. The pickled copy of a large body is freed once it is written, not when the job ends."""
    pickled = pickle.dumps(call, pickle.HIGHEST_PROTOCOL)
    stdin.writelines((worker.LENGTH.pack(len(pickled)), pickled))
    return len(pickled)


def _kill(process: Process) -> None:
    with suppress(ProcessLookupError):
        process.kill()
