"""Addresses here are plain values. Nothing is looked up or connected to."""

from ipaddress import ip_address

import pytest

from bot.tools.public_address import checked_addresses, is_public
from bot.tools.spec import ToolFailure

# fmt: off
NOT_PUBLIC = [
    "127.0.0.1", "127.1", "2130706433", "0x7f000001", "0x7F.0.0.1", "0177.0.0.1", "127.0.0.1.", "0",
    "10.0.0.1", "172.16.0.1", "192.168.1.1", "169.254.169.254", "100.100.100.200", "168.63.129.16",
    "192.0.0.192", "198.18.0.1", "224.0.0.1", "240.0.0.1", "255.255.255.255", "::", "::1", "fe80::1%eth0",
    "fd00:ec2::254", "fec0::1", "ff0e::1", "::ffff:127.0.0.1", "::ffff:a9fe:a9fe", "::127.0.0.1",
    "::ffff:0:a00:1", "64:ff9b::a00:1", "64:ff9b:1::1", "2002:7f00:1::", "2001::1", "2001:db8::1",
]
# fmt: on


def answering(*addresses):
    async def resolver(host):
        return [ip_address(address) for address in addresses]

    return resolver


@pytest.mark.parametrize("host", NOT_PUBLIC)
async def test_refuses_a_literal_whatever_a_resolver_would_say(host):
    with pytest.raises(ToolFailure, match="private or reserved"):
        await checked_addresses(host, is_public, answering("8.8.8.8"))


@pytest.mark.parametrize("host", ["999.1.1.1", "1.2.3.4.5", "08.0.0.1", ":::", "."])
async def test_refuses_a_malformed_literal(host):
    with pytest.raises(ToolFailure, match="not a valid address"):
        await checked_addresses(host, is_public, answering("8.8.8.8"))


@pytest.mark.parametrize("host", ["8.8.8.8", "2606:4700::1111", "::ffff:8.8.8.8", "64:ff9b::808:808"])
async def test_allows_a_public_address(host):
    assert await checked_addresses(host, is_public, answering()) == [ip_address(host)]
    assert await checked_addresses("1.a.test", is_public, answering(host)) == [ip_address(host)]


async def test_one_private_address_spoils_a_name():
    with pytest.raises(ToolFailure, match="private or reserved"):
        await checked_addresses("a.test", is_public, answering("8.8.8.8", "10.0.0.1"))


async def test_an_unknown_name():
    async def failing(host):
        raise OSError

    with pytest.raises(ToolFailure, match="not found"):
        await checked_addresses("a.test", is_public, failing)
