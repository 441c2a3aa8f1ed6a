"""A forget never waits for the model, and no running turn brings the text back."""

import asyncio

import pytest

from playground.model import Call, Say
from storage.tables import inbox
from tests.acting import command, confirm, press
from tests.forgetting.leaks import assert_forgotten, hold_next, is_among, is_stored, leak, leak_after
from tests.world import ADA, CY, GENERAL, RANDOM, marker


async def half_answered(world, text, **where):
    """A question whose reply shows in Slack while the model is held."""
    release = hold_next(world)
    question = await world.mention(text, **where)
    reply = await world.slack.until(
        lambda: [r for r in world.slack.replies(question) if r.streaming and r.text]
    )
    return question, reply[0], release


async def erased(world):
    async def done():
        return await world.bot.store.read(inbox.oldest, "erasure") is None

    await world.slack.until(done)


async def test_a_deleted_question_gets_no_answer_and_its_half_reply_is_removed(world, secret):
    question, reply, _ = await half_answered(world, secret)
    assert world.on_disk(secret)
    await world.delete(question)
    await world.model.until(lambda: not world.model.active)
    assert reply.deleted and not world.answers(question) and len(world.model.requests) == 1
    await assert_forgotten(world, secret)


@pytest.mark.parametrize("place", ["same thread", "other thread"])
async def test_a_turn_that_has_read_it_is_answered_again_without_it(world, secret, place):
    source = await world.ask(secret)
    question, reply, _ = await half_answered(
        world, "go on", thread=source if place == "same thread" else None
    )
    assert secret in world.prompt
    await world.delete(source)
    assert reply.deleted and not is_among(world.prompt, secret) and world.prompt.endswith("go on")
    [answer] = [r for r in world.slack.replies(question) if r.ts > question.ts]
    assert not is_among(answer.text, secret) and not is_stored(world, secret)


async def test_a_turn_that_has_not_read_it_goes_on_and_holds_nothing_up(world, secret):
    source = await world.ask(secret, channel=RANDOM)
    question, reply, release = await half_answered(world, "slow")
    await world.slack.delete(source)
    await erased(world)
    assert not is_stored(world, secret) and reply.streaming
    release.set()
    await world.idle()
    assert world.slack.replies(question) == [reply]


async def test_queued_questions_are_answered_in_order_without_it(world, secret):
    queued_secret = marker()
    root = await world.ask("hello")
    source, _, _ = await half_answered(world, secret, thread=root)
    queued = [await world.mention(text, thread=root) for text in ("one", queued_secret, "two")]
    assert world.on_disk(queued_secret)
    await world.slack.delete(queued[1])
    await erased(world)
    assert not world.on_disk(queued_secret) and len(world.model.requests) == 2
    await world.delete(source)
    later = world.model.requests[2:]
    assert [request.question for request in later] == ["Ben: one", "Ben: two"]
    assert not any(is_among(request.text, token) for request in later for token in (secret, queued_secret))
    assert len(world.answers(root)) == 3


async def test_a_deleted_file_leaves_no_name_in_a_waiting_forward_of_its_post(world, secret):
    file = await world.slack.upload(f"{secret}.txt", b"hello")
    original = await world.slack.post(CY, RANDOM, "the file", files=[file])
    root, _, _ = await half_answered(world, "hello")
    queued = marker()
    await world.mention(queued, thread=root, attachments=[world.slack.copy_of(original)])
    await world.slack.delete_file(file)
    await erased(world)
    assert world.on_disk(queued) and not world.on_disk(secret)


async def test_questions_that_arrive_together_each_see_the_one_before(world):
    root = await world.ask("hello")
    _, _, release = await half_answered(world, "held", thread=root)
    texts = [marker() for _ in range(3)]
    for text in texts:
        await world.mention(text, thread=root)
    release.set()
    await world.idle()
    assert [request.question for request in world.model.requests[2:]] == [f"Ben: {text}" for text in texts]
    assert all(text in world.prompt for text in texts) and len(world.answers(root)) == 5


async def test_deleting_a_half_written_reply_ends_that_answer(world):
    question, reply, _ = await half_answered(world, "hello")
    await world.delete(reply)
    assert not world.answers(question) and len(world.model.requests) == 1
    await assert_forgotten(world, reply.text.split()[0], thread=question)
    assert "hello" in world.prompt


async def test_an_edit_in_mid_answer_replaces_the_reply(world, secret):
    question, reply, _ = await half_answered(world, secret)
    await world.slack.edit(question, f"<@{world.slack.bot_user}> the new text")
    await world.idle()
    assert reply.deleted and len(world.answers(question)) == 1 and "the new text" in world.prompt
    assert not is_stored(world, secret)


@pytest.mark.parametrize("how", ["deleted", "edited"])
async def test_a_listing_that_was_under_way_brings_nothing_back(world, secret, how):
    root = await world.slack.post(ADA, GENERAL, "topic")
    post = await world.slack.post(CY, GENERAL, secret, root)
    with world.slack.hold("conversations.replies", when="after") as hold:
        await world.mention("what is this?", thread=root)
        await hold.arrived()
        await (world.slack.delete(post) if how == "deleted" else world.slack.edit(post, "never mind"))
    await world.idle()
    [request] = world.model.requests
    assert "topic" in request.text and secret not in request.text


async def test_a_summary_that_was_under_way_is_discarded(world, secret):
    post = await world.slack.post(CY, GENERAL, secret)
    await world.slack.post(CY, GENERAL, "harmless")
    world.model.queue(
        Call("summarize", {"scope": "channel"}), Say(secret, hold=asyncio.Event(), hold_after=1)
    )
    world.model.script = leak_after("summarize", scope="channel")
    question = await world.mention("sum it up")
    await world.model.until(lambda: secret in world.prompt if world.model.requests else False)
    await world.delete(post)
    assert not any(is_among(request.text, secret) for request in world.model.requests[2:])
    assert "harmless" in world.model.requests[-2].text and len(world.answers(question)) == 1
    assert not is_stored(world, secret)


async def test_a_file_that_is_deleted_during_its_download_is_not_read(world, secret):
    file = await world.slack.upload("keys.txt", secret.encode())
    with world.slack.hold("download", when="after") as hold:
        question = await world.mention("read this", files=[file])
        await hold.arrived()
        await world.slack.delete_file(file)
    await world.idle()
    assert len(world.answers(question)) == 1 and not is_stored(world, secret)
    assert not any(secret in request.text for request in world.model.requests)


@pytest.mark.parametrize("next_step", ["the answer", "a tool call"])
async def test_a_turn_that_is_not_stopped_in_time_can_neither_ask_nor_write(
    world, secret, monkeypatch, caplog, next_step
):
    """As on a replica that has not yet heard of the erasure."""
    monkeypatch.setattr("bot.turns.cancellation._expire", lambda scope: None)
    source, release = await world.ask(secret), asyncio.Event()
    call = Call("calculate", {"expression": "1"}, hold=release)
    world.model.queue(Say(secret, hold=release) if next_step == "the answer" else call)
    world.model.script = leak
    await world.mention("go on", thread=source)
    await world.model.until(lambda: len(world.model.requests) == 2)
    await world.slack.delete(source)
    release.set()
    await world.idle()
    assert [is_among(request.text, secret) for request in world.model.requests] == [True, True, False]
    assert "a turn failed" not in caplog.messages
    assert not is_stored(world, secret)


async def test_a_removed_note_is_in_no_later_request_of_a_running_turn(world, secret):
    world.model.script, release = None, asyncio.Event()
    world.model.queue(
        Call("remember", {"quote": secret}), "OK.", Call("calculate", {"expression": "1"}, hold=release)
    )
    await world.ask(f"note {secret}", thread=await world.slack.post(CY, GENERAL, "a thread"))
    await world.mention("other", user=CY)
    await world.model.until(lambda: len(world.model.requests) == 3)
    assert secret in world.prompt
    await confirm(world, await press(world, await command(world, "notes"), "remove_note"))
    release.set()
    await world.idle()
    assert world.model.requests[3:] and not any(secret in r.text for r in world.model.requests[3:])
