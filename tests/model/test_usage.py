"""Each request that the provider may bill is reported once, however it ends."""

import asyncio
import socket

import httpx2
import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from langchain_core.messages import HumanMessage

from bot.model.errors import ModelFailure
from playground.model import Call, Fail, Say
from tests.model.harness import LUNA, add, connect, delta, events, replaying

PROMPT = [HumanMessage("word " * 800)]
READ = 1001  # as the local model counts it
ABOUT_READ = pytest.approx(READ, rel=0.1)


async def usage_of(models, **options):
    used = []
    await asyncio.gather(asking(models, used, **options), return_exceptions=True)
    return used


def asking(models, used, **options):
    return asyncio.create_task(
        models.ask(LUNA, PROMPT, [add], on_usage=lambda _, tokens: used.append(tokens[:2]), **options)
    )


@pytest.mark.parametrize(
    ("responses", "used"),
    [
        ([Say("One two")], [(READ, 2)]),
        ([Say("One two", finish_reason="content_filter")], [(READ, 2)]),
        ([Say("")], [(READ, 0)]),
        ([Say("word " * 80, usage=False)], [(ABOUT_READ, 100)]),
        ([Say("word " * 80, finish_reason=None), Say("One two")], [(ABOUT_READ, 100), (READ, 2)]),
        ([Call("add")], [(READ, 1)]),
        ([Fail(429, retry=True), Say("One two")], [(READ, 2)]),
        ([Fail(401)], []),
        ([Fail(503)], []),
        ([Fail(200, "Your input exceeds the context window of this model.")], []),
    ],
)
async def test_usage_is_the_providers_figure_or_else_an_estimate(server, models, responses, used):
    server.queue(*responses)
    assert await usage_of(models) == used


async def test_a_stream_that_is_cancelled_is_estimated(server, models):
    used, began = [], asyncio.Event()
    server.queue(Say(chunks=["word " * 80, "more"], hold=asyncio.Event(), hold_after=1))
    task = asking(models, used, on_text=lambda _: began.set())
    await began.wait()
    task.cancel()
    await asyncio.wait([task])
    assert task.cancelled()
    assert used == [(ABOUT_READ, 100)]


async def test_a_request_that_is_cancelled_before_its_first_token_is_estimated(server, models):
    used = []
    server.queue(Say("Late", delay=60))
    task = asking(models, used)
    await server.until(lambda: server.active)
    task.cancel()
    await asyncio.wait([task])
    assert used == [(ABOUT_READ, 0)]


async def test_a_timeout_is_estimated(server):
    server.queue(Say("Late", delay=60))
    async with connect(server.url, model_timeout_seconds=0.5) as models:
        assert await usage_of(models) == [(ABOUT_READ, 0)]


async def test_an_error_in_on_text_does_not_lose_the_usage(server, models):
    server.queue(Say("Four", hold=asyncio.Event(), hold_after=1))
    assert await usage_of(models, on_text=lambda _: 1 / 0) == [(ABOUT_READ, 1)]


async def test_a_request_whose_connection_drops_is_counted_beside_its_retry(server):
    dropped = []

    async def drop_the_first(request):
        await request.read()
        if not dropped:
            dropped.append(request.transport.close())
        raise web.HTTPTemporaryRedirect(f"{server.url}/chat/completions")

    app = web.Application()
    app.router.add_post("/chat/completions", drop_the_first)
    async with TestServer(app) as site, connect(str(site.make_url("/"))) as models:
        assert await usage_of(models) == [(ABOUT_READ, 0), (READ, 1)]


async def test_a_server_that_is_down_costs_nothing():
    used = []
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        async with connect(f"http://127.0.0.1:{unheard.getsockname()[1]}/v1") as models:
            with pytest.raises(ModelFailure, match="unreachable"):
                await asking(models, used)
    assert used == []


async def test_a_request_that_times_out_while_connecting_costs_nothing():
    class NeverConnects(httpx2.AsyncBaseTransport):
        async def handle_async_request(self, request):
            raise httpx2.ConnectTimeout("")

    async with connect("http://127.0.0.1/v1", transport=NeverConnects()) as models:
        assert await usage_of(models) == []


async def test_input_is_estimated_when_a_server_counts_only_the_output():
    usage = {"choices": [], "usage": {"prompt_tokens": 0, "completion_tokens": 7, "total_tokens": 7}}
    transport, _ = replaying(events(delta("stop", content="Hi"), usage))
    async with connect("http://127.0.0.1/v1", transport=transport) as models:
        assert await usage_of(models) == [(ABOUT_READ, 7)]
