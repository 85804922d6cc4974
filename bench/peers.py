"""Portside against its peers on the news pages: quality, latency, throughput and memory. See docs/benchmarks.md."""

import argparse
import asyncio
import time
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, AsyncExitStack
from dataclasses import dataclass, field
from functools import partial
from itertools import product
from pathlib import Path
from statistics import median
from typing import NamedTuple

from bench import contenders, harness
from bench.chart import draw
from bench.contenders import CORES, Contender
from bench.corpora import Sample, load_news, news_score, strip_markdown

CALLERS = 32
# A shared machine's speed drifts, so the contenders take turns: by the page for latency, by the pass for throughput.
# Users fetch a page once, so each pass for latency has new processes, which have seen none of the pages.
PASSES = 8

Start = Callable[[int], AbstractAsyncContextManager[Contender]]


class Result(NamedTuple):
    f1: float
    median_ms: float
    p95_ms: float
    pages_a_second: float
    peak_mb: float
    first_page_ms: float


@dataclass
class Tally:
    texts: dict[str, str] = field(default_factory=dict)
    page_ms: list[float] = field(default_factory=list)
    pass_s: list[float] = field(default_factory=list)
    first_page_ms: list[float] = field(default_factory=list)
    peak_mb: float = 0

    def result(self, samples: list[Sample]) -> Result:
        pairs = zip(map(strip_markdown, self.texts.values()), (sample.text for sample in samples), strict=True)
        latency = median(self.page_ms), harness.percentile_95(self.page_ms)
        rate = len(samples) / median(self.pass_s)
        return Result(news_score(pairs).f1, *latency, rate, self.peak_mb, median(self.first_page_ms))


async def in_parallel(contender: Contender, urls: list[str]) -> None:
    async def caller() -> None:
        for url in waiting:
            await contender.fetch(url)

    waiting = iter(urls)
    await asyncio.gather(*(caller() for _ in range(CALLERS)))


async def first_pass(starts: dict[str, Start], first_url: str, urls: list[str], tallies: dict[str, Tally]) -> None:
    async with AsyncExitStack() as stack:
        running = {}
        for name, start in starts.items():
            started = time.perf_counter()
            running[name] = await stack.enter_async_context(start(1))
            await running[name].fetch(first_url)
            tallies[name].first_page_ms.append((time.perf_counter() - started) * 1000)
        for url, (name, contender) in product(urls, running.items()):
            started = time.perf_counter()
            tallies[name].texts[url] = await contender.fetch(url)
            tallies[name].page_ms.append((time.perf_counter() - started) * 1000)


async def measure(starts: dict[str, Start], first_url: str, urls: list[str], passes: int) -> dict[str, Tally]:
    tallies = {name: Tally() for name in starts}
    for _ in range(passes):
        await first_pass(starts, first_url, urls, tallies)
    async with AsyncExitStack() as stack:
        running = {name: await stack.enter_async_context(start(CORES)) for name, start in starts.items()}
        # Reading memory costs CPU, so it has a pass of its own, which also warms the processes up.
        for name, contender in running.items():
            with harness.memory_samples(contender.processes) as memory:
                await in_parallel(contender, urls)
            tallies[name].peak_mb = max(memory) / harness.MB
        for _, (name, contender) in product(range(passes), running.items()):
            started = time.perf_counter()
            await in_parallel(contender, urls)
            tallies[name].pass_s.append(time.perf_counter() - started)
    return tallies


async def compare(options: argparse.Namespace) -> None:
    samples = load_news()
    with harness.origin("--news") as origin:
        urls = [f"{origin}/news/{sample.id}" for sample in samples]
        starts: dict[str, Start] = {
            "Portside": contenders.portside,
            "fastCRW": partial(contenders.fastcrw, options.crw, origin),
        }
        if options.python:
            starts["trafilatura"] = partial(contenders.trafilatura, options.python)
        tallies = await measure(starts, f"{origin}/page/first", urls, PASSES)
        if options.with_slowest:
            # It is many times slower than the rest, so one pass tells enough.
            slowest: dict[str, Start] = {"mcp-server-fetch": partial(contenders.mcp_server_fetch, options.python)}
            tallies |= await measure(slowest, f"{origin}/page/first", urls, 1)
    results = {name: tally.result(samples) for name, tally in tallies.items()}
    print(f"{len(samples)} pages, {CORES} cores, {CALLERS} callers for throughput")
    print(f"{'':18}{'F1':>7}{'median ms':>11}{'95th ms':>10}{'pages/s':>10}{'peak MB':>10}{'first ms':>10}")
    for name, result in results.items():
        print("{:18}{:7.3f}{:11.1f}{:10.1f}{:10.1f}{:10.0f}{:10.0f}".format(name, *result))
    ratios = (ours / theirs for ours, theirs in zip(results["Portside"], results["fastCRW"], strict=True))
    print("{:18}{:7.2f}{:11.2f}{:10.2f}{:10.2f}{:10.2f}{:10.2f}".format("Portside/fastCRW", *ratios))
    if options.chart:
        points = {name: (result.median_ms, result.f1) for name, result in results.items()}
        points["Portside"] = (results["Portside"].median_ms, options.held_out_f1)
        options.chart.write_text(draw(points), encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--crw", required=True, help="fastCRW's crw-mcp binary")
    parser.add_argument("--python", help="an interpreter that has trafilatura and mcp-server-fetch")
    parser.add_argument("--with-slowest", action="store_true", help="add mcp-server-fetch, which takes minutes")
    parser.add_argument("--chart", type=Path, help="where to write the SVG")
    parser.add_argument("--held-out-f1", type=float, help="Portside's cross-validated news F1, from bench.train")
    options = parser.parse_args()
    if options.chart and not options.held_out_f1:
        parser.error("the shipped model was trained on these pages, so the chart needs --held-out-f1")
    harness.isolate()
    harness.compile_source()
    asyncio.run(compare(options))


if __name__ == "__main__":
    main()
