"""Scores text recognition on real pages that were rendered, skewed by up to 1° and saved as JPEG.

CORPORA_DIR=... python -m bench.scans [--every N] [--dpi 200] [--turn DEGREES] [--plain]
"""

import argparse
import json
import os
import random
import re
import resource
import subprocess
import unicodedata
from collections import Counter
from io import BytesIO
from pathlib import Path

import pypdfium2
from PIL import Image

from bench.document_metrics import precision_and_recall, table_f1
from portside.convert.formats import convert
from portside.convert.input import ConvertInput, Ocr

MAX_SKEW = 1
JPEG_QUALITY = 75

# A figure is one word, so a lost decimal point counts against it.
_WORD = re.compile(r"\d+(?:[.,]\d+)+|[^\W_]+")
_MARKER = re.compile(r"<!-- page \d+ -->|\[Figure on page \d+\]|<br>")


def words_of(text: str) -> Counter[str]:
    return Counter(_WORD.findall(unicodedata.normalize("NFKC", _MARKER.sub(" ", text)).lower()))


def scan_of(sheet: pypdfium2.PdfPage, seed: str, dpi: int, turn: int) -> Image.Image:
    skew = random.Random(seed).uniform(-MAX_SKEW, MAX_SKEW)
    picture = sheet.render(scale=dpi / 72).to_pil().convert("RGB")
    return picture.rotate(skew, Image.Resampling.BICUBIC, fillcolor="white").rotate(turn, expand=True)


def saved(picture: Image.Image, kind: str, dpi: int) -> bytes:
    """Pillow keeps a PDF's pictures as JPEG."""
    picture.save(file := BytesIO(), kind, quality=JPEG_QUALITY, dpi=(dpi, dpi))
    return file.getvalue()


def portside(picture: Image.Image, dpi: int) -> str:
    return convert(ConvertInput(saved(picture, "PDF", dpi), ocr=Ocr(languages=("eng",)))).text


def plain_tesseract(picture: Image.Image, dpi: int) -> str:
    environ = {**os.environ, "OMP_THREAD_LIMIT": "1"}
    done = subprocess.run(["tesseract", "-", "-"], input=saved(picture, "JPEG", dpi), capture_output=True, env=environ)
    return re.sub(r"-\n(?=[a-z])", "", done.stdout.decode())


def cpu_seconds() -> float:
    return sum(sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take only every Nth document")
    parser.add_argument("--dpi", type=int, default=200)
    parser.add_argument("--turn", type=int, default=0, choices=(0, 90, 180, 270))
    parser.add_argument("--plain", action="store_true", help="score Tesseract alone too, with its defaults")
    options = parser.parse_args()
    paths = sorted(Path(os.environ["CORPORA_DIR"], "tables").glob("*.pdf"))[:: options.every]
    for reader in (portside, plain_tesseract)[: 1 + options.plain]:
        tally, tables = Counter[str](), []
        for path in paths:
            texts = []
            for number, sheet in enumerate(pypdfium2.PdfDocument(path), 1):
                picture = scan_of(sheet, f"{path.stem} {number}", options.dpi, options.turn)
                started = cpu_seconds()
                texts.append(reader(picture, options.dpi))
                tally.update(pages=1, ms=round(1000 * (cpu_seconds() - started)))
                # PDFium marks a hyphen at the end of a line so.
                truth, found = (
                    words_of(sheet.get_textpage().get_text_range().replace("\ufffe", "")),
                    words_of(texts[-1]),
                )
                tally.update(true=truth.total(), found=found.total(), right=(truth & found).total())
            cells = json.loads(path.with_suffix(".json").read_text(encoding="utf-8"))
            tables.append(precision_and_recall(cells, "\n\n".join(texts)))
        print(
            f"{reader.__name__:16} {tally['right'] / tally['true']:.1%} of {tally['true']:,} words found, "
            f"{tally['right'] / tally['found']:.1%} of its words right, tables F1 {table_f1(tables):.3f}, "
            f"{tally['ms'] / tally['pages']:,.0f} ms of CPU for each of {tally['pages']} pages"
        )


if __name__ == "__main__":
    main()
