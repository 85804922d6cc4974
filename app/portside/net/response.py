"""What a backend returns. Text, rows and pictures are all derived from it."""

import re
import time
from collections.abc import Container
from dataclasses import dataclass, field, replace
from functools import cached_property
from http import HTTPStatus
from typing import Any, Self

from httpx2 import Headers

from portside.api.next_page import in_link_header
from portside.document.model import Document
from portside.net.cache_policy import CachePolicy, parse_date, policy_of
from portside.net.cookies import CookieJar

MAX_WAIT_S = 365 * 86_400
BUSY_STATUSES = (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.SERVICE_UNAVAILABLE)
# Each validator, and the request header that sends it back.
_VALIDATORS = {"etag": "if-none-match", "last-modified": "if-modified-since"}
# All that a stored item needs. Any other header may hold a cookie or a token.
_STORED_HEADERS = (
    "content-type",
    "retry-after",
    "cache-control",
    "pragma",
    "expires",
    "date",
    "age",
    "vary",
    *_VALIDATORS,
)
# In "googlebot: nofollow" the rule is another robot's. These are rules that take a value, and name no robot.
_OTHER_ROBOT = re.compile(r"(?:^|,)\s*(?!portside\b|max-|unavailable_after)[\w-]+\s*:.*", re.IGNORECASE)
_NOFOLLOW = re.compile(r"(?:^|,|portside:)\s*(?:nofollow|none)\s*(?:,|$)", re.IGNORECASE)


@dataclass(frozen=True)
class Response:
    # After redirects, without user-info or fragment.
    url: str = ""
    # 0 if a provider hides it.
    status_code: int = 200
    headers: Headers = field(default_factory=Headers)
    body: bytes = field(default=b"", repr=False)
    # The body is the browser's serialised DOM, in UTF-8. The headers are still the server's.
    is_rendered: bool = False
    # It was read with headers, a login or a session, so neither it nor its URL may leave this service.
    is_personal: bool = False
    # Another try may give more, as after a wait that timed out, so it is never reused.
    is_incomplete: bool = False
    warnings: tuple[str, ...] = ()
    # The backend that got it.
    engine: str = "direct"
    # It comes from an earlier download.
    is_reused: bool = False
    # From a backend that converts the page itself, in place of a body.
    document: Document | None = None
    # The `time.time()` before its request was sent, and when it was ready for use.
    requested_at: float = field(default_factory=time.time)
    ready_at: float = field(default_factory=time.time)
    # That of the redirects and frames that led here.
    path_policy: CachePolicy = field(default_factory=CachePolicy)
    cookies: CookieJar | None = None

    @property
    def content_type(self) -> str:
        return self.headers.get("content-type", "")

    @property
    def body_type(self) -> str:
        """The content type by which to decode `body`."""
        return "text/html; charset=utf-8" if self.is_rendered else self.content_type

    @property
    def next_url(self) -> str | None:
        return in_link_header(self.headers.get("link", ""), self.url)

    @property
    def retry_after(self) -> float | None:
        """How many seconds a 429 or a 503 asks us to wait."""
        is_busy = self.status_code in BUSY_STATUSES
        return parse_retry_after(self.headers.get("retry-after", "")) if is_busy else None

    @property
    def nofollow(self) -> bool:
        return any(_NOFOLLOW.search(_OTHER_ROBOT.sub("", line)) for line in self.headers.get_list("x-robots-tag"))

    @property
    def is_challenge(self) -> bool:
        """Cloudflare marks its bot checks."""
        return self.headers.get("cf-mitigated", "").lower() == "challenge"

    @cached_property
    def cache_policy(self) -> CachePolicy:
        return policy_of(self.headers, self.requested_at).combined(self.path_policy)

    @property
    def is_storable(self) -> bool:
        """Whether it could answer a later call, at once or after a conditional request."""
        is_whole = self.status_code < 400 and self.status_code != HTTPStatus.NOT_MODIFIED and not self.is_incomplete
        return is_whole and self.cache_policy.is_storable and bool(self.cache_policy.lifetime_s > 0 or self.validators)

    @property
    def age_s(self) -> float:
        return max(time.time() - self.ready_at, 0)

    @property
    def vary(self) -> list[str]:
        return [name.lower() for name in self.headers.get_list("vary", split_commas=True)]

    @property
    def validators(self) -> dict[str, str]:
        """The headers of a conditional request. None for a rendered page, whose scripts may load other data."""
        found = {asked: self.headers[name] for name, asked in _VALIDATORS.items() if name in self.headers}
        return found if self.engine == "direct" else {}

    def found_through(self, outer: "Response") -> Self:
        """This response as the content of a frame or a redirecting page. Its validators do not cover that page."""
        headers = Headers([pair for pair in self.headers.raw if pair[0].lower().decode() not in _VALIDATORS])
        return replace(self, headers=headers, path_policy=self.path_policy.combined(outer.cache_policy))

    def confirmed_by(self, not_modified: "Response") -> Self:
        """With the times and the caching headers of a 304 for it."""
        newer = not_modified._raw_headers({*_STORED_HEADERS} - {"content-type"})
        replaced = {name.lower() for name, _ in newer} | {b"date", b"age"}
        return replace(
            self,
            headers=Headers([*(pair for pair in self.headers.raw if pair[0].lower() not in replaced), *newer]),
            requested_at=not_modified.requested_at,
            ready_at=not_modified.ready_at,
            path_policy=not_modified.path_policy,
            is_reused=True,
        )

    def without_body(self) -> Self:
        headers = Headers(self._raw_headers(_STORED_HEADERS))
        return replace(self, headers=headers, body=b"", document=None, cookies=None, warnings=())

    def entry_fields(self) -> dict[str, Any]:
        """What every entry about a response says."""
        return {"final_url": self.url, "status_code": self.status_code, "content_type": self.content_type}

    def with_warnings(self, *warnings: str) -> Self:
        return replace(self, warnings=(*self.warnings, *warnings))

    def _raw_headers(self, names: Container[str]) -> list[tuple[bytes, bytes]]:
        return [pair for pair in self.headers.raw if pair[0].lower().decode() in names]


def parse_retry_after(value: str) -> float | None:
    """In seconds. The header is a number or a date."""
    if re.fullmatch(r"[0-9]+(?:\.[0-9]+)?", value.strip()):
        return min(float(value), MAX_WAIT_S)
    date = parse_date(value)
    return None if date is None else min(max(date - time.time(), 0), MAX_WAIT_S)
