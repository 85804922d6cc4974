"""Where one call may connect. A guard only decides; `network.py` asks it wherever a socket opens."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from ipaddress import IPv4Address, IPv6Address, ip_network

from portside.api.errors import BlockedAddressError, NotAllowedError
from portside.net.urls import Address, authority, literal_address
from portside.settings.values import HostRule


class Kind(StrEnum):
    """Why an address is not public. `ipaddress.is_global` alone lets several kinds through."""

    LOOPBACK = "a loopback address"
    METADATA = "a cloud metadata address"
    LINK_LOCAL = "a link-local address"
    FAKE_IP = "an address in a fake-IP range"
    PRIVATE = "a private address"
    RESERVED = "a reserved address"


# The first match wins.
_RANGES = [
    (ip_network(cidr), kind)
    for kind, cidrs in {
        # Connecting to the unspecified address reaches this machine.
        Kind.LOOPBACK: "127.0.0.0/8 0.0.0.0/8 ::1/128 ::/128",
        Kind.METADATA: "169.254.169.254 168.63.129.16 100.100.100.200 192.0.0.192 fd00:ec2::/32 fd20:ce::254",
        Kind.LINK_LOCAL: "169.254.0.0/16 fe80::/10",
        # The defaults of Clash and sing-box for IPv4, and of mihomo and Clash Verge for IPv6.
        Kind.FAKE_IP: "198.18.0.0/15 fdfe:dcba:9876::/64 2001:2::/48",
        Kind.PRIVATE: "10.0.0.0/8 172.16.0.0/12 192.168.0.0/16 100.64.0.0/10 fc00::/7 fec0::/10",
        Kind.RESERVED: "192.0.0.0/24 192.88.99.0/24 224.0.0.0/4 2001::/23 2002::/16 3fff::/20",
    }.items()
    for cidr in cidrs.split()
]
_GLOBAL_UNICAST_V6 = ip_network("2000::/3")
_SING_BOX_V6 = ip_network("fc00::/18")
_NAT64 = ip_network("64:ff9b::/96")
_EMBEDS_IPV4 = [ip_network(cidr) for cidr in ("::/96", "::ffff:0:0:0/96", "64:ff9b:1::/48")]


def destination(address: Address) -> Address:
    """The IPv4 address behind a mapped or NAT64 one, else the address itself."""
    if isinstance(address, IPv6Address) and (address.ipv4_mapped or address in _NAT64):
        return IPv4Address(address.packed[-4:])
    return address


def classify(address: Address) -> Kind | None:
    """None for a public address."""
    address = destination(address)
    if (tunnelled := _tunnelled(address)) and (kind := classify(tunnelled)):
        return kind
    for network, kind in _RANGES:
        if address in network:
            return kind
    public = address.is_global and (address.version == 4 or address in _GLOBAL_UNICAST_V6)
    return None if public else Kind.RESERVED


def without_fake_ipv6(addresses: list[Address]) -> list[Address]:
    """Real networks use sing-box's IPv6 range too, so it stays closed. A fake IPv4 address serves in its place."""
    if any(address.version == 4 and classify(address) is Kind.FAKE_IP for address in addresses):
        return [address for address in addresses if address not in _SING_BOX_V6]
    return addresses


def _tunnelled(address: Address) -> IPv4Address | None:
    if isinstance(address, IPv4Address):
        return None
    if any(address in network for network in _EMBEDS_IPV4):
        return IPv4Address(address.packed[-4:])
    return address.teredo[1] if address.teredo else address.sixtofour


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
