"""The URLs of a crawl: one spelling for each page, and the links that are no pages to read."""

import hashlib
import re
from functools import lru_cache
from urllib.parse import parse_qsl, unquote, urlsplit

from portside.api.errors import InvalidUrlError
from portside.net.urls import parse_url, shown
from portside.urls import fingerprint, is_web, resolve

MAX_URL_CHARS = 2000

_PLAIN = re.compile(r"(https?://[\w.:-]++/)((?:[\w~-][\w.~-]*+/?)*+)", re.ASCII)
_SESSION = re.compile(r"(?:;jsessionid|[?&](?:phpsessid|jsessionid))=[^?&]*(?=\?|$)", re.IGNORECASE)
_FOLDER_INDEX = re.compile(r"/(?:(?:index|default)\.\w+)?$")
_PAGE_NUMBER = re.compile(r"(?:[?&](?:page|paged|p|start|offset)=|/page/)(\d+)")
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


def absolute(reference: str, base_url: str) -> str | None:
    """The page that a link leads to, without fragment, user-info or trackers. None if it is not on the web."""
    url = resolve(reference.partition("#")[0], base_url)
    if not is_web(url) or len(url) > MAX_URL_CHARS:
        return None
    if plain := _PLAIN.fullmatch(url):
        # The common case, at a twentieth of the parser's cost.
        return (root := _spelled(plain[1])) and root + plain[2]
    return _spelled(_SESSION.sub("", url))


@lru_cache(maxsize=2048)
def _spelled(url: str) -> str | None:
    try:
        parsed = parse_url(url)
    except InvalidUrlError:
        return None
    return shown(parsed.copy_with(raw_path=parsed.raw_path.removesuffix(b"?")))


def names_of(url: str, canonical_url: str | None, text: str) -> list[str]:
    """Two pages that share one of these are one. The first is shared by /a/ and /a/index.html if their texts are."""
    place = _FOLDER_INDEX.sub("", fingerprint(url))
    names = [hashlib.sha256(f"{place} {text}".encode(errors="replace")).hexdigest()[:16], fingerprint(url)]
    canonical = absolute(canonical_url or "", "")
    return [*names, fingerprint(canonical)] if canonical and _may_stand_for(canonical, url) else names


def _may_stand_for(canonical: str, url: str) -> bool:
    """Many sites name their home page as canonical everywhere, or a list's first page on all its pages."""
    path, canonical_path = (_FOLDER_INDEX.sub("", fingerprint(each).partition("?")[0]) for each in (url, canonical))
    is_home = "/" not in canonical_path and path != canonical_path
    return not is_home and _PAGE_NUMBER.findall(url) == _PAGE_NUMBER.findall(canonical)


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
