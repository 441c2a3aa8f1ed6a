"""Starts the whole bot, and stops it in the reverse order."""

import logging
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from functools import partial

import aiohttp
from apscheduler.schedulers.asyncio import AsyncIOScheduler

from bot.assistant import open_assistant
from bot.memory.downtime import Downtime
from bot.roles import Roles
from bot.settings import Settings
from handlers.app import build_app, identify
from handlers.connection import connected
from handlers.desk import Desk
from handlers.jobs import scheduled_jobs
from handlers.receipts import send_receipt
from handlers.slack.client import make_client
from handlers.slack.directory import SlackDirectory
from handlers.slack.voice import SlackVoice
from storage.errors import SetupError
from storage.opening import open_store
from storage.store import Store

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class RunningBot:
    store: Store
    downtime: Downtime
    scheduler: AsyncIOScheduler


@asynccontextmanager
async def running_bot(settings: Settings) -> AsyncIterator[RunningBot]:
    if settings.slack_bot_token is None:
        raise SetupError(
            "SLACK_BOT_TOKEN is not set. Put the app's xoxb- token in the environment or in .env."
        )
    if settings.tracing:
        log.warning(
            "LangSmith tracing is on: it copies every prompt to a service that forgetting cannot reach"
        )
    async with AsyncExitStack() as stack:
        enter = stack.enter_async_context
        url = settings.database_url.get_secret_value() if settings.database_url else None
        store = await enter(open_store(settings.data_dir, url, owner=True))
        session = await enter(aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=30)))
        client = make_client(settings.slack_bot_token.get_secret_value(), settings.slack_api_url, session)
        me = await identify(client)
        directory = SlackDirectory(
            client, session, team=me.team, team_url=me.team_url, bot_user=me.bot_user, bot_id=me.bot_id
        )
        assistant = await enter(
            open_assistant(settings, store, directory, SlackVoice(client), partial(send_receipt, client))
        )
        desk = Desk(
            settings, store, client, directory, me.bot_id, Roles(settings, directory), assistant.toolbox
        )
        stack.push_async_callback(desk.drain, min(settings.drain_seconds, 3))
        await enter(connected(build_app(desk), settings))
        scheduler = await enter(scheduled_jobs(settings, store, assistant.downtime))
        log.info("Wipeboard is running", extra={"team": me.team, "bot_user": me.bot_user})
        yield RunningBot(store, assistant.downtime, scheduler)
