"""Refuses arguments that a tool does not know. It would ignore them, and answer another question."""

from collections.abc import Collection

from langchain_core.tools import BaseTool

from bot.tools.mending import MendedTool


def refusal_of_arguments(tool: BaseTool, given: Collection[str]) -> str:
    """For the model. Empty if the tool knows them all."""
    unknown = [name for name in given if name not in tool.args]
    if isinstance(tool, MendedTool):
        unknown = [name for name in unknown if not tool.also_takes(name)]
    if not unknown:
        return ""
    known = _listed(tool.args) or "no arguments"
    return f"Not run: `{tool.name}` has no argument {_listed(unknown)}. It takes {known}."


def _listed(names: Collection[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)
