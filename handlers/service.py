"""Starts the whole bot, and stops it in the reverse order."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from dataclasses import dataclass
from functools import partial

import aiohttp
from apscheduler.schedulers.asyncio import AsyncIOScheduler
from slack_sdk.web.async_client import AsyncWebClient

from bot.assistant import serving_inbox
from bot.backups import DailyBackups
from bot.channel_access import ChannelRule
from bot.credentials import masking, rule_set
from bot.forgetting.edits import catch_up
from bot.forgetting.leavers import Leavers
from bot.forgetting.lost_sources import forget_what_read
from bot.forgetting.sent_files import note_own_deletion
from bot.memory.reader import Reader
from bot.memory.recheck import Recheck
from bot.memory.reconcile import Reconciler
from bot.memory.search import open_recall_index
from bot.model.client import Models, OnRequest
from bot.model.health import ModelHealth
from bot.model.prices import load_prices
from bot.permissions import Permissions
from bot.schedules.owners import OwnerCheck
from bot.schedules.runs import Runs
from bot.settings import Settings
from bot.tools.registry import open_registry
from handlers.app import build_app, identify
from handlers.configuration import bot_token, database_url, require_ready
from handlers.jobs import next_trim, schedule_backups, scheduled_jobs
from handlers.listeners.after_ack import Background
from handlers.listeners.deletion_notice import SlackNotifier
from handlers.listeners.receipts import send_receipt
from handlers.listeners.services import register_listeners
from handlers.slack.call_budget import CallBudget
from handlers.slack.client import counting, impatient, make_client
from handlers.slack.people import look_up_account
from handlers.slack.reader import WebApiReader
from handlers.slack.schedules import WebApiSchedules
from handlers.slack.writer import WebApiWriter
from handlers.stores import claim, open_configured
from handlers.transport.dispatcher import ACK_SECONDS, Dispatcher
from handlers.transport.health import Health
from handlers.transport.server import serving
from handlers.transport.socket_mode import connected
from storage import backup_folder
from storage.store import Store

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class RunningBot:
    store: Store
    reconciler: Reconciler
    scheduler: AsyncIOScheduler
    url: str  # of the HTTP server

    @property
    def downtime(self) -> Reconciler:
        """The earlier name of `reconciler`."""
        return self.reconciler


@asynccontextmanager
async def running_bot(
    settings: Settings, *, on_model_request: OnRequest | None = None
) -> AsyncIterator[RunningBot]:
    require_ready(settings)
    if settings.backup_dir:
        backup_folder.require_usable(settings.backup_dir, settings.data_dir, create=True)
    if settings.tracing:
        log.warning(
            "LangSmith tracing is on: it copies every prompt to a service that forgetting cannot reach"
        )
    if settings.secrets == "mask" and not rule_set.IS_INSTALLED:
        log.warning(rule_set.MISSING)
    async with AsyncExitStack() as stack:
        enter = stack.enter_async_context
        stack.enter_context(masking.switched(on=settings.secrets == "mask"))
        models = await enter(aclosing(Models(settings, on_request=on_model_request)))
        looking_up = asyncio.create_task(load_prices(settings))
        stack.callback(looking_up.cancel)
        await asyncio.sleep(0)  # starts its child process, which then works while the models are imported
        models.load()
        prices = models.prices = await looking_up
        store = await enter(open_configured(settings, owner=True, asks_slack=True))
        session = await enter(aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=30)))
        budget = CallBudget()
        client = make_client(bot_token(settings), settings.slack_api_url, session, budget)
        me = await identify(client)
        await claim(store, settings, me.bot_user)
        slack_reader = partial(
            WebApiReader,
            session=session,
            team=me.team,
            team_url=me.team_url,
            bot_user=me.bot_user,
            bot_id=me.bot_id,
            enterprise=me.enterprise,
        )
        slack = slack_reader(client)
        writer = WebApiWriter(
            client, lambda channel, ts: store.write_regardless(note_own_deletion, channel, ts), budget=budget
        )
        caught_up = partial(catch_up, settings=settings)
        reconciler = Reconciler(
            store, slack_reader(impatient(client)), caught_up, forget_what_read, budget.spare_listings
        )
        stack.push_async_callback(reconciler.close)
        await reconciler.note_gap(lossy=False)
        tool_registry = await enter(open_registry(settings))
        rule = ChannelRule(settings, slack, tool_registry.built_in_names)
        reader = Reader(store, slack, reconciler, await enter(open_recall_index(store, slack)), rule)
        permissions = Permissions(settings, slack, store)
        receipts, notifier = partial(send_receipt, client, settings), SlackNotifier(client, slack, settings)
        for_schedules = WebApiSchedules(client, slack, settings.command)
        runs = Runs(
            settings,
            store,
            slack,
            writer,
            for_schedules,
            reconciler,
            permissions,
            lambda channel: "schedule" in tool_registry.for_channel(channel),
        )
        await enter(
            serving_inbox(
                settings,
                store,
                models,
                reader,
                slack,
                writer,
                tool_registry,
                permissions,
                receipts,
                notifier,
                runs,
            )
        )
        recheck = Recheck(
            store, lambda calls: slack_reader(counting(impatient(client), calls)), caught_up, reconciler
        )
        days, look_up = settings.forget_leavers_days, partial(look_up_account, impatient(client), me.team)
        leavers = None if days is None else Leavers(store, look_up, days)
        owners = OwnerCheck(store, for_schedules)
        scheduler = await enter(scheduled_jobs(settings, store, reconciler, owners, recheck, leavers))
        backups = None
        if settings.backup_dir:
            backups = DailyBackups(settings, settings.backup_dir, database_url(settings), store)
            schedule_backups(scheduler, backups)
        background = Background()
        stack.push_async_callback(background.drain, min(settings.drain_seconds, ACK_SECONDS))
        app = build_app(settings, client, me)
        register_listeners(
            app,
            settings=settings,
            store=store,
            client=client,
            slack=slack,
            bot_id=me.bot_id,
            reader=reader,
            tool_registry=tool_registry,
            permissions=permissions,
            model_health=models.health,
            prices=prices,
            next_trim_at=partial(next_trim, scheduler),
            background=background,
        )
        url = await enter(
            _receiving(settings, store, client, Dispatcher(app, reconciler), models.health, backups)
        )
        mode = "socket" if settings.slack_app_token else "http"
        log.info(
            "Wipeboard is running", extra={"mode": mode, "url": url, "team": me.team, "bot_user": me.bot_user}
        )
        yield RunningBot(store, reconciler, scheduler, url)


@asynccontextmanager
async def _receiving(
    settings: Settings,
    store: Store,
    client: AsyncWebClient,
    dispatcher: Dispatcher,
    model_health: ModelHealth,
    backups: DailyBackups | None,
) -> AsyncIterator[str]:
    """Receives Slack's requests while it is open, and yields the URL of the HTTP server."""
    health = Health(settings, store, dispatcher, model_health, backups)
    async with AsyncExitStack() as stack:
        url = await stack.enter_async_context(serving(settings, health, dispatcher))
        if token := settings.slack_app_token:
            socket = await stack.enter_async_context(connected(client, token.get_secret_value(), dispatcher))
            health.listening = socket.alive
        else:
            health.listening = lambda: True
        stack.callback(asyncio.create_task(dispatcher.watch(health.listening)).cancel)
        yield url
