"""Feeds our parsers damaged copies of real files, for a bounded time: `python -m bench.fuzz [--seconds N] [--seed N]`.

A find is any error that has no code, or an input that takes too long. Each is saved, to be made into a test.
"""

import argparse
import io
import json
import logging
import lzma
import random
import re
import signal
import tempfile
import time
import traceback
import warnings
import zipfile
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from pathlib import Path

from bench import harness
from bench.corpora import corpus_folder, read_samples
from portside.api.errors import PortsideError
from portside.convert.formats import convert
from portside.convert.input import ConvertInput
from portside.data.datasets import Catalogue
from portside.data.extraction import Body, Capture, Limits, extract_datasets
from portside.data.rows import query_rows
from portside.data.structure import overview
from portside.net.urls import parse_url, shown
from portside.reading.answers import passages_across
from portside.reading.index import build_index
from portside.reading.outline import build_outline, find_section
from portside.search.engine import check_results
from portside.search.engines import ENGINES
from portside.search.model import EngineResponse, Query
from tests.support.documents import members_of, zip_bytes

SLOW_S = 5
URL = "https://site.test/a/b?c=d"
NASTY = [
    b"",
    b"0",
    b"-1",
    b"1e999",
    b"9" * 30,
    b"9" * 5000,
    b"\x00",
    b"\xff",
    b"\\ud800",
    b"&#xD800;",
    b"[",
    b"http://[",
]
NASTY += [b"null", b"[]", b"{}", b'""', b"%", b"\n", b"\r", b"|", b"`", *(text.encode() for text in "²٣😀İ\u2028")]
TOKEN = re.compile(rb'"[^"<>]{0,80}"|<[^<>]{1,200}>|\d+|\w+')
FEED = b"""<?xml version="1.0"?><feed xmlns="http://www.w3.org/2005/Atom"><title>Log</title><link href="/"/>
<updated>2026-01-02T03:04:05Z</updated><entry><title>One</title><link href="/1"/><author><name>A</name></author>
<published>2026-01-02T03:04:05+01:00</published><category term="x"/>
<content type="html">&lt;p>Hi</content></entry></feed>"""
DATA = b'{"data": {"list": [{"id": 12345678901234567890, "a.b": [1.10, null], "stat": {"view": "7"}}, {"id": 2}]}}'


def mutated(seed: bytes, chance: random.Random) -> bytes:
    if seed.startswith(b"PK") and zipfile.is_zipfile(io.BytesIO(seed)) and chance.random() < 0.9:
        members = members_of(seed)
        name = chance.choice([name for name, body in members.items() if b"<" in body[:4]])
        return zip_bytes(members | {name: mutated(members[name], chance)}, level=1)
    data = bytearray(seed)
    for _ in range(chance.choice((1, 2, 5, 20))):
        here, there = (TOKEN.search(data, chance.randrange(len(data) + 1)) for _ in range(2))
        if here and there:
            nasty = chance.choice(NASTY)
            quoted = b'"%s"' % nasty if here[0].startswith(b'"') else nasty
            data[here.start() : here.end()] = chance.choice((nasty, quoted, quoted, there[0], here[0] * 3))
    return bytes(data)


def read_every_way(body: bytes) -> None:
    document = convert(ConvertInput(body, url=URL))
    document.text.encode()
    passages_across([(build_index(document), document.text)], document.text[40:90], 500)[0][0]
    find_section(build_outline(document), document.text[2:12], document.anchors)


def read_data(body: bytes) -> None:
    extracted = extract_datasets([Capture([Body(URL, "", body)])], Limits(10**7, 10**5))
    for source in extracted.sources[:3]:
        catalogue = Catalogue(sources=extracted.sources, left_out=0, default=source)
        pages = source.stored(extracted.document.text)
        query_rows(pages, overview(pages, source, catalogue)[2] or ["a"], 0, 20)


def read_results(body: bytes) -> None:
    for engine in (ENGINES[name] for name in ("bing", "duckduckgo", "baidu")):
        with suppress(PortsideError):
            check_results(engine, Query("caffeine sleep", 10), engine.parse(EngineResponse(200, {}, body, URL)))


def targets() -> dict[str, tuple[Callable[[bytes], object], list[bytes]]]:
    with lzma.open(corpus_folder("structure") / "structure.jsonl.xz") as lines:
        small_pages = [json.loads(line)["html"].encode() for line in lines]
    pages = [
        sample.source.body for sample in islice(read_samples(corpus_folder("pages")), 200) if len(sample.html) < 10**5
    ]
    documents = [
        file.read_bytes() for file in corpus_folder("documents").glob("*/*-*.*") if file.stat().st_size < 10**5
    ]
    return {
        "small pages": (read_every_way, small_pages),
        "pages": (read_every_way, pages),
        "documents": (read_every_way, documents),
        "feeds": (read_every_way, [FEED]),
        "JSON": (read_data, [DATA, b"cb(%s);" % DATA, b"<!doctype html><script>window.__STATE__ = %s</script>" % DATA]),
        "embedded JSON": (read_data, pages),
        "result pages": (read_results, [file.read_bytes() for file in corpus_folder("serp").glob("*.html")]),
        "URLs": (
            lambda url: shown(parse_url(url.decode(errors="replace"))),
            [b"https://u:p@xn--e1a.a.test:80/p?q#f", b"http://[::1]/"],
        ),
    }


class TooSlow(BaseException):
    """Not an Exception, so that no parser's own handler can swallow it."""


def give_up(*_: object) -> None:
    raise TooSlow


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=20, help="for each target")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    harness.isolate()
    logging.disable()
    warnings.simplefilter("ignore")
    signal.signal(signal.SIGVTALRM, give_up)
    folder, chance = Path(tempfile.mkdtemp(prefix="portside-fuzz-")), random.Random(options.seed)
    finds: Counter[str] = Counter()
    for name, (parse, seeds) in targets().items():
        runs, end = 0, time.monotonic() + options.seconds
        while time.monotonic() < end:
            body, runs = mutated(chance.choice(seeds), chance), runs + 1
            signal.setitimer(signal.ITIMER_VIRTUAL, SLOW_S)
            try:
                with suppress(PortsideError):
                    parse(body)
            except (Exception, TooSlow) as error:
                frames = traceback.extract_tb(error.__traceback__)
                ours = next(
                    (frame for frame in reversed(frames) if "portside" in Path(frame.filename).parts), frames[-1]
                )
                find = f"{type(error).__name__}-{Path(ours.filename).stem}-{ours.lineno}"
                finds[find] += 1
                (folder / find).write_bytes(body)
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        print(f"{name}: {runs:,} inputs", flush=True)
    print(f"{len(finds)} finds, in {folder}: {dict(finds)}")
    raise SystemExit(bool(finds))


if __name__ == "__main__":
    main()
