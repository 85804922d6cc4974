"""Mixed calls, with origins, callers, workers, Chromium and Valkey all failing: `python -m bench.soak`."""

import argparse
import asyncio
import json
import random
import re
import secrets
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from itertools import cycle
from typing import Any, NamedTuple

import psutil

from bench import harness
from bench.harness import Connection
from bench.origin import REPORT_PAGES, report_line, spelt
from tests.support.valkey import ValkeyServer

# Each kind of call, with its weight in the mix.
LIGHT = {"page": 30, "query": 6, "slices": 6, "http": 25, "pdf": 2, "data": 4, "search": 6, "argv": 5, "crawl": 1}
LIGHT |= {"terms": 2, "compare": 2, "login": 2, "no login": 2, "forum": 2}
HEAVY = {"browser": 0.15, "browse": 0.15, "scan": 0.15, "records": 0.15, "library": 0.5, "long pdf": 0.3, "pages": 0.3}
HEALTHY = LIGHT | HEAVY
FAULTS = {"stall": 2, "reset": 2, "drip": 2, "loop": 2, "short": 2, "excess": 2, "hang up": 3}
TOKEN = "key4417tide90210"
IDLE_S = 1
PIPES_TO_A_WORKER = 2
SECONDS_BETWEEN_KILLS = 2
WORKER, CHROMIUM = "portside.workers.process", "--remote-debugging-pipe"


class Level(NamedTuple):
    megabytes: float
    descriptors: int
    workers: int
    other_children: int


@dataclass
class Report:
    outcomes: Counter[tuple[str, str]] = field(default_factory=Counter)
    # Answers that were wrong or another call's, `internal` errors, and faults that passed as results.
    wrong: list[str] = field(default_factory=list)
    kills: Counter[str] = field(default_factory=Counter)
    levels: list[Level] = field(default_factory=list)
    # The processes that outlived the service.
    left: list[str] = field(default_factory=list)


def login_origin(origin: str) -> str:
    """The same server under another name, so that the other calls touch no login."""
    return origin.replace("127.0.0.1", "localhost")


def outcome_of(entry: dict[str, Any]) -> str:
    return str(entry.get("error", {}).get("code", entry["status"]))


async def one_call(connection: Connection, origin: str, kind: str, name: str) -> dict[str, Any] | None:
    call = connection.call
    match kind:
        case "page" | "pdf" | "scan":
            return await call("fetch", url=f"{origin}/{kind}/{name}")
        case "query":
            return await call("fetch", url=f"{origin}/long/{name}", query="cargo")
        case "slices":
            first = await call("fetch", url=f"{origin}/long/{name}")
            return await call("fetch", cacheId=first["cacheId"], offset=20_000) if "cacheId" in first else first
        case "terms":
            return await call("fetch", url=f"{origin}/notes/{name}/oil", query="fuel", terms=["burns"], limit=300)
        case "compare":
            return await call("fetch", url=f"{origin}/notes/{name}/gas", compare=f"{origin}/notes/{name}/oil")
        case "login" | "no login":
            return await call("fetch", url=f"{login_origin(origin) if kind == 'login' else origin}/echo/{name}")
        case "forum":
            return await call("fetch", url=f"{origin}/forum/{name}/t/8")
        case "long pdf":
            return await call("fetch", url=f"{origin}/report/{name}")
        case "pages":
            return await call("fetch", url=f"{origin}/report/{name}", pages="17")
        case "records":
            rows = {"fields": ["[].title", "[].price"], "sort": "-[].price", "maxItems": 1}
            return await call("fetch_data", url=f"{origin}/cards/{name}", timeoutMs=20_000, **rows)
        case "library":
            added = await call("library", add=f"{origin}/site/{name}/", name=name)
            entry = await call("library", name=name, query="cargo") if added["status"] == "ok" else added
            removed = await call("library", remove=name)
            after = await call("library", name=name, query="cargo")
            return entry | {"outlived": removed["status"] == "ok" and outcome_of(after) != "not_found"}
        case "http":
            return await call("http_request", url=f"{origin}/json/{name}")
        case "data":
            return await call("fetch_data", url=f"{origin}/json/{name}", fields=["rows[].name"])
        case "search":
            return await call("search", query=name)
        case "browser":
            return await call("fetch", url=f"{origin}/app/{name}", backend="browser", timeoutMs=15_000)
        case "crawl":
            return await call("crawl", url=f"{origin}/site/{name}/", query="cargo")
        case "browse":
            steps = [{"do": "type", "on": "Boat", "text": "Ada"}, {"do": "click", "on": "Log it"}]
            entry = await call("browse", url=f"{origin}/form/{name}", steps=steps, timeoutMs=20_000)
            # The others are left to end by idleness.
            if entry.get("session") and random.random() < 0.5:
                await call("browse", session=entry["session"], steps=[{"do": "close"}])
            return entry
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


def is_right(kind: str, name: str, entry: dict[str, Any]) -> bool:
    """Of an entry that says `ok`."""
    answer = json.dumps([entry.get(key) for key in ("content", "body", "items")])
    if set(re.findall(r"call\d+x", answer)) - {name}:
        return False
    match kind:
        case "scan":
            return spelt(name) in answer
        case "terms":
            return f"{name} burns oil" in answer
        case "compare":
            return bool(re.search(rf"{name} burns \[-oil-\] ?{{\+gas\+}}", answer)) and "harbour" not in answer
        case "login":
            return f"{name} sent Bearer [secret]" in answer
        case "no login":
            return f"{name} sent nothing" in answer
        case "forum" if entry["engine"] == "discourse":
            return re.findall(rf"{name} by (\w+)", answer) == ["ada", "bo"]
        case "forum":
            return "reader failed" in str(entry["warnings"])
        case "long pdf" | "pages":
            numbers = [17] if kind == "pages" else range(1, REPORT_PAGES + 1)
            return re.findall(rf"{name} has the berth \w+\.", answer) == [report_line(name, n) for n in numbers]
        case "records":
            return [(each["rows"], each["total"]) for each in entry["tables"]] == [
                ([[f"{name} boat 5", "$111.00"]], 12)
            ]
        case "library":
            return name in answer and not entry["outlived"]
        case _:
            return name in answer


async def caller(port: int, origin: str, jobs: Iterator[tuple[str, str]], report: Report) -> None:
    with closing(Connection(port)) as connection:
        for kind, name in jobs:
            entry = await one_call(connection, origin, kind, name)
            outcome = outcome_of(entry) if entry else "gone"
            report.outcomes[kind, outcome] += 1
            is_wrong = entry and outcome == "ok" and not is_right(kind, name, entry)
            if is_wrong or outcome == "internal" or TOKEN in str(entry):
                report.wrong.append(f"{kind} {name}: {str(entry)[:400]}")


async def kill_now_and_then(service: psutil.Process, report: Report) -> None:
    for mark in cycle([WORKER, WORKER, CHROMIUM, WORKER, WORKER]):
        await asyncio.sleep(SECONDS_BETWEEN_KILLS)
        with suppress(psutil.Error):
            if victims := [child for child in service.children(recursive=True) if mark in child.cmdline()]:
                victims[0].kill()
                report.kills["worker" if mark == WORKER else "Chromium"] += 1


async def come_and_go(valkey: ValkeyServer, report: Report) -> None:
    while True:
        await asyncio.sleep(SECONDS_BETWEEN_KILLS * 2)
        valkey.kill()
        report.kills["Valkey"] += 1
        try:
            await asyncio.sleep(SECONDS_BETWEEN_KILLS)
        finally:
            valkey.start()


async def survivors(mark: str) -> list[str]:
    """An orphan is no longer the service's child, but it still has the service's environment."""
    for _ in range(20):
        await asyncio.sleep(0.25)
        everyone = (each.info for each in psutil.process_iter(["name", "environ"]))
        if not (names := [each["name"] for each in everyone if mark in (each["environ"] or {}).values()]):
            break
    return names


async def level(service: psutil.Process, origin: str, valkey: ValkeyServer) -> Level:
    """Once the browser has closed for idleness. Workers come and go, so their pipes are not counted."""
    # A browser that was killed as it started is given up only after its time to answer.
    for _ in range(120):
        await asyncio.sleep(IDLE_S / 2)
        with suppress(psutil.Error):
            if all(WORKER in child.cmdline() for child in service.children(recursive=True)):
                break
    # Pooled connections come and go within their own bound.
    pooled_ports = (int(origin.rpartition(":")[2]), valkey.port)
    pooled = sum(each.raddr.port in pooled_ports for each in service.net_connections() if each.raddr)
    children = service.children(recursive=True)
    workers = sum(WORKER in child.cmdline() for child in children)
    descriptors = service.num_fds() - pooled - PIPES_TO_A_WORKER * workers
    return Level(service.memory_info().rss / harness.MB, descriptors, workers, len(children) - workers)


async def soak(calls: int, callers: int) -> Report:
    """The level is taken after the first quarter, when all is loaded and the cache is full, and again at the end."""
    random.seed(1)
    weights = HEALTHY | FAULTS
    kinds = [*weights, *random.choices(list(weights), list(weights.values()), k=calls - len(weights))]
    jobs = [(kind, f"call{number}x") for number, kind in enumerate(kinds)]
    report = Report()
    mark = secrets.token_hex()
    with (
        harness.origin() as origin,
        ValkeyServer("--maxmemory", "64mb", "--maxmemory-policy", "allkeys-lru") as valkey,
        tempfile.TemporaryDirectory() as data_folder,
    ):
        login = {"origins": [login_origin(origin)], "headers": {"Authorization": f"Bearer {TOKEN}"}}
        env = {
            "SOAK": mark,
            "XDG_DATA_HOME": data_folder,
            "PORTSIDE_LOGINS__WORK": json.dumps(login),
            "PORTSIDE_NETWORK__PRIVATE_HOSTS": "127.0.0.1,localhost",
            "PORTSIDE_NETWORK__ALLOWLIST": "127.0.0.1,localhost",
            "PORTSIDE_SEARCH__ENGINES": "searxng",
            "PORTSIDE_ENGINES__SEARXNG__ENDPOINT": f"{origin}/engine",
            "PORTSIDE_BROWSER__IDLE_S": str(IDLE_S),
            "PORTSIDE_BROWSE__IDLE_S": str(IDLE_S * 3),
            "PORTSIDE_CACHE__URL": valkey.url,
        }
        with harness.portside(**env) as (service, port):
            for part in (iter(jobs[: calls // 4]), iter(jobs[calls // 4 :])):
                async with asyncio.TaskGroup() as group:
                    troubles = [
                        *map(group.create_task, (kill_now_and_then(service, report), come_and_go(valkey, report)))
                    ]
                    await asyncio.gather(*(caller(port, origin, part, report) for _ in range(callers)))
                    for trouble in troubles:
                        trouble.cancel()
                report.levels.append(await level(service, origin, valkey))
    report.left = await survivors(mark)
    return report


async def flood(callers: int) -> tuple[Counter[str], float]:
    """Every caller fetches 50 MiB at once. The outcomes, and the peak megabytes of the whole process tree."""

    async def fetch(number: int) -> str:
        with closing(Connection(port)) as connection:
            entry = await connection.call("fetch", url=f"{origin}/huge/{number}", timeoutMs=120_000)
        return outcome_of(entry)

    with harness.origin() as origin, harness.portside() as (service, port), harness.memory_samples([service]) as memory:
        outcomes = Counter(await asyncio.gather(*map(fetch, range(callers))))
    return outcomes, max(memory) / harness.MB


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=100_000)
    parser.add_argument("--callers", type=int, default=64)
    options = parser.parse_args()
    harness.isolate()
    report = asyncio.run(soak(options.calls, options.callers))
    for kind in HEALTHY | FAULTS:
        print(f"{kind:8}", {outcome: times for (of, outcome), times in report.outcomes.items() if of == kind})
    print("killed", dict(report.kills), "\nafter a quarter", report.levels[0], "\nat the end", report.levels[1])
    print("left behind", report.left)
    print(f"{len(report.wrong)} wrong", *report.wrong[:10], sep="\n")
    outcomes, peak = asyncio.run(flood(options.callers))
    print(f"{options.callers} callers of 50 MiB each: {dict(outcomes)}, peak {peak:.0f} MB")
    raise SystemExit(bool(report.wrong or report.left))


if __name__ == "__main__":
    main()
