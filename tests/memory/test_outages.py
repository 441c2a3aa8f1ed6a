"""Checks after an outage share Slack's rate limit with people, and every thread gets its turn."""

import asyncio

import pytest

from bot.memory.chatter import LISTING_SECONDS
from bot.memory.reconcile import KEPT_FOR_PEOPLE
from handlers.slack import call_budget
from storage.transaction import Tx
from tests.acting import command, export_me
from tests.forgetting.leaks import assert_forgotten, is_among, is_stored, leak_after, use
from tests.world import ADA, BEN, CY, GENERAL, RANDOM, marker

LISTINGS = ("conversations.replies", "conversations.history")


def listings(world):
    return [call for method in LISTINGS for call in world.slack.calls_to(method)]


@pytest.fixture
def long_outage(monkeypatch):
    """Every outage outlasts Slack's retries."""
    monkeypatch.setattr("storage.tables.gaps.RETRIED_SECONDS", -1)


async def test_after_a_restart_a_rate_limit_costs_no_memory_and_no_wait(world):
    world.model.script = None
    secrets = [marker() for _ in range(20)]
    roots = [await world.ask(secret, user=(BEN, CY)[n % 2]) for n, secret in enumerate(secrets)]
    world.slack.rate_limits = dict.fromkeys(LISTINGS, 5)
    await world.restart()
    for root in roots:
        await world.mention("and now?", user=root.user, thread=root)
    await world.idle()
    assert [world.answers(root) for root in roots] == [["OK.", "OK."]] * 20
    assert all(f"{secret}\nOK." in "\n".join(r.text for r in world.model.requests[20:]) for secret in secrets)
    assert 0 < sum(call.error == "ratelimited" for call in listings(world)) <= 10


async def test_a_deletion_that_slack_retries_after_the_restart_still_reaches_what_was_used(
    world, down, secret
):
    root = await world.ask("hello")
    question = await world.ask(secret, thread=root)
    async with down():
        await world.slack.delete(question, deliver=False)
        world.slack.fail("conversations.replies", 429, retry_after=60, times=None)
    await world.ask("and now?", thread=root)
    assert secret in world.prompt
    world.slack.heal()
    await world.slack.deliver(world.slack.held[-1])
    await world.idle()
    await assert_forgotten(world, secret, thread=root)


@pytest.mark.parametrize("cause", ["long outage", "restore"])
async def test_without_retries_to_rely_on_a_rate_limit_keeps_memory_out(world, down, secret, request, cause):
    root = await world.ask(secret)
    if cause == "long outage":
        request.getfixturevalue("long_outage")
    elif world.database:
        pytest.skip("pg_dump cannot mark its dump")
    backup = world.back_up()
    async with down():
        if cause == "restore":
            world.restore(backup)
        world.slack.fail("conversations.replies", 429, retry_after=60, times=None)
    await world.ask("and now?", thread=root)
    assert not is_among(world.prompt, secret) and "without my memory" in world.answers(root)[-1]


async def test_a_short_rate_limit_is_waited_out(world, down, secret, long_outage):
    root = await world.ask(secret)
    async with down():
        world.slack.fail("conversations.replies", 429, retry_after=1)
    await world.ask("and now?", thread=root)
    assert secret in world.prompt


async def test_the_sweep_leaves_the_calls_to_people(world, down):
    world.model.script = None
    roots = [await world.slack.post(BEN, GENERAL, "a thread") for _ in range(12)]
    for root in roots:
        await world.ask("hello", thread=root)
    async with down():
        pass
    for root in roots[:5]:
        await world.ask("again", thread=root)
    world.slack.calls.clear()
    await world.bot.reconciler.sweep()
    assert len(listings(world)) == 1
    await world.bot.reconciler.sweep()
    assert len(listings(world)) == 6


async def test_the_sweep_counts_the_listings_of_turns_too(world, down, monkeypatch):
    monkeypatch.setitem(call_budget.CALLS_PER_MINUTE, "conversations.replies", KEPT_FOR_PEOPLE + 1)
    for user in (ADA, BEN, CY):
        await world.ask("hello", user=user)
    async with down():
        pass
    await world.ask("what is this?", thread=await world.slack.post(CY, RANDOM, "a thread to be listed"))
    world.slack.calls.clear()
    await world.bot.reconciler.sweep()
    assert len(listings(world)) == 1


@pytest.mark.parametrize("limited", [LISTINGS[:1], LISTINGS[1:], LISTINGS], ids=" and ".join)
async def test_earlier_questions_are_compared_by_either_method_or_stay_out(world, down, long_outage, limited):
    world.model.script = None
    kept, deleted, edited = marker(), marker(), marker()
    questions = [await world.ask(words) for words in (kept, deleted, edited)]
    async with down():
        await world.slack.delete(questions[1], deliver=False)
        await world.slack.edit(questions[2], "never mind", deliver=False)
        for method in limited:
            world.slack.fail(method, 429, retry_after=60, times=None)
    await world.ask("and now?")
    assert (kept in world.prompt) == (limited != LISTINGS)
    assert deleted not in world.prompt and edited not in world.prompt


async def test_the_comparison_does_not_wait_for_the_asker_to_be_looked_up(world, down, long_outage):
    world.model.script = None
    *_, root = [await world.ask(words) for words in ("first", "second", "third")]
    async with down():
        world.slack.calls.clear()
    with world.slack.hold("users.info"):
        await world.mention("and now?", thread=root)
        await world.slack.until(lambda: len(listings(world)) == 2)
    await world.idle()
    assert [call.method for call in listings(world)] == list(LISTINGS)
    assert all(words in world.prompt for words in ("first", "second", "third"))


@pytest.mark.parametrize("retry_after", [1, 60])
async def test_a_turn_waits_for_its_thread_only_if_the_limit_ends_in_time(world, secret, retry_after):
    root = await world.slack.post(CY, GENERAL, secret)
    world.slack.fail("conversations.replies", 429, retry_after=retry_after)
    async with asyncio.timeout(LISTING_SECONDS - 1):
        await world.ask("what is this?", thread=root)
    assert (secret in world.prompt) == (retry_after == 1)


async def test_a_lost_channel_is_tried_once_and_holds_up_no_other(world, down, secret):
    question = await world.ask(secret)
    for _ in range(20):
        await use(world, None, channel=RANDOM)
    async with down():
        await world.slack.remove_bot(RANDOM, deliver=False)
        await world.slack.delete(question, deliver=False)
        world.slack.calls.clear()
    await world.bot.reconciler.sweep()
    await world.idle()
    assert not is_stored(world, secret)
    await world.bot.reconciler.sweep()
    assert len([call for call in listings(world) if call.args["channel"] == RANDOM]) == 1


async def test_what_was_stored_while_the_clock_was_fast_is_checked_too(world, down, secret, monkeypatch):
    init = Tx.__init__

    def two_minutes_fast(tx, *arguments, **more):
        init(tx, *arguments, **more)
        tx.now += 120

    with monkeypatch.context() as clock:
        clock.setattr(Tx, "__init__", two_minutes_fast)
        root = await world.ask("hello")
        question = await use(world, leak_after("remember", quote=secret), secret, thread=root)
    async with down():
        await world.slack.delete(question, deliver=False)
    await world.ask("and now?", thread=root)
    assert not is_among(world.prompt, secret) and not is_stored(world, secret)


@pytest.mark.parametrize("screen", ["history", "notes", "export"])
@pytest.mark.parametrize("slack", ["answers", "fails"])
async def test_no_screen_shows_what_was_deleted_meanwhile(world, down, secret, screen, slack):
    question = await use(world, leak_after("remember", quote=secret), secret)
    async with down():
        await world.slack.delete(question, deliver=False)
        if slack == "fails":
            world.slack.fail("conversations.replies", "internal_error", times=None)
    if screen == "export":
        shown, told = str(await export_me(world)), world.slack.privates(BEN)[-1].text
    else:
        shown = told = (await command(world, screen, BEN)).text
    assert not is_among(shown, secret)
    assert ("left out" in told) == (slack == "fails")


@pytest.mark.parametrize("carrier", ["question", "post"])
@pytest.mark.parametrize("change", ["deleted", "edited"])
async def test_a_copy_of_a_post_that_changed_meanwhile_is_not_read(world, down, secret, carrier, change):
    original = await world.slack.post(CY, RANDOM, secret)
    copy = world.slack.copy_of(original)
    root = await world.slack.post(CY, GENERAL, "look", attachments=[copy] if carrier == "post" else [])
    asked_at = world.slack.new_ts()
    world.slack.mark_edited = lambda m: setattr(m, "edited", {"user": m.user, "ts": world.slack.new_ts()})
    async with down():
        if change == "deleted":
            await world.slack.delete(original, deliver=False)
        else:
            await world.slack.edit(original, "never mind", deliver=False)
    await world.ask("see this", thread=root, ts=asked_at, attachments=[copy] if carrier == "question" else [])
    assert "see this" in world.prompt and not any(is_among(r.text, secret) for r in world.model.requests)
    assert not is_stored(world, secret)


async def test_a_copy_whose_original_slack_will_not_show_is_left_out_and_the_asker_is_told(world, secret):
    copy = world.slack.copy_of(await world.slack.post(CY, RANDOM, secret))
    world.slack.fail("conversations.replies", "internal_error", times=None)
    question = await world.ask("see this", attachments=[copy])
    assert secret not in world.prompt and "left out a forwarded message" in world.answers(question)[0]


@pytest.mark.parametrize("place", ["top level", "thread"])
async def test_a_file_whose_name_a_summary_read_is_found_deleted(world, down, secret, place):
    file = await world.slack.upload(f"{secret}.txt", b"x")
    roots = [await world.slack.post(CY, GENERAL, text) for text in "abcde"]
    await world.slack.post(CY, GENERAL, "here", roots[0] if place == "thread" else None, files=[file])
    question = await use(world, leak_after("summarize", scope="channel"), user=ADA)
    assert is_stored(world, secret)
    async with down():
        await world.slack.delete_file(file, deliver=False)
    await world.ask("and now?", thread=question)
    assert not is_among(world.prompt, secret) and not is_stored(world, secret)
