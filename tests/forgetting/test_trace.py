"""What came from a message goes with it, across conversations and trims, and nothing else does."""

import pytest
from sqlalchemy import event

from bot.forgetting.changeset import Cause
from bot.forgetting.disclosure import told
from bot.forgetting.forget import Target, forget, forget_at_once
from bot.forgetting.preview import count as preview
from bot.forgetting.preview import forgetting
from storage.sources import Source
from storage.tables import conversations, ledger, reads, replies
from storage.tables.bans import Ban
from storage.tables.conversations import Conversation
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


async def forget_but_leave_in_slack(world, message):
    target = Target([Ban("message", message.channel, message.ts)])
    outcome = await world.bot.store.write(forget, target, Cause(ADA, message.channel, "test"))
    await world.idle()
    return outcome


async def forward(world, message, channel, **more):
    return await world.ask("see this", channel=channel, attachments=[world.slack.copy_of(message)], **more)


@pytest.mark.settings(keep=2)
async def test_the_trace_runs_through_trimmed_answers_and_other_channels(world, secret):
    source = last = await world.ask(secret)
    for user in (CY, ADA, CY):
        last = await forward(world, world.slack.replies(last)[0], source.channel, user=user)
        await world.trim()
    assert not world.on_disk(secret)
    abroad = await forward(world, world.slack.replies(last)[0], RANDOM)
    await assert_remembered(world, secret, thread=abroad)
    await world.delete(source)
    await assert_forgotten(world, secret, thread=abroad)
    await assert_forgotten(world, secret, thread=last)


async def test_answers_from_before_the_read_and_threads_that_never_read_it_stay(world, secret):
    reader = await world.ask("first", user=CY)
    before_the_read = own_marker(world, reader)
    source = await world.ask(f"the vault code is {secret}")
    bystander = await world.ask("unrelated", user=CY)
    await use(world, leak_after("recall", query="vault code"), thread=reader)
    assert disguised(secret) in world.answers(reader)[-1]

    await world.delete(source)
    await assert_forgotten(world, secret, thread=reader)
    assert before_the_read in world.prompt
    await assert_remembered(world, own_marker(world, bystander), thread=bystander)
    assert "erased.]" not in world.prompt


async def test_a_preview_counts_what_a_forget_erases_and_changes_nothing(world, secret):
    source = await use(world, leak_after("remember", quote=secret), secret)
    await world.ask("more", thread=source)
    await forward(world, source, RANDOM)
    erase = forgetting(Target([Ban("message", GENERAL, source.ts)]))
    counts = told(await preview(world.bot.store, erase, Cause(ADA, GENERAL, "test")), (), "test")
    assert counts == {"questions": 1, "answers": 3, "notes": 1, "copies": 1, "replies": 3}
    await world.idle()
    assert world.on_disk(secret)
    assert (await forget_but_leave_in_slack(world, source)).counts == counts
    assert not is_stored(world, secret)


@pytest.mark.parametrize("kind", ["question", "post"])
async def test_nothing_banned_gets_back_in_while_slack_still_shows_it(world, secret, kind):
    root = await world.ask("hello")
    text = f"vault {secret}"
    message = await (
        world.ask(text, thread=root) if kind == "question" else world.slack.post(CY, GENERAL, text, root)
    )
    await assert_remembered(world, secret, thread=root)
    reply = world.slack.replies(root)[-1]
    await forget_but_leave_in_slack(world, message)
    world.model.requests.clear()

    await world.ask("the thread", thread=root)
    await use(world, leak_after("summarize"), thread=root)
    await use(world, leak_after("summarize", scope="channel"))
    await use(world, leak_after("recall", query="vault"))
    await use(world, leak_after("remember", quote="vault"), thread=root)
    await forward(world, message, RANDOM)
    await forward(world, reply, RANDOM)
    await world.ask("the copy", thread=await world.slack.forward(CY, message, RANDOM))
    await world.slack.edit(message, f"{text} again")
    await world.restart()
    await world.ask("after a restart", thread=root)
    assert not any(is_among(request.text, secret) for request in world.model.requests)
    assert not is_stored(world, secret)


async def test_a_copy_goes_from_another_channel_and_the_question_around_it_stays(world, secret):
    original = await world.slack.post(CY, RANDOM, secret)
    question = await forward(world, original, GENERAL)
    await assert_remembered(world, secret, thread=question)
    await world.delete(original)
    await assert_forgotten(world, secret, thread=question)
    assert "see this" in world.prompt


@pytest.mark.sqlite_only
@pytest.mark.settings(allow_guests=False)
@pytest.mark.parametrize("how", ["deleted", "edited"])
async def test_a_copy_that_was_received_but_never_read_leaves_the_files_too(world, secret, how):
    guest = world.slack.add_user("UGUEST", "Guest", is_restricted=True)
    original = await world.slack.post(CY, RANDOM, secret)
    await forward(world, original, GENERAL, user=guest)
    assert not world.model.requests and world.on_disk(secret)
    await (world.slack.delete(original) if how == "deleted" else world.slack.edit(original, "never mind"))
    await world.idle()
    assert not world.on_disk(secret)


async def test_memory_stays_in_its_channel(world, secret):
    home = world.slack.dm(BEN)
    await use(world, leak_after("remember", quote=secret), f"vault {secret}", channel=home)
    await assert_remembered(world, secret, channel=home)
    world.model.requests.clear()
    await use(world, leak_after("recall", query="vault"), user=CY, channel=world.slack.dm(CY))
    await use(world, leak_after("recall", query="vault"), user=BEN, channel=GENERAL)
    assert len(world.model.requests) == 4
    assert not any(is_among(request.text, secret) for request in world.model.requests)


async def test_talk_that_does_not_concern_the_bot_never_reaches_the_disk(world, secret):
    asked = marker()
    root = await world.slack.post(ADA, GENERAL, secret)
    reply = await world.slack.post(CY, GENERAL, secret, root, broadcast=True)
    await world.slack.edit(reply, f"{secret} edited")
    await world.slack.forward(BEN, root, RANDOM)
    await world.ask(asked)
    assert world.on_disk(asked) and not is_stored(world, secret)


async def test_a_channels_whole_past_is_forgotten_in_a_few_statements(world, secret):
    """A replay is one transaction, which cannot afford a statement for each trimmed message."""

    def long_ago(tx):
        for number in range(600):
            ts, earlier = f"{1_700_000_001 + number}.000000", f"{1_700_000_000 + number}.000000"
            conversations.add(tx, Conversation(ts, GENERAL, checked=0, turn=1))
            for kind in ("question", "answer"):
                ledger.add(tx, ledger.Entry(GENERAL, ts, kind, ts, ts, BEN, float(ts), 1, "trimmed"))
            replies.add(tx, replies.PostedReply(GENERAL, f"{ts}1", ts, ts, number))
            reads.record(tx, ts, 1, [Source(k, GENERAL, earlier, earlier, BEN) for k in ("post", "answer")])

    def forget_all(tx):
        statements = []

        def count(*_):
            statements.append(1)

        event.listen(tx.connection, "before_cursor_execute", count)
        outcome = forget_at_once(tx, Target([Ban("channel", GENERAL)]), Cause(ADA, GENERAL, "test"))
        event.remove(tx.connection, "before_cursor_execute", count)
        return outcome.counts, len(statements), len(conversations.dirty(tx))

    await world.bot.store.write(long_ago)
    await assert_remembered(world, secret, thread=await world.ask(secret))
    counts, statements, to_clean = await world.bot.store.write(forget_all)
    assert counts == {"questions": 2, "answers": 2, "replies": 2}  # the 600 were never loaded
    assert statements < 60 and to_clean == 1
    await world.idle()
    assert not await world.bot.store.read(ledger.under, Ban("channel", GENERAL))
    await assert_forgotten(world, secret)


@pytest.mark.settings(keep=2)
async def test_forgetting_a_channel_follows_its_trimmed_threads_abroad(world, secret):
    source = await world.ask(secret)
    abroad = await forward(world, world.slack.replies(source)[0], RANDOM)
    for _ in range(2):  # the second reads only the first, so no live thread here leads to the source
        await use(world, None, "filler", user=ADA)
        await world.trim()
    assert is_stored(world, secret)
    await world.slack.delete_channel(GENERAL)
    await world.idle()
    await assert_forgotten(world, secret, thread=abroad)
