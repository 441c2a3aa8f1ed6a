import pytest

from tests.upgrade.released import STORES, ReleasedStore, label


@pytest.fixture(params=STORES, ids=label)
def source(request):
    return request.param


@pytest.fixture
def database(source, request):
    """That of the released store, whatever --database says."""
    if source.name == "sqlite":
        yield None
        return
    with request.getfixturevalue("postgres_server").database(template="template0") as empty:
        yield empty


@pytest.fixture
def world(stopped_world):
    return stopped_world


@pytest.fixture
def old(source, world, tmp_path, monkeypatch):
    """A released store that this version has not opened yet."""
    monkeypatch.chdir(tmp_path)  # away from a developer's .env
    return ReleasedStore(source, world, tmp_path)
