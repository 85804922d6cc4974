"""A page's annotations: web links and form fields."""

import ctypes
from collections.abc import Iterator

import pypdfium2  # type: ignore[import-untyped]
from pypdfium2 import raw

from portside.convert.pdf.geometry import Box

MAX_ANNOTATIONS = 2_000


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
