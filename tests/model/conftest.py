import pytest

from playground.model import LocalModel
from tests.model.harness import connect


@pytest.fixture
async def server():
    async with LocalModel() as server:
        yield server


@pytest.fixture
async def models(server):
    async with connect(server.url) as models:
        yield models
