"""Starts the whole bot, and stops it in the reverse order."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from functools import partial

import aiohttp
from apscheduler.schedulers.asyncio import AsyncIOScheduler

from bot.assistant import open_assistant
from bot.memory.reconcile import Reconciler
from bot.permissions import Roles
from bot.settings import Settings
from handlers.app import build_app, identify
from handlers.configuration import bot_token, database_url, require_ready
from handlers.jobs import next_trim, scheduled_jobs
from handlers.listeners.receipts import send_receipt
from handlers.listeners.services import Desk
from handlers.slack.client import make_client
from handlers.slack.reader import WebApiReader
from handlers.slack.writer import WebApiWriter
from handlers.transport.dispatcher import ACK_SECONDS, Dispatcher
from handlers.transport.health import Health
from handlers.transport.server import serving
from handlers.transport.socket_mode import connected
from storage.opening import open_store
from storage.store import Store

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class RunningBot:
    store: Store
    downtime: Reconciler
    scheduler: AsyncIOScheduler
    url: str  # of the HTTP server


@asynccontextmanager
async def running_bot(settings: Settings) -> AsyncIterator[RunningBot]:
    require_ready(settings)
    if settings.tracing:
        log.warning(
            "LangSmith tracing is on: it copies every prompt to a service that forgetting cannot reach"
        )
    async with AsyncExitStack() as stack:
        enter = stack.enter_async_context
        store = await enter(open_store(settings.data_dir, database_url(settings), owner=True))
        session = await enter(aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=30)))
        client = make_client(bot_token(settings), settings.slack_api_url, session)
        me = await identify(client)
        directory = WebApiReader(
            client, session, team=me.team, team_url=me.team_url, bot_user=me.bot_user, bot_id=me.bot_id
        )
        assistant = await enter(
            open_assistant(settings, store, directory, WebApiWriter(client), partial(send_receipt, client))
        )
        scheduler = await enter(scheduled_jobs(settings, store, assistant.reconciler))
        desk = Desk(
            settings,
            store,
            client,
            directory,
            me.bot_id,
            Roles(settings, directory),
            assistant.toolbox,
            assistant.reconciler,
            partial(next_trim, scheduler),
        )
        stack.push_async_callback(desk.drain, min(settings.drain_seconds, ACK_SECONDS))
        url = await enter(_receiving(desk))
        mode = "socket" if settings.slack_app_token else "http"
        log.info(
            "Wipeboard is running", extra={"mode": mode, "url": url, "team": me.team, "bot_user": me.bot_user}
        )
        yield RunningBot(store, assistant.reconciler, scheduler, url)


@asynccontextmanager
async def _receiving(desk: Desk) -> AsyncIterator[str]:
    settings = desk.settings
    dispatcher = Dispatcher(build_app(desk), desk.downtime.note_gap)
    health = Health(settings, desk.store, dispatcher)
    async with AsyncExitStack() as stack:
        url = await stack.enter_async_context(serving(settings, health, dispatcher))
        if token := settings.slack_app_token:
            socket = await stack.enter_async_context(
                connected(desk.client, token.get_secret_value(), dispatcher)
            )
            health.listening = socket.alive
        else:
            health.listening = lambda: True
        stack.callback(asyncio.create_task(dispatcher.watch(health.listening)).cancel)
        yield url
