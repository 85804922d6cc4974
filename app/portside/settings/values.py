"""Value types for settings. Each accepts the common ways of typing it."""

import os
import re
from ipaddress import IPv4Network, IPv6Network, ip_network
from typing import Annotated, NamedTuple, TypeVar
from urllib.parse import urlsplit

import idna
from pydantic import AfterValidator, BeforeValidator, Field, SecretStr

MAX_TIMEOUT_MS = 120_000
PROXY_SCHEMES = ("http", "https", "socks5", "socks5h")


class HostRule(NamedTuple):
    """A `host`, a `host:port` or a CIDR range. An IP literal is a range of one."""

    name: str | None
    network: IPv4Network | IPv6Network | None
    port: int | None


def parse_host_rule(entry: str) -> HostRule:
    try:
        return HostRule(None, ip_network(entry, strict=False), None)
    except ValueError:
        parts = re.fullmatch(r"(?:\[([0-9a-fA-F:.]+)\]|((?:\*\.)?[\w-]+(?:\.[\w-]+)*\.?|\*))(?::(\d{1,5}))?", entry)
    if not parts:
        raise ValueError(
            'Write a host such as "example.com", "*.example.com" or "localhost:3000", with no scheme or path'
        )
    host, port = parts[1] or parts[2], int(parts[3]) if parts[3] else None
    try:
        return HostRule(None, ip_network(host), port)
    except ValueError:
        labels = host.lower().rstrip(".").split(".")
        # IDNA 2008, as in URLs. With Python's own codec, "faß" is "fass".
        return HostRule(".".join(each if each.isascii() else idna.alabel(each).decode() for each in labels), None, port)


def without_user_info(url: str) -> str:
    return re.sub(r"(?<=//)[^/?#]*@", "", url, count=1)


def _checked_host(entry: str) -> str:
    parse_host_rule(entry.strip())
    return entry.strip()


def checked_url(url: str, schemes: tuple[str, ...]) -> str:
    url = url.strip().rstrip("/")
    try:
        parts = urlsplit(url)
        usable = parts.scheme in schemes and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if url and not usable:
        raise ValueError(f"Write a whole URL that starts with {' or '.join(f'{scheme}://' for scheme in schemes)}")
    return url


def checked_proxy(url: str) -> str:
    # GNOME and several proxy clients write socks:// for SOCKS5.
    url = re.sub(r"(?i)^socks://", "socks5://", url.strip())
    return checked_url(url if "://" in url or not url else f"http://{url}", PROXY_SCHEMES)


def _checked_cache_url(url: str) -> str:
    """Only `db` may be in the query: a password there would not be masked."""
    url = re.sub(r"^(?:redis|valkey)\+unix:", "unix:", url.strip())
    address, _, options = url.partition("?")
    if not re.fullmatch(r"(?:db=\d+)?", options):
        raise ValueError('Only "db" may follow the ?. Write a password before the host, as in redis://:PASSWORD@host')
    if not re.fullmatch(r"unix://(?:[^/]*@)?/.+", address):
        checked_url(address, ("redis", "rediss", "valkey", "valkeys"))
    return url


def _header_text(text: str) -> str:
    if not (text.strip().isascii() and text.strip().isprintable()):
        raise ValueError("It is sent in a header, so write one line of ASCII")
    return text.strip()


def matching(pattern: str, advice: str) -> AfterValidator:
    """As `Field(pattern=...)`, whose message would be the pattern itself."""

    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(advice)
        return text

    return AfterValidator(check)


def _existing_file(path: str) -> str:
    if path and not os.path.isfile(os.path.expanduser(path)):
        raise ValueError(f"There is no file at {path}. Correct the path")
    return os.path.expanduser(path)


def _split_commas(value: object) -> object:
    return [item.strip() for item in value.split(",") if item.strip()] if isinstance(value, str) else value


Item = TypeVar("Item")
ListOf = Annotated[tuple[Item, ...], BeforeValidator(_split_commas)]
Host = Annotated[str, AfterValidator(_checked_host)]
BaseUrl = Annotated[str, AfterValidator(lambda url: checked_url(url, ("http", "https")))]
CacheUrl = Annotated[str, AfterValidator(_checked_cache_url)]
ProxyUrl = Annotated[str, AfterValidator(checked_proxy)]
HeaderText = Annotated[str, AfterValidator(_header_text)]
Secret = Annotated[SecretStr, AfterValidator(lambda secret: SecretStr(_header_text(secret.get_secret_value())))]
ExistingFile = Annotated[str, AfterValidator(_existing_file)]
TimeoutMs = Annotated[int, Field(ge=1, le=MAX_TIMEOUT_MS)]
Positive = Annotated[int, Field(ge=1, le=2**53)]
Seconds = Annotated[float, Field(gt=0, allow_inf_nan=False)]
HeaderName = Annotated[str, matching(r"[A-Za-z0-9_-]*", "Write a header's name alone, such as X-Api-Key")]
OcrLanguage = Annotated[str, matching(r"\w+(/\w+)?", "Write Tesseract's name for it, such as eng or chi_sim")]
Method = Annotated[
    str,
    matching(r"[A-Z-]{1,20}", "Write a method's name in letters, such as GET or PROPFIND"),
    BeforeValidator(lambda method: method.upper() if isinstance(method, str) else method),
]
