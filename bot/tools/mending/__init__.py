"""Makes the tools of MCP servers and plugins acceptable to every provider. One bad tool fails a request."""

from bot.tools.mending.tool import mend

__all__ = ["mend"]
