"""An MCP server's tool as the model sees it."""

import hashlib
import json
import re
from collections.abc import Awaitable, Callable
from typing import Any

from langchain_core.tools import BaseTool


def tool_name(server: str, tool: str) -> str:
    """Returns `server__tool`. The name is stable, so an approval means the same tool after a restart."""
    name = f"{server}__{tool}"
    safe = re.sub(r"[^A-Za-z0-9_-]", "_", name)
    if safe == name and len(name) <= 64 and name.index("__") == len(server):
        return name
    digest = hashlib.sha256(json.dumps([server, tool]).encode()).hexdigest()[:8]
    short_server = safe[: min(len(server), 20)]
    return f"{short_server}{safe[len(server) :]}"[:55] + f"_{digest}"


class RemoteTool(BaseTool):
    """Not a StructuredTool, which would swallow an argument named `config`."""

    remote_name: str
    is_read_only: bool
    call: Callable[["RemoteTool", dict[str, Any]], Awaitable[str]]

    def _run(self, /, **arguments: Any) -> str:
        raise NotImplementedError("MCP tools are async only")

    async def _arun(self, /, **arguments: Any) -> str:
        return await self.call(self, arguments)
