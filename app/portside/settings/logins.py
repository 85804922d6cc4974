"""Stored logins: what one holds, and how it may be changed."""

import re
import warnings
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import TYPE_CHECKING, Annotated, Any, cast

from pydantic import AfterValidator, Field, SecretStr

from portside.api.errors import InvalidRequestError
from portside.settings.fields import Section, setting
from portside.settings.values import BaseUrl, ListOf, Secret, checked_url, parse_host_rule

if TYPE_CHECKING:
    from pyotp import TOTP

# Each secret that may come from the environment, with the setting that names its variable.
VARIABLE_OF_SECRET = {"password": "password_env", "totp_secret": "totp_secret_env"}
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


@lru_cache(maxsize=64)
def totp_of(seed: str) -> "TOTP":
    """From an otpauth:// URL, or from base32 in any case and grouping. Raises ValueError."""
    import pyotp

    with warnings.catch_warnings():
        # It warns of a short key, which the site chose.
        warnings.simplefilter("ignore")
        if not seed.lower().startswith("otpauth://totp/"):
            return pyotp.TOTP(re.sub(r"[\s=-]", "", seed).upper())
        # Without the label, which pyotp refuses if it names another issuer than the query does.
        return cast(pyotp.TOTP, pyotp.parse_uri(f"otpauth://totp/login?{seed.partition('?')[2]}"))


def _totp_secret(secret: SecretStr) -> SecretStr:
    seed = secret.get_secret_value().strip()
    try:
        if seed:
            totp_of(seed)
    except ValueError:
        raise ValueError(
            "Write the key that the site shows beside its QR code (A to Z, 2 to 7) or its otpauth://totp/ URL, "
            "not a one-time code"
        ) from None
    return SecretStr(seed)


def _page_url(url: str) -> str:
    """A trailing slash is kept: it may be part of the page's address."""
    checked_url(url, ("http", "https"))
    return url.strip()


class Login(Section):
    origins: ListOf[Annotated[BaseUrl, AfterValidator(_origin)]] = setting(
        (), "Origins", "Such as https://git.example. The password and the headers go to these alone."
    )
    username: Annotated[str, Field(coerce_numbers_to_str=True)] = setting("", "User name")
    password: SecretStr = setting(SecretStr(""), "Password")
    password_env: str = setting("", "Password's variable", "An environment variable that holds the password.")
    totp_secret: Annotated[SecretStr, AfterValidator(_totp_secret)] = setting(
        SecretStr(""), "Key for one-time codes", "In base32, or as an otpauth:// URL."
    )
    totp_secret_env: str = setting("", "Key's variable", "An environment variable that holds that key.")
    url: Annotated[str, AfterValidator(_page_url)] = setting(
        "", "Sign-in page", "Such as https://git.example/user/login. Empty starts at the first origin."
    )
    headers: dict[Annotated[str, AfterValidator(_header_name)], Secret] = setting(
        {}, "Headers", "Sent with every request to the origins."
    )
    write: bool = setting(False, "Allow changes", "Lets requests other than GET and HEAD go to the origins.")


Logins = dict[Annotated[str, AfterValidator(_name)], Login]


def secrets_in(environ: Mapping[str, str], logins: Logins) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each variable that a login names, with the setting that it gives."""
    for name, login in logins.items():
        for key, variable in VARIABLE_OF_SECRET.items():
            if secret := environ.get(getattr(login, variable)):
                yield getattr(login, variable), {"logins": {name: {key: secret}}}


def check_new_origins(before: Logins, after: Logins, given: Mapping[str, object]) -> None:
    """A patch that adds an origin must repeat the login's secrets. `given` is the patch, by dotted key."""
    for name in before.keys() & after.keys():
        was, now = before[name], after[name]
        kept = [f"headers.{header}" for header in was.headers.keys() & now.headers.keys()]
        for key, variable in VARIABLE_OF_SECRET.items():
            if getattr(was, key) and getattr(now, key):
                kept.append(variable if getattr(now, variable) else key)
        missing = [key for key in sorted(kept) if f"logins.{name}.{key}" not in given]
        if missing and set(now.origins) - set(was.origins):
            raise InvalidRequestError(
                f"The secrets of logins.{name} would go to a new origin. To confirm, enter {', '.join(missing)} again."
            )
