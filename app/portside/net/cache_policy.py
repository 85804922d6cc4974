"""What a response's headers allow a cache to do, by RFC 9111."""

import re
from contextlib import suppress
from datetime import UTC
from email.utils import parsedate_to_datetime
from typing import NamedTuple

from httpx2 import Headers

# For a response that states no lifetime. Only `cache.ttl_s` limits it.
UNLIMITED_S = 2.0**31
_DIRECTIVE = re.compile(r'([\w-]+)(?:\s*=\s*(?:"([^"]*)"|([^\s,;]*)))?')


class CachePolicy(NamedTuple):
    is_storable: bool = True
    # A cache that several services share must not hold it.
    is_private: bool = False
    # For how long after its request it is fresh, in a private cache and in a shared one.
    lifetime_s: float = UNLIMITED_S
    shared_lifetime_s: float = UNLIMITED_S

    def combined(self, other: "CachePolicy") -> "CachePolicy":
        """For a text that depends on both responses."""
        return CachePolicy(
            self.is_storable and other.is_storable,
            self.is_private or other.is_private,
            min(self.lifetime_s, other.lifetime_s),
            min(self.shared_lifetime_s, other.shared_lifetime_s),
        )


def policy_of(headers: Headers, requested_at: float) -> CachePolicy:
    directives: dict[str, list[str]] = {}
    for name, quoted, plain in _DIRECTIVE.findall(headers.get("cache-control", "") or headers.get("pragma", "")):
        directives.setdefault(name.lower(), []).append(quoted or plain)
    lifetime, date = UNLIMITED_S, parse_date(headers.get("date", "")) or requested_at
    if "max-age" in directives:
        lifetime = min(map(_seconds, directives["max-age"]))
    elif "expires" in headers:
        # A value that is no date, such as 0, means that it has expired.
        lifetime = (parse_date(headers["expires"]) or 0) - date
    shared_lifetime = min(map(_seconds, directives.get("s-maxage", ())), default=lifetime)
    if "no-cache" in directives:
        lifetime = shared_lifetime = 0
    # The time that it spent in other caches. Date is rounded down to a second.
    age = max(_seconds(headers.get("age", "").partition(",")[0]), requested_at - date - 1)
    no_store = "no-store" in directives
    return CachePolicy(
        not no_store and "*" not in headers.get_list("vary", split_commas=True),
        no_store or "private" in directives,
        lifetime - age,
        shared_lifetime - age,
    )


def parse_date(value: str) -> float | None:
    """An HTTP date as a timestamp."""
    with suppress(ValueError, OverflowError):
        date = parsedate_to_datetime(value)
        return date.replace(tzinfo=date.tzinfo or UTC).timestamp()
    return None


def _seconds(value: str) -> float:
    return min(float(value), UNLIMITED_S) if re.fullmatch(r"\s*[0-9]+\s*", value) else 0
