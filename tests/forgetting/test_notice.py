"""The private notice after a deletion in Slack, and its button."""

import asyncio
from contextlib import contextmanager
from unittest import mock

import pytest

from bot.forgetting import notice, withdrawal
from playground.model import Call
from storage.tables import audit, inbox, leftover_replies
from tests.acting import forget_by_shortcut, notices, told
from tests.forgetting.leaks import hold_next
from tests.world import ADA, BEN, CY, GENERAL, RANDOM, marker

BUTTON = "delete_replies"


@pytest.fixture(autouse=True)
def without_the_wait(monkeypatch):
    """A notice is then due at once, so `world.idle()` waits for it."""
    monkeypatch.setattr(notice, "QUIET_SECONDS", 0)


@contextmanager
def still_deleting():
    """The notice waits until a deletion outside this block."""
    with mock.patch.object(notice, "QUIET_SECONDS", 50):
        yield


async def exchange(world, text, answer="Noted.", **where):
    world.model.queue(answer)
    return await world.ask(text, **where)


async def deleted_key(world, secret, **where):
    """Ben's key is quoted back to him, Cy asks next, and Ben deletes it. Returns the thread's root."""
    root = await exchange(world, "hello", "Hi.", user=CY, **where)
    question = await exchange(world, secret, f"That is {secret}.", thread=root)
    await exchange(world, "and mine?", user=CY, thread=root)
    await world.delete(question)
    return root


async def press(world, card, user=BEN):
    await world.slack.click(user, card, BUTTON)
    await world.idle()


async def test_the_author_is_told_the_counts_and_the_button_deletes_those_replies(world, secret):
    root = await deleted_key(world, secret)
    [card] = notices(world, BEN)
    assert "I erased 1 question and 2 answers." in card.text and "1 answer to another" in card.text
    assert "2 replies of mine" in card.text and "password or a key" in card.text
    assert (card.channel, card.via) == (GENERAL, "ephemeral") and not notices(world, CY)
    assert secret not in str(vars(card)) and not world.on_disk(secret)

    await press(world, card)
    assert world.answers(root) == ["Hi."]
    assert told(world, BEN, "I deleted 2 replies")
    await world.slack.until(lambda: BUTTON not in str(card.blocks))
    await world.ask("well?", thread=root)
    assert "Hi." in world.prompt and "and mine?" in world.prompt


async def test_a_reply_that_quotes_the_threads_parent_is_reason_enough(world, secret):
    question = await exchange(world, secret, f"That is {secret}.")
    await world.delete(question)
    [card] = notices(world, BEN)
    assert "1 reply of mine" in card.text and "includes" not in card.text
    await press(world, card)
    assert world.slack.messages(GENERAL) == [], "the tombstone goes with its last reply"
    assert told(world, BEN, "I deleted 1 reply") and not notices(world, BEN)[1:]


async def test_nothing_is_said_if_only_its_own_answer_went_and_that_does_not_quote_it(world, secret):
    world.model.queue(Call("calculate", {"expression": "1+1"}))  # nor does its card
    await world.delete(await exchange(world, secret))
    await world.delete(await world.slack.post(BEN, GENERAL, "never read"))
    assert not world.slack.privates(BEN) and not notices(world, BEN)


async def test_nothing_is_said_about_a_reply_that_was_still_being_written(world, secret):
    hold_next(world)
    question = await world.mention(secret)
    await world.slack.until(lambda: any(world.answers(question)))
    await world.delete(question)
    assert not world.answers(question) and not notices(world, BEN)


async def test_nothing_is_said_if_the_quoting_reply_is_deleted_too(world, secret):
    question = await exchange(world, secret, secret)
    with still_deleting():
        await world.delete(question)
    await world.delete(world.slack.replies(question)[0])
    await world.delete(await world.slack.post(BEN, GENERAL, "the last"))
    assert await world.bot.store.read(inbox.oldest, "notice") is None and not notices(world, BEN)


async def test_nothing_is_said_after_a_receipt_or_about_an_apps_post_or_a_reply(world, secret):
    root = await world.slack.post_as_app(GENERAL, secret)
    first, second, _ = [await exchange(world, "what?", secret, thread=root) for _ in range(3)]
    await forget_by_shortcut(world, second)
    for message in (second, world.slack.replies(first)[0], root):
        await world.delete(message)
    assert not any(notices(world, user) for user in (BEN, root.user, world.slack.bot_user))


@pytest.mark.parametrize("deleted", ["post", "file"])
async def test_a_post_that_was_only_read_and_a_file_count_too(world, secret, deleted):
    file = await world.slack.upload("keys.txt", secret.encode())
    if deleted == "file":
        await exchange(world, "read this", secret, user=CY, files=[file])
        await world.slack.delete_file(file)
    else:
        post = await world.slack.post(CY, GENERAL, secret)
        await exchange(world, "what is that?", thread=post)
        await world.slack.delete(post)
    await world.idle()
    [card] = notices(world, CY)
    assert "I erased 1 answer." in card.text and not notices(world, BEN)


@pytest.mark.settings(keep=2)
@pytest.mark.parametrize("how", ["trimmed", "erased"])
async def test_a_reply_that_memory_no_longer_holds_may_quote_it(world, secret, how):
    root = await world.slack.post(CY, GENERAL, "lunch?")
    question = await exchange(world, secret, secret, thread=root)
    if how == "trimmed":
        await exchange(world, "filler", user=ADA)
        await world.trim()
    else:
        await world.delete(root)
    await world.delete(question)
    [card] = notices(world, BEN)
    await press(world, card)
    assert world.answers(root) == []


async def test_many_deletions_give_each_author_one_notice(world):
    threads = [await exchange(world, "77", "77", channel=channel) for channel in (GENERAL, RANDOM) * 2]
    cys = await exchange(world, "99", "99", user=CY)
    with still_deleting():
        for question in (*threads[1:], cys):
            await world.delete(question)
    assert not notices(world, BEN) and not notices(world, CY)
    assert len(await world.bot.store.read(audit.newest, RANDOM, 10)) == 2, "the erasures do not wait"
    await world.delete(threads[0])
    [card] = notices(world, BEN)
    assert "4 questions and 4 answers" in card.text and f"<#{RANDOM}>" in str(card.blocks)
    await press(world, card)
    assert not any(map(world.answers, threads)) and world.answers(cys) == ["99"]


async def test_in_a_dm_it_covers_every_thread_and_is_not_repeated_for_each(world, secret):
    dm = world.slack.dm(BEN)
    before, key, after = [await exchange(world, text, channel=dm) for text in ("hello", secret, "next")]
    await world.delete(key)
    await world.delete(after)
    for envelope in list(world.slack.envelopes):
        await world.slack.redeliver(envelope)
    await world.idle()
    [card] = notices(world, BEN)
    assert card.channel == dm and "2 answers" in card.text
    await press(world, card)
    assert [world.answers(question) for question in (before, key, after)] == [["Noted."], [], []]


async def test_it_and_its_button_outlast_a_restart(world, secret, monkeypatch):
    monkeypatch.setattr(notice, "QUIET_SECONDS", 0.9)
    root = await exchange(world, secret, secret)
    world.slack.fail("chat.postEphemeral", 500, times=None)  # in case it is due before the bot stops
    await world.slack.delete(root)
    await world.slack.until(lambda: not world.on_disk(secret))
    await world.stop()
    world.slack.heal()
    await world.start()
    [card] = await world.slack.until(lambda: notices(world, BEN))
    await world.restart()
    await press(world, card)
    assert world.answers(root) == []


async def test_it_waits_until_the_text_has_left_the_files(world, secret, monkeypatch):
    question, scrub, release = await exchange(world, secret, secret), world.bot.store.scrub, asyncio.Event()

    async def slow_scrub():
        await release.wait()
        await scrub()

    monkeypatch.setattr(world.bot.store, "scrub", slow_scrub)
    with mock.patch.object(notice, "close", wraps=notice.close) as tries:
        await world.slack.delete(question)
        await world.slack.until(lambda: tries.call_count > 2 or notices(world, BEN))
    assert not notices(world, BEN)
    release.set()
    await world.idle()
    assert notices(world, BEN)


async def test_a_deletion_during_an_outage_is_told_by_dm(world, secret):
    question = await exchange(world, secret, secret)
    await world.stop()
    await world.slack.delete(question, deliver=False)
    await world.start()
    [card] = await world.slack.until(lambda: notices(world, BEN))
    assert card.channel == world.slack.dm(BEN) and f"<#{GENERAL}>" in str(card.blocks)
    await press(world, card)
    assert world.answers(question) == []


async def test_only_the_author_can_use_the_button_and_only_once(world, secret):
    root = await deleted_key(world, secret)
    [card] = notices(world, BEN)
    await press(world, card, ADA)
    await world.slack.until(lambda: told(world, ADA, "Nothing more"))
    assert len(world.answers(root)) == 3

    await asyncio.gather(*(world.slack.click(BEN, card, BUTTON) for _ in range(2)))
    await world.idle()
    await world.slack.until(lambda: told(world, BEN, "Nothing more"))
    assert len(world.slack.calls_to("chat.delete")) == 2 and len(told(world, BEN, "I deleted")) == 1


async def test_the_button_expires(world, secret, monkeypatch):
    root = await deleted_key(world, secret)
    monkeypatch.setattr(leftover_replies, "KEPT_DAYS", 0)
    await world.trim()
    await press(world, notices(world, BEN)[0])
    await world.slack.until(lambda: told(world, BEN, "Nothing more"))
    assert len(world.answers(root)) == 3


async def test_the_deleting_goes_on_after_a_restart_and_says_what_slack_refused(world, secret, monkeypatch):
    monkeypatch.setattr(withdrawal, "PORTION", 1)
    root = await deleted_key(world, secret)
    world.slack.fail("chat.delete", 500, times=None, after=1)
    await world.slack.click(BEN, notices(world, BEN)[0], BUTTON)
    await world.slack.until(lambda: any(call.error for call in world.slack.calls_to("chat.delete")))
    await world.stop()
    world.slack.heal()
    world.slack.fail("chat.delete", "cant_delete_message", times=None)
    await world.start()
    await world.idle()
    [report] = told(world, BEN, "I deleted 1 reply")
    assert "did not let me delete 1 reply" in report.text and world.answers(root) == ["Hi.", "Noted."]


@pytest.mark.parametrize("quoted_in_the_open", [True, False])
async def test_it_gives_no_closed_channel_away(world, secret, quoted_in_the_open):
    question = await exchange(world, secret, secret if quoted_in_the_open else "Noted.")
    copy = await world.slack.forward(CY, question, world.slack.add_channel("GHUSH", "hush", [CY], "group"))
    await exchange(world, "look", secret, user=CY, thread=copy)
    await world.delete(question)
    assert len(notices(world, BEN)) == quoted_in_the_open
    for card in notices(world, BEN):
        assert "1 answer." in card.text and "1 reply" in card.text and "GHUSH" not in str(card.blocks)
        await press(world, card)
        assert told(world, BEN, "I deleted 1 reply") and world.answers(copy) == []


async def test_it_follows_a_change_of_the_channels_id(world, secret):
    with still_deleting():
        root = await deleted_key(world, secret)
    await world.slack.change_channel_id(GENERAL, "CRENAMED")
    await world.delete(await world.slack.post(BEN, "CRENAMED", marker()))
    [card] = notices(world, BEN)
    assert card.channel == "CRENAMED" and "2 answers" in card.text
    await press(world, card)
    assert world.answers(root) == ["Hi."]


async def test_a_reply_counts_though_someone_elses_deletion_had_erased_its_answer(world, secret):
    root = await exchange(world, "hello", user=CY)
    oops = await exchange(world, "oops", user=CY, thread=root)
    post = await world.slack.post(BEN, GENERAL, secret, root)
    await exchange(world, "what is the key?", f"It is {secret}.", user=CY, thread=root)
    await world.delete(oops)
    await world.delete(post)
    [card] = notices(world, BEN)
    await press(world, card)
    assert world.answers(root) == ["Noted.", "Noted."]


async def test_a_reply_counts_though_a_new_answer_had_erased_its_answer(world, secret):
    question = await exchange(world, f"the walrus key is {secret}")
    world.model.queue(Call("recall", {"query": "walrus"}))
    other = await exchange(world, "what is the walrus key?", f"It is {secret}.", user=CY)
    await world.slack.click(BEN, world.slack.replies(question)[0], "regenerate")
    await world.idle()
    await world.delete(question)
    [card] = notices(world, BEN)
    await press(world, card)
    assert world.answers(other) == []
