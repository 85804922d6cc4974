"""Finds the images on a typed page that show text, such as a pasted scan, so that only those cost text recognition."""

import numpy as np
import pypdfium2  # type: ignore[import-untyped]
from numpy.typing import NDArray

from portside.convert.pdf.extract.chars import Chars, page_boxes
from portside.convert.pdf.extract.graphics import Graphics
from portside.convert.pdf.extract.visibility import Rendering
from portside.convert.pdf.geometry import Box, clusters

# In points. Anything smaller is a logo or a signature.
MIN_WIDTH, MIN_HEIGHT = 120, 12
# The images of a page with more would take too long to decode.
MAX_PIXELS = 80_000_000
# With more real text over it, an image is a background, or has been recognised already.
MAX_CHARS_OVER = 20
# Out of 255: a pixel is paper if it is this near the median, and ink if it is this far from it.
MAX_PAPER_CONTRAST, MIN_INK_CONTRAST = 30, 60
MIN_PAPER_SHARE = 0.65
# A row of pixels through a line of text changes between paper and ink this often. A logo has fewer in all.
MIN_CHANGES, MIN_TOTAL_CHANGES = 24, 120
# The height of a line in pixels, and the share of all changes that lines account for.
MIN_LINE_HEIGHT, MAX_LINE_HEIGHT, MIN_TEXT_SHARE = 3, 40, 0.6


def find_text_images(graphics: Graphics, chars: Chars, pdf_page: pypdfium2.PdfPage) -> list[Box]:
    # A large image may be stored in strips.
    large = [
        box
        for box in clusters(graphics.images, 1)
        if max(box.width, box.height) > MIN_WIDTH and min(box.width, box.height) > MIN_HEIGHT
    ]
    if not large:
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
    changes = np.count_nonzero(np.diff(contrast > MIN_INK_CONTRAST), axis=1)
    # The vertical rules of a table or a chart cross every row, so lines are measured above that level.
    changes -= np.percentile(changes, 10).astype(int)
    bounds = np.flatnonzero(np.diff(changes >= MIN_CHANGES, prepend=False, append=False)).reshape(-1, 2)
    lines = [changes[start:end] for start, end in bounds.tolist() if MIN_LINE_HEIGHT <= end - start <= MAX_LINE_HEIGHT]
    is_long = bool(sum(line.max() for line in lines) >= MIN_TOTAL_CHANGES)
    return is_long and bool(sum(line.sum() for line in lines) > MIN_TEXT_SHARE * changes.clip(0).sum())
