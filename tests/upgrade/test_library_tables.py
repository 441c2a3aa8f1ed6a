"""procrastinate's and LangGraph's tables are upgraded by those libraries' own migrations."""

import asyncio
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from langgraph.checkpoint.postgres import PostgresSaver
from procrastinate.schema import SchemaManager

from storage.errors import SetupError
from storage.postgres.database import PostgresDatabase
from tests.upgrade.released import only_on
from tests.world import open_world

QUEUE_FILES = sorted(Path(SchemaManager.get_migrations_path()).glob("*.sql"))

DROP_LIBRARY_TABLES = """
    DROP TABLE checkpoints, checkpoint_blobs, checkpoint_writes, checkpoint_migrations;
    DROP TABLE procrastinate_jobs, procrastinate_events, procrastinate_periodic_defers, procrastinate_workers
        CASCADE;
    DO $$ DECLARE statement text; BEGIN
        FOR statement IN
            SELECT 'DROP FUNCTION ' || oid::regprocedure FROM pg_proc WHERE proname ~ '^procrastinate'
        LOOP EXECUTE statement; END LOOP;
    END $$;
    DROP TYPE procrastinate_job_status, procrastinate_job_event_type, procrastinate_job_to_defer_v1
"""
PARTS = """
    SELECT table_name || '.' || column_name || ' ' || udt_name || ' ' || is_nullable
        FROM information_schema.columns WHERE table_schema = 'public'
    UNION SELECT indexname FROM pg_indexes WHERE schemaname = 'public'
    UNION SELECT oid::regprocedure::text FROM pg_proc WHERE proname ~ '^procrastinate'
    UNION SELECT tgname FROM pg_trigger WHERE NOT tgisinternal
    UNION SELECT enumlabel FROM pg_enum
    UNION SELECT attrelid::regclass || ' has no statistics' FROM pg_attribute
        WHERE attstattarget = 0 AND attname = 'blob'
"""


def open_and_close(database):
    PostgresDatabase(database.url).close()


async def test_on_postgres_older_tables_become_those_of_a_new_database(postgres, tmp_path):
    new = set(postgres.sql(PARTS))
    postgres.sql(DROP_LIBRARY_TABLES)
    older = [file for file in QUEUE_FILES if file.name < "02.06"]  # later files add enum values, and use them
    for file in older:
        postgres.sql(file.read_text())
    postgres.sql("UPDATE procrastinate_last_migration SET file = %s", older[-1].name)
    for version, statement in enumerate(PostgresSaver.MIGRATIONS[:4]):
        postgres.sql(statement)
        postgres.sql("INSERT INTO checkpoint_migrations VALUES (%s)", version)
    assert set(postgres.sql(PARTS)) != new

    await asyncio.gather(*(asyncio.to_thread(open_and_close, postgres) for _ in range(2)))  # two replicas

    assert set(postgres.sql(PARTS)) == new
    async with open_world(tmp_path, postgres) as world:
        await world.start()
        assert world.answers(await world.ask("hello")) == ["OK."]


@only_on("postgres")
def test_a_released_store_gets_only_the_files_of_a_later_procrastinate(old, world, tmp_path, monkeypatch):
    database = world.database
    folder = shutil.copytree(QUEUE_FILES[0].parent, tmp_path / "later")
    monkeypatch.setattr(SchemaManager, "get_migrations_path", lambda: str(folder))
    (folder / "99.00.00_01_pre.sql").write_text("ALTER TYPE procrastinate_job_status ADD VALUE 'later'")
    (folder / "99.00.00_50_post.sql").write_text("SELECT 1 / 0")
    with pytest.raises(SetupError, match="DivisionByZero"):
        open_and_close(database)

    # Either file would fail if it ran twice.
    (folder / "99.00.00_50_post.sql").write_text("CREATE TABLE later AS SELECT '100%' AS text")
    for _ in range(2):
        open_and_close(database)
    assert database.sql("SELECT text, 'later'::procrastinate_job_status FROM later") == [("100%", "later")]


@pytest.mark.parametrize(
    ("package", "change"),
    [
        ("procrastinate", "UPDATE procrastinate_last_migration SET file = '99.00.00_01_pre.sql'"),
        ("langgraph", "INSERT INTO checkpoint_migrations SELECT max(v) + 1 FROM checkpoint_migrations"),
    ],
    ids=["procrastinate", "langgraph"],
)
def test_tables_of_a_newer_library_are_refused(postgres, package, change):
    postgres.sql(change)
    with pytest.raises(SetupError, match=f"newer {package}.* Upgrade Wipeboard"):
        open_and_close(postgres)


@only_on("sqlite")
async def test_on_sqlite_langgraphs_older_table_is_upgraded_with_its_rows(old, world):
    with closing(sqlite3.connect(world.folder / "wipeboard.db")) as file:
        file.execute("ALTER TABLE writes DROP COLUMN task_path")  # as before the library added it

    await old.start()
    await world.slack.click("UPENDING", old.message("pending card"), "approve")
    await world.idle()
    assert old.deployed() == ["approved", "pending"]
