"""Checks the knowledge folder, the plugins and the MCP servers."""

import logging
from collections import Counter

from bot.settings import Settings
from bot.tools import plugins, registry
from bot.tools.knowledge import KnowledgeBase
from bot.tools.mcp import McpServers
from storage.errors import SetupError

_MCP_REMEDY = (
    'Check its "url" and "headers", or run its command yourself to see the error. '
    '"command" is the program alone, and the rest goes in "args".'
)


async def check_tools(settings: Settings) -> str:
    kinds = dict.fromkeys(plugins.BUILT_IN, "built in")
    if settings.knowledge_dir:
        KnowledgeBase(settings.knowledge_dir)
    else:
        del kinds["search_knowledge_base"]
    kinds |= {spec.tool.name: "from plugins" for spec in plugins.specs()}
    logging.getLogger("bot.tools.mcp").addHandler(logging.NullHandler())  # the finding says it
    async with McpServers(settings.mcp_config) as servers:
        kinds |= {spec.tool.name: f"of {spec.sends_to}" for spec in servers.specs()}
        down = [f"MCP server {name} did not start ({why})." for name, why in servers.failures().items()]
    if down:
        raise SetupError(f"{' '.join(down)} {_MCP_REMEDY}")
    if unknown := registry.unmatched(settings.tools, kinds):
        raise SetupError(
            f"WIPEBOARD_TOOLS names {', '.join(unknown)}, which is unknown or not set up. "
            f"Choose from {', '.join(sorted(kinds))}."
        )
    offered = Counter(kind for name, kind in kinds.items() if registry.is_chosen(name, settings.tools))
    return f"Offered: {', '.join(f'{count} {kind}' for kind, count in offered.items()) or 'none'}."
