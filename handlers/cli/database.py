"""The commands that work on the database as a whole."""

from pathlib import Path

import click

from storage.errors import SetupError


@click.command()
@click.argument("target", type=click.Path(), required=False)
def backup(target: str | None) -> None:
    """Copy the database to a new file, or into a folder.

    That is WIPEBOARD_BACKUP_DIR by default. It is safe beside a running bot.
    """
    from handlers.configuration import database_url, load_settings
    from storage import backup_folder
    from storage.backup import back_up

    settings = load_settings()
    daily = settings.backup_dir
    if not target:
        if daily is None:
            raise SetupError("Name a new file or a folder for the backup, or set WIPEBOARD_BACKUP_DIR.")
        target = str(daily)
    expires = daily is not None and Path(target).resolve().is_relative_to(daily.resolve())
    if daily and expires:
        if Path(target).resolve() != daily.resolve():
            raise SetupError(
                "A backup in WIPEBOARD_BACKUP_DIR must be named by its time, or it would never be deleted. "
                "Give just that folder, or a place outside it."
            )
        backup_folder.require_usable(daily, settings.data_dir, create=True)
    written = back_up(settings.data_dir, database_url(settings), target)
    days = f"{settings.backup_days} day{'s' * (settings.backup_days > 1)}"
    fate = f"until the bot deletes it in {days}" if expires else "so store it with care, and not for long"
    click.echo(f"Wrote {written}. It keeps what is forgotten later, {fate}.")


@click.command()
@click.argument("source", metavar="BACKUP", type=click.Path(path_type=Path, readable=False))
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
def restore(source: Path, yes: bool) -> None:
    """Replace the data by a backup, and redo later erasures.

    Stop the bot first. BACKUP is a file, or a folder for its newest backup.
    """
    from handlers.cli import restoring
    from handlers.configuration import load_settings

    restoring.restore(load_settings(), source, ask=not yes)


@click.command()
def repair() -> None:
    """Rebuild a damaged SQLite file from all that can be read.

    Stop the bot first. A conversation whose memory is damaged loses that memory.
    """
    from handlers.configuration import database_url, load_settings

    settings = load_settings()
    if database_url(settings):
        raise SetupError("This repairs SQLite files, and the data is in PostgreSQL. Restore a dump instead.")
    from storage.repair import rebuild

    lost = rebuild(settings.data_dir, settings.encryption_keys)
    click.echo(f"Rebuilt. Conversations that lost their memory: {lost}.")


@click.command("rotate-key")
def rotate_key() -> None:
    """Seal all text anew with the first encryption key.

    List the new key before the old one in WIPEBOARD_ENCRYPTION_KEY, and restart the bot. It is then safe
    beside that bot. If it is interrupted, run it again.
    """
    import asyncio

    from handlers.cli import rotation
    from handlers.configuration import load_settings

    click.echo(asyncio.run(rotation.rotate_key(load_settings())))


@click.command("move-to-postgres")
def move_to_postgres() -> None:
    """Copy the SQLite data into WIPEBOARD_DATABASE_URL.

    Stop the bot first. The PostgreSQL database must be empty, and the SQLite file is left as it is.
    """
    import asyncio

    from handlers.configuration import database_url, load_settings

    settings = load_settings()
    if not (url := database_url(settings)):
        raise SetupError("WIPEBOARD_DATABASE_URL is not set. Set it to an empty PostgreSQL database.")
    from handlers.stores import replay_journal
    from storage import moving
    from storage.opening import store_exists

    if store_exists(settings.data_dir, None):  # it may be a backup, and the server would keep erased text
        asyncio.run(replay_journal(settings.model_copy(update={"database_url": None})))
    counts = asyncio.run(moving.move_to_postgres(settings.data_dir, url, settings.encryption_keys))
    for table, rows in counts.items():
        click.echo(f"{rows:>9,}  {table}")
    click.echo(
        f"Copied. Forgetting no longer reaches {settings.data_dir / 'wipeboard.db'}, so delete it once the "
        "bot works. Keep the journal that lies beside it."
    )


COMMANDS = (backup, restore, repair, rotate_key, move_to_postgres)
