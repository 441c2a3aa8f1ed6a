"""Copies a whole SQLite store into an empty PostgreSQL database, in one transaction."""

import asyncio
from pathlib import Path

from sqlalchemy import Table, func, insert, select, text

from storage import schema
from storage.errors import SetupError, StorageFailure
from storage.opening import open_store
from storage.sqlite.database import FILE_NAME
from storage.store import Database
from storage.tables import checkpoints
from storage.transaction import Tx

ROWS_AT_ONCE = 500

# A bot that was only tried out on the target leaves a row in `gaps`, which is nobody's data.
TABLES = [table for table in schema.metadata.sorted_tables if table is not schema.gaps]
REPLICAS = text("SELECT count(*) FROM procrastinate_workers WHERE last_heartbeat > now() - interval '20s'")


async def move_to_postgres(folder: Path, url: str) -> dict[str, int]:
    """Returns the number of rows by table. The SQLite file stays as it is. Raises SetupError."""
    if not await asyncio.to_thread((folder.expanduser() / FILE_NAME).is_file):  # noqa: ASYNC240
        raise SetupError(f"There is no Wipeboard database in {folder}. Check WIPEBOARD_DATA_DIR.")
    async with open_store(folder, None, owner=True) as source, open_store(folder, url, owner=False) as target:
        try:
            return await asyncio.to_thread(_move, source.database, target.database)
        except StorageFailure as failure:
            raise SetupError(
                f"The move failed ({failure}). The SQLite file is unchanged; try again."
            ) from None


def _move(source: Database, target: Database) -> dict[str, int]:
    with source.transaction(write=True) as old, target.transaction(write=True) as new:
        if new.connection.scalar(REPLICAS):
            raise SetupError("A Wipeboard is running on that PostgreSQL database. Stop it first.")
        if any(new.connection.execute(select(table).limit(1)).first() for table in TABLES):
            raise SetupError("That PostgreSQL database already holds Wipeboard's data. Use an empty one.")
        counts = {table.name: _copy(table, old, new) for table in TABLES}
        thread_ids = old.connection.scalars(text("SELECT DISTINCT thread_id FROM checkpoints")).all()
        for thread_id in thread_ids:
            checkpoints.replace(new, thread_id, checkpoints.load(old, thread_id))
        return counts | {"checkpoints": len(thread_ids)}


def _copy(table: Table, old: Tx, new: Tx) -> int:
    count = 0
    for rows in old.connection.execute(select(table)).mappings().partitions(ROWS_AT_ONCE):
        new.connection.execute(insert(table), [dict(row) for row in rows])
        count += len(rows)
    if (serial := table.autoincrement_column) is not None:
        # Rows and buttons may still name an id whose own row is gone.
        ever = old.connection.scalar(
            text("SELECT seq FROM sqlite_sequence WHERE name = :t"), {"t": table.name}
        )
        last = max(ever or 0, old.connection.scalar(select(func.max(serial))) or 0)
        sequence = func.pg_get_serial_sequence(table.name, serial.name)
        new.connection.execute(select(func.setval(sequence, last + 1, False)))
    return count
