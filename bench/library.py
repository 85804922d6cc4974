"""`library`: its answers from real manuals, its time beside `crawl`, and its time and memory over many pages.

Run as `python -m bench.library {answers,speed,scaling}`. CORPORA_DIR names the folder that holds `sites/`, and
MANUALS_DIR the one in which each Debian package is unpacked under its name.
"""

import argparse
import random
import subprocess
import tempfile
import time
from contextlib import contextmanager
from functools import partial
from itertools import accumulate
from pathlib import Path
from statistics import mean, median

import psutil

from bench import questions
from bench.harness import MB, isolate
from bench.questions import LIMIT, files_of, is_answered, serving
from tests.support.service import LOOPBACK_ONLY, PORTSIDE, Service, clean_environment
from tests.support.sites import page

# Generated pages draw their words by Zipf's law.
WORDS = [f"w{number:x}x" for number in range(50_000)]
CUMULATIVE = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))


@contextmanager
def library(options, name):
    """The environment of a new library, or of the one with this name in --dir."""
    with tempfile.TemporaryDirectory() as folder:
        model = {"PORTSIDE_SEMANTIC__MODEL": options.model} if options.model else {}
        yield LOOPBACK_ONLY | model | {"PORTSIDE_LIBRARY__DIR": str(options.dir / name if options.dir else folder)}


def timed(function, *arguments, **keywords):
    started = time.monotonic()
    result = function(*arguments, **keywords)
    return time.monotonic() - started, result


def command(settings, *words):
    with tempfile.TemporaryDirectory() as home:
        subprocess.run([PORTSIDE, *words], env=clean_environment(home, **settings), check=True, capture_output=True)


def add(settings, name, site):
    """The seconds that it takes."""
    with serving(files_of(site)) as origin:
        return timed(command, settings, "library", "--add", f"{origin.url}/{site['start']}", "--name", name)[0]


def answers(options):
    sites, asked = questions.load(options)
    with library(options, "answers") as settings, Service(settings) as service:
        for name in sites.keys() - {manual["name"] for manual in service.call("library")["manuals"]}:
            add(settings, name, sites[name])
        outcomes = []
        for question in asked:
            for mode, terms in question["terms"].items():
                entry = service.call(
                    "library", query=question["question"], terms=terms, name=question["site"], limit=LIMIT
                )
                outcomes.append((question, mode, is_answered(question, entry["content"]), entry))
    questions.report(outcomes)


def speed(options):
    sites, asked = questions.load(options)
    totals = []
    print(f"{'Seconds':12}     add   --out   ratio   query   crawl   ratio")
    with library(options, "speed") as settings, Service(settings) as service:
        for name, site in sites.items():
            with serving(files_of(site)) as origin, tempfile.TemporaryDirectory() as out:
                saving = timed(command, settings, "crawl", f"{origin.url}/{site['start']}", "--out", out)[0]
            adding, queries, crawls = add(settings, name, site), [], []
            for question in (each for each in asked if each["site"] == name):
                args = {"query": question["question"], "terms": question["terms"].get("terms")}
                # A new port is a new site to every cache.
                with serving(files_of(site)) as origin:
                    crawls.append(timed(service.call, "crawl", url=f"{origin.url}/{site['start']}", **args)[0])
                queries.append(timed(service.call, "library", name=name, **args)[0])
            totals.append((adding, saving, mean(queries), mean(crawls)))
            print_times(name, *totals[-1])
    print_times("mean", *map(mean, zip(*totals, strict=True)))


def print_times(name, adding, saving, query, crawl):
    print(
        f"{name:12}{adding:8.1f}{saving:8.1f}{adding / saving:8.2f}{query:8.3f}{crawl:8.2f}{query / crawl:8.3f}",
        flush=True,
    )


def generated(count, exchange):
    """Page n links to the pages 10n+1 to 10n+10, and has three sections."""
    if not (name := exchange.seen.path[1:]).isdecimal():
        return exchange.reply("Not found", status=404)
    draw = partial(random.Random(name).choices, WORDS, cum_weights=CUMULATIVE)
    sections = (
        f"</p><h2>{' '.join(draw(k=3))}</h2><p>" + ". ".join(" ".join(draw(k=12)) for _ in range(6)) for _ in range(3)
    )
    links = (f"/{number}" for number in range(int(name) * 10 + 1, min(int(name) * 10 + 11, count)))
    return exchange.reply(page(f"Page {name}", *links, text="".join(sections)))


def scaling(options):
    draw, results = partial(random.Random(0).choices, WORDS, cum_weights=CUMULATIVE), []
    asked = [{"query": " ".join(draw(k=7)), "terms": " ".join(draw(k=3))} for _ in range(60)]
    for count in (options.pages // 10, options.pages):
        with library(options, f"scaling-{count}") as settings:
            if not any(Path(settings["PORTSIDE_LIBRARY__DIR"]).glob("*.sqlite3")):
                with serving(partial(generated, count)) as origin:
                    command(settings, "library", "--add", f"{origin.url}/0", "--name", "generated")
            with Service(settings) as service:
                seconds = median(timed(service.call, "library", **args)[0] for args in asked)
                processes = (psutil.Process(service.process.pid), *service.children())
                memory = max(process.memory_info().rss for process in processes[1:]) + processes[0].memory_info().rss
                [manual] = service.call("library")["manuals"]
            on_disk = sum(file.stat().st_size for file in Path(settings["PORTSIDE_LIBRARY__DIR"]).iterdir())
        results.append((seconds, memory))
        print(
            f"{manual['pages']:,} pages, {on_disk / MB:.0f} MB on disk ({manual['bytes'] / MB:.0f} counted): "
            f"a query takes {seconds * 1000:.0f} ms, and the service with its largest worker {memory / MB:.0f} MB",
            flush=True,
        )
    time_ratio, memory_ratio = (large / small for small, large in zip(*results, strict=True))
    print(f"Ten times the pages take {time_ratio:.2f} times the time, and {memory_ratio:.2f} times the memory.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=("answers", "speed", "scaling"))
    parser.add_argument("--dir", type=Path, help="for answers and scaling: keeps the libraries between runs")
    parser.add_argument("--pages", type=int, default=20_000, help="for scaling: the larger size")
    questions.add_options(parser)
    options = parser.parse_args()
    isolate()
    {"answers": answers, "speed": speed, "scaling": scaling}[options.part](options)


if __name__ == "__main__":
    main()
