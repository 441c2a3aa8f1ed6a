"""Python tools from other installed packages, found by entry point."""

import logging
import re
from importlib.metadata import EntryPoint, entry_points

from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_tool

from bot.tools.spec import ToolSpec

GROUP = "wipeboard.tools"
BUILT_IN = frozenset(
    {"calculate", "get_weather", "web_search", "fetch_page"}
    | {"search_knowledge_base", "summarize", "recall", "remember"}
)

logger = logging.getLogger(__name__)


class _Unusable(Exception):
    """The message is ours, and so safe to log."""


def _load(entry: EntryPoint, taken: set[str]) -> ToolSpec:
    loaded = entry.load()
    spec = loaded if isinstance(loaded, ToolSpec) else ToolSpec(loaded)
    if not isinstance(spec.tool, BaseTool):
        raise _Unusable("it names neither a BaseTool nor a ToolSpec")
    # The provider rejects a whole request over one bad name or schema.
    name = spec.tool.name
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name):
        raise _Unusable("a tool's name is 1 to 64 letters, digits, _ or -")
    if name in taken or "__" in name:
        raise _Unusable("its tool's name is taken, or holds __, which marks MCP tools")
    convert_to_openai_tool(spec.tool)
    return spec


def specs() -> list[ToolSpec]:
    """Imports the plugins, so call it at start-up or in a thread."""
    found = []
    taken = set(BUILT_IN)
    for entry in sorted(entry_points(group=GROUP), key=lambda entry: (entry.name, entry.value)):
        try:
            spec = _load(entry, taken)
        except (Exception, SystemExit) as error:
            reason = error if isinstance(error, _Unusable) else type(error).__name__
            logger.warning("Skipped tool plugin %s: %s", entry.name, reason)
        else:
            taken.add(spec.tool.name)
            found.append(spec)
    return found
