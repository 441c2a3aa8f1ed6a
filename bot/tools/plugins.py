"""Python tools from other installed packages, found by entry point."""

import re
from importlib.metadata import EntryPoint, entry_points

from langchain_core.tools import BaseTool

from bot.tools.mending import mend
from bot.tools.spec import ToolSpec
from bot.tools.toolset import ToolProblem, ToolSet

GROUP = "wipeboard.tools"
# Never add to these: a plugin that has a later built-in tool's name keeps it, and takes that tool's place.
RESERVED = frozenset(
    {"calculate", "get_weather", "web_search", "fetch_page"}
    | {"search_knowledge_base", "summarize", "recall", "remember"}
)


class _Unusable(Exception):
    """The message is ours, and so safe to log."""


def _load(entry: EntryPoint, taken: set[str]) -> ToolSpec:
    loaded = entry.load()
    spec = loaded if isinstance(loaded, ToolSpec) else ToolSpec(loaded)
    if not isinstance(spec.tool, BaseTool):
        raise _Unusable("it names neither a BaseTool nor a ToolSpec")
    name = spec.tool.name
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name):
        raise _Unusable("a tool's name is 1 to 64 letters, digits, _ or -")
    if name in taken or "__" in name:
        raise _Unusable("its tool's name is taken, or holds __, which marks MCP tools")
    return spec


def specs() -> list[ToolSpec | ToolProblem]:
    """Each plugin's tool as it is published, or why it is skipped."""
    found: list[ToolSpec | ToolProblem] = []
    taken = set(RESERVED)
    for entry in sorted(entry_points(group=GROUP), key=lambda entry: (entry.name, entry.value)):
        try:
            spec = _load(entry, taken)
        except (Exception, SystemExit) as error:
            reason = str(error) if isinstance(error, _Unusable) else f"it raised {type(error).__name__}"
            found.append(ToolProblem(f"plugin {entry.name}", reason, "Fix or uninstall it.", is_tool=False))
        else:
            taken.add(spec.tool.name)
            found.append(spec)
    return found


def load() -> ToolSet:
    """Imports the plugins, so call it at start-up or in a thread."""
    toolset = ToolSet("from plugins")
    for found in specs():
        mended, problems = (None, [found]) if isinstance(found, ToolProblem) else mend(found)
        toolset.specs += [mended] if mended else []
        toolset.problems += problems
    return toolset
