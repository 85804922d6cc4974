"""Finds the JSON and the tables in responses. It parses them, so run it in a worker."""

import math
import re
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from portside.api.errors import TooLargeError, UnsupportedContentError
from portside.api.next_page import in_json
from portside.browser.noise import host_and_path, is_receipt
from portside.convert.formats import convert
from portside.convert.input import ConvertInput
from portside.convert.sniff import TEXT_FORMATS, Sniffer, extension
from portside.data.datasets import Dataset, Kind, RawDataset, assemble, from_table, json_error, read_json
from portside.data.delimited import read_delimited
from portside.data.tables import tables_of
from portside.document.model import Document, Metadata

_DELIMITED_TYPE = re.compile(r"csv|separated-values|ms-excel", re.IGNORECASE)
# A page is full of empty placeholders, and of lists of functions, which JSON writes as null.
_PLACEHOLDER = re.compile(r"(?:[\[\]{},\s]|null)*")


class Body(NamedTuple):
    url: str
    content_type: str
    content: bytes
    request_body: str = ""


@dataclass
class Capture:
    # The document as it was rendered and as it was served, whichever there are, in that order.
    documents: list[Body] = field(default_factory=list)
    # The answers to the page's own requests.
    replies: list[Body] = field(default_factory=list)
    # Names on `window`, with their values as JSON.
    state: list[tuple[str, str]] = field(default_factory=list)


class Limits(NamedTuple):
    # For all sources together.
    max_bytes: int
    # For a PDF, which is mostly prose and slow to read.
    max_pdf_chars: int
    deadline: float = math.inf


class Extraction(NamedTuple):
    # The sources' text, with the title and the warnings of what they were read from.
    document: Document
    sources: list[Dataset]
    # How many replies were no data, and how many sources were too large or too deep to keep.
    left_out: int
    dropped: int
    # What is wrong with JSON that could not be read.
    json_errors: list[str]
    asks_for_password: bool
    is_page: bool


def extract_datasets(capture: Capture, limits: Limits) -> Extraction:
    from portside.convert.decoding import decode
    from portside.data.embedded_json import find_embedded, is_data_name

    extractor, pages = _Extractor(), []
    for body in capture.documents:
        kind = Sniffer(body.content, body.content_type, body.url).format
        text = decode(body.content, body.content_type, is_json=True) if kind in TEXT_FORMATS else ""
        is_table = _is_labelled_table(body.url, body.content_type)
        if extractor.add_json(body.url, "network", text):
            extractor.document = extractor.document.with_metadata(next_url=in_json(text, body.url))
            continue
        if not is_table and extractor.record_json_error("The JSON", text):
            continue
        if kind == "html" and (not is_table or text.lstrip().startswith("<")):
            pages.append(find_embedded(text))
            # The rendered page comes first, and has the tables of the served one.
            if len(pages) == 1:
                extractor.add_page(body, limits)
        else:
            max_chars = limits.max_pdf_chars if kind == "pdf" else limits.max_bytes
            is_text = kind in ("text", "html")
            extractor.add_tables(_converted(body, max_chars, limits, is_raw=is_text), is_text=is_text)
    for reply in capture.replies:
        text = decode(reply.content, reply.content_type, is_json=True)
        if is_receipt(reply.url, text) or not extractor.add_json(reply.url, "network", text, reply.request_body):
            extractor.left_out += 1
            if "json" in reply.content_type:
                extractor.record_json_error(f"The JSON of {host_and_path(reply.url)[1][:100]}", text)
    # Markup comes before the live state, whose large integers JavaScript has rounded.
    broken = {}
    for pieces in (*(page.pieces for page in pages), [(f"window.{name}", text) for name, text in capture.state]):
        known = {piece.name for piece in extractor.found}
        for name, text in pieces:
            is_new = name not in known and is_data_name(name) and not _PLACEHOLDER.fullmatch(text)
            if is_new and not extractor.add_json(name, "embedded", text):
                broken[name] = text
    # Broken scripts are common, so report them only if there is no other data.
    for name, text in () if extractor.found else broken.items():
        extractor.record_json_error(f"The JSON of {name[:100]}", text)
    if not pages:
        return extractor.result(limits.max_bytes)
    extractor.document = extractor.document.with_metadata(title=pages[0].title)
    return extractor.result(limits.max_bytes)._replace(asks_for_password=pages[0].asks_for_password, is_page=True)


def extract_from_document(document: Document, max_bytes: int) -> Extraction:
    """For what another tool has cached."""
    extractor = _Extractor(document)
    is_table = _is_labelled_table(document.metadata.url, document.metadata.content_type)
    if not extractor.add_json(document.metadata.url, "network", document.text) and (
        is_table or not extractor.record_json_error("The JSON", document.text)
    ):
        extractor.add_tables(document, is_text="html" not in document.metadata.content_type)
    return extractor.result(max_bytes)


@dataclass
class _Extractor:
    document: Document = field(default_factory=lambda: Document(""))
    found: list[RawDataset] = field(default_factory=list)
    size_errors: list[TooLargeError] = field(default_factory=list)
    json_errors: list[str] = field(default_factory=list)
    left_out: int = 0

    def add_json(self, name: str, kind: Kind, text: str, request_body: str = "") -> bool:
        """Whether the text is JSON."""
        try:
            piece = read_json(name, kind, text, request_body)
        except TooLargeError as error:
            self.size_errors.append(error)
            return True
        self.found += [piece] if piece else []
        return bool(piece)

    def record_json_error(self, subject: str, text: str) -> bool:
        """Whether the text is broken JSON."""
        if fault := json_error(text):
            self.json_errors.append(f"{subject} {fault}.")
        return bool(fault)

    def add_page(self, body: Body, limits: Limits) -> None:
        try:
            page = _converted(body, limits.max_bytes, limits)
        except TooLargeError as error:
            self.size_errors.append(error)
            return
        self.add_tables(page, is_text=False)
        # Warnings about the page's text matter only to its tables.
        if not self.found:
            self.document = Document("").with_metadata(next_url=page.metadata.next_url)

    def add_tables(self, document: Document, *, is_text: bool) -> None:
        """`is_text` if the document is a file's own text, which may be CSV."""
        is_labelled = is_text and _is_labelled_table(document.metadata.url, document.metadata.content_type)
        tables = [] if is_labelled else tables_of(document)
        if is_text and not tables:
            name = host_and_path(document.metadata.url)[1]
            table = read_delimited(name, document.text, is_labelled=is_labelled, is_cut=document.notices.truncated)
            tables = [table] if table else []
        self.found += [from_table(table) for table in tables if any(map(any, table.rows))]
        self.document = document

    def result(self, max_bytes: int) -> Extraction:
        if self.size_errors and not self.found:
            raise self.size_errors[0]
        stored, sources, dropped = assemble(self.found, max_bytes)
        metadata = Metadata(title=self.document.metadata.title, next_url=self.document.metadata.next_url)
        notices = replace(self.document.notices, unread_pages=(), obstacle=None)
        document = replace(stored, metadata=metadata, notices=notices)
        return Extraction(
            document, sources, self.left_out, dropped + len(self.size_errors), self.json_errors, False, False
        )


def _is_labelled_table(url: str, content_type: str) -> bool:
    return bool(_DELIMITED_TYPE.search(content_type)) or extension(url) in ("csv", "tsv", "tab")


def _converted(body: Body, max_chars: int, limits: Limits, *, is_raw: bool = False) -> Document:
    source = ConvertInput(
        body.content,
        body.content_type,
        body.url,
        format="raw" if is_raw else "markdown",
        scope="page",
        max_chars=max_chars,
        deadline=limits.deadline,
    )
    try:
        document = convert(source)
    except UnsupportedContentError:
        return Document("")
    if not document.notices.cut or max_chars == limits.max_pdf_chars:
        return document
    warnings = tuple(each for each in document.notices.warnings if each != document.notices.cut)
    notice = document.notices.cut.replace("fetch.max_chars", "cache.max_chars and fetch.max_bytes")
    return document.with_notices(warnings=warnings).with_cut(notice)
