"""Checks the plugins, the MCP servers and the choice of tools."""

import logging

from bot.tools.registry import ToolRegistry
from bot.tools.toolset import sentences
from storage.errors import SetupError

_MCP_REMEDY = (
    'Check its "url" and "headers", or run its command yourself to see the error. '
    '"command" is the program alone, and the rest goes in "args".'
)

# Doctor sets up no logging, so Python would print the warnings that the finding repeats.
logging.getLogger("bot.tools").addHandler(logging.NullHandler())


async def check_tools(registry: ToolRegistry) -> str:
    problems = sentences(registry.problems)
    failures = registry.servers.failures()
    if down := [f"MCP server {name} did not start ({why})." for name, why in failures.items()]:
        raise SetupError(" ".join([*down, _MCP_REMEDY, *problems]))
    toolsets = registry.toolsets()
    if unknown := registry.unmatched():
        names = sorted(spec.tool.name for toolset in toolsets for spec in toolset.specs)
        cause = f"WIPEBOARD_TOOLS names {', '.join(unknown)}, which is unknown or not set up."
        raise SetupError(" ".join([cause, f"Choose from {', '.join(names)}.", *problems]))
    offered = {id(spec) for tools in registry.tool_lists() for spec in tools.values()}
    counts = {toolset.origin: sum(id(spec) in offered for spec in toolset.specs) for toolset in toolsets}
    summary = ", ".join(f"{count} {origin}" for origin, count in counts.items() if count)
    return " ".join([f"Offered: {summary or 'none'}.", *problems])
