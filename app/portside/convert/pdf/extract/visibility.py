"""Text that a person who looks at the page cannot see: too small, in the colour of its ground, or covered up.

What the file says about colours only raises a suspicion. The page is then drawn, and its pixels decide.
"""

import ctypes
from collections import defaultdict
from typing import Any

import pypdfium2  # type: ignore[import-untyped]
from pypdfium2 import raw

from portside.convert.pdf.extract.chars import Fragment
from portside.convert.pdf.extract.graphics import Graphics
from portside.convert.pdf.geometry import Box, rotated, union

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

_UNPAINTED = (raw.FPDF_TEXTRENDERMODE_INVISIBLE, raw.FPDF_TEXTRENDERMODE_CLIP)


def visible(
    fragments: list[Fragment], pdf_page: pypdfium2.PdfPage, page_box: Box, graphics: Graphics
) -> list[Fragment]:
    by_object: dict[bytes, list[Fragment]] = defaultdict(list)
    for fragment in _large_enough(fragments, page_box):
        by_object[fragment.style.obj_id].append(fragment)
    suspects = {
        obj_id: union(map(_page_position, owned))
        for obj_id, owned in by_object.items()
        if _is_suspect(owned[len(owned) // 2], graphics)
    }
    shown = by_object.keys() - (_invisible(suspects, pdf_page, graphics) if suspects else set())
    return [fragment for fragment in fragments if fragment.style.obj_id in shown]


def _large_enough(fragments: list[Fragment], page_box: Box) -> list[Fragment]:
    limit = MAX_TINY_SIZE * min(1, max(page_box.width, page_box.height) / POSTCARD_LENGTH)
    shrunk = sum(len(fragment.text) for fragment in fragments if MIN_SHRUNK_SIZE < fragment.style.size <= limit)
    if shrunk > MIN_SHRUNK_LETTERS and shrunk > MIN_SHRUNK_SHARE * sum(len(fragment.text) for fragment in fragments):
        limit = MIN_SHRUNK_SIZE
    return [fragment for fragment in fragments if fragment.style.size > limit]


def _is_suspect(fragment: Fragment, graphics: Graphics) -> bool:
    if fragment.text.isspace():
        return False
    obj: Any = raw.FPDF_PAGEOBJECT.from_buffer_copy(fragment.style.obj_id)
    place = _page_position(fragment)
    *rgb, alpha = color = [ctypes.c_uint() for _ in "rgba"]
    raw.FPDFPageObj_GetFillColor(obj, *color)
    if not alpha.value or raw.FPDFTextObj_GetTextRenderMode(obj) in _UNPAINTED:
        # Over an image, this is a scan's OCR layer, which is not always aligned with the letters.
        return not any(image.contains(place) for image in graphics.images)
    background = graphics.fills.at(place.x, place.y)
    contrast = max(abs(a.value - b) for a, b in zip(rgb, background.color, strict=True)) * alpha.value / 255
    _, order = graphics.texts.get(fragment.style.obj_id, (obj, background.order))
    return contrast < SUSPECT_CONTRAST or background.order > order


def _invisible(suspects: dict[bytes, Box], pdf_page: pypdfium2.PdfPage, graphics: Graphics) -> set[bytes]:
    """The suspects that leave no trace when the page is rendered without its other text."""
    import numpy as np

    others = [obj for obj_id, (obj, _) in graphics.texts.items() if obj_id not in suspects]
    for obj in others:
        raw.FPDFPageObj_SetIsActive(obj, False)
    bitmap = pdf_page.render(
        scale=PIXELS / max(pdf_page.get_size()), grayscale=True, draw_annots=False, may_draw_forms=False
    )
    for obj in others:
        raw.FPDFPageObj_SetIsActive(obj, True)
    pixels, to_pixel = bitmap.to_numpy(), bitmap.get_posconv(pdf_page).to_bitmap
    blank = set()
    for obj_id, box in suspects.items():
        (left, right), (top, bottom) = np.sort([to_pixel(box.left, -box.top), to_pixel(box.right, -box.bottom)], 0).T
        part = pixels[max(top, 0) : max(bottom + 1, 0), max(left - 1, 0) : max(right + 2, 0)].astype(int)
        along = part if part.shape[1] > part.shape[0] else part.T
        changing = (abs(np.diff(along)) >= MIN_CONTRAST).any(axis=0)
        if changing.size and changing.mean() < MIN_CHANGING_SHARE:
            blank.add(obj_id)
    return blank


def _page_position(fragment: Fragment) -> Box:
    return rotated(fragment.box, -fragment.style.angle)
