import asyncio
import sqlite3
from contextlib import closing

import pytest

from handlers.transport import socket_mode
from playground.model import Call, Fail, Say
from storage.schema import inbox as inbox_table
from storage.tables import inbox
from tests.outcomes import health, samples, scrape
from tests.world import BEN, GENERAL, marker


async def becomes(world, problems):
    async def reached():
        return await health(world) == problems

    await world.slack.until(reached)


async def age_inbox(world, seconds):
    earlier = inbox_table.update().values(received_at=inbox_table.c.received_at - seconds)
    await world.bot.store.write(lambda tx: tx.connection.execute(earlier))


@pytest.mark.socket_only
async def test_a_socket_that_stops_answering_pings_fails_and_is_replaced(stopped_world, monkeypatch):
    world, slack = stopped_world, stopped_world.slack
    monkeypatch.setattr(socket_mode, "PING_SECONDS", 0.4)
    monkeypatch.setattr(socket_mode, "RETRY_SECONDS", (0.01,))
    await world.start()
    await becomes(world, [])
    first = slack.connections[0]
    slack.answer_pings = False
    await becomes(world, ["not connected to Slack"])
    assert (await samples(world))["healthy"] == 0
    slack.answer_pings = True
    await becomes(world, [])
    await slack.until(lambda: first not in slack.connections)
    assert world.answers(await world.ask("Back?")) == ["OK."]


@pytest.mark.socket_only
async def test_it_keeps_trying_while_slack_refuses_a_new_socket(world, monkeypatch):
    monkeypatch.setattr(socket_mode, "RETRY_SECONDS", (0.02,))
    outage = world.slack.fail("apps.connections.open", "internal_error", times=None)
    await world.slack.drop_connections()
    question = await world.mention("Anyone?", wait=False)
    await world.slack.until(lambda: len(world.slack.calls_to("apps.connections.open")) > 3)
    assert await health(world) == ["not connected to Slack"]
    outage.clear()
    await world.idle()
    assert world.answers(question) == ["OK."]
    await becomes(world, [])


@pytest.mark.socket_only
async def test_the_old_socket_serves_until_its_successor_is_open(world):
    (old,) = world.slack.connections
    with world.slack.hold("apps.connections.open") as opening:
        await world.slack.drop_connections("refresh_requested")
        await opening.arrived()
        assert world.answers(await world.ask("Meanwhile?")) == ["OK."]
        assert await health(world) == []
    await world.slack.until(lambda: world.slack.connections and old not in world.slack.connections)


async def test_a_question_that_outlasts_every_timeout_is_stuck(world):
    release = asyncio.Event()
    world.model.queue(Say("At last.", hold=release))
    await world.mention("Slow one")
    await world.model.until(lambda: world.model.active)
    await age_inbox(world, 1000)  # eight steps of 120 s and 30 s may take 1,200 s
    assert await health(world) == []
    assert (await samples(world))["queue_depth"] == 1
    await age_inbox(world, 300)
    assert await health(world) == ["a question is stuck"]
    release.set()
    await world.idle()
    assert await health(world) == []
    assert (await samples(world))["queue_depth"] == 0


@pytest.mark.sqlite_only
async def test_an_erasure_that_a_reader_holds_up_is_stuck(world):
    question = await world.ask("Hello")
    with closing(sqlite3.connect(world.folder / "wipeboard.db")) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT count(*) FROM inbox").fetchall()
        await world.slack.delete(question)
        assert await world.bot.store.read(inbox.oldest, "erasure")
        await age_inbox(world, 61)
        assert await health(world) == ["an erasure is stuck"]
    await becomes(world, [])


@pytest.mark.sqlite_only
async def test_storage_that_takes_no_writes_fails(world):
    def refuse_writes(tx, on):
        tx.connection.exec_driver_sql(f"PRAGMA query_only={on}")

    await world.bot.store.read(refuse_writes, 1)
    await world.mention("Hello", wait=False)
    await becomes(world, ["storage is failing"])
    await world.bot.store.read(refuse_writes, 0)
    await becomes(world, [])


async def test_metrics_count_what_happened_and_hold_no_text_or_ids(world):
    secret, before = marker(), await samples(world)
    world.model.queue(Call("calculate", {"expression": "6 * 7"}), f"It is 42, {secret}.", Fail(500, secret))
    question = await world.ask(f"What is 6 * 7, {secret}?")
    await world.ask("And now?")
    await world.delete(question)
    grown = {name: value - before.get(name, 0) for name, value in (await samples(world)).items()}
    for name in ("turns_total answered", "turns_total failed", "errors_total model", "erasure_seconds_count"):
        assert grown[name] == 1, name
    assert grown["erasures_total deleted"] == 1
    assert grown["first_text_seconds_count"] == 2
    assert grown["tokens_total input"] > grown["tokens_total output"] > 0
    exposed = await scrape(world.bot.url)
    assert not any(private in exposed for private in (secret, BEN, GENERAL))
