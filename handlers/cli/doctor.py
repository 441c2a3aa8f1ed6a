"""Checks a set-up for real, one line for each part. It creates no data folder and posts nothing."""

import logging
import os
from collections import Counter
from collections.abc import AsyncIterator, Awaitable
from contextlib import aclosing
from typing import Literal, NamedTuple

import aiohttp
from langchain_core.messages import HumanMessage
from slack_sdk.errors import SlackClientError
from slack_sdk.web.async_client import AsyncWebClient

from bot.model import ModelFailure, Models
from bot.settings import Settings
from bot.tools import calculate, plugins, registry
from bot.tools.knowledge import KnowledgeBase
from bot.tools.mcp import McpServers
from handlers import configuration
from handlers.app import identify
from handlers.manifest import AGENT_SCOPE, EVENTS_PATH, load_manifest
from handlers.slack.client import make_client
from handlers.transport.socket_mode import first_socket
from storage.damage import find_damage
from storage.errors import SetupError, StorageFailure
from storage.opening import awaits_migration, open_store, store_exists
from storage.tables import inbox

_OTHER_MODEL = "Set WIPEBOARD_MODEL to one that can, or WIPEBOARD_TOOLS to none."
_MCP_REMEDY = (
    'Check its "url" and "headers", or run its command yourself to see the error. '
    '"command" is the program alone, and the rest goes in "args".'
)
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


class Finding(NamedTuple):
    verdict: Literal["ok", "FAIL", "skip"]
    part: str
    detail: str


async def examine(settings: Settings) -> AsyncIterator[Finding]:
    async with aiohttp.ClientSession() as session:
        token = settings.slack_bot_token.get_secret_value() if settings.slack_bot_token else ""
        client = make_client(token, settings.slack_api_url, session)
        yield (signed_in := await _check("bot token", _bot_token(settings, client)))
        if signed_in.verdict == "ok":
            yield await _check("scopes", _scopes(client))
        else:
            yield Finding("skip", "scopes", "Needs a working bot token.")
        yield await _check("events", _events(settings, client))
    async with aclosing(Models(settings)) as models:
        yield (answering := await _check("model", _streaming(settings, models)))
        if answering.verdict != "ok":
            yield Finding("skip", "tool calls", "Needs a working model.")
        elif settings.tools is not None and {name.lower() for name in settings.tools} <= {"none"}:
            yield Finding("skip", "tool calls", "Tools are turned off.")
        else:
            yield await _check("tool calls", _tool_calls(settings, models))
    yield await _check("storage", _storage(settings))
    if settings.mcp_config or settings.knowledge_dir or settings.tools:
        yield await _check("tools", _tools(settings))


async def _check(part: str, trial: Awaitable[str]) -> Finding:
    try:
        return Finding("ok", part, await trial)
    except SetupError as error:
        return Finding("FAIL", part, str(error))
    except ModelFailure as failure:
        other = f"The model's server failed ({failure.kind}). See its log, and check WIPEBOARD_MODEL."
        return Finding("FAIL", part, _MODEL_REMEDIES.get(failure.kind, other))
    except StorageFailure as failure:
        return Finding("FAIL", part, f"The database failed ({failure}). Check its permissions and the disk.")


async def _bot_token(settings: Settings, client: AsyncWebClient) -> str:
    configuration.bot_token(settings)
    me = await identify(client)
    return f"Signed in to {me.team_url} as {me.bot_user}."


async def _scopes(client: AsyncWebClient) -> str:
    try:
        headers = {name.lower(): value for name, value in (await client.auth_test()).headers.items()}
    except (SlackClientError, aiohttp.ClientError, OSError):
        raise SetupError("Slack did not list the token's scopes. Try again.") from None
    granted = headers.get("x-oauth-scopes", "").replace(",", " ").split()
    missing = [s for s in load_manifest()["oauth_config"]["scopes"]["bot"] if s not in granted]
    if missing == [AGENT_SCOPE]:
        return f"All but {AGENT_SCOPE}, as in `wipeboard manifest --plain`."
    if missing:
        raise SetupError(
            f"Missing {', '.join(missing)}. Paste the output of `wipeboard manifest` into the app's "
            "App Manifest page, then reinstall the app."
        )
    return "All that the manifest asks for."


async def _events(settings: Settings, client: AsyncWebClient) -> str:
    configuration.require_transport(settings)
    if settings.slack_app_token is None:
        return (
            f"HTTP mode. Forward a public https address to {settings.host}:{settings.port}{EVENTS_PATH}; "
            "only Slack can test that and the signing secret."
        )
    socket = await first_socket(client, settings.slack_app_token.get_secret_value())
    await socket.close()  # at once, since Slack would share a running bot's events with it
    return "Socket Mode connects."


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


async def _storage(settings: Settings) -> str:
    url, folder = configuration.database_url(settings), settings.data_dir.absolute()
    if not store_exists(folder, url):
        nearest = next(place for place in (folder, *folder.parents) if os.access(place, os.F_OK))
        if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
            raise SetupError(f"Cannot write to {folder}. Set WIPEBOARD_DATA_DIR to a writable folder.")
        return f"No data yet. The first run creates it in {folder}."
    if awaits_migration(folder, url):
        return "The data is from an earlier version. Back it up and stop that bot; the next run migrates it."
    async with open_store(folder, url, owner=False) as store:
        waiting = await store.write(inbox.count_waiting)
        damage = await find_damage(store)
    if damage:
        named = ", ".join(damage[:5]) + (f" and {len(damage) - 5} more" if len(damage) > 5 else "")
        remedy = (
            "Forget those threads, or restore a dump." if url else "Stop the bot and run `wipeboard repair`."
        )
        raise SetupError(f"The database is damaged: {named}. {remedy}")
    return f"{'PostgreSQL' if url else f'SQLite in {folder}'} is usable. Questions waiting: {waiting}."


async def _tools(settings: Settings) -> str:
    kinds = dict.fromkeys(plugins.BUILT_IN, "built in")
    if settings.knowledge_dir:
        KnowledgeBase(settings.knowledge_dir)
    else:
        del kinds["search_knowledge_base"]
    kinds |= {spec.tool.name: "from plugins" for spec in plugins.specs()}
    logging.getLogger("bot.tools.mcp").addHandler(logging.NullHandler())  # the finding says it
    async with McpServers(settings.mcp_config) as servers:
        kinds |= {spec.tool.name: f"of {spec.sends_to}" for spec in servers.specs()}
        down = [f"MCP server {name} did not start ({why})." for name, why in servers.failures().items()]
    if down:
        raise SetupError(f"{' '.join(down)} {_MCP_REMEDY}")
    if unknown := registry.unmatched(settings.tools, kinds):
        raise SetupError(
            f"WIPEBOARD_TOOLS names {', '.join(unknown)}, which is unknown or not set up. "
            f"Choose from {', '.join(sorted(kinds))}."
        )
    offered = Counter(kind for name, kind in kinds.items() if registry.is_chosen(name, settings.tools))
    return f"Offered: {', '.join(f'{count} {kind}' for kind, count in offered.items()) or 'none'}."
