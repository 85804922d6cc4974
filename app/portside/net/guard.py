"""Where one call may connect. A guard only decides; `network.py` asks it wherever a socket opens."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from portside.api.errors import BlockedAddressError, NotAllowedError
from portside.net.addresses import Kind, classify, destination
from portside.net.urls import Address, authority, literal_address
from portside.settings.values import HostRule


def matches(rules: Iterable[HostRule], host: str, address: Address | None, port: int | None) -> bool:
    """Whether a rule names the host or its address. With no `port`, the rules' ports are ignored."""
    for rule in rules:
        if rule.network is not None:
            found = address is not None and destination(address) in rule.network
        else:
            found = rule.name in ("*", host) or (str(rule.name).startswith("*.") and host.endswith(str(rule.name)[1:]))
        if found and (port is None or rule.port in (None, port)):
            return True
    return False


@dataclass(frozen=True)
class Guard:
    """Calls share connections only when their guards are equal."""

    allow_private: bool = False
    fake_ip: bool = True
    allowlist: tuple[HostRule, ...] = ()
    private_hosts: tuple[HostRule, ...] = ()
    # The host at which the call started, if that is private. Only then do `private_hosts` open.
    private_start: str | None = None
    # The host and port of an engine or a provider from the settings, which may be private or off the allowlist.
    endpoint: tuple[str, int] | None = None
    own_port: int | None = None

    def check_host(self, host: str, port: int) -> None:
        listed = not self.allowlist or matches(self.allowlist, host, literal_address(host), None)
        if not listed and (host, port) != self.endpoint:
            raise NotAllowedError(
                f'Refused {authority(host, port)}: it is not on the allowlist. To allow it, add "{host}" to '
                "network.allowlist."
            )

    def admit(self, host: str, port: int, addresses: Sequence[Address]) -> list[Address]:
        """The addresses to connect to. One refused address refuses the host, unless `private_hosts` names another."""
        target = authority(host, port)
        if port == self.own_port and any(classify(address) is Kind.LOOPBACK for address in addresses):
            raise BlockedAddressError(f"Refused {target}: it is this service's own port. Use another URL.")
        if (host, port) == self.endpoint:
            return list(addresses)
        listed = [address for address in addresses if matches(self.private_hosts, host, address, port)]
        if self.private_start and (opened := [address for address in listed if classify(address)]):
            return opened
        for address in addresses:
            kind = self.private_kind(host, address)
            if kind and not (self.allow_private and kind not in (Kind.METADATA, Kind.LINK_LOCAL)):
                verb = "is" if literal_address(host) else "resolves to"
                raise BlockedAddressError(f"Refused {target}: it {verb} {kind}. {_advice(host, port, kind, listed)}")
        # Stops DNS rebinding: a public site could resolve to a private address only at the first look-up.
        named_only = not addresses and matches(self.private_hosts, host, None, port)
        if host == self.private_start and not (named_only or self.allow_private):
            raise BlockedAddressError(f"Refused {target}: it no longer resolves to a private address. Try again.")
        return list(addresses)

    def private_kind(self, host: str, address: Address) -> Kind | None:
        """None if the address counts as public, as a fake IP does when a name resolved to it."""
        kind = classify(address)
        return None if kind is Kind.FAKE_IP and self.fake_ip and not literal_address(host) else kind


def _advice(host: str, port: int, kind: Kind, listed: Sequence[Address]) -> str:
    if listed:
        return "network.private_hosts opens it only to calls that start at a private address. Ask for it directly."
    if kind is Kind.FAKE_IP and not literal_address(host):
        return "If a proxy's fake-IP DNS gave that answer, turn on network.fake_ip."
    return f'To allow it, add "{authority(host, port)}" to network.private_hosts.'
