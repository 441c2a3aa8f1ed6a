"""Opt-in: `OPENAI_BASE_URL=http://127.0.0.1:8080/v1 uv run pytest -n0 -s tests/model/test_real_model.py`."""

import os

import pytest

from bot.memory import checkpoint
from storage.tables import ledger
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


async def answer_to(world, text, thread=None):
    question = await world.mention(text, thread=thread)
    count = len(world.slack.replies(question))
    await world.slack.until(
        lambda: [r for r in world.slack.replies(question)[count:] if not r.streaming], 300
    )
    await world.idle()
    print(f"{text} -> {world.answers(question)[-1]}")
    return question, world.answers(question)[-1]


async def test_it_knows_a_name_until_it_is_told_to_forget(stopped_world):
    world = stopped_world
    await world.start(**REAL, tools="none")  # small models call tools on small talk
    introduction, _ = await answer_to(world, "My name is Teddy")
    assert "Teddy" in (await answer_to(world, "What is my name?", introduction))[1]

    await world.slack.shortcut(BEN, introduction, "forget_message")
    await world.slack.until(lambda: world.slack.modal(BEN))
    await world.slack.submit(BEN)
    await world.slack.until(lambda: world.slack.privates(BEN))
    assert "Teddy" not in (await answer_to(world, "What is my name?", introduction))[1]
    assert not world.on_disk("Teddy" * 2)  # each half is searched for
    assert "Paris" in (await answer_to(world, "What is the capital of France?", introduction))[1]


async def test_a_tool_round_trip(stopped_world):
    world = stopped_world
    await world.start(**REAL, tools="calculate", max_steps=2)  # small models repeat a call
    _, answer = await answer_to(world, "Use the calculator: what is 23 * 17?")
    held = await world.bot.store.read(lambda tx: checkpoint.load(tx, ledger.stored(tx)))
    results = [m.text for unit in held.values() for m in unit if m.type == "tool"]
    assert results == ["391"]
    assert "391" in answer and 'calculate"' not in answer, "it answers in words, not with another call"
