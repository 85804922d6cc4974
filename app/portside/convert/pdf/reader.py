"""A PDF as a Document: every page under its marker, with notices of what could not be read."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from portside.api.document import Document
from portside.convert import refusals
from portside.convert.kinds import pdf_start
from portside.convert.markdown import plain_text
from portside.convert.parts import Part, assemble, numbered
from portside.convert.pdf.catalog import Catalog
from portside.convert.pdf.engine import read_pages
from portside.convert.pdf.flaws import Flaw, notices_of
from portside.convert.pdf.page import PdfPage
from portside.convert.pdf.writer import Writer
from portside.convert.source import Source

MAX_PAGES = 10_000

# What programs write when the author gave nothing.
_PLACEHOLDER = re.compile(r"\(?(?:untitled|anonymous|unknown|unspecified)\)?", re.IGNORECASE)


def convert_pdf(source: Source) -> Document:
    body = source.body[pdf_start(source.body) :]
    catalog = Catalog(body)
    flaws: dict[int, list[Flaw]] = {}
    page_count = 0

    def parts() -> Iterator[Part]:
        nonlocal page_count
        writer = Writer()
        for page, page_count in _pages(body, catalog):
            flaws[page.number] = page.flaws
            yield numbered("page", page.number, page_count, writer.write(page, catalog.bookmarks[page.number]))

    document = assemble(parts(), source)
    if sum("damaged" in own for own in flaws.values()) == page_count:
        raise refusals.damaged("PDF")
    if page_count > MAX_PAGES and not document.truncated:
        document = document.with_cut(
            f"The text was truncated after page {MAX_PAGES:,} of {page_count:,}, the most that are read."
        )
    if textless := {number: own for number, own in flaws.items() if "scanned" in own or "garbled" in own}:
        from portside.convert.images.pdf_renderer import render_for_ocr
        from portside.convert.ocr.scans import ScanReader

        document = ScanReader(document, source, textless, page_count).read(partial(render_for_ocr, body))
    title, author = (None if _PLACEHOLDER.fullmatch(name or "") else name for name in (catalog.title, catalog.author))
    return replace(document, title=title, author=author, published=catalog.created).with_warnings(*notices_of(flaws))


def _pages(body: bytes, catalog: Catalog) -> Iterator[tuple[PdfPage, int]]:
    """Every page, with the number of pages. Those that PDFium cannot read come from pypdf."""
    done, total = 0, catalog.page_count
    for page, total in read_pages(body, MAX_PAGES):
        yield from ((_second_reading(number, catalog), total) for number in range(done + 1, page.number))
        yield page, total
        done = page.number
    yield from ((_second_reading(number, catalog), total) for number in range(done + 1, min(total, MAX_PAGES) + 1))


def _second_reading(number: int, catalog: Catalog) -> PdfPage:
    text = plain_text(catalog.text(number) or "")
    return PdfPage(number, markdown=text, flaws=[] if text else ["damaged"])
