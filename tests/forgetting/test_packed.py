"""Where packs meet the other ways of forgetting: large erasures, the notice and a restore."""

import pytest
from sqlalchemy import select

from bot.forgetting import notice
from bot.forgetting.changeset import Cause
from bot.forgetting.forget import Target, forget, forget_at_once
from bot.forgetting.large import finishing, portions, steps
from bot.forgetting.large import plan as plans
from bot.forgetting.large.recount import recount
from handlers.stores import open_configured
from storage import schema
from storage.sources import ANYWHERE
from storage.tables import fence, ledger, reads
from storage.tables.bans import Ban
from storage.tables.packs import packing, unpacking
from tests.acting import confirmed, forget_by_shortcut, notices, open_dialog
from tests.forgetting.leaks import is_stored
from tests.memory.test_packs import is_packed, is_readable, packed
from tests.world import ADA, BEN, CY, GENERAL, RANDOM

pytestmark = pytest.mark.settings(keep=2)

FORGET_BEN = Cause(BEN, GENERAL, "forget me")


@pytest.fixture(autouse=True)
def small_packs(monkeypatch):
    monkeypatch.setattr(packing, "PACK_MESSAGES", 1)
    monkeypatch.setattr(unpacking, "MOST_UNPACKED", 1)
    monkeypatch.setattr(portions, "ROWS_PER_QUERY", 0)


def unpack_all(tx):
    unpacking.unpack(tx, "channel", [(GENERAL,), (RANDOM,)])


def ledger_after(tx, ban, *, in_packs, in_portions):
    with tx.rehearsal() as trial:
        if not in_packs:
            unpack_all(trial)
        if in_portions:
            job = plans.queue(trial, [ban], None, FORGET_BEN).job
            steps.begin(trial, job, set(), steps.banned_until(trial, plans.find(trial, job)))
            while steps.step(trial, job):
                pass
        else:
            forget_at_once(trial, Target([ban]), FORGET_BEN)
        unpack_all(trial)
        return {row[:3]: (row.state, row.traced) for row in trial.connection.execute(select(schema.messages))}


async def test_every_form_of_the_full_rule_leaves_the_same_ledger(world, monkeypatch):
    slack = world.slack
    early = await world.ask("mine", ADA)
    await confirmed(world, "forget me", ADA)
    await world.ask("after that forget", CY, thread=early)
    remark = await slack.post(BEN, GENERAL, "a remark")
    await world.ask("on that?", CY, thread=remark)
    shared = await world.ask("first", CY, RANDOM)
    await world.ask("second", BEN, thread=shared)
    await world.ask("third", CY, thread=shared)
    await world.ask("see", CY, RANDOM, attachments=[slack.copy_of(remark)])
    source = await world.ask("one", BEN)
    await world.ask("and this", ADA, RANDOM, attachments=[slack.copy_of(slack.replies(source)[0])])
    await world.ask("something else", ADA)
    store = world.bot.store
    bans = [Ban("author", ANYWHERE, BEN), Ban("author", RANDOM, CY), Ban("channel", GENERAL)]
    with monkeypatch.context() as patch:
        patch.setattr(packing, "PACK_MESSAGES", 1000)
        await world.trim()
    expected = [await store.write(ledger_after, ban, in_packs=False, in_portions=False) for ban in bans]
    for channel in (GENERAL, RANDOM):
        for planned in await store.read(packing.plan, channel, 10):
            await store.write(packing.pack, planned)
    assert all([await is_packed(world, each) for each in (early, remark, shared)])

    monkeypatch.setattr(portions, "ROWS_PER_COMMIT", 2)
    for in_packs, in_portions in [(True, False), (False, True), (True, True)]:
        how = {"in_packs": in_packs, "in_portions": in_portions}
        assert [await store.write(ledger_after, ban, **how) for ban in bans] == expected, how


async def test_deleting_a_root_spares_the_packed_readers_of_a_reply_to_it(world):
    root = await world.slack.post(ADA, GENERAL, "a root")
    reply = await world.slack.post(ADA, GENERAL, "a reply", root)
    asked = [await world.ask("see", each, attachments=[world.slack.copy_of(reply)]) for each in (BEN, CY)]
    await packed(world, *asked)
    await world.delete(root)
    assert [await is_readable(world, question) for question in asked] == [True, True]


async def test_forgetting_a_thread_reaches_the_packed_readers_of_its_root_and_its_replies(world):
    root = await world.slack.post(ADA, GENERAL, "a root")
    posts = [root, await world.slack.post(ADA, GENERAL, "a reply", root)]
    copies = [(each, world.slack.copy_of(post)) for each, post in zip((BEN, CY), posts, strict=True)]
    asked = [await world.ask("see", each, attachments=[copy]) for each, copy in (*copies, copies[1])]
    await packed(world, *asked)
    await world.bot.store.write(forget, Target([Ban("thread", GENERAL, root.ts)]), FORGET_BEN)
    assert not any([await is_readable(world, question) for question in asked])


async def test_the_notice_offers_the_replies_of_readers_in_too_many_packs(world, monkeypatch):
    monkeypatch.setattr(notice, "QUIET_SECONDS", 0)
    post = await world.slack.post(ADA, GENERAL, "a remark")
    asked = [await world.ask("see", each, attachments=[world.slack.copy_of(post)]) for each in (BEN, CY)]
    await packed(world, *asked)
    await world.delete(post)
    [card] = notices(world, ADA)
    await world.trim()
    await world.slack.click(ADA, card, "delete_replies")
    await world.idle()
    assert [world.answers(question) for question in asked] == [[], []]


@pytest.mark.parametrize(
    ("rule", "withdraw", "stay"), [("full", True, False), ("full", False, True), ("narrow", True, True)]
)
async def test_the_dialog_deletes_the_replies_of_readers_in_too_many_packs(world, rule, withdraw, stay):
    post = await world.slack.post(ADA, GENERAL, "a remark")
    asked = [await world.ask("see", each, attachments=[world.slack.copy_of(post)]) for each in (BEN, CY)]
    unrelated = await world.ask("mine", BEN)
    await packed(world, *asked, unrelated)
    assert "older ones" in (await open_dialog(world, post, ADA)).text
    await world.slack.submit(ADA, {"rule": rule, "withdraw": withdraw})
    await world.idle()
    assert [bool(world.answers(each)) for each in (*asked, unrelated)] == [stay, stay, True]
    told = [each.text for each in world.slack.privates(ADA)]
    assert ("I deleted 2 replies of mine from Slack." in told) is not stay


@pytest.mark.parametrize("first", ["edit", "narrow"])
async def test_the_narrow_rule_leaves_readers_in_too_many_packs_for_a_later_forget(world, first):
    post = await world.slack.post(ADA, GENERAL, "a remark on 99x")
    asked = [await world.ask("see", each, attachments=[world.slack.copy_of(post)]) for each in (BEN, CY)]
    await packed(world, *asked)
    if first == "edit":
        await world.slack.edit(post, "a remark")
    else:
        await forget_by_shortcut(world, post, ADA, "narrow", withdraw=True)
    await world.idle()
    assert not await is_readable(world, asked[0])
    await world.trim()
    await forget_by_shortcut(world, post, ADA, withdraw=True)
    await world.idle()
    assert [world.answers(each) for each in asked] == [[], []]


async def test_a_packed_read_follows_an_edit_so_that_no_comparison_finds_it_again(world):
    post = await world.slack.post(ADA, GENERAL, "a remark")
    asked = [await world.ask("see", each, attachments=[world.slack.copy_of(post)]) for each in (BEN, CY)]
    await packed(world, *asked)
    await world.slack.edit(post, "a remark, and more")
    await world.idle()
    await world.bot.store.write(unpack_all)
    found = await world.bot.store.read(reads.under, Ban("message", GENERAL, post.ts))
    assert [read.source.revision for read in found] == [post.edited["ts"]] * 2


@pytest.mark.parametrize("is_member", [True, False])
async def test_the_dialog_mentions_packed_readers_only_in_channels_that_the_person_can_read(world, is_member):
    other = world.slack.add_channel("CCLOSED", "closed", [BEN, CY, *[ADA] * is_member], kind="group")
    post = await world.slack.post(ADA, GENERAL, "a remark")
    copy = world.slack.copy_of(post)
    asked = [await world.ask("see", each, other, attachments=[copy]) for each in (BEN, CY)]
    await world.ask("something else", BEN, other)
    await packed(world, *asked)
    assert ("older ones" in (await open_dialog(world, post, ADA)).text) is is_member
    await world.slack.submit(ADA, {"rule": "full", "withdraw": True})
    await world.idle()
    assert [world.answers(each) for each in asked] == [[], []]
    assert any("replies" in each.text for each in world.slack.privates(ADA)) is is_member


@pytest.mark.parametrize("is_deleted", [True, False])
async def test_a_restore_does_not_bring_back_the_answers_of_readers_in_too_many_packs(
    world, secret, is_deleted
):
    post = await world.slack.post(ADA, GENERAL, f"a remark {secret}")
    places = [(BEN, GENERAL), (CY, RANDOM)]
    asked = [await world.ask("see", *each, attachments=[world.slack.copy_of(post)]) for each in places]
    backup = world.back_up()
    await world.ask("something else", ADA, RANDOM)
    await packed(world, *asked)
    await (world.slack.delete(post) if is_deleted else world.slack.edit(post, "never mind"))
    await world.idle()
    await world.stop()
    world.restore(backup)
    assert is_stored(world, secret)
    async with open_configured(world.settings(), owner=False):
        assert not is_stored(world, secret)


async def test_the_fence_covers_what_was_unpacked_after_the_count(world):
    post = await world.slack.post(BEN, RANDOM, "a remark")
    reader = await world.ask("on that?", CY, thread=post)
    await world.ask("something else", ADA, RANDOM)
    await world.ask("mine", BEN)
    await world.trim()
    assert await is_packed(world, reader)
    await world.stop()
    async with open_configured(world.settings(), owner=False) as store:
        job = (await store.write(plans.queue, [Ban("author", ANYWHERE, BEN)], None, FORGET_BEN)).job
        await store.write(plans.hold_to, job, {"questions": 1, "answers": 1})
        await recount(store, job)
        assert (await store.read(ledger.find, RANDOM, reader.ts, "answer")).state == "trimmed"
        await finishing.begin(store, job)
        assert await store.read(fence.is_up, [RANDOM])


@pytest.mark.parametrize("how", ["read", "read_apart"])
async def test_a_read_only_transaction_may_meet_a_pack(world, how):
    question = await world.ask("one")
    await packed(world, question)
    found = await getattr(world.bot.store, how)(lambda tx: ledger.find(tx, GENERAL, question.ts, "answer"))
    assert found.state == "trimmed"
    assert not await is_packed(world, question)
