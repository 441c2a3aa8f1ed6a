"""Deleting in Slack forgets, with no further click."""

import logging

import pytest

from playground.model import Call
from storage.tables import audit
from tests.acting import command
from tests.forgetting.leaks import (
    assert_forgotten,
    assert_remembered,
    disguised,
    is_among,
    is_stored,
    leak_after,
    own_marker,
    use,
)
from tests.world import ADA, BEN, CY, GENERAL, RANDOM, marker


def place(world, kind):
    if kind == "im":
        return world.slack.dm(BEN)
    return world.slack.add_channel("GPLACE" if kind != "channel" else "CPLACE", "place", [BEN, CY], kind)


@pytest.mark.parametrize("kind", ["channel", "group", "im", "mpim"])
async def test_a_deleted_question_goes_with_its_echoes_and_the_rest_stays(world, secret, kind):
    earlier, later = marker(), marker()
    root = await world.ask(earlier, channel=place(world, kind))
    first_answer = own_marker(world, root)
    question = await world.ask(secret, thread=root)
    await world.ask(later, thread=root)
    assert secret in world.prompt and world.on_disk(secret) and world.on_disk(disguised(secret))

    await world.delete(question)
    await assert_forgotten(world, secret, thread=root)
    assert all(kept in world.prompt for kept in (earlier, first_answer, later))
    markers = [m["role"] for m in world.model.requests[-1].messages if "erased.]" in str(m["content"])]
    assert set(markers) == {"user"}, "a model imitates what stands in its own turns"


async def test_a_key_goes_from_the_reply_and_the_tool_calls_too(world, secret):
    world.model.queue(Call("calculate", {"expression": secret}), f"Your key is {secret}.")
    question = await world.ask(f"Is {secret} a valid key?")
    await world.ask("sure?", thread=question)
    assert world.prompt.count(secret) >= 3
    await world.delete(question)
    await assert_forgotten(world, secret, thread=question)


async def test_a_tombstone_is_a_deletion_and_its_placeholder_is_not_kept(world, secret):
    root = await world.slack.post(ADA, GENERAL, secret)
    await assert_remembered(world, secret, thread=root)
    await world.delete(root)
    assert world.slack.messages(GENERAL)[0].subtype == "tombstone"
    await assert_forgotten(world, secret, thread=root)
    assert "was deleted" not in world.prompt and not world.on_disk("This message was deleted.")


@pytest.mark.parametrize("kind", ["reply", "broadcast", "app"])
async def test_what_others_posted_is_stored_only_inside_answers_and_goes_from_them(world, secret, kind):
    root = await world.ask("hello")
    if kind == "app":
        post = await world.slack.post_as_app(GENERAL, secret, root)
    else:
        post = await world.slack.post(CY, GENERAL, secret, root, broadcast=kind == "broadcast")
    await assert_remembered(world, secret, thread=root)
    assert not world.on_disk(secret)
    await world.delete(post)
    await assert_forgotten(world, secret, thread=root)


async def test_deleting_the_bots_answer_keeps_the_question(world, secret):
    question = await world.ask(secret)
    answer = own_marker(world, question)
    await assert_remembered(world, answer, thread=question)
    await world.delete(world.slack.replies(question)[0])
    await assert_forgotten(world, answer, thread=question)
    assert secret in world.prompt


async def test_deleting_one_part_of_a_long_answer_forgets_all_of_it(world, secret):
    world.model.queue(f"{secret} " + "word " * 3000)
    question = await world.ask("at length")
    first, *_, last = world.slack.replies(question)
    assert secret in first.text and world.on_disk(secret)
    await world.delete(last)
    await assert_forgotten(world, secret, thread=question)


async def test_a_deletion_that_overtakes_its_message(world, secret):
    question = await world.mention(secret, deliver=False)
    await world.delete(question)
    for envelope in list(world.slack.held):
        await world.slack.deliver(envelope)
    await world.idle()
    assert not world.model.requests
    await assert_forgotten(world, secret)


async def test_retries_bring_nothing_back_and_erase_nothing_newer(world, secret):
    root = await world.ask("hello")
    question = await world.ask(secret, thread=root)
    await world.delete(question)
    await world.ask("later", thread=root)
    later, events, requests = own_marker(world, root), list(world.slack.envelopes), len(world.model.requests)
    await world.restart()
    for envelope in events:
        await world.slack.redeliver(envelope)
    await world.idle()
    assert len(world.model.requests) == requests
    await assert_forgotten(world, secret, thread=root)
    assert later in world.prompt


@pytest.mark.parametrize("deleted", ["file", "message"])
async def test_a_files_text_goes_with_the_file_or_its_message(world, secret, deleted):
    file = await world.slack.upload("keys.txt", secret.encode())
    question = await world.ask("read this one", files=[file])
    await assert_remembered(world, secret, thread=question)
    await (world.slack.delete_file(file) if deleted == "file" else world.slack.delete(question))
    await world.idle()
    await assert_forgotten(world, secret, thread=question)
    assert ("read this one" in world.prompt) == (deleted == "file")


@pytest.mark.parametrize("how", ["delete_channel", "remove_bot"])
@pytest.mark.parametrize("kind", ["channel", "group"])
async def test_a_lost_channel_is_erased_and_the_others_are_not(world, secret, how, kind):
    channel, other = place(world, kind), marker()
    await use(world, leak_after("remember", quote=secret), secret, channel=channel)
    await world.ask(other)
    assert is_stored(world, secret)
    await getattr(world.slack, how)(channel)
    await world.idle()
    assert not is_stored(world, secret)
    await assert_remembered(world, other)


async def test_a_bot_that_is_invited_back_does_not_read_the_past_again(world, secret):
    root = await world.slack.post(ADA, GENERAL, secret)
    await assert_remembered(world, secret, thread=root)
    await world.slack.remove_bot(GENERAL)
    await world.slack.invite_bot(GENERAL)
    await world.idle()
    await assert_forgotten(world, secret, thread=root)


async def test_an_uninstall_erases_everything(world):
    secrets = {channel: marker() for channel in (GENERAL, RANDOM, world.slack.dm(BEN))}
    for channel, secret in secrets.items():
        await use(world, leak_after("remember", quote=secret), secret, channel=channel)
    await world.slack.send_event({"type": "tokens_revoked", "tokens": {"bot": [world.slack.bot_user]}})
    await world.idle()
    assert all(world.on_disk(secret) for secret in secrets.values())
    await world.slack.uninstall()
    await world.idle()
    assert not any(is_stored(world, secret) for secret in secrets.values())


@pytest.mark.parametrize("how", ["delete_channel", "remove_bot", "uninstall"])
async def test_a_channels_own_prompt_goes_with_it_though_nobody_ever_asked_there(world, secret, how):
    await command(world, f"set prompt {secret}", channel=RANDOM)
    assert world.on_disk(secret)
    await (world.slack.uninstall() if how == "uninstall" else getattr(world.slack, how)(RANDOM))
    await world.idle()
    assert not world.on_disk(secret)


async def test_the_audit_and_the_logs_say_what_happened_but_hold_no_text(world, secret, caplog):
    caplog.set_level(logging.DEBUG, "bot")
    caplog.set_level(logging.DEBUG, "handlers")
    await world.delete(await world.slack.post(CY, GENERAL, "never read"))
    await world.delete(await world.ask(secret))
    [record] = await world.bot.store.read(audit.newest, GENERAL, 10)
    assert (record.actor, record.reason, record.counts) == (
        "slack",
        "deleted",
        {"questions": 1, "answers": 1},
    )
    assert [entry.message for entry in caplog.records].count("erased") == 1
    assert not is_among(str([vars(entry) for entry in caplog.records]), secret)
