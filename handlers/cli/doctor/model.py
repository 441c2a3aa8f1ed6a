"""Checks that each configured model answers, takes the real tool list and finishes a tool round trip."""

from collections.abc import AsyncIterator, Awaitable, Mapping, Sequence
from contextlib import aclosing
from dataclasses import dataclass

from langchain_core.messages import BaseMessage, HumanMessage, ToolMessage
from langchain_core.tools import BaseTool

from bot.model.client import Models
from bot.model.errors import ModelFailure
from bot.model.fallbacks import Fallbacks
from bot.model.providers import configured_models
from bot.settings import Settings
from bot.tools import calculate
from bot.tools.limits import MAX_TOOLS
from bot.tools.spec import ToolSpec
from handlers import configuration
from handlers.cli.doctor.finding import Finding, check
from storage.errors import SetupError

_QUESTION = "Use the calculate tool to work out 1234 * 5678."
_RESULT = "7006652"


@dataclass
class _Pieces:
    count: int = 0

    def write(self, text: str) -> None:
        self.count += 1

    def retract(self) -> None:
        pass


async def examine_models(
    settings: Settings, tool_lists: Sequence[Mapping[str, ToolSpec]]
) -> AsyncIterator[Finding]:
    """`tool_lists` has each list that some channel is offered."""
    names = configured_models(settings)
    offered = [[spec.tool for spec in tools.values()] for tools in tool_lists if tools]
    async with aclosing(Models(settings, resends_in_words=False)) as models:
        for name in names:
            label = f"{name}: " if len(names) > 1 else ""
            yield (answering := await _check("model", label, _streaming(settings, models, name)))
            if answering.verdict != "ok":
                yield Finding("skip", "tool calls", f"{label}Needs a working model.")
            elif not offered:
                yield Finding("skip", "tool calls", f"{label}Tools are turned off.")
            else:
                yield await _check("tool calls", label, _tool_calls(models, name, offered))


async def _check(part: str, label: str, trial: Awaitable[str]) -> Finding:
    try:
        finding = await check(part, trial)
    except ModelFailure as failure:
        return Finding("FAIL", part, label + failure.remedy)
    is_unnamed = label.removesuffix(": ") not in finding.detail
    return finding._replace(detail=label + finding.detail) if is_unnamed else finding


async def _streaming(settings: Settings, models: Models, name: str) -> str:
    configuration.require_model(settings, name)
    pieces = _Pieces()
    await Fallbacks(models, [name]).ask([HumanMessage("Count from 1 to 10.")], screen=pieces)
    manner = "and streams" if pieces.count > 1 else "but in one piece, so replies may not appear word by word"
    return f"{name} answers, {manner}."


async def _tool_calls(models: Models, name: str, offered: Sequence[Sequence[BaseTool]]) -> str:
    """No tool runs: the model is given the result of the one call that it is asked for."""
    for tools in offered:
        if not any(tool.name == "calculate" for tool in tools):
            await _round_trip(models, name, [calculate.spec().tool, *tools[: MAX_TOOLS - 1]])
        else:
            await _round_trip(models, name, tools)
    most = max(map(len, offered))
    return f"{name} was offered {most} tool{'s' * (most != 1)}, called one, and was given its result."


async def _round_trip(models: Models, name: str, tools: Sequence[BaseTool]) -> None:
    messages: list[BaseMessage] = [HumanMessage(_QUESTION)]
    calling = await Fallbacks(models, [name]).ask(messages, tools)
    if not calling.tool_calls:
        raise SetupError(
            f"{name} did not call a tool when asked to. "
            "Set WIPEBOARD_MODEL to one that can, or WIPEBOARD_TOOLS to none."
        )
    messages += [calling, *(ToolMessage(_RESULT, tool_call_id=call["id"]) for call in calling.tool_calls)]
    try:
        await Fallbacks(models, [name]).ask(messages, tools)
    except ModelFailure as failure:
        raise SetupError(
            f"{name} called a tool, but failed when given its result. {failure.remedy}"
        ) from None
