"""Writes PDFs with their truth into a folder, which `python -m bench.documents tables --folder` scores.

python -m bench.tables FOLDER [--seed 1] [--count 40] [--borrow]

With --borrow, the tables are those of the web pages in CORPORA_DIR.
It needs chromium, pdflatex (with lmodern, booktabs and colortbl) and soffice.
"""

import argparse
import json
import shutil
import tempfile
from pathlib import Path
from random import Random

from bench.corpora import load_pages
from bench.tables.borrow import sheet_with, tables_of
from bench.tables.invent import Sheet, Table, invent_sheet
from bench.tables.typeset import with_chromium, with_latex, with_libreoffice

PROGRAMS = {"chromium": with_chromium, "latex": with_latex, "libreoffice": with_libreoffice}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=40, help="documents from each program")
    parser.add_argument("--borrow", action="store_true", help="set real pages' tables, not invented ones")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    borrowed = list(tables_of(sample.html for sample in load_pages())) if options.borrow else []
    Random(options.seed).shuffle(borrowed)

    def sheet_for(name: str) -> Sheet:
        chance = Random(f"{options.seed} {name}")
        if not borrowed:
            return invent_sheet(chance)
        borrowed.append(borrowed.pop(0))
        return sheet_with(borrowed[-1], chance)

    for program, typeset in PROGRAMS.items():
        with tempfile.TemporaryDirectory() as scratch:
            names = [f"{program}-{n}" for n in range(options.count)]
            sheets = {Path(scratch, name): sheet_for(name) for name in names}
            typeset(sheets)
            for path, sheet in sheets.items():
                shutil.copy(path.with_suffix(".pdf"), options.folder)
                truth = [part.truth() for part in sheet.parts if isinstance(part, Table)]
                (options.folder / f"{path.name}.json").write_text(json.dumps(truth), encoding="utf-8")


if __name__ == "__main__":
    main()
