"""Damage stays in its conversation and is reported. Memory is dropped only if an erasure needs that."""

import sqlite3
from contextlib import closing

import pytest

from storage.padding import PAGE_SIZE
from storage.serializer import MessageSerializer
from storage.sqlite.database import FILE_NAME
from tests.acting import forget_by_shortcut
from tests.cli.conftest import cli, empty_folder  # noqa: F401
from tests.world import RANDOM, marker

pytestmark = pytest.mark.plain_only


def damage(world, text, kind):
    """The page that holds the text loses its pointer to the next, or the checkpoint its last byte."""
    path = world.folder / FILE_NAME
    if kind == "bytes":
        with closing(sqlite3.connect(path)) as database, database:
            database.execute("PRAGMA secure_delete=ON")
            cut = "checkpoint = substr(checkpoint, 1, length(checkpoint) - 1)"
            database.execute(f"UPDATE checkpoints SET {cut} WHERE instr(checkpoint, ?)", [text.encode()])
        return
    with path.open("r+b") as file:
        file.seek(path.read_bytes().index(text.encode()) // PAGE_SIZE * PAGE_SIZE)
        file.write(b"\xff" * 4)


async def damaged_thread(world, secret, kind):
    question = await world.ask(f"{secret} " * 3 + "and so on " * 500)
    await world.stop()
    damage(world, secret, kind)
    await world.start()
    return question


@pytest.mark.sqlite_only
async def test_a_damaged_page_holds_up_no_erasure_and_is_reported_until_it_is_repaired(world, cli):  # noqa: F811
    secret, other, kept = marker(), marker(), marker()
    elsewhere, staying = [await world.ask(text, channel=RANDOM) for text in (other, kept)]
    question = await damaged_thread(world, secret, "page")

    assert "damaged" in (await forget_by_shortcut(world, question)).text and world.on_disk(secret)
    receipt = await forget_by_shortcut(world, elsewhere)
    assert "out of my files" in receipt.text and not world.on_disk(other)
    await world.ask("and now?", thread=question)
    assert (
        "memory of this conversation is damaged" in world.answers(question)[-1] and secret not in world.prompt
    )
    assert "damaged" in (await cli("forget", "--channel", question.channel, "--yes")).output
    assert "FAIL  storage" in (await cli("doctor")).output

    assert "Another Wipeboard" in (await cli("repair")).output
    await world.stop()
    assert (await cli("repair")).exit_code == 0 and not world.on_disk(secret)
    await world.start()
    assert "ok    storage" in (await cli("doctor")).output
    await world.ask("and here?", thread=staying)
    assert kept in world.prompt
    await world.delete(staying)
    assert not world.on_disk(kept)


@pytest.mark.sqlite_only
@pytest.mark.parametrize("erasure", ["deletion", "edit"])
async def test_an_undecodable_checkpoint_is_left_alone_until_an_erasure_needs_it(world, cli, erasure):  # noqa: F811
    question = await damaged_thread(world, secret := marker(), "bytes")
    await world.ask("and now?", thread=question)
    assert "damaged" in world.answers(question)[-1] and world.on_disk(secret)
    assert "FAIL  storage" in (await cli("doctor")).output
    await (
        world.slack.delete(question) if erasure == "deletion" else world.slack.edit(question, "never mind")
    )
    await world.idle()
    assert not world.on_disk(secret)
    await world.ask("and now?", thread=question)
    assert world.answers(question)[-1] == (
        "OK.\n\n_Some older messages or files of this conversation are now out of my view. "
        "Remind me of what still matters._"
    )


@pytest.mark.parametrize("failures", [1, 1000])
async def test_a_failure_to_load_that_passes_destroys_nothing(world, monkeypatch, failures):
    question = await world.ask(secret := marker())
    loads, left = MessageSerializer.loads_typed, iter(range(failures))

    def flaky(self, data):
        if next(left, None) is not None:
            raise ValueError
        return loads(self, data)

    with monkeypatch.context() as patch:
        patch.setattr(MessageSerializer, "loads_typed", flaky)
        await world.ask("and now?", thread=question)
    assert (secret in world.prompt) == (failures == 1)
    await world.ask("and later?", thread=question)
    assert secret in world.prompt
