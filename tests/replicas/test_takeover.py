"""A replica that dies or freezes is replaced."""

import asyncio
import os
import random
import re

import psycopg
import pytest

from playground.model import Say
from storage.opening import open_store
from storage.postgres.database import WRITE_LOCK
from storage.tables import inbox
from tests.replicas.pair import asker, running_pair
from tests.world import marker

TAKEOVER_SECONDS = 2
DEADLINE_SECONDS = 20
WRITERS = f"""
    SELECT granted FROM pg_locks JOIN pg_database ON oid = database
    WHERE locktype = 'advisory' AND objid = {WRITE_LOCK} AND datname = current_database()
"""
BEATING = "SELECT FROM procrastinate_workers WHERE last_heartbeat > pg_postmaster_start_time()"


@pytest.fixture
async def pair(stopped_world):
    async with running_pair(stopped_world, takeover_seconds=TAKEOVER_SECONDS) as pair:
        yield pair


async def freeze_in_a_transaction(pair, replica, event):
    """The replica is made to wait for the writers' lock, and is given it once it can no longer run."""
    with psycopg.connect(pair.database.url) as ahead:
        ahead.execute(f"SELECT pg_advisory_xact_lock({WRITE_LOCK})")
        await event
        await pair.slack.until(lambda: (False,) in pair.database.sql(WRITERS))
        replica.pause()
    await pair.slack.until(lambda: pair.database.sql(WRITERS) == [(True,)])


async def test_a_killed_and_a_frozen_replica_are_replaced_and_the_frozen_one_is_fenced_off(pair):
    world, slack, model = pair.world, pair.slack, pair.model
    frozen, killed = pair.a, pair.b
    stale, secret, go = marker(), marker(), asyncio.Event()
    slack.retry_delays = [0.2] * 20
    model.script = lambda request: (
        "Taken over." if asker(request) == "heir" else Say(f"Half done. {stale}", hold=go, hold_after=2)
    )

    async def half_answered(text):
        question = await world.mention(text)
        await slack.until(lambda: world.answers(question))
        return question

    with pair.only(killed):
        orphan = await half_answered("on the one that dies")
        await world.mention("waiting behind it", thread=orphan)
    await killed.kill()
    async with asyncio.timeout(DEADLINE_SECONDS) as deadline:
        streaming, doomed = await half_answered("on the one that freezes"), await half_answered(secret)
        in_flight = slack.hold("chat.startStream", times=1)
        posting = await world.mention("its first words are on their way")
        await in_flight.arrived()
        await freeze_in_a_transaction(pair, frozen, slack.delete(doomed, wait=False))

        await world.start(model="heir", takeover_seconds=TAKEOVER_SECONDS)  # which needs the lock
        with pair.reaching(os.getpid()):
            await slack.until(lambda: world.answers(orphan) == ["Taken over."] * 2)
            deadline.reschedule(None)
            await pair.idle()
    assert world.answers(streaming) == world.answers(posting) == ["Taken over."]
    assert world.answers(doomed) == [] and not pair.database.dump_holds(secret)

    in_flight.release()
    go.set()
    await slack.until(lambda: len(world.answers(posting)) == 2)
    frozen.resume()
    await frozen.until(lambda: frozen.output.count("another replica has taken over") == 3)
    await pair.idle()
    assert world.answers(streaming) == world.answers(posting) == ["Taken over."]
    assert not any(stale in str(call.args) for call in slack.calls)
    assert not world.on_disk(stale) and not world.on_disk(secret)

    await world.stop(others=1)
    model.script = None
    await pair.ask("are you back?", thread=posting)
    assert asker(model.requests[-1]) == "a" and "Taken over." in world.prompt


@pytest.mark.long
async def test_a_writer_that_freezes_in_mid_statement_is_ended_by_the_next(postgres, tmp_path):
    async with open_store(tmp_path, postgres.url, owner=False) as store:
        frozen = psycopg.connect(postgres.url)
        frozen.execute(f"SELECT pg_advisory_xact_lock({WRITE_LOCK})")
        frozen.pgconn.exec_(b"COPY gaps FROM STDIN")  # the server now waits for more, and counts as active
        assert await asyncio.wait_for(store.write(inbox.lanes), DEADLINE_SECONDS) == []
        frozen.close()


@pytest.mark.long
async def test_both_replicas_return_from_an_outage_long_enough_to_count_as_dead(pair):
    """The turn goes on or is run again, depending on who reaches the database first."""
    go = asyncio.Event()
    pair.model.script = lambda request: Say("Half done. Now whole.", hold=go, hold_after=2)
    question = await pair.world.mention("before the outage")
    await pair.slack.until(lambda: pair.world.answers(question))
    pair.database.server.crash()
    await asyncio.sleep(2 * TAKEOVER_SECONDS)
    await asyncio.to_thread(pair.database.server.start)
    await pair.a.until(lambda: len(pair.database.sql(BEATING)) == 2)
    go.set()
    await pair.idle()
    assert pair.world.answers(question) == ["Half done. Now whole."]
    for replica in (pair.a, pair.b):
        with pair.only(replica):
            await pair.ask("and now?", thread=question)
    assert [asker(request) for request in pair.model.requests[-2:]] == ["a", "b"]


@pytest.mark.long
@pytest.mark.timeout(400)
async def test_every_question_gets_one_answer_while_replicas_are_killed_and_frozen(pair):
    def answer(request):
        return Say(
            f"Answer {re.search(r'number ([0-9]+)', request.question)[1]} in full.", words_per_second=4
        )

    async def converse(root):
        asked = 1
        while not over.is_set():
            await asyncio.sleep(random.uniform(0.5, 2))
            await pair.world.mention(f"number {asked}", thread=root)
            asked += 1
        return asked

    pair.model.script, over = answer, asyncio.Event()
    pair.slack.retry_delays, pair.slack.wait_seconds = [0.2] * 30, 60
    roots = [await pair.world.mention("number 0") for _ in range(4)]
    talking = asyncio.gather(*map(converse, roots))
    for killed, frozen in ((pair.a, pair.b), (pair.b, pair.a)):
        await asyncio.sleep(random.uniform(1, 3))
        await killed.kill()
        await pair.start(killed)
        frozen.pause()
        await asyncio.sleep(random.uniform(3, 6))
        frozen.resume()
    over.set()
    counts = await talking
    await pair.idle(timeout=120)
    for root, asked in zip(roots, counts, strict=True):
        assert pair.world.answers(root) == [f"Answer {number} in full." for number in range(asked)]
