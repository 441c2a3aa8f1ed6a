"""Opens the store that the settings name."""

import asyncio
import sqlite3
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, closing, contextmanager, suppress
from functools import partial
from pathlib import Path

from storage import migrations, schema
from storage.errors import SetupError
from storage.resealing import take_up_keys
from storage.sqlite.database import FILE_NAME, SqliteDatabase
from storage.sqlite.lanes import LocalLanes
from storage.store import Store


@asynccontextmanager
async def open_store(
    folder: Path,
    database_url: str | None,
    *,
    owner: bool,
    keys: Sequence[bytes] = (),
    takeover_seconds: float = 10,
) -> AsyncIterator[Store]:
    """`owner` is true for a running bot, and false for a command that works beside one.

    An owner with `keys` encrypts a plain store first. Raises SetupError if a key is missing.
    """
    if database_url is None:
        store = Store(await asyncio.to_thread(SqliteDatabase, folder, owner=owner, keys=keys), LocalLanes)
    else:
        store = await _shared_store(database_url, takeover_seconds, owner=owner, keys=keys)
    try:
        await take_up_keys(store, serving=owner)
        yield store
    finally:
        await store.close()


def store_exists(folder: Path, database_url: str | None) -> bool:
    try:
        return database_url is not None or (folder / FILE_NAME).is_file()
    except OSError as error:
        raise SetupError(f"Cannot open {folder} ({error.strerror}). Run this as the bot's user.") from None


def has_data(folder: Path, database_url: str | None) -> bool:
    return store_exists(folder, None) if database_url is None else _has_our_tables(database_url)


def require_store(folder: Path, database_url: str | None) -> None:
    """Opening the wrong folder or database would create an empty store, and report that nothing is in it."""
    if database_url is not None and not _has_our_tables(database_url):
        raise SetupError(
            "There is no Wipeboard data in that PostgreSQL database. "
            "Set WIPEBOARD_DATABASE_URL as it is for the bot."
        )
    if not store_exists(folder, database_url):
        raise SetupError(
            f"There is no Wipeboard data in {folder}. Set WIPEBOARD_DATA_DIR as it is for the bot."
        )


def awaits_migration(folder: Path, database_url: str | None) -> bool:
    """Looks without opening the store, which would migrate it. False too if it cannot be read."""
    query = "SELECT version_num FROM alembic_version"
    if database_url is None:
        uri = f"{(folder / FILE_NAME).resolve().as_uri()}?mode=rw"
        with suppress(sqlite3.Error), closing(sqlite3.connect(uri, uri=True)) as file:
            return any(migrations.is_earlier(revision) for (revision,) in file.execute(query))
        return False
    with _postgres_extra():
        import psycopg

        from storage.postgres import connecting
    with (
        suppress(psycopg.Error, UnicodeError),
        psycopg.connect(**connecting.parameters(database_url)) as server,
    ):
        return any(migrations.is_earlier(revision) for (revision,) in server.execute(query))
    return False


def _has_our_tables(url: str) -> bool:
    with _postgres_extra():
        import psycopg

        from storage.postgres import connecting
    try:
        with psycopg.connect(**connecting.parameters(url)) as connection:
            return connection.execute("SELECT to_regclass(%s)", [schema.bans.name]).fetchone() != (None,)
    except (psycopg.Error, UnicodeError) as error:
        raise connecting.refusal(error) from None


async def _shared_store(url: str, takeover_seconds: float, *, owner: bool, keys: Sequence[bytes]) -> Store:
    with _postgres_extra():
        from storage.postgres.database import PostgresDatabase
        from storage.postgres.lanes import SharedLanes
    database = await asyncio.to_thread(PostgresDatabase, url, owner=owner, keys=keys)
    return Store(database, partial(SharedLanes, database.parameters, takeover_seconds))


@contextmanager
def _postgres_extra() -> Iterator[None]:
    try:
        yield
    except ImportError:
        raise SetupError(
            "WIPEBOARD_DATABASE_URL needs the postgres extra. In the checkout, run: "
            "uv tool install '.[postgres]'"
        ) from None
