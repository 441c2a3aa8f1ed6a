"""An event that comes late, or twice, reaches only what preceded it."""

import asyncio

import pytest

from playground.model import Say
from tests.acting import command, confirmed
from tests.forgetting.leaks import assert_forgotten, assert_remembered, is_stored, leak_after, use
from tests.world import BEN, GENERAL, marker


@pytest.mark.parametrize("how", ["repeated", "late"])
async def test_losing_a_channel_spares_what_came_after_the_bot_was_invited_back(world, secret, how):
    old, old_rule, new_rule, noted = marker(), marker(), marker(), marker()
    await use(world, leak_after("remember", quote=old), old)
    await command(world, "keep 77")
    await command(world, f"set prompt {old_rule}")
    await world.slack.remove_bot(GENERAL, deliver=how == "repeated")
    left = world.slack.envelopes[-1] if how == "repeated" else world.slack.held[-1]
    await world.slack.invite_bot(GENERAL)

    question = await world.ask(secret)
    await use(world, leak_after("remember", quote=noted), noted, thread=question)
    await confirmed(world, "age 7")
    await command(world, f"set prompt {new_rule}")
    await (world.slack.redeliver(left) if how == "repeated" else world.slack.deliver(left))
    await world.idle()

    status = (await command(world, "status")).text
    assert "the newest 200 messages, for up to 7 days" in status and new_rule in status
    assert noted in (await command(world, "notes")).text and not world.on_disk(old_rule)
    assert (await command(world, "audit")).text.count("removed from channel") == 1
    await assert_remembered(world, secret, thread=question)
    await assert_forgotten(world, old, thread=question)


async def test_a_repeated_stop_does_not_stop_the_next_answer(world):
    release = asyncio.Event()
    world.model.queue(Say("One.", hold=asyncio.Event()), Say("Two.", hold=release))
    question = await world.mention("first")
    await world.mention("second", thread=question)
    await world.model.until(lambda: world.model.active)
    await world.slack.stop(BEN, GENERAL, question)
    [stop] = [e for e in world.slack.envelopes if e.event.get("type") == "agent_session_stopped"]
    await world.model.until(lambda: len(world.model.requests) == 2)
    await world.slack.redeliver(stop)
    release.set()
    await world.idle()
    assert world.answers(question) == ["_Stopped._", "Two."]


@pytest.mark.parametrize("mode", ["auto", "mentions"])
async def test_a_follow_up_that_overtakes_its_question_is_answered_after_it(world, secret, mode):
    await command(world, f"set answer {mode}")
    world.model.script = lambda request: request.question
    question = await world.mention("first", deliver=False)
    await world.slack.post(BEN, GENERAL, secret, question)
    assert not is_stored(world, secret)
    for envelope in list(world.slack.held):
        await world.slack.deliver(envelope)
    await world.idle()
    assert world.answers(question) == ["Ben: first", f"Ben: {secret}"][: 2 if mode == "auto" else 1]


async def test_a_late_stop_does_not_stop_the_next_answer(world):
    one, two = asyncio.Event(), asyncio.Event()
    world.model.queue(Say("One more.", hold=one, hold_after=1), Say("Two.", hold=two))
    question = await world.mention("first")
    await world.mention("second", thread=question)
    await world.slack.until(lambda: world.answers(question))
    await world.slack.stop(BEN, GENERAL, question, deliver=False)
    one.set()
    await world.model.until(lambda: len(world.model.requests) == 2)
    await world.slack.deliver(world.slack.held[-1])
    two.set()
    await world.idle()
    assert world.answers(question)[-1] == "Two."
