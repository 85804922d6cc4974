"""A URL's JSON, tables and records as named datasets. They are stored as one text, like any other document."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple, Self

from pydantic import BaseModel, ValidationError

from portside.api.errors import NotFoundError, TooLargeError
from portside.api.lenient import well_formed
from portside.browser.noise import host_and_path
from portside.data.pagination import PageInfo, RequestKey, are_pages, joined, request_key
from portside.data.tables import TableExtras, from_csv
from portside.data.values import DECODER, cut
from portside.document.model import Document, Span

MAX_SOURCES = 200
MAX_PATH_CHARS = 300
# A listing in JSON is likelier to be a page's menu than its data if a table is this many times larger.
TABLE_OUTWEIGHS_JSON = 4
TABLE_OUTWEIGHS_RECORDS = 1.5

_NO_EXTRAS = TableExtras()

Kind = Literal["network", "embedded", "table", "records"]


class RawDataset(NamedTuple):
    """One piece of JSON, one table or one list of records. `name` is a URL, or what it is called."""

    name: str
    kind: Kind
    text: str
    has_array: bool
    # Whether an array holds objects or arrays, as a listing does.
    has_rows: bool
    request_body: str = ""
    info: PageInfo = PageInfo()
    # Which listing it is a page of, and which page, where its URL does not tell.
    key: RequestKey | None = None
    # Other words by which `api` finds it.
    about: str = ""
    warnings: tuple[str, ...] = ()
    missing: str = ""
    extras: TableExtras = _NO_EXTRAS
    # Of the list that a page mainly is: how many characters it shows.
    main_size: int = 0


class Stored(NamedTuple):
    """A dataset's content, for a worker to parse."""

    pages: Sequence[str]
    extras: TableExtras = _NO_EXTRAS


@dataclass(frozen=True)
class Dataset:
    path: str
    kind: Kind
    size: int
    has_array: bool
    has_rows: bool
    # Where each of its pages lies in the text.
    spans: tuple[tuple[int, int], ...]
    # Its host and parameters, by which `api` can find it too.
    host: str = ""
    parameters: str = ""
    # Every reply about it repeats these.
    warnings: tuple[str, ...] = ()
    # Why it is known to lack rows. Every reply about it is truncated.
    missing: str = ""
    # Whether its last page says that another follows.
    has_more: bool = False
    extras: TableExtras = _NO_EXTRAS

    def stored(self, text: str) -> Stored:
        return Stored([text[start:end] for start, end in self.spans], self.extras)


class Catalogue(BaseModel):
    """The datasets of a stored text. It is stored with the text, so that any service can read by id."""

    sources: list[Dataset]
    left_out: int
    # The source that a call without `api` reads.
    default: Dataset
    # How many pages were read, and whether there are more.
    pages: int = 1
    has_more: bool = False

    @classmethod
    def of(cls, state: str) -> Self | None:
        """None for a text that another tool stored."""
        with suppress(ValidationError):
            return cls.model_validate_json(state)
        return None


def parse_stored(stored: Stored) -> Any:
    # A table's header is always quoted, and JSON never begins with a quote.
    if stored.pages[0].startswith('"'):
        return from_csv(stored.pages[0], stored.extras)
    return joined([DECODER.decode(page) for page in stored.pages])


def assemble(pieces: Iterable[RawDataset], max_bytes: int) -> tuple[Document, list[Dataset], int]:
    """The text, its sources with the best first, and how many were left out because they did not fit."""
    listings = _ranked([(pages, _source(pages)) for pages in _listings(pieces)])
    parts: list[str] = []
    sources: list[Dataset] = []
    headings: list[Span] = []
    names: Counter[str] = Counter()
    length, room = 0, max_bytes
    for pages, source in listings:
        if source.size > room or len(sources) >= MAX_SOURCES:
            continue
        room -= source.size
        names[source.path] += 1
        path = f"{source.path}#{names[source.path]}" if names[source.path] > 1 else source.path
        headings.append(Span("heading", length, length + len(f"## {path}"), 2, title=path))
        spans = []
        for at, page in enumerate(pages):
            before = "" if at else f"## {path}\n\n"
            spans.append((length + len(before), length + len(before) + len(page.text)))
            parts.append(f"{before}{page.text}\n\n")
            length += len(parts[-1])
        sources.append(replace(source, path=path, spans=tuple(spans)))
    if listings and not sources:
        advice = "To read it, raise cache.max_chars and fetch.max_bytes."
        raise TooLargeError(f"The data is larger than {max_bytes:,} bytes. {advice}")
    return Document("".join(parts), tuple(headings)), sources, len(listings) - len(sources)


def _ranked(listings: list[tuple[list[RawDataset], Dataset]]) -> list[tuple[list[RawDataset], Dataset]]:
    """The list that a page mainly is comes first. Then JSON, unless it is unlikely to hold a table's data."""
    tables = [source for _, source in listings if source.kind == "table" and source.has_rows]
    table_size = max((source.size for source in tables), default=0)

    def rank(listing: tuple[list[RawDataset], Dataset]) -> tuple[int, bool, int]:
        (first, *_), source = listing
        # JSON-LD's lists are for search engines: breadcrumbs, authors and the like.
        is_listing = source.has_rows and source.path != "ld+json"
        if source.kind == "records":
            # They come in their own order.
            return 0 if first.main_size * TABLE_OUTWEIGHS_RECORDS > table_size else 3, False, 0
        if source.kind == "table":
            return 2 if source.has_rows else 5, source.path.endswith("(hidden)"), -source.size
        is_preferred = is_listing and source.size * TABLE_OUTWEIGHS_JSON >= table_size
        is_first = is_preferred or not (tables or any(other.kind == "records" for _, other in listings))
        return 1 if is_first else 4, not source.has_array, -source.size

    return sorted(listings, key=rank)


def choose(sources: Sequence[Dataset], api: str) -> Dataset:
    """The source with that very path, else the best one with it in its path, else in its URL or parameters."""
    wanted = api.strip().removeprefix("…").lower()
    path, _, query = re.sub(r"^\w+://[^/]*", "", wanted).partition("?")
    tests = (
        lambda source: source.path.lower() == wanted,
        lambda source: wanted in source.path.lower(),
        lambda source: wanted in f"{source.host}{source.path}?{source.parameters}".lower(),
        lambda source: path and path in source.path.lower() and source.parameters.lower() in query,
        lambda source: path and path in source.path.lower(),
    )
    for test in tests:
        if source := next(filter(test, sources), None):
            return source
    paths = ", ".join(cut(source.path, 80) for source in sources[:30])
    raise NotFoundError(f'api: no source has "{well_formed(api)}" in its path. Give a part of one of these: {paths}.')


def _listings(pieces: Iterable[RawDataset]) -> list[list[RawDataset]]:
    """Each listing's pages, in order. Of a page that was asked for again, the last answer counts."""
    groups: dict[object, dict[object, tuple[RequestKey, RawDataset]]] = {}
    for piece in pieces:
        if piece.key:
            key = piece.key
        elif piece.kind != "network":
            key = RequestKey((piece.name, piece.text), (), None, "")
        else:
            key = request_key(piece.name, piece.request_body)
        calls = groups.setdefault(key.listing, {})
        if key.place not in calls or piece.has_array or not calls[key.place][1].has_array:
            calls[key.place] = (key, piece)
    listings = []
    for calls in groups.values():
        ordered = sorted(calls.values(), key=lambda call: call[0].number or 0)
        # A first page is often asked for both with and without its number.
        pages = list({page.text: page for _, page in ordered}.values())
        joins = any(page.has_array for page in pages) and are_pages([key for key, _ in ordered])
        listings += [pages] if joins else [[page] for page in pages]
    return listings


def _source(pages: list[RawDataset]) -> Dataset:
    first, last = pages[0], pages[-1]
    rows, total = sum(page.info.rows for page in pages), max(first.info.total, last.info.total)
    shortfall = (
        f"The source says that it has {total:,} rows, and only {rows:,} of them were read." if rows < total else ""
    )
    host, path = host_and_path(first.name) if first.kind == "network" else ("", " ".join(first.name.split()))
    parameters = request_key(first.name, first.request_body).parameters if first.kind == "network" else first.about
    return Dataset(
        path=well_formed(path[:MAX_PATH_CHARS]),
        kind=first.kind,
        size=sum(len(page.text.encode()) for page in pages),
        has_array=any(page.has_array for page in pages),
        has_rows=any(page.has_rows for page in pages),
        spans=(),
        host=host,
        parameters=well_formed(" ".join(parameters[:MAX_PATH_CHARS].split())),
        warnings=first.warnings,
        missing=" ".join(filter(None, (shortfall, first.missing))),
        has_more=last.info.has_more,
        extras=first.extras,
    )
