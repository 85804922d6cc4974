"""Removes text that a person cannot see: too small, in the colour of its background, or covered.

Colours only make text suspect. The page is then rendered, and its pixels decide.
"""

from itertools import repeat

import numpy as np
import pypdfium2  # type: ignore[import-untyped]
from numpy.typing import NDArray
from pypdfium2 import raw

from portside.convert.pdf.extract import bulk
from portside.convert.pdf.extract.bulk import Floats, Ints, Mask
from portside.convert.pdf.extract.chars import Chars, changes, lengths, page_boxes
from portside.convert.pdf.extract.graphics import Graphics
from portside.convert.pdf.geometry import Box

# Text of this size or less is unreadable. The limit scales down for a page smaller than a postcard.
MAX_TINY_SIZE = 2.05
POSTCARD_LENGTH = 420
# Exception: a spreadsheet shrunk to fit one page, where nearly all text is tiny but at least this size.
MIN_SHRUNK_LETTERS, MIN_SHRUNK_SHARE, MIN_SHRUNK_SIZE = 2_000, 0.9, 1.2
# Out of 255: text with less contrast is checked by rendering, and a smaller step between pixels is invisible.
SUSPECT_CONTRAST = 32
MIN_CONTRAST = 12
# The longer side of the rendered page.
PIXELS = 1_200
# Visible text changes brightness in at least this share of its pixel columns. A rule through it changes fewer.
MIN_CHANGING_SHARE = 0.08


class Rendering:
    """A page in grey, with `pixels` on its longer side."""

    def __init__(self, pdf_page: pypdfium2.PdfPage, pixels: int = PIXELS) -> None:
        scale = pixels / max(pdf_page.get_size())
        self._bitmap = pdf_page.render(scale=scale, grayscale=True, draw_annots=False, may_draw_forms=False)
        self._pixels, self._to_pixel = self._bitmap.to_numpy(), self._bitmap.get_posconv(pdf_page).to_bitmap

    def crop(self, box: Box) -> NDArray[np.uint8]:
        corners = self._to_pixel(box.left, -box.top), self._to_pixel(box.right, -box.bottom)
        (left, right), (top, bottom) = map(sorted, zip(*corners, strict=True))
        return np.asarray(self._pixels[max(top, 0) : max(bottom + 1, 0), max(left - 1, 0) : max(right + 2, 0)])


def without_tiny(chars: Chars, page_box: Box) -> Chars:
    sizes, limit = chars["size"], MAX_TINY_SIZE * min(1, max(page_box.width, page_box.height) / POSTCARD_LENGTH)
    shrunk = np.count_nonzero((sizes > MIN_SHRUNK_SIZE) & (sizes <= limit))
    is_large = sizes > (MIN_SHRUNK_SIZE if shrunk > max(MIN_SHRUNK_LETTERS, MIN_SHRUNK_SHARE * len(sizes)) else limit)
    return chars if is_large.all() else chars[is_large]


def find_suspects(chars: Chars, graphics: Graphics) -> set[int]:
    """The text objects that may be invisible, judged by the colours at their middle character."""
    starts = np.flatnonzero(changes(chars["object"]))
    middles = chars.take(starts + lengths(starts, len(chars)) // 2)
    is_suspect = _is_suspect(middles["object"], page_boxes(middles), graphics) & (middles["code"] != ord(" "))
    return set(middles["object"][is_suspect].tolist())


def without_invisible(chars: Chars, suspects: set[int], pdf_page: pypdfium2.PdfPage) -> Chars:
    starts = np.flatnonzero(changes(chars["object"]))
    objects, boxes = chars["object"][starts], page_boxes(chars)
    extents = np.hstack([np.minimum.reduceat(boxes[:, :2], starts), np.maximum.reduceat(boxes[:, 2:], starts)])
    is_shown = ~np.isin(objects, list(suspects))
    is_shown[~is_shown] = _leaves_trace(extents[~is_shown], objects[is_shown], pdf_page)
    return chars[is_shown.repeat(lengths(starts, len(chars)))]


def _is_suspect(objects: Ints, boxes: Floats, graphics: Graphics) -> Mask:
    handles = bulk.pointers(objects.tolist())
    color = bulk.outputs(raw.FPDFPageObj_GetFillColor, len(handles), handles, parameters=4, dtype=np.uint32)
    mode, alpha = np.array(bulk.ints(raw.FPDFTextObj_GetTextRenderMode, handles)), color[:, 3]
    x, y = (boxes[:, 0] + boxes[:, 2]) / 2, (boxes[:, 1] + boxes[:, 3]) / 2
    background, background_order = graphics.fills.at(x, y)
    is_suspect: Mask = abs(color[:, :3] - background).max(axis=1) * alpha / 255 < SUSPECT_CONTRAST
    if (filled := np.flatnonzero(background_order >= 0)).size:
        is_suspect[filled] |= background_order[filled] > graphics.order_of(objects[filled])
    is_unpainted = (alpha == 0) | (mode == raw.FPDF_TEXTRENDERMODE_INVISIBLE) | (mode == raw.FPDF_TEXTRENDERMODE_CLIP)
    is_suspect |= is_unpainted
    # Over an image, unpainted text is a scan's OCR layer, which is not always aligned with the letters.
    for left, top, right, bottom in graphics.images if is_unpainted.any() else ():
        is_suspect &= ~(is_unpainted & (left <= x) & (x <= right) & (top <= y) & (y <= bottom))
    return is_suspect


def _leaves_trace(boxes: Floats, others: Ints, pdf_page: pypdfium2.PdfPage) -> list[bool]:
    """Whether anything shows in each box when the page is rendered without the `others`."""
    handles = bulk.pointers(others.tolist())
    bulk.ints(raw.FPDFPageObj_SetIsActive, handles, repeat(0))
    rendering = Rendering(pdf_page)
    bulk.ints(raw.FPDFPageObj_SetIsActive, handles, repeat(1))
    traces = []
    for sides in boxes.tolist():
        part = rendering.crop(Box(*sides)).astype(int)
        along = part if part.shape[1] > part.shape[0] else part.T
        changing = (abs(np.diff(along)) >= MIN_CONTRAST).any(axis=0)
        traces.append(int(np.count_nonzero(changing)) >= MIN_CHANGING_SHARE * changing.size)
    return traces
