"""Scans of pages whose text we know."""

from pathlib import Path

import pypdfium2
from PIL import Image, ImageDraw, ImageFont

from portside.convert.ocr.tesseract import Tesseract
from tests.support.documents import drawn_pdf, saved
from tests.support.needs import absent, program


def require_tesseract(*languages):
    program("tesseract")
    if missing := set(languages) - Tesseract("").installed:
        absent(f"needs Tesseract's data for {missing}")


def scanned(operators, skew=0.8, height=792):
    """The top of a page of PDF operators, at 200 dots an inch and askew."""
    sheet = pypdfium2.PdfDocument(saved(drawn_pdf(operators).write))[0]
    picture = sheet.render(scale=200 / 72, crop=(0, 792 - height, 0, 0)).to_pil().convert("L")
    return picture.rotate(skew, Image.Resampling.BICUBIC, fillcolor="white")


def file_of(kind, first, *more):
    pages = {"save_all": True, "append_images": more} if more else {}
    return saved(lambda file: first.save(file, kind, dpi=(200, 200), **pages))


def in_chinese(*lines):
    fonts = list(Path("/usr/share/fonts").rglob("wqy-microhei.ttc")) or absent("needs fonts-wqy-microhei")
    picture = Image.new("L", (1100, 60 * len(lines) + 80), "white")
    ImageDraw.Draw(picture).text((50, 40), "\n".join(lines), "black", ImageFont.truetype(fonts[0], 32), spacing=22)
    return picture.rotate(0.6, Image.Resampling.BICUBIC, fillcolor="white")
