"""The operator's defaults, and budgets in dollars."""

import json

import pytest

from bot.evidence.operator_export import export_for_operator
from playground.model import Call, Fail
from tests.acting import command, confirmed, home
from tests.world import ADA, BEN, CY, GENERAL, RANDOM

# Only the output costs, at ten cents a word.
PRICED = {"model": "dear", "prices": "dear=0/100000, spare=0/100000"}
TEN_WORDS = "word " * 9 + "word"  # $1.00


async def answer(world, **where):
    return world.answers(await world.ask("hello", **where))[0]


async def told(world, *args, **where):
    return (await command(world, *args, **where)).text


@pytest.mark.settings(**PRICED)
async def test_a_budget_in_dollars_ends_the_days_answers_at_that_amount(world):
    world.model.script = lambda request: TEN_WORDS
    assert "may use $2.00 a day" in await told(world, "set budget 2 USD")
    assert "no other currency" in await told(world, "set budget 9€")
    assert [await answer(world), await answer(world)] == [TEN_WORDS, TEN_WORDS]
    refusal = await answer(world)
    assert "budget of $2.00 for today" in refusal and f"<@{ADA}> set this budget" in refusal
    assert len(world.model.requests) == 2
    assert "$2.00 of $2.00 used" in await told(world, "status", BEN)
    assert "set budget to $2.00" in await told(world, "audit")

    # What a turn has spent counts before it is stored.
    await command(world, "set budget $2,01")
    world.model.queue(Call("calculate", {"expression": "1+1"}, text=TEN_WORDS))
    assert "budget of $2.01" in await answer(world)
    assert len(world.model.requests) == 3

    assert "If you meant dollars" in await told(world, "set budget 5")
    assert "budget of 5 tokens" in await answer(world)


@pytest.mark.settings(**PRICED, budget="$1", models="unpriced")
async def test_the_default_budget_holds_in_each_channel_and_a_member_cannot_lift_it_in_their_dm(world):
    world.model.script = lambda request: TEN_WORDS
    dm = world.slack.dm(BEN)
    for channel in (GENERAL, dm):
        assert await answer(world, channel=channel) == TEN_WORDS
        assert "A workspace admin can change it" in await answer(world, channel=channel)
        assert "the default budget" in await told(world, "status", BEN, channel)
    for attempt in ("set budget off", "set budget reset", "set budget $9", "set model unpriced"):
        assert "Done" not in await told(world, attempt, BEN, dm)
    await confirmed(world, "forget all", BEN, dm)
    await confirmed(world, "forget me", BEN, dm)
    assert "budget of $1.00" in await answer(world, channel=dm)
    assert "$1.00 a day for each channel and DM" in (await home(world, CY)).text

    off = await told(world, "set budget off")
    assert "no daily budget" in off and "The default is $1.00" in off
    assert await answer(world) == TEN_WORDS
    assert "turned the budget off" in (await home(world, ADA)).text
    reset = await told(world, "set budget reset")
    assert "$1.00 a day" in reset and "This is the default budget" in reset
    assert "A workspace admin can change it" in await answer(world)


@pytest.mark.settings(**PRICED, models="unpriced", fallback_models="unpriced,spare")
async def test_a_model_without_a_price_is_never_used_under_a_budget_in_dollars(world):
    assert "`unpriced`, so I will not fall back to it" in await told(world, "set budget $5")
    world.model.queue(Fail(503))
    assert await answer(world) == "OK."
    assert [request.model for request in world.model.requests] == ["dear", "spare"]

    await command(world, "set model unpriced", channel=RANDOM)
    refused = await told(world, "set budget $5", channel=RANDOM)
    assert "do not know the price of `unpriced`" in refused and "Nothing was changed" in refused
    assert await answer(world, channel=RANDOM) == "OK."

    await world.restart(budget="$5")
    assert "do not know the price of `unpriced`" in await answer(world, channel=RANDOM)
    assert "so I will not answer here" in await told(world, "set budget", channel=RANDOM)
    assert "at an unknown price" in await told(world, "status", channel=RANDOM)
    assert len(world.model.requests) == 3


@pytest.mark.settings(prompt="We are <Acme> & friends.")
async def test_a_channels_prompt_adds_to_the_default_which_nobody_in_slack_can_remove(world):
    default, own, dm = "We are <Acme> & friends.", "Answer in French.", world.slack.dm(BEN)
    await command(world, f"set prompt {own}")
    await world.ask("hello")
    assert world.prompt.index(default) < world.prompt.index(own)
    status = await told(world, "status", BEN)
    assert default in status and "from whoever runs Wipeboard" in status and own in status
    assert default in (await home(world, CY)).text

    for text in ("set prompt off", "set prompt reset", "set prompt"):
        assert default in await told(world, text, BEN, dm)
    await world.ask("hello", channel=dm)
    assert default in world.prompt and own not in world.prompt


async def test_a_budget_that_is_off_is_exported_as_none(world):
    await told(world, "set budget off")
    exported = await export_for_operator(world.bot.store, user=None, channel=GENERAL, ts=None)
    assert '"budget": null' in json.dumps(exported)
