"""Arguments that a tool does not know, and those that a model sends as null."""

from collections.abc import Collection, Mapping
from typing import Any

from langchain_core.tools import BaseTool

from bot.tools.mending import MendedTool, is_built_in


def refusal_of_arguments(tool: BaseTool, given: Collection[str]) -> str:
    """Empty if the tool knows them all. It would ignore the others, and answer another question."""
    unknown = [name for name in given if name not in tool.args]
    if isinstance(tool, MendedTool):
        unknown = [name for name in unknown if not tool.also_takes(name)]
    if not unknown:
        return ""
    known = _listed(tool.args) or "no arguments"
    return f"Not run: `{tool.name}` has no argument {_listed(unknown)}. It takes {known}."


def without_nulls(tool: BaseTool, given: Mapping[str, Any]) -> dict[str, Any]:
    """Models send null for what they mean to leave out. To other people's tools it may mean more."""
    return {name: value for name, value in given.items() if value is not None or not is_built_in(tool)}


def _listed(names: Collection[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)
