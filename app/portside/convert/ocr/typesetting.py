"""Recognised words as the runs of a PDF page, with the size and weight of their type."""

import re
from dataclasses import replace
from itertools import pairwise
from statistics import median

import numpy as np

from portside.convert.ocr.digits import with_digits_mended
from portside.convert.ocr.filters import Pixels, window
from portside.convert.ocr.geometry import EM
from portside.convert.ocr.ink import INKED, without
from portside.convert.ocr.leftovers import scraps_of, sign_in
from portside.convert.ocr.order import in_order
from portside.convert.ocr.reading import MAX_UPRIGHT_DOUBT, MIN_SURE, Reading
from portside.convert.ocr.tesseract import Found
from portside.convert.pdf.page import CJK, Box, PdfPage, Run, Word, around
from portside.convert.pdf.runs import RUN_GAP_EM

# The layout thinks in points, and expects the usual type to have about ten.
POINTS_A_PIXEL = 10 / EM
# How far ink reaches above and below the baseline: tall letters, small ones, tails, and Chinese.
TALL_EM, SMALL_EM, TAIL_EM, CJK_EM = 0.72, 0.52, 0.21, (0.82, 0.1)
# A line's box, as a font gives it.
ASCENT_EM, DESCENT_EM = 0.8, 0.2
# A letter's ink is narrower than its place by this much on each side.
BEARING_EM = 0.04
# Sizes that differ by less are taken for one, since the measure is rough.
SAME_SIZE = 1.16
# Against the page's usual stroke.
MIN_BOLD_WEIGHT = 1.27
# A run with less confidence is the grain of a picture or a speck.
MIN_CONFIDENCE, MIN_SHORT_CONFIDENCE = 35, 60
# The least ink of a dash.
MIN_SIGN_PIXELS = 14
# What is not text and is this large both ways belongs to a figure.
MIN_MARK_EM = 1.6

_TALL = re.compile(r"[^acegmnopqrsuvwxyzа-иклмнопрстухцчшщъыьэюя.,:;=+_~–—-]")
_TAILED = re.compile(r"[gjpqyQçдруфцщ()\[\]{}|@]")
_WORD = re.compile(rf"\w{{4}}|{CJK.pattern}{{2}}")
_COMMA = re.compile("[,;]")


def page_of(reading: Reading, number: int) -> PdfPage:
    ink = reading.ink
    words = [word._replace(box=_tight(word.box, ink)) for word in reading.words if not _is_speck(word, ink)]
    words = [with_digits_mended(word, ink) for word in words]
    groups = [group for group in _grouped(words, reading.rules) if _is_text(group)]
    if reading.doubt > MAX_UPRIGHT_DOUBT:
        # As in a photograph, where most of what was found is no text at all.
        groups = [group for group in groups if any(w.confidence > MIN_SURE and _WORD.search(w.text) for w in group)]
    sizes = _sizes(groups)
    weights = [_weight(group, ink) / size for group, size in zip(groups, sizes, strict=True)]
    usual = median([weight for weight, group in zip(weights, groups, strict=True) for _ in group] or [0])
    runs = [
        _run(group, size, ink, bold=weight > MIN_BOLD_WEIGHT * usual)
        for group, size, weight in zip(groups, sizes, weights, strict=True)
    ]
    rest = scraps_of(without(ink, (word.box for group in groups for word in group)))
    return PdfPage(
        number,
        _in_points(Box(0, 0, *ink.shape[::-1])),
        [replace(run, rank=rank) for rank, run in enumerate(in_order(runs))],
        rules=list(map(_in_points, reading.rules)),
        curves=[_in_points(box) for box in rest if min(box.width, box.height) > MIN_MARK_EM * EM],
    )


def _is_speck(word: Found, ink: Pixels) -> bool:
    is_sign = not any(map(str.isalnum, word.text))
    return not word.text or (is_sign and (ink[window(word.box)] > INKED).sum() < MIN_SIGN_PIXELS)


def _tight(box: Box, ink: Pixels) -> Box:
    """Tesseract's box may have blank rows, or reach into the next line."""
    rows = np.flatnonzero((ink[window(box)] > INKED).any(axis=1))
    if not len(rows):
        return box
    rows = max(np.split(rows, np.flatnonzero(np.diff(rows) > len(rows) / 4 + 2) + 1), key=len)
    return box._replace(top=box.top + int(rows[0]), bottom=box.top + int(rows[-1]) + 1)


def _grouped(words: list[Found], rules: list[Box]) -> list[list[Found]]:
    """Words that follow each other on a line, with no wide gap or rule between them."""
    walls = [rule for rule in rules if not rule.width]
    groups: list[list[Found]] = []
    within_reach: list[tuple[list[Found], Box]] = []
    for word in sorted(words, key=lambda word: word.box.left):
        box = word.box
        within_reach = [pair for pair in within_reach if box.left - pair[1].right < 2 * max(pair[1].height, EM)]
        for n, (group, end) in enumerate(within_reach):
            height = max(end.height, box.height)
            is_level = min(end.bottom, box.bottom) - max(end.top, box.top) > min(end.height, box.height) / 2
            is_near = box.left - end.right < RUN_GAP_EM * max(height, EM)
            if is_level and is_near and not any(w.meets(Box(end.right, box.y, box.x, box.y)) for w in walls):
                group.append(word)
                within_reach[n] = group, around(each.box for each in group[-3:])._replace(right=box.right)
                break
        else:
            groups.append([word])
            within_reach.append((groups[-1], box))
    return groups


def _is_text(group: list[Found]) -> bool:
    text = "".join(word.text for word in group)
    is_short = len(text) < 4 and not any(map(str.isdigit, text))
    return max(word.confidence for word in group) >= (MIN_SHORT_CONFIDENCE if is_short else MIN_CONFIDENCE)


def _reach(text: str) -> tuple[float, float]:
    if CJK.search(text):
        return CJK_EM
    below = TAIL_EM if _TAILED.search(text) else TAIL_EM * 0.6 if _COMMA.search(text) else 0
    return TALL_EM if _TALL.search(text) else SMALL_EM, below


def _lettered(group: list[Found]) -> list[Found]:
    return [word for word in group if any(map(str.isalnum, word.text))]


def _sizes(groups: list[list[Found]]) -> list[float]:
    """In pixels. The size that the most letters are near is given to all of those, then the next, and so on."""
    measured = np.array(
        [median([w.box.height / sum(_reach(w.text)) for w in _lettered(group)] or [EM]) for group in groups]
    )
    letters = np.array([sum(len(word.text) for word in group) for group in groups])
    sizes, is_left = measured.copy(), letters > 0
    while is_left.any():
        size = np.median(np.repeat(measured[is_left], letters[is_left]).round(1), overwrite_input=True)
        size = measured[is_left][abs(measured[is_left] - size).argmin()]
        is_near = is_left & (measured < SAME_SIZE * size) & (measured > size / SAME_SIZE)
        sizes[is_near], is_left = size, is_left & ~is_near
    return list(sizes.tolist())


def _weight(group: list[Found], ink: Pixels) -> float:
    """The width of a stroke: the area of the ink over the length of its outline."""
    part = ink[window(around(word.box for word in group).grown(2))].astype(float)
    return float(part.sum() / (np.hypot(*np.gradient(part)).sum() or 1))


def _run(group: list[Found], size: float, ink: Pixels, *, bold: bool) -> Run:
    feet = [word.box.bottom - _reach(word.text)[1] * size for word in _lettered(group)]
    baseline = median(feet or [group[0].box.y + SMALL_EM * size / 2])
    top, bottom, bearing = baseline - ASCENT_EM * size, baseline + DESCENT_EM * size, BEARING_EM * size
    words = [Word(w.text, _in_points(Box(w.box.left - bearing, top, w.box.right + bearing, bottom))) for w in group]
    if sign_in(group[0].box, ink) == "•":
        words[0].text = "•"
    # Tesseract parts Chinese into words, which the page does not.
    for before, word in reversed(list(pairwise(words))):
        if CJK.match(before.text[-1]) and CJK.match(word.text):
            before.text, before.box = before.text + word.text, around([before.box, word.box])
            words.remove(word)
    text = " ".join(word.text for word in words)
    return Run(text, around(word.box for word in words), size * POINTS_A_PIXEL, bold, False, words)


def _in_points(box: Box) -> Box:
    return Box(*(side * POINTS_A_PIXEL for side in box))
