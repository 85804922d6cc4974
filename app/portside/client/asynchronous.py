"""The asyncio client."""

import asyncio
import os
from collections.abc import AsyncIterator, Mapping
from typing import Any, Self

import httpx2

from portside.api.entries import (
    FetchEntry,
    HttpEntry,
)
from portside.client import wire
from portside.client.methods import AsyncMethods
from portside.client.service import Service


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
