"""An MCP server whose one tool is not read-only, so that the playground can show an approval."""

import itertools
import sys
from typing import Any

# Started with -I, or this folder's `model` and `slack` could hide libraries of those names.
CONFIG: dict[str, Any] = {"mcpServers": {"tickets": {"command": sys.executable, "args": ["-I", __file__]}}}


def serve() -> None:
    from mcp.server.mcpserver import MCPServer

    server, numbers = MCPServer("tickets"), itertools.count(1)

    @server.tool(name="open")
    def open_ticket(title: str) -> str:
        """Open a ticket in the team's tracker."""
        return f"Opened ticket {next(numbers)}. This tracker is for practice, and keeps nothing."

    server.run()


if __name__ == "__main__":
    serve()
