"""What the tools answer. Fields are snake_case here and camelCase on the wire, where a None is left out."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel
from typing_extensions import TypedDict


class Wire(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True, defer_build=True)

    def to_wire(self) -> dict[str, Any]:
        return self.model_dump(by_alias=True, exclude_none=True)


class Attempt(Wire):
    engine: str
    error: str | None = None


class Failure(Wire):
    code: str
    message: str


class Entry(Wire):
    kind: str
    engine: str = ""
    status: Literal["ok", "degraded", "unavailable"] = "ok"
    summary: str = ""
    error: Failure | None = None
    attempts: list[Attempt] = []
    warnings: list[str] = []
    uncertainty: list[str] = []
    # How to read on. It is the last warning on the wire, and separate here because each edge rewords it.
    hint: str | None = Field(default=None, exclude=True)

    def to_wire(self) -> dict[str, Any]:
        wire = super().to_wire()
        if self.hint:
            wire["warnings"].append(self.hint)
        return wire


class CacheSlice(Wire):
    offset: int
    limit: int
    total: int
    start: int
    end: int
    more: bool


class CacheStats(TypedDict):
    size: int
    totalChars: int
    hits: int


class ResponseEntry(Entry):
    """An entry about one URL's response."""

    url: str | None = None
    final_url: str = ""
    status_code: int = 0
    content_type: str = ""


class TextEntry(ResponseEntry):
    """An entry whose text can be paged."""

    truncated: bool = False
    cache_id: str | None = None
    content_length: int | None = None
    cache_slice: CacheSlice | None = None
    next_url: str | None = None


class PageLink(Wire):
    text: str
    url: str


class Passage(Wire):
    text: str
    offset: int
    end: int
    headings: list[str]
    page: int | None = None


class OutlineItem(Wire):
    level: int
    title: str
    offset: int
    end: int
    page: int | None = None


class Image(Wire):
    mime_type: str
    # In base64.
    data: str
    width: int
    height: int
    page: int | None = None


class FetchEntry(TextEntry):
    kind: Literal["fetch"] = "fetch"
    title: str | None = None
    author: str | None = None
    published: str | None = None
    cached: bool = False
    # For a reply that was reused: the seconds since it was downloaded, or since the site confirmed it.
    age_s: int | None = None
    content: str = ""
    links: list[PageLink] = []
    passages: list[Passage] | None = None
    outline: list[OutlineItem] | None = None
    matches: int | None = None
    omitted_chars: int | None = None
    images: list[Image] | None = None


class Header(Wire):
    name: str
    value: str


class HttpEntry(TextEntry):
    kind: Literal["http"] = "http"
    method: str | None = None
    status_text: str = ""
    headers: list[Header] = []
    body: str = ""


class SearchItem(Wire):
    url: str
    title: str | None = None
    snippet: str | None = None
    published: str | None = None
    engine: str


class SearchSource(Wire):
    url: str
    title: str | None = None
    cache_id: str | None = None
    age_s: int | None = None
    passages: list[Passage] = []
    error: str | None = None


class SearchEntry(Entry):
    kind: Literal["search"] = "search"
    items: list[SearchItem] = []
    content: str | None = None
    truncated: bool | None = None
    sources: list[SearchSource] | None = None


class CrawledPage(Wire):
    url: str
    title: str | None = None
    error: str | None = None


class CrawlEntry(Entry):
    kind: Literal["crawl"] = "crawl"
    url: str | None = None
    content: str = ""
    sources: list[SearchSource] = []
    pages: list[CrawledPage] = []
    cache_id: str | None = None
    truncated: bool = False
    stopped: Literal["answered", "max_pages", "deadline", "exhausted"] | None = None


class LibrarySource(SearchSource):
    name: str
    # When the site last gave or confirmed the page, in ISO 8601, and how many seconds ago that is.
    fetched_at: str
    age_s: int


class Manual(Wire):
    """What the library keeps under one name."""

    name: str
    url: str
    pages: int
    bytes: int
    # When the latest add ended, or else began, in ISO 8601.
    updated_at: str
    added_by: Literal["person", "model"]
    # `partial`: the latest add was stopped, or could not read some pages whole.
    state: Literal["complete", "adding", "partial"]
    # While it is being added: the pages that are read, and those that are known in all.
    done: int | None = None
    total: int | None = None
    problem: str | None = None


class LibraryChanges(Wire):
    new: list[str] = []
    changed: list[str] = []
    gone: list[str] = []
    unchanged: int = 0


class LibraryEntry(Entry):
    kind: Literal["library"] = "library"
    content: str = ""
    sources: list[LibrarySource] = []
    manuals: list[Manual] = []
    changes: LibraryChanges | None = None


class StepResult(Wire):
    ok: bool
    error: str | None = None


class DownloadedFile(Wire):
    name: str
    cache_id: str | None = None


class BrowseEntry(Entry):
    kind: Literal["browse"] = "browse"
    session: str | None = None
    final_url: str = ""
    title: str | None = None
    content: str = ""
    steps: list[StepResult] = []
    files: list[DownloadedFile] | None = None
    images: list[Image] | None = None


class Endpoint(Wire):
    path: str
    source: Literal["network", "embedded", "table", "records"]
    bytes: int
    has_array: bool


class Table(Wire):
    columns: list[str]
    rows: list[list[Any]]
    total: int
    # Totals and notes, which are not among the rows.
    notes: list[str] | None = None


class DataEntry(ResponseEntry):
    kind: Literal["data"] = "data"
    title: str | None = None
    cached: bool = False
    # For a reply that was reused: the seconds since it was downloaded, or since the site confirmed it.
    age_s: int | None = None
    content: str = ""
    cache_id: str | None = None
    endpoints: list[Endpoint] = []
    selected: str | None = None
    structure: str | None = None
    tables: list[Table] | None = None
    # How many pages of the list were read.
    pages: int = 1
    truncated: bool = False
    next_url: str | None = None

    def to_wire(self) -> dict[str, Any]:
        """The exact next call names the page's keys, so it is an ordinary warning. The hint only repeats it."""
        return Wire.to_wire(self)


class Portal(Wire):
    domain: str
    description: str
    category: str
    priority: int
    has_search_url: bool
    language: str | None = None
    region: str | None = None
    tags: list[str] | None = None


class PortalSearch(Wire):
    domain: str
    query: str
    url: str


class SitemapEntry(Entry):
    kind: Literal["sitemap"] = "sitemap"
    entries: list[Portal] = []
    resolved: list[PortalSearch] = []
    digest: str | None = None


class DownloadEntry(ResponseEntry):
    kind: Literal["download"] = "download"
    status_text: str = ""
    path: str = ""
    filename: str = ""
    dest: str = ""
    bytes: int = 0


class ConfigEntry(Entry):
    kind: Literal["config"] = "config"
    config: dict[str, Any] = {}
    persisted: bool | None = None


class Check(Wire):
    name: str
    ok: bool
    detail: str


class DoctorEntry(Entry):
    kind: Literal["doctor"] = "doctor"
    checks: list[Check] = []


def _types_by_kind(base: type[Entry]) -> dict[str, type[Entry]]:
    kind = base.model_fields["kind"]
    own = {} if kind.is_required() else {kind.default: base}
    return own | {name: found for child in base.__subclasses__() for name, found in _types_by_kind(child).items()}


ENTRY_TYPES = _types_by_kind(Entry)
