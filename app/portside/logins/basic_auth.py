"""HTTP Basic authentication. The first answer to a challenge is a sign-in; once accepted, it goes as a header."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Mapping
from http import HTTPStatus

import httpx2
from httpx2 import URL

from portside.logins import secrets
from portside.logins.sign_in_page import is_sign_in_url, not_retried
from portside.logins.store import MAX_UNFINISHED, Record, SignIn, SignInStore
from portside.net import cookies
from portside.net.urls import origin_of
from portside.settings.logins import Login

_CHALLENGE = re.compile(r'(?:^|,)\s*basic\b(?:.*?realm\s*=\s*("(?:[^"\\]|\\.)*"|[^\s,]*))?', re.IGNORECASE)
# A site gives these errors only past its check of the password.
_PAST_THE_CHECK = (HTTPStatus.NOT_FOUND, HTTPStatus.METHOD_NOT_ALLOWED, HTTPStatus.GONE)


def realm_of(status_code: int, headers: Mapping[str, str]) -> str | None:
    """None unless the response is a Basic challenge."""
    match = _CHALLENGE.search(headers.get("www-authenticate", ""))
    return (match[1] or "") if match and status_code == HTTPStatus.UNAUTHORIZED else None


def is_accepted(sign_in: SignIn | None, url: URL) -> bool:
    return sign_in is not None and _origin(url) in sign_in.realms


def why_blocked(record: Record) -> str:
    """Empty if a challenge may be answered."""
    return record.basic_failure or (record.failure if record.is_rejected else "")


async def answer(
    store: SignInStore,
    name: str,
    login: Login,
    request: httpx2.Request,
    realm: str,
    send: Callable[[httpx2.Request], Awaitable[httpx2.Response]],
    visitor_cookies: list[cookies.Cookie],
) -> httpx2.Response:
    """Sends a challenged request again with the password, and saves the verdict. The caller holds the store's lock."""

    def count_unfinished(record: Record) -> None:
        record.unfinished += 1
        if record.unfinished >= MAX_UNFINISHED:
            record.basic_failure = f"The password was sent twice with no verdict. {_advice(name)}"

    def save_verdict(record: Record) -> None:
        # A 403 may refuse the password or only this page. A new session cookie tells which.
        has_session = any(any(secrets.in_cookie(each)) and not cookies.holds(visitor_cookies, each) for each in jar)
        is_sent_back = response.is_redirect and is_sign_in_url(response.headers.get("location", ""), login.url)
        if status == HTTPStatus.UNAUTHORIZED or (status == HTTPStatus.FORBIDDEN and not has_session) or is_sent_back:
            _refuse(record, name, url, realm, status)
        elif status < HTTPStatus.BAD_REQUEST or status in (HTTPStatus.FORBIDDEN, *_PAST_THE_CHECK):
            old = record.sign_in or SignIn.new([], {}, (), str(url).partition("?")[0])
            new = old if is_accepted(old, url) else SignIn.new(old.cookies, old.storage, old.tokens, old.url)
            new.cookies, new.realms = cookies.merge(old.cookies, jar), old.realms | {_origin(url): _comparable(realm)}
            record.sign_in, record.unfinished = new, 0

    request.headers["Authorization"], url = secrets.basic_authorization(login), request.url
    try:
        response = await send(request)
    except asyncio.CancelledError:
        await asyncio.shield(store.update(name, login, count_unfinished))
        raise
    status, jar = response.status_code, cookies.set_by(response, url)
    store.learn(name, (secret for cookie in jar for secret in secrets.in_cookie(cookie)))
    try:
        await asyncio.shield(store.update(name, login, save_verdict))
    except BaseException:
        await response.aclose()
        raise
    return response


async def on_challenged_again(store: SignInStore, name: str, login: Login, url: URL, realm: str) -> None:
    """A request with the password got a challenge. One of another realm says nothing of the realm that accepted it."""

    def change(record: Record) -> None:
        if record.sign_in and record.sign_in.realms.get(_origin(url)) == _comparable(realm):
            _refuse(record, name, url, realm, HTTPStatus.UNAUTHORIZED)

    await store.update(name, login, change)


def _refuse(record: Record, name: str, url: URL, realm: str, status_code: int) -> None:
    record.basic_failure = f"The site refused the user name and password with HTTP {status_code}. {_advice(name)}"
    if record.sign_in and record.sign_in.realms.get(_origin(url)) == _comparable(realm):
        del record.sign_in.realms[_origin(url)]


def _advice(name: str) -> str:
    return f"Check logins.{name}.username and its password. {not_retried(name)}"


def _origin(url: URL) -> str:
    return "{}://{}:{}".format(*origin_of(url))


def _comparable(realm: str) -> str:
    """Chromium unquotes and decodes a realm in its own way."""
    return re.sub(r"\W+", "", realm, flags=re.ASCII)
