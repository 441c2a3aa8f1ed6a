"""Checks a set-up for real, one line for each part. It creates no data folder and posts nothing."""

from collections.abc import AsyncIterator

from bot.settings import Settings
from handlers.cli.doctor.database import check_database
from handlers.cli.doctor.finding import Finding, check
from handlers.cli.doctor.model import examine_models
from handlers.cli.doctor.slack import examine_slack
from handlers.cli.doctor.tools import check_tools


async def examine(settings: Settings) -> AsyncIterator[Finding]:
    async for finding in examine_slack(settings):
        yield finding
    async for finding in examine_models(settings):
        yield finding
    yield await check("storage", check_database(settings))
    if settings.mcp_config or settings.knowledge_dir or settings.tools:
        yield await check("tools", check_tools(settings))
