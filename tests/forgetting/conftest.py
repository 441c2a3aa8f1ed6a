import pytest

from tests.forgetting.leaks import leak
from tests.world import marker


@pytest.fixture
def stopped_world(stopped_world):
    stopped_world.model.script = leak
    return stopped_world


@pytest.fixture
def secret():
    return marker()
