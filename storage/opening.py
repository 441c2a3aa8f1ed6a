"""Opens the store that the settings name."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

from storage.errors import SetupError
from storage.lanes import LocalLanes
from storage.sqlite import SqliteDatabase
from storage.store import Store


@asynccontextmanager
async def open_store(folder: Path, database_url: str | None, *, owner: bool) -> AsyncIterator[Store]:
    """`owner` is true for a running bot, and false for a command that works beside one."""
    if database_url is None:
        store = Store(await asyncio.to_thread(SqliteDatabase, folder, owner=owner), LocalLanes)
    else:
        store = await _shared_store(database_url)
    try:
        yield store
    finally:
        await store.close()


async def _shared_store(url: str) -> Store:
    try:
        from storage.postgres.database import PostgresDatabase
        from storage.postgres.lanes import SharedLanes
    except ImportError:
        raise SetupError(
            "WIPEBOARD_DATABASE_URL needs the postgres extra. Install Wipeboard again as wipeboard[postgres]."
        ) from None
    database = await asyncio.to_thread(PostgresDatabase, url)
    return Store(database, partial(SharedLanes, database.parameters))
