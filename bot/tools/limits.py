"""Keeps one channel's tools within what a request may hold."""

import json
from collections.abc import Sequence
from itertools import zip_longest

from langchain_core.tools import BaseTool

from bot.model.errors import ModelFailure
from bot.tools.mending import is_built_in
from bot.tools.spec import ToolSpec
from bot.tools.toolset import ToolProblem

MAX_TOOLS = 128  # OpenAI refuses a request with more
CHARACTERS_PER_TOKEN = 4

_CHOOSE = 'Choose fewer with WIPEBOARD_TOOLS, or give servers their own "channels"'


def within_limits(
    built_in: Sequence[ToolSpec], sources: Sequence[Sequence[ToolSpec]], prompt_tokens: int
) -> tuple[list[ToolSpec], list[ToolProblem]]:
    """The sources take turns, so a large server cannot crowd out a small one."""
    kept, problems = {spec.tool.name: spec for spec in built_in}, []
    room = prompt_tokens * CHARACTERS_PER_TOKEN
    for spec in (spec for turn in zip_longest(*sources) for spec in turn if spec):
        tool = spec.tool
        if tool.name in kept:
            problems.append(
                ToolProblem(tool.name, "another tool has the same name", "Rename one of the servers.")
            )
        elif len(kept) >= MAX_TOOLS:
            problems.append(ToolProblem(tool.name, f"a channel can have {MAX_TOOLS} tools", f"{_CHOOSE}."))
        elif (size := _characters(tool)) > room:
            reason = "the tools' descriptions would be longer than the prompt's budget"
            problems.append(ToolProblem(tool.name, reason, f"{_CHOOSE}, or raise WIPEBOARD_PROMPT_TOKENS."))
        else:
            kept[tool.name] = spec
            room -= size
    return [
        *built_in,
        *(spec for specs in sources for spec in specs if kept.get(spec.tool.name) is spec),
    ], problems


def fewer_tools(
    tools: Sequence[BaseTool], failure: ModelFailure, prompt_tokens: int
) -> list[BaseTool] | None:
    """The tools to try next, if tools may be why the model failed. The built-in ones go last."""
    built_in = [tool for tool in tools if is_built_in(tool)]
    others = [tool for tool in tools if not is_built_in(tool)]
    if others and failure.kind == "bad_tool":
        return built_in
    if failure.kind != "overflow":
        return None
    prompt = prompt_tokens * CHARACTERS_PER_TOKEN
    if sum(map(_characters, others)) > prompt:
        return [*built_in, *others[: len(others) // 2]]
    if sum(map(_characters, built_in)) > prompt:
        return [*built_in[: len(built_in) // 2], *others]
    return None


def _characters(tool: BaseTool) -> int:
    schema = tool.args if is_built_in(tool) else tool.args_schema
    return len(json.dumps([tool.name, tool.description, schema]))
