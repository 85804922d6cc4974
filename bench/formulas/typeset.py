"""Sets formulas among paragraphs, with pdfLaTeX, LuaLaTeX or LibreOffice."""

import html
import re
import subprocess
from io import BytesIO
from pathlib import Path
from xml.etree.ElementTree import Element
from zipfile import ZipFile

from bench.formulas.starmath import starmath
from bench.formulas.structure import mathml

# The program, the options of the document class, and the fonts.
TEX_STYLES = {
    "Computer Modern": ("pdflatex", "10pt", r"\usepackage{amssymb}"),
    "Times": ("pdflatex", "11pt", r"\usepackage{amssymb,mathptmx}"),
    "Palatino": ("pdflatex", "12pt", r"\usepackage{amssymb,mathpazo}"),
    "Times, txfonts, two columns": ("pdflatex", "10pt,twocolumn", r"\usepackage{txfonts}"),
    "Latin Modern, flush left": ("pdflatex", "11pt,fleqn,leqno", r"\usepackage{amssymb,lmodern}"),
    "OpenType": ("lualatex", "11pt", r"\usepackage{unicode-math}\setmathfont{texgyretermes-math.otf}"),
}
STYLES = (*TEX_STYLES, "LibreOffice")

_OBJECT = (
    '<?xml version="1.0" encoding="UTF-8"?><math xmlns="http://www.w3.org/1998/Math/MathML"><semantics><mi>x</mi>'
    '<annotation encoding="StarMath 5.0">{}</annotation></semantics></math>'
)
_PROSE = (
    "and from what was said above about the terms of the model it follows after a short calculation, which we leave to "
    "the reader, that the quantity in question can be written as"
)
_AFTER = "where the terms have their usual meanings, and the result holds in all of the cases that concern us here."


def lead(number: int) -> str:
    """The paragraph before a formula. Its last line varies in length."""
    return f"Case {number} is next, {' '.join(_PROSE.split()[number % 23 :])}"


def typeset(formulas: list[str], style: str, folder: Path) -> set[int]:
    """Writes a.pdf, and returns the formulas that the program could not set, or that are too wide for the page."""
    folder.mkdir(parents=True, exist_ok=True)
    if style == "LibreOffice":
        return _run_libreoffice(formulas, folder)
    if failed := _run_tex(formulas, style, folder):
        # An error can spill into the next cases.
        failed |= _run_tex(["x" if n in failed else tex for n, tex in enumerate(formulas)], style, folder)
    return failed


def _run_libreoffice(formulas: list[str], folder: Path) -> set[int]:
    """pandoc writes the document, and each of its formula objects is then replaced."""
    cases = "\n\n".join(f"{lead(n)}\n\n$$x_{{{n}}}$$\n\n{_AFTER}" for n in range(len(formulas)))
    draft = subprocess.run(["pandoc", "-t", "odt", "-o", "-"], input=cases.encode(), capture_output=True, check=True)
    failed, trees = set(), [Element("a") if tree is None else tree for tree in mathml(formulas)]
    with ZipFile(BytesIO(draft.stdout)) as old, ZipFile(folder / "a.odt", "w") as new:
        for name in old.namelist():
            xml = re.sub(rb"(?s)<style:footer>.*?</style:footer>", b"", old.read(name))
            if name.startswith("Formula") and (found := re.search(rb"<mn>(\d+)</mn>", xml)):
                try:
                    xml = _OBJECT.format(html.escape(starmath(trees[int(found[1])]))).encode()
                except KeyError:
                    failed.add(int(found[1]))
            new.writestr(name, xml)
    profile = f"-env:UserInstallation={(folder / 'profile').resolve().as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "pdf", "a.odt"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return failed


def _run_tex(formulas: list[str], style: str, folder: Path) -> set[int]:
    program, options, fonts = TEX_STYLES[style]
    lines = [rf"\documentclass[{options}]{{article}}\usepackage[margin=2cm]{{geometry}}\usepackage{{amsmath}}{fonts}"]
    lines.append(r"\pagestyle{empty}\begin{document}")
    for n, tex in enumerate(formulas):
        display = rf"\begin{{equation}}{tex}\tag{{{n}}}\end{{equation}}" if is_numbered(n) else rf"\[{tex}\]"
        lines.append(f"\\typeout{{CASE {n}}}{lead(n)}\n{display}\n{_AFTER}\n")
    (folder / "a.tex").write_text("\n".join([*lines, r"\end{document}"]))
    subprocess.run([program, "-interaction=batchmode", "-no-shell-escape", "a.tex"], cwd=folder, capture_output=True)
    _, *logs = re.split(r"^CASE (\d+)", (folder / "a.log").read_text(errors="replace"), flags=re.MULTILINE)
    faults = re.compile(r"^! |too wide\) detected|Missing character", re.MULTILINE)
    return {int(n) for n, log in zip(logs[::2], logs[1::2], strict=True) if faults.search(log)}


def is_numbered(number: int) -> bool:
    return number % 2 == 1
