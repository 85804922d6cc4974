"""Finds the images on a typed page that show text, such as a pasted scan, so that only those cost text recognition."""

import numpy as np
import pypdfium2  # type: ignore[import-untyped]
from numpy.typing import NDArray

from portside.convert.pdf.extract.chars import Chars, page_boxes
from portside.convert.pdf.extract.graphics import Graphics, has_room_for_text
from portside.convert.pdf.extract.visibility import Rendering
from portside.convert.pdf.geometry import Box, clusters

# The images of a page with more would take too long to decode.
MAX_PIXELS = 80_000_000
# With more real text over it, an image is a background, or has been recognised already.
MAX_CHARS_OVER = 20
# Out of 255: a pixel is paper if it is this near the median, and ink if it is this far from it.
MAX_PAPER_CONTRAST, MIN_INK_CONTRAST = 30, 60
MIN_PAPER_SHARE = 0.65
# Letters are thin strokes. A chart has more of its ink in solid areas.
MAX_SOLID_SHARE = 0.4
# How often a row of pixels changes between paper and ink: in a line, in a skewed paragraph, and in all lines together.
MIN_CHANGES, MIN_CHANGES_OF_PARAGRAPH, MIN_TOTAL_CHANGES = 24, 70, 120
# The share of all changes that lines account for.
MIN_TEXT_SHARE = 0.6
# In pixels.
MIN_LINE_HEIGHT, MAX_LINE_HEIGHT, MAX_SPECKS, RULE_LENGTH = 3, 40, 3, 16


def find_text_images(graphics: Graphics, chars: Chars, pdf_page: pypdfium2.PdfPage) -> list[Box]:
    # A large image may be stored in strips.
    if not (large := list(filter(has_room_for_text, clusters(graphics.images, 1)))):
        return []
    left, top, right, bottom = page_boxes(chars).T
    bare = [
        box
        for box in large
        if np.count_nonzero((box.left < left) & (right < box.right) & (box.top < top) & (bottom < box.bottom))
        <= MAX_CHARS_OVER
    ]
    if not bare or graphics.image_pixels() > MAX_PIXELS:
        return []
    rendering = Rendering(pdf_page)
    return [box for box in bare if _shows_text(rendering.crop(box))]


def _shows_text(pixels: NDArray[np.uint8]) -> bool:
    if not pixels.size:
        return False
    contrast = abs(pixels.astype(np.int16) - int(np.median(pixels[::3, ::3])))
    if (contrast < MAX_PAPER_CONTRAST).mean() < MIN_PAPER_SHARE:
        return False
    ink = contrast > MIN_INK_CONTRAST
    solid = np.all([np.roll(ink, step, axis) for step in (-4, -2, 0, 2, 4) for axis in (0, 1)], axis=0)
    if solid.sum() > MAX_SOLID_SHARE * ink.sum():
        return False
    ink = _without_vertical_rules(ink)
    changes, is_blank = np.count_nonzero(np.diff(ink), axis=1), ink.sum(axis=1) <= MAX_SPECKS
    # Blank rows separate lines of text. The curves of a chart join its labels into one tall band.
    bounds = np.flatnonzero(np.diff(~is_blank, prepend=False, append=False)).reshape(-1, 2)
    lines = [band for start, end in bounds.tolist() if _is_line(band := changes[start:end])]
    is_long = sum(line.max() for line in lines) >= MIN_TOTAL_CHANGES
    return bool(is_long and sum(line.sum() for line in lines) > MIN_TEXT_SHARE * changes.sum())


def _is_line(changes: NDArray[np.intp]) -> bool:
    """A band may be several lines of a skewed scan. Unlike text, hatching has rows that are all alike."""
    dense = np.count_nonzero(changes >= MIN_CHANGES)
    is_text = len(changes) <= MAX_LINE_HEIGHT or np.median(changes) >= MIN_CHANGES_OF_PARAGRAPH
    return bool(dense >= MIN_LINE_HEIGHT and is_text and np.percentile(changes, 15) < 0.7 * changes.max())


def _without_vertical_rules(ink: NDArray[np.bool_]) -> NDArray[np.bool_]:
    near = ink | np.roll(ink, 1, axis=1) | np.roll(ink, -1, axis=1)
    steps = range(2, RULE_LENGTH, 2)
    downwards, upwards = (np.all([np.roll(near, way * step, axis=0) for step in steps], axis=0) for way in (-1, 1))
    return np.asarray(ink & ~downwards & ~upwards)
