"""Mixed calls from many callers, with origins, callers, workers and Chromium all failing: `python -m bench.soak`."""

import argparse
import asyncio
import json
import random
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from itertools import cycle
from typing import Any, NamedTuple

import psutil

from bench import harness
from bench.harness import Connection

# Each kind of call, with its weight in the mix.
HEALTHY = {"page": 30, "query": 8, "slices": 8, "http": 20, "pdf": 3, "data": 4, "search": 6, "argv": 5, "browser": 0.6}
FAULTS = {"stall": 2, "reset": 2, "drip": 2, "loop": 2, "short": 2, "excess": 2, "hang up": 3}
IDLE_S = 1
SECONDS_BETWEEN_KILLS = 2
WORKER, CHROMIUM = "portside.workers.process", "--remote-debugging-pipe"


class Level(NamedTuple):
    megabytes: float
    descriptors: int
    children: int


@dataclass
class Report:
    outcomes: Counter[tuple[str, str]] = field(default_factory=Counter)
    # Answers that were another call's, `internal` errors, and faults that passed as results.
    wrong: list[str] = field(default_factory=list)
    kills: Counter[str] = field(default_factory=Counter)
    levels: list[Level] = field(default_factory=list)


async def one_call(connection: Connection, origin: str, kind: str, name: str) -> dict[str, Any] | None:
    call = connection.call
    match kind:
        case "page" | "pdf":
            return await call("fetch", url=f"{origin}/{kind}/{name}")
        case "query":
            return await call("fetch", url=f"{origin}/long/{name}", query="cargo")
        case "slices":
            first = await call("fetch", url=f"{origin}/long/{name}")
            return await call("fetch", cacheId=first["cacheId"], offset=20_000) if "cacheId" in first else first
        case "http":
            return await call("http_request", url=f"{origin}/json/{name}")
        case "data":
            return await call("fetch_data", url=f"{origin}/json/{name}", fields=["rows[].name"])
        case "search":
            return await call("search", query=name)
        case "browser":
            return await call("fetch", url=f"{origin}/app/{name}", backend="browser", timeoutMs=15_000)
        case "argv":
            reply = await connection.request("/invoke", {"argv": ["-X", "GET", f"{origin}/json/{name}", "-t", "15000"]})
            return dict(reply["results"][0])
        case "hang up":
            with suppress(TimeoutError):
                url = f"{origin}/{random.choice(['stall', 'long'])}/{name}"
                await asyncio.wait_for(call("fetch", url=url), random.uniform(0.001, 0.3))
            connection.close()
            return None
        case _:
            return await call("fetch", url=f"{origin}/{kind}/{name}", timeoutMs=500)


async def caller(port: int, origin: str, jobs: Iterator[tuple[str, str]], report: Report) -> None:
    with closing(Connection(port)) as connection:
        for kind, name in jobs:
            entry = await one_call(connection, origin, kind, name)
            outcome = entry.get("error", {}).get("code", entry["status"]) if entry else "gone"
            report.outcomes[kind, outcome] += 1
            answer = json.dumps([entry.get(key) for key in ("content", "body", "items")]) if entry else ""
            if outcome == "internal" or (outcome == "ok" and name not in answer):
                report.wrong.append(f"{kind} {name}: {str(entry)[:400]}")


async def kill_now_and_then(service: psutil.Process, report: Report) -> None:
    for mark in cycle([WORKER, WORKER, CHROMIUM, WORKER, WORKER]):
        await asyncio.sleep(SECONDS_BETWEEN_KILLS)
        with suppress(psutil.Error):
            if victims := [child for child in service.children(recursive=True) if mark in child.cmdline()]:
                victims[0].kill()
                report.kills["worker" if mark == WORKER else "Chromium"] += 1


async def level(service: psutil.Process, port: int, origin: str) -> Level:
    """Once the browser has closed for idleness, and every worker's place is filled again."""
    jobs = iter([("page", f"level{random.random()}") for _ in range(32)])
    await asyncio.gather(*(caller(port, origin, jobs, Report()) for _ in range(16)))
    # A browser that was killed as it started is given up only after its time to answer.
    for _ in range(120):
        await asyncio.sleep(IDLE_S / 2)
        with suppress(psutil.Error):
            if all(WORKER in child.cmdline() for child in service.children(recursive=True)):
                break
    # Pooled connections come and go within their own bound.
    pooled = sum(each.raddr.port == int(origin.rpartition(":")[2]) for each in service.net_connections() if each.raddr)
    return Level(
        service.memory_info().rss / harness.MB, service.num_fds() - pooled, len(service.children(recursive=True))
    )


async def soak(calls: int, callers: int) -> Report:
    """The level is taken after the first quarter, when all is loaded and the cache is full, and again at the end."""
    random.seed(1)
    weights = HEALTHY | FAULTS
    kinds = [*weights, *random.choices(list(weights), list(weights.values()), k=calls - len(weights))]
    jobs = [(kind, f"call{number}x") for number, kind in enumerate(kinds)]
    report = Report()
    with harness.origin() as origin:
        env = {"PORTSIDE_SEARCH__ENGINES": "searxng", "PORTSIDE_ENGINES__SEARXNG__ENDPOINT": f"{origin}/engine"}
        with harness.portside(PORTSIDE_BROWSER__IDLE_S=str(IDLE_S), **env) as (service, port):
            for part in (iter(jobs[: calls // 4]), iter(jobs[calls // 4 :])):
                killer = asyncio.create_task(kill_now_and_then(service, report))
                await asyncio.gather(*(caller(port, origin, part, report) for _ in range(callers)))
                killer.cancel()
                report.levels.append(await level(service, port, origin))
    return report


async def flood(callers: int) -> tuple[Counter[str], float]:
    """Every caller fetches 50 MiB at once. The outcomes, and the peak megabytes of the whole process tree."""

    async def fetch(number: int) -> str:
        with closing(Connection(port)) as connection:
            entry = await connection.call("fetch", url=f"{origin}/huge/{number}", timeoutMs=120_000)
        return str(entry.get("error", {}).get("code", entry["status"]))

    with harness.origin() as origin, harness.portside() as (service, port), harness.memory_samples([service]) as memory:
        outcomes = Counter(await asyncio.gather(*map(fetch, range(callers))))
    return outcomes, max(memory) / harness.MB


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=20_000)
    parser.add_argument("--callers", type=int, default=64)
    options = parser.parse_args()
    harness.isolate()
    report = asyncio.run(soak(options.calls, options.callers))
    for kind in HEALTHY | FAULTS:
        print(f"{kind:8}", {outcome: times for (of, outcome), times in report.outcomes.items() if of == kind})
    print("killed", dict(report.kills), "\nafter a quarter", report.levels[0], "\nat the end", report.levels[1])
    print(f"{len(report.wrong)} wrong", *report.wrong[:10], sep="\n")
    outcomes, peak = asyncio.run(flood(options.callers))
    print(f"{options.callers} callers of 50 MiB each: {dict(outcomes)}, peak {peak:.0f} MB")
    raise SystemExit(bool(report.wrong))


if __name__ == "__main__":
    main()
