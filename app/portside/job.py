"""What one call carries down to the backends."""

import time
from collections.abc import Mapping
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from typing import Literal, Protocol

from httpx2 import URL

from portside.api.document import Document
from portside.api.entries import Attempt
from portside.convert.dispatch import convert
from portside.convert.source import Source
from portside.net.client import Request, open_url
from portside.net.guard import Guard
from portside.net.network import Network
from portside.net.reply import Reply
from portside.settings import Settings
from portside.workers.pool import Workers

# The share of the time left after which a long document stops, so that the part that is done gets back in time.
_CONVERSION_SHARE = 0.8


class Progress(Protocol):
    def __call__(self, message: str, done: int | None = None, total: int | None = None) -> None: ...


def no_progress(message: str, done: int | None = None, total: int | None = None) -> None:
    pass


@dataclass(frozen=True)
class PageRequest:
    """What every fetch backend is asked."""

    url: URL
    format: Literal["markdown", "raw"] = "markdown"
    scope: Literal["main", "page"] = "main"
    wait_for: str | None = None
    headers: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Job:
    settings: Settings
    network: Network
    workers: Workers
    # The `time.monotonic()` at which the job is cancelled.
    deadline: float
    progress: Progress = no_progress
    # Each backend or engine tried. They reach the entry even if the call then fails.
    attempts: list[Attempt] = field(default_factory=list)

    def seconds_left(self) -> float:
        return max(self.deadline - time.monotonic(), 0)

    async def guard_for(self, start: URL) -> Guard:
        return await self.network.guard_for(start, self.settings.network)

    def open(self, request: Request, guard: Guard) -> AbstractAsyncContextManager[Reply]:
        return open_url(self.network, self.settings.network, request, guard)

    async def convert(self, page: PageRequest, body: bytes, content_type: str, url: str, status_code: int) -> Document:
        self.progress("Converting")
        source = Source(
            body=body,
            content_type=content_type,
            url=url,
            status_code=status_code,
            format=page.format,
            scope=page.scope,
            max_chars=self.settings.fetch.max_chars,
            deadline=time.time() + self.seconds_left() * _CONVERSION_SHARE,
        )
        return await self.workers.run(convert, source)
