"""Text that a person who looks at the page cannot see: too small, in the colour of its ground, or covered up.

What the file says about colours only raises a suspicion. The page is then drawn, and its pixels decide.
"""

import ctypes
from collections import defaultdict
from typing import Any

import pypdfium2  # type: ignore[import-untyped]
from pypdfium2 import raw

from portside.convert.pdf.drawing import Drawing
from portside.convert.pdf.letters import Piece
from portside.convert.pdf.page import Box, around, turned

# Type of this many points or fewer cannot be read. The limit shrinks with a page that is smaller than a postcard.
MAX_TINY_SIZE = 2.05
POSTCARD_LENGTH = 420
# A whole spreadsheet may be shrunk to fit one page. Its type is then the page's usual one, and this large at least.
MIN_SHRUNK_LETTERS, MIN_SHRUNK_SHARE, MIN_SHRUNK_SIZE = 2_000, 0.9, 1.2
# Out of 255. Text that differs less from its ground is suspect, and a smaller step between two pixels is not seen.
SUSPECT_CONTRAST = 32
MIN_CONTRAST = 12
# The longer side of the page as it is drawn.
PIXELS = 1_200
# The brightness changes in this share of the pixel columns of visible text, at least. A stroke through it does less.
MIN_CHANGING_SHARE = 0.08

_UNPAINTED = (raw.FPDF_TEXTRENDERMODE_INVISIBLE, raw.FPDF_TEXTRENDERMODE_CLIP)


def visible(pieces: list[Piece], sheet: pypdfium2.PdfPage, paper: Box, drawing: Drawing) -> list[Piece]:
    by_owner: dict[bytes, list[Piece]] = defaultdict(list)
    for piece in _large_enough(pieces, paper):
        by_owner[piece.style.owner].append(piece)
    suspects = {
        owner: around(map(_place, owned))
        for owner, owned in by_owner.items()
        if _is_suspect(owned[len(owned) // 2], drawing)
    }
    shown = by_owner.keys() - (_blank(suspects, sheet, drawing) if suspects else set())
    return [piece for piece in pieces if piece.style.owner in shown]


def _large_enough(pieces: list[Piece], paper: Box) -> list[Piece]:
    limit = MAX_TINY_SIZE * min(1, max(paper.width, paper.height) / POSTCARD_LENGTH)
    shrunk = sum(len(piece.text) for piece in pieces if MIN_SHRUNK_SIZE < piece.style.size <= limit)
    if shrunk > MIN_SHRUNK_LETTERS and shrunk > MIN_SHRUNK_SHARE * sum(len(piece.text) for piece in pieces):
        limit = MIN_SHRUNK_SIZE
    return [piece for piece in pieces if piece.style.size > limit]


def _is_suspect(piece: Piece, drawing: Drawing) -> bool:
    if piece.text.isspace():
        return False
    thing: Any = raw.FPDF_PAGEOBJECT.from_buffer_copy(piece.style.owner)
    place = _place(piece)
    *ink, alpha = colour = [ctypes.c_uint() for _ in "rgba"]
    raw.FPDFPageObj_GetFillColor(thing, *colour)
    if not alpha.value or raw.FPDFTextObj_GetTextRenderMode(thing) in _UNPAINTED:
        # On a picture, this is the recognised text of a scan. It does not always lie on the letters that it stands for.
        return not any(picture.holds(place) for picture in drawing.pictures)
    ground = drawing.paint.at(place.x, place.y)
    contrast = max(abs(a.value - b) for a, b in zip(ink, ground.colour, strict=True)) * alpha.value / 255
    _, rank = drawing.texts.get(piece.style.owner, (thing, ground.rank))
    return contrast < SUSPECT_CONTRAST or ground.rank > rank


def _blank(suspects: dict[bytes, Box], sheet: pypdfium2.PdfPage, drawing: Drawing) -> set[bytes]:
    """Those in whose place nothing shows when the page is drawn without its other text."""
    import numpy as np

    others = [thing for owner, (thing, _) in drawing.texts.items() if owner not in suspects]
    for thing in others:
        raw.FPDFPageObj_SetIsActive(thing, False)
    bitmap = sheet.render(scale=PIXELS / max(sheet.get_size()), grayscale=True, draw_annots=False, may_draw_forms=False)
    for thing in others:
        raw.FPDFPageObj_SetIsActive(thing, True)
    pixels, to_pixel = bitmap.to_numpy(), bitmap.get_posconv(sheet).to_bitmap
    blank = set()
    for owner, box in suspects.items():
        (left, right), (top, bottom) = np.sort([to_pixel(box.left, -box.top), to_pixel(box.right, -box.bottom)], 0).T
        part = pixels[max(top, 0) : max(bottom + 1, 0), max(left - 1, 0) : max(right + 2, 0)].astype(int)
        along = part if part.shape[1] > part.shape[0] else part.T
        changing = (abs(np.diff(along)) >= MIN_CONTRAST).any(axis=0)
        if changing.size and changing.mean() < MIN_CHANGING_SHARE:
            blank.add(owner)
    return blank


def _place(piece: Piece) -> Box:
    return turned(piece.box, -piece.style.angle)
