"""Scores the document converters, and measures what a large workbook costs.

CORPORA_DIR=... python -m bench.documents [quality] [tables] [cost] [--folder TABLES] [--count N] [--peer PYTHON]
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import fmean

from bench.document_metrics import mhs, missing_facts, nid, precision_and_recall, table_f1, teds
from portside.convert.formats import convert
from portside.convert.input import ConvertInput

WORDS = ["harbour", "cargo", "tide", "berth", "manifest", "of", "the", "pilot", "and", "channel", "crane", "in"]

# Run by the Python of the peer's own environment, since pymupdf4llm is AGPL. Loading its model is not timed.
PEER = """
import json, sys, time, pymupdf4llm
result, *paths = sys.argv[1:]
pymupdf4llm.to_markdown(paths[0], pages=[0], use_ocr=False)
started, cpu = time.perf_counter(), time.process_time()
texts = [pymupdf4llm.to_markdown(path, use_ocr=False) for path in paths]
with open(result, "w") as file:
    json.dump([texts, time.perf_counter() - started, time.process_time() - cpu], file)
"""


def plain_liteparse(body: bytes) -> str:
    from liteparse import LiteParse

    pages = LiteParse(ocr_enabled=False, output_format="markdown", quiet=True).parse(body).pages
    return "\n\n".join(page.markdown for page in pages)


def portside(body: bytes) -> str:
    return convert(ConvertInput(body)).text


def score_pages(name: str, converter: Callable[[bytes], str], folder: Path) -> None:
    scores, seconds = [], 0.0
    for pdf in sorted((folder / "pdf").glob("*.pdf")):
        truth = (folder / "truth" / f"{pdf.stem}.md").read_text(encoding="utf-8")
        started = time.process_time()
        output = converter(pdf.read_bytes())
        seconds += time.process_time() - started
        scores.append([metric(truth, output) for metric in (nid, teds, mhs)])

    def mean(values: list[float | None]) -> float:
        return fmean(value for value in values if value is not None)

    text, tables, headings = (mean(list(column)) for column in zip(*scores, strict=True))
    print(
        f"{name:10} NID {text:.3f}  TEDS {tables:.3f}  MHS {headings:.3f}  overall {fmean(map(mean, scores)):.3f}  "
        f"{1000 * seconds / len(scores):.0f} ms of CPU a page"
    )


def quality() -> None:
    folder = Path(os.environ["CORPORA_DIR"]) / "documents"
    score_pages("liteparse", plain_liteparse, folder / "pdf-bench")
    score_pages("portside", portside, folder / "pdf-bench")
    total = lost = 0
    for name, entry in json.loads((folder / "facts.json").read_text(encoding="utf-8")).items():
        if facts := entry.get("facts"):
            missing = missing_facts(facts, portside((folder / name).read_bytes()))
            total, lost = total + len(facts), lost + len(missing)
            for fact in missing:
                print(f"missing in {name}: {fact}")
    print(f"facts      {total - lost} of {total}")


def tables(folder: Path | None, count: int | None, peer: str | None) -> None:
    """A folder holds NAME.pdf, and its tables' cells in NAME.json."""
    pdfs = sorted((folder or Path(os.environ["CORPORA_DIR"], "tables")).glob("*.pdf"))[:count]
    truths = [json.loads(pdf.with_suffix(".json").read_text(encoding="utf-8")) for pdf in pdfs]
    portside(pdfs[0].read_bytes())
    started, cpu = time.perf_counter(), time.process_time()
    texts = [portside(pdf.read_bytes()) for pdf in pdfs]
    results = {"portside": [texts, time.perf_counter() - started, time.process_time() - cpu]}
    if peer:
        with tempfile.TemporaryDirectory() as scratch:
            subprocess.run(
                [peer, "-c", PEER, result := Path(scratch, "result"), *pdfs], check=True, capture_output=True
            )
            results["pymupdf4llm"] = json.loads(result.read_text())
    for name, (texts, seconds, cpu) in results.items():
        score = table_f1(map(precision_and_recall, truths, texts))
        print(f"{name:12} F1 {score:.3f} on {len(pdfs)} documents  {seconds:.1f} s  {cpu:.1f} s of CPU")


def write_pdf(path: Path, pages: int) -> None:
    from tests.support.documents import pdf_bytes

    chance = random.Random(1)
    texts = ("\n".join(" ".join(chance.choices(WORDS, k=15)) for _ in range(42)) for _ in range(pages))
    path.write_bytes(pdf_bytes(*texts))


def write_workbook(path: Path, rows: int) -> None:
    import datetime

    import openpyxl

    chance, book = random.Random(1), openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("Orders")
    sheet.append(["Number", "Reference", "Goods", "Day", "Count", "Price", "Port", "Paid"])
    for n in range(rows):
        day, goods = datetime.date(2020, 1, 1) + datetime.timedelta(n % 2000), " ".join(chance.choices(WORDS, k=3))
        sheet.append([n, f"REF-{n:07}", goods, day, n % 97, round(chance.random() * 1000, 2), WORDS[n % 5], n % 2 == 0])
    book.save(path)


def cost() -> None:
    """Each file is converted whole, in a process of its own."""
    with tempfile.TemporaryDirectory() as folder:
        for rows in (10_000, 100_000):
            write_workbook(path := Path(folder, f"{rows}-rows"), rows)
            print(f"{rows:,} rows:".ljust(14), end="", flush=True)
            subprocess.run([sys.executable, "-m", "bench.documents", "--measure", str(path)], check=True)


def measure(path: Path) -> None:
    started = time.process_time()
    document = convert(ConvertInput(path.read_bytes(), max_chars=100_000_000))
    seconds = time.process_time() - started
    # Linux only. Unlike getrusage, this figure starts afresh in a new program.
    peak_kib = int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])
    print(f"{seconds:5.1f} s of CPU  peak {peak_kib / 1024:.0f} MiB  {len(document.text):,} characters")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["quality", "tables", "cost"])
    parser.add_argument("--folder", type=Path, help="of PDFs with their tables, such as bench.tables writes")
    parser.add_argument("--count", type=int, help="score the tables of only so many documents")
    parser.add_argument("--peer", help="a Python that has pymupdf4llm")
    parser.add_argument("--measure", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.measure:
        measure(options.measure)
        return
    parts = {"quality": quality, "tables": lambda: tables(options.folder, options.count, options.peer), "cost": cost}
    for part in options.parts:
        parts[part]()


if __name__ == "__main__":
    main()
