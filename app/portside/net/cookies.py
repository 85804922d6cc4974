"""Cookies as RFC 6265 defines them, in Playwright's form, so that direct requests and the browser share them."""

import re
import time
from collections.abc import Iterable
from contextlib import suppress
from http.cookiejar import http2time  # type: ignore[attr-defined]
from typing import Literal, NotRequired, cast
from urllib.parse import unquote

import httpx2
from httpx2 import URL
from typing_extensions import TypedDict

from portside.net.urls import host_of, literal_address, same_site

# Chromium's limits.
_MAX_AGE_S = 400 * 86_400
_MAX_BYTES = 4096
_MAX_COOKIES = 180
_SESSION, _DELETED = -1, 1
# As in XSRF-TOKEN, whose header is X-XSRF-TOKEN.
_CSRF_COOKIE = re.compile(r"[cx]srf-?token(?:-\w+)?", re.IGNORECASE | re.ASCII)
_TOKEN = re.compile(r"[!-~]+")

SameSite = Literal["Strict", "Lax", "None"]


class Cookie(TypedDict):
    name: str
    value: str
    # A leading dot includes the subdomains.
    domain: str
    path: str
    # Unix time, or -1 for a session cookie.
    expires: float
    httpOnly: bool
    secure: bool
    sameSite: SameSite
    partitionKey: NotRequired[str]


class CookieJar:
    """The cookies of one download, from each redirect or refresh to the next."""

    def __init__(self) -> None:
        # With the deletions, which also apply to the caller's own cookies.
        self._cookies: dict[object, Cookie] = {}

    def extract(self, response: httpx2.Response) -> None:
        # Latin-1 carries any bytes through unchanged.
        self._cookies |= {_key(each): each for each in set_by(response, response.request.url, "latin-1")}

    def apply(self, request: httpx2.Request) -> None:
        """What the site set takes the place of the caller's cookie of that name, and what it deleted goes."""
        if not (jar := self._cookies.values()):
            return
        request.headers.encoding = "latin-1"
        deleted = (each["name"] for each in jar if is_expired(each) and matches_host(each, host_of(request.url)))
        if header := merge_cookies(request.headers.pop("cookie", ""), _header(_sent_to(request.url, jar)), *deleted):
            request.headers["Cookie"] = header


def matches_host(cookie: Cookie, host: str) -> bool:
    """Cookies ignore ports."""
    domain = cookie["domain"].replace("[", "").replace("]", "")
    return f".{host}".endswith(domain) if domain.startswith(".") else host == domain


def is_expired(cookie: Cookie) -> bool:
    return cookie["expires"] != _SESSION and cookie["expires"] <= time.time()


def add_to_request(request: httpx2.Request, cookies: Iterable[Cookie]) -> None:
    """They replace the request's own cookies of the same name. A CSRF cookie goes in its header too, as scripts do."""
    if found := _sent_to(request.url, cookies):
        request.headers["Cookie"] = merge_cookies(request.headers.get("cookie", ""), _header(found))
    for cookie in found:
        if (
            _CSRF_COOKIE.fullmatch(cookie["name"])
            and not cookie["httpOnly"]
            and _TOKEN.fullmatch(value := unquote(cookie["value"]))
        ):
            request.headers.setdefault(f"X-{cookie['name']}", value)


def set_by(response: httpx2.Response, url: URL, encoding: str = "utf-8") -> list[Cookie]:
    """A deletion is a cookie that has expired."""
    lines = (value.decode(encoding, "replace") for name, value in response.headers.raw if name.lower() == b"set-cookie")
    return [cookie for line in lines if (cookie := _parse(line, url))]


def holds(cookies: Iterable[Cookie], cookie: Cookie) -> bool:
    """With any value."""
    return _key(cookie) in map(_key, cookies)


def merge(cookies: Iterable[Cookie], changes: Iterable[Cookie]) -> list[Cookie]:
    merged = {_key(cookie): cookie for cookie in (*cookies, *changes)}
    return [cookie for cookie in merged.values() if not is_expired(cookie)][-_MAX_COOKIES:]


def changes(before: Iterable[Cookie], after: Iterable[Cookie]) -> list[Cookie]:
    """What `merge` needs in order to turn one into the other."""
    old, new = ({_key(cookie): cookie for cookie in each} for each in (before, after))
    deleted = [cast(Cookie, {**cookie, "expires": _DELETED}) for key, cookie in old.items() if key not in new]
    return deleted + [cookie for key, cookie in new.items() if old.get(key) != cookie]


def merge_cookies(older: str, newer: str, *deleted: str) -> str:
    """One Cookie header from two. Of a name in both, the newer value stays."""
    replaced = {*map(_name, newer.split(";")), *deleted}
    kept = (pair.strip() for pair in older.split(";") if _name(pair) not in replaced)
    return "; ".join(filter(None, (*kept, newer)))


def _name(pair: str) -> str:
    return pair.partition("=")[0].strip()


def _sent_to(url: URL, cookies: Iterable[Cookie]) -> list[Cookie]:
    return sorted((each for each in cookies if _matches(each, url)), key=lambda each: -len(each["path"]))


def _header(cookies: Iterable[Cookie]) -> str:
    return "; ".join(f"{cookie['name']}={cookie['value']}".removeprefix("=") for cookie in cookies)


def _key(cookie: Cookie) -> tuple[str, str, str, bool]:
    return cookie["name"], cookie["domain"], cookie["path"], "partitionKey" in cookie


def _matches(cookie: Cookie, url: URL) -> bool:
    path, prefix = _path_of(url), cookie["path"]
    return (
        matches_host(cookie, host_of(url))
        and (path == prefix or path.startswith(prefix.removesuffix("/") + "/"))
        and (_is_secure(url) or not cookie["secure"])
        and ("partitionKey" not in cookie or same_site(url, URL(cookie["partitionKey"])))
        and not is_expired(cookie)
    )


def _parse(line: str, url: URL) -> Cookie | None:
    pair, *rest = line.split(";")
    name, equals, value = (part.strip(" \t") for part in pair.partition("="))
    attributes = {key.strip().lower(): text.strip() for key, _, text in (each.partition("=") for each in rest)}
    host, domain = host_of(url), attributes.get("domain", "").lower().lstrip(".")
    if not (name and equals) or len(name + value) > _MAX_BYTES or ("secure" in attributes and not _is_secure(url)):
        return None
    if domain and domain != host and not (host.endswith(f".{domain}") and same_site(url, url.copy_with(host=domain))):
        return None
    path, policy = attributes.get("path", ""), attributes.get("samesite", "").title()
    cookie = Cookie(
        name=name,
        value=value,
        domain=f".{domain}" if "." in domain and not literal_address(host) else f"[{host}]" if ":" in host else host,
        path=path if path.startswith("/") else _path_of(url).rpartition("/")[0] or "/",
        expires=_expiry(attributes.get("max-age", ""), attributes.get("expires", "")),
        httpOnly="httponly" in attributes,
        secure="secure" in attributes,
        sameSite=cast(SameSite, policy) if policy in ("Strict", "None") else "Lax",
    )
    if "partitioned" in attributes:
        cookie["partitionKey"] = f"{url.scheme}://{url.netloc.decode()}"
    return cookie


def _expiry(max_age: str, expires: str) -> float:
    now, at = time.time(), None
    if re.fullmatch(r"-?[0-9]{1,20}", max_age):
        at = now + int(max_age)
    elif expires:
        with suppress(ValueError, OverflowError):
            at = http2time(expires)
    return _SESSION if at is None else _DELETED if at <= now else min(at, now + _MAX_AGE_S)


def _path_of(url: URL) -> str:
    return url.raw_path.decode().partition("?")[0]


def _is_secure(url: URL) -> bool:
    """Browsers treat loopback as secure."""
    address = literal_address(host := host_of(url))
    return url.scheme == "https" or (address.is_loopback if address else f".{host}".endswith(".localhost"))
