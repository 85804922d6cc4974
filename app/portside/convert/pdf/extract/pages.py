"""Opens a file with PDFium and extracts each page."""

import ctypes
import logging
import re
from collections.abc import Iterator
from contextlib import closing
from itertools import islice

import pypdfium2  # type: ignore[import-untyped]
from pypdfium2 import raw

from portside.convert import errors
from portside.convert.pdf.extract.chars import extract_chars, read_text, with_accents_joined
from portside.convert.pdf.extract.graphics import Graphics
from portside.convert.pdf.extract.marks import checkbox_run
from portside.convert.pdf.extract.visibility import find_suspects, without_invisible, without_tiny
from portside.convert.pdf.extract.words import build_runs, main_angle
from portside.convert.pdf.geometry import Box, rotated
from portside.convert.pdf.layout.lines import line_text
from portside.convert.pdf.page import PdfPage, Run, group_lines

# A page with more characters or runs, such as a map, is given as plain lines.
MAX_CHARS = 100_000
MAX_RUNS = 5_000
MAX_LINKS = 200
# A scan often has a stamp or a page number as real text: either this short, or within this margin.
MAX_STAMP_CHARS, STAMP_MARGIN = 40, 0.1
# With a larger share of unknown letters, a page counts as garbled.
MAX_UNMAPPED_SHARE = 0.2
# Authors align numbers with a few white digits, which are not worth a warning.
MAX_UNREPORTED_CHARS = 10
# PDFium keeps all that it has parsed, so the file is opened afresh after this many pages.
BATCH_PAGES = 50

_UNMAPPED = re.compile("[\x00\x01\x03-\x08\x0e-\x1f\ue000-\uf8ff\ufffd]")
_UNPRINTABLE = re.compile("[\x00-\x08\x0e-\x1f\ufffe\uffff]")

# It warns of every form that also has an XFA version.
logging.getLogger("pypdfium2").setLevel(logging.CRITICAL)
MAX_ANNOTATIONS = 2_000


def read_pages(body: bytes, max_pages: int) -> Iterator[tuple[PdfPage, int]]:
    """Each page that can be read, with the number of pages in the file."""
    for start in range(0, max_pages, BATCH_PAGES):
        try:
            document = pypdfium2.PdfDocument(body)
        except pypdfium2.PdfiumError as error:
            if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
                raise errors.locked("PDF") from error
            return
        with closing(document):
            # Generates the appearance of form values that have none.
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
    pdf_page = document[index]
    links = list(islice(web_links(document, pdf_page), MAX_LINKS))
    pdf_page, checkboxes = flatten(document, pdf_page, index)
    with closing(pdf_page), closing(pdf_page.get_textpage()) as text_page:
        left, bottom, right, top = pdf_page.get_bbox()
        page, page_box, text = PdfPage(index + 1), Box(left, -top, right, -bottom), read_text(text_page)
        if len(text) > MAX_CHARS:
            page.plain_text = _UNPRINTABLE.sub("", text_page.get_text_range())
            return page
        graphics = Graphics(pdf_page)
        count = len("".join(text.split()))
        if (graphics.has_image and not count) or (graphics.covers(page_box) and count < MAX_STAMP_CHARS):
            page.problems.append("scanned")
        elif len(_UNMAPPED.findall(text)) > MAX_UNMAPPED_SHARE * max(count, MAX_STAMP_CHARS):
            page.problems.append("garbled")
        drawn, _fonts = extract_chars(text_page, text)
        if find_suspects(chars := without_tiny(drawn, page_box), graphics):
            chars = without_tiny(extract_chars(text_page, text, exact=True).chars, page_box)
            chars = without_invisible(chars, find_suspects(chars, graphics), pdf_page)
    if len(drawn) - len(chars) > MAX_UNREPORTED_CHARS:
        page.problems.append("hidden")
    angle = main_angle(chars)
    page.box = rotated(page_box, angle)
    page.runs = build_runs(with_accents_joined(chars), angle, page.box, graphics)
    if not page.problems and graphics.covers(page_box) and _is_all_in_margins(page.runs, page.box):
        page.problems.append("scanned")
    if len(page.runs) > MAX_RUNS:
        page.plain_text = "\n".join(map(line_text, group_lines(page.runs)))
        return page
    shapes = graphics.rules, graphics.fills.edges(), graphics.boxes, graphics.curves + graphics.dots, graphics.images
    page.rules, page.edges, page.boxes, page.curves, page.images = (
        [rotated(box, angle) for box in boxes] if angle else list(boxes) for boxes in shapes
    )
    page.links = [(rotated(box, angle), url) for box, url in links]
    page.runs += [checkbox_run(rotated(box, angle), page.runs, checked=checked) for box, checked in checkboxes]
    return page


def _is_all_in_margins(runs: list[Run], page_box: Box) -> bool:
    """Libraries and courts stamp their scans with a line of real text in the margin."""
    body = page_box.expanded(-STAMP_MARGIN * min(page_box.width, page_box.height))
    return not any(body.contains(run.box) for run in runs)


def flatten(
    document: pypdfium2.PdfDocument, pdf_page: pypdfium2.PdfPage, index: int
) -> tuple[pypdfium2.PdfPage, list[tuple[Box, bool]]]:
    """The page with its form values and free text merged into its content, and each checkbox with its state."""
    kinds, rect = set(), raw.FS_RECTF()
    boxes = []
    for n in range(min(raw.FPDFPage_GetAnnotCount(pdf_page), MAX_ANNOTATIONS)):
        kinds.add(raw.FPDFAnnot_GetSubtype(note := raw.FPDFPage_GetAnnot(pdf_page, n)))
        field = raw.FPDFAnnot_GetFormFieldType(document.formenv, note) if document.formenv else None
        is_shown = not raw.FPDFAnnot_GetFlags(note) & raw.FPDF_ANNOT_FLAG_HIDDEN
        if (
            field in (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)
            and is_shown
            and raw.FPDFAnnot_GetRect(note, rect)
        ):
            boxes.append((_box(rect), bool(raw.FPDFAnnot_IsChecked(document.formenv, note))))
            # Hide the widget, whose tick would be extracted as a stray character or shape.
            raw.FPDFAnnot_SetFlags(note, raw.FPDF_ANNOT_FLAG_HIDDEN)
        raw.FPDFPage_CloseAnnot(note)
    if kinds & {raw.FPDF_ANNOT_WIDGET, raw.FPDF_ANNOT_FREETEXT}:
        raw.FPDFPage_Flatten(pdf_page, raw.FLAT_NORMALDISPLAY)
        pdf_page.close()
        pdf_page = document[index]
    return pdf_page, boxes


def web_links(document: pypdfium2.PdfDocument, pdf_page: pypdfium2.PdfPage) -> Iterator[tuple[Box, str]]:
    position, link, rect = ctypes.c_int(), raw.FPDF_LINK(), raw.FS_RECTF()
    while raw.FPDFLink_Enumerate(pdf_page, position, link):
        action = raw.FPDFLink_GetAction(link)
        if action and raw.FPDFLink_GetAnnotRect(link, rect):
            address = ctypes.create_string_buffer(raw.FPDFAction_GetURIPath(document, action, None, 0) or 1)
            raw.FPDFAction_GetURIPath(document, action, address, len(address))
            url = address.value.decode(errors="replace")
            if url.lower().startswith(("http://", "https://", "mailto:")):
                yield _box(rect), url


def _box(rect: raw.FS_RECTF) -> Box:
    (left, right), (top, bottom) = sorted((rect.left, rect.right)), sorted((-rect.top, -rect.bottom))
    return Box(left, top, right, bottom)
