"""A PDF as a Document: every page under its marker, with notices of what could not be read."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from portside.api.document import Document
from portside.convert import refusals
from portside.convert.kinds import pdf_start
from portside.convert.markdown import plain_text
from portside.convert.page_numbers import subject
from portside.convert.parts import Part, assemble, numbered
from portside.convert.pdf.catalog import Catalog
from portside.convert.pdf.engine import read_pages
from portside.convert.pdf.page import PdfPage
from portside.convert.pdf.writer import Writer
from portside.convert.source import Source

MAX_PAGES = 10_000

_NOTICES = {
    "scanned": "scanned or only a picture, with no text layer. There is no OCR; the download tool saves the file",
    "garbled": "set in a font that does not say which letters it shows, so the text may be garbled",
    "damaged": "damaged and could not be read",
    "hidden": "given without text that a reader cannot see, such as white on white or in tiny type",
    "tangled": 'set with a table whose cells could not all be told apart. To see it, fetch with format: "image"',
}
# What programs write when the author gave nothing.
_PLACEHOLDER = re.compile(r"\(?(?:untitled|anonymous|unknown|unspecified)\)?", re.IGNORECASE)


def convert_pdf(source: Source) -> Document:
    body = source.body[pdf_start(source.body) :]
    catalog = Catalog(body)
    flaws: dict[str, list[int]] = defaultdict(list)
    page_count = 0

    def parts() -> Iterator[Part]:
        nonlocal page_count
        writer = Writer()
        for page, page_count in _pages(body, catalog):
            yield numbered("page", page.number, page_count, writer.write(page, catalog.bookmarks[page.number]))
            for flaw in page.flaws:
                flaws[flaw].append(page.number)

    document = assemble(parts(), source)
    if len(flaws["damaged"]) == page_count:
        raise refusals.damaged("PDF")
    if page_count > MAX_PAGES and not document.truncated:
        document = document.with_cut(
            f"The text was truncated after page {MAX_PAGES:,} of {page_count:,}, the most that are read."
        )
    title, author = (None if _PLACEHOLDER.fullmatch(name or "") else name for name in (catalog.title, catalog.author))
    return replace(document, title=title, author=author, published=catalog.created).with_warnings(
        *(f"{subject(numbers)} {_NOTICES[flaw]}." for flaw, numbers in flaws.items() if numbers)
    )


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
