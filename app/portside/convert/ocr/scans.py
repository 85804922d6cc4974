"""Replaces a document's scanned pages by their recognised text, until the deadline."""

import re
import subprocess
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import replace

from PIL import Image

from portside.api.errors import NotConfiguredError, PortsideError, UnreadableDocumentError
from portside.convert import errors
from portside.convert.images.frames import Frames
from portside.convert.input import ConvertInput
from portside.convert.ocr.layout import to_pdf_page
from portside.convert.ocr.recogniser import Recogniser
from portside.convert.page_ranges import format_ranges, pages_are
from portside.convert.pdf.analysis import analyse
from portside.convert.pdf.page import VIEW_HINT, Problem, warnings_for
from portside.convert.pdf.writer import Writer
from portside.document import edit
from portside.document.builder import DocumentBuilder
from portside.document.model import Document

_WORD = re.compile(r"\w+")


class ScanReader:
    """`problems` holds those of each page that lacks usable text. A recognised page's are replaced."""

    def __init__(
        self, document: Document, source: ConvertInput, problems: Mapping[int, list[Problem]], total: int
    ) -> None:
        self._document, self._source, self._total = document, source, total
        self._pages = edit.pages(document)
        self._problems = {number: own for number, own in problems.items() if number in self._pages}
        self._writer = Writer()
        self._recognised: list[int] = []
        self._uncertain: list[int] = []
        self._languages: dict[str, None] = {}
        # The pages that each warning is about.
        self._notices: dict[str, list[int]] = defaultdict(list)

    def read(self, render: Callable[[int], Image.Image]) -> Document:
        try:
            recogniser = Recogniser(self._source.ocr)
        except NotConfiguredError as error:
            notice = f"scanned or only a picture, with no usable text. {error}"
            return self._document.with_warnings(f"{pages_are(list(self._problems))} {notice}")
        recogniser.tesseract.deadline = self._source.deadline
        asked, unread, is_late = self._source.pages, [], False
        for number in self._problems:
            if is_late or (asked and not any(number in each for each in asked)):
                unread.append(number)
                continue
            try:
                self._read_page(number, recogniser, render(number))
            except subprocess.TimeoutExpired:
                unread, is_late = [*unread, number], True
            except subprocess.CalledProcessError:
                self._notices["scanned, and Tesseract failed there. To check it, run: portside doctor"].append(number)
            except PortsideError as error:
                if self._total == 1:
                    raise
                self._notices[f"scanned and could not be read. {error}"].append(number)
        document = self._with_notices(self._assembled(unread, is_late=is_late))
        missing = (
            f"Tesseract lacks {', '.join(recogniser.missing)}, named in ocr.languages. Install that language's data."
        )
        return document.with_warnings(missing) if recogniser.missing else document

    def _read_page(self, number: int, recogniser: Recogniser, picture: Image.Image) -> None:
        result = recogniser.read(picture)
        page, problems, own = to_pdf_page(result, number), self._problems[number], _body(self._pages[number])
        words = {word for run in page.runs for word in _WORD.findall(run.text)}
        if "garbled" in problems and result.is_bad:
            return
        self._uncertain += [number] * (result.is_bad and bool(result.words))
        if "scanned" in problems and words <= set(_WORD.findall(own)):
            self._notices[f"scanned or only a picture, and no text was recognised there. {VIEW_HINT}."].append(number)
            return
        # A stamp that is real text stays, if it was not recognised with the rest.
        stamps = [line for line in own.splitlines() if "scanned" in problems and not words >= set(_WORD.findall(line))]
        builder = DocumentBuilder()
        builder.page(number)
        builder.append(self._writer.write(analyse(page)))
        builder.add("\n\n".join(stamps))
        self._pages[number] = builder.build()
        problems[:] = page.problems
        self._recognised.append(number)
        self._languages |= dict.fromkeys(result.languages)

    def _assembled(self, unread: list[int], *, is_late: bool) -> Document:
        """The document with its new text. An unread page has no marker, unless it has text or a range starts there."""
        left_out = set(unread) - {each.start for each in self._source.pages}
        new = edit.join([page for number, page in self._pages.items() if number not in left_out or _body(page)])
        document = replace(self._document, text=new.text, spans=new.spans, tables=new.tables)
        document = document.with_notices(unread_pages=tuple(unread))
        if not unread:
            return document
        lacking, first = f"lacks the scanned page{'s' * (len(unread) > 1)} {format_ranges(unread)}", unread[0]
        if is_late:
            is_tail = first > 1 and len(unread) == self._total - first + 1
            place = f"after page {first - 1:,} of {self._total:,}" if is_tail else f"and {lacking}"
            notice = f"The text was truncated {place}, when the time ran out. To get more, raise the timeout"
            notice += ', or ask for what is missing with "pages".' if self._total > 1 else "."
        else:
            notice = f'The text {lacking}. To read more, ask with "pages".'
        warnings = tuple(each for each in document.notices.warnings if each != document.notices.cut)
        document = document.with_notices(is_incomplete=document.notices.is_incomplete or is_late, warnings=warnings)
        return document.with_cut(f"{document.notices.cut} {notice}".strip())

    def _with_notices(self, document: Document) -> Document:
        uncertainty = {
            f"scanned or without usable text. Text recognition (OCR, {', '.join(self._languages)}) was used, which can "
            "mistake letters and digits.": self._recognised,
            "recognised badly, in whole or in part. It may be a poor print or a photograph, or its language is not "
            f"installed or not in ocr.languages. {VIEW_HINT}.": self._uncertain,
        }
        return document.with_notices(uncertainty=_sentences(uncertainty)).with_warnings(*_sentences(self._notices))


def _body(page: Document) -> str:
    """The text after the page's marker."""
    return page.text[page.spans[0].end :].strip()


def _sentences(notices: Mapping[str, list[int]]) -> tuple[str, ...]:
    return tuple(f"{pages_are(numbers)} {notice}" for notice, numbers in notices.items() if numbers)


def convert_image(source: ConvertInput) -> Document:
    try:
        frames = Frames(source.body)
    except UnreadableDocumentError:
        raise errors.unreadable(source) from None
    problems: dict[int, list[Problem]] = {number: ["scanned"] for number in range(1, frames.count + 1)}
    blank = DocumentBuilder()
    for number in problems:
        blank.page(number)
    document = ScanReader(blank.build(), source, problems, frames.count).read(frames.render)
    if frames.count == 1:
        # Only a TIFF file has pages.
        document = edit.cut(document, blank.length + len("\n\n"), len(document.text))
    return document.with_warnings(*warnings_for(problems))
