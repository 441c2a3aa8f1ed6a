"""The one place that builds the listeners. Each is given only the services that it uses."""

from collections.abc import Callable
from functools import partial

from slack_bolt.async_app import AsyncApp
from slack_sdk.web.async_client import AsyncWebClient

from bot.forgetting.preview import Previews
from bot.memory.reader import Reader
from bot.model.health import ModelHealth
from bot.model.prices import Prices
from bot.permissions import Permissions
from bot.settings import Settings
from bot.tools.registry import ToolRegistry
from handlers.listeners import message_events, workspace_events
from handlers.listeners.about_me_form import AboutMeForm
from handlers.listeners.after_ack import Background
from handlers.listeners.buttons import Buttons
from handlers.listeners.commands.about_me import about_me
from handlers.listeners.commands.audit import show_audit
from handlers.listeners.commands.filters import FilterParser
from handlers.listeners.commands.forget import ForgetCommands
from handlers.listeners.commands.help import show_help
from handlers.listeners.commands.history import show_history
from handlers.listeners.commands.keep_age_trim import LimitCommands
from handlers.listeners.commands.new import start_new_conversation
from handlers.listeners.commands.notes import show_notes
from handlers.listeners.commands.router import Router, Run
from handlers.listeners.commands.schedules import ScheduleCommands
from handlers.listeners.commands.set import SetCommands
from handlers.listeners.commands.status import show_status
from handlers.listeners.commands.usage import UsageCommands
from handlers.listeners.confirmation import Confirmation
from handlers.listeners.deletion_notice import NoticeButton
from handlers.listeners.exports import Exports
from handlers.listeners.greetings import Greetings
from handlers.listeners.home import Home
from handlers.listeners.home_view import HomeView
from handlers.listeners.interaction import Interactions
from handlers.listeners.shortcuts import Shortcuts
from handlers.listeners.show_sources import ShowSources
from handlers.slack.access import readable_by
from handlers.slack.reader import WebApiReader
from storage.store import Store


def register_listeners(
    app: AsyncApp,
    *,
    settings: Settings,
    store: Store,
    client: AsyncWebClient,
    slack: WebApiReader,
    bot_id: str,
    reader: Reader,
    tool_registry: ToolRegistry,
    permissions: Permissions,
    model_health: ModelHealth,
    prices: Prices,
    next_trim_at: Callable[[], float | None],
    background: Background,
) -> None:
    """`next_trim_at` gives the Unix time at which the scheduled trim runs next."""
    interactions = Interactions(client, settings.command, background)
    previews = Previews(store, partial(readable_by, client, slack))
    confirmation = Confirmation(previews, settings, permissions)
    exports = Exports(client, slack, reader, store)
    greetings = Greetings(client, store, settings, tool_registry, slack.bot_user, slack.members_changed)
    home_view = HomeView(client, slack, reader, store, settings, permissions, model_health, next_trim_at)

    filters = FilterParser(store, slack)
    forget = ForgetCommands(store, filters, confirmation)
    limits = LimitCommands(store, settings, confirmation)
    set_commands = SetCommands(store, settings, permissions, slack.bot_user, prices)
    usage = UsageCommands(store, settings, slack, prices)
    schedules = ScheduleCommands(store, reader, slack, permissions)
    commands: dict[str, Run] = {
        "help": partial(show_help, settings, slack.bot_user),
        "status": partial(show_status, store, settings, tool_registry, next_trim_at),
        "history": partial(show_history, reader, slack, filters),
        "new": partial(start_new_conversation, store, settings, slack),
        "notes": partial(show_notes, reader, slack),
        "about me": partial(about_me, store, reader, slack),
        "schedules": schedules.show,
        "export me": exports.export_me,
        "forget me": forget.forget_me,
        "forget all": forget.forget_all,
        "forget": forget.forget_matching,
        "keep": limits.keep,
        "age": limits.age,
        "trim": limits.trim,
        "set prompt": set_commands.prompt,
        "set model": set_commands.model,
        "set answer": set_commands.answer,
        "set budget": set_commands.budget,
        "usage all": usage.everywhere,
        "usage": usage.here,
        "audit": partial(show_audit, store),
    }

    message_events.register(app, store, settings, slack, bot_id)
    workspace_events.register(app, store, settings, slack)
    greetings.register(app, background)
    for listener in (
        Shortcuts(client, slack, bot_id, store, previews, permissions),
        ShowSources(client, slack, reader, permissions),
        NoticeButton(store),
        Buttons(store, settings, tool_registry, permissions),
        Router(commands, permissions, slack.bot_user),
        Home(client, home_view, confirmation, exports, greetings),
        AboutMeForm(client, store, reader, home_view),
        schedules,
        confirmation,
        exports,
    ):
        listener.register(app, interactions)
