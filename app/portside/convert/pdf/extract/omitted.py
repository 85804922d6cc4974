"""Restores what PDFium's text leaves out of a page that draws each letter as an object.

It takes the second letter of an italic "ff" for a copy of the first, since their boxes overlap. It also skips every
drawn space, and puts one back only where it sees a gap.
"""

import numpy as np
import pypdfium2  # type: ignore[import-untyped]
from pypdfium2 import raw

from portside.convert.pdf.extract import bulk
from portside.convert.pdf.extract.chars import Chars, changes
from portside.convert.pdf.extract.graphics import Graphics
from portside.convert.pdf.extract.words import WORD_GAP_EM

# A slanted f or j is this wide. Its neighbour is at least this far from it, and a copy for a bold effect is nearer.
MIN_SLANTED_WIDTH_EM, MIN_ADVANCE_EM = 0.45, 0.15
# A narrower gap is only the rounding of two letters' places.
MIN_GAP_EM = 0.05
MAX_LOOKUPS = 500
# In points.
EPSILON = 0.01


def with_omitted(chars: Chars, text_page: pypdfium2.PdfTextPage, graphics: Graphics) -> Chars:
    if len(chars) < 2 or 2 * graphics.count < len(chars):
        return chars
    code, left, right, size = (chars[name][:-1] for name in ("code", "left", "right", "size"))
    after_space, gap = changes(chars["spaces"]), (chars["left"][1:] - right) / size
    is_slanted = ((code == ord("f")) | (code == ord("j"))) & (right - left > MIN_SLANTED_WIDTH_EM * size)
    is_in_number = (code <= ord("9")) & (chars["code"][1:] <= ord("9"))
    is_narrow = ~after_space[1:] & ~is_in_number & (gap > MIN_GAP_EM) & (gap <= WORD_GAP_EM)
    at = np.flatnonzero((is_narrow | is_slanted) & (chars["angle"][:-1] == 0))
    if not 0 < len(at) <= MAX_LOOKUPS:
        return chars
    handle, indexes = bulk.pointer(text_page.raw), chars["index"]
    own, following = (bulk.addresses(raw.FPDFText_GetTextObject, handle, indexes[n].tolist()) for n in (at, at + 1))
    drawn_next = graphics.drawn_after(own)
    is_omitted = np.not_equal(drawn_next, following) & np.not_equal(own, following)
    first, second = (
        bulk.outputs(raw.FPDFPageObj_GetBounds, len(at), bulk.pointers(objects), parameters=4)[:, :4]
        for objects in (own, drawn_next)
    )
    after_space[at[is_omitted & (second[:, 2] - second[:, 0] < EPSILON)] + 1] = True

    shift, width = second - first, (right - left)[at]
    # In the units of the page, which a form's objects may not be in.
    advance = shift[:, 0] * width / np.maximum(first[:, 2] - first[:, 0], EPSILON)
    is_copy = is_omitted & (abs(shift[:, 2] - shift[:, 0]) + abs(shift[:, 1]) + abs(shift[:, 3]) < EPSILON)
    is_copy &= is_slanted[at] & (advance > MIN_ADVANCE_EM * size[at]) & (advance < width)
    at, advance = at[is_copy], advance[is_copy]
    start, end = (
        bulk.outputs(raw.FPDFText_GetCharOrigin, len(n), handle, indexes[n].tolist(), parameters=2, dtype=np.float64)
        for n in (at, at + 1)
    )
    after_space[at + 1] = end[:, 0] - start[:, 0] - 2 * advance > WORD_GAP_EM * size[at]
    copies = chars[at]
    copies["left"] += advance
    copies["right"] += advance
    chars = np.insert(chars, at + 1, copies)
    chars["spaces"] = np.cumsum(np.insert(after_space, at + 1, False))
    return chars
