"""Converts a PDF to a Document, with a marker before each page and warnings about what could not be read."""

import re
from collections.abc import Iterator
from functools import partial

from portside.convert import errors
from portside.convert.input import ConvertInput
from portside.convert.pdf.analysis import analyse
from portside.convert.pdf.extract.pages import read_pages
from portside.convert.pdf.info import PdfInfo
from portside.convert.pdf.page import PdfPage, Problem, warnings_for
from portside.convert.pdf.writer import Writer
from portside.convert.sniff import pdf_start
from portside.document.builder import DocumentBuilder
from portside.document.model import Document

MAX_PAGES = 10_000

# Placeholders that programs write for a missing title or author.
_PLACEHOLDER = re.compile(r"\(?(?:untitled|anonymous|unknown|unspecified)\)?", re.IGNORECASE)


def convert_pdf(source: ConvertInput) -> Document:
    body = source.body[pdf_start(source.body) :]
    info = PdfInfo(body)
    problems: dict[int, list[Problem]] = {}
    builder, writer, page_count = DocumentBuilder(source.max_chars, source.deadline), Writer(), 0
    for page, page_count in _pages(body, info):
        if not builder.has_room(f"page {page.number:,} of {page_count:,}"):
            break
        problems[page.number] = page.problems
        builder.page(page.number)
        builder.append(writer.write(analyse(page), info.bookmarks[page.number]))
    document = builder.build()
    if sum("damaged" in own for own in problems.values()) == page_count:
        raise errors.damaged("PDF")
    if page_count > MAX_PAGES and not document.notices.truncated:
        document = document.with_cut(
            f"The text was truncated after page {MAX_PAGES:,} of {page_count:,}, the most that are read."
        )
    if textless := {number: own for number, own in problems.items() if "scanned" in own or "garbled" in own}:
        from portside.convert.images.frames import render_for_ocr
        from portside.convert.ocr.scans import ScanReader

        document = ScanReader(document, source, textless, page_count).read(partial(render_for_ocr, body))
    title, author = (None if _PLACEHOLDER.fullmatch(name or "") else name for name in (info.title, info.author))
    return document.with_metadata(title=title, author=author, published=info.created).with_warnings(
        *warnings_for(problems)
    )


def _pages(body: bytes, info: PdfInfo) -> Iterator[tuple[PdfPage, int]]:
    """Every page, with the number of pages. Those that PDFium cannot read come from pypdf."""
    done, total = 0, info.page_count
    for page, total in read_pages(body, MAX_PAGES):
        yield from ((_pypdf_page(number, info), total) for number in range(done + 1, page.number))
        yield page, total
        done = page.number
    yield from ((_pypdf_page(number, info), total) for number in range(done + 1, min(total, MAX_PAGES) + 1))


def _pypdf_page(number: int, info: PdfInfo) -> PdfPage:
    text = (info.text(number) or "").strip()
    return PdfPage(number, plain_text=text, problems=[] if text else ["damaged"])
