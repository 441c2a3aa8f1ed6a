"""The migration builds what storage/schema.py declares."""

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from sqlalchemy import inspect, text

from storage import migrations, schema
from storage.opening import open_store

NOT_OURS = ("checkpoint", "procrastinate_", "writes", "wipeboard_origin")


def differences(tx):
    def is_ours(name, kind, _parents):
        return kind != "table" or not name.startswith(NOT_OURS)

    context = MigrationContext.configure(tx.connection, opts={"include_name": is_ours, "compare_type": True})
    found = compare_metadata(context, schema.metadata)
    for table in schema.metadata.sorted_tables:  # Alembic compares neither of these
        key = inspect(tx.connection).get_pk_constraint(table.name)["constrained_columns"]
        if key != table.primary_key.columns.keys():
            found.append(("primary key", table.name))
        if tx.connection.dialect.name == "sqlite":
            created = tx.connection.scalar(
                text("SELECT sql FROM sqlite_master WHERE name = :t"), {"t": table.name}
            )
            if ("AUTOINCREMENT" in created) != bool(table.dialect_options["sqlite"]["autoincrement"]):
                found.append(("autoincrement", table.name))
    return found


@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
async def test_the_migration_and_the_schema_agree(kind, tmp_path, request, monkeypatch):
    monkeypatch.setattr(migrations, "upgrade", migrations.apply_revisions)
    url = request.getfixturevalue("postgres").url if kind == "postgres" else None
    async with open_store(tmp_path, url, owner=True) as store:
        assert await store.read(differences) == []
        await store.write(lambda tx: tx.connection.execute(text("DROP INDEX inbox_lane")).close())
        assert [change for change, _ in await store.read(differences)] == ["add_index"]


def structure_and_rows(tx):
    found, run = {}, tx.connection.exec_driver_sql
    for table, created in run("SELECT name, sql FROM sqlite_master WHERE type = 'table'").all():
        indexes = {
            (*index[1:], tuple(run(f"PRAGMA index_xinfo({index.name})")))
            for index in run(f"PRAGMA index_list({table})").all()
        }
        options = [
            word for word in ("AUTOINCREMENT", "WITHOUT ROWID", "CHECK", "REFERENCES") if word in created
        ]
        rows = run(f"SELECT * FROM {table}" + (" WHERE seq > 0" if table == "sqlite_sequence" else "")).all()
        found[table] = run(f"PRAGMA table_xinfo({table})").all(), indexes, options, rows
    return found | {"all": set(run("SELECT type, name FROM sqlite_master"))}


async def test_a_new_sqlite_store_is_what_the_revisions_would_build(tmp_path, monkeypatch):
    async with open_store(tmp_path / "created", None, owner=True) as store:
        created = await store.read(structure_and_rows)
    monkeypatch.setattr(migrations, "upgrade", migrations.apply_revisions)
    async with open_store(tmp_path / "migrated", None, owner=True) as store:
        assert await store.read(structure_and_rows) == created
