"""Renders the pages of a PDF."""

from contextlib import closing

import pypdfium2  # type: ignore[import-untyped]
from PIL import Image
from pypdfium2 import raw

from portside.convert import errors
from portside.convert.images.frames import check_size

# The longer side of a page that is drawn for recognition: 200 dots an inch, or as many as its scan has up to 400.
MIN_SCAN_SIDE, MAX_SCAN_SIDE = 2_200, 4_700


def render_for_ocr(body: bytes, number: int) -> Image.Image:
    return PdfRenderer(body).render(number, MIN_SCAN_SIDE, max_side=MAX_SCAN_SIDE)


class PdfRenderer:
    def __init__(self, body: bytes) -> None:
        self._body = body
        with closing(self._open()) as document:
            self.count = len(document)

    def render(self, number: int, side: int, *, max_side: int = 0) -> Image.Image:
        """With `side` pixels on the longer side, or up to `max_side` if a picture on it has more."""
        # PDFium keeps every picture that it has decoded until the file is closed.
        with closing(self._open()) as document:
            try:
                page = document[number - 1]
                sizes = [each.get_px_size() for each in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])]
            except pypdfium2.PdfiumError as error:
                raise errors.damaged(f"PDF's page {number}") from error
            for size in sizes:
                check_size(*size)
            side = max(side, min(max(map(max, sizes), default=0), max_side))
            # The size is rounded up.
            picture: Image.Image = page.render(scale=(side - 0.01) / max(page.get_size())).to_pil()
            return picture.convert("RGB")

    def _open(self) -> pypdfium2.PdfDocument:
        try:
            document = pypdfium2.PdfDocument(self._body)
        except pypdfium2.PdfiumError as error:
            is_locked = error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
            raise (errors.locked if is_locked else errors.damaged)("PDF") from error
        # A form may hold values but no drawing of them. This draws them.
        document.init_forms()
        return document
