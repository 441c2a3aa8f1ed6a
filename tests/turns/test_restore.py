"""A restored store does not know the bot's later replies, and must not take them for its own leftovers."""

import asyncio

import pytest

from playground.model import Say
from tests.world import BEN, CY, GENERAL, RANDOM, marker


async def backup_during_an_answer(world, shown_words):
    """The question, and a backup from when so many words of its answer were in Slack."""
    hold = asyncio.Event()
    world.model.queue(Say("The first answer.", hold=hold, hold_after=shown_words))
    question = await world.mention("first")
    await world.model.until(lambda: world.model.active)
    if shown_words:
        await world.slack.until(lambda: world.answers(question))
        await world.slack.settled()
    return question, hold


async def restored(world, backup):
    await world.stop()
    world.restore(backup)
    await world.start()
    await world.idle()


@pytest.mark.parametrize("shown_words", [0, 1])
@pytest.mark.parametrize("later", [1, 8])
async def test_a_restore_replaces_only_the_reply_of_the_job_that_it_brings_back(world, shown_words, later):
    question, hold = await backup_during_an_answer(world, shown_words)
    backup = world.back_up()
    hold.set()
    await world.idle()
    for number in range(later):
        world.model.script = lambda _, number=number: f"Answer {number}."
        await world.ask("more", thread=question)
    world.model.script = lambda _: "Again."
    await restored(world, backup)
    assert world.answers(question) == [*(f"Answer {number}." for number in range(later)), "Again."]


async def test_the_answer_to_a_question_that_was_queued_in_the_backup_stays(world):
    question, hold = await backup_during_an_answer(world, 1)
    await world.mention("second", thread=question)
    backup = world.back_up()
    hold.set()
    await world.idle()
    _, second = world.slack.replies(question)
    await restored(world, backup)
    assert not second.deleted


async def test_a_later_answer_stays_though_the_jobs_own_reply_has_been_deleted(world):
    question, hold = await backup_during_an_answer(world, 0)
    backup = world.back_up()
    hold.set()
    await world.ask("second", thread=question)
    first, second = world.slack.replies(question)
    await world.delete(first)
    await restored(world, backup)
    assert not second.deleted


async def test_a_later_answer_stays_though_its_question_has_been_deleted(world):
    question, hold = await backup_during_an_answer(world, 1)
    backup = world.back_up()
    hold.set()
    await world.idle()
    await world.delete(await world.ask("second", user=CY, thread=question))
    _, second = world.slack.replies(question)
    await restored(world, backup)
    assert not second.deleted


@pytest.mark.parametrize(("user", "text"), [(CY, "good question"), (BEN, f"<@{CY}> have a look")])
async def test_talk_in_the_thread_does_not_hide_a_reply_that_was_posted_unawares(world, user, text):
    with world.slack.hold("chat.startStream") as hanging:
        question = await world.mention("hello")
        await hanging.arrived()
        await world.slack.post(user, GENERAL, text, question)
        await world.stop()
    await world.slack.until(lambda: world.answers(question))
    await world.start()
    await world.idle()
    assert world.answers(question) == ["OK."]


async def test_a_forwarded_reply_that_the_restored_store_does_not_know_is_not_read(world):
    secret, backup = marker(), world.back_up()
    world.model.queue(f"It is {secret}.")
    [reply] = world.slack.replies(await world.ask("what is the key?"))
    await restored(world, backup)
    await world.ask("see this", channel=RANDOM, attachments=[world.slack.copy_of(reply)])
    assert "see this" in world.prompt and secret not in world.prompt and not world.on_disk(secret)
