"""Portside against its peers on the news pages: quality, latency, throughput and memory. See docs/benchmarks.md."""

import argparse
import asyncio
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractAsyncContextManager
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple

from bench import contenders, harness
from bench.chart import draw
from bench.contenders import CORES, Contender
from bench.corpora import Sample, load_news, news_score, strip_markdown

CALLERS = 16
# A contender goes through the pages again until this has passed, so that a quick one is measured for long enough.
SECONDS_A_MEASURE = 8

Start = Callable[[int], AbstractAsyncContextManager[Contender]]


class Result(NamedTuple):
    f1: float
    median_ms: float
    p95_ms: float
    pages_a_second: float
    peak_mb: float


def rounds(urls: list[str]) -> Iterator[str]:
    end = time.monotonic() + SECONDS_A_MEASURE
    while time.monotonic() < end:
        yield from urls


async def in_parallel(contender: Contender, urls: Iterator[str]) -> int:
    async def caller() -> int:
        return len([await contender.fetch(url) for url in urls])

    return sum(await asyncio.gather(*(caller() for _ in range(CALLERS))))


async def measure(start: Start, samples: list[Sample], origin: str) -> Result:
    urls = [f"{origin}/news/{sample.id}" for sample in samples]
    texts, times = {}, []
    async with start(1) as contender:
        for url in urls[:5]:
            await contender.fetch(url)
        for url in rounds(urls):
            started = time.perf_counter()
            texts[url] = await contender.fetch(url)
            times.append((time.perf_counter() - started) * 1000)
    async with start(CORES) as contender:
        # Reading memory costs CPU, so it has a pass of its own, which also warms the processes up.
        with harness.memory_samples(contender.processes) as memory:
            await in_parallel(contender, iter(urls))
        started = time.perf_counter()
        rate = await in_parallel(contender, rounds(urls)) / (time.perf_counter() - started)
    quality = news_score((strip_markdown(texts[url]), sample.text) for url, sample in zip(urls, samples, strict=True))
    return Result(quality.f1, median(times), harness.percentile_95(times), rate, max(memory) / harness.MB)


async def compare(options: argparse.Namespace) -> None:
    samples = load_news()
    with harness.origin("--news") as origin:
        starts: dict[str, Start] = {
            "Portside": contenders.portside,
            "fastCRW": partial(contenders.fastcrw, options.crw, origin),
        }
        if options.python:
            starts["trafilatura"] = partial(contenders.trafilatura, options.python)
            starts["mcp-server-fetch"] = partial(contenders.mcp_server_fetch, options.python)
        print(f"{len(samples)} pages, {CORES} cores, {CALLERS} callers for throughput")
        print(f"{'':18}{'F1':>7}{'median ms':>11}{'95th ms':>10}{'pages/s':>10}{'peak MB':>10}")
        results = {}
        for name, start in starts.items():
            result = results[name] = await measure(start, samples, origin)
            print("{:18}{:7.3f}{:11.1f}{:10.1f}{:10.1f}{:10.0f}".format(name, *result), flush=True)
    ratios = (ours / theirs for ours, theirs in zip(results["Portside"], results["fastCRW"], strict=True))
    print("{:18}{:7.2f}{:11.2f}{:10.2f}{:10.2f}{:10.2f}".format("Portside/fastCRW", *ratios))
    if options.chart:
        points = {name: (result.median_ms, result.f1) for name, result in results.items()}
        points["Portside"] = (results["Portside"].median_ms, options.held_out_f1)
        options.chart.write_text(draw(points), encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--crw", required=True, help="fastCRW's crw-mcp binary")
    parser.add_argument("--python", help="an interpreter that has trafilatura and mcp-server-fetch")
    parser.add_argument("--chart", type=Path, help="where to write the SVG")
    parser.add_argument("--held-out-f1", type=float, help="Portside's cross-validated news F1, from bench.train")
    options = parser.parse_args()
    if options.chart and not options.held_out_f1:
        parser.error("the shipped model was trained on these pages, so the chart needs --held-out-f1")
    harness.isolate()
    asyncio.run(compare(options))


if __name__ == "__main__":
    main()
