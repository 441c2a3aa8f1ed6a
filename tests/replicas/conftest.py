import pytest


@pytest.fixture
def database(postgres):
    """Whatever --database says."""
    return postgres


@pytest.fixture
def transport():
    return "socket"
