"""`crawl` beside Crawl4AI's crawlers: answers from real manuals, the speed of saving one, and memory over many pages.

Run as `python -m bench.crawl {answers,save,memory} [--crawl4ai PYTHON]`, where PYTHON is that of an environment with
Crawl4AI. CORPORA_DIR names the folder that holds `sites/`, and MANUALS_DIR the one in which each Debian package is
unpacked under its name.
"""

import argparse
import json
import mimetypes
import os
import re
import subprocess
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from statistics import mean
from typing import NamedTuple
from urllib.parse import unquote

import psutil

from bench.answers import letters
from bench.corpora import corpus_folder
from bench.harness import MB, isolate, memory_samples, spawned
from bench.origin import SENTENCE
from tests.support.origin import Origin
from tests.support.service import LOOPBACK_ONLY, PORTSIDE, Service, clean_environment
from tests.support.sites import page

MAX_PAGES, LIMIT = 30, 4000


class Outcome(NamedTuple):
    is_answered: bool
    # Anywhere in what came back, past the limit too.
    is_inside: bool
    requests: int
    characters: int
    seconds: float


class Everywhere(dict):
    """Routes that give every path to one handler."""

    def __init__(self, handler):
        self.handler = handler

    def get(self, path, default=None):
        return self.handler


@contextmanager
def serving(handler):
    with Origin() as origin:
        origin.routes = Everywhere(handler)
        yield origin


def files_of(site, *, for_peer=False):
    root = Path(os.environ.get("MANUALS_DIR", "manuals")) / site["package"] / site["root"]
    if not root.is_dir():
        raise SystemExit(f"There is no manual at {root}. Unpack {site['package']} there, or set MANUALS_DIR.")

    def handler(exchange):
        file = root / unquote(exchange.seen.path).lstrip("/")
        file = file / "index.html" if file.is_dir() else file
        if file.is_file():
            # Crawl4AI refuses a page that opens with an XML declaration, as two of the manuals do.
            body = re.sub(rb"\A<\?xml[^>]*>", b"", file.read_bytes()) if for_peer else file.read_bytes()
            return exchange.reply(body, mimetypes.guess_type(file)[0] or "application/octet-stream")
        return exchange.reply("Not found", status=404)

    return handler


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


def ask(contender, site, question, *, is_peer):
    # A new port is a new site to every cache.
    with serving(files_of(site, for_peer=is_peer)) as origin:
        started = time.monotonic()
        text = contender(f"{origin.url}/{site['start']}", question["question"], MAX_PAGES)
        seconds = time.monotonic() - started
    found = (any(letters(each) in part for each in question["answers"]) for part in map(letters, (text[:LIMIT], text)))
    return Outcome(*found, len(origin.requests), len(text), seconds)


def answers(options):
    data = json.loads((options.questions or corpus_folder("sites") / "questions.json").read_text(encoding="utf-8"))
    settings = LOOPBACK_ONLY | ({"PORTSIDE_SEMANTIC__MODEL": options.model} if options.model else {})
    print(f"{'':32}questions  answered  anywhere  requests  at most  characters  seconds")
    with Service(settings) as service, ExitStack() as stack:

        def portside(url, query, pages):
            entry = service.call("crawl", url=url, query=query, maxPages=pages, limit=LIMIT, timeoutMs=120_000)
            return entry["content"] if entry["sources"] else ""

        contenders = {"Portside": portside}
        if options.crawl4ai:
            run = stack.enter_context(crawl4ai(options.crawl4ai))
            contenders |= {f"Crawl4AI {way}": partial(run, way) for way in ("best-first", "adaptive")}
        for name in (name for name in contenders if options.only in name):
            by_site = defaultdict(list)
            for question in data["questions"][:: options.every]:
                site = data["sites"][question["site"]]
                by_site[question["site"]].append(ask(contenders[name], site, question, is_peer=name != "Portside"))
            for site, outcomes in (by_site | {"all": [each for some in by_site.values() for each in some]}).items():
                answered, inside, requests, characters, seconds = map(mean, zip(*outcomes, strict=True))
                print(
                    f"{f'{name}, {site}':32}{len(outcomes):9}{answered:10.1%}{inside:10.1%}{requests:10.1f}"
                    f"{max(each.requests for each in outcomes):9}{characters:12,.0f}{seconds:9.2f}",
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
    parser.add_argument("--questions", type=Path, help="another set, such as bench/more_sites.json")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="ask only every Nth question")
    parser.add_argument("--only", default="", help="the contenders with this in their name")
    parser.add_argument("--model", help="rank passages by meaning too")
    parser.add_argument("--site", default="python", help="the one to save")
    options = parser.parse_args()
    isolate()
    {"answers": answers, "save": save, "memory": memory}[options.part](options)


if __name__ == "__main__":
    main()
