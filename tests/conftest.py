import os

import pytest

from tests.world import open_world

OUTSIDE = ("SLACK_", "OPENAI_", "WIPEBOARD_", "LANGSMITH_", "LANGCHAIN_")


@pytest.fixture(autouse=True)
def isolated_environment(monkeypatch):
    """A developer's own tokens, URLs and proxies never reach a test."""
    for name in list(os.environ):
        if name.startswith(OUTSIDE) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)


@pytest.fixture
async def stopped_world(tmp_path):
    async with open_world(tmp_path / "data") as world:
        yield world


@pytest.fixture
async def world(stopped_world, request):
    """The running bot. `@pytest.mark.settings(keep=3)` changes its settings."""
    options = request.node.get_closest_marker("settings")
    await stopped_world.start(**(options.kwargs if options else {}))
    return stopped_world
