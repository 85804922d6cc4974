"""Every request of a crawl: checked against robots.txt, paced by the host limiter, and sent through fetch."""

import asyncio
import re
import time
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from dataclasses import replace
from http import HTTPStatus

from httpx2 import URL

from portside.api.errors import BlockedRedirectError, NotAllowedError, TimedOutError, UnsupportedContentError
from portside.call.call import Call, Target, no_progress
from portside.call.limiter import Slot
from portside.crawl import robots
from portside.fetch.backends import BACKENDS
from portside.fetch.download import download
from portside.fetch.obtain import obtain, recent
from portside.net.response import BUSY_STATUSES, Response
from portside.net.urls import parse_url, shown
from portside.settings import Settings
from portside.store.item import Item

# Even a crawl with no deadline stops when a site asks for a longer pause.
MAX_WAIT_S = 600
# A request that the site was too busy for is made this often in all.
_TRIES = 3
_ASSET_TYPE = re.compile(
    r"(?:image|audio|video|font)/|text/css|\w+/(?:x-)?(?:javascript|ecmascript|font-|wasm|gzip|tar|bzip|xz|7z|rar|pgp-)"
    r"|application/(?:zip|java-archive|zstd)\b(?!\+)",
    re.IGNORECASE,
)
_DOCUMENT_NAME = re.compile(r"\.(?:docx|xlsx|pptx|od[tsp]|epub)$", re.IGNORECASE)


class AssetError(UnsupportedContentError):
    """The URL gives an image, a script, an archive or the like."""


class Downloader:
    def __init__(self, call: Call, start: URL, backend: str) -> None:
        self._call = replace(call, progress=no_progress, holds_slots=True, check_robots=self._check_robots)
        self._start = start
        self._backend = backend
        self._seconds_a_page = BACKENDS.get(backend, BACKENDS["direct"]).timeout_ms(call.settings) / 1000
        # By origin. A start that redirects brings a second one.
        self.robots: dict[str, str] = {}
        # The backend that read the latest page.
        self.engine = "cache"

    async def rules_for(self, url: URL) -> str | None:
        return await self.robots_txt(url) if self._call.settings.crawl.obey_robots else None

    async def robots_txt(self, url: URL) -> str:
        origin = _origin(url)
        if origin not in self.robots:
            status, body = await self._robots_file(self._with_password(url.join("/robots.txt")))
            if (status >= 500 or status == HTTPStatus.TOO_MANY_REQUESTS) and self._call.settings.crawl.obey_robots:
                raise NotAllowedError(
                    f"{origin}/robots.txt answered HTTP {status}, which forbids all crawling. Try again later, or "
                    "fetch single pages."
                )
            self.robots[origin] = body.decode("utf-8-sig", "replace") if status < 300 else ""
        return self.robots[origin]

    async def page(
        self,
        address: str,
        check_redirect: Callable[[str], None] = lambda url: None,
        validators: Mapping[str, str] | None = None,
    ) -> Item:
        """`check_redirect` sees each further URL that reading the page leads to, and may raise.

        With `validators`, even empty ones, nothing is reused. Raises NotModified if the server confirms them.
        """
        url = self._with_password(parse_url(address))
        target = Target(url, validators=validators or {}, robot=robots.AGENT, check_headers=_refuse_assets)
        is_fresh = validators is not None

        async def check(hop: URL) -> None:
            if shown(hop) != shown(url):
                check_redirect(shown(hop))
                await self._check_robots(hop)

        delay = await self._check_robots(url)
        item = None if is_fresh else await recent(self._call, target, self._backend)
        for _ in range(_TRIES):
            if item and item.response.status_code not in BUSY_STATUSES:
                break
            async with self._slot(url, delay) as (call, slot):
                item, _ = await obtain(replace(call, before_request=check), target, self._backend, fresh=is_fresh)
                slot.status_code, slot.retry_after = item.response.status_code, item.response.retry_after
        assert item
        # The browser, a provider and reuse show only where the redirects ended.
        await check(parse_url(item.response.url or address))
        _refuse_assets(item.response)
        self.engine = item.engine
        return item

    async def file(self, address: str, max_bytes: int) -> tuple[int, bytes]:
        """The status, and the body up to `max_bytes`, of a file that is no page, such as a sitemap."""
        url = self._with_password(parse_url(address))
        return await self._download(url, max_bytes, await self._check_robots(url), self._call.settings)

    async def _check_robots(self, url: URL) -> float:
        """The Crawl-delay, if robots.txt allows the URL."""
        rules = await self.rules_for(url)
        if not robots.allows(rules, shown(url)):
            raise NotAllowedError(f"robots.txt forbids crawling {shown(url)}. {robots.TO_IGNORE}")
        return robots.crawl_delay(rules)

    async def _robots_file(self, url: URL) -> tuple[int, bytes]:
        """RFC 9309 asks for five redirects, to any host. The guard still judges each address."""
        settings = self._call.settings
        relaxed = {"redirect_protection": False, "protocol_lock": False, "max_redirects": robots.MAX_REDIRECTS}
        settings = settings.model_copy(update={"network": settings.network.model_copy(update=relaxed)})
        try:
            return await self._download(url, robots.MAX_ROBOTS_BYTES, 0, settings)
        except BlockedRedirectError:
            # An endless redirect counts as no file.
            return HTTPStatus.NOT_FOUND, b""

    async def _download(self, url: URL, max_bytes: int, delay: float, settings: Settings) -> tuple[int, bytes]:
        # The start's guard, so that a public site cannot name a private host as its sitemap.
        target = Target(url, accept="*/*", start=self._start, max_bytes=max_bytes, robot=robots.AGENT)
        for _ in range(_TRIES):
            async with self._slot(url, delay) as (call, slot):
                response = await download(replace(call, settings=settings), target, "direct")
                slot.status_code, slot.retry_after = response.status_code, response.retry_after
            if response.retry_after is None:
                break
        return response.status_code, response.body

    @asynccontextmanager
    async def _slot(self, url: URL, delay: float) -> AsyncIterator[tuple[Call, Slot]]:
        """The call for one request. Its time runs from the start of its slot."""
        latest = min(self._call.deadline, time.monotonic() + MAX_WAIT_S)
        async with self._call.shared.limiter.slot(url, latest, delay=delay) as slot:
            try:
                async with asyncio.timeout(self._seconds_a_page):
                    yield replace(self._call.step(self._seconds_a_page), attempts=[], warnings=[]), slot
            except TimeoutError:
                raise TimedOutError(f"{shown(url)} took more than {self._seconds_a_page:g} s.") from None

    def _with_password(self, url: URL) -> URL:
        """User-info in the start URL holds for its whole origin, and is in no URL that a crawl keeps."""
        applies = self._start.userinfo and _origin(url) == _origin(self._start)
        return url.copy_with(userinfo=self._start.userinfo) if applies else url


def _refuse_assets(response: Response) -> None:
    # Some servers send an Office file as the ZIP archive that it is.
    if (
        response.status_code < 300
        and _ASSET_TYPE.match(response.content_type)
        and not _DOCUMENT_NAME.search(response.url)
    ):
        raise AssetError(f"It is no page or document, but {response.content_type[:100]}. To read it, use fetch.")


def _origin(url: URL) -> str:
    return f"{url.scheme}://{url.netloc.decode()}"
