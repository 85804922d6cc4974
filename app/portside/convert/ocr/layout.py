"""Turns recognised words into the runs of a PDF page, with font size, weight and reading order."""

import re
from collections import Counter
from dataclasses import replace
from itertools import chain, groupby
from statistics import median

import numpy as np

from portside.convert.ocr.preprocess import EM, INKED, Pixels, connected_components, erase, slices_of
from portside.convert.ocr.recogniser import (
    MAX_UPRIGHT_UNCERTAIN,
    MIN_CONFIDENT,
    OcrResult,
    dash_or_bullet,
    fragments_of,
)
from portside.convert.ocr.tesseract import OcrWord
from portside.convert.pdf.extract.words import RUN_GAP_EM
from portside.convert.pdf.geometry import Box, union
from portside.convert.pdf.page import PdfPage, Run, Word, group_lines, grouped
from portside.convert.pdf.text import CJK

# PDF layout works in points, and expects body text of about ten.
POINTS_PER_PIXEL = 10 / EM
# How far ink reaches above and below the baseline: ascenders, x-height, descenders, and CJK.
ASCENDER_EM, X_HEIGHT_EM, DESCENDER_EM, CJK_EM = 0.72, 0.52, 0.21, (0.82, 0.1)
# A line's box, as a font gives it.
ASCENT_EM, DESCENT_EM = 0.8, 0.2
# A letter's ink is narrower than its place by this much on each side.
BEARING_EM = 0.04
# Sizes within this ratio are merged, since the measurement is rough.
SAME_SIZE = 1.16
# Relative to the page's median stroke width.
MIN_BOLD_WEIGHT = 1.27
# A run with less confidence is the grain of a picture or a speck.
MIN_CONFIDENCE, MIN_SHORT_CONFIDENCE = 35, 60
# The least ink of a dash.
MIN_SIGN_PIXELS = 14
# What is not text and is this large both ways belongs to a figure.
MIN_MARK_EM = 1.6

# Relative to a digit's height: the tallest decimal point, and how far a comma drops below the baseline.
MAX_POINT_HEIGHT, MIN_COMMA_DROP = 0.45, 0.11
# A zero is narrower than a capital O, and taller than a small one.
MAX_ZERO_ASPECT, MIN_ZERO_EM = 0.8, 0.45

# Two columns each have this many lines of prose, which are this wide and hold mostly letters.
MIN_LINES, MIN_PROSE_EM, MIN_LETTER_SHARE = 4, 10, 0.6
MIN_PROSE_SHARE = 0.3
# The left column's lines end this near to the right column, and no nearer.
MAX_GUTTER_EM, MIN_GUTTER_EM = 8, 0.5
# A blank this high across both columns sets off a header, a footer or a title.
MAX_BLANK_EM = 2.5

_ASCENDING = re.compile(r"[^acegmnopqrsuvwxyzа-иклмнопрстухцчшщъыьэюя.,:;=+_~–—-]")
_DESCENDING = re.compile(r"[gjpqyQçдруфцщ()\[\]{}|@]")
_WORD = re.compile(rf"\w{{4}}|{CJK.pattern}{{2}}")
_COMMA = re.compile("[,;]")


def to_pdf_page(result: OcrResult, number: int) -> PdfPage:
    ink = result.ink
    words = [word._replace(box=_ink_box(word.box, ink)) for word in result.words if not _is_speck(word, ink)]
    words = [correct_digits(word, ink) for word in words]
    groups = [group for group in _grouped(words, result.rules) if _is_text(group)]
    if result.uncertainty > MAX_UPRIGHT_UNCERTAIN:
        # As in a photograph, where most of what was found is no text at all.
        groups = [
            group for group in groups if any(w.confidence > MIN_CONFIDENT and _WORD.search(w.text) for w in group)
        ]
    sizes = _sizes(groups)
    weights = [_weight(group, ink) / size for group, size in zip(groups, sizes, strict=True)]
    usual = median([weight for weight, group in zip(weights, groups, strict=True) for _ in group] or [0])
    runs = [
        _run(group, size, ink, bold=weight > MIN_BOLD_WEIGHT * usual)
        for group, size, weight in zip(groups, sizes, weights, strict=True)
    ]
    rest = fragments_of(erase(ink, (word.box for group in groups for word in group)))
    return PdfPage(
        number,
        _in_points(Box(0, 0, *ink.shape[::-1])),
        [replace(run, order=order) for order, run in enumerate(reading_order(runs))],
        rules=list(map(_in_points, result.rules)),
        curves=[_in_points(box) for box in rest if min(box.width, box.height) > MIN_MARK_EM * EM],
    )


def _is_speck(word: OcrWord, ink: Pixels) -> bool:
    is_sign = not any(map(str.isalnum, word.text))
    return not word.text or (is_sign and (ink[slices_of(word.box)] > INKED).sum() < MIN_SIGN_PIXELS)


def _ink_box(box: Box, ink: Pixels) -> Box:
    """Tesseract's box may have blank rows, or reach into the next line."""
    rows = np.flatnonzero((ink[slices_of(box)] > INKED).any(axis=1))
    if not len(rows):
        return box
    rows = max(np.split(rows, np.flatnonzero(np.diff(rows) > len(rows) / 4 + 2) + 1), key=len)
    return box.with_sides(top=box.top + int(rows[0]), bottom=box.top + int(rows[-1]) + 1)


def _grouped(words: list[OcrWord], rules: list[Box]) -> list[list[OcrWord]]:
    """Words that follow each other on a line, with no wide gap or rule between them."""
    vertical_rules = [rule for rule in rules if not rule.width]
    groups: list[list[OcrWord]] = []
    open_groups: list[tuple[list[OcrWord], Box]] = []
    for word in sorted(words, key=lambda word: word.box.left):
        box = word.box
        open_groups = [pair for pair in open_groups if box.left - pair[1].right < 2 * max(pair[1].height, EM)]
        for n, (group, end) in enumerate(open_groups):
            height = max(end.height, box.height)
            is_level = min(end.bottom, box.bottom) - max(end.top, box.top) > min(end.height, box.height) / 2
            is_near = box.left - end.right < RUN_GAP_EM * max(height, EM)
            if (
                is_level
                and is_near
                and not any(w.intersects(Box(end.right, box.y, box.x, box.y)) for w in vertical_rules)
            ):
                group.append(word)
                open_groups[n] = group, union(each.box for each in group[-3:]).with_sides(right=box.right)
                break
        else:
            groups.append([word])
            open_groups.append((groups[-1], box))
    return groups


def _is_text(group: list[OcrWord]) -> bool:
    text = "".join(word.text for word in group)
    is_short = len(text) < 4 and not any(map(str.isdigit, text))
    return max(word.confidence for word in group) >= (MIN_SHORT_CONFIDENCE if is_short else MIN_CONFIDENCE)


def _ink_extent(text: str) -> tuple[float, float]:
    if CJK.search(text):
        return CJK_EM
    below = DESCENDER_EM if _DESCENDING.search(text) else DESCENDER_EM * 0.6 if _COMMA.search(text) else 0
    return ASCENDER_EM if _ASCENDING.search(text) else X_HEIGHT_EM, below


def _alphanumeric(group: list[OcrWord]) -> list[OcrWord]:
    return [word for word in group if any(map(str.isalnum, word.text))]


def _sizes(groups: list[list[OcrWord]]) -> list[float]:
    """The font size of each group in pixels, clustered around the commonest sizes."""
    measured = np.array(
        [median([w.box.height / sum(_ink_extent(w.text)) for w in _alphanumeric(group)] or [EM]) for group in groups]
    )
    letters = np.array([sum(len(word.text) for word in group) for group in groups])
    sizes, is_left = measured.copy(), letters > 0
    while is_left.any():
        size = np.median(np.repeat(measured[is_left], letters[is_left]).round(1), overwrite_input=True)
        size = measured[is_left][abs(measured[is_left] - size).argmin()]
        is_near = is_left & (measured < SAME_SIZE * size) & (measured > size / SAME_SIZE)
        sizes[is_near], is_left = size, is_left & ~is_near
    return list(sizes.tolist())


def _weight(group: list[OcrWord], ink: Pixels) -> float:
    """The width of a stroke: the area of the ink over the length of its outline."""
    part = ink[slices_of(union(word.box for word in group).expanded(2))].astype(float)
    return float(part.sum() / (np.hypot(*np.gradient(part)).sum() or 1))


def _run(group: list[OcrWord], size: float, ink: Pixels, *, bold: bool) -> Run:
    baselines = [word.box.bottom - _ink_extent(word.text)[1] * size for word in _alphanumeric(group)]
    baseline = median(baselines or [group[0].box.y + X_HEIGHT_EM * size / 2])
    top, bottom, bearing = baseline - ASCENT_EM * size, baseline + DESCENT_EM * size, BEARING_EM * size
    words = [Word.at(w.text, _in_points(Box(w.box.left - bearing, top, w.box.right + bearing, bottom))) for w in group]
    if dash_or_bullet(group[0].box, ink) == "•":
        words[0] = words[0]._replace(text="•")
    # Tesseract splits Chinese into words, but the page has no spaces.
    joined = grouped(words, lambda before, word: bool(CJK.match(before[-1].text[-1]) and CJK.match(word.text)))
    words = [Word.at("".join(w.text for w in each), union(w.box for w in each)) for each in joined]
    text = " ".join(word.text for word in words)
    return Run(text, union(word.box for word in words), size * POINTS_PER_PIXEL, bold, False, words)


def _in_points(box: Box) -> Box:
    return Box(*(side * POINTS_PER_PIXEL for side in box))


def correct_digits(word: OcrWord, ink: Pixels) -> OcrWord:
    """Corrects two common Tesseract errors from the ink: a lost decimal point, and a letter for a zero."""
    box = word.box
    if word.text in ("o", "O") and box.width < MAX_ZERO_ASPECT * box.height and box.height > MIN_ZERO_EM * EM:
        return word._replace(text="0")
    if len(word.text) < 2 or not word.text.isdecimal():
        return word
    marks = sorted(connected_components(ink[slices_of(box.expanded(2))] > INKED))
    digits = [mark for mark in marks if mark.height > MAX_POINT_HEIGHT * box.height]
    if len(digits) != len(word.text):
        return word
    text, baseline, height = "", digits[0].bottom, digits[0].height
    letters = iter(word.text)
    for mark in marks:
        if mark in digits:
            text += next(letters)
        elif digits[0].x < mark.x < digits[-1].x and mark.area > 4 and mark.top < baseline <= mark.bottom + 2:
            text += "," if mark.bottom - baseline > MIN_COMMA_DROP * height else "."
    return word._replace(text=text)


def reading_order(runs: list[Run]) -> list[Run]:
    """Line by line, but one column of prose after another."""
    rows = group_lines(runs)
    starts = Counter(round(run.box.left / run.size) for run in runs if _is_prose(run))
    for start, _ in starts.most_common(8):
        first = min(
            (run for run in runs if _is_prose(run) and round(run.box.left / run.size) == start),
            key=lambda run: run.box.left,
        )
        x = first.box.left - MIN_GUTTER_EM * first.size
        for top, end in _uncrossed_ranges(rows, x):
            held = list(chain(*rows[top:end]))
            left, right = [run for run in held if run.box.x < x], [run for run in held if run.box.x >= x]
            if _are_columns(left, right, x):
                parts = list(chain(*rows[:top])), left, right, list(chain(*rows[end:]))
                return list(chain(*map(reading_order, parts)))
    return list(chain(*rows))


def _uncrossed_ranges(rows: list[list[Run]], x: float) -> list[tuple[int, int]]:
    """The first row and the end of each stretch that nothing crosses at `x`."""
    breaks, keys = 0, []
    for above, row in zip([rows[0], *rows], rows, strict=False):
        is_crossed = any(run.box.left < x < run.box.right for run in row)
        breaks += row[0].box.top - above[-1].box.bottom > MAX_BLANK_EM * row[0].size
        keys.append(None if is_crossed else breaks)
    groups = (list(group) for key, group in groupby(range(len(rows)), keys.__getitem__) if key is not None)
    return [(group[0], group[-1] + 1) for group in groups]


def _are_columns(left: list[Run], right: list[Run], x: float) -> bool:
    ends = [(x - run.box.right) / run.size for run in left if _is_prose(run)]
    starts = [(run.box.left - x) / run.size for run in right if _is_prose(run)]
    return all(
        len(gaps) >= max(MIN_LINES, MIN_PROSE_SHARE * len(group_lines(side)))
        and sorted(gaps)[MIN_LINES - 1] < MAX_GUTTER_EM
        for gaps, side in ((ends, left), (starts, right))
    )


def _is_prose(run: Run) -> bool:
    return run.box.width > MIN_PROSE_EM * run.size and sum(map(str.isalpha, run.text)) > MIN_LETTER_SHARE * len(
        run.text
    )
