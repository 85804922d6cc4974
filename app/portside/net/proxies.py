"""Which upstream proxy, if any, carries a request."""

import sys
import urllib.request
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache

from httpx2 import URL, InvalidURL

from portside.api.errors import NotConfiguredError
from portside.net.guard import matches
from portside.net.urls import host_of, is_loopback, literal_address, port_of
from portside.settings.values import HostRule, checked_proxy, parse_host_rule

_SCHEMES = ("http", "https")
HAS_SYSTEM_PROXY = sys.platform in ("darwin", "win32")


class Proxies:
    """`network.proxy`, else the usual variables, else the system's setting. `NO_PROXY` applies to all."""

    def __init__(self, configured: str, environ: Mapping[str, str]) -> None:
        def variable(name: str) -> str:
            return environ.get(name.lower()) or environ.get(name, "")

        self._by_scheme = {
            scheme: configured or variable(f"{scheme.upper()}_PROXY") or variable("ALL_PROXY") for scheme in _SCHEMES
        }
        self._uses_system = HAS_SYSTEM_PROXY and not any(self._by_scheme.values())
        if self._uses_system:
            self._by_scheme = _system_proxies()
        self._bypass: list[HostRule] = []
        for entry in variable("NO_PROXY").replace(",", " ").split():
            domain = entry.removeprefix("*.").removeprefix(".")
            for spelling in (domain, f"*.{domain}"):
                # Other programs read this variable too, and some take forms that we do not.
                with suppress(ValueError):
                    self._bypass.append(parse_host_rule(spelling))

    def for_url(self, url: URL) -> URL | None:
        """The proxy's URL. Its user-info is a secret."""
        proxy = self._by_scheme[url.scheme]
        if not proxy or matches(self._bypass, host_of(url), literal_address(host_of(url)), port_of(url)):
            return None
        if self._uses_system and _system_bypasses(host_of(url)):
            return None
        try:
            return URL(checked_proxy(proxy))
        except (ValueError, InvalidURL):
            raise NotConfiguredError(
                f"The proxy for {url.scheme} is not a usable URL. Correct network.proxy or the proxy variable: "
                "write http://host:port or socks5://host:port."
            ) from None


def _system_proxies() -> dict[str, str]:
    found = urllib.request.getproxies()
    # The systems name no version of SOCKS. Python writes socks4:// on Windows and http:// on macOS.
    socks = f"socks5://{found['socks'].rpartition('://')[2]}" if "socks" in found else ""
    return {scheme: found.get(scheme, socks).replace("socks4://", "socks5://") for scheme in _SCHEMES}


@lru_cache(maxsize=1024)
def _system_bypasses(host: str) -> bool:
    """Browsers keep this machine out of the system's proxy, whether or not its list of exceptions says so."""
    return is_loopback(host) or bool(urllib.request.proxy_bypass(host))
