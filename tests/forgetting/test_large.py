"""Erasures that take several commits. Here a few rows are already too many for one."""

import asyncio
import threading
from types import SimpleNamespace

import pytest

from bot.evidence.verification import verify
from bot.forgetting import record
from bot.forgetting.changeset import Cause
from bot.forgetting.forget import Target, forget
from bot.forgetting.large import finishing, portions, steps
from handlers.cli import data_requests
from handlers.cli.selection import Selection
from handlers.stores import open_configured
from storage.sources import ANYWHERE
from storage.tables import audit, erasures, fence
from storage.tables.bans import Ban
from tests.acting import command, confirm, next_receipt, receipts, told
from tests.forgetting.leaks import (
    assert_forgotten,
    assert_verified,
    hold_next,
    is_among,
    is_stored,
    leak_after,
    use,
)
from tests.world import ADA, BEN, CY, GENERAL, RANDOM, marker

ALL_OF_IT = "2 questions, 5 answers, 1 note and 2 files or forwarded copies"


@pytest.fixture(autouse=True)
def small_steps(monkeypatch):
    monkeypatch.setattr(portions, "ROWS_PER_COMMIT", 2)
    monkeypatch.setattr(portions, "ROWS_PER_QUERY", 0)


@pytest.fixture
def go_on(monkeypatch):
    """`hold_at(NAME)` holds the erasure at that function of `finishing`, until `set()`."""
    released = asyncio.Event()

    def hold_at(name):
        real, arrived = getattr(finishing, name), asyncio.Event()

        async def held(store):
            arrived.set()
            await released.wait()
            await real(store)

        monkeypatch.setattr(finishing, name, held)
        return arrived

    yield SimpleNamespace(hold_at=hold_at, set=released.set)
    released.set()


@pytest.fixture
async def spread(world, secret):
    """Ben's secret in a note, in his thread, and through Cy's forwards in another channel."""
    kept = marker()
    bystander = await world.ask(kept, CY, RANDOM)
    source = await use(world, leak_after("remember", quote=secret), secret)
    await world.ask("more", thread=source)
    copy = await world.ask("see", CY, RANDOM, attachments=[world.slack.copy_of(source)])
    await world.ask("so?", CY, thread=copy)
    answer = world.slack.copy_of(world.slack.replies(copy)[-1])
    last = await world.ask("and this", ADA, RANDOM, attachments=[answer])
    assert is_among(world.answers(last)[-1], secret)
    return SimpleNamespace(kept=kept, bystander=bystander, source=source, last=last)


async def erasure_id(store):
    [only] = {row.erasure for row in await store.read(audit.matching) if row.erasure}
    return only


async def interrupted(world, after):
    """Queues the erasure of Ben with the bot down, and takes so many steps, as if it had then been killed."""
    await world.stop()
    async with open_configured(world.settings(), owner=False) as store:
        cause = Cause(BEN, GENERAL, "forget me", {"user": BEN, "channel": GENERAL})
        erased = await store.write(forget, Target([Ban("author", ANYWHERE, BEN)]), cause)
        if after:
            await finishing.begin(store, erased.job)
        for _ in range(after):
            await store.write(steps.step, erased.job)
        await store.journal.save()
        assert await store.read(fence.is_up)
        if after:
            assert (await verify(store, await store.read(record.find, erased.id))).unfinished


@pytest.mark.parametrize("rows", [2, 1000])
async def test_it_counts_and_takes_what_one_commit_would(world, spread, secret, monkeypatch, rows):
    monkeypatch.setattr(portions, "ROWS_PER_COMMIT", rows)
    card = await command(world, "forget me", BEN)
    assert ALL_OF_IT in card.text
    assert (await confirm(world, card)).text.startswith(f"Erased {ALL_OF_IT}.")

    store = world.bot.store
    erasure = await store.read(record.find, await erasure_id(store))
    assert bool(await store.read(erasures.parts, erasure.id)) == (rows == 2)
    assert (len(erasure.answers), erasure.subjects) == (5, {BEN})
    await assert_verified(store, newest=1)
    await assert_forgotten(world, secret, user=ADA, thread=spread.last)
    assert is_stored(world, spread.kept)


async def test_nothing_is_read_or_said_between_the_confirmation_and_its_end(world, spread, secret, go_on):
    slack, release, arrived = world.slack, hold_next(world), go_on.hold_at("take_all")
    await world.mention("go on", CY, thread=spread.last)
    await slack.until(lambda: any(reply.streaming for reply in slack.replies(spread.last)))
    await confirm(world, await command(world, "forget me", BEN), wait=False)
    await arrived.wait()
    asked, said = len(world.model.requests), world.answers(spread.last)

    release.set()
    question = await world.mention("new", CY)
    history = asyncio.create_task(command(world, "history", ADA, RANDOM))
    await slack.delete(spread.source)
    await asyncio.sleep(0.2)  # time for all that must not happen
    assert (len(world.model.requests), world.answers(spread.last)) == (asked, said)
    assert not history.done()

    go_on.set()
    await next_receipt(world, BEN, 0)
    await world.idle()
    assert len(world.answers(question)) == 1
    assert not is_among(world.answers(spread.last)[-1], secret)
    assert not is_among(str((await history).blocks), secret)
    assert not any(is_among(request.text, secret) for request in world.model.requests[asked:])
    assert not is_stored(world, secret)


async def test_channels_that_it_does_not_reach_go_on_without_what_it_takes(world, spread, secret, go_on):
    slack, arrived = world.slack, go_on.hold_at("tidy")
    await command(world, f"about me {secret}", BEN)
    await confirm(world, await command(world, "forget me", BEN), wait=False)
    await arrived.wait()
    asked, copy = len(world.model.requests), slack.copy_of(slack.replies(spread.last)[-1])
    fenced = await world.mention("here", CY, thread=spread.last)
    forward = await world.mention("see", ADA, slack.dm(ADA), attachments=[copy])
    free = await world.mention("hello", BEN, slack.dm(BEN))
    await slack.until(lambda: any(not reply.streaming for reply in slack.replies(free)))
    assert len(world.model.requests) == asked + 1

    go_on.set()
    await world.idle()
    assert world.answers(forward) and len(world.answers(fenced)) == 2
    assert not any(is_among(request.text, secret) for request in world.model.requests[asked:])
    assert not is_stored(world, secret)


async def test_one_that_has_grown_since_its_preview_erases_nothing(world, spread, secret):
    card = await command(world, "forget me", BEN)
    await world.ask("again", ADA, thread=spread.last)
    await confirm(world, card, wait=False)
    await world.idle()
    assert told(world, BEN, "*Nothing was erased.*")
    assert not receipts(world, BEN)
    await world.ask("still there?", thread=spread.source)
    assert secret in world.prompt


async def test_growth_in_a_conversation_that_the_person_may_not_read_does_not_stop_it(world, spread, secret):
    card = await command(world, "forget me", BEN)
    await world.ask("look", CY, world.slack.dm(CY), attachments=[world.slack.copy_of(spread.source)])
    assert (await confirm(world, card)).text.startswith(f"Erased {ALL_OF_IT}.")
    assert not is_stored(world, secret)


@pytest.mark.parametrize("after", [0, 2])
async def test_a_crash_between_two_steps_only_delays_the_rest(world, spread, secret, after):
    await interrupted(world, after)
    assert is_stored(world, secret)
    await world.start()
    assert (await next_receipt(world, BEN, 0)).text.startswith(f"Erased {ALL_OF_IT}.")
    await assert_verified(world.bot.store, newest=1)
    await assert_forgotten(world, secret, user=ADA, thread=spread.last)


@pytest.mark.parametrize(("backup_at", "is_finished"), [(None, False), (None, True), (0, True), (2, True)])
async def test_a_restore_does_not_undo_it(world, spread, secret, backup_at, is_finished):
    backup = world.back_up()
    await interrupted(world, 2 if backup_at is None else backup_at)
    backup = backup if backup_at is None else world.back_up()
    if is_finished:
        await world.start()
        await world.idle()
        await world.stop()
    world.restore(backup)
    async with open_configured(world.settings(), owner=False) as store:
        assert not await store.read(fence.is_up)
        erasure = await store.read(record.find, await erasure_id(store))
        assert sum(counts.get("answers", 0) for counts in erasure.counts.values()) == 5
        await assert_verified(store, newest=1)
    assert not is_stored(world, secret)
    assert is_stored(world, spread.kept)


async def test_the_operator_is_held_to_the_counts_too(world, spread, secret):
    settings, chosen = world.settings(), Selection(None, GENERAL, None)
    shown = await data_requests.count(settings, chosen)
    assert await data_requests.forget(settings, chosen, shown - type(shown)(answers=1)) is None
    assert is_stored(world, secret)
    assert (await data_requests.forget(settings, chosen, shown)).startswith(f"Erased {ALL_OF_IT}.")
    assert not is_stored(world, secret)


async def test_a_long_read_holds_up_no_answer_and_the_scrub_follows_it(world, secret):
    question, done = await world.ask(secret), threading.Event()
    reading = asyncio.create_task(world.bot.store.read_apart(lambda tx: (fence.is_up(tx), done.wait(20))))
    assert world.answers(await world.ask("meanwhile", CY))
    await world.slack.delete(question)
    done.set()
    assert await reading == (False, True)
    await world.idle()
    assert not is_stored(world, secret)
