"""`wipeboard restore`: which backup is meant, whether to go on, and what to say afterwards."""

import asyncio
from pathlib import Path

import click

from bot.restoring import Replayed, Restore
from bot.settings import Settings
from handlers.cli.reports import utc
from handlers.configuration import database_url
from handlers.listeners.wording import counted, listed
from handlers.stores import journal_folders, open_configured
from storage import backup_folder
from storage.errors import BotRunning, NotABackup, SetupError
from storage.opening import has_data
from storage.resealing import VARIABLE
from storage.running import running_bots
from storage.tables import sealing_keys

SQLITE, DUMP, GZIP, SCRIPT = b"SQLite format 3\0", b"PGDMP", b"\x1f\x8b", b"-- PostgreSQL database dump"


def restore(settings: Settings, named: Path, *, ask: bool) -> None:
    url, folders = database_url(settings), journal_folders(settings)
    try:
        backup = _file_meant(named, url)
        _require_kind(backup, url)
        taken = backup_folder.taken_at(backup).timestamp()
    except OSError as error:
        raise SetupError(f"Cannot read {named} ({error.strerror}). Name a backup, or its folder.") from None
    if backup.resolve().is_relative_to(settings.data_dir.resolve()):
        raise SetupError(f"{backup} is in the data folder, where no erasure reaches it. Move it out first.")
    if settings.backup_dir:
        backup_folder.require_outside(settings.backup_dir, settings.data_dir)
    if running_bots(settings.data_dir, url):
        raise BotRunning
    if ask and has_data(settings.data_dir, url):
        where = "the PostgreSQL database" if url else settings.data_dir
        click.confirm(
            f"This replaces the data in {where} by {backup}, from {_time(taken)}. "
            "All that the bot has learned since is lost. Go on?",
            abort=True,
        )
    # A backup folder that was moved to a new machine still has the journal's mirror in it.
    beside = [backup.parent] if all(backup.parent.resolve() != each.resolve() for each in folders) else []
    work = Restore(settings.data_dir, url, settings.encryption_keys, folders, beside)
    replayed, is_saved = asyncio.run(work.run(backup))
    click.echo(f"Restored {backup}, and replayed {counted(replayed.erasures, 'erasure')} from the journal.")
    if remark := _about_the_journal(replayed, taken, [*folders, *beside], is_saved=is_saved):
        click.echo(remark)
    if replayed.damaged:
        click.echo(
            f"Warning: skipped {counted(replayed.damaged, 'damaged line')} of the journal. "
            "An erasure that no other copy of the journal has was not replayed."
        )
    if asyncio.run(_keys_in_use(settings)).earlier:
        click.echo(
            f"This backup needs a key other than the first in {VARIABLE}. "
            "Keep it until `wipeboard rotate-key` says that it can go."
        )


def _file_meant(named: Path, url: str | None) -> Path:
    if not named.is_dir():
        return named
    if newest := backup_folder.newest(named, url):
        return newest.path
    raise SetupError(
        f"{named} holds no backup named like {backup_folder.new_name(url)}. Name the file itself."
    )


def _require_kind(backup: Path, url: str | None) -> None:
    with backup.open("rb") as file:
        head = file.read(64)
    if head.startswith(DUMP if url else SQLITE):
        return
    if head.startswith(SQLITE):
        raise SetupError(
            f"{backup} is a SQLite backup, and WIPEBOARD_DATABASE_URL is set. Restore it without that "
            "setting, and then run `wipeboard move-to-postgres`."
        )
    if not url and (head.startswith(DUMP) or SCRIPT in head):
        raise SetupError(f"{backup} is a PostgreSQL dump. Set WIPEBOARD_DATABASE_URL to its new database.")
    if SCRIPT in head:
        raise SetupError(
            f"{backup} is a plain SQL dump. Load it into an empty database with psql; "
            "the journal is then replayed at the next start."
        )
    if head.startswith(GZIP):
        raise SetupError(f"{backup} is compressed. Unpack it first.")
    raise NotABackup(backup)


def _about_the_journal(replayed: Replayed, taken: float, folders: list[Path], *, is_saved: bool) -> str:
    begins, ends = replayed.begins, replayed.ends
    again = "Repeat those erasures before you start the bot. Deletions in Slack are found again."
    if ends is None or not (is_saved or replayed.was_ahead or ends > taken):
        places = listed([str(folder.absolute()) for folder in folders], "or")
        return (
            f"Warning: there is no journal newer than this backup in {places}. "
            f"What was forgotten since {_time(taken)} is in memory again. {again}"
        )
    if begins is None or begins > taken:
        return (
            f"Warning: the journal begins later than this backup. What was forgotten between {_time(taken)} "
            f"and {_time(begins or ends)} may be in memory again. {again}"
        )
    return "" if is_saved else f"The journal's last entry is from {_time(ends)}."


async def _keys_in_use(settings: Settings) -> sealing_keys.Keys:
    """Opening the store also gives the journal the audit row of this restore."""
    async with open_configured(settings, owner=False) as store:
        return await store.read(sealing_keys.state)


def _time(at: float) -> str:
    return f"{utc(at)} UTC"
