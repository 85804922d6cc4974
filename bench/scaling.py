"""What ten times the input costs, through the running service: `python -m bench.scaling`."""

import asyncio
import json
import random
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from bench import harness
from bench.documents import WORDS, write_pdf, write_workbook

REPEATS = 7


def sentence(chance: random.Random) -> str:
    return " ".join(chance.choices(WORDS, k=14)).capitalize() + f" {chance.randrange(10**4)}."


def write_page(path: Path, sections: int) -> None:
    chance = random.Random(1)
    parts = (
        f"<h2>Part {n}</h2><p>{sentence(chance)} <a href=/{n}>{sentence(chance)}</a></p><p>{sentence(chance) * 3}</p>"
        f"<ul><li>{sentence(chance)}<li>{sentence(chance)}</ul><table><tr><th>A<th>B<tr><td>{n}<td>{n}</table>"
        for n in range(sections)
    )
    path.write_text(f"<!doctype html><title>Log</title><main><h1>Log</h1>{''.join(parts)}</main>")


def write_json(path: Path, rows: int) -> None:
    chance = random.Random(1)
    path.write_text(json.dumps({"rows": [{"id": n, "text": sentence(chance)} for n in range(rows)]}))


def write_text(path: Path, paragraphs: int) -> None:
    chance = random.Random(1)
    path.write_text("\n\n".join(" ".join(sentence(chance) for _ in range(3)) for _ in range(paragraphs)))


class Case(NamedTuple):
    write: Callable[[Path, int], None]
    size: int
    tool: str
    args: dict[str, Any]


CASES = {
    "page": Case(write_page, 400, "fetch", {"fresh": True}),
    "PDF": Case(write_pdf, 50, "fetch", {"fresh": True}),
    "workbook": Case(write_workbook, 3000, "fetch", {"fresh": True}),
    "JSON": Case(write_json, 5000, "fetch_data", {"fields": ["rows[].text"]}),
    "query": Case(write_text, 1000, "fetch", {"fresh": True, "query": "pilot berth 4711"}),
}


async def call_ms(connection: harness.Connection, case: Case, url: str) -> float:
    started = time.perf_counter()
    entry = await connection.call(case.tool, url=url, timeoutMs=120_000, **case.args)
    assert entry["status"] == "ok" and not entry.get("truncated"), entry["summary"]
    return (time.perf_counter() - started) * 1000


async def median_ms(case: Case, urls: list[str]) -> list[float]:
    """The sizes take turns, so that a change in the machine's speed falls on both alike."""
    with harness.portside() as (_, port), closing(harness.Connection(port)) as connection:
        _warm_up, *rounds = [[await call_ms(connection, case, url) for url in urls] for _ in range(1 + REPEATS)]
    return [median(times) for times in zip(*rounds, strict=True)]


async def added_mb(case: Case, tiny: str, url: str) -> float:
    """What one call adds to a warm service at its peak."""
    with harness.portside() as (service, port), closing(harness.Connection(port)) as connection:
        await call_ms(connection, case, tiny)
        with harness.memory_samples([service], every_s=0.002) as memory:
            await call_ms(connection, case, url)
    return (max(memory) - memory[0]) / harness.MB


async def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for name, case in CASES.items():
            for size in (3, case.size, case.size * 10):
                case.write(Path(folder, f"{name}{size}"), size)
        with harness.origin("--folder", folder) as origin:
            for name, case in CASES.items():
                tiny, *urls = (f"{origin}/file/{name}{size}" for size in (3, case.size, case.size * 10))
                ms, ms_10 = await median_ms(case, urls)
                mb, mb_10 = [await added_mb(case, tiny, url) for url in urls]
                print(f"{name:9}{ms:7.0f} to {ms_10:5.0f} ms = {ms_10 / ms:4.1f}", end="")
                print(f"{mb:8.1f} to {mb_10:5.1f} MB = {mb_10 / mb:4.1f}", flush=True)


if __name__ == "__main__":
    harness.isolate()
    asyncio.run(main())
