"""PDFium, which opens the file and says what is drawn on each page."""

import logging
import re
from collections.abc import Iterator
from contextlib import closing
from itertools import islice

import pypdfium2  # type: ignore[import-untyped]
from pypdfium2 import raw

from portside.convert import markdown, refusals
from portside.convert.pdf.annotations import flatten, web_links
from portside.convert.pdf.drawing import Drawing
from portside.convert.pdf.hidden import visible
from portside.convert.pdf.letters import Piece, pieces_of
from portside.convert.pdf.lines import line_text
from portside.convert.pdf.marks import check_box
from portside.convert.pdf.page import Box, PdfPage, Run, rows_of, turned
from portside.convert.pdf.runs import runs_of

# A page with more letters or more pieces of text, such as a map, is given as plain lines.
MAX_LETTERS = 100_000
MAX_RUNS = 5_000
MAX_LINKS = 200
# A scan often carries a stamp or a page number as real text. A longer one is in this share of the page at its edge.
MAX_STAMP_CHARS, STAMP_MARGIN = 40, 0.1
# With a larger share of unknown letters, a page counts as garbled.
MAX_UNMAPPED_SHARE = 0.2
# Authors line figures up with a few white digits, which are not worth a warning.
MAX_UNMENTIONED_LETTERS = 10
# PDFium keeps all that it has parsed, so the file is opened afresh after this many pages.
BATCH_PAGES = 50

_UNMAPPED = re.compile("[\x00\x01\x03-\x08\x0e-\x1f\ue000-\uf8ff\ufffd]")
_UNPRINTABLE = re.compile("[\x00-\x08\x0e-\x1f\ufffe\uffff]")

# It warns of every form that also has an XFA version.
logging.getLogger("pypdfium2").setLevel(logging.CRITICAL)


def read_pages(body: bytes, max_pages: int) -> Iterator[tuple[PdfPage, int]]:
    """Each page that can be read, with the number of pages in the file."""
    for start in range(0, max_pages, BATCH_PAGES):
        try:
            document = pypdfium2.PdfDocument(body)
        except pypdfium2.PdfiumError as error:
            if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
                raise refusals.locked("PDF") from error
            return
        with closing(document):
            # A form may hold values but no drawing of them. This draws them.
            document.init_forms()
            total = len(document)
            for index in range(start, min(start + BATCH_PAGES, max_pages, total)):
                try:
                    yield _page(document, index), total
                except pypdfium2.PdfiumError:
                    continue
        if start + BATCH_PAGES >= total:
            return


def _page(document: pypdfium2.PdfDocument, index: int) -> PdfPage:
    sheet = document[index]
    links = list(islice(web_links(document, sheet), MAX_LINKS))
    sheet, check_boxes = flatten(document, sheet, index)
    with closing(sheet), closing(sheet.get_textpage()) as letters:
        left, bottom, right, top = sheet.get_bbox()
        paper = Box(left, -top, right, -bottom)
        drawing = Drawing(sheet, paper)
        text = letters.get_text_range()
        page, chars = PdfPage(index + 1), len("".join(text.split()))
        if (drawing.is_picture and not chars) or (drawing.covers(paper) and chars < MAX_STAMP_CHARS):
            page.flaws.append("scanned")
        elif len(_UNMAPPED.findall(text)) > MAX_UNMAPPED_SHARE * max(chars, MAX_STAMP_CHARS):
            page.flaws.append("garbled")
        if len(text) > MAX_LETTERS:
            page.markdown = markdown.plain_text(_UNPRINTABLE.sub("", text))
            return page
        pieces = list(pieces_of(letters))
        shown = visible(pieces, sheet, paper, drawing)
        if _letter_count(pieces) - _letter_count(shown) > MAX_UNMENTIONED_LETTERS:
            page.flaws.append("hidden")
        page.runs, angle = runs_of(shown, paper, drawing)
        if not page.flaws and drawing.covers(paper) and _is_all_in_margins(page.runs, turned(paper, angle)):
            page.flaws.append("scanned")
        if len(page.runs) > MAX_RUNS:
            page.markdown = markdown.plain_text("\n".join(map(line_text, rows_of(page.runs))))
            return page
        page.box = turned(paper, angle)
        page.rules, page.edges, page.boxes, page.curves, page.pictures = (
            [turned(box, angle) for box in boxes]
            for boxes in (drawing.rules, drawing.edges, drawing.boxes, drawing.curves + drawing.dots, drawing.pictures)
        )
        page.links = [(turned(box, angle), url) for box, url in links]
        page.runs += [check_box(turned(box, angle), page.runs, ticked=ticked) for box, ticked in check_boxes]
        return page


def _is_all_in_margins(runs: list[Run], paper: Box) -> bool:
    """As the line is with which a library or a court stamps its scans."""
    body = paper.grown(-STAMP_MARGIN * min(paper.width, paper.height))
    return not any(body.holds(run.box) for run in runs)


def _letter_count(pieces: list[Piece]) -> int:
    return sum(len(piece.text.strip()) for piece in pieces)
