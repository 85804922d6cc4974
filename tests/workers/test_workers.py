import asyncio
import os
import signal
import time

import psutil
import pytest

from portside.api.errors import PortsideError, TooLargeError, UnreadableDocumentError
from portside.workers.pool import Workers


@pytest.fixture
async def workers():
    pool = Workers(1, os.environ)
    yield pool
    await pool.aclose()


async def test_a_worker_is_reused(workers):
    assert await workers.run(os.getpid) == await workers.run(os.getpid) != os.getpid()


async def test_a_deadline_kills_the_worker(workers):
    stuck = psutil.Process(await workers.run(os.getpid))
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(workers.run(time.sleep, 60), 0.1)
    assert await workers.run(os.getpid) != stuck.pid
    assert not stuck.is_running() or stuck.status() == psutil.STATUS_ZOMBIE


async def test_a_worker_killed_from_outside_costs_the_call_nothing(workers):
    victim = psutil.Process(await workers.run(os.getpid))
    call = asyncio.create_task(workers.run(time.sleep, 0.3))
    await asyncio.sleep(0.05)
    victim.kill()
    assert await call is None


async def test_two_crashes_mean_an_unreadable_document(workers):
    with pytest.raises(UnreadableDocumentError):
        await workers.run(os._exit, 1)
    assert await workers.run(len, "still serving") == 13


async def test_native_output_does_not_break_the_exchange(workers):
    for descriptor in (1, 2):
        assert await workers.run(os.write, descriptor, b"x" * 200_000) == 200_000


@pytest.mark.skipif(not psutil.LINUX, reason="only Linux caps a worker's memory")
async def test_a_workers_memory_is_capped(workers):
    with pytest.raises(TooLargeError):
        await workers.run(bytearray, 3 * 2**30)


async def test_an_unforeseen_error_is_internal_and_does_not_quote_its_input(workers):
    with pytest.raises(PortsideError) as raised:
        await workers.run(int, "SECRET")
    assert raised.value.code == "internal"
    assert "SECRET" not in str(raised.value)


async def test_the_working_folder_is_not_imported_from(workers, tmp_path, monkeypatch):
    (tmp_path / "queue.py").write_text("raise SystemExit")
    monkeypatch.chdir(tmp_path)
    assert await workers.run(os.getcwd) == str(tmp_path)


@pytest.mark.skipif(psutil.WINDOWS, reason="Windows has no such signal")
async def test_slow_jobs_pause_for_a_quick_one(workers):
    await workers.run(os.getpid, slow=True)
    slow = asyncio.create_task(workers.run(signal.pause, slow=True))
    async with asyncio.timeout(60):
        while not slow.done():
            assert await workers.run(abs, -1) == 1
    assert slow.result() is None
