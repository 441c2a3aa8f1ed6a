import pytest

from tests.turns.conftest import deploys  # noqa: F401


@pytest.fixture
def world(world):
    world.slack.share_seconds = 0.12  # the first look for a file's message finds none
    return world
