"""Recognises the ink that the first pass skipped. Tesseract misses an isolated figure, but reads it in a line."""

from collections.abc import Callable, Iterator

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from portside.convert.ocr.deskew import EM
from portside.convert.ocr.morphology import Pixels, closing, connected_components, slices_of
from portside.convert.ocr.preprocess import INKED, erase
from portside.convert.ocr.tesseract import OcrWord
from portside.convert.pdf.geometry import Box

# Letters this close are one fragment. Anything lower or higher is no line of text.
MAX_LETTER_GAP_EM = 0.45
MIN_HEIGHT_EM, MAX_HEIGHT_EM = 0.35, 1.6
# A letter that is nearer to a word than a space is part of it.
MAX_LETTER_EM, MIN_SPACE_EM = 1.2, 0.2
# A dash stands for a missing figure.
MIN_DASH_EM, MAX_DASH_EM, MAX_DASH_HEIGHT_EM = 0.2, 1.3, 0.17
# A bullet is a solid dot.
MIN_DOT_EM, MAX_DOT_EM, MAX_DOT_ASPECT, MIN_DOT_FILL = 0.2, 0.55, 1.35, 0.72
# More than this is the grain of a photograph.
MAX_FRAGMENTS = 400
# The montage: its width, the gap between its words, and its line pitch.
MONTAGE_WIDTH_EM, GAP_EM, PITCH_EM = 50, 0.6, 2.5
SIGN_CONFIDENCE = 80

_REFERENCE_WORD = "had"


def fragments_of(ink: Pixels) -> list[Box]:
    return connected_components(closing(ink, 0.15 * EM, MAX_LETTER_GAP_EM * EM) > INKED)


def read_fragments(ink: Pixels, words: list[Box], read: Callable[[Pixels], list[OcrWord]]) -> Iterator[OcrWord]:
    """The words outside the boxes in `words`. An unreadable fragment gives an empty word."""
    ink = erase(ink, words)
    # A word's box may be too short, and leave out its last letter.
    padded = [box._replace(left=box.left - MIN_SPACE_EM * EM, right=box.right + MIN_SPACE_EM * EM) for box in words]
    fragments = [
        box for box in fragments_of(ink) if box.width > MAX_LETTER_EM * EM or not any(map(box.intersects, padded))
    ]
    for box in fragments:
        if (sign := dash_or_bullet(box, ink)) and any(word.top < box.y < word.bottom for word in words):
            yield OcrWord(sign, box, SIGN_CONFIDENCE)
    fragments = [
        box for box in fragments if MIN_HEIGHT_EM < box.height / EM < MAX_HEIGHT_EM and not dash_or_bullet(box, ink)
    ]
    if not 0 < len(fragments) <= MAX_FRAGMENTS:
        return
    montage, places = _montage(sorted(fragments, key=lambda box: box.height), ink)
    found = read(montage)
    for place, box in places.items():
        inside = [word for word in found if place.expanded(EM / 4).contains(word.box)]
        for word in inside:
            left, _, right, _ = word.box.clipped(place)
            shift = box.left - place.left
            yield word._replace(box=box._replace(left=left + shift, right=right + shift))
        if not inside:
            yield OcrWord("", box, 0)


def dash_or_bullet(box: Box, ink: Pixels) -> str:
    """A dash or a bullet, if the box holds just that. Tesseract skips dashes and cannot read bullets."""
    if MIN_DASH_EM < box.width / EM < MAX_DASH_EM and box.height < min(MAX_DASH_HEIGHT_EM * EM, box.width / 2):
        return "-"
    short, long = sorted((box.width / EM, box.height / EM))
    is_dot = MIN_DOT_EM < short <= long < min(MAX_DOT_EM, MAX_DOT_ASPECT * short)
    return "•" if is_dot and (ink[slices_of(box)] > INKED).mean() > MIN_DOT_FILL else ""


def _montage(fragments: list[Box], ink: Pixels) -> tuple[Pixels, dict[Box, Box]]:
    """The fragments set in lines, each after a word that shows the line's height, and where each was put."""
    font, pitch = ImageFont.load_default(EM), round(PITCH_EM * EM)
    lead = round(font.getlength(_REFERENCE_WORD) + GAP_EM * EM)
    places, left, bottom = {}, EM, pitch
    for fragment in fragments:
        if left + fragment.width > MONTAGE_WIDTH_EM * EM:
            left, bottom = EM, bottom + pitch
        place = Box(left + lead, bottom - fragment.height, left + lead + fragment.width, bottom)
        places[place], left = fragment, round(place.right + GAP_EM * EM)
    picture = Image.new("L", (round(max(place.right for place in places)) + EM, bottom + EM))
    for place, fragment in places.items():
        ImageDraw.Draw(picture).text((place.left - lead, place.bottom), _REFERENCE_WORD, 255, font, anchor="ls")
        # With the soft edges of its letters.
        picture.paste(
            Image.fromarray(ink[slices_of(fragment.expanded(2))]), (round(place.left) - 2, round(place.top) - 2)
        )
    return np.asarray(picture), places
