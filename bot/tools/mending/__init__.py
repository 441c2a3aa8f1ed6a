"""Makes the tools of MCP servers and plugins acceptable to every provider. One bad tool fails a request."""

from bot.tools.mending.tool import MendedTool, is_built_in, mend

__all__ = ["MendedTool", "is_built_in", "mend"]
