"""Which tools the model is offered, and where."""

import asyncio
import logging
from collections.abc import AsyncIterator, Collection, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from fnmatch import fnmatchcase

from bot.settings import Settings
from bot.tools import calculate, fetch_page, plugins, recall, remember, summarize, weather, web_search
from bot.tools.knowledge import KnowledgeBase
from bot.tools.mcp import McpServers
from bot.tools.spec import ToolSpec

log = logging.getLogger(__name__)


def is_chosen(name: str, chosen: Sequence[str] | None) -> bool:
    return chosen is None or any(fnmatchcase(name.lower(), pattern.lower()) for pattern in chosen)


def unmatched(chosen: Sequence[str] | None, names: Collection[str]) -> list[str]:
    """The entries of WIPEBOARD_TOOLS that choose none of these tools."""
    return [p for p in chosen or () if p.lower() != "none" and not any(is_chosen(n, [p]) for n in names)]


class ToolRegistry:
    def __init__(
        self,
        local: Sequence[ToolSpec],
        servers: McpServers,
        knowledge: KnowledgeBase | None,
        chosen: Sequence[str] | None,
    ) -> None:
        self._local = local
        self._servers = servers
        self._chosen = chosen
        self.knowledge = knowledge

    def for_channel(self, channel: str) -> dict[str, ToolSpec]:
        return {
            spec.tool.name: spec
            for spec in (*self._local, *self._servers.specs())
            if (not spec.channels or channel in spec.channels) and is_chosen(spec.tool.name, self._chosen)
        }

    def tool_lists(self) -> list[dict[str, ToolSpec]]:
        """Each distinct list that some channel is offered. The first is for channels that no tool names."""
        named = {channel for spec in (*self._local, *self._servers.specs()) for channel in spec.channels}
        lists = [self.for_channel(channel) for channel in ("", *sorted(named))]
        return list({tuple(offered): offered for offered in lists}.values())


@asynccontextmanager
async def open_registry(settings: Settings) -> AsyncIterator[ToolRegistry]:
    async with AsyncExitStack() as resources:
        local = [calculate.spec(), recall.spec(), remember.spec(), summarize.spec()]
        local += [weather.spec(settings), web_search.spec(settings), fetch_page.spec(settings)]
        knowledge = None
        if settings.knowledge_dir:
            knowledge = await resources.enter_async_context(KnowledgeBase(settings.knowledge_dir))
            local.append(knowledge.spec())
        local += await asyncio.to_thread(plugins.specs)
        servers = await resources.enter_async_context(McpServers(settings.mcp_config))
        for name in unmatched(settings.tools, [spec.tool.name for spec in (*local, *servers.specs())]):
            log.warning("WIPEBOARD_TOOLS names a tool that is unknown or not set up", extra={"tool": name})
        yield ToolRegistry(local, servers, knowledge, settings.tools)
