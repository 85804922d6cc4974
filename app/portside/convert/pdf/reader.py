"""Converts a PDF to a Document, with a marker before each page and warnings about what could not be read.

Pages are first analysed, each by itself, and then written in order. Several workers can share the analysis.
"""

import gc
import pickle
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING

from portside.api.errors import PortsideError
from portside.convert import errors
from portside.convert.input import ConvertInput
from portside.convert.page_ranges import format_ranges, select_pages
from portside.convert.pdf.analysis import analyse
from portside.convert.pdf.extract.pages import PdfFile
from portside.convert.pdf.layout.lines import PageLayout
from portside.convert.pdf.page import PdfPage, warnings_for
from portside.convert.pdf.writer import Writer
from portside.convert.sniff import pdf_start
from portside.document import edit, markdown
from portside.document.builder import DocumentBuilder
from portside.document.model import Document, Notices
from portside.workers.memory import gc_paused

if TYPE_CHECKING:
    from portside.convert.pdf.info import PdfInfo

MAX_PAGES = 10_000
# A file with fewer pages is read whole, whichever pages were asked for.
MIN_PARTLY_READ_PAGES = 21


def convert_pdf(source: ConvertInput) -> Document:
    with closing(PdfReader(source)) as reader:
        return reader.read()


class PdfReader:
    def __init__(self, source: ConvertInput) -> None:
        self._source, self._file = source, PdfFile(source.body[pdf_start(source.body) :])
        self._total = self._file.page_count or self._info.page_count()
        self._is_partial = bool(source.pages) and source.may_skip_pages and self._total >= MIN_PARTLY_READ_PAGES
        wanted = select_pages(source.pages, self._total) if self._is_partial else range(1, self._total + 1)
        self._is_too_long, self._wanted = len(wanted) > MAX_PAGES, set(wanted[:MAX_PAGES])
        # Some text is dropped in writing, so more than the limit is analysed.
        self._max_length = 1.25 * source.max_chars
        # The page before a wanted one is analysed too, for its running header and its last table.
        self.page_numbers = sorted(self._wanted | {number - 1 for number in self._wanted if number > 1})

    def close(self) -> None:
        self._file.close()

    def analyse_batch(self, numbers: Sequence[int]) -> tuple[bytes, float]:
        """The layouts for `ConvertInput.analysed`, and the share of the limit on characters that they fill."""
        layouts = self._analysed(numbers)
        return pickle.dumps(layouts, pickle.HIGHEST_PROTOCOL), sum(
            layout.length for layout in layouts
        ) / self._max_length

    def read(self) -> Document:
        source, layouts = self._source, self._analysed(self.page_numbers)
        pages = [layout for layout in layouts if layout.number in self._wanted]
        if sum("damaged" in page.problems for page in layouts) == self._total:
            raise errors.damaged("PDF")
        notices = Notices()
        if any(block.text_image for page in pages for block in page.blocks):
            from portside.convert.ocr.text_images import read_text_images

            notices = read_text_images(pages, self._file.body, source)
        with gc_paused():
            document = self._written(layouts)
        written = {span.value for span in document.spans_of("page")}
        problems = {page.number: page.problems for page in pages if page.number in written}
        if textless := {number: own for number, own in problems.items() if "scanned" in own or "garbled" in own}:
            from portside.convert.images.frames import render_for_ocr
            from portside.convert.ocr.scans import ScanReader

            document = ScanReader(document, source, textless, self._total).read(
                partial(render_for_ocr, self._file.body)
            )
        document = self._with_embedded(self._with_skipped(document, {page.number for page in pages}))
        document = edit.join([document, Document("", notices=notices)])
        return document.with_metadata(**self._file.metadata()).with_warnings(*warnings_for(problems))

    @cached_property
    def _info(self) -> "PdfInfo":
        from portside.convert.pdf.info import PdfInfo

        return PdfInfo(self._file.body)

    def _analysed(self, numbers: Sequence[int]) -> list[PageLayout]:
        # A page makes thousands of objects that form no cycles, so the usual rate of collections only costs time.
        usual = gc.get_threshold()
        gc.set_threshold(100_000)
        try:
            return list(self._layouts(numbers))
        finally:
            gc.set_threshold(*usual)

    def _layouts(self, numbers: Sequence[int]) -> Iterator[PageLayout]:
        """In order, until the deadline or the limit on characters. The first wanted page is read in any case."""
        source, length, first = self._source, 0, min(self._wanted, default=0)
        ready = {layout.number: layout for batch in source.analysed for layout in pickle.loads(batch)}
        for number in numbers:
            if number not in ready and number > first and (time.time() >= source.deadline or length > self._max_length):
                return
            yield (layout := ready.get(number) or analyse(self._file.page(number) or self._pypdf_page(number)))
            length += layout.length

    def _pypdf_page(self, number: int) -> PdfPage:
        text = self._info.text(number)
        return PdfPage(number, plain_text=text, problems=[] if text else ["damaged"])

    def _written(self, layouts: list[PageLayout]) -> Document:
        builder, writer, bookmarks = DocumentBuilder(self._source.max_chars), Writer(), self._file.bookmarks()
        for layout in layouts:
            page = writer.write(layout, bookmarks.get(layout.number, ()))
            if layout.number in self._wanted:
                if not builder.has_room(f"page {layout.number:,} of {self._total:,}"):
                    break
                builder.page(layout.number)
                builder.append(page)
        document, place = (
            builder.build(),
            f"The text was truncated after page {layouts[-1].number:,} of {self._total:,}",
        )
        if document.notices.truncated:
            return document
        if len(layouts) < len(self.page_numbers):
            if time.time() < self._source.deadline:
                return document.with_cut(f"{place}. To keep more, raise fetch.max_chars.")
            advice = 'To get more, raise the timeout, or ask for what is missing with "pages"'
            return document.with_notices(is_incomplete=True).with_cut(f"{place}, when the time ran out. {advice}.")
        return document.with_cut(f"{place}, the most that are read.") if self._is_too_long else document

    def _with_skipped(self, document: Document, analysed: set[int]) -> Document:
        """Records the pages that another call would give."""
        if not (self._is_partial or document.notices.is_incomplete):
            return document
        skipped = set(range(1, self._total + 1)) - analysed
        document = document.with_notices(unread_pages=tuple(sorted(skipped.union(document.notices.unread_pages))))
        if document.notices.truncated or not skipped:
            return document
        read = format_ranges(sorted(analysed))
        notice = f'Of {self._total:,} pages, this text has only {read}. For the whole text, leave out "pages".'
        return document.with_notices(cut=notice).with_warnings(notice)

    def _with_embedded(self, document: Document) -> Document:
        """Adds what the pages are only a placeholder for: an XFA form's values, or a portfolio's files."""
        if self._file.is_xfa_form:
            values = [f"{caption}: {value}" for caption, value in self._info.xfa_values()]
            form = Document("\n\n".join(map(markdown.plain_text, values)))
            outcome = (
                "Its filled values follow that page, without the form's fixed text"
                if values
                else "No filled values were found in it"
            )
            document = edit.join([document, form]).with_warnings(
                f"This is an XFA form, whose page is only a placeholder. {outcome}."
            )
        if not self._file.has_attachments:
            return document
        names, unread = self._info.attachment_names(), []
        for index, name in enumerate(names):
            if part := self._info.is_portfolio() and self._attachment(
                index, name, self._source.max_chars - len(document.text)
            ):
                document = edit.join([document, part])
            else:
                unread.append(name[:100])
        return (
            document.with_warnings(f"The PDF has embedded files that were not read: {', '.join(unread)}.")
            if unread
            else document
        )

    def _attachment(self, index: int, name: str, room: int) -> Document | None:
        """Under its name as a heading. Its page markers go, since `pages` counts those of the outer file."""
        source = self._source
        if (
            not source.convert_embedded
            or room <= 0
            or time.time() >= source.deadline
            or not (body := self._info.attachment(index))
        ):
            return None
        inner = ConvertInput(body, url=name, max_chars=room, deadline=source.deadline, ocr=source.ocr)
        try:
            # A PDF is read directly, so that its own embedded files are only named.
            part = source.convert_embedded(inner) if pdf_start(body) is None else convert_pdf(inner)
        except PortsideError:
            return None
        builder, notices = DocumentBuilder(), part.notices
        builder.heading(1, name)
        markers = [(span.start, min(span.end + 2, len(part.text)), "") for span in part.spans_of("page")]
        builder.append(edit.demote_headings(edit.splice(part, markers)))
        warnings, doubts = (
            tuple(f"{name}: {each}" for each in kind) for kind in (notices.warnings, notices.uncertainty)
        )
        cut = notices.cut and f"{name}: {notices.cut}"
        return replace(
            builder.build(), notices=replace(notices, warnings=warnings, uncertainty=doubts, cut=cut, unread_pages=())
        )
