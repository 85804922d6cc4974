"""URLs and hosts in one spelling, so that every check sees what the socket will see."""

import re
import socket
from functools import cache
from ipaddress import IPv4Address, IPv6Address, ip_address
from typing import TYPE_CHECKING

from httpx2 import URL, InvalidURL

from portside.api.errors import InvalidUrlError

if TYPE_CHECKING:
    from publicsuffixlist import PublicSuffixList

Address = IPv4Address | IPv6Address

# The parser rejects octal parts such as 0177.0.0.1, which a resolver takes.
_DOTTED_HOST = re.compile(r"^(\w+://)((?:\d+\.){3}\d+)(?=[:/?#]|$)")


def parse_url(text: str, base: URL | None = None) -> URL:
    """An absolute http(s) URL, with a numeric host such as `0x7f.1` written the usual way."""
    try:
        text = _DOTTED_HOST.sub(lambda start: f"{start[1]}{literal_address(start[2]) or start[2]}", text.strip())
        url = base.join(text) if base else URL(text)
        host = host_of(url)
        usable = url.scheme in ("http", "https") and url.host and 0 < port_of(url) < 65536 and url.port != 0
        if usable and (address := literal_address(host)):
            return url if host == str(address) else url.copy_with(host=str(address))
        if usable and len(host) < 254 and re.fullmatch(r"[\w-]{1,63}(\.[\w-]{1,63})*", host):
            return url
    except (InvalidURL, ValueError):
        pass
    shown = re.sub(r"[^/]*@", "", text[:2000])[:200]
    raise InvalidUrlError(f"{shown!r} is not an http or https URL. Give a whole one, such as https://example.com/page.")


def literal_address(host: str) -> Address | None:
    """The address that a host spells out, in any form that a resolver would take as one."""
    try:
        return ip_address(host)
    except ValueError:
        pass
    try:
        return IPv4Address(socket.inet_aton(host)) if re.fullmatch(r"[0-9][0-9a-fx.]*", host) else None
    except OSError:
        return None


def is_loopback(host: str) -> bool:
    address = literal_address(host)
    return address.is_loopback if address else f".{host}".endswith(".localhost")


def host_of(url: URL) -> str:
    return url.raw_host.decode("ascii").lower().removesuffix(".")


def port_of(url: URL) -> int:
    return url.port or {"http": 80, "https": 443}.get(url.scheme, 1080)


def origin_of(url: URL) -> tuple[str, str, int]:
    return url.scheme, host_of(url), port_of(url)


def authority(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def shown(url: URL) -> str:
    """The URL as a reply gives it: without user-info or fragment."""
    return str(url.copy_with(userinfo=b"", fragment=None) if url.userinfo or "#" in str(url) else url)


def same_site(first: URL, second: URL) -> bool:
    """Whether both are within one registrable domain, or name one IP address."""
    hosts = {host_of(first), host_of(second)}
    if len(hosts) == 1 or any(literal_address(host) for host in hosts):
        return len(hosts) == 1
    return len({_suffixes().privatesuffix(host) or host for host in hosts}) == 1


@cache
def _suffixes() -> "PublicSuffixList":
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList()
