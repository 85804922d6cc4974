"""Finds the JSON, the tables and the records in responses. It parses them, so run it in a worker."""

import json
import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from operator import eq
from typing import NamedTuple

from turbohtml import Element

from portside.api.errors import TooLargeError, UnsupportedContentError
from portside.api.next_page import in_json
from portside.browser.noise import host_and_path, is_beacon_reply
from portside.convert.decoding import decode
from portside.convert.formats import convert
from portside.convert.html.dom import attr
from portside.convert.html.page import finish, prepare
from portside.convert.input import ConvertInput
from portside.convert.sniff import TEXT_FORMATS, Sniffer, extension
from portside.data.datasets import Dataset, Kind, RawDataset, assemble
from portside.data.delimited import read_delimited
from portside.data.embedded_json import Embedded, find_embedded, is_data_name
from portside.data.headers import RawTable
from portside.data.json_text import json_error, read_json
from portside.data.pagination import PageInfo, RequestKey, without_overlap
from portside.data.records.detect import RecordList, find_lists
from portside.data.records.fields import rows_of
from portside.data.tables import tables_of, to_csv
from portside.data.totals import separate
from portside.document.model import Document, Metadata
from portside.workers.memory import gc_paused

_DELIMITED_TYPE = re.compile(r"csv|separated-values|ms-excel", re.IGNORECASE)
# A page is full of empty placeholders, and of lists of functions, which JSON writes as null.
_PLACEHOLDER = re.compile(r"(?:[\[\]{},\s]|null)*")
# The converter drops a `meta`, which may hold a record's price. It keeps a `wbr`, which shows nothing either.
_MICRODATA = re.compile(rb"<meta(?=[^<>]{0,300}itemprop)")
_MAX_HEADER_ROWS = 4
_MINOR_LIST = "This list is only a part of the page. Use fetch for the rest."


class Body(NamedTuple):
    url: str
    content_type: str
    content: bytes
    request_body: str = ""


@dataclass
class Capture:
    """One page of a listing."""

    # The document as it was rendered and as it was served, whichever there are, in that order.
    documents: list[Body] = field(default_factory=list)
    # The answers to the page's own requests.
    replies: list[Body] = field(default_factory=list)
    # Names on `window`, with their values as JSON.
    state: list[tuple[str, str]] = field(default_factory=list)
    # How many rows a header says that the listing has.
    total: int = 0
    # Why the page's tables and lists lack rows.
    cut: str = ""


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


@gc_paused()
def extract_datasets(captures: Sequence[Capture], limits: Limits) -> Extraction:
    """The rows of the pages are joined."""
    extractor = _Extractor(limits)
    for capture in captures:
        extractor.add_capture(capture)
    return extractor.result()


@gc_paused()
def extract_from_document(document: Document, limits: Limits) -> Extraction:
    """For what another tool has cached."""
    extractor, (url, content_type) = _Extractor(limits, page=1), (document.metadata.url, document.metadata.content_type)
    is_table = _is_labelled_table(url, content_type)
    if not extractor.add_json(url, "network", document.text) and (
        is_table or not extractor.record_json_error("The JSON", document.text)
    ):
        extractor.add_tables(document, is_text="html" not in content_type)
    extractor.documents = [document]
    return extractor.result()


@dataclass
class _Extractor:
    limits: Limits
    # The number of the page that is being read.
    page: int = 0
    documents: list[Document] = field(default_factory=list)
    markups: list[Embedded] = field(default_factory=list)
    pieces: list[RawDataset] = field(default_factory=list)
    # Each table and each list, by the pages that have a part of it.
    tables: dict[object, dict[int, RawTable]] = field(default_factory=dict)
    lists: dict[object, dict[int, RecordList]] = field(default_factory=dict)
    # How many rows a grid says that it has, by how many it showed on the first page.
    totals: dict[int, int] = field(default_factory=dict)
    total: int = 0
    cut: str = ""
    size_errors: list[TooLargeError] = field(default_factory=list)
    json_errors: list[str] = field(default_factory=list)
    left_out: int = 0

    def add_capture(self, capture: Capture) -> None:
        self.page += 1
        self.total, self.cut = capture.total or self.total, capture.cut or self.cut
        self.documents.append(Document(""))
        markups = []
        for number, body in enumerate(capture.documents):
            # The rendered page comes first, and has the tables of the served one.
            markups += self._add_document(body, is_first=not number)
        for reply in capture.replies:
            text = decode(reply.content, reply.content_type, is_json=True)
            if is_beacon_reply(reply.url, text) or not self.add_json(reply.url, "network", text, reply.request_body):
                self.left_out += 1
                if "json" in reply.content_type:
                    self.record_json_error(f"The JSON of {host_and_path(reply.url)[1][:100]}", text)
        # Markup comes before the live state, whose large integers JavaScript has rounded.
        self._add_embedded([*(each.pieces for each in markups), [(f"window.{n}", text) for n, text in capture.state]])
        self.markups += markups

    def _add_document(self, body: Body, *, is_first: bool) -> list[Embedded]:
        kind = Sniffer(body.content, body.content_type, body.url).format
        text = decode(body.content, body.content_type, is_json=True) if kind in TEXT_FORMATS else ""
        is_table = _is_labelled_table(body.url, body.content_type)
        if self.add_json(body.url, "network", text, listing="document"):
            self.documents[-1] = Document("").with_metadata(next_url=in_json(text, body.url))
        elif not is_table and self.record_json_error("The JSON", text):
            pass
        elif kind == "html" and (not is_table or text.lstrip().startswith("<")):
            if is_first:
                self._add_page(body)
            return [find_embedded(text)]
        else:
            is_text = kind in ("text", "html")
            self.add_tables(_converted(body, self.limits, is_pdf=kind == "pdf", is_raw=is_text), is_text=is_text)
        return []

    def _add_embedded(self, groups: list[list[tuple[str, str]]]) -> None:
        broken, known = {}, Counter[str]()
        for pieces in groups:
            earlier = set(known)
            for name, text in dict.fromkeys(pieces):
                if name in earlier or not is_data_name(name) or _PLACEHOLDER.fullmatch(text):
                    continue
                if self.add_json(name, "embedded", text, listing=(name, known[name])):
                    known[name] += 1
                else:
                    broken[name] = text
        # Broken scripts are common, so report them only if there is no other data.
        for name, text in () if self.pieces or self.tables or self.lists else broken.items():
            self.record_json_error(f"The JSON of {name[:100]}", text)

    def add_json(self, name: str, kind: Kind, text: str, request_body: str = "", listing: object = None) -> bool:
        """Whether the text is JSON. Pieces of one `listing` are joined over the pages, whatever their URLs."""
        try:
            piece = read_json(name, kind, text, request_body)
        except TooLargeError as error:
            self.size_errors.append(error)
            return True
        if piece and listing:
            total = piece.info.total or (self.total if listing == "document" else 0)
            key = RequestKey((listing,), (("page", str(self.page)),), self.page, "")
            piece = piece._replace(key=key, info=piece.info._replace(total=total))
        self.pieces += [piece] if piece else []
        return bool(piece)

    def record_json_error(self, subject: str, text: str) -> bool:
        """Whether the text is broken JSON."""
        if fault := json_error(text):
            self.json_errors.append(f"{subject} {fault}.")
        return bool(fault)

    def _add_page(self, body: Body) -> None:
        try:
            page = prepare(
                ConvertInput(_MICRODATA.sub(b"<wbr", body.content), body.content_type, body.url, scope="page")
            )
            self.totals = dict(_declared_counts(page.body)) | self.totals
            first = next(iter(self.lists.get("main", {}).values()), None)
            for number, found in enumerate(
                find_lists(page.body, page.metadata.base_url, first.template if first else None)
            ):
                is_main = not number and (not first or found.template is first.template)
                self.lists.setdefault("main" if is_main else (found.template.signature, found.name), {})[self.page] = (
                    found
                )
            document = finish(page)
        except TooLargeError as error:
            self.size_errors.append(error)
            return
        self.add_tables(document, is_text=False)
        # Warnings about the page's text matter only to its tables and records.
        if not (self.tables or self.lists):
            self.documents[-1] = Document("").with_metadata(next_url=document.metadata.next_url)

    def add_tables(self, document: Document, *, is_text: bool) -> None:
        """`is_text` if the document is a file's own text, which may be CSV."""
        is_labelled = is_text and _is_labelled_table(document.metadata.url, document.metadata.content_type)
        tables = [] if is_labelled else tables_of(document)
        if is_text and not tables:
            name = host_and_path(document.metadata.url)[1]
            tables = read_delimited(name, document.text, is_labelled=is_labelled, is_cut=document.notices.truncated)
        repeats = Counter[object]()
        for table in tables:
            key: object = (tuple(table.columns), repeats[tuple(table.columns)])
            repeats[tuple(table.columns)] += 1
            if self.page > 1 and not table.columns:
                # A later page may leave out the header.
                widths = {
                    len(each[min(each)].columns): known for known, each in self.tables.items() if self.page not in each
                }
                key = widths.get(max(map(len, table.rows), default=0), key)
            self.tables.setdefault(key, {})[self.page] = table
        self.documents[-1:] = [Document("", metadata=document.metadata, notices=document.notices)]

    def result(self) -> Extraction:
        found = [*self._json(), *map(self._table, self.tables.values())]
        found += (self._records(each, number) for number, each in enumerate(self.lists.values(), 1))
        if self.size_errors and not found:
            raise self.size_errors[0]
        stored, sources, dropped = assemble(found, self.limits.max_bytes)
        first, last = self.documents[0], self.documents[-1]
        title = self.markups[0].title if self.markups else first.metadata.title
        notices = next((each.notices for each in self.documents if each.notices.truncated), first.notices)
        document = replace(
            stored,
            metadata=Metadata(title=title, next_url=last.metadata.next_url),
            notices=replace(notices, unread_pages=(), obstacle=None),
        )
        asks_for_password = bool(self.markups) and self.markups[0].asks_for_password
        dropped += len(self.size_errors)
        return Extraction(
            document, sources, self.left_out, dropped, self.json_errors, asks_for_password, bool(self.markups)
        )

    def _json(self) -> Iterator[RawDataset]:
        """The JSON behind a grid must reach the grid's count too."""
        tables = (len(table.rows) for pages in self.tables.values() for table in pages.values())
        total, drawn = max(((self._total(rows), rows) for rows in tables), default=(0, 0))
        for piece in self.pieces:
            is_behind = piece.kind == "network" and not piece.info.total and piece.info.rows >= drawn
            yield piece._replace(info=piece.info._replace(total=total)) if is_behind else piece

    def _table(self, pages: dict[int, RawTable]) -> RawDataset:
        first, parts = next(iter(pages.values())), [separate(table.rows) for table in pages.values()]
        rows = without_overlap([part.rows for part in parts], lambda row: row[0], eq) if parts[1:] else parts[0].rows
        totals = [row for part in parts for row in part.totals]
        notes = dict.fromkeys([*first.notes, *(note for part in parts for note in part.notes)])
        text, extras = to_csv(first.columns, rows, totals, list(notes))
        warnings = dict.fromkeys([*first.warnings, *(warning for part in parts for warning in part.warnings)])
        beside = sum(len(table.rows) - len(part.rows) for table, part in zip(pages.values(), parts, strict=True))
        return RawDataset(
            first.name,
            "table",
            text,
            has_array=True,
            has_rows=bool(rows),
            info=PageInfo(len(rows) + beside, self._total(len(first.rows))),
            about=first.about,
            warnings=tuple(warnings),
            missing=self._missing(max(pages)),
            extras=extras,
        )

    def _records(self, pages: dict[int, RecordList], number: int) -> RawDataset:
        first = next(iter(pages.values()))
        rows = rows_of([each.records for each in pages.values()])
        return RawDataset(
            first.name or (number == 1 and self.markups[0].title) or f"List {number}",
            "records",
            "[" + ",\n".join(json.dumps(row, ensure_ascii=False) for row in rows) + "]",
            has_array=True,
            has_rows=True,
            info=PageInfo(len(rows), self._total(len(first.records))),
            about="records",
            warnings=(_MINOR_LIST,) if number == 1 and not first.is_main else (),
            missing=self._missing(max(pages)) if number == 1 else self.cut,
            main_size=sum(each.size for each in pages.values()) if first.is_main and number == 1 else 0,
        )

    def _total(self, rows: int) -> int:
        """The count of the grid that showed so many rows, without its header."""
        totals = (total - drawn + rows for drawn, total in self.totals.items() if 0 <= drawn - rows <= _MAX_HEADER_ROWS)
        return max(totals, default=self.total if len(self.tables) == 1 and not self.markups else 0)

    def _missing(self, last_page: int) -> str:
        if last_page < self.page:
            return f"Page {last_page + 1} has none of these rows. It may be empty, or an error or a wall."
        return self.cut


def _declared_counts(body: Element) -> Iterator[tuple[int, int]]:
    """For each grid or list that says it has more rows than it shows: both numbers."""
    for grid in body.select("[aria-rowcount]"):
        rows = grid.select("tr, [role=row]")
        # A row is several elements where columns are pinned.
        drawn = len({attr(row, "aria-rowindex") or row for row in rows})
        if (total := attr(grid, "aria-rowcount")).isdecimal() and len(total) < 12 and drawn < int(total):
            yield drawn, int(total)
    for total, drawn in Counter(attr(item, "aria-setsize") for item in body.select("[aria-setsize]")).items():
        if total.isdecimal() and len(total) < 12 and drawn < int(total):
            yield drawn, int(total)


def _is_labelled_table(url: str, content_type: str) -> bool:
    return bool(_DELIMITED_TYPE.search(content_type)) or extension(url) in ("csv", "tsv", "tab")


def _converted(body: Body, limits: Limits, *, is_pdf: bool, is_raw: bool) -> Document:
    source = ConvertInput(
        body.content,
        body.content_type,
        body.url,
        format="raw" if is_raw else "markdown",
        scope="page",
        max_chars=limits.max_pdf_chars if is_pdf else limits.max_bytes,
        deadline=limits.deadline,
    )
    try:
        document = convert(source)
    except UnsupportedContentError:
        return Document("")
    if not document.notices.cut or is_pdf:
        return document
    warnings = tuple(each for each in document.notices.warnings if each != document.notices.cut)
    notice = document.notices.cut.replace("fetch.max_chars", "cache.max_chars and fetch.max_bytes")
    return document.with_notices(warnings=warnings).with_cut(notice)
