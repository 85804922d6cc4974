"""The JSON and the tables of a URL as named datasets. They are stored as one text, like any other document."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from json import JSONDecodeError
from typing import Any, Literal, NamedTuple, Self

from pydantic import BaseModel, ValidationError

from portside.api.errors import NotFoundError, TooLargeError
from portside.api.lenient import well_formed
from portside.browser.noise import host_and_path
from portside.data.pagination import RequestKey, are_pages, request_key
from portside.data.tables import RawTable, from_csv, to_csv, total_note
from portside.data.values import DECODER, cut, joined, levels, too_deep
from portside.document.model import Document, Span

MAX_SOURCES = 200
MAX_PATH_CHARS = 300
# A listing in JSON is likelier to be a page's menu than its data if a table is this many times larger.
TABLE_OUTWEIGHS_JSON = 4

Kind = Literal["network", "embedded", "table"]

# A JSONP call, or what some servers put in front to keep JSON from running as a script.
WRAPPER = re.compile(
    r"[\s\ufeff]*+(?:\)\]\}',?|while ?\(1\);|for ?\(;;\);"
    r"|(?P<call>(?:/\*.{0,200}?\*/\s*+)?(?:try\s*+\{\s*+)?(?:if\s*+\([^()]{0,200}\)\s*+\{?\s*+|[^(){};]{0,200}&&\s*+)?"
    r"[\w$.\[\]'\"]{1,200}\s*+\())?\s*+(?=[\[{])"
)
_JSON_START = re.compile(r"""\{\s*(?:["'}]|\w+\s*:|$)|\[\s*(?:[\[{"\]]|-?[\d.]+\s*,|$)""")
_LAST_WORD = re.compile(r"[\w.+\\-]*\s*")


class RawDataset(NamedTuple):
    """One piece of JSON, or one table. `name` is a URL, or what the piece or the table is called."""

    name: str
    kind: Kind
    text: str
    has_array: bool
    # Whether an array holds objects or arrays, as a listing does.
    has_rows: bool
    request_body: str = ""
    # Of a table, as in `RawTable`.
    about: str = ""
    notes: tuple[str, ...] = ()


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
    # Warnings that every reply about it repeats.
    notes: tuple[str, ...] = ()

    def pages(self, text: str) -> list[str]:
        return [text[start:end] for start, end in self.spans]


class Catalogue(BaseModel):
    """The datasets of a stored text. It is stored with the text, so that any service can read by id."""

    sources: list[Dataset]
    left_out: int
    # The source that a call without `api` reads.
    default: Dataset

    @classmethod
    def of(cls, state: str) -> Self | None:
        """None for a text that another tool stored."""
        with suppress(ValidationError):
            return cls.model_validate_json(state)
        return None


def read_json(name: str, kind: Kind, text: str, request_body: str = "") -> RawDataset | None:
    """The object or array that the text is, bare, wrapped or one to a line."""
    if not (wrapper := WRAPPER.match(text)):
        return None
    try:
        found, at = _values(text, wrapper.end())
    except ValueError:
        return None
    values, pieces = [value for value, _ in found], [piece for _, piece in found]
    if at < len(text) and not (wrapper["call"] and text[at] in ")," and len(text) - at < 100):
        return None
    value, text = (values[0], pieces[0]) if len(values) == 1 else (values, "[" + ",".join(pieces) + "]")
    arrays = [node for level in levels(value) for node in level if isinstance(node, list) and node]
    has_rows = any(isinstance(array[0], dict | list) for array in arrays)
    return RawDataset(name, kind, well_formed(text), bool(arrays), has_rows, request_body)


def json_error(text: str) -> str | None:
    """What is wrong with a text that begins as JSON, and where."""
    if not (wrapper := WRAPPER.match(text)) or not _JSON_START.match(text, wrapper.end()):
        return None
    try:
        _, at = _values(text, wrapper.end())
        if at < len(text) and not wrapper["call"]:
            raise JSONDecodeError("Other text follows the JSON", text, at)
    except JSONDecodeError as error:
        place = f"line {error.lineno:,}, column {error.colno:,}"
        if error.msg.startswith("Unterminated") or _LAST_WORD.fullmatch(text, error.pos):
            return f"is cut off: it ends after {len(text):,} characters, in the value at {place}"
        near = " ".join(text[max(error.pos - 20, 0) : error.pos + 20].split())
        return well_formed(f"is malformed at {place} ({error.msg.removesuffix(' at')}), near: {near}")
    return None


def _values(text: str, at: int) -> tuple[list[tuple[Any, str]], int]:
    """The objects and arrays that follow one another from there, each with its text, and where they end."""
    values = []
    try:
        while text.startswith(("{", "["), at):
            value, end = DECODER.raw_decode(text, at)
            values.append((value, text[at:end]))
            at = end
            while at < len(text) and text[at].isspace():
                at += 1
    except RecursionError:
        raise too_deep() from None
    return values, at


def from_table(table: RawTable) -> RawDataset:
    text, count = to_csv(table.rows)
    return RawDataset(
        table.name, "table", text, True, count > 0, about=table.about, notes=(*table.notes, *total_note(table.rows))
    )


def parse_pages(pages: Sequence[str]) -> Any:
    # A table's header is always quoted, and JSON never begins with a quote.
    if pages[0].startswith('"'):
        return from_csv(pages[0])
    return joined([DECODER.decode(page) for page in pages])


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
    """JSON comes first, unless there is a table and no JSON that is likely to hold the same data."""
    listings = sorted(listings, key=lambda listing: (listing[1].has_array, listing[1].size), reverse=True)
    tables = [listing for listing in listings if listing[1].kind == "table"]
    others = [listing for listing in listings if listing[1].kind != "table"]
    tables.sort(key=lambda listing: (not listing[1].has_rows, listing[1].path.endswith("(hidden)")))
    if not tables or not tables[0][1].has_rows:
        return others + tables
    # JSON-LD's lists are for search engines: breadcrumbs, authors and the like.
    preferred = [
        (pages, source)
        for pages, source in others
        if source.has_rows and source.path != "ld+json" and source.size * TABLE_OUTWEIGHS_JSON >= tables[0][1].size
    ]
    return preferred + tables + [listing for listing in others if listing not in preferred]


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
        if piece.kind != "network":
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
    first = pages[0]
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
        notes=first.notes,
    )
