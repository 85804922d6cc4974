"""What a crawl is to read. It is plain data, so that a worker can apply it and a later call can go on with it."""

from enum import Enum
from fnmatch import fnmatchcase
from typing import Literal
from urllib.parse import unquote, urlsplit

from pydantic import BaseModel

from portside.crawl import robots
from portside.crawl.dupefilter import is_action, is_text


class Skip(Enum):
    """Why a link is not followed."""

    OUTSIDE = "it is outside the crawl's scope"
    NOT_TEXT = "it is an image, an archive or the like"
    ACTION = "it may log out, delete or unsubscribe"
    ROBOTS = "robots.txt forbids it"
    NOFOLLOW = "its page says nofollow"
    COPY = "it is a copy of another page"


class Plan(BaseModel, frozen=True):
    # Where the crawl starts: as it was given at first, and after its redirects once that page is read.
    start: str
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    follow: Literal["links", "next"] = "links"
    backend: str = "auto"
    query: str | None = None
    # The robots.txt of the start's origin, or None while it is unknown or not obeyed.
    robots: str | None = None

    @property
    def origin(self) -> str:
        return "/".join(self.start.split("/", 3)[:3])

    @property
    def folder(self) -> str:
        return urlsplit(self.start).path.rpartition("/")[0] + "/"

    def name_of(self, url: str) -> str:
        """The part of a URL that tells its page from the others."""
        return unquote(url.removeprefix(self.origin).removeprefix(self.folder))

    def on_site(self, url: str) -> str | None:
        """The URL at the start's origin, if it is there or differs only by its scheme or a `www.`."""
        _, _, host, *path = url.split("/", 3)
        is_same = host.removeprefix("www.") == self.origin.partition("://")[2].removeprefix("www.")
        return f"{self.origin}/{''.join(path)}" if is_same else None

    def reason_to_skip(self, url: str) -> Skip | None:
        if not (self.on_site(url) and self._covers(unquote(urlsplit(url).path))):
            return Skip.OUTSIDE
        if not is_text(url):
            return Skip.NOT_TEXT
        if is_action(url):
            return Skip.ACTION
        return None if robots.allows(self.robots, url) else Skip.ROBOTS

    def _covers(self, path: str) -> bool:
        folder = unquote(self.folder)
        # People write a pattern from the root, with or without its slash, or from the start's folder.
        spellings = (path, path.removeprefix("/"), path.removeprefix(folder))

        def matches(patterns: tuple[str, ...]) -> bool:
            return any(fnmatchcase(spelling, unquote(pattern)) for pattern in patterns for spelling in spellings)

        if self.include:
            return matches(self.include) and not matches(self.exclude)
        # The page after /list/page/2/ is in another folder.
        return (self.follow == "next" or path.startswith(folder)) and not matches(self.exclude)
