"""`crawl` beside Crawl4AI's crawlers: answers from real manuals, the speed of saving one, and memory over many pages.

Run as `python -m bench.crawl {answers,save,memory} [--crawl4ai PYTHON]`, where PYTHON is that of an environment with
Crawl4AI. CORPORA_DIR names the folder that holds `sites/`, and MANUALS_DIR the one in which each Debian package is
unpacked under its name.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from statistics import mean

import psutil

from bench import questions
from bench.corpora import corpus_folder
from bench.harness import MB, isolate, memory_samples, spawned
from bench.origin import SENTENCE
from bench.questions import LIMIT, files_of, is_answered, serving
from tests.support.service import LOOPBACK_ONLY, PORTSIDE, Service, clean_environment
from tests.support.sites import page

MAX_PAGES = 30


@contextmanager
def crawl4ai(python):
    """Yields a function that runs one of its jobs. Its start-up is over by then."""
    script = str(Path(__file__).with_name("crawl4ai_peer.py"))
    with tempfile.TemporaryDirectory() as home, spawned([python, script], CRAWL4_AI_BASE_DIRECTORY=home) as process:

        def run(*job):
            process.stdin.write(json.dumps(job).encode() + b"\n")
            process.stdin.flush()
            return json.loads(process.stdout.readline())

        process.stdout.readline()
        yield run


def answers(options):
    sites, asked = questions.load(options)
    settings = LOOPBACK_ONLY | ({"PORTSIDE_SEMANTIC__MODEL": options.model} if options.model else {})
    with Service(settings) as service, ExitStack() as stack:

        def portside(url, query, terms):
            args = {"query": query, "terms": terms, "maxPages": MAX_PAGES, "limit": LIMIT, "timeoutMs": 120_000}
            entry = service.call("crawl", url=url, **args)
            assert "error" not in entry, entry["error"]
            return entry | {"content": entry["content"] if entry["sources"] else ""}

        def peer(way, url, query, terms):
            return {"content": run(way, url, f"{query} {terms or ''}".strip(), MAX_PAGES), "warnings": []}

        contenders = {"Portside": portside}
        if options.crawl4ai:
            run = stack.enter_context(crawl4ai(options.crawl4ai))
            contenders |= {f"Crawl4AI {way}": partial(peer, way) for way in ("best-first", "adaptive")}
        for name in (name for name in contenders if options.only in name):
            outcomes, costs = [], []
            origins = {
                key: stack.enter_context(serving(files_of(site, for_peer=name != "Portside")))
                for key, site in sites.items()
            }
            for question in asked:
                site, origin = sites[question["site"]], origins[question["site"]]
                for mode, terms in question["terms"].items():
                    origin.requests.clear()
                    started = time.monotonic()
                    entry = contenders[name](f"{origin.url}/{site['start']}", question["question"], terms)
                    seconds, text = time.monotonic() - started, entry.pop("content")
                    outcomes.append((question, mode, is_answered(question, text[:LIMIT]), entry))
                    costs.append((is_answered(question, text), len(origin.requests), len(text), seconds))
            print(f"\n{name}")
            questions.report(outcomes)
            anywhere, requests, characters, seconds = map(mean, zip(*costs, strict=True))
            print(
                f"Anywhere in the reply: {anywhere:.1%}. A question takes {requests:.1f} requests (at most "
                f"{max(cost[1] for cost in costs)}), {characters:,.0f} characters and {seconds:.2f} s.",
                flush=True,
            )


def save_with_portside(url, out, *, watch=False):
    """The pages that the whole command saved, and the peak of its memory."""
    with tempfile.TemporaryDirectory() as folder:
        command, env = [PORTSIDE, "crawl", url, "--out", out], clean_environment(folder, **LOOPBACK_ONLY)
        with (
            subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process,
            memory_samples([psutil.Process(process.pid)] * watch, 0.25) as samples,
        ):
            # It must not be reaped while its memory is read.
            os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
    return len(list(Path(out).rglob("*.md"))), max(samples)


def save(options):
    site = json.loads((corpus_folder("sites") / "questions.json").read_text(encoding="utf-8"))["sites"][options.site]
    contenders, rates = {"Portside": lambda url, out: save_with_portside(url, out)[0]}, []
    with serving(files_of(site)) as origin, ExitStack() as stack:
        if options.crawl4ai:
            contenders["Crawl4AI"] = partial(stack.enter_context(crawl4ai(options.crawl4ai)), "save")
        for name, contender in contenders.items():
            with tempfile.TemporaryDirectory() as out:
                started = time.monotonic()
                pages = contender(f"{origin.url}/{site['start']}", out)
                rates.append(pages / (time.monotonic() - started))
            print(f"{name}: {pages:,} pages, {rates[-1]:.1f} a second", flush=True)
    if options.crawl4ai:
        print(f"Portside saves {rates[0] / rates[1]:.2f} times as many pages a second.")


def generated(count, exchange):
    """Page n links to the pages 10n+1 to 10n+10, and has about 10,000 characters."""
    if not (name := exchange.seen.path[1:]).isdecimal():
        return exchange.reply("Not found", status=404)
    links = (f"/{number}" for number in range(int(name) * 10 + 1, min(int(name) * 10 + 11, count)))
    return exchange.reply(page(f"Page {name}", *links, text="</p><p>".join([f"{name}: {SENTENCE}"] * 100)))


def memory(options):
    peaks = []
    for count in (500, 5000):
        with serving(partial(generated, count)) as origin, tempfile.TemporaryDirectory() as out:
            pages, peak = save_with_portside(f"{origin.url}/0", out, watch=True)
        peaks.append(peak)
        print(f"{pages:,} pages: at most {peak / MB:.0f} MB, with the workers", flush=True)
    print(f"Ten times the pages take {peaks[1] / peaks[0]:.2f} times the memory.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=("answers", "save", "memory"))
    parser.add_argument("--crawl4ai", metavar="PYTHON")
    questions.add_options(parser)
    parser.add_argument("--only", default="", help="the contenders with this in their name")
    parser.add_argument("--site", default="python", help="the one to save")
    options = parser.parse_args()
    isolate()
    {"answers": answers, "save": save, "memory": memory}[options.part](options)


if __name__ == "__main__":
    main()
