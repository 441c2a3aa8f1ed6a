"""Nothing migrates a store under the bot that wrote it, which could then no longer store Slack's events."""

from contextlib import contextmanager

import pytest
from filelock import FileLock

from storage.errors import SetupError


@contextmanager
def older_bot(world):
    """What a running bot shows of itself: the folder's lock, or a heartbeat."""
    if world.database is None:
        with FileLock(world.folder / "wipeboard.lock"):
            yield
        return
    world.database.sql(
        "INSERT INTO procrastinate_workers (last_heartbeat) VALUES (now() + interval '1 hour')"
    )
    yield
    world.database.sql("DELETE FROM procrastinate_workers")


async def test_the_migration_waits_until_the_older_bot_is_stopped(old, world, monkeypatch):
    monkeypatch.setattr("storage.postgres.database.OLDER_BOT_SECONDS", 0)
    with older_bot(world):
        assert "an older Wipeboard is still using it" in (await old.cli("export", "--user", "UBEN")).output
        with pytest.raises(SetupError, match="Wipeboard is"):
            await world.start()
    for _ in range(2):  # so the first did not migrate it either
        assert "from an earlier version" in (await old.cli("doctor")).output
    await old.assert_whole()
    assert "is usable" in (await old.cli("doctor")).output
