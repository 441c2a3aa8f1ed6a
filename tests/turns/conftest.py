import asyncio

import pytest
from langchain_core.tools import tool

from bot.tools import plugins
from bot.tools.spec import ToolSpec
from tests.world import GENERAL


class Deploys(list):
    """What the tool was called with. It then waits for `go`."""

    def __init__(self):
        self.go = asyncio.Event()
        self.go.set()


@pytest.fixture
def deploys(monkeypatch):
    """Offers a tool that needs approval. Ask for it before `world`."""
    calls = Deploys()

    @tool
    async def deploy(target: str) -> str:
        """Deploy."""
        calls.append(target)
        await calls.go.wait()
        return f"deployed {target}" + "." * 20_000 * (target == "noisy")

    spec = ToolSpec(deploy, needs_approval=True, channels=frozenset({GENERAL}))
    monkeypatch.setattr(plugins, "specs", lambda: [spec])
    return calls
