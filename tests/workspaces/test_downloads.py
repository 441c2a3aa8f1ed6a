"""Where a download may be sent, and who sees the token."""

import socket

import aiohttp
import pytest
from aiohttp import web
from aiohttp.abc import AbstractResolver
from aiohttp.test_utils import RawTestServer

from bot.ports.failures import FileRefused
from bot.ports.reading import SharedFile
from handlers.slack.client import make_client
from handlers.slack.downloads import download
from tests.documents.samples import pdf
from tests.workspaces.tls import private_certificate

HOSTS = ["*.slack.com", "slack-files.com", "*.slack-gov.com", "slack-files-gov.com"]
SIGNED = "/F1/a%2Fb.pdf?c=1%2B2%3D"


class Loopback(AbstractResolver):
    """Every name leads to one local port, so no request can leave the machine."""

    def __init__(self, port):
        self.port = port

    async def resolve(self, host, port=0, family=socket.AF_INET):
        return [
            {"hostname": host, "host": "127.0.0.1", "port": self.port, "family": 2, "proto": 0, "flags": 0}
        ]

    async def close(self):
        pass


@pytest.fixture
async def follow(tmp_path, monkeypatch):
    """Redirects along the origins. Gives the outcome, and for each request whether it had the token."""
    authority, context = private_certificate(tmp_path, *HOSTS)
    monkeypatch.setenv("SSL_CERT_FILE", str(authority))
    ahead, tokens = [], []

    async def serve(request):
        tokens.append("Authorization" in request.headers)
        if ahead:
            return web.Response(status=302, headers={"Location": ahead.pop(0) + SIGNED})
        return web.Response(body=request.raw_path.encode())

    server = RawTestServer(serve)
    await server.start_server(ssl=context)
    async with aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(resolver=Loopback(server.port))
    ) as session:

        async def follow(api, first, *rest):
            ahead[:], tokens[:] = rest, []
            client = make_client("xoxb-1", f"https://{api}/api/", session)
            try:
                return (await download(client, session, SharedFile("F1", url=first + "/F1"), 99))[
                    1
                ].decode(), tokens
            except FileRefused as refusal:
                return str(refusal), tokens

        yield follow
    await server.close()


@pytest.mark.parametrize("gov", ["", "-gov"])
async def test_the_token_goes_to_slacks_own_hosts_and_not_with_a_signed_link(follow, gov):
    hops = [
        f"https://{host}.com"
        for host in (f"files.slack{gov}", f"files-origin.slack{gov}", f"slack-files{gov}")
    ]
    assert await follow(f"slack{gov}.com", *hops) == (SIGNED, [True, True, False])


async def test_a_redirect_to_anywhere_else_is_not_followed(follow):
    for elsewhere in [
        "https://files.slack.com.example",
        "https://files.slack.com@host.example",
        "https://files.slack.com:8443",
        "http://files.slack.com",
        "https://files.slack-gov.com",
    ]:
        assert await follow("slack.com", "https://files.slack.com", elsewhere) == (
            "it is stored outside Slack",
            [True],
        )
    outcome, tokens = await follow("slack.com", *["https://files.slack.com"] * 20)
    assert (outcome, len(tokens)) == ("it could not be fetched from Slack", 6)


@pytest.mark.parametrize("enterprise", [None, "E0ORG"])
async def test_a_pdf_is_read(world, enterprise):
    world.slack.enterprise_id = enterprise
    file = await world.slack.upload("rent.pdf", pdf("The rent is 900"))
    assert world.answers(await world.ask("read this", files=[file])) == ["OK."]
    assert "The rent is 900" in world.prompt


async def test_the_scope_is_blamed_only_when_it_is_missing(world, monkeypatch):
    file = await world.slack.upload("notes.txt", b"notes")
    monkeypatch.setattr(
        "playground.slack.server._bearer", lambda r: "" if "files-" in r.path else "xoxb-local"
    )
    [answer] = world.answers(await world.ask("read this", files=[file]))
    assert "Slack does not let me open it" in answer and "scope" not in answer
