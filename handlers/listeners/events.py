"""Slack's events about messages, files and channels. Each is committed before Slack gets its ack."""

import logging
import time
from typing import Any

from slack_bolt.async_app import AsyncApp

from bot.forgetting.changeset import Cause
from bot.forgetting.edits import apply_edit, lost_copies
from bot.forgetting.forget import Target, forget, forget_channel
from bot.ports import Post, SlackReader
from bot.settings import Settings
from bot.turns import intake
from handlers.slack.posts import read_post
from storage.channel_id_change import rekey
from storage.sources import ANYWHERE, Thread
from storage.store import Store
from storage.tables.bans import Ban

Json = dict[str, Any]

log = logging.getLogger(__name__)


def register(app: AsyncApp, store: Store, settings: Settings, slack: SlackReader, bot_id: str) -> None:
    events = _Events(store, settings, slack, bot_id)
    # One listener for every subtype: Bolt runs only the first match, and `app.message` misses deletions.
    app.event("message")(events.message)
    app.event("app_mention")(events.mention)
    app.event("agent_session_stopped")(events.stopped)
    app.event("file_deleted")(events.file_deleted)
    for name in ("channel_deleted", "group_deleted", "channel_left", "group_left"):
        app.event(name)(events.channel_lost)
    app.event("channel_id_changed")(events.channel_id_changed)
    app.event("app_uninstalled")(events.uninstalled)
    app.event("tokens_revoked")(events.tokens_revoked)


class _Events:
    def __init__(self, store: Store, settings: Settings, slack: SlackReader, bot_id: str) -> None:
        self._store = store
        self._settings = settings
        self._slack = slack
        self._bot_id = bot_id

    async def message(self, event: Json) -> None:
        subtype, inner = event.get("subtype"), event.get("message") or {}
        if subtype == "message_deleted":
            await self._deleted(event["channel"], event["deleted_ts"])
        elif subtype == "message_changed" and inner.get("subtype") == "tombstone":
            await self._deleted(event["channel"], inner["ts"])
        elif subtype == "message_changed":
            await self._changed(event)
        else:
            await self._posted(event, mentions_bot=False)

    async def mention(self, event: Json) -> None:
        if "edited" not in event:  # the edit also comes as `message_changed`
            await self._posted(event, mentions_bot=True)

    async def stopped(self, event: Json, body: Json) -> None:
        thread, halted = Thread(event["channel"], event["thread_ts"]), event.get("streaming_message_ts") or []
        await self._store.write_urgently(intake.stop, thread, _time_of(body), halted)

    async def file_deleted(self, event: Json) -> None:
        target = Target([Ban("file", ANYWHERE, event["file_id"])])
        await self._store.write_urgently(forget, target, Cause("slack", ANYWHERE, "file deleted"))

    async def channel_lost(self, event: Json, body: Json) -> None:
        reason = "channel deleted" if event["type"].endswith("deleted") else "removed from channel"
        await self._store.write_urgently(forget_channel, event["channel"], _time_of(body), reason)

    async def channel_id_changed(self, event: Json) -> None:
        if event["old_channel_id"] != event["new_channel_id"]:
            await self._store.write_urgently(rekey, event["old_channel_id"], event["new_channel_id"])

    async def uninstalled(self, body: Json) -> None:
        log.warning("the app was uninstalled; erasing all memory")
        await self._store.write_urgently(forget_channel, ANYWHERE, _time_of(body), "uninstalled")

    async def tokens_revoked(self, event: Json) -> None:
        # Replacing a token revokes it too, so only `app_uninstalled` erases.
        if event.get("tokens", {}).get("bot"):
            log.error("Slack revoked the bot token; reinstall the app and set the new SLACK_BOT_TOKEN")

    def _read(self, message: object, channel: str) -> Post | None:
        if not isinstance(message, dict):  # `previous_message` can be an empty list
            return None
        return read_post(message, channel, self._slack.bot_user, self._bot_id)

    async def _posted(self, event: Json, *, mentions_bot: bool) -> None:
        post, slack = self._read(event, event.get("channel", "")), self._slack
        if post is None or post.ours or not post.channel:
            return
        arrival = intake.Arrival(
            post,
            author_team=event.get("user_team") or event.get("team") or slack.team,
            mentions_bot=mentions_bot or f"<@{slack.bot_user}" in (event.get("text") or ""),
        )
        await self._store.write_urgently(intake.accept, arrival, self._settings, slack.team)

    async def _changed(self, event: Json) -> None:
        channel = event["channel"]
        post, before = (
            self._read(event.get("message"), channel),
            self._read(event.get("previous_message"), channel),
        )
        if post is None or post.ours:
            return
        if _is_edit(before, post):
            at = float(event.get("event_ts") or event["ts"])
            await self._store.write_urgently(apply_edit, post, before, at)

    async def _deleted(self, channel: str, ts: str) -> None:
        await self._store.write_urgently(
            forget, Target([Ban("message", channel, ts)]), Cause("slack", channel, "deleted")
        )


def _is_edit(before: Post | None, post: Post) -> bool:
    """Link previews and reply counts change a message too."""
    if before is None:
        return bool(post.revision)
    return (post.text, post.revision) != (before.text, before.revision) or bool(lost_copies(before, post))


def _time_of(body: Json) -> float:
    return float(body["event"].get("event_ts") or body.get("event_time") or time.time())
