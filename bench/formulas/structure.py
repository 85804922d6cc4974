"""A formula's structure, whatever its spelling. pandoc parses the TeX, so that none of our own code judges itself.

Spaces, fonts, the sizes of brackets and the alignment of equations do not count. Every sign does, and its place: in a
fraction, a root, a script, under an accent, or in a matrix's row and column.
"""

import re
import subprocess
import unicodedata
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

_ALIKE = str.maketrans("−–∗∣∥⋅•∙⟨⟩〈〉∖ϵϕϑϱ∼∶‾¯―ˆ˜˙¨ˇ→⟶⟹⟺⊥⩽⩾∆ħ’", '--*|‖···<><>\\εφθρ~:___^~."v→→⇒⇔⟂≤≥Δℏ′')
_ALIKE |= str.maketrans("\u0304\u0305\u0332\u0302\u0303\u0307\u0308\u030c\u20d7'", '___^~."v→′')
_ALIKE |= str.maketrans({"…": "...", "⋯": "...", "″": "′′", "‴": "′′′", "≔": ":=", "\u2061": ""})
_OPENING = tuple("([{|‖")


def structures(formulas: list[str]) -> list[str | None]:
    """None for one that pandoc cannot parse."""
    return [None if tree is None else _finished(_row(list(tree))) for tree in mathml(formulas)]


def mathml(formulas: list[str]) -> list[Element | None]:
    source = "\n\n".join(f"$${' '.join(tex.split()) or 'empty'}$$" for tex in formulas)
    command = ["pandoc", "-f", "markdown-latex_macros", "--mathml", "--wrap=none"]
    paragraphs = subprocess.run(command, input=source, capture_output=True, text=True, check=True).stdout.split("<p>")[
        1:
    ]
    assert len(paragraphs) == len(formulas)
    found = (re.search("<semantics>(.*)<annotation", each, re.DOTALL) for each in paragraphs)
    return [ElementTree.fromstring(f"<a>{math[1]}</a>") if math else None for math in found]


def _finished(text: str) -> str:
    """Primes are the same whether raised or not."""
    text = re.sub(r"SUP⟦(′+)", r"\1SUP⟦", text).replace("SUP⟦⟧", "").replace("SUB⟦⟧", "")
    text = re.sub(r"(′+)(SUB⟦[^⟦⟧]*⟧)", r"\2\1", text)
    return text.replace("···", "...").replace("||", "‖")


def _row(elements: list[Element], before: str = "") -> str:
    text = ""
    for element in elements:
        text += _element(element, before + text)
    return text


def _element(element: Element, before: str) -> str:
    tag = element.tag
    if tag in ("mi", "mn", "mo", "mtext"):
        letters = "".join((element.text or "").split()).translate(_ALIKE)
        return unicodedata.normalize("NFKC", letters).translate(_ALIKE)
    if tag == "mphantom":
        return ""
    if tag == "mtable":
        rows = [[_row(list(cell)) for cell in row] for row in element]
        if not before.endswith(_OPENING):
            return "".join(map("".join, rows))
        columns = [at for at in range(max(map(len, rows))) if any("".join(row[at : at + 1]) for row in rows)]
        # How the conditions of cases are aligned does not count.
        cell = "" if before.endswith("{") else "&"
        return ";;".join(cell.join("".join(row[at : at + 1]) for at in columns) for row in rows if any(row))
    if tag in ("mrow", "mstyle", "mpadded", "menclose", "mspace"):
        return _row(list(element), before)
    base, *rest = parts = [_element(child, before if tag != "mfrac" else "") for child in element]
    if tag == "mfrac":
        return f"{base};;{rest[0]}" if element.get("linethickness") == "0" else f"FRAC⟦{base}⟧⟦{rest[0]}⟧"
    if tag in ("msqrt", "mroot"):
        return f"ROOT⟦{''.join(parts)}⟧" if tag == "msqrt" else f"ROOT⟦{rest[0]}⟧⟦{base}⟧"
    if tag in ("mover", "munder") and element[1].tag == "mo" and rest[0] in tuple('_^~."v→⏞⏟\u0306'):
        return f"{tag.upper()}{rest[0]}⟦{base}⟧"
    names = {"msub": "b", "munder": "b", "msup": "p", "mover": "p"}.get(tag, "bp")
    return base + "".join(f"SU{name.upper()}⟦{part}⟧" for name, part in zip(names, rest, strict=True))
