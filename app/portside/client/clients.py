"""The blocking client, and the same for asyncio."""

import asyncio
import os
from collections.abc import AsyncIterator, Iterator, Mapping
from typing import Any, Self

import httpx2

from portside.api.entries import FetchEntry, HttpEntry
from portside.client import wire
from portside.client.methods import AsyncMethods, Methods
from portside.client.service import Service


class Client(Methods):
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

    def iter_text(self, entry: FetchEntry | HttpEntry) -> Iterator[str]:
        """The entry's text, and then every slice after it."""
        yield wire.text_of(entry)
        while call := wire.next_call(entry):
            entry = self._invoke(*call)
            yield wire.text_of(entry)

    def _invoke(self, tool: str, options: Mapping[str, Any], *, is_repeat: bool = False) -> Any:
        try:
            return wire.entry_of(self._http.post(**self._service.request(tool, options)))
        except httpx2.TransportError as error:
            self._service.check_may_repeat(tool, error, is_repeat)
        return self._invoke(tool, options, is_repeat=True)


class AsyncClient(AsyncMethods):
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

    async def iter_text(self, entry: FetchEntry | HttpEntry) -> AsyncIterator[str]:
        yield wire.text_of(entry)
        while call := wire.next_call(entry):
            entry = await self._invoke(*call)
            yield wire.text_of(entry)

    async def _invoke(self, tool: str, options: Mapping[str, Any], *, is_repeat: bool = False) -> Any:
        request = await asyncio.to_thread(self._service.request, tool, options)
        try:
            return wire.entry_of(await self._http.post(**request))
        except httpx2.TransportError as error:
            await asyncio.to_thread(self._service.check_may_repeat, tool, error, is_repeat)
        return await self._invoke(tool, options, is_repeat=True)
