"""Which tools the model is offered, and where."""

import asyncio
import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from fnmatch import fnmatchcase

from bot.settings import Settings
from bot.tools import (
    calculate,
    chart,
    fetch_page,
    open_file,
    plugins,
    query_table,
    read_slack,
    recall,
    remember,
    schedule,
    search_slack,
    send_file,
    summarize,
    weather,
    web_search,
)
from bot.tools.knowledge import KnowledgeBase
from bot.tools.limits import within_limits
from bot.tools.mcp import McpServers
from bot.tools.mending import is_built_in
from bot.tools.spec import ToolSpec
from bot.tools.toolset import ToolProblem, ToolSet, sentences

ELSEWHERE = ""  # stands for every channel that no tool names
_TAKEN = ("a plugin's tool has its name", "To have both, rename the plugin's tool.")

log = logging.getLogger(__name__)


def _is_chosen(name: str, chosen: Sequence[str] | None) -> bool:
    spellings = {name.lower(), name.lower().removeprefix("_")}  # mending puts one before a digit
    return chosen is None or any(fnmatchcase(s, pattern.lower()) for pattern in chosen for s in spellings)


class ToolRegistry:
    def __init__(
        self,
        built_in: Sequence[ToolSpec],
        from_plugins: ToolSet,
        servers: McpServers,
        knowledge: KnowledgeBase | None,
        settings: Settings,
    ) -> None:
        taken = {spec.tool.name for spec in from_plugins.specs}
        own = ToolSet("built in", [spec for spec in built_in if spec.tool.name not in taken])
        own.problems = [
            ToolProblem(f"the built-in {s.tool.name}", *_TAKEN, False)
            for s in built_in
            if s.tool.name in taken
        ]
        self._local = [own, from_plugins]
        self._chosen = settings.tools
        self._prompt_tokens = settings.prompt_tokens
        self._lists: dict[str, list[ToolSpec]] = {}
        self._logged: set[ToolProblem] = set()
        self.servers = servers
        self.knowledge = knowledge
        self.problems: list[ToolProblem] = []  # what is mended or left out, of the tools that were chosen
        servers.on_change = self._choose
        self._choose()

    def for_channel(self, channel: str) -> dict[str, ToolSpec]:
        # A server that is down keeps its places, so the others' tools do not come and go with it.
        down = {id(spec) for toolset in self.servers.toolsets(only_down=True) for spec in toolset.specs}
        specs = self._lists.get(channel, self._lists[ELSEWHERE])
        return {spec.tool.name: spec for spec in specs if id(spec) not in down}

    def built_in_names(self, channel: str) -> list[str]:
        return [name for name, spec in self.for_channel(channel).items() if is_built_in(spec.tool)]

    def tool_lists(self) -> list[dict[str, ToolSpec]]:
        """Each distinct list that some channel is offered. The first is for channels that no tool names."""
        lists = [self.for_channel(channel) for channel in self._lists]
        return list({tuple(offered): offered for offered in lists}.values())

    def toolsets(self) -> list[ToolSet]:
        """All that there is to choose from."""
        return [*self._local, *self.servers.toolsets()]

    def unmatched(self) -> list[str]:
        """The entries of WIPEBOARD_TOOLS that choose no tool, not even one that is left out."""
        names = [spec.tool.name for toolset in self.toolsets() for spec in toolset.specs]
        names += [problem.subject for problem in self.problems if problem.is_tool]
        patterns = [pattern for pattern in self._chosen or () if pattern.lower() != "none"]
        return [pattern for pattern in patterns if not any(_is_chosen(name, [pattern]) for name in names)]

    def _choose(self) -> None:
        toolsets = self.toolsets()
        chosen = [[s for s in each.specs if _is_chosen(s.tool.name, self._chosen)] for each in toolsets]
        named = {channel for specs in chosen for spec in specs for channel in spec.channels}
        problems, self._lists = [], {}
        for channel in (ELSEWHERE, *sorted(named)):
            built_in, *others = [
                [s for s in specs if not s.channels or channel in s.channels] for specs in chosen
            ]
            self._lists[channel], left_out = within_limits(built_in, others, self._prompt_tokens)
            problems += left_out
        offered = {spec.tool.name for specs in self._lists.values() for spec in specs}
        for problem in (problem for toolset in toolsets for problem in toolset.problems):
            is_wanted = not problem.is_tool or _is_chosen(problem.subject, self._chosen)
            # A tool that was left out is reported if it was asked for, and a mended one if it is on offer.
            if is_wanted if problem.remedy else problem.subject in offered:
                problems.append(problem)
        self.problems = list(dict.fromkeys(problems))
        for sentence in sentences(problem for problem in self.problems if problem not in self._logged):
            log.warning("%s", sentence)
        self._logged.update(self.problems)


@asynccontextmanager
async def open_registry(settings: Settings) -> AsyncIterator[ToolRegistry]:
    async with AsyncExitStack() as resources:
        built_in = [calculate.spec(), recall.spec(), remember.spec(), summarize.spec()]
        built_in += [read_slack.spec(), search_slack.spec()]
        built_in += [weather.spec(settings), web_search.spec(settings), fetch_page.spec(settings)]
        built_in += [open_file.spec(), query_table.spec(), schedule.spec()]
        built_in += [send_file.spec(), chart.spec()]
        knowledge = None
        if settings.knowledge_dir:
            knowledge = await resources.enter_async_context(
                KnowledgeBase(settings.knowledge_dir, settings.knowledge_url)
            )
            built_in.append(knowledge.spec())
        from_plugins = await asyncio.to_thread(plugins.load)
        servers = await resources.enter_async_context(McpServers(settings.mcp_config))
        registry = ToolRegistry(built_in, from_plugins, servers, knowledge, settings)
        for name in registry.unmatched():
            log.warning("WIPEBOARD_TOOLS names a tool that is unknown or not set up", extra={"tool": name})
        yield registry
