"""Copies a whole SQLite store: into PostgreSQL, or into a new file to leave damage behind."""

import asyncio
import shutil
from contextlib import closing
from pathlib import Path

from sqlalchemy import Table, delete, func, insert, select, text

from storage import schema
from storage.errors import DamageFound, SetupError, StorageFailure, Unreadable
from storage.opening import open_store, require_store
from storage.sqlite.database import FILE_NAME, SqliteDatabase
from storage.store import Database
from storage.tables import checkpoints, conversations, ledger
from storage.transaction import Tx

ROWS_AT_ONCE = 500

# Every store has a row in `gaps`, which is nobody's data.
TABLES = [table for table in schema.metadata.sorted_tables if table is not schema.gaps]
REPLICAS = text("SELECT count(*) FROM procrastinate_workers WHERE last_heartbeat > now() - interval '20s'")
DAMAGED = "damaged conversations left out"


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


def repair(folder: Path) -> int:
    """Replaces the file by a copy of all that can be read. Returns how many conversations that cost."""
    require_store(folder, None)
    with closing(SqliteDatabase(folder, owner=True)) as source:
        scratch = source.path.with_name("repair")
        shutil.rmtree(scratch, ignore_errors=True)  # left by a repair that was killed
        try:
            with closing(SqliteDatabase(scratch, owner=True)) as target:
                with source.transaction(write=False) as old, target.transaction(write=True) as new:
                    counts = _copy_all(old, new)
                if not (target.scrub() and source.scrub()):  # the old log must not be applied to the new file
                    raise StorageFailure("another program is reading it")
            target.path.replace(source.path)
        except StorageFailure as failure:
            raise SetupError(
                f"The repair failed ({failure}), and changed nothing. Restore a backup."
            ) from None
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
    return counts.get(DAMAGED, 0)


def _move(source: Database, target: Database) -> dict[str, int]:
    with source.transaction(write=True) as old, target.transaction(write=True) as new:
        if new.connection.scalar(REPLICAS):
            raise SetupError("A Wipeboard is running on that PostgreSQL database. Stop it first.")
        if any(new.connection.execute(select(table).limit(1)).first() for table in TABLES):
            raise SetupError("That PostgreSQL database already holds Wipeboard's data. Use an empty one.")
        return _copy_all(old, new)


def _copy_all(old: Tx, new: Tx) -> dict[str, int]:
    counts = {table.name: _copy(table, old, new) for table in TABLES} | {"checkpoints": 0}
    new.connection.execute(delete(schema.gaps))
    _copy(schema.gaps, old, new)  # conversations count their checks by its numbers
    for conversation in conversations.holding_text(old):
        try:
            checkpoints.replace(new, conversation.id, checkpoints.load(old, conversation.id))
            counts["checkpoints"] += 1
        except (Unreadable, DamageFound):
            ledger.change(new, ledger.in_conversation(new, conversation.id, "stored"), state="trimmed")
            counts[DAMAGED] = counts.get(DAMAGED, 0) + 1
    return counts


def _copy(table: Table, old: Tx, new: Tx) -> int:
    count = 0
    for rows in old.connection.execute(select(table)).mappings().partitions(ROWS_AT_ONCE):
        new.connection.execute(insert(table), [dict(row) for row in rows])
        count += len(rows)
    if (serial := table.autoincrement_column) is not None:
        # Rows and buttons may still name an id whose own row is gone.
        name = {"name": table.name}
        ever = old.connection.scalar(text("SELECT seq FROM sqlite_sequence WHERE name = :name"), name)
        last = max(ever or 0, old.connection.scalar(select(func.max(serial))) or 0)
        if new.connection.dialect.name != "sqlite":
            sequence = func.pg_get_serial_sequence(table.name, serial.name)
            new.connection.execute(select(func.setval(sequence, last + 1, False)))
        elif ever:
            new.connection.execute(text("DELETE FROM sqlite_sequence WHERE name = :name"), name)
            new.connection.execute(
                text("INSERT INTO sqlite_sequence VALUES (:name, :last)"), name | {"last": last}
            )
    return count
