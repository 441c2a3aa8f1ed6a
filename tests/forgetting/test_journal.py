"""The journal's files: lost, cut off, damaged, shared, and out of reach."""

import os
import shutil

import aiohttp
import pytest

from storage import schema
from storage.errors import SetupError
from storage.journal import lines
from storage.sources import ANYWHERE
from storage.tables import audit
from tests.acting import confirmed, forget_by_shortcut
from tests.forgetting.leaks import assert_forgotten, assert_remembered
from tests.process import bot_process
from tests.world import GENERAL, on_disk, open_world


@pytest.fixture
def mirror(tmp_path):
    (tmp_path / "backups").mkdir()
    return tmp_path / "backups"


def journal(world, folder=None):
    return (folder or world.folder) / f"journal-{world.slack.bot_user}.jsonl"


async def forgotten_after_a_backup(world, secret):
    question = await world.ask(secret)
    backup = world.back_up()
    await forget_by_shortcut(world, question)
    return question, backup


async def restores(world):
    rows = await world.bot.store.read(audit.newest, ANYWHERE, 100)
    return [row.counts["erasures"] for row in rows if row.reason == "restored"]


async def test_the_mirror_has_the_erasure_at_the_receipt_and_outlives_the_data_disk(world, secret, mirror):
    await world.restart(backup_dir=mirror)
    question, backup = await forgotten_after_a_backup(world, secret)
    at_the_receipt = journal(world, mirror).read_bytes()
    await world.stop()
    journal(world, mirror).write_bytes(at_the_receipt)
    shutil.rmtree(world.folder)
    world.folder.mkdir()
    world.restore(backup)
    await world.start()
    await assert_forgotten(world, secret, thread=question)
    assert question.ts in journal(world).read_text()
    assert journal(world).stat().st_mode & 0o077 == 0


async def test_without_a_journal_a_restore_does_bring_it_back(world, secret):
    question, backup = await forgotten_after_a_backup(world, secret)
    await world.stop()
    journal(world).unlink()
    world.restore(backup)
    await world.start()
    await assert_remembered(world, secret, thread=question)


async def test_each_restore_is_audited_once_and_a_restart_is_none(world, secret):
    _, backup = await forgotten_after_a_backup(world, secret)
    await world.restart()
    assert await restores(world) == []
    for lost in (backup, None):
        lost = lost or world.back_up()
        await world.stop()
        world.restore(lost)
        await world.start()
    await world.restart()
    assert await restores(world) == [0, 1]
    written = journal(world).read_text().splitlines()
    assert len(written) == len(set(written))


@pytest.mark.parametrize("harm", ["deleted", "emptied", "cut off", "damaged"])
async def test_a_harmed_journal_is_made_whole_from_the_database(world, secret, harm):
    question, backup = await forgotten_after_a_backup(world, secret)
    path = journal(world)
    if harm in ("cut off", "damaged"):
        await world.stop()
    whole = path.read_bytes()
    if harm == "deleted":
        path.unlink()
    else:
        cut = whole[: whole.index(b'"bans"')]
        path.write_bytes({"emptied": b"", "cut off": cut, "damaged": whole.replace(b'"bans"', b"\xff")}[harm])
    await world.restart()
    assert list(world.bot.store.journal.damaged) == [path] * (harm == "damaged")
    await world.stop()
    world.restore(backup)
    await world.start()
    await assert_forgotten(world, secret, thread=question)


async def test_a_journal_that_cannot_be_read_stops_the_start(world):
    await world.stop()
    journal(world).unlink()
    journal(world).mkdir()
    with pytest.raises(SetupError, match="Cannot read the journal"):
        await world.start()


async def test_a_mirror_that_fails_stops_nothing_and_the_receipt_says_so(world, secret, mirror):
    await world.restart(backup_dir=mirror)
    question = await world.ask(secret)
    mirror.rename(mirror.with_name("elsewhere"))
    mirror.write_text("no folder")
    assert "a restore could" in (await forget_by_shortcut(world, question)).text
    assert not on_disk(world.folder, secret)
    async with aiohttp.request("GET", f"{world.bot.url}/healthz") as health:
        assert health.status == 200 and "the journal cannot be written" in (await health.json())["warnings"]
    mirror.unlink()
    assert "a restore could" not in (await confirmed(world, "forget me")).text
    assert question.ts in journal(world, mirror).read_text()


async def test_a_file_that_stays_out_of_reach_costs_no_read_of_the_whole_log(world, mirror, monkeypatch):
    await world.restart(backup_dir=mirror)
    mirror.rename(mirror.with_name("elsewhere"))  # in one step, since the day's backup is being written
    mirror.write_text("no folder")
    await confirmed(world, "forget me")
    cursors, after = [], lines.after
    monkeypatch.setattr(lines, "after", lambda tx, cursor: cursors.append(cursor) or after(tx, cursor))
    assert "a restore could" in (await confirmed(world, "forget all")).text
    assert cursors and lines.Cursor() not in cursors


async def test_a_mirror_that_hangs_does_not_keep_the_process_from_ending(stopped_world, mirror):
    path = journal(stopped_world, mirror)
    async with bot_process(stopped_world, backup_dir=mirror) as bot:
        await bot.start()
        await bot.until(path.exists)
        os.mkfifo(mirror / "pipe")  # opening it blocks, as on a network drive that is gone
        (mirror / "pipe").replace(path)
        await bot.until(lambda: "cannot write the journal" in bot.output)
        assert await bot.terminate() == 0


async def test_two_bots_that_share_a_folder_keep_their_erasures_apart(world, secret, mirror, tmp_path):
    await world.restart(backup_dir=mirror)
    question = await world.ask(secret)
    await world.stop()
    async with open_world(tmp_path / "other") as other:
        other.slack.bot_user = "UOTHERBOT"
        other.slack.add_user("UOTHERBOT", "Staging", is_bot=True)
        other.slack.channels[GENERAL].members.append("UOTHERBOT")
        await other.start(backup_dir=mirror)
        await confirmed(other, "forget all", channel=GENERAL)
    assert len(list(mirror.glob("journal-*.jsonl"))) == 2
    await world.start()
    await assert_remembered(world, secret, thread=question)


async def test_a_database_server_that_goes_back_under_a_running_bot(world, secret):
    if not world.database:
        pytest.skip("needs --database=postgres")
    question = await world.ask(secret)
    tables = [f"--table={name}" for name in (*schema.metadata.tables, "checkpoint*")]
    standby = world.database.client("pg_dump", "--clean", *tables)
    await forget_by_shortcut(world, question)
    await world.idle()
    world.bot.scheduler.pause()  # or its next tick would do the work
    world.restore(standby)
    assert world.on_disk(secret)
    before = len(world.model.requests)
    await world.ask("and now?", thread=question)
    assert [secret in request.text for request in world.model.requests[before:]] == [False]
