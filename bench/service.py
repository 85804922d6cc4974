"""The service against a bare FastAPI app, and against itself when idle: `python -m bench.service`."""

import asyncio
import sys
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, closing
from functools import partial
from itertools import cycle
from statistics import median

import psutil

from bench import harness
from bench.corpora import load_news
from bench.harness import Connection

STARTS = 9
SECONDS = 5
CALLERS = 16

Server = Callable[[], AbstractContextManager[tuple[psutil.Process, int]]]
bare: Server = partial(harness.listening, [sys.executable, "-m", "bench.bare_app"])


def report(what: str, ours: float, yardstick: float, unit: str) -> None:
    print(f"{what:52}{ours:9.2f} /{yardstick:9.2f} {unit:6} = {ours / yardstick:5.2f}", flush=True)


async def start_up(server: Server) -> tuple[float, float]:
    """Milliseconds to the ready line, and the resident megabytes once it has answered a request."""
    started = time.perf_counter()
    with server() as (process, port), closing(Connection(port)) as connection:
        ready = time.perf_counter() - started
        await connection.request("/content")
        return ready * 1000, process.memory_info().rss / harness.MB


async def requests_a_second(port: int, path: str) -> float:
    async def caller() -> int:
        with closing(Connection(port)) as connection:
            done = 0
            while time.monotonic() < end:
                assert "error" not in await connection.request(path)
                done += 1
            return done

    end = time.monotonic() + SECONDS
    return sum(await asyncio.gather(*(caller() for _ in range(CALLERS)))) / SECONDS


async def latencies(port: int, path: str, body: object = None) -> list[float]:
    times, end = [], time.monotonic() + SECONDS
    with closing(Connection(port)) as connection:
        while time.monotonic() < end:
            started = time.perf_counter()
            reply = await connection.request(path, body)
            times.append((time.perf_counter() - started) * 1000)
            assert reply["ok"]
            await asyncio.sleep(0.01)
    return times


async def keep_busy(port: int, urls: list[str]) -> None:
    with closing(Connection(port)) as connection:
        for url in cycle(urls):
            assert (await connection.call("fetch", url=url, fresh=True, backend="direct"))["status"] == "ok"


async def main() -> None:
    harness.compile_source()
    runs = [(await start_up(harness.portside), await start_up(bare)) for _ in range(STARTS)]
    for column, (what, unit) in enumerate((("Ready line", "ms"), ("Memory before the first conversion", "MB"))):
        report(f"{what} / bare", *(median(run[side][column] for run in runs) for side in (0, 1)), unit)

    with harness.origin("--news") as origin, harness.portside() as (_, port), bare() as (_, bare_port):
        with closing(Connection(port)) as connection:
            cache_id = (await connection.call("fetch", url=f"{origin}/long/a"))["cacheId"]
        ours, theirs = (
            await requests_a_second(port, f"/content?c={cache_id}"),
            await requests_a_second(bare_port, "/content"),
        )
        report("/content / bare route", ours, theirs, "a sec")

        probes = {"/health": ("/health", None), "Slice": ("/invoke", {"tool": "fetch", "args": {"cacheId": cache_id}})}
        news = [f"{origin}/news/{sample.id}" for sample in load_news()]
        for name, probe in probes.items():
            idle = median(await latencies(port, *probe))
            load = [asyncio.create_task(keep_busy(port, news[caller::CALLERS])) for caller in range(CALLERS)]
            busy = harness.percentile_95(await latencies(port, *probe))
            assert not any(task.done() for task in load)
            for task in load:
                task.cancel()
            await asyncio.wait(load)
            report(f"{name}, 95th with workers full / idle median", busy, idle, "ms")


if __name__ == "__main__":
    harness.isolate()
    asyncio.run(main())
