"""Renders an image file's frames and a PDF's pages, as a viewer would show them."""

from contextlib import closing
from functools import partial
from io import BytesIO

import pypdfium2  # type: ignore[import-untyped]
from PIL import Image, ImageOps, ImageStat
from pypdfium2 import raw

from portside.convert import errors
from portside.convert.images import MAX_PIXELS, MAX_SIDE
from portside.convert.sniff import image_format

# Out of 255. A transparent image that is lighter than this is meant for a dark background.
LIGHT = 215
# A fax has half as many lines to the inch as dots. A larger ratio is a mistake in the file.
MIN_STRETCH, MAX_STRETCH = 1.2, 2.5

_DAMAGED = partial(errors.damaged, "picture")

# Our own limit is lower, and is checked for each page.
Image.MAX_IMAGE_PIXELS = None

# The longer side of a page that is drawn for recognition: 200 dots an inch, or as many as its scan has up to 400.
MIN_SCAN_SIDE, MAX_SCAN_SIDE = 2_200, 4_700


def check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise errors.too_large("picture", f"it has {width:,} by {height:,} pixels, and {MAX_PIXELS:,} are the most")


class Frames:
    """A TIFF file may have many pages. Any other has one, which is the first frame if it is animated."""

    def __init__(self, body: bytes) -> None:
        self.format = image_format(body) or ""
        with errors.when_broken(_DAMAGED):
            self._file = Image.open(BytesIO(body), formats=[self.format])
            check_size(*self._file.size)
            self.count: int = getattr(self._file, "n_frames", 1) if self.format == "TIFF" else 1
            self.is_animated = self.format not in ("TIFF", "JPEG") and getattr(self._file, "is_animated", False)

    def render(self, number: int) -> Image.Image:
        """Upright and opaque, in RGB or in grey."""
        with errors.when_broken(_DAMAGED):
            self._file.seek(number - 1)
            check_size(*self._file.size)
            return _with_square_pixels(_opaque(ImageOps.exif_transpose(self._file)), self._file.info.get("dpi"))


def _opaque(picture: Image.Image) -> Image.Image:
    if picture.mode.startswith(("I", "F")):
        # Converting would clip all that is above 255.
        levels = picture.convert("F")
        scale = 255 / (levels.getextrema()[1] or 1)  # type: ignore[operator]
        return levels.point(lambda level: level * scale).convert("L")
    if not picture.has_transparency_data:
        return picture.convert("L" if picture.mode in ("1", "L") else "RGB")
    picture = picture.convert("RGBA")
    is_light = ImageStat.Stat(picture.convert("L"), picture.getchannel("A")).mean[0] > LIGHT
    is_mostly_clear = ImageStat.Stat(picture.getchannel("A")).mean[0] < 128
    ground = Image.new("RGB", picture.size, "black" if is_light and is_mostly_clear else "white")
    ground.paste(picture, mask=picture)
    return ground


def _with_square_pixels(picture: Image.Image, dpi: tuple[float, float] | None) -> Image.Image:
    stretch = float(dpi[0]) / float(dpi[1]) if dpi and dpi[1] else 1
    is_stretched = MIN_STRETCH < stretch < MAX_STRETCH
    return picture.resize((picture.width, round(picture.height * stretch))) if is_stretched else picture


def render_for_ocr(body: bytes, number: int) -> Image.Image:
    return PdfRenderer(body).render(number, MIN_SCAN_SIDE, max_side=MAX_SCAN_SIDE)


def text_of_pages(body: bytes, numbers: list[int]) -> str | None:
    """All that these pages draw as text, with what their notes and form fields show. None if one has no text."""
    with closing(PdfRenderer(body)._open()) as document:
        pages = [document[number - 1] for number in numbers]
        for page in pages:
            raw.FPDFPage_Flatten(page, raw.FLAT_NORMALDISPLAY)
            page.close()
        texts = [document[number - 1].get_textpage().get_text_range() for number in numbers]
    return "\n".join(texts) if all(map(str.strip, texts)) else None


class PdfRenderer:
    def __init__(self, body: bytes) -> None:
        self._body = body
        with closing(self._open()) as document:
            self.count = len(document)

    def render(self, number: int, side: int = MAX_SIDE, *, max_side: int = 0) -> Image.Image:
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
