"""Tesseract's two usual slips in figures, which the ink can settle: a lost decimal point, and a letter for a zero."""

from portside.convert.ocr.filters import Pixels, blobs, window
from portside.convert.ocr.geometry import EM
from portside.convert.ocr.ink import INKED
from portside.convert.ocr.tesseract import Found

# Against the height of a digit: the most that a point has, and how far a comma hangs below the line.
MAX_POINT_HEIGHT, MIN_COMMA_DROP = 0.45, 0.11
# A zero is narrower than a capital O, and taller than a small one.
MAX_ZERO_ASPECT, MIN_ZERO_EM = 0.8, 0.45


def with_digits_mended(word: Found, ink: Pixels) -> Found:
    box = word.box
    if word.text in ("o", "O") and box.width < MAX_ZERO_ASPECT * box.height and box.height > MIN_ZERO_EM * EM:
        return word._replace(text="0")
    if len(word.text) < 2 or not word.text.isdecimal():
        return word
    marks = sorted(blobs(ink[window(box.grown(2))] > INKED))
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
