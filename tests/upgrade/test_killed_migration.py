"""kill -9 inside the migration of a released store, again and again, each time a little later."""

import asyncio
import math
import sys
from contextlib import asynccontextmanager
from pathlib import Path
from subprocess import PIPE

import pytest

from storage.opening import open_store
from tests.process import environment
from tests.world import BEN, GENERAL


@asynccontextmanager
async def killer(world):
    command = sys.executable, "-P", Path(__file__).with_name("killer.py")
    variables = environment(world.settings())
    process = await asyncio.create_subprocess_exec(*command, env=variables, stdin=PIPE, stdout=PIPE)

    async def kill_at(point):
        process.stdin.write(f"{point}\n".encode())
        return (await process.stdout.readline()).decode().strip()

    try:
        yield kill_at
    finally:
        process.stdin.close()
        await process.wait()


@pytest.mark.parametrize(
    ("growth", "commits"),
    [(3, True), pytest.param(1.1, False, marks=pytest.mark.long)],
    ids=["also-after-its-commit", "at-many-points"],
)
async def test_a_killed_migration_loses_nothing_and_strands_no_text(old, world, growth, commits):
    async with killer(world) as kill_at:
        point = 1
        while (died := await kill_at(point)) == "at a change":
            point = math.ceil(point * growth)
        if point == 1 and died == "with nothing to migrate":
            pytest.skip("this release has the current schema")
        assert died == "before the commit"
        if commits:
            assert await kill_at("committed") == "after the commit"

    if not world.database:
        wal = world.folder / "wipeboard.db-wal"
        assert wal.stat().st_size
        async with open_store(world.folder, None, owner=False):  # closing empties it too, so look before that
            assert wal.stat().st_size == 0 and not old.stored("unscrubbed")
    await old.assert_whole(f"--user {BEN}", "--channel CSTREAMING", f"--channel {GENERAL}")
    if world.database:
        world.database.sql("ANALYZE")
        statistics = str(world.database.sql("SELECT s::text FROM pg_stats s"))
        assert not [w for w in old.words.values() if w in statistics or w.encode().hex() in statistics]

    await old.start()
    assert old.answers("settled") == [old.words["settled answer"]]
    await world.slack.uninstall()
    await world.idle()
    assert old.stored(*old.words) == set()
