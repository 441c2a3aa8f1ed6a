"""Where Slack's docs leave its behaviour open. Either way, only what was deleted is erased."""

import asyncio
import time

import pytest

from playground.model import Say
from storage.sources import Thread
from storage.tables import replies
from tests.world import BEN, CY, GENERAL, marker

DAY = 86_400
LABEL = {"subtype": "assistant_app_thread", "assistant_app_thread": {"title": "A title"}}
RELABELLED = {
    "its words stay": LABEL,
    "the title replaces them": LABEL | {"text": "A title", "blocks": None, "edited": {"ts": "2000000000.0"}},
    "a placeholder does": LABEL | {"text": "New chat", "blocks": None, "client_msg_id": None, "files": None},
    "it becomes the bot's": LABEL | {"text": "New chat", "blocks": None, "user": "UBOT"},
    "its key is revoked": {"subtype": "ekm_access_denied", "text": "Suspended", "blocks": None},
}


async def compared(world, down):
    async with down():
        pass
    await world.bot.reconciler.sweep()
    await world.idle()


def days_ago(days):
    return f"{time.time() - days * DAY:.6f}"


@pytest.mark.parametrize("how", RELABELLED)
async def test_a_relabelled_root_is_neither_deleted_nor_edited(world, down, secret, how):
    slack, filed = world.slack, marker()
    world.model.queue(f"You said {secret}.")
    root = await world.ask(secret, channel=slack.dm(BEN), files=[await slack.upload("a.txt", filed.encode())])
    previous, root.fields = slack.payload_of(root), RELABELLED[how]
    await slack.emit(slack.change_event(root, previous))
    await compared(world, down)
    await world.ask("and?", thread=root)
    assert world.prompt.count(secret) == 2 and filed in world.prompt and len(world.answers(root)) == 2


async def test_a_root_that_arrives_labelled_is_answered_and_can_be_edited(world, secret):
    slack = world.slack
    root = await world.mention(secret, channel=slack.dm(BEN), deliver=False)
    root.fields = LABEL | {"client_msg_id": None}
    await slack.send_event(slack.held.pop().event | LABEL)
    await world.idle()
    assert world.answers(root) == ["OK."]
    await slack.edit(root, "never mind")
    await world.idle()
    assert not world.on_disk(secret)


@pytest.mark.parametrize("says_limited", [True, False])
async def test_hidden_history_is_not_deleted(world, down, secret, says_limited):
    root = await world.slack.post(CY, GENERAL, "old", ts=days_ago(100))
    await world.ask(secret, thread=root)
    world.slack.hide_before, world.slack.says_limited = days_ago(90), says_limited
    await compared(world, down)
    assert world.on_disk(secret)


@pytest.mark.parametrize("raises_events", [True, False])
async def test_retention_erases_what_it_deletes_and_no_more(world, down, secret, raises_events):
    """Another old post shows that the plan hides nothing."""
    expired = await world.slack.post(CY, GENERAL, secret, ts=days_ago(400))
    await world.slack.post(CY, GENERAL, "not yet", ts=days_ago(200))
    world.model.queue(secret)
    await world.ask(kept := marker(), thread=expired)
    await world.slack.delete(expired, deliver=raises_events)
    await compared(world, down)
    assert not world.on_disk(secret) and world.on_disk(kept)


@pytest.mark.parametrize("form", ["listed", "left out", "thread not found", "without a subtype"])
async def test_a_deleted_root_takes_none_of_its_replies_along(world, down, secret, form):
    slack, kept, deleted = world.slack, marker(), marker()
    root = await world.ask(secret)
    await world.ask(kept, user=CY, thread=root)
    await slack.delete(await world.ask(deleted, user=CY, thread=root), deliver=False)
    await slack.delete(root, deliver=False)
    if form == "without a subtype":
        slack.messages(GENERAL)[0].fields = {"subtype": None}
    else:
        slack.tombstones = form
    await compared(world, down)
    assert world.on_disk(kept) and not world.on_disk(secret) and not world.on_disk(deleted)


@pytest.mark.parametrize(
    "fields", [{"subtype": "streamed", "text": ""}, {"subtype": "bot_message", "user": None}]
)
async def test_a_streamed_answer_stays_however_it_is_listed(world, down, secret, fields):
    world.model.queue(secret)
    question = await world.ask("hello")
    world.slack.replies(question)[0].fields = fields
    await compared(world, down)
    await world.ask("and?", thread=question)
    assert secret in world.prompt


async def test_an_open_stream_that_is_not_listed_is_not_deleted(world):
    release, world.slack.lists_open_streams = asyncio.Event(), False
    world.model.queue("Hello.", Say("One two three.", hold=release, hold_after=1))
    question = await world.ask("hello")
    await world.mention("count", thread=question)

    async def is_recorded():
        return len(await world.bot.store.read(replies.in_thread, Thread(GENERAL, question.ts))) == 2

    await world.slack.until(is_recorded)
    await world.bot.reconciler.note_gap()
    await world.bot.reconciler.sweep()
    assert world.slack.calls_to("conversations.replies")
    release.set()
    await world.idle()
    assert world.answers(question) == ["Hello.", "One two three."]


@pytest.mark.parametrize("change", ["archive", "convert"])
@pytest.mark.parametrize("kind", ["channel", "group"])
async def test_archiving_or_converting_a_channel_erases_nothing(world, down, secret, change, kind):
    channel = world.slack.add_channel("CPLANS", "plans", [BEN], kind)
    await world.ask(secret, channel=channel)
    world.slack.fail("conversations.info", 503)  # Slack then sends the event again
    await getattr(world.slack, change)(channel, says_left=True)
    await compared(world, down)
    assert world.on_disk(secret)
    await world.slack.delete_channel(channel)
    await world.idle()
    assert not world.on_disk(secret)


async def test_a_removal_erases_though_slack_never_says_what_became_of_the_channel(world, secret):
    await world.ask(secret)
    world.slack.fail("conversations.info", 503, times=None)
    world.slack.retry_delays = (0, 0, 0)
    await world.slack.remove_bot(GENERAL)
    await world.idle()
    assert not world.on_disk(secret)


async def test_what_was_deleted_while_the_bot_was_out_of_a_channel_goes_when_it_returns(world, secret):
    slack, place = world.slack, world.slack.channels[GENERAL]
    root = await world.ask(kept := marker())
    question = await world.ask(secret, thread=root)
    place.members.remove(slack.bot_user)
    await slack.archive(GENERAL, says_left=True)
    place.archived = False
    await slack.delete(question, deliver=False)
    await slack.invite_bot(GENERAL)
    await world.ask("and?", thread=root)
    assert kept in world.prompt and secret not in world.prompt and not world.on_disk(secret)
