"""Splits a table's lines into phrases, and finds its columns from its vertical rules and its gutters."""

import math
import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, groupby, pairwise
from typing import NamedTuple

from portside.convert.pdf.geometry import Box
from portside.convert.pdf.page import BY_LEFT, BY_Y, Run, Word, box_of, grouped, subrun
from portside.convert.pdf.tables.edges import SNAP, distinct
from portside.convert.pdf.text import BULLET, is_number

# One line in this many may cross a gutter, as a spanning cell does.
LINES_PER_CROSSING = 8
# The columns on both sides of a gutter have this many times more lines than cross it.
MIN_DEPTH_RATIO = 3
# Between two rules, a gutter counts only if it splits this many lines, and this share of them.
MIN_SPLIT_LINES, MIN_SPLIT_SHARE = 3, 0.6
MAX_LABEL_LINES = 3
MIN_NUMBER_GAP_EM, MAX_NUMBER_PAIRS = 0.6, 300
# Text may stick out of its column by this many points.
TOLERANCE = 1.0

_AMOUNT = re.compile(r"[$£€¥]?[-−]?\d[\d,.]* ?%?|[$£€¥]?\(\d{1,3}(?:,\d{3})+\)|[$£€¥]\([\d,.]+\)")
_ITEM = re.compile(r"\(?\w{1,3}[.)]|\W|o")

# From a column's number to the phrases in that cell.
Row = dict[int, list[Run]]
# The widest space in a phrase: between numbers, between other words, in monospace, and after a bullet.
NUMBER_SPACE_EM, SPACE_EM, MONOSPACE_SPACE_EM, BULLET_SPACE_EM = 0.4, 0.55, 0.9, 2.5
# Phrases whose centres differ by more are on two lines, like a wrapped label and the number centred beside it.
MAX_LINE_SHIFT_EM = 0.3

_LEADER = re.compile(r"[.·…](?:(?: ?[.·]){4}|(?<=…)…)")
_MARK = re.compile("[⁰¹²³⁴-⁹⁽⁾]+")
_TEXT_RULE = re.compile(r"(?=.{5})(?:[-=_─━═+]{3,}+ ?)+")
# Two words that form one value, as in "12 500" and "12 (3%)".
_ONE_NUMBER = re.compile(r"(?:.* )?\W?\d{1,3} \d{3}(?:[.,]\d{1,2})?\W?|.* [(\[].*")


class Gutter(NamedTuple):
    """The boundary between two columns. A rule has zero width."""

    left: float
    right: float

    @property
    def x(self) -> float:
        return (self.left + self.right) / 2

    @property
    def is_ruled(self) -> bool:
        return self.left == self.right


class Columns:
    def __init__(self, lines: list[list[Run]], header_lines: int = 0, vertical: Sequence[Box] = ()) -> None:
        self.box = box_of(chain(*lines))
        dividers = _dividers(lines, vertical)
        # Spanning headers hide gutters, but a column may be empty except for its header. Try with and without it.
        parts = [lines[header_lines:], lines] if header_lines else [lines]
        choices = (_column_gutters(find_gutters(part), lines, dividers) for part in parts)
        self._set_gutters(dividers + max(choices, key=len))

    def _set_gutters(self, gutters: list[Gutter]) -> None:
        self.gutters = sorted(gutters)
        self._lefts, self._rights = [gutter.left for gutter in self.gutters], [gutter.right for gutter in self.gutters]

    def __len__(self) -> int:
        return len(self.gutters) + 1

    def separate_numbers(self, lines: list[list[Run]]) -> None:
        """Adds a gutter where several lines have a number that stands far from other text in its cell.

        Notes and long labels that cross a gutter can hide it, and so can a second table with other columns.
        """
        pairs = [
            (a.box, b.box)
            for line in lines
            for a, b in pairwise(line)
            if b.box.left - a.box.right > MIN_NUMBER_GAP_EM * b.size
            and _AMOUNT.fullmatch(b.text)
            and not _ITEM.fullmatch(a.text)
        ]
        self._separate(pairs, MIN_SPLIT_LINES)
        prices = ((a.box, b.box) for line in lines for a, b in pairwise(line) if _is_price(b.text))
        self._separate([(a, b) for a, b in prices if a.right < b.left], 1)

    def _separate(self, pairs: list[tuple[Box, Box]], min_lines: int) -> None:
        del pairs[MAX_NUMBER_PAIRS:]
        while len(pairs := [(a, b) for a, b in pairs if self.span(a)[0] == self.span(b)[0]]) >= min_lines:
            # The lines whose gaps have the most common point.
            split = max(([(a, b) for a, b in pairs if a.right < x.left <= b.left] for _, x in pairs), key=len)
            if len(split) < min_lines:
                return
            gutter = Gutter(max(a.right for a, _ in split), min(b.left for _, b in split))
            apart = [each for each in self.gutters if each.right < gutter.left or gutter.right < each.left]
            if len(apart) == len(self.gutters):
                self._set_gutters([*apart, gutter])
            pairs = [pair for pair in pairs if pair not in split]

    def span(self, box: Box) -> range:
        """The columns that the box overlaps, or else the nearest."""
        first, last = bisect(self._lefts, box.left + TOLERANCE), bisect(self._rights, box.right - TOLERANCE)
        if first > last:
            first = last = bisect([gutter.x for gutter in self.gutters], box.x)
        return range(first, last + 1)

    def sides(self, column: int) -> tuple[float, float]:
        return [self.box.left, *self._rights][column], [*self._lefts, self.box.right][column]

    def split_line(self, line: list[Run]) -> list[Run]:
        """Splits phrases at gutters, since in a dense table only a space may separate two cells."""
        return [part for phrase in line for part in self._split_phrase(phrase)]

    def _split_phrase(self, phrase: Run) -> list[Run]:
        span = self.span(phrase.box)
        for n, (before, word) in enumerate(pairwise(phrase.words if len(span) > 1 else []), 1):
            left, right = self.span(before.box)[-1], self.span(word.box)[0]
            if left == span[0] < right and not self.gutters[left].is_ruled:
                ends = (left, before.box), (span[-1], phrase.box)
                is_flush = all(abs(self.sides(column)[1] - box.right) < TOLERANCE for column, box in ends)
                if is_flush or (left and is_number(before.text) and is_number(word.text)):
                    return [subrun(phrase, phrase.words[:n]), *self._split_phrase(subrun(phrase, phrase.words[n:]))]
        return [phrase]

    def row(self, phrases: Iterable[Run]) -> Row:
        cells: Row = defaultdict(list)
        for phrase in phrases:
            cells[self.span(phrase.box)[0]].append(phrase)
        return dict(cells)


def find_gutters(lines: list[list[Run]]) -> list[Gutter]:
    rows = [line for line in lines if len(line) > 1]
    if 2 * len(rows) > len(lines):
        # A title within the table says nothing about its columns, but a label that stands between two rows does.
        left = min(row[0].box.left for row in rows)
        lines = rows + [line for line in lines if line[-1].box.right < left]
    boxes = [phrase.box for line in lines for phrase in line if phrase.box.width > 0]
    steps = sorted(step for box in boxes for step in ((box.left, 1), (box.right, -1)))
    found: list[Gutter] = []
    # The number of lines with text at x, its maximum since the last gutter, and its minimum since that peak.
    depth = peak = low = 0
    lowest = Gutter(0, 0)
    for (x, step), (next_x, _) in pairwise(steps):
        depth += step
        is_deep = low <= len(lines) // LINES_PER_CROSSING and min(peak, depth) > MIN_DEPTH_RATIO * low
        if depth > low and low < peak and is_deep:
            found.append(lowest)
            peak = low = depth
        elif depth > peak:
            peak = low = depth
        elif depth < low or (depth == low and next_x - x > lowest.right - lowest.left):
            low, lowest = depth, Gutter(x, next_x)
    return found


def _dividers(lines: list[list[Run]], vertical: Sequence[Box]) -> list[Gutter]:
    """The rules that have text on both sides, which leaves out double rules and shaded margins."""
    boxes = [phrase.box for line in lines for phrase in line]
    xs = distinct([rule.x for rule in vertical])
    lengths = {x: sum(rule.height for rule in vertical if abs(rule.x - x) <= SNAP) for x in xs}
    dividers: list[float] = []
    for x in sorted(lengths, key=lambda x: -lengths[x]):
        sides = [-math.inf, *dividers, math.inf]
        place = bisect(dividers, x)
        inside = [box for box in boxes if sides[place] < box.x < sides[place + 1]]
        left = sum(box.right < x + SNAP and box.x < x for box in inside)
        right = sum(box.left > x - SNAP and box.x > x for box in inside)
        if left and right and len(inside) - left - right <= left + right:
            dividers.insert(place, x)
    return [Gutter(x, x) for x in dividers]


def _column_gutters(strips: list[Gutter], lines: list[list[Run]], dividers: list[Gutter]) -> list[Gutter]:
    """The gutters that separate real columns, and not a left-aligned header from its right-aligned numbers."""
    strips = [each for each in strips if not any(each.left - SNAP < rule.x < each.right + SNAP for rule in dividers)]
    phrases = sorted(chain(*lines), key=lambda phrase: phrase.box.x)
    xs = [phrase.box.x for phrase in phrases]
    for strip in strips[::-1]:
        sides = [-math.inf, *sorted(gutter.x for gutter in strips + dividers if gutter != strip), math.inf]
        place = bisect(sides, strip.x)
        first, middle, end = (bisect(xs, x) for x in (sides[place - 1], strip.x, sides[place]))
        left = [each for each in phrases[first:middle] if each.box.right < strip.right]
        right = [each for each in phrases[middle:end] if each.box.left > strip.left]
        # A wide space in one line of a cell is no gutter if the cell's other lines cross it.
        is_space = len(right) == 1 and any(
            each.box.left < strip.left and each.box.right > strip.right and each.box.y > right[0].box.y
            for each in phrases
        )
        if is_space or not _are_columns(left, right, len(dividers)):
            strips.remove(strip)
    return strips


def _are_columns(left: list[Run], right: list[Run], dividers: int) -> bool:
    pairs = (any(a.box.top < b.box.bottom - SNAP and b.box.top < a.box.bottom - SNAP for b in right) for a in left)
    if not dividers:
        return min(len(left), len(right)) > MAX_LABEL_LINES or any(pairs)
    # Within a ruled cell, justified text and numbered lists have wide gaps too.
    parted, lines = sum(pairs), max(len(left), len(right))
    if parted < max(MIN_SPLIT_LINES, MIN_SPLIT_SHARE * lines):
        return False
    is_list = 2 * sum(bool(_ITEM.fullmatch(phrase.text)) for phrase in left) > len(left)
    has_numbers = 2 * sum(is_number(phrase.text) for phrase in right) >= len(right)
    return has_numbers or (not is_list and (dividers == 1 or parted == lines))


def merged(rows: Iterable[Row]) -> Row:
    cells: Row = defaultdict(list)
    for row in rows:
        for column, phrases in row.items():
            cells[column] += phrases
    return dict(cells)


def phrases_in(row: Row) -> list[Run]:
    return [phrase for cell in row.values() for phrase in cell]


def is_text_rule(run: Run) -> bool:
    return not run.text[0].isalnum() and bool(_TEXT_RULE.fullmatch(run.text))


def without_leaders(runs: Iterable[Run]) -> list[Run]:
    """Removes dot leaders, and rules typed as dashes."""
    kept = []
    for run in runs:
        if _LEADER.search(run.text):
            words = (_without_dots(word) for word in run.words)
            kept += [subrun(run, list(group)) for has_text, group in groupby(words, lambda w: bool(w.text)) if has_text]
        elif not is_text_rule(run):
            kept.append(run)
    return kept


def _without_dots(word: Word) -> Word:
    text = word.text.rstrip(".·…")
    if text and len(word.text) - len(text) < 2:
        return word
    # A dot is about half as wide as a letter.
    share = 2 * len(text) / (len(text) + len(word.text) or 1)
    return word._replace(text=text, right=word.left + share * word.box.width)


def phrase_lines(runs: Iterable[Run], vertical: Sequence[Box] = ()) -> list[list[Run]]:
    """Lines of phrases, top to bottom and left to right. No phrase crosses a `vertical` rule."""
    by_y = sorted(without_leaders(runs), key=BY_Y)
    lines = grouped(by_y, lambda line, run: run.box.y - line[0].box.y < MAX_LINE_SHIFT_EM * run.size)
    return [_phrases(line, vertical) for line in lines]


def _phrases(line: list[Run], vertical: Sequence[Box]) -> list[Run]:
    y = line[0].box.y
    # Doubled, like the centres of the words below.
    xs = sorted([2 * rule.x for rule in vertical if rule.top < y < rule.bottom])
    phrases: list[tuple[Run, list[Word]]] = []
    before = None
    for run in sorted(line, key=BY_LEFT):
        narrowest = NUMBER_SPACE_EM * run.size
        is_whole = run.widest_gap <= narrowest and bisect(xs, 2 * run.box.left) == bisect(xs, 2 * run.box.right)
        for word in run.words[:1] if is_whole else run.words:
            if (
                not before
                or run.is_rotated
                or (gap := word.left - before.right) > BULLET_SPACE_EM * run.size
                or (word is run.words[0] and _is_price(word.text))
                or (gap > narrowest and gap > _widest_space(before, word) * run.size)
                or bisect(xs, before.left + before.right) < bisect(xs, word.left + word.right)
            ):
                phrases.append((run, []))
            phrases[-1][1].extend(run.words if is_whole else (word,))
            before = phrases[-1][1][-1]
    return [run if words == run.words else subrun(run, words) for run, words in phrases]


def _is_price(text: str) -> bool:
    """One that starts a run starts a cell, however near the text before it is."""
    return text[0] in "$£¥" and is_number(text)


def _widest_space(before: Word, word: Word) -> float:
    if BULLET.fullmatch(before.text) and not is_number(word.text):
        return BULLET_SPACE_EM
    if is_number(before.text) and _MARK.fullmatch(word.text):
        return BULLET_SPACE_EM
    if is_number(before.text) and is_number(word.text) and not _ONE_NUMBER.fullmatch(f"{before.text} {word.text}"):
        return NUMBER_SPACE_EM
    return MONOSPACE_SPACE_EM if before.monospace or word.monospace else SPACE_EM
