"""The job behind WIPEBOARD_BACKUP_DIR."""

import asyncio
import logging
import os
import shutil
import stat
from datetime import UTC, datetime, time, timedelta

import aiohttp
import pytest

from bot import backups
from bot.forgetting import notice
from storage import backup_folder
from storage.errors import SetupError
from storage.sqlite import snapshot
from storage.tables import audit
from tests.acting import forget_by_shortcut, notices
from tests.outcomes import refusal
from tests.world import BEN, GENERAL, marker, on_disk


@pytest.fixture
def vault(tmp_path):
    return tmp_path / "vault"


@pytest.fixture
def world(stopped_world, vault, monkeypatch):
    monkeypatch.setattr(backups, "CHECK_SECONDS", 0.1)
    monkeypatch.setattr(backups, "RETRY_SECONDS", 0.1)
    stopped_world.options["backup_dir"] = vault
    return stopped_world


@pytest.fixture
def slow_disk(tmp_path, monkeypatch):
    """The copy holds its read transaction while this file exists, and writes its process id there."""
    stalled, program = tmp_path / "stalled", tmp_path / "slow.py"
    stalled.touch()
    program.write_text(f"""
import os, pathlib, runpy, sqlite3, sys, time
reader, stalled = sqlite3.connect(sys.argv[1], isolation_level=None), pathlib.Path({str(stalled)!r})
reader.execute("BEGIN")
reader.execute("SELECT count(*) FROM inbox").fetchall()
if stalled.exists():
    stalled.write_text(str(os.getpid()))
while stalled.exists():
    time.sleep(0.01)
runpy.run_path({snapshot.__file__!r}, run_name="__main__")
""")
    monkeypatch.setattr(snapshot, "__file__", str(program))
    return stalled


def named(days_ago, form="wipeboard-{}.db"):
    return form.format(f"{datetime.now(UTC) - timedelta(days=days_ago):%Y%m%d-%H%M%S}")


def taken(vault):
    return sorted(vault.glob("wipeboard-*"))


async def until(condition):
    async with asyncio.timeout(30):
        while not (result := await condition() if asyncio.iscoroutinefunction(condition) else condition()):
            await asyncio.sleep(0.02)
    return result


async def served(world, path):
    async with aiohttp.ClientSession() as session, session.get(world.bot.url + path) as response:
        assert response.status == 200
        return await (response.json() if path == "/healthz" else response.text())


async def test_one_backup_a_day_however_often_it_starts(world, vault):
    await world.start(backup_dir=None)
    await world.ask(text := marker())
    await world.restart(backup_dir=vault)
    [first] = await until(lambda: taken(vault))
    assert stat.S_IMODE(first.stat().st_mode) == 0o600 and stat.S_IMODE(vault.stat().st_mode) == 0o700
    assert world.database or on_disk(vault, text)

    await world.stop()
    midnight = first.rename(first.with_stem(f"wipeboard-{datetime.now(UTC):%Y%m%d}-000000"))
    await world.start()
    await world.bot.scheduler.get_job("backup").args[1]()
    await world.ask("Still one?")
    assert taken(vault) == [midnight]
    gauge = (await served(world, "/metrics")).partition("\nwipeboard_last_backup_timestamp_seconds ")[2]
    assert float(gauge.split()[0]) == datetime.combine(datetime.now(UTC), time(), UTC).timestamp()

    midnight.rename(vault / named(1, "wipeboard-{}" + first.suffix))
    await until(lambda: len(taken(vault)) == 2)


async def test_only_our_own_expired_files_are_deleted(world, vault):
    ours = ["wipeboard-{}.db", "wipeboard-{}.dump", "wipeboard-{}.db-wal", ".wipeboard-{}.db.k3_x9a0b"]
    others = ["wipeboard-{}.db.gpg", "my-wipeboard-{}.db", "wipeboard-{}.sql", ".wipeboard-{}.db"]
    going = [*(named(3.01, form) for form in ours), named(1.01, ours[-1])]
    staying = [*(named(400, form) for form in others), named(2.99), named(0, ours[-1]), named(-30)]
    staying += ["wipeboard-20001399-000000.db", "journal-U0OTHER.jsonl"]
    vault.mkdir()
    for name in going + staying:
        (vault / name).touch()
    (vault / named(400)).mkdir()
    for name in staying:
        os.utime(vault / name, (0, 0))
    await world.start(backup_days=3)
    await until(lambda: not any((vault / name).exists() for name in going))
    await until(lambda: any(path.is_file() and path.stat().st_size for path in taken(vault)))
    assert [name for name in staying if not (vault / name).exists()] == []
    assert "warnings" not in await served(world, "/healthz")


@pytest.mark.parametrize("hour", [0, 12, 23.999])
def test_the_promised_day_begins_after_the_check_that_deletes_the_last_copy(stopped_world, vault, hour):
    erased_at = datetime(2027, 2, 27, tzinfo=UTC) + timedelta(hours=hour)
    vault.mkdir()
    (vault / f"wipeboard-{erased_at:%Y%m%d-%H%M%S}.db").touch()
    day = backups.clear_by(stopped_world.settings(backup_dir=vault, backup_days=3), erased_at.timestamp())
    last_check = datetime.combine(day, time(), UTC) - timedelta(seconds=backups.CHECK_SECONDS)
    backup_folder.prune(vault, 3, last_check - timedelta(days=1, minutes=2))
    assert taken(vault), "the day is later than it needs to be"
    backup_folder.prune(vault, 3, last_check)
    assert not taken(vault)
    assert backups.clear_by(stopped_world.settings(), erased_at.timestamp()) is None


@pytest.mark.parametrize("has_folder", [True, False])
async def test_receipts_and_notices_give_the_id_and_that_day(world, vault, monkeypatch, has_folder):
    monkeypatch.setattr(notice, "QUIET_SECONDS", 0)
    await world.start(backup_dir=vault if has_folder else None, backup_days=30)
    receipt = await forget_by_shortcut(world, await world.ask("Hello"))
    world.model.queue(f"That is {(secret := marker())}.")
    await world.delete(await world.ask(secret))
    [card] = notices(world, BEN)
    for message, row in zip(
        (card, receipt), await world.bot.store.read(audit.newest, GENERAL, 9), strict=True
    ):
        said = str(message.blocks)
        assert f"Erasure id: `{row.erasure}`." in said
        days = [f"clear of it by {datetime.now(UTC).date() + timedelta(days=n)} (UTC)" for n in (31, 32)]
        assert any(day in said for day in days) == has_folder
        assert f"{'other' if has_folder else 'earlier'} backups and exports" in said


async def test_a_bad_folder_stops_the_start(world, tmp_path):
    world.empty_store = None
    (tmp_path / "file").touch()
    (tmp_path / "link").symlink_to(world.folder)
    for folder, problem in [
        (world.folder, "inside the data folder"),
        (tmp_path / "link" / "backups", "inside the data folder"),
        (tmp_path / "file", "Cannot write to .* .Not a directory.. Set WIPEBOARD_BACKUP_DIR"),
        (tmp_path / "file" / "backups", "Cannot write to"),
    ]:
        with pytest.raises(SetupError, match=problem):
            await world.start(backup_dir=folder)
    assert not world.folder.exists()


async def test_a_folder_that_fails_later_is_reported_and_stops_nothing(world, vault, caplog):
    await world.start()
    await until(lambda: taken(vault))
    shutil.rmtree(vault)
    vault.touch()

    async def warnings():
        return (await served(world, "/healthz")).get("warnings", [])

    async def warns_of_both():
        return {"the daily backup is failing", "expired backups cannot be deleted"} <= set(await warnings())

    async def is_quiet():
        return not any("backup" in warning for warning in await warnings())

    await until(warns_of_both)
    assert "the daily backup failed" in caplog.messages
    question = await world.ask(secret := marker())
    assert world.answers(question) == ["OK."]
    await world.delete(question)
    assert not world.on_disk(secret)
    vault.unlink()
    vault.mkdir()
    await until(lambda: taken(vault))
    await until(is_quiet)


@pytest.mark.sqlite_only
async def test_a_copy_that_hangs_holds_up_no_answer_erasure_expiry_or_shutdown(
    world, vault, slow_disk, caplog
):
    caplog.set_level(logging.INFO, "bot.backups")
    await world.start()
    await until(slow_disk.read_text)
    (old := vault / named(8)).touch()
    await until(lambda: not old.exists())
    question = await world.ask(secret := marker())
    assert world.answers(question) == ["OK."]
    first = slow_disk.read_text()
    await world.delete(question)
    assert not world.on_disk(secret)
    await until(lambda: slow_disk.read_text() not in (first, ""))
    assert "the backup gave way to an erasure, and will be tried again" in caplog.messages
    await world.stop()
    await until(lambda: not list(vault.glob("*wipeboard-*")))
    with pytest.raises(ProcessLookupError):
        os.kill(int(slow_disk.read_text()), 0)


@pytest.mark.sqlite_only
async def test_constant_erasures_do_not_keep_a_copy_from_ever_finishing(world, vault, slow_disk, monkeypatch):
    monkeypatch.setattr(backups, "WATCH_SECONDS", 0.01)
    monkeypatch.setattr(backups, "ERASURE_SECONDS", 0)
    monkeypatch.setattr(backups, "TRIES_BEFORE_HOLDING_LONGER", 1)
    await world.start()
    first, second = await world.ask("one"), await world.ask(secret := marker())
    dropped = await until(slow_disk.read_text)
    await world.delete(first)
    await until(lambda: slow_disk.read_text() not in (dropped, ""))
    assert "the daily backup keeps giving way to erasures" in (await served(world, "/healthz"))["warnings"]
    held = slow_disk.read_text()
    await world.slack.delete(second)
    await asyncio.sleep(0.2)  # long enough for the first copy to have given way many times
    os.kill(int(held), 0)
    slow_disk.unlink()
    await until(lambda: taken(vault))
    await world.idle()
    assert not world.on_disk(secret)


async def test_by_hand_it_goes_into_that_folder_only_under_a_name_that_expires(world, cli, vault):
    await world.start(backup_dir=None)
    assert "set WIPEBOARD_BACKUP_DIR" in refusal(await cli("backup"))
    daily = {"WIPEBOARD_BACKUP_DIR": str(vault)}
    assert "until the bot deletes it in 7 days" in (await cli("backup", **daily)).stdout
    assert "never be deleted" in refusal(await cli("backup", vault / "before-upgrade.db", **daily))
    backup_folder.prune(vault, 7, datetime.now(UTC) + timedelta(days=7))
    assert not list(vault.glob("*.d*"))
