"""Feeds our parsers damaged copies of real files, for a bounded time: `python -m bench.fuzz [--seconds N] [TARGET]`.

A find is any error that has no code, or an input that takes too long. Each is saved, to be made into a test.
"""

import argparse
import asyncio
import gzip
import io
import json
import logging
import lzma
import random
import re
import signal
import ssl
import tempfile
import time
import traceback
import warnings
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path

import httpx2
import olefile
import trustme
from pypdf import PdfWriter
from pypdf.generic import ContentStream

from bench import harness, origin
from bench.corpora import corpus_folder, read_samples
from portside.api.errors import PortsideError
from portside.convert.formats import convert
from portside.convert.input import ConvertInput, Ocr
from portside.crawl import manuals
from portside.crawl.sitemaps import parse_sitemap
from portside.data.datasets import Catalogue
from portside.data.extraction import Body, Capture, Limits, extract_datasets
from portside.data.rows import query_rows
from portside.data.structure import overview
from portside.document.model import Document
from portside.library import records
from portside.logins import sign_in_page
from portside.logins.secrets import in_cookie
from portside.net.cookies import set_by
from portside.net.urls import parse_url, shown
from portside.reading.answers import passages_across
from portside.reading.diff import differences
from portside.reading.index import build_index
from portside.reading.outline import build_outline, find_section
from portside.search.engine import check_results
from portside.search.engines import ENGINES
from portside.search.model import EngineResponse, Query
from portside.server.console.formulas import Formulas
from tests.sites.conftest import HOSTS, Sites
from tests.support.documents import members_of, saved, zip_bytes
from tests.support.inprocess import FakeInternet, tools
from tests.support.origin import Origin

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
ROWS = """Boat,Load,Fee,Day,Seen
Skua,5 kg,"£1,204.50",3. März 2024,2024-01-01T12:00+05:30
Gull,1.5 t,(5),31/12/23,"Mon, 01 Jan 2024 10:00:00 GMT"
Tern,800 g,1.2 M,Q3 2024,3 days ago
Total,,,,
""".encode()
CONDITIONS = ["[].Load > 1 lb", "[].Fee <= 2K", "[].Day = Jan 2024", "[].Seen < 2024-02-29 9:30 pm", '[].Boat != "7"']
NOTEBOOK = rb"""{"nbformat": 4, "metadata": {"language_info": {"name": "python"}}, "cells": [
{"cell_type": "markdown", "source": ["# Tides\n", "$x^2$ ![a](attachment:a.png)"]},
{"cell_type": "code", "source": "1 / 0", "outputs": [{"output_type": "stream", "text": ["a"]},
{"output_type": "error", "ename": "E", "evalue": "v", "traceback": ["t"]}, {"output_type": "display_data",
"data": {"text/html": "<table><tr><th>a<tr><td>1</table>", "image/png": "AA==", "text/plain": ["1"]}}]}]}"""
MARKDOWN = rb"""# Tides

| Day | Height |
|---|---|
| [One](/1) | $\frac{1}{2}$ |

- High `water`, and $$\begin{aligned} a &= \sqrt[3]{x_i^2} \\ b &= \left( 2 \right) \end{aligned}$$

```sh
tide --at 5
```
"""
SIGN_IN = b'<title>Sign in</title><form action="/login"><input name="u"><input type="password"><button>Sign in</button>'
COOKIE = b'sid="a1b2c3d4e5f6"; Domain=site.test; Path=/a; Max-Age=60; Expires=Wed, 21 Oct 2026 07:28:00 GMT; Secure'
SITEMAP = b"<urlset><url><loc>https://site.test/a</loc><lastmod>2026-01-02</lastmod></url></urlset>"
INDEXES = [
    b'Search.setIndex({docnames: ["a"], "titles": ["A"], "terms": {"tide": [0]}})',
    b'{"docs": [{"location": "a/#b", "title": "A", "text": "<p>Tide"}]}',
    b'{"doc_urls": ["a.html"], "index": {"documentStore": {"docs": {"0": {"title": "A", "body": "Tide"}}}}}',
    b"tide py:function 1 a.html#$ -\n",
]
REPOSITORY, API = "https://github.com/sigmavirus24/github3.py", "https://api.github.com/repos/sigmavirus24/github3.py"
# The recorded replies behind each page. arXiv and PubMed are paced too slowly to be fuzzed.
RECORDINGS = {
    "https://news.ycombinator.com/item?id=17": {"https://hn.algolia.com/api/v1/items/17": "hackernews/algolia-item-17"},
    "https://forum.test/t/a/57": {"https://forum.test/t/57.json": "discourse/topic"},
    f"{REPOSITORY}/releases": {f"{API}/releases": "github/releases"},
    f"{REPOSITORY}/pull/235/files": {
        f"{API}/pulls/235": "github/pull-235",
        f"{API}/pulls/235/files": "github/pull-235-files",
    },
    f"{REPOSITORY}/issues/187": {
        f"{API}/issues/187": "github/issue-187",
        f"{API}/issues/187/comments": "github/issue-187-comments",
    },
    REPOSITORY: {
        API: "github/repo",
        f"{API}/git/trees/develop": "github/tree-recursive",
        f"{API}/readme": "github/readme",
    },
}
TEST_FILES = Path(__file__).parents[1] / "tests/convert"

Target = tuple[Callable[[bytes], object], list[bytes]]


def mutated(seed: bytes, chance: random.Random) -> bytes:
    """Mostly inside its container, since a damaged container is refused before our own parsers run."""
    if seed.startswith(b"%PDF") and chance.random() < 0.9:
        writer = PdfWriter(clone_from=io.BytesIO(seed))
        page, content = chance.choice(writer.pages), ContentStream(None, writer)
        content.set_data(mutated((page.get_contents() or content).get_data(), chance))
        page.replace_contents(content)
        return saved(writer.write)
    if seed.startswith(olefile.MAGIC):
        with olefile.OleFileIO(file := io.BytesIO(seed), write_mode=True) as ole:
            path = chance.choice([path for path in ole.listdir() if path[-1][0].isalnum() and ole.get_size(path)])
            stream = bytearray(ole.openstream(path).read())
            for _ in range(chance.choice((1, 5, 20))):
                stream[chance.randrange(len(stream))] = chance.choice((0, 1, 127, 255, chance.randrange(256)))
            ole.write_stream(path, bytes(stream))
            return file.getvalue()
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


def converted(body: bytes, url: str = URL) -> Document:
    """Without OCR, which would take all the time."""
    return convert(ConvertInput(body, url=url, ocr=Ocr(enabled=False)))


def read_every_way(body: bytes) -> None:
    document = converted(body)
    document.text.encode()
    passages_across([(build_index(document), document.text)], document.text[40:90], 500)[0][0]
    with suppress(PortsideError):
        find_section(build_outline(document), document.text[2:12], document.anchors)


def keep_and_compare(body: bytes) -> None:
    """What the library, `compare` and the console do with a text."""
    document = converted(body)
    assert records.unpack_document(records.prepare([], document).document, URL).text == document.text
    differences(converted(MARKDOWN), document).text.encode()
    formulas = Formulas(document)
    formulas.restored([formulas.text])


def filter_rows(body: bytes) -> None:
    """The last line is the condition."""
    table, _, condition = body.rpartition(b"\n")
    extracted = extract_datasets([Capture([Body(URL, "text/csv", table)])], Limits(10**7, 10**5))
    where = condition.decode(errors="replace")
    for source in extracted.sources[:1]:
        query_rows(source.stored(extracted.document.text), [], 0, 20, [where], where.partition(" ")[0])


def read_index(body: bytes) -> None:
    inventory = b"# Sphinx inventory version 2\n\n\n\n" + zlib.compress(body)
    for name, content in (("searchindex.js", body), ("search_index.json", body), ("objects.inv", inventory)):
        with suppress(*manuals.DAMAGED):
            list(manuals.reader_for(name)(content, None))
    parse_sitemap(body, URL)


def read_sign_in(body: bytes) -> None:
    sign_in_page.detect(body, "text/html", 200, is_at_sign_in_url=False)
    for cookie in set_by(httpx2.Response(200, headers=[(b"set-cookie", body)]), httpx2.URL(URL)):
        list(in_cookie(cookie))


@contextmanager
def site_readers() -> Iterator[Target]:
    """Through `fetch`, from a stand-in. Every reply of a page's recordings is in one input, a line each."""
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert(*HOSTS).configure_cert(context)
    folder, pages = corpus_folder("replies/sites"), list(RECORDINGS.items())

    def line(name: str) -> bytes:
        return json.dumps(json.loads((folder / f"{name}.json").read_bytes())).encode()

    def read(body: bytes) -> None:
        number, *replies = body.split(b"\n")
        if number.isdigit() and len(number) == 1 and int(number) < len(pages):
            url, addresses = pages[int(number)]
            sites = Sites(server, call)
            for address, reply in zip(addresses, replies, strict=False):
                sites.serve(address, reply)
            entry = runner.run(sites.fetch(url, fresh=True))
            server.requests.clear()
            assert entry.get("error", {}).get("code") != "internal"
            json.dumps(entry, ensure_ascii=False).encode()

    with Origin(context) as server, authority.cert_pem.tempfile() as ca_file, asyncio.Runner() as runner:
        internet = FakeInternet(dict.fromkeys(HOSTS, ("93.184.216.34",)), {443: server.port})
        service = tools(internet, PORTSIDE_NETWORK__CA_FILE=ca_file, PORTSIDE_FETCH__ESCALATE="[]")
        call = runner.run(service.__aenter__())
        yield read, [b"\n".join([b"%d" % n, *map(line, each.values())]) for n, (_, each) in enumerate(pages)]
        runner.run(service.__aexit__(None, None, None))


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


def targets() -> dict[str, Target]:
    with lzma.open(corpus_folder("structure") / "structure.jsonl.xz") as lines:
        small_pages = [json.loads(line)["html"].encode() for line in lines]
    pages = [
        sample.source.body for sample in islice(read_samples(corpus_folder("pages")), 200) if len(sample.html) < 10**5
    ]
    files = [*corpus_folder("documents").glob("*/*-*.*"), *corpus_folder("documents").glob("pdf-bench/pdf/*.pdf")]
    documents = [file.read_bytes() for file in sorted(files) if file.stat().st_size < 10**5 and file.suffix != ".txt"]
    documents += [gzip.decompress(file.read_bytes()) for file in sorted(TEST_FILES.glob("office/files/**/*.gz"))]
    pdfs = [body for body in documents if body.startswith(b"%PDF") and b"/Encrypt" not in body]
    return {
        "small pages": (read_every_way, small_pages),
        "pages": (read_every_way, pages),
        "PDFs": (read_every_way, pdfs),
        "formulas": (keep_and_compare, [file.read_bytes() for file in sorted(TEST_FILES.glob("pdf/files/*.pdf"))]),
        "zipped documents": (read_every_way, [body for body in documents if body.startswith(b"PK")]),
        "older Office files": (read_every_way, [each for each in documents if each.startswith((olefile.MAGIC, b"{"))]),
        "notebooks": (read_every_way, [NOTEBOOK]),
        "kept and compared": (keep_and_compare, [MARKDOWN] * len(small_pages) + small_pages),
        "conditions": (filter_rows, [ROWS + condition.encode() for condition in CONDITIONS]),
        "records": (read_data, [origin.cards("Skua").encode()]),
        "indexes": (read_index, [*INDEXES, SITEMAP]),
        "sign-ins": (read_sign_in, [SIGN_IN, COOKIE]),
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


def fuzz(target: Target, seconds: float, chance: random.Random, folder: Path) -> Counter[str]:
    """Counts the inputs that were read, those refused with a code, and each find."""
    (parse, seeds), outcomes, end = target, Counter[str](), time.process_time() + seconds
    while time.process_time() < end:
        body, outcome = mutated(chance.choice(seeds), chance), "read"
        signal.setitimer(signal.ITIMER_VIRTUAL, SLOW_S)
        try:
            parse(body)
        except PortsideError:
            outcome = "refused"
        except (Exception, TooSlow) as error:
            frames = traceback.extract_tb(error.__traceback__)
            ours = next((frame for frame in reversed(frames) if "portside" in Path(frame.filename).parts), frames[-1])
            outcome = f"{type(error).__name__}-{Path(ours.filename).stem}-{ours.lineno}"
            (folder / outcome).write_bytes(body)
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        outcomes[outcome] += 1
    return outcomes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", help="by default, all")
    parser.add_argument("--seconds", type=float, default=20, help="of CPU time, for each target")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    harness.isolate()
    logging.disable()
    warnings.simplefilter("ignore")
    signal.signal(signal.SIGVTALRM, give_up)
    folder, total = Path(tempfile.mkdtemp(prefix="portside-fuzz-")), Counter[str]()
    with site_readers() as readers:
        known = targets() | {"site readers": readers}
        for name in options.targets or known:
            outcomes = fuzz(known[name], options.seconds, random.Random(options.seed), folder)
            print(f"{name}: {outcomes.total():,} inputs, {dict(outcomes)}", flush=True)
            total += outcomes
    finds = total.keys() - {"read", "refused"}
    print(f"{total.total():,} inputs, and {len(finds)} finds in {folder}")
    raise SystemExit(bool(finds))


if __name__ == "__main__":
    main()
