"""Which upstream proxy, if any, carries a request."""

from collections.abc import Mapping
from contextlib import suppress

from httpx2 import URL, InvalidURL

from portside.api.errors import NotConfiguredError
from portside.net.guard import matches
from portside.net.urls import host_of, literal_address, port_of
from portside.settings.values import HostRule, checked_proxy, parse_host_rule


class Proxies:
    """`network.proxy`, else the usual variables. `NO_PROXY` applies to both."""

    def __init__(self, configured: str, environ: Mapping[str, str]) -> None:
        def variable(name: str) -> str:
            return environ.get(name.lower()) or environ.get(name, "")

        self._by_scheme = {
            scheme: configured or variable(f"{scheme.upper()}_PROXY") or variable("ALL_PROXY")
            for scheme in ("http", "https")
        }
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
        try:
            return URL(checked_proxy(proxy))
        except (ValueError, InvalidURL):
            raise NotConfiguredError(
                f"The proxy for {url.scheme} is not a usable URL. Correct network.proxy or the proxy variable: "
                "write http://host:port or socks5://host:port."
            ) from None
