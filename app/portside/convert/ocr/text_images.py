"""Recognises the images of text on a PDF's typed pages, until the deadline."""

import subprocess
from contextlib import closing
from dataclasses import replace

import numpy as np
import pypdfium2  # type: ignore[import-untyped]
from PIL import Image

from portside.api.errors import NotConfiguredError
from portside.convert.input import ConvertInput
from portside.convert.ocr.layout import to_pdf_page
from portside.convert.ocr.preprocess import Pixels
from portside.convert.ocr.recogniser import Recogniser
from portside.convert.page_ranges import pages_are
from portside.convert.pdf.analysis import analyse
from portside.convert.pdf.extract.visibility import Rendering
from portside.convert.pdf.layout.lines import Block, PageLayout
from portside.convert.pdf.page import VIEW_HINT
from portside.document.model import Notices

# The longer side of the rendered page: about 270 dots an inch.
PIXELS = 3_000


def read_text_images(pages: list[PageLayout], body: bytes, source: ConvertInput) -> Notices:
    """Inserts each image's text after its placeholder."""
    recognised: dict[int, None] = {}
    unread: dict[int, None] = {}
    waiting = [page for page in pages if any(block.text_image for block in page.blocks)]
    reason, is_late = f"{VIEW_HINT}.", False
    try:
        recogniser = Recogniser(source.ocr)
        recogniser.tesseract.deadline = source.deadline
        while waiting:
            page = waiting[0]
            for placeholder, picture in _pictures(body, page):
                result = recogniser.read(picture, may_be_upside_down=False)
                if result.words and not result.is_bad:
                    at = next(n for n, block in enumerate(page.blocks, 1) if block is placeholder)
                    blocks = analyse(to_pdf_page(result, page.number)).blocks
                    page.blocks[at:at] = [block.as_body_text() for block in blocks]
                    recognised[page.number] = None
                elif result.words:
                    unread[page.number] = None
            del waiting[0]
    except NotConfiguredError as error:
        reason = str(error)
    except subprocess.TimeoutExpired:
        reason, is_late = 'The time ran out. Raise the timeout, or ask with "pages".', True
    except subprocess.CalledProcessError:
        reason = "Tesseract failed there. To check it, run: portside doctor"
    notices = Notices(is_incomplete=is_late)
    if missing := sorted({*unread, *(page.number for page in waiting)}):
        warning = f"{pages_are(missing)} given without the text of a picture, which was not recognised. {reason}"
        notices = replace(notices, warnings=(warning,))
    if recognised:
        doubt = "Text recognition (OCR) was used for it, which can mistake letters and digits."
        notices = replace(notices, uncertainty=(f"{pages_are(list(recognised))} set with a picture of text. {doubt}",))
    return notices


def _pictures(body: bytes, page: PageLayout) -> list[tuple[Block, Image.Image]]:
    """Each placeholder with its picture."""
    with closing(pypdfium2.PdfDocument(body)) as document:
        rendering = Rendering(document[page.number - 1], PIXELS)
        return [(block, _dark_on_light(rendering.crop(block.text_image))) for block in page.blocks if block.text_image]


def _dark_on_light(pixels: Pixels) -> Image.Image:
    """A banner has light letters on a dark ground."""
    return Image.fromarray(255 - pixels if np.median(pixels) < 128 else pixels.copy())
