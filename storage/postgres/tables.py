"""Creates and upgrades our tables, LangGraph's and procrastinate's, all in one transaction."""

from typing import cast

from langgraph.checkpoint.postgres import PostgresSaver
from procrastinate.schema import SchemaManager
from sqlalchemy import inspect

from storage import migrations, schema
from storage.errors import SetupError
from storage.padding import ErasableText
from storage.transaction import Tx

LIBRARY_TABLES = ("alembic_version", "checkpoints", "procrastinate_jobs")


class SaverInTransaction(PostgresSaver):
    # An index cannot be built concurrently inside a transaction.
    MIGRATIONS = [step.replace(" CONCURRENTLY", "") for step in PostgresSaver.MIGRATIONS]  # noqa: RUF012


def migrate(tx: Tx) -> None:
    tables = set(inspect(tx.connection).get_table_names())
    is_new = not {"alembic_version", schema.bans.name} <= tables
    if is_new and (taken := tables & {*schema.metadata.tables, *LIBRARY_TABLES}):
        # Sharing procrastinate's tables would mean taking, and deleting, that program's jobs.
        raise SetupError(
            f"That PostgreSQL database holds another program's table `{min(taken)}`. "
            "Set WIPEBOARD_DATABASE_URL to a database of Wipeboard's own."
        )
    is_current = migrations.is_current(tx.connection)
    cast(SaverInTransaction, tx.saver).setup()
    if is_current:
        return
    run = tx.connection.exec_driver_sql
    if is_new:
        run(SchemaManager.get_schema(), execution_options={"no_parameters": True})
    migrations.upgrade(tx.connection)
    # ANALYZE would copy sample values into pg_stats, where they would outlive their rows.
    for table, column in _columns_with_text():
        run(f"ALTER TABLE {table} ALTER COLUMN {column} SET STATISTICS 0")


def _columns_with_text() -> list[tuple[str, str]]:
    ours = (column for table in schema.metadata.sorted_tables for column in table.c)
    return [
        ("checkpoint_blobs", "blob"),
        ("checkpoint_writes", "blob"),
        *((column.table.name, column.name) for column in ours if isinstance(column.type, ErasableText)),
    ]
