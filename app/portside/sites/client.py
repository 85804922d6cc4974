"""What a site reader is, and the requests that it can make."""

import json
import math
import re
from collections.abc import Awaitable, Callable, Container, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from typing import Any

from httpx2 import URL, Headers

from portside.api.errors import ProviderError
from portside.call.call import Call, Target
from portside.call.limiter import LongWaitError, Slot
from portside.document.model import Metadata
from portside.net.response import Response
from portside.net.urls import origin_of, parse_url, shown
from portside.sites.sections import Section, write_sections
from portside.workers.pool import SLOW_SIZE

# The most requests for one list, such as an issue's comments.
MAX_PAGES = 10
# Shorter JSON is parsed in less time than a worker takes to answer.
_LARGE_JSON = 200_000
_MARKDOWN = "text/markdown; charset=utf-8"
_LIFETIME_HEADERS = ("cache-control", "expires", "date", "age")

Download = Callable[[Call, Target], Awaitable[Response]]


class ReaderError(ProviderError):
    """The reader failed. The plain page follows, with this as a warning."""


class NotApplicable(Exception):
    """The plain page is the right one after all."""


@dataclass(frozen=True)
class SiteReader:
    # The entry's `engine`.
    name: str
    # It must match the whole host, without www, and path.
    pattern: re.Pattern[str]
    # Returns a file as its body, or else a document that joins several replies.
    read: Callable[["Client", re.Match[str]], Awaitable[Response]]
    # What `doctor --online` reads.
    example: str
    # It gives a summary, unless the target's `reading` asks for more.
    has_full_text: bool = False

    def matches(self, url: URL) -> re.Match[str] | None:
        return self.pattern.fullmatch(url.host.removeprefix("www.") + url.raw_path.partition(b"?")[0].decode())


@dataclass(frozen=True)
class Client:
    call: Call
    # What the caller asked for.
    target: Target
    download: Download
    # The caller has no use for a document, so no API is asked.
    files_only: bool = False
    # The replies so far, without their bodies.
    replies: list[Response] = field(default_factory=list)

    async def get(
        self,
        url: str,
        accept: str = "*/*",
        *,
        allow: Container[int] = (),
        delay: float = 0,
        headers: Mapping[str, str] | None = None,
        is_api: bool = False,
    ) -> Response:
        """Under the guard of the URL that was asked for. An error status raises, unless it is in `allow`."""
        call, asked = self.call, self.target
        if is_api and self.files_only:
            raise NotApplicable
        target = Target(
            parse_url(url),
            headers=headers or {},
            accept=accept,
            start=asked.start or asked.url,
            # With a limit the reply is not kept as a file. One URL of an API may answer in several types.
            max_bytes=call.settings.fetch.max_bytes if is_api else None,
            header_timeout_s=call.seconds_left() / 2,
            fresh=asked.fresh,
            robot=asked.robot,
        )
        # Before the slot, since reading robots.txt takes one too.
        if call.check_robots:
            await call.check_robots(target.url)
        # A crawl already holds a slot of the page's own host.
        has_slot = call.holds_slots and origin_of(target.url) == origin_of(asked.url)
        slots = nullcontext(Slot()) if has_slot else call.shared.limiter.slot(target.url, call.deadline, delay=delay)
        try:
            async with slots as slot:
                response = await self.download(replace(call, attempts=[]), target)
                slot.status_code, slot.retry_after = response.status_code, response.retry_after
        except LongWaitError:
            wait = math.ceil(max(call.shared.limiter.seconds_paused(target.url), delay))
            raise ReaderError(f"The quota of {target.url.host} is spent for {wait:,} s more.") from None
        if response.is_incomplete:
            raise ReaderError(f"The reply of {target.url.host} is larger than fetch.max_bytes.")
        self.replies.append(replace(response, body=b""))
        return response if response.status_code in allow else checked(response)

    async def parse_json(self, response: Response) -> Any:
        body = response.body
        return json.loads(body) if len(body) < _LARGE_JSON else await self.call.workers.run(json.loads, body)

    async def pause(self, url: str, seconds: float) -> None:
        await self.call.shared.limiter.pause(URL(url), seconds)

    async def write(self, metadata: Metadata, sections: Sequence[Section], *, cut: str = "") -> Response:
        """The sections under the title. `cut` says what they lack, if a limit was reached."""
        metadata = replace(metadata, url=shown(self.target.url), content_type=_MARKDOWN)
        is_slow = sum(len(section.body) for section in sections) > SLOW_SIZE or len(sections) > 300
        max_chars = self.call.settings.fetch.max_chars
        document = await self.call.workers.run(write_sections, metadata, sections, max_chars, slow=is_slow)
        # The whole may be reused as long as its most short-lived part.
        basis = min(self.replies, key=lambda reply: reply.cache_policy.lifetime_s if reply.is_storable else -1)
        headers = Headers({name: basis.headers[name] for name in _LIFETIME_HEADERS if name in basis.headers})
        headers["content-type"] = _MARKDOWN
        document = document.with_cut(cut) if cut else document
        return replace(basis, url=metadata.url, status_code=200, headers=headers, is_reused=False, document=document)


def checked(response: Response) -> Response:
    if response.status_code >= 300:
        cause = ": its quota is spent" if response.status_code == 429 else ""
        raise ReaderError(f"{URL(response.url).host} answered HTTP {response.status_code}{cause}.")
    return response
