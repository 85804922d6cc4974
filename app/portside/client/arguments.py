"""Each tool's keyword arguments, for type checkers and editors. A test keeps them equal to the tools' own."""

from typing import Any, Literal, TypedDict


class Options(TypedDict, total=False):
    # The host's override of the settings, for this call.
    settings: dict[str, Any]


class NetworkOptions(Options, total=False):
    timeout_ms: int


class PageOptions(NetworkOptions, total=False):
    cache_id: str | None
    format: Literal["markdown", "raw"]
    scope: Literal["main", "page"]
    wait_for: str
    headers: dict[str, str]
    fresh: bool
    query: str
    outline: bool
    section: str
    pages: str
    offset: int
    limit: int


class FetchOptions(PageOptions, total=False):
    backend: Literal["auto", "direct", "browser", "crawl4ai", "crw"]


class HttpOptions(NetworkOptions, total=False):
    cache_id: str | None
    method: str
    headers: dict[str, str]
    body: str | dict[str, Any] | list[Any]
    content_type: str
    follow_redirects: bool
    json_schema: dict[str, Any]
    offset: int
    limit: int


class QueryOptions(NetworkOptions, total=False):
    count: int
    site: str
    freshness: Literal["day", "week", "month", "year"]
    language: str
    merge: bool
    read: int


class SearchOptions(QueryOptions, total=False):
    engine: str
    limit: int


class CrwOptions(PageOptions, QueryOptions, total=False):
    pass


class DataOptions(NetworkOptions, total=False):
    cache_id: str | None
    api: str
    fields: list[str]
    max_items: int
    offset: int
    wait_for: str


class SitemapOptions(Options, total=False):
    domain: str
    category: str
    min_priority: int
    limit: int
    digest: bool


class DownloadOptions(NetworkOptions, total=False):
    dest: Literal["tmp", "workspace"]
    filename: str


class ConfigOptions(Options, total=False):
    patch: dict[str, Any]
