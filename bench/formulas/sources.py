"""Formulas from the manuals and papers in Debian packages. Nothing of theirs is kept in the project."""

import json
import random
import re
import subprocess
import textwrap
from collections.abc import Iterator
from pathlib import Path

# Python packages have manuals in their docstrings, and R packages have papers as their vignettes.
PACKAGES = {
    "development": ("python3-scipy", "python3-networkx", "r-cran-survival", "r-cran-sandwich", "r-cran-coin"),
    "held-out": ("python3-sympy", "python3-statsmodels", "r-cran-actuar", "r-cran-lme4", "r-cran-strucchange"),
}
MIN_CHARS, MAX_CHARS = 15, 500

_DIRECTIVE = re.compile(r"^( *)\.\. math::(.*(?:\n(?:\1 +\S.*| *(?=\n)))*)", re.MULTILINE)
_DISPLAY = re.compile(
    r"(?<!\\)\\\[.*?\\\]|\\begin\{((?:equation|align|eqnarray|displaymath)\*?)\}.*?\\end\{\1\}", re.DOTALL
)
_MACRO = re.compile(r"^\s*\\(?:(?:re)?newcommand|DeclareMathOperator).*\}\s*$", re.MULTILINE)
_NUMBERING = re.compile(r"\\label\{[^{}]*\}|\\nonumber|\\notag|:(?:label|nowrap):.*|(?<!\\)%.*")


def formulas(part: str, folder: Path, count: int) -> list[str]:
    """A seeded sample, half from the manuals and half from the papers."""
    manuals, papers = set[str](), set[str]()
    for package in PACKAGES[part]:
        if not (folder / package).is_dir():
            subprocess.run(["apt-get", "download", package], cwd=folder, check=True)
            subprocess.run(["dpkg", "-x", next(folder.glob(f"{package}_*.deb")), folder / package], check=True)
        manuals.update(tex for path in (folder / package).rglob("*.py") for tex in _in_docstrings(path))
        papers.update(tex for path in (folder / package).rglob("*.Rnw") for tex in _in_paper(path))
    pools = [
        sorted({tex for tex in map(_tidied, pool) if MIN_CHARS <= len(tex) <= MAX_CHARS}) for pool in (papers, manuals)
    ]
    chosen = random.Random(1).sample(pools[0], min(count // 2, len(pools[0])))
    return chosen + random.Random(1).sample(pools[1], min(count - len(chosen), len(pools[1])))


def _in_docstrings(path: Path) -> Iterator[str]:
    for _, body in _DIRECTIVE.findall(path.read_text(errors="replace")):
        # A docstring that is not raw has its backslashes doubled.
        body = body.replace("\\\\", "\\") if re.search(r"\\\\[a-z]{2}", body) else body
        yield from [body] if "\\begin" in body else re.split(r"\n\s*\n", textwrap.dedent(body))


def _in_paper(path: Path) -> Iterator[str]:
    """pandoc expands the paper's own macros."""
    text = path.read_text(errors="replace")
    macros = (line for line in _MACRO.findall(text) if line.count("{") == line.count("}"))
    source = "\n\n".join([*macros, *(match[0] for match in _DISPLAY.finditer(text))])
    done = subprocess.run(["pandoc", "-f", "latex", "-t", "json"], input=source, capture_output=True, text=True)
    for block in json.loads(done.stdout)["blocks"] if done.stdout else ():
        yield from (each["c"][1] for each in block.get("c", ()) if isinstance(each, dict) and each["t"] == "Math")


def _tidied(tex: str) -> str:
    tex = " ".join(_NUMBERING.sub("", tex).split())
    has_rows = ("&" in tex or "\\\\" in tex) and "\\begin" not in tex
    return f"\\begin{{aligned}} {tex} \\end{{aligned}}" if has_rows else tex
