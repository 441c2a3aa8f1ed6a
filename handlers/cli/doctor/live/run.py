"""One run: the socket, the checks, and what must follow them whatever happens."""

import asyncio
import platform
import signal
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from importlib.metadata import version
from typing import Any

import aiohttp
import click
from slack_sdk.web.async_client import AsyncWebClient

from bot.settings import Settings
from handlers import configuration
from handlers.app import identify
from handlers.cli.doctor.finding import Finding
from handlers.cli.doctor.live.channel import find_channel
from handlers.cli.doctor.live.checks import CHECKS, OUT_OF_REACH
from handlers.cli.doctor.live.cleanup import Cleanup
from handlers.cli.doctor.live.events import Events
from handlers.cli.doctor.live.probe import Preflight, Probe
from handlers.cli.doctor.slack import granted_scopes
from handlers.manifest import AGENT_SCOPE
from handlers.slack.client import make_client
from handlers.stores import open_configured
from handlers.transport.socket_mode import first_socket
from storage.errors import SetupError, StorageFailure
from storage.opening import awaits_migration, require_store
from storage.running import running_bots
from storage.tables import gaps

Report = Callable[[Finding], None]

_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
_WHY = "Slack would share the events between the two, and both would miss some. Nothing was posted."


async def prepare(settings: Settings, channel: str) -> Preflight:
    """All that can be settled without posting or listening. Raises SetupError."""
    configuration.require_transport(settings)
    async with _slack(settings) as (client, _):
        me, scopes = await identify(client), await granted_scopes(client)
        place = await find_channel(client, channel, scopes)
    if settings.slack_app_token and await _bot_is_running(settings):
        raise SetupError(f"The bot is running, and holds a socket. Stop it first. {_WHY}")
    return Preflight(me, place, scopes)


async def perform(settings: Settings, preflight: Preflight, report: Report) -> bool:
    """Returns False if a signal cut it short. Raises SetupError only before anything is posted."""
    async with AsyncExitStack() as stack:
        client, session = await stack.enter_async_context(_slack(settings))
        probe = Probe(client, session, preflight)
        if token := settings.slack_app_token:
            socket = await first_socket(client, token.get_secret_value())
            probe.events = Events(socket, probe.channel, probe.record)
            stack.push_async_callback(_leave_to_the_bot, settings, probe.events, report)
            stack.push_async_callback(socket.close)
            if (others := (await socket.count() or 1) - 1) > 0:
                raise SetupError(
                    f"Another process holds a socket of this app (connections: {others}). Stop it first, or "
                    f"wait if one has just lost its network. {_WHY}"
                )
        report(_describe(settings, preflight))
        cleanup = Cleanup(probe)
        try:
            return await _until_signalled(_check_all(probe, report), "Interrupted. Cleaning up.")
        finally:
            try:
                await _until_signalled(cleanup.run(), "Cleaning up. Ctrl-C again gives that up.", "Given up.")
            finally:
                report(cleanup.finding())


async def _check_all(probe: Probe, report: Report) -> None:
    for check in CHECKS:
        report(await check.run(probe))
    for part, reason in OUT_OF_REACH.items():
        report(Finding("skip", part, reason))


async def _until_signalled(work: Coroutine[Any, Any, None], *remarks: str) -> bool:
    """Each signal gets the next remark, and the last one ends the work. Returns whether it finished."""
    loop, task, unsaid = asyncio.get_running_loop(), asyncio.create_task(work), list(remarks)

    def on_signal() -> None:
        if unsaid:
            with suppress(OSError):  # the terminal has closed
                click.echo(unsaid.pop(0), err=True)
        if not unsaid:
            task.cancel()

    with suppress(NotImplementedError, RuntimeError):  # on Windows, Ctrl-C cancels the caller instead
        for number in _SIGNALS:
            loop.add_signal_handler(number, on_signal)
    with suppress(asyncio.CancelledError):
        await task
        return True
    return False


@asynccontextmanager
async def _slack(settings: Settings) -> AsyncIterator[tuple[AsyncWebClient, aiohttp.ClientSession]]:
    token = configuration.bot_token(settings)
    async with aiohttp.ClientSession() as session:
        yield make_client(token, settings.slack_api_url, session), session


async def _bot_is_running(settings: Settings) -> bool:
    """Known without a socket, which would take some of that bot's events."""
    with suppress(SetupError):  # Slack's own count comes next
        return (
            await asyncio.to_thread(running_bots, settings.data_dir, configuration.database_url(settings)) > 0
        )
    return False


def _describe(settings: Settings, preflight: Preflight) -> Finding:
    facts = (
        f"Wipeboard {version('wipeboard')}",
        f"slack_sdk {version('slack_sdk')}",
        f"Python {platform.python_version()}",
        "Socket Mode" if settings.slack_app_token else "HTTP mode",
        "agent app" if AGENT_SCOPE in preflight.scopes else "plain app",
        ("shared " if preflight.place.is_shared else "") + preflight.place.kind,
    )
    return Finding("ok", "set-up", ", ".join(facts) + ".")


async def _leave_to_the_bot(settings: Settings, events: Events, report: Report) -> None:
    """Each event that came here has used up some of its retries, so the bot must not rely on them."""
    if not events.foreign:
        return
    folder, url = settings.data_dir, configuration.database_url(settings)
    with suppress(SetupError, StorageFailure):  # the bot compares at every start; this makes it wait for that
        require_store(folder, url)
        if not awaits_migration(folder, url):
            async with open_configured(settings, owner=False) as store:
                await store.write(gaps.note, lossy=True)
    detail = (
        f"Events that were not this test's: {events.foreign}. None was acked, so they are left for the bot."
    )
    report(Finding("ok", "others", detail))
