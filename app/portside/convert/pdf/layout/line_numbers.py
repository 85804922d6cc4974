"""Removes the line numbers in the margin of a manuscript, a bill or a court filing."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from statistics import median

from portside.convert.pdf.page import BY_Y, Run, Word, box_of, group_lines, grouped, subrun
from portside.convert.pdf.text import CJK

MIN_NUMBERS, MAX_STEP = 3, 10
# A number is set off from its line by more than a space, and is within this distance of the others' column.
MIN_GAP_EM, MAX_SHIFT_EM = 0.45, 1.2
# The share of the numbers that follow the usual step, and of the lines that continue the sentence of the line above.
MIN_REGULAR_SHARE, MIN_CONTINUING_SHARE = 0.8, 0.25
MIN_PROSE_CHARS = 25
# Pleading paper numbers every line of the page, with or without text.
MIN_PLEADING_LINES = 24

_NUMBER = re.compile("[0-9]{1,5}")
_SYNTAX = re.compile(r"[={}<>_]|\w\(")
_SENTENCE_END = (".", "!", "?", ":", ";", "。")

_Number = tuple[Word, Run]


def without_line_numbers(runs: list[Run]) -> list[Run]:
    """The same list if it has none."""
    numbers = sorted(_candidates(runs), key=lambda number: number[0].right)
    columns = grouped(numbers, lambda column, each: each[0].right - column[0][0].right < MAX_SHIFT_EM * each[1].size)
    found = [
        each for column in columns if len(column) >= MIN_NUMBERS and _are_line_numbers(column, runs) for each in column
    ]
    if not found:
        return runs
    words, numbered = {word for word, _ in found}, {run for _, run in found}
    rests = ((run, [word for word in run.words if word not in words] if run in numbered else run.words) for run in runs)
    return [subrun(run, rest) if run in numbered else run for run, rest in rests if rest]


def _candidates(runs: list[Run]) -> Iterator[_Number]:
    for run in runs:
        first, last = run.words[0], run.words[-1]
        if first is last:
            ends = [(first, run.size)] if first.text.isdigit() else []
        else:
            ends = [(first, run.words[1].left - first.right), (last, last.left - run.words[-2].right)]
        for word, gap in ends:
            if gap > MIN_GAP_EM * run.size and _NUMBER.fullmatch(word.text) and not run.is_rotated:
                yield word, run


def _are_line_numbers(column: list[_Number], runs: list[Run]) -> bool:
    """They count lines, whatever those hold. The numbers of a table or a list count rows or items."""
    column = sorted(column, key=lambda number: BY_Y(number[1]))
    steps = [int(b.text) - int(a.text) for (a, _), (b, _) in pairwise(column)]
    ((step, count),) = Counter(steps).most_common(1)
    if not 0 < step <= MAX_STEP or count < MIN_REGULAR_SHARE * len(steps):
        return False
    words = {word for word, _ in column}
    box = box_of(subrun(run, [word]) for word, run in column)
    beside = (run for run in runs if box.top < run.box.y < box.bottom and not run.is_rotated)
    others = [subrun(run, rest) for run in beside if (rest := [word for word in run.words if word not in words])]
    text = [run for run in others if not run.text.isdigit()]
    is_outside = all(run.box.left > box.right for run in text) or all(run.box.right < box.left for run in text)
    if not text or not is_outside or _is_code(text):
        return False
    # The column of the page that is next to the numbers.
    nearest = min(text, key=lambda run: (len(run.text) < MIN_PROSE_CHARS, abs(run.box.x - box.x)))
    lines = group_lines(run for run in text if run.box.overlaps_x(nearest.box))
    rows, spanned = group_lines(text), step * len(steps) + 1
    if step == 1 and column[0][0].text == "1" and len(column) >= MIN_PLEADING_LINES and _has_blank_lines(column, rows):
        return True
    if len(lines) > 1.25 * spanned or 2 * sum(len(row) > 2 for row in rows) > len(rows):
        return False
    texts = [" ".join(run.text for run in line) for line in lines]
    continuing = sum(
        not above.endswith(_SENTENCE_END) and (line[0].islower() or bool(CJK.match(line)))
        for above, line in pairwise(texts)
    )
    is_prose = median(map(len, texts)) >= MIN_PROSE_CHARS and continuing >= MIN_CONTINUING_SHARE * len(texts)
    # Verse has every fifth or tenth line numbered.
    return is_prose or (step >= 5 and abs(len(lines) - spanned) <= len(steps))


def _is_code(runs: list[Run]) -> bool:
    """The text may refer to a listing's line numbers. A typed transcript has few such signs."""
    return 4 * sum(run.monospace and bool(_SYNTAX.search(run.text)) for run in runs) > len(runs)


def _has_blank_lines(column: list[_Number], rows: list[list[Run]]) -> bool:
    """Whether the numbers are evenly spaced, and some stand beside no text."""
    pitches = [b.top - a.top for (a, _), (b, _) in pairwise(column)]
    blank = sum(not any(word.top < row[0].box.y < word.bottom for row in rows) for word, _ in column)
    return max(pitches) < 1.1 * min(pitches) and blank >= MIN_NUMBERS
