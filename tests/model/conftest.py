import pytest

from playground.model import LocalModel
from tests.model.harness import connect


@pytest.fixture
async def server():
    async with LocalModel() as server:
        yield server


@pytest.fixture(params=[False, True], ids=["untraced", "traced"])
async def models(server, request):
    async with connect(server.url, tracing=request.param) as models:
        yield models
