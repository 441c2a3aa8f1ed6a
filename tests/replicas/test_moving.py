"""A SQLite store moves into PostgreSQL whole, or not at all."""

import asyncio

import pytest
from click.testing import CliRunner
from sqlalchemy import select

from handlers.cli.main import main
from playground.model import Call, Say
from storage.copying import TABLES
from storage.errors import SetupError
from storage.moving import move_to_postgres
from storage.opening import open_store
from storage.tables import channels
from tests.schedules.scheduling import scheduled
from tests.world import GENERAL, RANDOM, marker


@pytest.fixture
def database():
    """The world starts on SQLite."""


async def rows(folder, url):
    def read(tx):
        return {table.name: set(map(tuple, tx.connection.execute(select(table)))) for table in TABLES}

    async with open_store(folder, url, owner=False) as store:
        return await store.read(read)


async def test_memory_bans_ledger_and_waiting_questions_all_move(world, postgres, tmp_path, monkeypatch):
    kept, banned, later, rule, noted = (marker() for _ in range(5))
    await world.bot.store.write(channels.choose, GENERAL, prompt=f"Say ünïcode \0 {rule}")
    root = await world.ask(f"first {kept}")
    gone = await world.slack.post("UCY", GENERAL, banned, thread=root)
    await world.slack.delete(gone)
    gone.deleted = False  # Slack shows it again, so only the ban keeps it out
    world.slack.add_message(gone)
    source = await world.slack.post("UCY", GENERAL, "the plan", thread=root)
    world.model.queue(f"Reworded as {later}.")
    await world.ask("reword it", thread=root)
    world.model.queue(Call("remember", {"quote": noted}))
    await world.ask(f"remember {noted}")
    await scheduled(world, "yearly", cron="0 0 1 1 *", user="UADA", channel=RANDOM)
    world.model.queue(Say(hold=asyncio.Event()))
    waiting = await world.mention("cut off by the move", channel=RANDOM)
    await world.model.until(lambda: world.model.active and "cut off" in world.prompt)
    await world.stop()

    monkeypatch.chdir(tmp_path)
    variables = {"WIPEBOARD_DATA_DIR": str(world.folder), "WIPEBOARD_DATABASE_URL": postgres.url}
    result = await asyncio.to_thread(CliRunner().invoke, main, ["move-to-postgres"], env=variables)
    assert result.exit_code == 0, result.output
    moved = await rows(world.folder, postgres.url)
    assert moved == await rows(world.folder, None)
    filled = {name for name, found in moved.items() if found}
    assert filled >= {
        "bans",
        "messages",
        "reads",
        "replies",
        "notes",
        "inbox",
        "prompts",
        "usage",
        "schedules",
    }

    world.database = postgres
    await world.start()
    await world.idle()
    assert world.answers(waiting) == ["OK."]
    await world.ask("what do you know?", thread=root)
    assert all(text in world.prompt for text in (kept, later, rule, noted)) and banned not in world.prompt
    [(newest_job,)] = postgres.sql("SELECT job FROM replies ORDER BY ts DESC LIMIT 1")
    assert newest_job > max(job for job, *_ in moved["inbox"])
    await world.delete(source)
    assert not postgres.dump_holds(later) and postgres.dump_holds(kept)


async def test_a_move_is_refused_while_a_bot_runs_on_either_side_or_the_target_has_data(world, postgres):
    await world.ask(mine := marker())
    with pytest.raises(SetupError, match="Another Wipeboard is using"):
        await move_to_postgres(world.folder, postgres.url)
    await world.stop()

    world.database = postgres
    await world.start()
    with pytest.raises(SetupError, match="is running on that PostgreSQL"):
        await move_to_postgres(world.folder, postgres.url)
    await world.ask("theirs")
    await world.stop()

    before = await rows(world.folder, postgres.url)
    with pytest.raises(SetupError, match="already holds"):
        await move_to_postgres(world.folder, postgres.url)
    assert await rows(world.folder, postgres.url) == before and not postgres.holds(mine)


async def test_a_move_that_fails_near_its_end_leaves_nothing_and_can_be_repeated(world, postgres):
    await world.ask(text := marker())
    await world.stop()
    postgres.sql("ALTER TABLE checkpoints ADD CONSTRAINT broken CHECK (false)")
    with pytest.raises(SetupError, match="The move failed"):
        await move_to_postgres(world.folder, postgres.url)
    assert not any((await rows(world.folder, postgres.url)).values())
    postgres.sql("ALTER TABLE checkpoints DROP CONSTRAINT broken")
    assert (await move_to_postgres(world.folder, postgres.url))["checkpoints"] == 1
    assert postgres.holds(text)
