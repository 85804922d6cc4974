"""Long real PDFs through the running service, beside other converters.

CORPORA_DIR=... python -m bench.filings [speed] [pages] [memory] [evidence] [--every N] [--peer PYTHON] [--peer-files N]

Every third file, with its questions, is held out: nothing is tuned on those.
"""

import argparse
import asyncio
import io
import json
import resource
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import psutil
import pypdfium2

from bench import harness
from bench.corpora import corpus_folder
from bench.documents import PEER, plain_liteparse
from bench.harness import Connection

PAGES = "60-61"
EVIDENCE_CHARS = 8_000


class Cost(NamedTuple):
    seconds: float
    cpu: float


class Service:
    def __init__(self, process: psutil.Process, connection: Connection, origin: str) -> None:
        self.process, self._connection, self._origin = process, connection, origin

    async def fetch(self, name: str, **args: object) -> tuple[dict[str, Any], Cost]:
        started, cpu = time.perf_counter(), self._cpu()
        entry = await self._connection.call("fetch", url=f"{self._origin}/file/{name}", **args)
        assert entry["status"] == "ok", entry
        return entry, Cost(time.perf_counter() - started, self._cpu() - cpu)

    def _cpu(self) -> float:
        return sum(sum(each.cpu_times()[:4]) for each in (self.process, *self.process.children()))


@contextmanager
def service(folder: Path) -> Iterator[Service]:
    with (
        harness.origin("--folder", str(folder)) as origin,
        harness.portside() as (process, port),
        closing(Connection(port)) as connection,
    ):
        yield Service(process, connection, origin)


def is_held_out(file: Path) -> bool:
    return sorted(file.parent.glob("*.pdf")).index(file) % 3 == 2


def pdftotext(file: Path) -> Cost:
    started, cpu = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run(["pdftotext", file, "-"], check=True, capture_output=True)
    return Cost(time.perf_counter() - started, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - cpu)


def liteparse(file: Path) -> Cost:
    started, cpu = time.perf_counter(), time.process_time()
    plain_liteparse(file.read_bytes())
    return Cost(time.perf_counter() - started, time.process_time() - cpu)


def pymupdf4llm(file: Path, peer: str) -> Cost:
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run([peer, "-c", PEER, result := Path(scratch, "result"), file], check=True, capture_output=True)
        return Cost(*json.loads(result.read_text())[1:])


async def speed(files: list[Path], options: argparse.Namespace) -> None:
    costs: dict[str, dict[Path, Cost]] = {"pdftotext": {}, "portside": {}, "liteparse": {}, "pymupdf4llm": {}}
    late = 0
    with service(files[0].parent) as ours:
        for file in files:
            entry, costs["portside"][file] = await ours.fetch(file.name)
            costs["pdftotext"][file] = pdftotext(file)
            late += entry["truncated"]
    for file in files if options.liteparse else ():
        costs["liteparse"][file] = liteparse(file)
    for file in sorted(files, key=lambda file: file.stat().st_size)[: options.peer_files] if options.peer else ():
        costs["pymupdf4llm"][file] = pymupdf4llm(file, options.peer)
    for name, own in costs.items():
        for label, part in ("held out", list(filter(is_held_out, own))), ("all", list(own)):
            if part:
                seconds, cpu = map(sum, zip(*(own[file] for file in part), strict=True))
                base, base_cpu = map(sum, zip(*(costs["pdftotext"][file] for file in part), strict=True))
                print(f"{name:12}{label:9}{len(part):3} files {seconds:6.1f} s = {seconds / base:5.2f}", end="  ")
                print(f"CPU {cpu:6.1f} s = {cpu / base_cpu:5.2f}")
    print(f"slowest {max(cost.seconds for cost in costs['portside'].values()):.1f} s, {late} truncated")


async def pages(files: list[Path], _: argparse.Namespace) -> None:
    long = [file for file in files if len(pypdfium2.PdfDocument(file)) > 61]
    with service(files[0].parent) as ours:
        await ours.fetch(f"{long[0].name}?warm")
        pairs = [
            ((await ours.fetch(f"{file.name}?part", pages=PAGES))[1], (await ours.fetch(file.name))[1]) for file in long
        ]
    part, whole = (Cost(*map(sum, zip(*side, strict=True))) for side in zip(*pairs, strict=True))
    print(f"pages {PAGES} of {len(long)} files: {part.seconds / whole.seconds:.3f} of the whole file's time", end="")
    print(f" (median {median(a.seconds / b.seconds for a, b in pairs):.3f}), {part.cpu / whole.cpu:.3f} of its CPU")


async def memory(files: list[Path], _: argparse.Namespace) -> None:
    """The files' pages joined into one file of each length. Linux only."""
    for count in (50, 500):
        joined, body = pypdfium2.PdfDocument.new(), io.BytesIO()
        for source in map(pypdfium2.PdfDocument, files):
            if wanted := min(len(source), count - len(joined)):
                joined.import_pages(source, list(range(wanted)))
        joined.save(body)
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "joined.pdf").write_bytes(body.getvalue())
            with service(Path(folder)) as ours:
                await ours.fetch("joined.pdf", timeoutMs=120_000)
                statuses = [Path(f"/proc/{each.pid}/status").read_text() for each in ours.process.children()]
        peak = max(int(status.partition("VmHWM:")[2].split()[0]) for status in statuses) * 1024 / harness.MB
        print(f"{len(joined)} pages: the largest worker's peak is {peak:.0f} MB")


async def evidence(files: list[Path], _: argparse.Namespace) -> None:
    folder = files[0].parent
    questions = json.loads((folder / "questions.json").read_text(encoding="utf-8"))
    found: dict[bool, list[bool]] = {True: [], False: []}
    with service(folder) as ours:
        for question in (each for each in questions if folder / each["file"] in files):
            args = {"query": question["question"], "limit": EVIDENCE_CHARS, "timeoutMs": 120_000}
            entry, _ = await ours.fetch(question["file"], **args)
            is_found = any(passage.get("page") in question["pages"] for passage in entry.get("passages") or ())
            found[is_held_out(folder / question["file"])].append(is_found)
    for label, results in ("held out", found[True]), ("all", found[True] + found[False]):
        print(f"an evidence page, {label}: {sum(results)} of {len(results)}")


async def main() -> None:
    parts = {"speed": speed, "pages": pages, "memory": memory, "evidence": evidence}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--every", type=int, default=1, help="use only every nth file")
    parser.add_argument("--no-liteparse", dest="liteparse", action="store_false")
    parser.add_argument("--peer", help="a Python that has pymupdf4llm")
    parser.add_argument("--peer-files", type=int, default=2, help="it is slow, so it gets only the smallest files")
    options = parser.parse_args()
    harness.compile_source()
    for part in options.parts:
        await parts[part](sorted(corpus_folder("filings").glob("*.pdf"))[:: options.every], options)


if __name__ == "__main__":
    harness.isolate()
    asyncio.run(main())
