"""What any future revision can count on, tried with revisions that these tests add."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from alembic.script import ScriptDirectory

from storage import migrations
from storage.errors import SetupError
from storage.opening import open_store
from storage.postgres.database import FROZEN_SECONDS
from tests.upgrade.released import only_on

REBUILD = """
    op.create_table("added", sa.Column("id", sa.Integer))
    with op.batch_alter_table("prompts", recreate="always") as table:
        table.add_column(sa.Column("added", sa.Integer))
"""


@pytest.fixture
def add_revision(tmp_path, monkeypatch):
    folder = shutil.copytree(Path(migrations.__file__).parent, tmp_path / "migrations")
    monkeypatch.setattr(migrations, "__file__", str(folder / "__init__.py"))

    def add(body):
        head = ScriptDirectory(str(folder)).get_current_head()
        (folder / "versions" / "added.py").write_text(
            "import time\nimport sqlalchemy as sa\nfrom alembic import op\n"
            f"revision, down_revision = 'added', {head!r}\ndef upgrade():{body}"
        )

    return add


async def open_and_close(world):
    async with open_store(world.folder, world.database and world.database.url, owner=True):
        pass


def contents(world):
    if world.database:  # pg_dump's \restrict lines hold a random key
        return [line for line in world.database.client("pg_dump").splitlines() if "restrict " not in line]
    with closing(sqlite3.connect(f"{(world.folder / 'wipeboard.db').as_uri()}?mode=ro", uri=True)) as file:
        return list(file.iterdump())


def test_the_files_are_named_after_their_revisions_and_sort_in_their_order():
    newest_first = ScriptDirectory(str(Path(migrations.__file__).parent)).walk_revisions()
    assert migrations.revisions()[::-1] == [script.revision for script in newest_first]


async def test_a_revision_that_fails_undoes_its_rebuilds_and_the_revisions_before_it(
    old, world, add_revision
):
    before = contents(world)
    add_revision(f"{REBUILD}    raise ZeroDivisionError")
    with pytest.raises(ZeroDivisionError):
        await open_and_close(world)
    assert contents(world) == before


@only_on("sqlite")
async def test_on_sqlite_a_revision_cannot_commit_part_of_its_work(old, world, add_revision):
    before = contents(world)
    add_revision(f"{REBUILD}    op.get_bind().connection.executescript('SELECT 1')")
    with pytest.raises(SetupError, match="not authorized"):
        await open_and_close(world)
    assert contents(world) == before


@pytest.mark.long
@only_on("postgres")
async def test_on_postgres_a_slow_revision_is_not_taken_for_a_frozen_replica(old, world, add_revision):
    add_revision(f" time.sleep({FROZEN_SECONDS + 1})")
    await open_and_close(world)
    assert world.database.sql("SELECT * FROM alembic_version") == [("added",)]
