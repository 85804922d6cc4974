"""The blocking client."""

import os
from collections.abc import Iterator, Mapping
from typing import Any, Literal, Self, Unpack, cast

import httpx2

from portside.api.entries import (
    ConfigEntry,
    DataEntry,
    DoctorEntry,
    DownloadEntry,
    FetchEntry,
    HttpEntry,
    SearchEntry,
    SitemapEntry,
)
from portside.client import arguments, wire
from portside.client.service import Service


class Client:
    """Spawns a service with the settings file `config`, or joins the one at `port`. Threads may share it."""

    def __init__(
        self, *, port: int | None = None, token: str | None = None, config: str | os.PathLike[str] | None = None
    ) -> None:
        self._service = Service(port, token, config)
        self._http = httpx2.Client(**wire.HTTP_OPTIONS)

    def __enter__(self) -> Self:
        self._service.address()
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Stops the service, if this client spawned it."""
        self._http.close()
        self._service.stop()

    def fetch(self, url: str | None = None, **options: Unpack[arguments.FetchOptions]) -> FetchEntry:
        return cast(FetchEntry, self._invoke("fetch", {"url": url, **options}))

    def http_request(self, url: str | None = None, **options: Unpack[arguments.HttpOptions]) -> HttpEntry:
        return cast(HttpEntry, self._invoke("http_request", {"url": url, **options}))

    def search(self, query: str, **options: Unpack[arguments.SearchOptions]) -> SearchEntry:
        return cast(SearchEntry, self._invoke("search", {"query": query, **options}))

    def crawl4ai(self, url: str | None = None, **options: Unpack[arguments.PageOptions]) -> FetchEntry:
        return cast(FetchEntry, self._invoke("crawl4ai", {"url": url, **options}))

    def crw(self, url: str | None = None, **options: Unpack[arguments.CrwOptions]) -> FetchEntry | SearchEntry:
        return cast(FetchEntry | SearchEntry, self._invoke("crw", {"url": url, **options}))

    def fetch_data(self, url: str | None = None, **options: Unpack[arguments.DataOptions]) -> DataEntry:
        return cast(DataEntry, self._invoke("fetch_data", {"url": url, **options}))

    def sitemap(self, query: str | None = None, **options: Unpack[arguments.SitemapOptions]) -> SitemapEntry:
        return cast(SitemapEntry, self._invoke("sitemap", {"query": query, **options}))

    def download(self, url: str, **options: Unpack[arguments.DownloadOptions]) -> DownloadEntry:
        return cast(DownloadEntry, self._invoke("download", {"url": url, **options}))

    def config(self, action: Literal["get", "set"] = "get", **options: Unpack[arguments.ConfigOptions]) -> ConfigEntry:
        return cast(ConfigEntry, self._invoke("config", {"action": action, **options}))

    def doctor(self, **options: Unpack[arguments.Options]) -> DoctorEntry:
        return cast(DoctorEntry, self._invoke("doctor", options))

    def iter_text(self, entry: FetchEntry | HttpEntry) -> Iterator[str]:
        """The entry's text, and then every slice after it."""
        yield wire.text_of(entry)
        while call := wire.onward(entry):
            entry = self._invoke(*call)
            yield wire.text_of(entry)

    def _invoke(self, tool: str, options: Mapping[str, Any], *, may_retry: bool = True) -> Any:
        url, headers = self._service.address()
        try:
            return wire.entry_of(self._http.post(f"{url}/invoke", content=wire.body_of(tool, options), headers=headers))
        except httpx2.TransportError as error:
            if self._service.has_died() and may_retry and wire.safe_to_repeat(tool, error):
                return self._invoke(tool, options, may_retry=False)
            raise wire.lost(error) from error
