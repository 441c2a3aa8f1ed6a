from contextlib import asynccontextmanager

import pytest

from tests.forgetting.conftest import secret, stopped_world  # noqa: F401 - the same leaking model


@asynccontextmanager
async def downtime(world, monkeypatch):
    """Nothing is swept afterwards until the test says so."""
    await world.stop()
    yield
    with monkeypatch.context() as patch:
        patch.setattr("bot.memory.reconcile.Reconciler.sweep", _nothing)
        await world.start()


async def _nothing(_):
    pass


@pytest.fixture
def down(stopped_world, monkeypatch):  # noqa: F811
    return lambda: downtime(stopped_world, monkeypatch)
