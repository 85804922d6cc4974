"""Why an address is not the public internet. `ipaddress.is_global` alone lets several kinds through."""

from enum import StrEnum
from ipaddress import IPv4Address, IPv6Address, ip_network

from portside.net.urls import Address


class Kind(StrEnum):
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
