"""Slack can change a channel's id. Its memory follows, and so does all that is forgotten."""

import pytest

from tests.forgetting.leaks import assert_forgotten, assert_remembered, is_stored, own_marker
from tests.world import CY, GENERAL, RANDOM

NEW = "CRENAMED"


async def test_memory_follows_and_can_still_be_forgotten(world, secret):
    question = await world.ask(secret)
    await world.slack.change_channel_id(GENERAL, NEW)
    await world.slack.redeliver(world.slack.envelopes[-1])
    await assert_remembered(world, secret, thread=question)
    await world.delete(question)
    await assert_forgotten(world, secret, thread=question)


async def test_a_retry_under_the_old_id_brings_nothing_back(world, secret):
    root = await world.ask("hello")
    await world.delete(await world.ask(secret, thread=root))
    events = list(world.slack.envelopes)
    await world.slack.change_channel_id(GENERAL, NEW)
    for envelope in events:
        await world.slack.redeliver(envelope)
    assert not is_stored(world, secret)
    await world.idle()
    await assert_forgotten(world, secret, thread=root)


async def test_a_copy_that_names_the_old_id_stays_forgotten(world, secret):
    original = await world.slack.post(CY, GENERAL, secret)
    copy = await world.slack.forward(CY, original, RANDOM)
    await assert_remembered(world, secret, thread=copy)
    await world.delete(original)
    await world.slack.change_channel_id(GENERAL, NEW)
    await assert_forgotten(world, secret, thread=copy)


@pytest.mark.parametrize("deleted", ["question", "answer"])
async def test_a_deletion_that_overtakes_the_change(world, secret, deleted):
    question = await world.ask(secret)
    token = secret if deleted == "question" else own_marker(world, question)
    await world.slack.change_channel_id(GENERAL, NEW, deliver=False)
    await world.delete(question if deleted == "question" else world.slack.replies(question)[0])
    assert is_stored(world, token)
    await world.slack.deliver(world.slack.held[0])
    await world.ask("next", channel=NEW)
    assert token not in world.prompt
    await assert_forgotten(world, token, thread=question)


async def test_a_question_that_overtakes_the_change_counts_as_the_later_one(world):
    root = await world.ask("one")
    kept = own_marker(world, root)
    await world.slack.change_channel_id(GENERAL, NEW, deliver=False)
    early = await world.ask("two", thread=root)
    await world.slack.deliver(world.slack.held[0])
    await world.delete(early)
    await assert_remembered(world, kept, thread=root)
