"""Checks a set-up for real, one line for each part. It creates no data folder and posts nothing."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack

from bot.credentials import rule_set
from bot.settings import Settings
from bot.tools import calculate
from bot.tools.registry import open_registry
from handlers.cli.doctor.backups import check_backups
from handlers.cli.doctor.cost import check_cost
from handlers.cli.doctor.database import check_database
from handlers.cli.doctor.encryption import check_encryption
from handlers.cli.doctor.finding import Finding, check
from handlers.cli.doctor.journal import check_journal
from handlers.cli.doctor.model import examine_models
from handlers.cli.doctor.policy import check_policy
from handlers.cli.doctor.slack import examine_slack
from handlers.cli.doctor.tools import check_tools
from storage.errors import SetupError


async def examine(settings: Settings) -> AsyncIterator[Finding]:
    async for finding in examine_slack(settings):
        yield finding
    has_problems = False
    async with AsyncExitStack() as stack:
        try:
            registry = await stack.enter_async_context(open_registry(settings))
        except SetupError as error:
            tool_lists, tools = [{"calculate": calculate.spec()}], Finding("FAIL", "tools", str(error))
        else:
            tool_lists, tools = registry.tool_lists(), await check("tools", check_tools(registry))
            has_problems = bool(registry.problems)
    async for finding in examine_models(settings, tool_lists):
        yield finding
    yield await check("cost", check_cost(settings))
    yield (storage := await check("storage", check_database(settings)))
    if storage.verdict == "ok":  # a missing key is reported there
        yield await check("encryption", check_encryption(settings))
        yield await check("journal", check_journal(settings))
    yield await check("policy", check_policy(settings, has_storage=storage.verdict == "ok"))
    if settings.secrets == "mask" and not rule_set.IS_INSTALLED:
        yield Finding("skip", "masking", f"Note that {rule_set.MISSING}.")
    if settings.backup_dir:
        yield await check("backups", check_backups(settings, settings.backup_dir))
    if settings.mcp_config or settings.knowledge_dir or settings.tools or has_problems:
        yield tools
