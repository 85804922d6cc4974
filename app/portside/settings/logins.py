"""Stored logins: what one holds, and how it may be changed."""

import re
from collections.abc import Iterator, Mapping
from typing import Annotated, Any

from pydantic import AfterValidator, Field, SecretStr

from portside.api.errors import InvalidRequestError
from portside.settings.fields import Section, setting
from portside.settings.values import BaseUrl, ListOf, Secret, parse_host_rule

RESERVED_HEADERS = re.compile(r"host|content-length|transfer-encoding|connection|proxy-.*", re.IGNORECASE)


def _origin(url: str) -> str:
    """Paths are refused, because browsers do not isolate them."""
    host = url.partition("://")[2]
    if not host or re.search(r"[/?#@*]", host):
        raise ValueError('Write a scheme, a host and perhaps a port, such as "https://git.example", with no path or *')
    parse_host_rule(host)
    return url


def _name(name: str) -> str:
    if not re.fullmatch(r"[\w-]{1,64}", name):
        raise ValueError("Name it with letters, digits, hyphens and underscores")
    return name


def _header_name(name: str) -> str:
    if not _name(name).isascii() or RESERVED_HEADERS.fullmatch(name):
        raise ValueError("This header cannot be set. Remove it")
    return name


class Login(Section):
    origins: ListOf[Annotated[BaseUrl, AfterValidator(_origin)]] = setting(
        (), "Origins", "Such as https://git.example. The password and the headers go to these alone."
    )
    username: Annotated[str, Field(coerce_numbers_to_str=True)] = setting("", "User name")
    password: SecretStr = setting(SecretStr(""), "Password")
    password_env: str = setting("", "Password's variable", "An environment variable that holds the password.")
    headers: dict[Annotated[str, AfterValidator(_header_name)], Secret] = setting(
        {}, "Headers", "Sent with every request to the origins."
    )
    write: bool = setting(False, "Allow changes", "Lets requests other than GET and HEAD go to the origins.")


Logins = dict[Annotated[str, AfterValidator(_name)], Login]


def passwords_in(environ: Mapping[str, str], logins: Logins) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each variable that a login names, with the setting that it gives."""
    for name, login in logins.items():
        if password := environ.get(login.password_env):
            yield login.password_env, {"logins": {name: {"password": password}}}


def check_new_origins(before: Logins, after: Logins, given: Mapping[str, object]) -> None:
    """A patch that adds an origin must repeat the login's secrets. `given` is the patch, by dotted key."""
    for name in before.keys() & after.keys():
        was, now = before[name], after[name]
        kept = [f"headers.{header}" for header in was.headers.keys() & now.headers.keys()]
        if was.password and now.password:
            kept.append("password_env" if now.password_env else "password")
        missing = [key for key in sorted(kept) if f"logins.{name}.{key}" not in given]
        if missing and set(now.origins) - set(was.origins):
            raise InvalidRequestError(
                f"The secrets of logins.{name} would go to a new origin. To confirm, enter {', '.join(missing)} again."
            )
