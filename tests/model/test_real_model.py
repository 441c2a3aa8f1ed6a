"""Opt-in: `OPENAI_BASE_URL=http://127.0.0.1:8080/v1 uv run pytest -n0 -s tests/model/test_real_model.py`.

The bot sends no temperature. Give a small model's server a low one, or it fails these now and then by chance.
Each test runs through three APIs, which llama.cpp's server has. For a server with only one, add `-k chat`.
"""

import os

import pytest

from bot.memory import checkpoint
from storage.tables import ledger
from tests.acting import command
from tests.world import BEN

# Read now, since the tests themselves run in a cleared environment.
REAL = {
    "openai_base_url": os.environ.get("OPENAI_BASE_URL"),
    "openai_api_key": os.environ.get("OPENAI_API_KEY", "none"),
    "model": os.environ.get("WIPEBOARD_MODEL", "local"),
}
pytestmark = pytest.mark.timeout(600)


@pytest.fixture(autouse=True)
def asked_for(request):
    if not (REAL["openai_base_url"] and any("test_real_model" in path for path in request.config.args)):
        pytest.skip("name this file and set OPENAI_BASE_URL to run it against a real model")


@pytest.fixture(params=["chat", "responses", "anthropic"])
def real(request):
    if request.param != "anthropic":
        return REAL | {"model_api": request.param}
    origin = REAL["openai_base_url"].rstrip("/").removesuffix("/v1")
    return REAL | {"model": f"anthropic:{REAL['model']}", "anthropic_base_url": origin}


async def answer_to(world, text, thread=None, **more):
    question = await world.mention(text, thread=thread, **more)
    count = len(world.slack.replies(question))
    await world.slack.until(
        lambda: [r for r in world.slack.replies(question)[count:] if not r.streaming], 300
    )
    await world.idle()
    print(f"{text} -> {world.answers(question)[-1]}")
    return question, world.answers(question)[-1]


async def test_it_knows_a_name_until_it_is_told_to_forget(stopped_world, real):
    world = stopped_world
    await world.start(**real, tools="none")  # small models call tools on small talk
    introduction, _ = await answer_to(world, "My name is Teddy")
    assert "Teddy" in (await answer_to(world, "What is my name?", introduction))[1]

    await world.slack.shortcut(BEN, introduction, "forget_message")
    await world.slack.until(lambda: world.slack.modal(BEN))
    await world.slack.submit(BEN)
    await world.slack.until(lambda: world.slack.privates(BEN))
    assert "Teddy" not in (await answer_to(world, "What is my name?", introduction))[1]
    assert not world.on_disk("Teddy" * 2)  # each half is searched for
    assert "Paris" in (await answer_to(world, "What is the capital of France?", introduction))[1]


async def test_a_dm_of_ten_messages_is_one_conversation(stopped_world, real):
    world = stopped_world
    await world.start(**real, tools="none")
    dm = world.slack.dm(BEN)

    async def say(text, **more):
        return await answer_to(world, text, channel=dm, **more)

    first, _ = await say("My dog is called Biscuit.")
    trip = await world.slack.upload("trip.txt", b"The train to Lyon leaves from platform 14.")
    await say("Here is my trip plan.", files=[trip])
    await say("My sister lives in Oslo.", thread=first)
    for filler in ("What is 2 + 2?", "Name one planet.", "Say hello in Spanish.", "What color is grass?"):
        await say(filler)
    await world.restart()
    assert "Biscuit" in (await say("What is my dog called?"))[1]
    assert "14" in (await say("Which platform does my train leave from?"))[1]
    assert "Oslo" in (await say("In which city does my sister live?"))[1]

    await command(world, "new", BEN, dm)
    assert "Biscuit" not in (await say("What is my dog called?"))[1]


async def test_a_tool_round_trip(stopped_world, real):
    world = stopped_world
    await world.start(**real, tools="calculate", max_steps=2)  # small models repeat a call
    _, answer = await answer_to(world, "Use the calculator: what is 23 * 17?")
    held = await world.bot.store.read(lambda tx: checkpoint.load(tx, ledger.stored(tx)))
    results = [m.text for unit in held.values() for m in unit if m.type == "tool"]
    assert results == ["391"]
    assert "391" in answer and 'calculate"' not in answer, "it answers in words, not with another call"
