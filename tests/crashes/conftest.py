import pytest

from tests.crashes.staging import Actor
from tests.process import bot_process


@pytest.fixture
async def world(stopped_world):
    if stopped_world.database or stopped_world.over_http:
        pytest.skip("concerns one process on SQLite in Socket Mode; tests/replicas covers PostgreSQL")
    stopped_world.model.script = Actor()
    return stopped_world


@pytest.fixture
async def bot(world):
    """The real process, not yet started."""
    async with bot_process(world) as process:
        yield process
