"""Compares Debian's PDF manuals with the HTML that is made from the same source.

apt-get install r-doc-pdf r-doc-html debian-reference-en developers-reference maint-guide bash-doc
python -m bench.pdf_twins [--root /usr/share] [NAME ...]

The HTML is read by Portside too, so these are scores of agreement. Neither side is a checked truth.
"""

import argparse
import re
from collections import Counter
from pathlib import Path

from bench.document_metrics import HEADING, precision_and_recall, table_f1, tables_in
from portside.convert.formats import convert
from portside.convert.input import ConvertInput

# The PDF, and the pattern of its HTML pages.
MANUALS = {
    "R-intro": ("R/doc/manual/R-intro.pdf", "R/doc/manual/R-intro.html"),
    "R-exts": ("R/doc/manual/R-exts.pdf", "R/doc/manual/R-exts.html"),
    "bash": ("doc/bash/bashref.pdf", "doc/bash/bashref.html"),
    "debian-reference": ("debian-reference/debian-reference.en.pdf", "debian-reference/[cpa]*.en.html"),
    "developers-reference": (
        "developers-reference/developers-reference.pdf",
        "developers-reference/developers-reference.html",
    ),
    "maint-guide": ("doc/maint-guide/maint-guide.en.pdf", "doc/maint-guide/html/*.en.html"),
}
FENCE = re.compile(r"^ *```.*\n((?s:.*?))\n *```", re.MULTILINE)
LINK = re.compile(r"\]\([^)]*\)")


def read(path: Path) -> str:
    return LINK.sub("]", convert(ConvertInput(path.read_bytes(), scope="page")).text)


def keys(lines: list[str]) -> Counter[str]:
    return Counter(key for line in lines if (key := re.sub(r"[\W_]", "", line).lower()))


def code_lines(text: str) -> Counter[str]:
    return keys([line for block in FENCE.findall(text) for line in block.splitlines()])


def headings(text: str) -> Counter[str]:
    """Without their numbers, which the two editions write differently."""
    return keys([re.sub(r"Chapter|\d", "", title) for title in HEADING.findall(FENCE.sub("", text))])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(MANUALS))
    parser.add_argument("--root", type=Path, default=Path("/usr/share"))
    options = parser.parse_args()
    for name in options.names:
        pdf, pages = MANUALS[name]
        ours, twin = read(options.root / pdf), "\n\n".join(map(read, sorted(options.root.glob(pages))))
        code, titles = ((part(twin) & part(ours)).total() / part(twin).total() for part in (code_lines, headings))
        tables = table_f1([precision_and_recall(tables_in(twin), ours)])
        print(f"{name:22} whole lines of code {code:.3f}  headings {titles:.3f}  tables {tables:.3f}")


if __name__ == "__main__":
    main()
