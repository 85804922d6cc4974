"""Separates the ink of a deskewed scan from its background, and its rules from its letters."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter

from portside.convert.ocr.deskew import EM
from portside.convert.ocr.morphology import Pixels, closing, connected_components, dilate, opening, slices_of
from portside.convert.pdf.geometry import Box, center_line, transposed

# A light stroke is thinner than this. A dark band that holds light text is higher and wider than this.
MAX_LIGHT_STROKE_EM = 0.22
MIN_BAND_HEIGHT_EM, MIN_BAND_WIDTH_EM = 1.0, 1.5
# Out of 255: the lightest ground for light text, the noise of paper, and the faintest ink that is made black.
MAX_DARK_GROUND = 200
NOISE = 16
MIN_CONTRAST = 90
FAX_BLUR = 1.0
INKED, FAINT = 110, 40
MIN_RULE_EM, MIN_UPRIGHT_RULE_EM = 2.5, 1.2
# A rule is this many times as long as thick. If it is as short as a word, letters touch at most this share of it.
MIN_SLENDERNESS = 12
MAX_WORD_EM, MAX_TOUCHED_SHARE = 10, 0.15


def to_greyscale(picture: Image.Image) -> Image.Image:
    """A fax is only black and white. Blurring makes its dotted shading grey again, and its specks faint."""
    picture = picture.convert("L")
    return picture.filter(ImageFilter.GaussianBlur(FAX_BLUR)) if picture.getcolors(2) else picture


def remove_background(picture: Image.Image) -> Pixels:
    """Each pixel's contrast with its local background: paper, a shadow, a shaded cell or a dark band."""
    pixels, stroke = np.asarray(picture), MAX_LIGHT_STROKE_EM * EM
    band = MIN_BAND_HEIGHT_EM * EM, MIN_BAND_WIDTH_EM * EM
    ground = closing(opening(pixels, stroke, stroke), *band)
    step = ground.astype(np.int16) - pixels
    ink = (np.where(ground < MAX_DARK_GROUND, abs(step), step) - NOISE).clip(0).astype(np.uint8)
    strongest = dilate(ink, EM, 2 * EM).clip(MIN_CONTRAST)
    return np.asarray(ink.astype(np.uint16) * 255 // strongest, np.uint8)


def remove_rules(ink: Pixels) -> tuple[list[Box], Pixels]:
    """Tesseract reads a rule as letters, and often skips the cells of a grid."""
    across = opening(dilate(ink, 3, 1), 1, MIN_RULE_EM * EM) > FAINT
    down = opening(dilate(ink, 1, 3), MIN_UPRIGHT_RULE_EM * EM, 1) > FAINT
    level = [box for box in connected_components(across) if _is_rule(box, across, ink)]
    upright = [
        box
        for mirror in connected_components(down.T)
        if any(map((box := transposed(mirror)).expanded(3).intersects, level)) or _is_rule(mirror, down.T, ink.T)
    ]
    letters = ink.copy()
    for boxes, marks in ((level, across), (upright, down)):
        for box in boxes:
            letters[slices_of(box)][marks[slices_of(box)]] = 0
    return [center_line(box) for box in level + upright], letters


def _is_rule(box: Box, marks: NDArray[np.bool_], ink: Pixels) -> bool:
    """Rejects a large letter's thick stroke, and the joining line of Arabic or Hindi, which letters touch."""
    if box.width < MIN_SLENDERNESS * marks[slices_of(box)].sum() / box.width:
        return False
    beside = (ink[slices_of(box._replace(top=y, bottom=y + 1))] for y in (box.top - 2, box.bottom + 1))
    return box.width > MAX_WORD_EM * EM or all((row > INKED).sum() < MAX_TOUCHED_SHARE * box.width for row in beside)


def erase(ink: Pixels, boxes: Iterable[Box]) -> Pixels:
    rest = ink.copy()
    for box in boxes:
        rest[slices_of(box.expanded(2))] = 0
    return rest
