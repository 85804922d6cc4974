"""Four services that share a Valkey server, asked for the same pages: `python -m bench.fleet`."""

import asyncio
import random
import time
from contextlib import ExitStack, closing
from statistics import median

from bench import harness
from bench.corpora import load_news
from bench.harness import Connection
from bench.service import report
from tests.support.valkey import ValkeyServer

SERVICES = 4
PAGES = 200
CALLERS_EACH = 4


async def fetch(connection: Connection, url: str) -> float:
    """Milliseconds."""
    started = time.perf_counter()
    entry = await connection.call("fetch", url=url, backend="direct")
    assert entry["status"] == "ok", entry
    return (time.perf_counter() - started) * 1000


async def fetch_all(port: int, urls: list[str]) -> None:
    with closing(Connection(port)) as connection:
        for url in urls:
            await fetch(connection, url)


async def requests_so_far(origin: str) -> int:
    with closing(Connection(int(origin.rpartition(":")[2]))) as connection:
        return int(await connection.request("/count"))


def traffic(server: ValkeyServer) -> tuple[int, int]:
    """Commands, and bytes both ways."""
    stats = server.client.info("stats")
    return stats["total_commands_processed"], stats["total_net_input_bytes"] + stats["total_net_output_bytes"]


async def measure(server: ValkeyServer, origin: str, ports: list[int]) -> None:
    news = [f"{origin}/news/{sample.id}" for sample in load_news()]

    def pages(round_name: str) -> list[str]:
        return [f"{news[number % len(news)]}?{round_name}={number}" for number in range(PAGES)]

    for round_name, order in (("the same", list), ("a random", lambda urls: random.sample(urls, len(urls)))):
        before, urls = await requests_so_far(origin), pages(round_name.replace(" ", "-"))
        orders = {port: order(urls) for port in ports}
        await asyncio.gather(
            *(fetch_all(port, orders[port][caller::CALLERS_EACH]) for port in ports for caller in range(CALLERS_EACH))
        )
        made = await requests_so_far(origin) - before
        print(f"{SERVICES} services, {PAGES} pages in {round_name} order: {made} requests")

    server.client.flushall()
    times = []
    for what, port in (("A fetch", ports[0]), ("A shared hit", ports[1])):
        before = traffic(server)
        with closing(Connection(port)) as connection:
            times.append(median([await fetch(connection, url) for url in pages("alone")]))
        commands, size = ((now - was) / PAGES for now, was in zip(traffic(server), before, strict=True))
        print(f"{what}: {commands:.1f} commands and {size:,.0f} bytes of traffic")
    stored = sum(server.client.memory_usage(key) or 0 for key in server.client.scan_iter())
    print(f"Stored: {stored / PAGES:,.0f} bytes a page")
    report("A shared hit / a fetch, median", times[1], times[0], "ms")


def main() -> None:
    with ExitStack() as stack:
        server, origin = stack.enter_context(ValkeyServer()), stack.enter_context(harness.origin("--news"))
        ports = [stack.enter_context(harness.portside(PORTSIDE_CACHE__URL=server.url))[1] for _ in range(SERVICES)]
        asyncio.run(measure(server, origin, ports))


if __name__ == "__main__":
    harness.isolate()
    main()
