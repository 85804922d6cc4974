"""Opens a file with PDFium, and extracts its metadata, its bookmarks and each page."""

import ctypes
import logging
import re
from collections import defaultdict
from collections.abc import Callable
from contextlib import closing, suppress
from datetime import date
from itertools import islice
from typing import Any

import numpy as np
import pypdfium2  # type: ignore[import-untyped]
from pypdfium2 import raw

from portside.convert import errors
from portside.convert.pdf.extract.annotations import flatten, web_links
from portside.convert.pdf.extract.chars import extract_chars, read_text, with_accents_joined
from portside.convert.pdf.extract.fonts import names_wrong_letters
from portside.convert.pdf.extract.formulas import take_formulas
from portside.convert.pdf.extract.graphics import Graphics
from portside.convert.pdf.extract.marks import checkbox_run
from portside.convert.pdf.extract.omitted import with_omitted
from portside.convert.pdf.extract.text_images import find_text_images
from portside.convert.pdf.extract.visibility import find_suspects, without_invisible, without_tiny
from portside.convert.pdf.extract.words import build_runs, main_angle
from portside.convert.pdf.geometry import Box, rotated
from portside.convert.pdf.layout.lines import line_text
from portside.convert.pdf.page import Bookmark, PdfPage, Run, group_lines
from portside.document.markdown import one_line

# A page with more characters or runs, such as a map, is given as plain lines.
MAX_CHARS, MAX_RUNS = 100_000, 5_000
MAX_LINKS, MAX_BOOKMARKS = 200, 20_000
# A scan often has a stamp or a page number as real text: either this short, or within this margin.
MAX_STAMP_CHARS, STAMP_MARGIN = 40, 0.1
# With a larger share of unknown letters, a page counts as garbled.
MAX_UNMAPPED_SHARE = 0.2
# Authors align numbers with a few white digits, which are not worth a warning.
MAX_UNREPORTED_CHARS = 10
# An unknown glyph shows in the text as U+FFFD, which is enough for one or two.
MAX_UNREPORTED_GLYPHS = 2
# PDFium keeps all that it has parsed, so the file is opened afresh after this many pages.
REOPEN_PAGES = 50

_UNMAPPED = re.compile("[\x00\x01\x03-\x08\x0e-\x1f\ue000-\uf8ff\ufffd]")
_UNPRINTABLE = re.compile("[\x00-\x08\x0e-\x1f\ufffe\uffff]")
# Placeholders that programs write for a missing title or author.
_PLACEHOLDER = re.compile(r"\(?(?:untitled|anonymous|unknown|unspecified)\)?", re.IGNORECASE)
_DATE = re.compile(r"(?:D:)?(\d{4})(\d\d)?(\d\d)?")

# It warns of every form that also has an XFA version.
logging.getLogger("pypdfium2").setLevel(logging.CRITICAL)


class PdfFile:
    """If PDFium cannot open the file, it has no pages and no metadata."""

    def __init__(self, body: bytes) -> None:
        self.body, self._pages_read = body, 0
        self._document = self._open()
        self.page_count = len(self._document)

    def close(self) -> None:
        self._document.close()

    def page(self, number: int) -> PdfPage | None:
        if self._pages_read == REOPEN_PAGES:
            self.close()
            self._document, self._pages_read = self._open(), 0
        self._pages_read += 1
        try:
            return _read_page(self._document, number - 1)
        except pypdfium2.PdfiumError:
            return None

    @property
    def is_xfa_form(self) -> bool:
        """Whether the content is XML for a viewer to lay out, so that the pages are only a placeholder."""
        return bool(self._document.get_formtype() == raw.FORMTYPE_XFA_FULL)

    @property
    def has_attachments(self) -> bool:
        return bool(self._document.count_attachments())

    def metadata(self) -> dict[str, str | None]:
        title, author, created = (
            self._text(raw.FPDF_GetMetaText, self._document, key) for key in (b"Title", b"Author", b"CreationDate")
        )
        found = {"title": title, "author": author}
        if parts := _DATE.match(created):
            with suppress(ValueError):
                found["published"] = date(*map(int, parts.groups(1))).isoformat()
        return {key: None if _PLACEHOLDER.fullmatch(value) else value or None for key, value in found.items()}

    def bookmarks(self) -> dict[int, list[Bookmark]]:
        """By page number."""
        found = defaultdict(list)
        for entry in islice(self._document.get_toc(), MAX_BOOKMARKS):
            if (place := entry.get_dest()) and (index := place.get_index()) is not None:
                found[index + 1].append(Bookmark(entry.level + 1, self._text(raw.FPDFBookmark_GetTitle, entry)))
        return found

    @staticmethod
    def _text(getter: Callable[..., int], *arguments: Any) -> str:
        buffer = ctypes.create_string_buffer(getter(*arguments, None, 0))
        getter(*arguments, buffer, len(buffer))
        return one_line(buffer.raw.decode("utf-16-le", "replace").replace("\0", ""))

    def _open(self) -> pypdfium2.PdfDocument:
        try:
            document = pypdfium2.PdfDocument(self.body)
        except pypdfium2.PdfiumError as error:
            if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
                raise errors.locked("PDF") from error
            return pypdfium2.PdfDocument.new()
        # Generates the appearance of form values that have none.
        document.init_forms()
        return document


def _read_page(document: pypdfium2.PdfDocument, index: int) -> PdfPage:
    pdf_page = document[index]
    links = list(islice(web_links(document, pdf_page), MAX_LINKS))
    pdf_page, checkboxes = flatten(document, pdf_page, index)
    with closing(pdf_page), closing(pdf_page.get_textpage()) as text_page:
        left, bottom, right, top = pdf_page.get_bbox()
        page, page_box = PdfPage(index + 1), Box(left, -top, right, -bottom)
        if text_page.count_chars() > MAX_CHARS:
            page.plain_text = _UNPRINTABLE.sub("", text_page.get_text_range())
            return page
        text, graphics = read_text(text_page), Graphics(pdf_page)
        drawn, fonts = extract_chars(text_page, text)
        if find_suspects(chars := without_tiny(drawn, page_box), graphics):
            chars = without_tiny(extract_chars(text_page, text, exact=True).chars, page_box)
            chars = without_invisible(chars, find_suspects(chars, graphics), pdf_page)
        count, is_covered = len(drawn), graphics.covers(page_box)
        if (not count and graphics.may_draw_text) or (is_covered and count < MAX_STAMP_CHARS):
            page.problems.append("scanned")
        elif len(_UNMAPPED.findall(text)) > MAX_UNMAPPED_SHARE * max(count, MAX_STAMP_CHARS) or names_wrong_letters(
            chars, fonts, text_page
        ):
            page.problems.append("garbled")
        if count - len(chars) > MAX_UNREPORTED_CHARS:
            page.problems.append("hidden")
        angle = main_angle(chars)
        page.box = rotated(page_box, angle)
        if not angle and "garbled" not in page.problems:
            chars = take_formulas(page, text_page, text, drawn, chars, fonts, graphics)
        chars = with_accents_joined(with_omitted(chars, text_page, graphics))
        page.runs = build_runs(chars, angle, page.box, graphics)
        if not page.problems and is_covered and _is_all_in_margins(page.runs, page.box):
            page.problems.append("scanned")
        if "garbled" not in page.problems and np.count_nonzero(chars["code"] == 0xFFFD) > MAX_UNREPORTED_GLYPHS:
            page.problems.append("unknown_glyphs")
        if graphics.images and not {"scanned", "garbled"} & set(page.problems):
            page.text_images = {rotated(box, angle): box for box in find_text_images(graphics, chars, pdf_page)}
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
