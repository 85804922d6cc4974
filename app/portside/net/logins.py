"""What stored logins mean for one hop. It is decided anew for each, so no redirect can carry a header along."""

from collections.abc import Mapping
from functools import lru_cache

import httpx2
from httpx2 import URL

from portside.api.errors import InvalidUrlError, NotAllowedError
from portside.net.urls import origin_of, parse_url
from portside.settings.logins import Login, Logins

READING_METHODS = ("GET", "HEAD")
# Many frameworks take the method from one of these.
_METHOD_OVERRIDES = ("x-http-method-override", "x-http-method", "x-method-override")


def covers(login: Login, url: URL | str) -> bool:
    origin = _origin(str(url))
    return origin is not None and origin in map(_origin, login.origins)


def with_headers(logins: Logins, url: URL | str) -> Logins:
    """The login whose headers go to `url`, if there is one. Of several, it is the first."""
    return next(({name: login} for name, login in logins.items() if login.headers and covers(login, url)), {})


def headers_of(logins: Logins) -> dict[str, str]:
    return {name: value.get_secret_value() for login in logins.values() for name, value in login.headers.items()}


def check_reads_only(in_force: Logins, method: str, url: URL | str, headers: Mapping[str, str]) -> None:
    methods = [method, *(value for name, value in headers.items() if name.lower() in _METHOD_OVERRIDES)]
    writing = next((each for each in methods if each.upper() not in READING_METHODS), None)
    for name, login in in_force.items():
        if writing and not login.write and covers(login, url):
            raise NotAllowedError(
                f'Refused {writing[:20]} {str(url).partition("?")[0][:200]}: the login "{name}" is for reading. '
                f"To allow changes, a person can set logins.{name}.write to true."
            )


def sign(request: httpx2.Request, logins: Logins) -> Logins:
    """Adds the headers that the caller did not give, and returns their login. Refuses a write that it forbids."""
    sender = with_headers(logins, request.url)
    here = {name: login for name, login in logins.items() if covers(login, request.url)}
    in_force = sender or ({} if any(login.write for login in here.values()) else here)
    check_reads_only(in_force, request.method, request.url, request.headers)
    for name, value in headers_of(sender).items():
        if name.lower() == "cookie" and name in request.headers:
            request.headers[name] = f"{value}; {request.headers[name]}"
        elif name.lower().startswith(("accept", "user-agent")) or name not in request.headers:
            request.headers[name] = value
    return sender


@lru_cache(maxsize=256)
def _origin(url: str) -> tuple[str, str, int] | None:
    try:
        return origin_of(parse_url(url))
    except InvalidUrlError:
        return None
