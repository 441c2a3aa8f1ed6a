import pytest

from tests.memory.conftest import downtime


@pytest.fixture
def down(stopped_world, monkeypatch):
    return lambda: downtime(stopped_world, monkeypatch)
