"""What large documents cost the other calls, and what they leave behind: `python -m bench.contention`."""

import asyncio
import tempfile
import time
from contextlib import closing
from pathlib import Path
from statistics import median

import psutil

from bench import harness
from bench.documents import write_pdf, write_workbook
from bench.harness import Connection
from bench.origin import page
from bench.service import report

LONG_CALLS = 4
SMALL_CALLS = 100
TTL_S = 5
SECONDS_TO_SETTLE = 60


async def fetch(port: int, url: str) -> float:
    """Milliseconds."""
    with closing(Connection(port)) as connection:
        started = time.perf_counter()
        entry = await connection.call("fetch", url=url, fresh=True, timeoutMs=120_000)
    assert entry["status"] == "ok", entry
    return (time.perf_counter() - started) * 1000


async def small_fetches(port: int, origin: str) -> list[float]:
    times = []
    for number in range(SMALL_CALLS):
        times.append(await fetch(port, f"{origin}/page/{number}"))
        await asyncio.sleep(0.02)
    return times


async def measure(service: psutil.Process, port: int, origin: str) -> None:
    await asyncio.gather(*(fetch(port, f"{origin}/long/{number}") for number in range(16)))
    alone = await small_fetches(port, origin)
    await asyncio.sleep(SECONDS_TO_SETTLE / 2)
    warm = harness.tree_memory([service])

    long_calls = [asyncio.create_task(fetch(port, f"{origin}/file/long.pdf")) for _ in range(LONG_CALLS)]
    beside = await small_fetches(port, origin)
    assert not any(call.done() for call in long_calls)
    report("A small fetch, median beside long PDFs / alone", median(beside), median(alone), "ms")
    report("The same, 95th percentile", harness.percentile_95(beside), harness.percentile_95(alone), "ms")

    large = [fetch(port, f"{origin}/{path}") for path in ("file/long.xlsx", "file/long.html", "huge/a", "huge/b")]
    await asyncio.gather(*long_calls, *large)
    report(
        "Memory as the work ends / warm and idle", harness.tree_memory([service]) / harness.MB, warm / harness.MB, "MB"
    )
    await asyncio.sleep(SECONDS_TO_SETTLE)
    report("A minute later", harness.tree_memory([service]) / harness.MB, warm / harness.MB, "MB")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_pdf(Path(folder, "long.pdf"), 500)
        write_workbook(Path(folder, "long.xlsx"), 30_000)
        Path(folder, "long.html").write_text(f"<!doctype html>{page('long', 40_000)}", encoding="utf-8")
        with (
            harness.origin("--folder", folder) as origin,
            harness.portside(PORTSIDE_CACHE__TTL_S=str(TTL_S), PORTSIDE_CACHE__ID_TTL_S=str(TTL_S)) as (service, port),
        ):
            asyncio.run(measure(service, port, origin))


if __name__ == "__main__":
    harness.isolate()
    main()
