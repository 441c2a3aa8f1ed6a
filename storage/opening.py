"""Opens the store that the settings name."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from storage.lanes import LocalLanes
from storage.sqlite import SqliteDatabase
from storage.store import Store


@asynccontextmanager
async def open_store(folder: Path, database_url: str | None, *, owner: bool) -> AsyncIterator[Store]:
    """`owner` is true for a running bot, and false for a command that works beside one."""
    store = Store(await asyncio.to_thread(SqliteDatabase, folder, owner=owner), LocalLanes)
    try:
        yield store
    finally:
        await store.close()
