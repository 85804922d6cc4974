"""The ink that a first reading passed over. Tesseract misses a figure that stands alone, but reads it in a line."""

from collections.abc import Callable, Iterator

import numpy as np

from portside.convert.ocr.filters import Pixels, blobs, window, without_dips
from portside.convert.ocr.geometry import EM
from portside.convert.ocr.ink import INKED, without
from portside.convert.ocr.tesseract import Found
from portside.convert.pdf.page import Box

# Letters this close are one scrap. Anything lower or higher is no line of text.
MAX_LETTER_GAP_EM = 0.45
MIN_HEIGHT_EM, MAX_HEIGHT_EM = 0.35, 1.6
# A letter that is nearer to a word than a space is part of it.
MAX_LETTER_EM, MIN_SPACE_EM = 1.2, 0.2
# A dash stands for a missing figure.
MIN_DASH_EM, MAX_DASH_EM, MAX_DASH_HEIGHT_EM = 0.2, 1.3, 0.17
# More are the grain of a photograph.
MAX_SCRAPS = 400
# The sheet on which the scraps are lined up.
SHEET_EM, GAP_EM, PITCH_EM = 50, 1.0, 2.5
DASH_CONFIDENCE = 80


def scraps_of(ink: Pixels) -> list[Box]:
    return blobs(without_dips(ink, 0.15 * EM, MAX_LETTER_GAP_EM * EM) > INKED)


def read_scraps(ink: Pixels, words: list[Box], read: Callable[[Pixels], list[Found]]) -> Iterator[Found]:
    """What there is besides the `words`. A word's box may be too short, and leave out its last letter."""
    ink = without(ink, words)
    reaches = [box._replace(left=box.left - MIN_SPACE_EM * EM, right=box.right + MIN_SPACE_EM * EM) for box in words]
    scraps = [box for box in scraps_of(ink) if box.width > MAX_LETTER_EM * EM or not any(map(box.meets, reaches))]
    for box in scraps:
        if MIN_DASH_EM < box.width / EM < MAX_DASH_EM and box.height < min(MAX_DASH_HEIGHT_EM * EM, box.width / 2):
            yield Found("-", box, DASH_CONFIDENCE)
    scraps = [box for box in scraps if MIN_HEIGHT_EM < box.height / EM < MAX_HEIGHT_EM and box.width < SHEET_EM * EM]
    if not 0 < len(scraps) <= MAX_SCRAPS:
        return
    places = dict(_lined_up(sorted(scraps, key=lambda box: box.height)))
    sheet = np.zeros((round(max(box.bottom for box in places)) + EM, (SHEET_EM + 3) * EM), np.uint8)
    for place, box in places.items():
        sheet[window(place)] = ink[window(box)]
    for word in read(sheet):
        met = [place for place in places if place.meets(word.box.grown(-2))]
        if len(met) == 1:
            place, box = met[0], places[met[0]]
            left, _, right, _ = word.box.within(place)
            shift = box.left - place.left
            yield word._replace(box=box._replace(left=left + shift, right=right + shift))


def _lined_up(scraps: list[Box]) -> Iterator[tuple[Box, Box]]:
    """Each scrap's place on the sheet, and its own. Both have a margin for the soft edges of letters."""
    left, bottom = EM, round(PITCH_EM * EM)
    for scrap in scraps:
        box = scrap.grown(2)._replace(left=max(scrap.left - 2, 0), top=max(scrap.top - 2, 0))
        if left + box.width > (SHEET_EM + 2) * EM:
            left, bottom = EM, bottom + round(PITCH_EM * EM)
        yield Box(left, bottom - box.height, left + box.width, bottom), box
        left += round(box.width + GAP_EM * EM)
