"""Deciding where a fetch may connect: only to addresses on the public internet."""

import asyncio
import re
import socket
from collections.abc import Awaitable, Callable, Sequence
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from bot.tools.spec import ToolFailure

IpAddress = IPv4Address | IPv6Address
AddressCheck = Callable[[IpAddress], bool]
Resolver = Callable[[str], Awaitable[Sequence[IpAddress]]]

_GLOBAL_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
# These ranges are not public, although `is_global` is true for them in some or all Python versions.
_NOT_PUBLIC = [
    ip_network("168.63.129.16/32"),  # Azure's host services
    ip_network("192.0.0.0/24"),  # protocol assignments
    ip_network("192.88.99.0/24"),  # 6to4 relays
    ip_network("2001::/23"),  # protocol assignments, Teredo among them
    ip_network("2002::/16"),  # 6to4, which wraps any IPv4 address
    ip_network("3fff::/20"),  # documentation
]


def is_public(address: IpAddress) -> bool:
    if isinstance(address, IPv6Address):
        if address.ipv4_mapped or address in _NAT64:
            return is_public(IPv4Address(address.packed[-4:]))
        if address.scope_id or address not in _GLOBAL_UNICAST:
            return False
    return address.is_global and not address.is_multicast and not any(address in n for n in _NOT_PUBLIC)


def literal_address(host: str) -> IpAddress | None:
    """The address that `host` spells, as in 127.1 or 0x7f000001. None if it is a name."""
    try:
        if ":" in host:
            return IPv6Address(host)
        if re.fullmatch(r"\d*|0x[\da-f]*", host.rstrip(".").rpartition(".")[2], re.I):
            return IPv4Address(socket.inet_aton(host.rstrip(".")))
    except (ValueError, OSError):
        raise ToolFailure("The link's host is not a valid address.") from None
    return None


async def resolve(host: str) -> list[IpAddress]:
    found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return [ip_address(entry[4][0]) for entry in found]


async def checked_addresses(host: str, allow: AddressCheck, resolver: Resolver) -> Sequence[IpAddress]:
    """Resolves `host` and checks every address. Connect to these, since a second look-up may give others."""
    literal = literal_address(host)
    try:
        addresses = [literal] if literal else await resolver(host)
    except (OSError, UnicodeError):
        addresses = []
    if not addresses:
        raise ToolFailure("The link's host name was not found.")
    if not all(map(allow, addresses)):
        raise ToolFailure("The link leads to a private or reserved address. Only public sites are fetched.")
    return addresses
