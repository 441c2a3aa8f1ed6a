"""The ledger's rows of trimmed conversations are packed, and still do all that they did."""

import pytest
from sqlalchemy import select, update

from bot.forgetting import notice
from storage import schema
from storage.tables import accounts, ledger
from storage.tables.packs import packing
from storage.tables.packs.contents import TABLES
from storage.tables.packs.unpacking import unpack
from tests.acting import command, confirmed, forget_by_shortcut, notices
from tests.reading_slack.calling import read
from tests.world import ADA, BEN, CY, GENERAL, RANDOM, marker

pytestmark = pytest.mark.settings(keep=2)


@pytest.fixture
def stopped_world(stopped_world, monkeypatch):
    monkeypatch.setattr(packing, "PACK_MESSAGES", 1)
    stopped_world.model.script = lambda request: marker()
    return stopped_world


def ledger_rows(tx):
    return {table.name: set(tx.connection.execute(select(table))) for table in TABLES}


async def is_packed(world, question):
    rows = await world.bot.store.read(ledger_rows)
    return question.root not in {row.thread for row in rows["messages"]}


async def packed(world, *questions):
    """Another person's question pushes these out of memory."""
    await world.ask("something else", user=ADA)
    await world.trim()
    assert all([await is_packed(world, question) for question in questions])


async def is_readable(world, question):
    """Whether a tool still reads its answer from Slack."""
    [reply] = world.slack.replies(question)
    return reply.text in await read(world, link=world.slack.permalink(reply), where={"user": ADA})


async def test_unpacking_gives_back_every_row(world):
    await command(world, "about me I like it short", BEN)
    asked = [await world.ask("one"), await world.ask("two", files=[await world.slack.upload("a.txt", b"a")])]
    await world.ask("three", thread=asked[0])
    await world.ask("something else", user=ADA)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(packing, "PACK_MESSAGES", 1000)
        await world.trim()
    store = world.bot.store
    before = await store.read(ledger_rows)
    planned = [each for some in await store.read(packing.plan, GENERAL, 10) for each in some]
    await store.write(packing.pack, planned)
    assert all(rows < before[table] for table, rows in (await store.read(ledger_rows)).items())
    assert await store.read(ledger.count_questions, BEN, 0, 1e12) == 3
    await store.read(unpack, "channel", [(GENERAL,)])
    assert await store.read(ledger_rows) == before
    assert not await store.read(lambda tx: tx.connection.execute(select(schema.pack_keys)).all())


async def test_a_retry_is_not_answered_again_and_a_follow_up_is(world):
    question = await world.ask("one")
    events = list(world.slack.envelopes)
    await packed(world, question)
    for envelope in events:
        await world.slack.redeliver(envelope)
    await world.idle()
    assert len(world.answers(question)) == 1
    await packed(world, question)
    await world.slack.post(BEN, GENERAL, "and without a mention?", question)
    await world.idle()
    assert len(world.answers(question)) == 2 and "left out" in world.prompt


async def test_a_deletion_reaches_packed_readers_and_offers_their_replies(world, monkeypatch):
    monkeypatch.setattr(notice, "QUIET_SECONDS", 0)
    asked = [await world.ask("one"), await world.ask("two"), await world.ask("mine", user=CY)]
    await packed(world, *asked)
    await world.delete(asked[0])
    [card] = notices(world, BEN)
    await world.trim()
    assert not await is_readable(world, asked[1]) and await is_readable(world, asked[2])
    await world.slack.click(BEN, card, "delete_replies")
    await world.idle()
    assert [len(world.answers(question)) for question in asked] == [0, 0, 1]


@pytest.mark.parametrize("is_deleted", [True, False])
async def test_a_post_that_is_read_in_too_many_packs_is_traced_without_opening_them(
    world, monkeypatch, is_deleted
):
    monkeypatch.setattr("storage.tables.packs.unpacking.MOST_UNPACKED", 1)
    asked = [await world.ask(text) for text in ("code 99x", "two", "three")] + [await world.ask("mine", CY)]
    await packed(world, *asked)
    await (world.slack.delete(asked[0]) if is_deleted else world.slack.edit(asked[0], "never mind"))
    await world.idle()
    assert await is_packed(world, asked[2])
    assert [await is_readable(world, question) for question in asked[2:]] == [False, True]


async def test_the_shortcut_on_a_packed_reply_deletes_it(world):
    question = await world.ask("one")
    await packed(world, question)
    await forget_by_shortcut(world, world.slack.replies(question)[0], withdraw=True)
    await world.idle()
    assert not world.answers(question)


async def test_forget_me_opens_no_pack_and_still_reaches_what_came_from_the_person(world):
    post = await world.slack.post(BEN, GENERAL, "a remark")
    asked = [await world.ask("on that?", CY, thread=post), await world.ask("mine", user=CY)]
    await packed(world, *asked)
    assert BEN in await world.bot.store.read(accounts.in_memory)
    await confirmed(world, "forget me", BEN)
    assert await is_packed(world, asked[0])
    assert BEN not in await world.bot.store.read(accounts.in_memory)
    assert [await is_readable(world, question) for question in asked] == [False, True]


async def test_a_change_of_about_me_and_an_edit_keep_packed_replies_from_being_read(world):
    await command(world, "about me my badge is 4711x", BEN)
    post = await world.slack.post(CY, GENERAL, "code 99x")
    asked = [await world.ask("one"), await world.ask("kept", CY), await world.ask("and?", CY, thread=post)]
    await packed(world, *asked)
    await command(world, "about me nothing", BEN)
    await world.slack.edit(post, "never mind")
    await world.idle()
    assert [await is_readable(world, question) for question in asked] == [False, True, False]


async def test_an_answer_that_was_read_is_not_packed(world, secret):
    source = await world.ask("one")
    await packed(world, source)
    world.model.queue(secret)
    await world.ask("see", channel=RANDOM, attachments=[world.slack.copy_of(world.slack.replies(source)[0])])
    await packed(world)
    assert not await is_packed(world, source) and world.on_disk(secret)
    await confirmed(world, "forget all")
    assert not world.on_disk(secret)


async def test_a_conversation_that_has_read_a_runs_question_is_not_packed(world):
    source, reader = await world.ask("one"), await world.ask("two")
    run = await world.bot.store.read(ledger.find, GENERAL, source.ts, "question")
    await world.bot.store.write(ledger.change, [run], origin="schedule")
    await packed(world)
    assert not await is_packed(world, reader)


async def test_packs_follow_a_new_channel_id(world):
    question = await world.ask("one")
    await packed(world, question)
    await world.slack.change_channel_id(GENERAL, "CRENAMED")
    await world.idle()
    assert await world.bot.store.read(ledger.find, "CRENAMED", question.ts, "answer")


async def test_a_damaged_pack_stops_no_erasure(world, secret):
    old = await world.ask("one")
    world.model.queue(secret)
    await world.ask("two")
    await world.trim()
    assert await is_packed(world, old) and world.on_disk(secret)
    await world.bot.store.write(lambda tx: tx.connection.execute(update(schema.packs).values(contents="?")))
    await world.delete(old)
    assert not world.on_disk(secret)
