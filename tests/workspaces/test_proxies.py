"""The local Slack or model behind TLS with a private certificate, and a proxy in front of that."""

import asyncio
import base64
import os
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from types import SimpleNamespace

import pytest
from yarl import URL

from storage.errors import SetupError
from tests.acting import export_me
from tests.model.harness import HELLO, connect
from tests.model.providers import MODELS, using
from tests.workspaces.tls import private_certificate

pytestmark = pytest.mark.socket_only
CREDENTIALS = b"Proxy-Authorization: Basic " + base64.b64encode(b"kim:p@ss")


@dataclass
class Network:
    url: str = ""  # of the server, with TLS
    proxy: str = ""
    hosts: set = field(default_factory=set)  # that the proxy was asked for
    proxied: set = field(default_factory=set)  # the ports from which it connected to the server
    callers: set = field(default_factory=set)  # the ports from which anyone did


async def join(one, other):
    async def copy(reader, writer):
        with suppress(OSError):
            while data := await reader.read(65_536):
                writer.write(data)
        writer.close()

    await asyncio.gather(copy(one[0], other[1]), copy(other[0], one[1]))


@asynccontextmanager
async def behind_a_proxy(url, tmp_path):
    network = Network()
    authority, context = private_certificate(tmp_path, "localhost")
    plain = URL(url).port

    async def front(*caller):
        network.callers.add(caller[1].get_extra_info("peername")[1])
        await join(caller, await asyncio.open_connection("127.0.0.1", plain))

    async def proxy(*caller):
        """Whatever it is asked for, it connects only to that server."""
        request = await caller[0].readuntil(b"\r\n\r\n")
        if not request.startswith(b"CONNECT ") or CREDENTIALS not in request:
            caller[1].write(b"HTTP/1.1 407 Proxy Authentication Required\r\nContent-Length: 0\r\n\r\n")
            return caller[1].close()
        network.hosts.add(request.split()[1].decode().partition(":")[0])
        onward = await asyncio.open_connection("127.0.0.1", URL(network.url).port)
        network.proxied.add(onward[1].get_extra_info("sockname")[1])
        caller[1].write(b"HTTP/1.1 200 OK\r\n\r\n")
        return await join(caller, onward)

    servers = [
        await asyncio.start_server(front, "127.0.0.1", 0, ssl=context),
        await asyncio.start_server(proxy, "127.0.0.1", 0),
    ]
    secure, proxying = (server.sockets[0].getsockname()[1] for server in servers)
    network.url, network.proxy = f"https://127.0.0.1:{secure}", f"kim:p%40ss@127.0.0.1:{proxying}"
    os.environ["SSL_CERT_FILE"] = str(authority)
    yield network
    for server in servers:
        server.close()


@pytest.fixture
async def network(stopped_world, tmp_path):
    async with behind_a_proxy(stopped_world.slack.url, tmp_path) as network:
        stopped_world.slack.url = network.url
        yield network
        await stopped_world.stop()


async def use_slack(world):
    """The socket, the Web API, an upload and a response URL."""
    await export_me(world)
    await world.slack.until(lambda: world.slack.calls_to("response_url"))
    assert world.slack.calls_to("upload")


async def download(world):
    await world.ask("read this", files=[await world.slack.upload("a.txt", b"the file's text")])
    assert "the file's text" in world.prompt


@pytest.mark.parametrize(("name", "scheme"), [("HTTPS_PROXY", "http://"), ("http_proxy", "")])
async def test_all_traffic_with_slack_goes_through_the_proxy(stopped_world, network, name, scheme):
    os.environ |= {name: scheme + network.proxy, "NO_PROXY": "localhost"}
    await stopped_world.start(openai_base_url=stopped_world.model.url.replace("127.0.0.1", "localhost"))
    await use_slack(stopped_world)
    await download(stopped_world)
    assert network.callers == network.proxied


async def test_no_proxy_holds_for_all_of_it(stopped_world, network):
    os.environ |= {"HTTPS_PROXY": f"http://{network.proxy}", "NO_PROXY": "example.com,127.0.0.1"}
    await stopped_world.start()
    await use_slack(stopped_world)
    await download(stopped_world)
    assert network.callers and not network.hosts


@pytest.mark.parametrize(("direct", "proxied"), [("127.0.0.1", "localhost"), ("localhost", "127.0.0.1")])
async def test_no_proxy_is_applied_to_each_host(stopped_world, network, direct, proxied):
    os.environ |= {"HTTPS_PROXY": f"http://{network.proxy}", "NO_PROXY": direct}
    await stopped_world.start(slack_api_url=stopped_world.slack.api_url.replace("127.0.0.1", "localhost"))
    await use_slack(stopped_world)
    assert network.hosts == {proxied}


async def test_a_start_that_fails_names_the_variable(stopped_world, network):
    os.environ["HTTPS_PROXY"] = f"http://{network.proxy.replace('kim', 'nobody')}"
    with pytest.raises(SetupError, match=r"\(proxy\).*HTTPS_PROXY"):
        await stopped_world.start()
    os.environ |= {"HTTPS_PROXY": f"http://{network.proxy}", "SSL_CERT_FILE": "missing.pem"}
    with pytest.raises(SetupError, match=r"\(certificate\).*SSL_CERT_FILE"):
        await stopped_world.start()


@pytest.mark.parametrize("no_proxy", ["example.com", "127.0.0.1"])
@pytest.mark.parametrize("api", MODELS)
async def test_each_provider_s_library_follows_the_same_variables(stopped_world, tmp_path, api, no_proxy):
    async with behind_a_proxy(stopped_world.model.origin, tmp_path) as network:
        os.environ |= {"HTTPS_PROXY": f"http://{network.proxy}", "NO_PROXY": no_proxy}
        os.environ["AWS_CA_BUNDLE"] = os.environ["SSL_CERT_FILE"]
        async with connect(f"{network.url}/v1", **using(api, SimpleNamespace(origin=network.url))) as client:
            assert (await client.ask(MODELS[api], HELLO)).text == "OK."
    assert network.proxied == (network.callers if no_proxy == "example.com" else set())
