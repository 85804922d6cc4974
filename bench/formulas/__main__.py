"""python -m bench.formulas FOLDER [--part development] [--count 300] [--style NAME] [--show]

It needs pandoc, TeX Live, TeX Gyre Math and LibreOffice. FOLDER keeps the Debian packages and the PDFs between runs.
"""

import argparse
import json
import re
from collections import Counter
from pathlib import Path

from bench.formulas.sources import PACKAGES, formulas
from bench.formulas.structure import structures
from bench.formulas.typeset import STYLES, TEX_STYLES, is_numbered, typeset
from portside.convert.formats import convert
from portside.convert.input import ConvertInput

# A line of prose that repeats at the top of a page is dropped as a running header.
_CASE = re.compile(
    r"Case (\d+) is next.*?written\s+as(.*?)(?=where\s+the\s+terms\s+have|Case \d+ is next|\Z)", re.DOTALL
)
_TAG = re.compile(r"\\tag\{([^{}]*)\}")


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=Path)
    parser.add_argument("--part", choices=PACKAGES, default="held-out")
    parser.add_argument("--count", type=int, default=300)
    parser.add_argument("--style", choices=STYLES, action="append")
    parser.add_argument("--show", action="store_true", help="print each formula that is not right")
    args = parser.parse_args()
    folder = args.folder / f"{args.part}-{args.count}"
    folder.mkdir(parents=True, exist_ok=True)
    if not (listing := folder / "formulas.json").exists():
        found = formulas(args.part, args.folder, args.count)
        listing.write_text(json.dumps([pair for pair in zip(found, structures(found), strict=True) if pair[1]]))
    truths = json.loads(listing.read_text())
    print("| Set in | Formulas | Right | Flagged | Wrong, unsaid |\n|---|---|---|---|---|")
    for style in args.style or STYLES:
        counts = _score(truths, style, folder / re.sub(r"\W+", "-", style), show=args.show)
        shares = " | ".join(f"{counts[verdict] / counts.total():.1%}" for verdict in ("right", "flagged", "wrong"))
        print(f"| {style} | {counts.total()} | {shares} |")


def _score(truths: list[list[str]], style: str, folder: Path, *, show: bool) -> Counter[str]:
    if not (unset := folder / "unset.json").exists():
        unset.write_text(json.dumps(sorted(typeset([tex for tex, _ in truths], style, folder))))
    text = convert(ConvertInput((folder / "a.pdf").read_bytes())).text
    given = {int(n): re.sub(r"<!-- page \d+ -->", "", part).strip() for n, part in _CASE.findall(text)}
    numbers = sorted(set(range(len(truths))) - set(json.loads(unset.read_text())))
    # Whatever stands outside the dollar signs makes it wrong.
    bodies = [" ".join(_TAG.sub("", given.get(n, "")).split("$$")[1::2]) for n in numbers]
    counts = Counter[str]()
    for n, structure in zip(numbers, structures(bodies), strict=True):
        part = given.get(n, "")
        has_number = _TAG.findall(part) == [str(n)] * (is_numbered(n) and style in TEX_STYLES)
        is_right = structure == truths[n][1] and has_number and not "".join(part.split("$$")[::2]).strip()
        counts[verdict := "right" if is_right else "flagged" if "[Formula on page" in part else "wrong"] += 1
        if show and not is_right:
            print(f"{verdict} {n}: {truths[n][0][:200]}\n    {' '.join(part.split())}")
    return counts


main()
