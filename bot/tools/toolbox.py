"""Which tools the model is offered, and where."""

import asyncio
import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from fnmatch import fnmatchcase

from bot.memory.downtime import Downtime
from bot.settings import Settings
from bot.tools import calculate, fetch_page, plugins, recall, remember, summarize, weather, web_search
from bot.tools.knowledge import KnowledgeBase
from bot.tools.mcp import McpServers
from bot.tools.spec import ToolSpec

log = logging.getLogger(__name__)


class Toolbox:
    def __init__(
        self,
        local: Sequence[ToolSpec],
        servers: McpServers,
        knowledge: KnowledgeBase | None,
        chosen: Sequence[str] | None,
    ) -> None:
        self._local = local
        self._servers = servers
        self._chosen = None if chosen is None else [pattern.lower() for pattern in chosen]
        self.knowledge = knowledge

    def for_channel(self, channel: str) -> dict[str, ToolSpec]:
        return {
            spec.tool.name: spec
            for spec in (*self._local, *self._servers.specs())
            if (not spec.channels or channel in spec.channels) and self._is_chosen(spec.tool.name)
        }

    def unmatched(self) -> list[str]:
        names = [spec.tool.name.lower() for spec in (*self._local, *self._servers.specs())]
        return [p for p in self._chosen or () if p != "none" and not any(fnmatchcase(n, p) for n in names)]

    def _is_chosen(self, name: str) -> bool:
        return self._chosen is None or any(fnmatchcase(name.lower(), pattern) for pattern in self._chosen)


@asynccontextmanager
async def open_toolbox(settings: Settings, downtime: Downtime) -> AsyncIterator[Toolbox]:
    async with AsyncExitStack() as resources:
        local = [calculate.spec(), recall.spec(downtime), remember.spec(), summarize.spec()]
        local += [weather.spec(settings), web_search.spec(settings), fetch_page.spec(settings)]
        knowledge = None
        if settings.knowledge_dir:
            knowledge = await resources.enter_async_context(KnowledgeBase(settings.knowledge_dir))
            local.append(knowledge.spec())
        local += await asyncio.to_thread(plugins.specs)
        servers = await resources.enter_async_context(McpServers(settings.mcp_config))
        toolbox = Toolbox(local, servers, knowledge, settings.tools)
        for name in toolbox.unmatched():
            log.warning("WIPEBOARD_TOOLS names a tool that is unknown or not set up", extra={"tool": name})
        yield toolbox
