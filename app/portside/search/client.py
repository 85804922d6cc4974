"""One engine's client for one call: it sends the requests, and runs parsers in a worker."""

import asyncio
import json
import re
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import TypeVar, TypeVarTuple
from urllib.parse import urlencode

import httpx2

from portside.api.errors import BlockedAddressError, BlockedRedirectError, ProviderError, TimedOutError, TooLargeError
from portside.api.validation import suggest
from portside.call.call import Call
from portside.net.client import Request, open_url
from portside.net.guard import Guard
from portside.net.urls import host_of, origin_of, parse_url, same_site
from portside.search.engine_spec import EngineSpec
from portside.search.model import BlockedError, EngineRequest, EngineResponse, Query
from portside.settings.model import MIB, NetworkSettings
from portside.settings.values import without_user_info

Result = TypeVar("Result")
Arguments = TypeVarTuple("Arguments")

MAX_REPLY_BYTES = 8 * MIB
MAX_REDIRECTS = 5


class EngineClient:
    def __init__(
        self, call: Call, engine: EngineSpec, query: Query, warm_worker: Callable[[], asyncio.Task[None]]
    ) -> None:
        self.call = call
        self.engine = engine
        self.query = query
        self.endpoint, self.key = engine.account(call.settings, query)
        self.warnings: list[str] = []
        self.options = self._known_options()
        # When the engine says to ask again, in the form of the Retry-After header.
        self.retry_after = ""
        # After its first reply, further time is spent parsing, so the engine is not slow.
        self.has_replied = False
        self._warm_worker = warm_worker

    def ignore(self, *arguments: str) -> None:
        """Warns of those of the call's arguments that this engine cannot honour."""
        if given := [name for name in arguments if getattr(self.query, name)]:
            self.warnings.append(f"{self.engine.id} ignored {' and '.join(given)}.")

    async def send(self, engine_request: EngineRequest) -> EngineResponse:
        request = self._http_request(engine_request)
        network = self.call.network
        # The caller's rules for redirects are about the pages that it fetches.
        rules = NetworkSettings(user_agent=self.call.settings.network.user_agent, max_redirects=MAX_REDIRECTS)
        try:
            async with (
                self.waiting(),
                open_url(network, rules, request, network.endpoint_guard(request.url), self._hop) as reply,
            ):
                body = await reply.read(self._max_bytes, "fetch.max_bytes")
        except TooLargeError:
            advice = (
                "Raise fetch.max_bytes"
                if self._max_bytes < MAX_REPLY_BYTES
                else f"Check {self.engine.endpoint_setting}"
            )
            raise TooLargeError(f"The reply is larger than {self._max_bytes:,} bytes. {advice}.") from None
        except BlockedRedirectError:
            raise self._redirect_error("in a circle, or to an unsafe URL") from None
        page = EngineResponse(reply.status_code, dict(reply.headers), body, without_user_info(self.endpoint))
        self.retry_after = self.engine.retry_after(page) or self.retry_after
        return page

    async def ask(
        self, request: EngineRequest, parse: Callable[[EngineResponse, *Arguments], Result], *arguments: *Arguments
    ) -> Result:
        return await self.in_worker(parse, await self.send(request), *arguments)

    @asynccontextmanager
    async def waiting(self) -> AsyncIterator[None]:
        """Applies the engine's timeout. Parsing in a worker does not count."""
        self._warm_worker()
        timeout_ms = self.call.settings.search.engine_timeout_ms
        try:
            async with asyncio.timeout(timeout_ms / 1000):
                yield
        except TimeoutError:
            raise TimedOutError(
                f"Timed out after {timeout_ms:,} ms. Try again, or raise search.engine_timeout_ms."
            ) from None
        self.has_replied = True

    async def in_worker(self, function: Callable[[*Arguments], Result], *arguments: *Arguments) -> Result:
        await asyncio.wait([self._warm_worker()])
        return await self.call.workers.run(function, *arguments)

    def _http_request(self, request: EngineRequest) -> Request:
        url = parse_url(re.split("[?#]", self.endpoint)[0].rstrip("/") + request.path)
        given = {name: value for name, value in (request.json or request.params).items() if value is not None}
        if request.json:
            headers = {"content-type": "application/json", "accept": "application/json", **request.headers}
            return Request(url, "POST", headers, json.dumps(given).encode())
        if request.post:
            headers = {"content-type": "application/x-www-form-urlencoded", **request.headers}
            return Request(url, "POST", headers, urlencode(given).encode())
        return Request(url.copy_with(query=urlencode(given).encode()), headers=request.headers)

    @property
    def _max_bytes(self) -> int:
        return min(self.call.settings.fetch.max_bytes, MAX_REPLY_BYTES)

    async def _hop(self, request: httpx2.Request, guard: Guard) -> httpx2.Response:
        """A redirect may move within the engine's site, as Bing's does to cn.bing.com, and no further."""
        home, url = parse_url(self.endpoint), request.url
        if host_of(url) == self.engine.challenge_host:
            raise BlockedError
        where = f"to {url.scheme}://{url.netloc.decode()}"
        if not same_site(home, url):
            raise self._redirect_error(where)
        try:
            if not self.engine.needs_browser_tls:
                return await self.call.network.send(request, guard)
            from portside.net import browser_tls

            return await browser_tls.send(self.call.network, self._max_bytes, request, guard)
        except BlockedAddressError:
            if origin_of(url) == origin_of(home):
                raise
            raise self._redirect_error(where) from None

    def _redirect_error(self, where: str) -> ProviderError:
        return ProviderError(f"It redirects {where}, which was not followed. Check {self.engine.endpoint_setting}.")

    def _known_options(self) -> dict[str, str]:
        options = {}
        for name, value in self.engine.options_in(self.call.settings).items():
            if name not in self.engine.options:
                advice = suggest(name, self.engine.options)
                self.warnings.append(f'{self.engine.id} has no option "{name[:50]}", so it was ignored. {advice}')
            elif text := (",".join(value) if isinstance(value, list) else str(value)).strip():
                options[name] = text
        return options
