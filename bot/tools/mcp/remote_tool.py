"""An MCP server's tool as the model sees it."""

import hashlib
import json
import re
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any

from langchain_core.tools import BaseTool

if TYPE_CHECKING:
    from mcp import types


def tool_name(server: str, tool: str) -> str:
    """Returns `server__tool`. The name is stable, so an approval means the same tool after a restart."""
    name = f"{server}__{tool}"
    safe = re.sub(r"[^A-Za-z0-9_-]", "_", name)
    if safe == name and len(name) <= 64 and name.index("__") == len(server):
        return name
    digest = hashlib.sha256(json.dumps([server, tool]).encode()).hexdigest()[:8]
    short_server = safe[: min(len(server), 20)]
    return f"{short_server}{safe[len(server) :]}"[:55] + f"_{digest}"


def as_text(result: "types.CallToolResult") -> str:
    parts = []
    for block in result.content:
        if block.type == "text":
            parts.append(block.text)
        elif block.type == "resource_link":
            parts.append(f"{block.name}: {block.uri}")
        elif block.type == "resource" and hasattr(block.resource, "text"):
            parts.append(block.resource.text)
        else:
            parts.append(f"[{block.type} left out: only text is passed on]")
    if not parts and result.structured_content is not None:
        parts.append(json.dumps(result.structured_content, ensure_ascii=False))
    return "\n".join(parts) or "The tool returned nothing."


class RemoteTool(BaseTool):
    """Not a StructuredTool, which would swallow an argument named `config`."""

    remote_name: str
    call: Callable[[str, dict[str, Any]], Awaitable[str]]

    def _run(self, /, **arguments: Any) -> str:
        raise NotImplementedError("MCP tools are async only")

    async def _arun(self, /, **arguments: Any) -> str:
        return await self.call(self.remote_name, arguments)
