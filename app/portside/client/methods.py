"""A method for each tool, for both clients. Written by scripts/generate.py: do not edit."""

from collections.abc import Mapping
from typing import Any, Literal, TypedDict, Unpack, cast

from portside.api import entries

SAFE_TO_REPEAT = ("fetch", "search", "crawl", "crawl4ai", "crw", "fetch_data", "sitemap", "doctor")


class Options(TypedDict, total=False):
    # The host's override of the settings, for this call.
    settings: dict[str, Any]


class DoctorOptions(Options, total=False):
    pass


class ConfigOptions(DoctorOptions, total=False):
    patch: dict[str, Any] | None


class DownloadOptions(DoctorOptions, total=False):
    timeout_ms: int | None
    dest: Literal["tmp", "workspace"]
    filename: str | None


class SitemapOptions(DoctorOptions, total=False):
    domain: str
    category: str
    min_priority: int
    limit: int
    digest: bool


class LibraryOptions(DoctorOptions, total=False):
    timeout_ms: int | None
    terms: str | None
    limit: int | None
    name: str | None
    add: str | None
    include: list[str] | None
    exclude: list[str] | None
    remove: str | None


class BrowseOptions(DoctorOptions, total=False):
    timeout_ms: int | None
    session: str | None
    steps: list[dict[str, Any]]
    query: str | None
    offset: int | None
    limit: int | None
    screenshot: bool
    logs: bool


class HttpRequestOptions(DoctorOptions, total=False):
    timeout_ms: int | None
    cache_id: str | None
    method: str | None
    headers: dict[str, str]
    body: str | dict[str, Any] | list[Any] | None
    content_type: str | None
    follow_redirects: bool
    json_schema: dict[str, Any] | None
    offset: int | None
    limit: int | None


class SearchOptions(DoctorOptions, total=False):
    timeout_ms: int | None
    count: int | None
    engine: (
        Literal[
            "arxiv",
            "baidu",
            "bing",
            "bocha",
            "brave",
            "crw",
            "duckduckgo",
            "exa",
            "github",
            "hackernews",
            "searxng",
            "serper",
            "stackexchange",
            "tavily",
            "wikipedia",
        ]
        | None
    )
    site: str | None
    freshness: Literal["day", "week", "month", "year"] | None
    language: str | None
    merge: bool
    read: int
    terms: str | None
    limit: int | None


class CrawlOptions(DoctorOptions, total=False):
    timeout_ms: int | None
    cache_id: str | None
    query: str | None
    terms: str | None
    limit: int | None
    max_pages: int | None
    include: list[str] | None
    exclude: list[str] | None
    follow: Literal["links", "next"] | None
    map: bool
    backend: Literal["auto", "browser", "crawl4ai", "crw", "direct"] | None
    session: str | None


class FetchDataOptions(DoctorOptions, total=False):
    timeout_ms: int | None
    cache_id: str | None
    session: str | None
    api: str | None
    fields: list[str]
    where: list[str]
    sort: str | None
    max_items: int
    offset: int
    max_pages: int
    wait_for: str | None
    fresh: bool


class Crawl4AiOptions(DoctorOptions, total=False):
    timeout_ms: int | None
    cache_id: str | None
    query: str | None
    terms: str | None
    find: str | None
    outline: bool
    section: str | None
    pages: str | None
    offset: int | None
    limit: int | None
    format: Literal["markdown", "raw", "image"]
    links: bool
    scope: Literal["main", "page"]
    wait_for: str | None
    headers: dict[str, str]
    fresh: bool


class FetchOptions(Crawl4AiOptions, total=False):
    session: str | None
    backend: Literal["auto", "browser", "crawl4ai", "crw", "direct"] | None
    archived: bool
    compare: str | None


class CrwOptions(Crawl4AiOptions, total=False):
    count: int | None
    site: str | None
    freshness: Literal["day", "week", "month", "year"] | None
    language: str | None
    merge: bool
    read: int


class Methods:
    def _invoke(self, tool: str, options: Mapping[str, Any]) -> Any:
        raise NotImplementedError

    def fetch(self, url: str | None = None, **options: Unpack[FetchOptions]) -> entries.FetchEntry:
        return cast(entries.FetchEntry, self._invoke("fetch", {"url": url, **options}))

    def http_request(self, url: str | None = None, **options: Unpack[HttpRequestOptions]) -> entries.HttpEntry:
        return cast(entries.HttpEntry, self._invoke("http_request", {"url": url, **options}))

    def search(self, query: str, **options: Unpack[SearchOptions]) -> entries.SearchEntry:
        return cast(entries.SearchEntry, self._invoke("search", {"query": query, **options}))

    def crawl(self, url: str | None = None, **options: Unpack[CrawlOptions]) -> entries.CrawlEntry:
        return cast(entries.CrawlEntry, self._invoke("crawl", {"url": url, **options}))

    def library(self, query: str | None = None, **options: Unpack[LibraryOptions]) -> entries.LibraryEntry:
        return cast(entries.LibraryEntry, self._invoke("library", {"query": query, **options}))

    def crawl4ai(self, url: str | None = None, **options: Unpack[Crawl4AiOptions]) -> entries.FetchEntry:
        return cast(entries.FetchEntry, self._invoke("crawl4ai", {"url": url, **options}))

    def crw(self, url: str | None = None, **options: Unpack[CrwOptions]) -> entries.FetchEntry | entries.SearchEntry:
        return cast(entries.FetchEntry | entries.SearchEntry, self._invoke("crw", {"url": url, **options}))

    def fetch_data(self, url: str | None = None, **options: Unpack[FetchDataOptions]) -> entries.DataEntry:
        return cast(entries.DataEntry, self._invoke("fetch_data", {"url": url, **options}))

    def browse(self, url: str | None = None, **options: Unpack[BrowseOptions]) -> entries.BrowseEntry:
        return cast(entries.BrowseEntry, self._invoke("browse", {"url": url, **options}))

    def sitemap(self, query: str | None = None, **options: Unpack[SitemapOptions]) -> entries.SitemapEntry:
        return cast(entries.SitemapEntry, self._invoke("sitemap", {"query": query, **options}))

    def download(self, url: str, **options: Unpack[DownloadOptions]) -> entries.DownloadEntry:
        return cast(entries.DownloadEntry, self._invoke("download", {"url": url, **options}))

    def config(self, action: Literal["get", "set"] = "get", **options: Unpack[ConfigOptions]) -> entries.ConfigEntry:
        return cast(entries.ConfigEntry, self._invoke("config", {"action": action, **options}))

    def doctor(self, **options: Unpack[DoctorOptions]) -> entries.DoctorEntry:
        return cast(entries.DoctorEntry, self._invoke("doctor", options))


class AsyncMethods:
    async def _invoke(self, tool: str, options: Mapping[str, Any]) -> Any:
        raise NotImplementedError

    async def fetch(self, url: str | None = None, **options: Unpack[FetchOptions]) -> entries.FetchEntry:
        return cast(entries.FetchEntry, await self._invoke("fetch", {"url": url, **options}))

    async def http_request(self, url: str | None = None, **options: Unpack[HttpRequestOptions]) -> entries.HttpEntry:
        return cast(entries.HttpEntry, await self._invoke("http_request", {"url": url, **options}))

    async def search(self, query: str, **options: Unpack[SearchOptions]) -> entries.SearchEntry:
        return cast(entries.SearchEntry, await self._invoke("search", {"query": query, **options}))

    async def crawl(self, url: str | None = None, **options: Unpack[CrawlOptions]) -> entries.CrawlEntry:
        return cast(entries.CrawlEntry, await self._invoke("crawl", {"url": url, **options}))

    async def library(self, query: str | None = None, **options: Unpack[LibraryOptions]) -> entries.LibraryEntry:
        return cast(entries.LibraryEntry, await self._invoke("library", {"query": query, **options}))

    async def crawl4ai(self, url: str | None = None, **options: Unpack[Crawl4AiOptions]) -> entries.FetchEntry:
        return cast(entries.FetchEntry, await self._invoke("crawl4ai", {"url": url, **options}))

    async def crw(
        self, url: str | None = None, **options: Unpack[CrwOptions]
    ) -> entries.FetchEntry | entries.SearchEntry:
        return cast(entries.FetchEntry | entries.SearchEntry, await self._invoke("crw", {"url": url, **options}))

    async def fetch_data(self, url: str | None = None, **options: Unpack[FetchDataOptions]) -> entries.DataEntry:
        return cast(entries.DataEntry, await self._invoke("fetch_data", {"url": url, **options}))

    async def browse(self, url: str | None = None, **options: Unpack[BrowseOptions]) -> entries.BrowseEntry:
        return cast(entries.BrowseEntry, await self._invoke("browse", {"url": url, **options}))

    async def sitemap(self, query: str | None = None, **options: Unpack[SitemapOptions]) -> entries.SitemapEntry:
        return cast(entries.SitemapEntry, await self._invoke("sitemap", {"query": query, **options}))

    async def download(self, url: str, **options: Unpack[DownloadOptions]) -> entries.DownloadEntry:
        return cast(entries.DownloadEntry, await self._invoke("download", {"url": url, **options}))

    async def config(
        self, action: Literal["get", "set"] = "get", **options: Unpack[ConfigOptions]
    ) -> entries.ConfigEntry:
        return cast(entries.ConfigEntry, await self._invoke("config", {"action": action, **options}))

    async def doctor(self, **options: Unpack[DoctorOptions]) -> entries.DoctorEntry:
        return cast(entries.DoctorEntry, await self._invoke("doctor", options))
