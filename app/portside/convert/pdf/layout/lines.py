"""Runs joined into lines, and lines into running text."""

import re
from collections.abc import Container, Sequence
from dataclasses import dataclass
from itertools import pairwise

from portside.convert.pdf.bidi import in_reading_order
from portside.convert.pdf.geometry import Box, union
from portside.convert.pdf.layout.blocks import TableCells
from portside.convert.pdf.page import Run
from portside.convert.pdf.text import CJK

MIN_SPACE_EM = 0.1
# A line longer than this is prose, not a label.
PROSE_CHARS = 20

_HYPHENATED = re.compile(r"(?<![\w/.-])[^\W\d_]{2,}-$")


@dataclass
class Line:
    """A line of text, or a whole table or code block, which then has `content`."""

    runs: list[Run]
    content: str | TableCells = ""
    # It may be a running header or footer.
    is_in_margin: bool = False

    def __post_init__(self) -> None:
        self.box: Box = union(run.box for run in self.runs)
        self.text = "" if self.content else line_text(self.runs)
        longest = max(self.runs, key=lambda run: len(run.text))
        self.size = longest.size
        self.bold = all(run.bold for run in self.runs if any(map(str.isalpha, run.text))) and longest.bold


def line_text(runs: Sequence[Run]) -> str:
    """The text of runs that are given from left to right."""
    texts = [run.text for run in runs]
    for n, (before, run) in enumerate(pairwise(runs), 1):
        if run.box.left - before.box.right > MIN_SPACE_EM * min(run.size, before.size):
            texts[n] = f" {texts[n]}"
    return in_reading_order(" ".join("".join(texts).split())).replace("~~ ~~", " ")


def join_lines(lines: Sequence[str], compounds: Container[str] = ()) -> str:
    """Lines as running text: broken words are made whole, and Chinese and Japanese get no spaces.

    A word keeps its hyphen if it is among the `compounds`, which the document has in the middle of a line.
    """
    pieces = list(lines[:1])
    for before, line in pairwise(lines):
        broken = _HYPHENATED.search(before[-40:]) if line[:1].islower() else None
        if before.endswith("\xad") or (
            broken and (broken[0] + re.split(r"\W", line, maxsplit=1)[0]).lower() not in compounds
        ):
            pieces[-1] = pieces[-1][:-1]
        elif not (re.search(r"\w-$", before[-2:]) or CJK.match(before[-1:]) or CJK.match(line)):
            pieces.append(" ")
        pieces.append(line)
    return "".join(pieces).replace("\xad", "-")
