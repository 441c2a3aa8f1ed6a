"""How Slack's events reach the app."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from slack_bolt.adapter.socket_mode.aiohttp import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncApp

from bot.settings import Settings
from storage.errors import SetupError


@asynccontextmanager
async def connected(app: AsyncApp, settings: Settings) -> AsyncIterator[None]:
    if settings.slack_app_token is None:
        raise SetupError(
            "SLACK_APP_TOKEN is not set. Put the app's xapp- token in the environment or in .env."
        )
    handler = AsyncSocketModeHandler(app, settings.slack_app_token.get_secret_value(), logger=app.logger)
    try:
        await handler.connect_async()  # type: ignore[no-untyped-call]
        yield
    finally:
        await handler.close_async()  # type: ignore[no-untyped-call]
