"""The ink that a first reading passed over. Tesseract misses a figure that stands alone, but reads it in a line."""

from collections.abc import Callable, Iterator

import numpy as np
from PIL import Image, ImageDraw, ImageFont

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
# A bullet is a solid dot.
MIN_DOT_EM, MAX_DOT_EM, MAX_DOT_ASPECT, MIN_DOT_FILL = 0.2, 0.55, 1.35, 0.72
# More are the grain of a photograph.
MAX_SCRAPS = 400
# The sheet on which the scraps are lined up.
SHEET_EM, GAP_EM, PITCH_EM = 50, 0.6, 2.5
SIGN_CONFIDENCE = 80

_LEAD = "had"


def scraps_of(ink: Pixels) -> list[Box]:
    return blobs(without_dips(ink, 0.15 * EM, MAX_LETTER_GAP_EM * EM) > INKED)


def read_scraps(ink: Pixels, words: list[Box], read: Callable[[Pixels], list[Found]]) -> Iterator[Found]:
    """What there is besides the `words`. A scrap that cannot be read has no text."""
    ink = without(ink, words)
    # A word's box may be too short, and leave out its last letter.
    reaches = [box._replace(left=box.left - MIN_SPACE_EM * EM, right=box.right + MIN_SPACE_EM * EM) for box in words]
    scraps = [box for box in scraps_of(ink) if box.width > MAX_LETTER_EM * EM or not any(map(box.meets, reaches))]
    for box in scraps:
        if (sign := sign_in(box, ink)) and any(word.top < box.y < word.bottom for word in words):
            yield Found(sign, box, SIGN_CONFIDENCE)
    scraps = [box for box in scraps if MIN_HEIGHT_EM < box.height / EM < MAX_HEIGHT_EM and not sign_in(box, ink)]
    if not 0 < len(scraps) <= MAX_SCRAPS:
        return
    sheet, places = _lined_up(sorted(scraps, key=lambda box: box.height), ink)
    found = read(sheet)
    for place, box in places.items():
        inside = [word for word in found if place.grown(EM / 4).holds(word.box)]
        for word in inside:
            left, _, right, _ = word.box.within(place)
            shift = box.left - place.left
            yield word._replace(box=box._replace(left=left + shift, right=right + shift))
        if not inside:
            yield Found("", box, 0)


def sign_in(box: Box, ink: Pixels) -> str:
    """A dash or a bullet, if the box holds just that. Tesseract skips the one, and does not know the other."""
    if MIN_DASH_EM < box.width / EM < MAX_DASH_EM and box.height < min(MAX_DASH_HEIGHT_EM * EM, box.width / 2):
        return "-"
    short, long = sorted((box.width / EM, box.height / EM))
    is_dot = MIN_DOT_EM < short <= long < min(MAX_DOT_EM, MAX_DOT_ASPECT * short)
    return "•" if is_dot and (ink[window(box)] > INKED).mean() > MIN_DOT_FILL else ""


def _lined_up(scraps: list[Box], ink: Pixels) -> tuple[Pixels, dict[Box, Box]]:
    """A sheet on which a word stands before each scrap, to show how high the line is; and each one's place there."""
    font, pitch = ImageFont.load_default(EM), round(PITCH_EM * EM)
    lead = round(font.getlength(_LEAD) + GAP_EM * EM)
    places, left, bottom = {}, EM, pitch
    for scrap in scraps:
        if left + scrap.width > SHEET_EM * EM:
            left, bottom = EM, bottom + pitch
        place = Box(left + lead, bottom - scrap.height, left + lead + scrap.width, bottom)
        places[place], left = scrap, round(place.right + GAP_EM * EM)
    picture = Image.new("L", (round(max(place.right for place in places)) + EM, bottom + EM))
    for place, scrap in places.items():
        ImageDraw.Draw(picture).text((place.left - lead, place.bottom), _LEAD, 255, font, anchor="ls")
        # With the soft edges of its letters.
        picture.paste(Image.fromarray(ink[window(scrap.grown(2))]), (round(place.left) - 2, round(place.top) - 2))
    return np.asarray(picture), places
