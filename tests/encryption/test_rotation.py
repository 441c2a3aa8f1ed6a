"""`wipeboard rotate-key`: alone, killed, and beside a bot or replicas."""

import asyncio

import pytest

from bot.memory import checkpoint
from storage import resealing
from storage.errors import MissingKey, SetupError
from storage.tables import conversations, notes
from tests.encryption import ciphertexts
from tests.encryption.ciphertexts import new_key
from tests.encryption.stores import (
    VARIABLE,
    add_notes,
    audited,
    either_database,  # noqa: F401
    fill,
    id_of,
    notes_by_key,
    on_postgres,
    on_postgres_if_long,
    on_sqlite,
    opened,
    read,
)
from tests.process import FORKED, bot_process

CAN_GO = "The old key can go"


@pytest.fixture
def old(encryption_key):
    return encryption_key


@pytest.fixture
def new():
    return new_key()


@pytest.fixture
def rotate(cli, old, new):
    return lambda: cli("rotate-key", **{VARIABLE: f"{new},{old}"})


async def test_afterwards_nothing_needs_the_old_key(stopped_world, rotate, old, new):
    world = stopped_world
    async with opened(world, old) as store:
        said = await store.write(fill, "A")
    under_old = [each.value[:22] for each in ciphertexts.recorded()]
    assert all(start in world.stored_bytes() for start in under_old)
    with pytest.raises(SetupError, match="an old key must stay on the list"):
        async with opened(world, new):
            pass

    first, again = (await rotate()).output, (await rotate()).output
    assert "Sealed anew: 6." in first and "Sealed anew: 0." in again
    assert CAN_GO in first and CAN_GO in again and "Backups made until now still need the old key" in first
    assert not any(start in world.stored_bytes() for start in under_old)
    async with opened(world, new) as store:
        assert await store.read(read, "A") == said
        assert await store.read(audited) == ["encryption turned on", "key rotated"]
    for keys, refusal in (([old], "lacks a key"), ([old, new], "was replaced")):
        with pytest.raises(SetupError, match=refusal):
            async with opened(world, *keys):
                pass


@on_postgres_if_long
async def test_it_resumes_after_a_kill(stopped_world, rotate, old, new):
    world = stopped_world
    async with opened(world, old) as store:
        said = await store.write(add_notes, 500 if world.database else 1500)
    async with bot_process(world, (FORKED, "rotate-key"), encryption_key=f"{new},{old}") as command:
        await command.spawn()
        await command.until(lambda: notes_by_key(world)[id_of(new)], timeout=90)
        await command.kill()
    assert CAN_GO not in command.output
    for key in (old, new):
        with pytest.raises(SetupError, match="lacks a key"):
            async with opened(world, key):
                pass
    left = notes_by_key(world)[id_of(old)]
    assert 0 < left < len(said) and f"Sealed anew: {left:,}." in (await rotate()).output
    async with opened(world, new) as store:
        assert [note.text for note in await store.read(notes.in_channel, "CMANY")] == said


@on_postgres_if_long
async def test_beside_a_bot_once_that_has_the_new_key(world, rotate, secret, old, new):
    question = await world.ask(secret)
    refused = await rotate()
    assert refused.exit_code == 1 and "Restart it" in refused.output and CAN_GO not in refused.output

    await world.bot.store.write(add_notes, 200)
    await world.restart(encryption_key=f"{new},{old}")
    rotating = asyncio.create_task(rotate())
    while not rotating.done():
        await world.ask("meanwhile", thread=question)
    assert CAN_GO in rotating.result().output
    await world.restart(encryption_key=new)
    await world.ask("and now?", thread=question)
    assert secret in world.prompt and "meanwhile" in world.prompt


@on_postgres
async def test_in_a_rolling_restart_the_new_key_waits_for_the_last_replica(stopped_world, rotate, old, new):
    world = stopped_world
    async with opened(world, old) as outdated, opened(world, new, old) as restarted:
        said = await restarted.write(fill, "A")
        assert await outdated.read(read, "A") == said and notes_by_key(world) == {id_of(old): 1}
        assert (await rotate()).exit_code == 1
    async with opened(world, old, new) as in_the_old_order:
        assert CAN_GO in (await rotate()).output
        await in_the_old_order.write(fill, "B")
    assert notes_by_key(world) == {id_of(new): 2}


@on_postgres
async def test_a_replica_that_was_cut_off_during_a_rotation_does_nothing(stopped_world, rotate, old, new):
    world = stopped_world
    async with opened(world, old) as outdated:
        said = await outdated.write(fill, "A")
        world.database.sql(
            "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity "
            "WHERE datname = current_database() AND usename = current_user AND pid != pg_backend_pid()"
        )
        assert CAN_GO in (await rotate()).output
        for _ in range(2):
            with pytest.raises(MissingKey):
                await outdated.read(conversations.dirty)
    async with opened(world, new) as store:
        assert await store.read(read, "A") == said


async def test_a_process_with_an_outdated_list_neither_drops_nor_seals(stopped_world, rotate, old, new):
    world = stopped_world
    async with opened(world, old) as store:
        said = await store.write(fill, "A")
        await store.write(conversations.add, conversations.Conversation("A", "C", 0, dirty=True))
    async with opened(world, old, owner=False) as outdated:
        assert CAN_GO in (await rotate()).output
        for attempt in ((checkpoint.clean, "A"), (read, "A", ["notes"]), (add_notes, 1)):
            with pytest.raises(MissingKey):
                await outdated.write(*attempt)
    async with opened(world, new) as store:
        assert await store.read(read, "A") == said


@on_sqlite
async def test_it_stops_if_a_bot_starts_with_the_old_key_first(stopped_world, old, new):
    world = stopped_world
    async with opened(world, old) as store:
        await store.write(add_notes, 1000)
    async with opened(world, new, old, owner=False) as store:
        rotating = asyncio.create_task(resealing.rotate(store))
        await world.slack.until(lambda: notes_by_key(world)[id_of(new)])
        async with opened(world, old, new):
            with pytest.raises(SetupError, match="started meanwhile"):
                await rotating
        assert "key rotated" not in await store.read(audited)
