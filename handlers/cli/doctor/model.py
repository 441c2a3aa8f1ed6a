"""Checks that the model answers and calls tools."""

from collections.abc import AsyncIterator, Awaitable
from contextlib import aclosing

from langchain_core.messages import HumanMessage

from bot.model import ModelFailure, Models
from bot.settings import Settings
from bot.tools import calculate
from handlers import configuration
from handlers.cli.doctor.finding import Finding, check
from storage.errors import SetupError

_OTHER_MODEL = "Set WIPEBOARD_MODEL to one that can, or WIPEBOARD_TOOLS to none."
_MODEL_REMEDIES = {
    "auth": "The server refused the key. Check OPENAI_API_KEY.",
    "forbidden": "The key may not use this model. Check its access, or WIPEBOARD_MODEL.",
    "not_found": "No such model or path on the server. Check WIPEBOARD_MODEL and OPENAI_BASE_URL (/v1).",
    "quota": "The account is out of credit. Check its billing.",
    "rate_limit": "The server is limiting requests. Try again in a minute.",
    "timeout": "The model took too long. Check the server, or raise WIPEBOARD_MODEL_TIMEOUT_SECONDS.",
    "unreachable": "Cannot reach the model. Check the network and OPENAI_BASE_URL.",
    "garbled": "The reply was not a stream of chat completions. Check OPENAI_BASE_URL.",
    "overlong": "The model wrote without end and never answered. Check the server, or WIPEBOARD_MODEL.",
    "no_tools": f"This model cannot call tools. {_OTHER_MODEL}",
}


async def examine_models(settings: Settings) -> AsyncIterator[Finding]:
    async with aclosing(Models(settings)) as models:
        yield (answering := await _check("model", _streaming(settings, models)))
        if answering.verdict != "ok":
            yield Finding("skip", "tool calls", "Needs a working model.")
        elif settings.tools is not None and {name.lower() for name in settings.tools} <= {"none"}:
            yield Finding("skip", "tool calls", "Tools are turned off.")
        else:
            yield await _check("tool calls", _tool_calls(settings, models))


async def _check(part: str, trial: Awaitable[str]) -> Finding:
    try:
        return await check(part, trial)
    except ModelFailure as failure:
        other = f"The model's server failed ({failure.kind}). See its log, and check WIPEBOARD_MODEL."
        return Finding("FAIL", part, _MODEL_REMEDIES.get(failure.kind, other))


async def _streaming(settings: Settings, models: Models) -> str:
    configuration.require_model(settings)
    pieces: list[str] = []
    await models.ask(settings.model, [HumanMessage("Count from 1 to 10.")], on_text=pieces.append)
    manner = "and streams" if len(pieces) > 1 else "but in one piece, so replies may not appear word by word"
    return f"{settings.model} answers, {manner}."


async def _tool_calls(settings: Settings, models: Models) -> str:
    question = HumanMessage("Use the calculate tool to work out 1234 * 5678.")
    if not (await models.ask(settings.model, [question], [calculate.spec().tool])).tool_calls:
        raise SetupError(f"{settings.model} did not call a tool when asked to. {_OTHER_MODEL}")
    return f"{settings.model} called a tool."
