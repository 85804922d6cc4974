"""Shapes that belong to the text: bullets, checkboxes, underscores and strikethrough lines."""

import math
from bisect import bisect
from dataclasses import replace
from operator import attrgetter

import numpy as np

from portside.convert.pdf.extract.bulk import Ints, Mask
from portside.convert.pdf.extract.chars import Chars, lengths
from portside.convert.pdf.geometry import Box
from portside.convert.pdf.page import Run, Word

# A page with more horizontal rules is a drawing.
MAX_RULES = 2_000
# A strikethrough line: its height above the baseline, and how much longer than the text it may be.
MIN_STRIKE_EM, MAX_STRIKE_EM, MAX_OVERHANG_EM = 0.15, 0.45, 0.7
MAX_UNDERSCORE_WIDTH = 30
# A bullet: its size, its gap from the text, its offset from the line's centre in points, and how many are tried.
MAX_BULLET_EM, MAX_BULLET_GAP_EM, MAX_BULLET_SHIFT, MAX_BULLETS_A_LINE = 0.5, 1.2, 6, 50


def find_struck(chars: Chars, starts_line: Mask, rules: list[Box]) -> list[tuple[int, int]]:
    """The start and end of each struck range. A rule that is much longer than the text belongs to a chart."""
    if not 0 < len(rules) <= MAX_RULES:
        return []
    starts = np.flatnonzero(starts_line)
    ends, x = starts + lengths(starts, len(chars)), (chars["left"] + chars["right"]) / 2
    rules, middles = sorted(rules, key=attrgetter("y")), chars.take((starts + ends) // 2)
    limits = middles["baseline"] - np.outer((1.5 * MAX_STRIKE_EM, MIN_STRIKE_EM / 2), middles["size"])
    firsts, lasts = np.searchsorted([rule.y for rule in rules], limits)
    crossed = np.flatnonzero(firsts < lasts).tolist()
    struck: dict[int, int] = {}
    for line, rule in ((n, each) for n in crossed for each in rules[firsts[n] : lasts[n]]):
        span = slice(starts[line], ends[line])
        if not (under := starts[line] + np.flatnonzero((rule.left < x[span]) & (x[span] < rule.right))).size:
            continue
        height, first, last = (chars["baseline"][under] - rule.y) / chars["size"][under], under[0], under[-1]
        width = chars["right"][last] - chars["left"][first] + MAX_OVERHANG_EM * chars["size"][first]
        if height.min() > MIN_STRIKE_EM and height.max() < MAX_STRIKE_EM and rule.width < width:
            struck.setdefault(int(first), int(last) + 1)
    # A word may be struck letter by letter.
    merged: list[tuple[int, int]] = []
    for start, end in sorted(struck.items()):
        if merged and start <= merged[-1][1] and chars["separators"][start] == chars["separators"][start - 1]:
            start, end = merged[-1][0], max(end, merged.pop()[1])
        merged.append((start, end))
    return merged


def find_underscores(chars: Chars, after_gaps: Ints, rules: list[Box]) -> Ints:
    """Those of the characters that have a rule in the gap before them, which is how TeX draws an underscore."""
    short = [(rule.left, rule.right, rule.y) for rule in rules[:MAX_RULES] if rule.width < MAX_UNDERSCORE_WIDTH]
    if not short:
        return after_gaps[:0]
    left, right, y = np.array(short).T
    gap, rule = np.nonzero(abs(chars["baseline"][after_gaps, None] - y) < 1)
    at = after_gaps[gap]
    fits = (chars["right"][at - 1] - 1 < left[rule]) & (right[rule] < chars["left"][at] + 1)

    def is_underlined(n: int) -> bool:
        """A browser underlines each word and each space by itself."""
        x, y = (chars["left"][n] + chars["right"][n]) / 2, chars["baseline"][n]
        return any(each.left < x < each.right and abs(each.y - y) < 1 for each in rules)

    return np.array([n for n in np.unique(at[fits]).tolist() if not (is_underlined(n) and is_underlined(n - 1))], int)


def with_bullets(runs: list[Run], dots: list[Box]) -> list[Run]:
    """Browsers draw a list's bullets as shapes."""
    dots = sorted(dots, key=lambda dot: dot.y)
    ys = [dot.y for dot in dots]

    def with_bullet(run: Run) -> Run:
        level = dots[bisect(ys, run.box.y - MAX_BULLET_SHIFT) : bisect(ys, run.box.y + MAX_BULLET_SHIFT)]
        for dot in level[:MAX_BULLETS_A_LINE]:
            if 0 < run.box.left - dot.right < MAX_BULLET_GAP_EM * run.size and dot.width < MAX_BULLET_EM * run.size:
                box = run.box.with_sides(left=dot.left)
                bullet = Word.at("•", box.with_sides(right=dot.right))
                return replace(run, text=f"• {run.text}", box=box, words=[bullet, *run.words], widest_gap=math.inf)
        return run

    return [run if run.is_rotated else with_bullet(run) for run in runs]


def checkbox_run(box: Box, runs: list[Run], *, checked: bool) -> Run:
    """A form's checkbox as a run, ordered with the nearest text."""
    sign = "☒" if checked else "☐"
    near = min(runs, key=lambda run: 20 * abs(run.box.y - box.y) + abs(run.box.left - box.right), default=None)
    place = box.with_sides(right=box.left + 1)
    return Run(sign, place, near.size if near else 10, False, False, [Word.at(sign, place)], near.order if near else 0)
