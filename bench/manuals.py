"""Which pages of real manuals lose a long paragraph or block of code to the choice of main content.

MANUALS_DIR=... python -m bench.manuals [PACKAGE ...]

MANUALS_DIR has a folder for each Debian package:
`apt-get download PACKAGE && dpkg -x PACKAGE_*.deb $MANUALS_DIR/PACKAGE`.
It exits with 1 if any page loses one.
"""

import argparse
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from portside.convert.html.main_content import keep_main_content
from portside.convert.html.page import prepare
from portside.convert.input import ConvertInput

# Of these packages only one language is read. Any other package is read whole.
PAGES = {"apache2-doc": "**/manual/en/**/*.html", "debian-handbook": "**/en-US/**/*.html"}
PACKAGES = ("python3.11-doc", "git-doc", "apache2-doc", "debian-reference-zh-cn", "debian-handbook", "nodejs-doc")
MIN_LETTERS = 150
_NOT_A_LETTER = re.compile(r"[\W_]+")


class Result(NamedTuple):
    lost: list[str]
    # The letters of the whole page, and of its main content.
    shown: int
    kept: int


def letters(text: str) -> str:
    return _NOT_A_LETTER.sub("", text)


def check(path: Path) -> Result:
    page = prepare(ConvertInput(path.read_bytes(), "text/html", f"http://127.0.0.1/{path.name}"))
    long = [
        block.text
        for block in page.body.select("p, pre, div.para")
        if (count := len(letters(block.text))) >= MIN_LETTERS
        and 2 * sum(len(letters(link.text)) for link in block.select("a[href]")) <= count
    ]
    shown = len(letters(page.body.text))
    keep_main_content(page.body, page.metadata.title)
    kept = letters(page.body.text + "".join(note.text for note in page.notes.values()))
    return Result([" ".join(text.split()) for text in long if letters(text) not in kept], shown, len(kept))


def pages_of(folder: Path) -> Iterator[Path]:
    return (
        path
        for path in sorted(folder.glob(PAGES.get(folder.name, "**/*.html")))
        if path.is_file() and not path.is_symlink()
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("packages", nargs="*", default=PACKAGES)
    parser.add_argument("--most", type=int, metavar="N", help="read about N pages of each package, evenly spread")
    options = parser.parse_args()
    failures = 0
    for package in options.packages:
        folder = Path(os.environ.get("MANUALS_DIR", "manuals")) / package
        if not (paths := list(pages_of(folder))):
            raise SystemExit(f"There are no pages in {folder}. Unpack {package} there, or set MANUALS_DIR.")
        results = {path: check(path) for path in paths[:: max(1, len(paths) // (options.most or len(paths)))]}
        losing = {path: result.lost for path, result in results.items() if result.lost}
        share = sum(result.kept for result in results.values()) / sum(result.shown for result in results.values())
        print(
            f"{package}: {len(losing)} of {len(results)} pages lose text; {share:.1%} of all letters kept", flush=True
        )
        for path, lost in losing.items():
            print(f"  {path.name} loses {len(lost)}: {lost[0][:80]}")
        failures += len(losing)
    raise SystemExit(failures > 0)


if __name__ == "__main__":
    main()
