"""Which URLs a crawl may visit."""

import re
from enum import Enum
from fnmatch import fnmatchcase
from typing import Literal
from urllib.parse import unquote, urlsplit

from httpx2 import URL
from pydantic import BaseModel

from portside.crawl import robots
from portside.crawl.actions import is_action
from portside.crawl.scoring import QueryTerms
from portside.net.urls import shown
from portside.reading.query import Query, parse_query
from portside.urls import is_route

# These are not worth a request. Any other file is told by its content type: /tools/node.js may be a page.
_BINARY_FILE = re.compile(
    r"/[^/:]*\.(?:png|jpe?g|gif|webp|avif|svg|ico|bmp|tiff?|heic|psd|eps|mp[34]|m4[av]|mov|avi|mkv|webm|wav|ogg|flac|wmv"
    r"|zip|tar|t?gz|t?bz2|t?xz|zst|7z|rar|jar|whl|deb|rpm|apk|dmg|msi|exe|dll|iso|wasm|woff2?|[ot]tf|eot)$",
    re.IGNORECASE,
)
_SITEMAP = re.compile(r"sitemap[^/]*\.(?:xml|txt|gz)$|/sitemaps?/[^/]*\.(?:xml|gz)$", re.IGNORECASE)


class SkipReason(Enum):
    """Why a link is not followed."""

    OUTSIDE = "it is outside the crawl's scope"
    NOT_TEXT = "it is an image, an archive or the like"
    ACTION = "it may log out, delete or change something"
    ROBOTS = "robots.txt forbids it"
    NOFOLLOW = "its page says nofollow"


class Plan(BaseModel, frozen=True):
    """Plain data, so that a worker can apply it and a later call can resume it."""

    # Where the crawl starts: as it was given at first, and after its redirects once that page is read.
    start: str
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    follow: Literal["links", "next"] = "links"
    backend: str = "auto"
    query: str | None = None
    terms: str | None = None
    # How many links away from the start a page may be.
    max_depth: int | None = None
    # The start page tells these: the URLs of its manual's own indexes, whether a credential goes with requests, and
    # whether it is a sitemap, whatever its name.
    indexes: tuple[str, ...] = ()
    is_signed_in: bool = False
    is_sitemap: bool = False
    # The robots.txt of the start's origin, or None while it is unknown or not obeyed.
    robots: str | None = None

    @property
    def origin(self) -> str:
        return "/".join(self.start.split("/", 3)[:3])

    @property
    def folder(self) -> str:
        return urlsplit(self.start).path.rpartition("/")[0] + "/"

    @property
    def starts_at_sitemap(self) -> bool:
        return self.is_sitemap or bool(_SITEMAP.search(urlsplit(self.start).path))

    @property
    def starts_at_listing(self) -> bool:
        return self.starts_at_sitemap or urlsplit(self.start).path.endswith("/llms.txt")

    def parsed_query(self) -> Query | None:
        return parse_query(self.query, self.terms) if self.query else None

    def query_terms(self) -> QueryTerms | None:
        return QueryTerms(query) if (query := self.parsed_query()) else None

    def name_of(self, url: str) -> str:
        """The part of a URL that tells its page from the others."""
        return unquote(url.removeprefix(self.origin).removeprefix(self.folder))

    def on_site(self, url: str) -> str | None:
        """The URL at the start's origin, if it is there or differs only by its scheme or a `www.`."""
        _, _, host, *path = url.split("/", 3)
        is_same = host.removeprefix("www.") == self.origin.partition("://")[2].removeprefix("www.")
        return f"{self.origin}/{''.join(path)}" if is_same else None

    def reason_to_skip(self, url: str) -> SkipReason | None:
        if not (self.on_site(url) and self.covers(urlsplit(url).path, self.folder)):
            return SkipReason.OUTSIDE
        if _BINARY_FILE.search(urlsplit(url).path):
            return SkipReason.NOT_TEXT
        if is_action(url, is_signed_in=self.is_signed_in):
            return SkipReason.ACTION
        return None if robots.allows(self.robots, url) else SkipReason.ROBOTS

    def covers(self, path: str, folder: str) -> bool:
        path, folder = unquote(path), unquote(folder)
        # People write a pattern from the root, with or without its slash, or from the start's folder.
        spellings = (path, path.removeprefix("/"), path.removeprefix(folder))

        def matches(patterns: tuple[str, ...]) -> bool:
            return any(fnmatchcase(spelling, unquote(pattern)) for pattern in patterns for spelling in spellings)

        if self.include:
            return matches(self.include) and not matches(self.exclude)
        # The page after /list/page/2/ is in another folder, and a listing may name any.
        return (self.follow == "next" or self.starts_at_listing or path.startswith(folder)) and not matches(
            self.exclude
        )


def start_url(url: URL) -> str:
    """Without user-info, and without a fragment that is no route."""
    return shown(url) + (f"#{str(url).partition('#')[2]}" if is_route(url.fragment) else "")
