"""Checks the bot token, its scopes and the way that events arrive."""

from collections.abc import AsyncIterator

import aiohttp
from slack_sdk.errors import SlackClientError
from slack_sdk.web.async_client import AsyncWebClient

from bot.settings import Settings
from handlers import configuration
from handlers.app import identify
from handlers.cli.doctor.finding import Finding, check
from handlers.manifest import AGENT_SCOPE, EVENTS_PATH, load_manifest
from handlers.slack.client import make_client
from handlers.transport.socket_mode import first_socket
from storage.errors import SetupError


async def examine_slack(settings: Settings) -> AsyncIterator[Finding]:
    async with aiohttp.ClientSession() as session:
        token = settings.slack_bot_token.get_secret_value() if settings.slack_bot_token else ""
        client = make_client(token, settings.slack_api_url, session)
        yield (signed_in := await check("bot token", _bot_token(settings, client)))
        if signed_in.verdict == "ok":
            yield await check("scopes", _scopes(client))
        else:
            yield Finding("skip", "scopes", "Needs a working bot token.")
        yield await check("events", _events(settings, client))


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
