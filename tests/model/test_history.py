"""Whatever a conversation has been through, each provider accepts its request."""

import json

import pytest

from playground.model import Call, LocalModel, Say
from tests.acting import command
from tests.model.providers import MODELS, every_provider_at, using
from tests.turns.conftest import deploys  # noqa: F401
from tests.turns.test_attachments import PNG
from tests.world import BEN, CY, GENERAL

SUM = Call("calculate", {"expression": "6*7"}, reasoning="I should multiply")


@pytest.mark.usefixtures("deploys")
@pytest.mark.parametrize("server", ["mistral", "gemini dialect", "deepseek", *list(MODELS)[1:]])
async def test_a_thread_with_asides_gaps_and_unfinished_calls_is_always_valid(stopped_world, server):
    world, model = stopped_world, stopped_world.model
    if server not in MODELS:
        model.dialect = server.split()[0]
    await world.start(max_steps=3, keep=9, **(using(server, model) if server in MODELS else {"model": "m"}))
    await world.ask("An earlier thread")
    model.queue(SUM, "42")
    root = await world.ask("What is 6 times 7?")
    assert model.requests[-1].tool_results == ["42"]
    await world.slack.post(CY, GENERAL, "A remark", thread=root.root)
    model.queue(SUM, SUM, "Still 42")  # the last step
    await world.ask("Again", thread=root)
    assert "You have no tool calls left" in world.prompt and model.requests[-1].tools == []
    model.queue(Call("deploy", {"target": "prod"}, text="One moment.", reasoning="Risky"))
    await world.ask("Ship it", thread=root)
    card = world.slack.replies(root)[-1]
    await world.ask("What is going on?", user=CY, thread=root)
    assert "waits for a person" in world.prompt
    await world.restart()
    await world.slack.click(BEN, card, "approve")
    await world.idle()
    assert model.requests[-1].tool_results == ["deployed prod"]
    for _ in range(2):  # with an odd limit, an answer outlives its question
        await world.ask("More", thread=root)
    assert world.answers(root)[-1].startswith("OK.") and model.rejected == []


async def test_set_model_crosses_providers_and_each_gets_back_only_its_own(stopped_world):
    world, model = stopped_world, stopped_world.model
    async with LocalModel() as others:
        await world.start(model_api="responses", models=list(MODELS.values()), **every_provider_at(others))
        root, apis = await world.ask("Hello"), list(MODELS)[1:]
        for visit, api in enumerate(apis * 2):
            server = model if api == "responses" else others
            await command(world, f"set model {MODELS[api]}")
            server.queue(
                Call("calculate", {"expression": f"{visit}+100"}, reasoning=f"{api}-thought"), "Done"
            )
            await world.ask("Add", thread=root)
            sent = server.requests[-2]
            assert sent.api == api and all(str(100 + earlier) in sent.text for earlier in range(visit))
            thoughts = [other for other in apis if f"{other}-thought" in json.dumps(sent.body)]
            assert thoughts == ([api] if visit >= len(apis) else [])
        assert others.rejected == [] and world.answers(root) == ["OK.", *["Done"] * 8]


async def test_a_provider_that_no_longer_takes_its_signatures_is_told_the_calls_in_words(stopped_world):
    world = stopped_world
    await world.start(model_api="responses")
    world.model.queue(SUM, "42")
    root = await world.ask("What is 6 times 7?")
    await world.stop()
    port = int(world.model.origin.rpartition(":")[2])
    await world.model.__aexit__()
    async with LocalModel(port=port) as other_account:
        await world.start()
        await world.ask("And again?", thread=root)
    assert len(other_account.rejected) == 1 and "> 42" in other_account.requests[0].text
    assert world.answers(root) == ["42", "OK."]


async def test_reasoning_before_a_lone_closing_tag_is_taken_back_and_then_never_shown(world):
    world.model.queue(Call("calculate", {"expression": "1+1"}, text="Checking."))
    thinking = Say("private musings\n</think>\n\nTwo", words_per_second=100)
    world.model.queue(thinking, thinking, "No thought")
    root = await world.ask("What is 1+1?")
    assert "".join(world.answers(root)).split() == ["Checking.", "Two"]
    seen = len(world.slack.calls)
    await world.ask("Again", thread=root)
    assert "musings" not in str(world.slack.calls[seen:]) + world.prompt and not world.on_disk(
        "private musings"
    )
    await world.ask("Once more", thread=root)
    assert world.answers(root)[-2:] == ["Two", "No thought"]


async def test_an_image_for_an_unknown_model_names_the_setting(stopped_world):
    world = stopped_world
    await world.start(model="local")
    image = await world.slack.upload("cat.png", PNG)
    assert "WIPEBOARD_VISION" in world.answers(await world.ask("What is this?", files=[image]))[0]


@pytest.mark.settings(prompt_tokens=8000)
async def test_a_long_thought_pushes_nothing_else_out_of_the_prompt(world):
    root = await world.ask("My name is Teddy")
    world.model.queue(Call("calculate", {"expression": "6*7"}, reasoning="x" * 27_000), "It is 42")
    await world.ask("What is 6 times 7?", thread=root)
    assert "Teddy" in world.prompt and "x" * 27_000 in json.dumps(world.model.requests[-1].body)
    await world.ask("Who am I?", thread=root)
    assert "Teddy" in world.prompt and "> 42" in world.prompt and world.answers(root)[-1] == "OK."
