"""Tools from MCP servers."""

from bot.tools.mcp.servers import McpServers

__all__ = ["McpServers"]
