"""Slack's events about channels, people and the app itself. Each is committed before Slack gets its ack."""

import asyncio
import logging

from slack_bolt.async_app import AsyncApp
from slack_bolt.request.async_request import AsyncBoltRequest

from bot.forgetting import leavers
from bot.forgetting.forget import forget_channel
from bot.ports.failures import SlackFailure
from bot.schedules.ending import after_departure
from bot.settings import Settings
from handlers.listeners.clock import time_of
from handlers.listeners.interaction import CHECK_SECONDS, Json
from handlers.slack.people import has_left
from handlers.slack.reader import WebApiReader
from storage.channel_id_change import rekey
from storage.sources import ANYWHERE
from storage.store import Store

LAST_RETRY = 3  # Slack then gives an event up

log = logging.getLogger(__name__)


def register(app: AsyncApp, store: Store, settings: Settings, slack: WebApiReader) -> None:
    events = _WorkspaceEvents(store, settings, slack)
    for name in ("channel_deleted", "group_deleted", "channel_left", "group_left"):
        app.event(name)(events.channel_lost)
    app.event("channel_id_changed")(events.channel_id_changed)
    app.event("member_left_channel")(events.member_left)
    app.event("user_change")(events.user_changed)
    app.event("app_uninstalled")(events.uninstalled)
    app.event("tokens_revoked")(events.tokens_revoked)


class _WorkspaceEvents:
    def __init__(self, store: Store, settings: Settings, slack: WebApiReader) -> None:
        self._store = store
        self._settings = settings
        self._slack = slack

    async def channel_lost(self, event: Json, body: Json, request: AsyncBoltRequest) -> None:
        is_deleted = event["type"].endswith("deleted")
        if not is_deleted and await self._has_only_changed(event, request):
            self._slack.channel_changed(event["channel"])
            return
        reason = "channel deleted" if is_deleted else "removed from channel"
        await self._store.write_urgently(forget_channel, event["channel"], time_of(body), reason)

    async def channel_id_changed(self, event: Json) -> None:
        if event["old_channel_id"] != event["new_channel_id"]:
            await self._store.write_urgently(rekey, event["old_channel_id"], event["new_channel_id"])

    async def member_left(self, event: Json, body: Json) -> None:
        self._slack.channel_changed(event["channel"])
        await self._store.write_urgently(
            after_departure, event["user"], event["channel"], "owner left", time_of(body)
        )

    async def user_changed(self, event: Json, body: Json) -> None:
        self._slack.person_changed(user := event["user"])
        if user.get("deleted"):
            await self._store.write_urgently(after_departure, user["id"], None, "deactivated", time_of(body))
        if self._settings.forget_leavers_days is not None:
            left = has_left(user, self._slack.team)
            await self._store.write_urgently(leavers.note_change, user["id"], time_of(body), has_left=left)

    async def uninstalled(self, body: Json) -> None:
        log.warning("the app was uninstalled; erasing all memory")
        await self._store.write_urgently(forget_channel, ANYWHERE, time_of(body), "uninstalled")

    async def tokens_revoked(self, event: Json) -> None:
        # Replacing a token revokes it too, so only `app_uninstalled` erases.
        if event.get("tokens", {}).get("bot"):
            log.error("Slack revoked the bot token; reinstall the app and set the new SLACK_BOT_TOKEN")

    async def _has_only_changed(self, left: Json, request: AsyncBoltRequest) -> bool:
        """Raises SlackFailure if Slack does not say, for as long as it will send the event again."""
        try:
            async with asyncio.timeout(CHECK_SECONDS):
                was_private = left["type"] == "group_left"
                return await self._slack.was_archived_or_converted(left["channel"], was_private=was_private)
        except (SlackFailure, TimeoutError) as error:
            if int(request.headers.get("x-slack-retry-num", ["0"])[0]) >= LAST_RETRY:
                return False
            raise error if isinstance(error, SlackFailure) else SlackFailure("timeout") from None
