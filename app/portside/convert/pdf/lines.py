"""Runs joined into lines, and lines put in reading order."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from statistics import median

from portside.convert.pdf.page import Box, Run, around, rows_of

PROSE_CHARS = 20

_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
_CJK = re.compile("[\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef]")
_HYPHENATED = re.compile(r"(?<![\w/.-])[^\W\d_]{2,}-$")


@dataclass
class Line:
    """A line of text, or a whole table or code block, whose text is then in `markdown`."""

    runs: list[Run]
    markdown: str = ""

    def __post_init__(self) -> None:
        self.box: Box = around(run.box for run in self.runs)
        self.text = "" if self.markdown else line_text(self.runs)
        longest = max(self.runs, key=lambda run: len(run.text))
        self.size, self.region = longest.size, longest.region
        self.bold = all(run.bold for run in self.runs if any(map(str.isalpha, run.text))) and longest.bold


def is_right_to_left(text: str) -> bool:
    return 2 * len(_RIGHT_TO_LEFT.findall(text)) > len(text.replace(" ", ""))


def line_text(runs: Sequence[Run]) -> str:
    """The text of runs that are given from left to right."""
    texts = [run.text for run in runs]
    for n, (before, run) in enumerate(pairwise(runs), 1):
        if run.box.left - before.box.right > 0.1 * min(run.size, before.size):
            texts[n] = f" {texts[n]}"
    if is_right_to_left("".join(texts)):
        texts = [f"{text} " for text in reversed(texts)]
    return " ".join("".join(texts).split())


def unwrapped(lines: Sequence[str]) -> str:
    """Lines as running text: broken words are made whole, and Chinese and Japanese get no spaces."""
    pieces = list(lines[:1])
    for before, line in pairwise(lines):
        if before.endswith("\xad") or (line[:1].islower() and _HYPHENATED.search(before[-40:])):
            pieces[-1] = pieces[-1][:-1]
        elif not (re.search(r"\w-$", before[-2:]) or (_CJK.match(before[-1:]) and _CJK.match(line))):
            pieces.append(" ")
        pieces.append(line)
    return "".join(pieces).replace("\xad", "-")


def lines_of(runs: list[Run], tables: list[Line]) -> list[Line]:
    """The page in the layout engine's order, with each table where the first of its text was."""
    regions: dict[int, list[Run]] = defaultdict(list)
    for run in runs:
        regions[run.region.rank].append(run)
    lines = [Line(row) for rank in sorted(regions) for column in _columns(regions[rank]) for row in rows_of(column)]
    for table in tables:
        lines.insert(next((n for n, line in enumerate(lines) if _place(line) > _place(table)), len(lines)), table)
    return lines


def _place(line: Line) -> tuple[int, float]:
    return min(run.region.rank for run in line.runs), line.box.y


def _columns(runs: list[Run], cuts: int = 3) -> list[list[Run]]:
    """A block cut where a blank strip runs from its top to its bottom, between prose or two sizes of type."""
    columns: list[list[Run]] = []
    right = -math.inf
    for run in sorted(runs, key=lambda run: run.box.left):
        if run.box.left > right + 0.6 * run.size:
            columns.append([])
        columns[-1].append(run)
        right = max(right, run.box.right)
    is_prose = all(max(len(line_text(row)) for row in rows_of(column)) > PROSE_CHARS for column in columns)
    sizes = [median(run.size for run in column) for column in columns]
    is_aside = max(sizes) > 1.2 * min(sizes) and all(sum(len(run.text) > 3 for run in each) > 1 for each in columns)
    if len(columns) > 1 and (is_prose or is_aside):
        return columns[::-1] if is_right_to_left("".join(run.text for run in runs)) else columns
    # The strip may only begin below a title or a caption that is as wide as the page.
    rows = rows_of(runs)
    gaps = [(row[0].box.top - above[0].box.bottom) / row[0].size for above, row in pairwise(rows)]
    if not cuts or max(gaps, default=0) < 1:
        return [runs]
    at = gaps.index(max(gaps)) + 1
    return [column for part in (rows[:at], rows[at:]) for column in _columns(list(chain(*part)), cuts - 1)]
