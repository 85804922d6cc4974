"""What a site's robots.txt allows, by RFC 9309."""

import math
from functools import lru_cache

from protego import Protego

from portside.crawl.dupefilter import canonicalize

MAX_ROBOTS_BYTES = 500 * 1024
MAX_REDIRECTS = 5
AGENT = "Portside"
TO_IGNORE = "Only the setting crawl.obey_robots can turn that off."


def allows(robots: str | None, url: str) -> bool:
    return not robots or _parsed(robots).can_fetch(url, AGENT)


def crawl_delay(robots: str | None) -> float:
    seconds = _parsed(robots or "").crawl_delay(AGENT) or 0
    return max(seconds, 0) if math.isfinite(seconds) else 0


def sitemaps(robots: str, origin: str) -> list[str]:
    return list(dict.fromkeys(filter(None, (canonicalize(url, origin) for url in _parsed(robots).sitemaps))))


@lru_cache(maxsize=8)
def _parsed(robots: str) -> Protego:
    return Protego.parse(robots)
