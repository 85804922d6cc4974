"""Which URLs a crawl may visit."""

import re
from enum import Enum
from fnmatch import fnmatchcase
from typing import Literal
from urllib.parse import parse_qsl, unquote, urlsplit

from pydantic import BaseModel

from portside.crawl import robots
from portside.crawl.scoring import QueryTerms

_NOT_TEXT = re.compile(
    r"\.(?:png|jpe?g|gif|webp|avif|svg|ico|bmp|tiff?|heic|psd|eps|mp[34]|m4[av]|mov|avi|mkv|webm|wav|ogg|flac|wmv"
    r"|zip|tar|t?gz|t?bz2|t?xz|zst|7z|rar|jar|war|whl|gem|deb|rpm|apk|dmg|pkg|msi|exe|dll|iso|img|bin|wasm"
    r"|woff2?|[ot]tf|eot|css|m?js|map|asc|sig)$",
    re.IGNORECASE,
)
_LEAVE = r"log ?(?:out|off)|sign ?(?:out|off)|unsubscribe|opt ?out|abmelden|ausloggen|d[eé]connexion|cerrar sesi[oó]n"
_DESTROY = r"delete|del|remove|destroy|purge|erase|trash|revoke|deactivate|löschen|supprimer|eliminar|удалить"
_OWNED = r"(?:my|your|this|all|everything|account|now)\b"
# An action names its object in a word or two. A longer name is a title, as in /how-to-delete-a-branch.
_ACTION_NAME = re.compile(rf"(?:\w+ )?(?:{_LEAVE}|{_DESTROY})(?: {_OWNED})?(?: \w+)?")
_BARE_ACTION = re.compile(rf"{_LEAVE}|delete")
_LEAVING_LABEL = re.compile(
    rf"(?:click here to )?(?:{_LEAVE})(?: \w+| (?:of|from) .*)?"
    r"|退出(?:登录)?|注销|登出|退订|取消订阅|ログアウト|로그아웃|выйти"
)
_DESTROYING_LABEL = re.compile(rf"(?:{_DESTROY})(?: \w+| {_OWNED}.*)?|删除|刪除|削除|삭제")
_FILE = re.compile(r"\.(?:x?html?|md|txt|pdf)$", re.IGNORECASE)
_EXTENSION = re.compile(r"\.\w{1,5}$")
_WORD_BREAK = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])")


class SkipReason(Enum):
    """Why a link is not followed."""

    OUTSIDE = "it is outside the crawl's scope"
    NOT_TEXT = "it is an image, an archive or the like"
    ACTION = "it may log out, delete or unsubscribe"
    ROBOTS = "robots.txt forbids it"
    NOFOLLOW = "its page says nofollow"
    COPY = "it is a copy of another page"


class Plan(BaseModel, frozen=True):
    """Plain data, so that a worker can apply it and a later call can resume it."""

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

    def query_terms(self) -> QueryTerms | None:
        return QueryTerms(self.query) if self.query else None

    def name_of(self, url: str) -> str:
        """The part of a URL that tells its page from the others."""
        return unquote(url.removeprefix(self.origin).removeprefix(self.folder))

    def on_site(self, url: str) -> str | None:
        """The URL at the start's origin, if it is there or differs only by its scheme or a `www.`."""
        _, _, host, *path = url.split("/", 3)
        is_same = host.removeprefix("www.") == self.origin.partition("://")[2].removeprefix("www.")
        return f"{self.origin}/{''.join(path)}" if is_same else None

    def reason_to_skip(self, url: str) -> SkipReason | None:
        if not (self.on_site(url) and self._covers(unquote(urlsplit(url).path))):
            return SkipReason.OUTSIDE
        if not is_text(url):
            return SkipReason.NOT_TEXT
        if is_action(url):
            return SkipReason.ACTION
        return None if robots.allows(self.robots, url) else SkipReason.ROBOTS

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


def is_text(url: str) -> bool:
    """False for an image, an archive and the like. A URL such as /tools/node.js may be a page, and is lost here."""
    return not _NOT_TEXT.search(url.partition("?")[0])


def is_action(url: str, label: str = "") -> bool:
    """Whether following the link may log out, delete or unsubscribe. A static page about deleting does none of it."""
    parts = urlsplit(url)
    segments = _EXTENSION.sub("", unquote(parts.path)).strip("/").split("/")
    label = _words(label.lower())
    if _FILE.search(parts.path) and not parts.query:
        return bool(_BARE_ACTION.fullmatch(_words(segments[-1])) or _LEAVING_LABEL.fullmatch(label))
    names = [*segments, *(part for pair in parse_qsl(parts.query, keep_blank_values=True) for part in pair)]
    by_label = _LEAVING_LABEL.fullmatch(label) or _DESTROYING_LABEL.fullmatch(label)
    return bool(by_label) or any(_ACTION_NAME.fullmatch(_words(name)) for name in names)


def _words(name: str) -> str:
    return _WORD_BREAK.sub(" ", name).strip().lower()
