"""In a process of its own, since LangSmith keeps its client and settings for good."""

from pathlib import Path

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from tests.process import bot_process
from tests.world import marker


@pytest.mark.socket_only
@pytest.mark.parametrize("tracing", [False, True])
async def test_only_our_own_setting_turns_tracing_on_and_it_warns(stopped_world, tracing):
    world, secret, received = stopped_world, marker(), bytearray()

    async def langsmith(request):
        received.extend(await request.read())
        return web.json_response({})

    app = web.Application()
    app.router.add_route("*", "/{path:.*}", langsmith)
    async with TestServer(app) as server, bot_process(world, **({"tracing": True} if tracing else {})) as bot:
        Path(bot.cwd, ".env").write_text(
            f"LANGSMITH_ENDPOINT=http://127.0.0.1:{server.port}\nLANGSMITH_API_KEY=local\n"
            f"LANGSMITH_TRACING={not tracing}\nLANGCHAIN_TRACING_V2={not tracing}\n".replace("True", "true")
        )
        await bot.start()
        question = await world.mention(secret)
        await bot.until(lambda: world.answers(question) == ["OK."])
        assert await bot.terminate() == 0  # the client sends what it has left before the process ends
    assert (secret.encode() in received) is tracing
    assert ("LangSmith tracing is on" in bot.output) is tracing
