"""The asyncio client."""

import asyncio
import os
from collections.abc import AsyncIterator, Mapping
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


class AsyncClient:
    """`Client` for asyncio. Cancelling a call cancels its job in the service."""

    def __init__(
        self, *, port: int | None = None, token: str | None = None, config: str | os.PathLike[str] | None = None
    ) -> None:
        self._service = Service(port, token, config)
        self._http = httpx2.AsyncClient(**wire.HTTP_OPTIONS)

    async def __aenter__(self) -> Self:
        try:
            await asyncio.to_thread(self._service.address)
        except asyncio.CancelledError:
            await self.aclose()
            raise
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.aclose()

    async def aclose(self) -> None:
        await self._http.aclose()
        await asyncio.to_thread(self._service.stop)

    async def fetch(self, url: str | None = None, **options: Unpack[arguments.FetchOptions]) -> FetchEntry:
        return cast(FetchEntry, await self._invoke("fetch", {"url": url, **options}))

    async def http_request(self, url: str | None = None, **options: Unpack[arguments.HttpOptions]) -> HttpEntry:
        return cast(HttpEntry, await self._invoke("http_request", {"url": url, **options}))

    async def search(self, query: str, **options: Unpack[arguments.SearchOptions]) -> SearchEntry:
        return cast(SearchEntry, await self._invoke("search", {"query": query, **options}))

    async def crawl4ai(self, url: str | None = None, **options: Unpack[arguments.PageOptions]) -> FetchEntry:
        return cast(FetchEntry, await self._invoke("crawl4ai", {"url": url, **options}))

    async def crw(self, url: str | None = None, **options: Unpack[arguments.CrwOptions]) -> FetchEntry | SearchEntry:
        return cast(FetchEntry | SearchEntry, await self._invoke("crw", {"url": url, **options}))

    async def fetch_data(self, url: str | None = None, **options: Unpack[arguments.DataOptions]) -> DataEntry:
        return cast(DataEntry, await self._invoke("fetch_data", {"url": url, **options}))

    async def sitemap(self, query: str | None = None, **options: Unpack[arguments.SitemapOptions]) -> SitemapEntry:
        return cast(SitemapEntry, await self._invoke("sitemap", {"query": query, **options}))

    async def download(self, url: str, **options: Unpack[arguments.DownloadOptions]) -> DownloadEntry:
        return cast(DownloadEntry, await self._invoke("download", {"url": url, **options}))

    async def config(
        self, action: Literal["get", "set"] = "get", **options: Unpack[arguments.ConfigOptions]
    ) -> ConfigEntry:
        return cast(ConfigEntry, await self._invoke("config", {"action": action, **options}))

    async def doctor(self, **options: Unpack[arguments.Options]) -> DoctorEntry:
        return cast(DoctorEntry, await self._invoke("doctor", options))

    async def iter_text(self, entry: FetchEntry | HttpEntry) -> AsyncIterator[str]:
        yield wire.text_of(entry)
        while call := wire.onward(entry):
            entry = await self._invoke(*call)
            yield wire.text_of(entry)

    async def _invoke(self, tool: str, options: Mapping[str, Any], *, may_retry: bool = True) -> Any:
        url, headers = await asyncio.to_thread(self._service.address)
        try:
            return wire.entry_of(
                await self._http.post(f"{url}/invoke", content=wire.body_of(tool, options), headers=headers)
            )
        except httpx2.TransportError as error:
            if await asyncio.to_thread(self._service.has_died) and may_retry and wire.safe_to_repeat(tool, error):
                return await self._invoke(tool, options, may_retry=False)
            raise wire.lost(error) from error
