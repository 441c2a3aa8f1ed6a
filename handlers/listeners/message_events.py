"""Slack's events about messages and their files. Each is committed before Slack gets its ack."""

import logging
from dataclasses import replace

from cachetools import TTLCache
from slack_bolt.async_app import AsyncApp

from bot.forgetting.changeset import Cause
from bot.forgetting.edits import lost_copies
from bot.forgetting.files import forget_previews, lost_previews
from bot.forgetting.forget import Target, forget, forget_file
from bot.forgetting.sent_files import note_message
from bot.memory import unfurls
from bot.ports.failures import SlackFailure
from bot.ports.reading import Post, SharedFile
from bot.settings import Settings
from bot.turns import app_askers, asking_again, canvases, intake
from bot.turns.stop import stop
from handlers.listeners.clock import time_of
from handlers.listeners.interaction import CHECK_SECONDS, Json
from handlers.slack.markup import field_of, nodes
from handlers.slack.posts import is_tombstone, read_posts
from handlers.slack.reader import WebApiReader
from handlers.slack.screen import screen_of
from storage.sources import Thread
from storage.store import Store
from storage.tables.bans import Ban

ERASING_LOOK_UP_SECONDS = 0.3  # an edit or a deletion goes ahead without the answer

_VERSIONS = ("message", "previous_message")
_CHANNEL_CHANGES = ("channel_topic", "channel_name", "group_topic", "group_name")

log = logging.getLogger(__name__)


def register(app: AsyncApp, store: Store, settings: Settings, slack: WebApiReader, bot_id: str) -> None:
    events = _MessageEvents(store, settings, slack, bot_id)
    # One listener for every subtype: Bolt runs only the first match, and `app.message` misses deletions.
    app.event("message")(events.message)
    app.event("app_mention")(events.mention)
    app.event("agent_session_stopped")(events.stopped)
    app.event("app_context_changed")(events.context_changed)
    app.event("file_deleted")(events.file_deleted)
    app.event("file_change")(events.file_changed)


class _MessageEvents:
    def __init__(self, store: Store, settings: Settings, slack: WebApiReader, bot_id: str) -> None:
        self._store = store
        self._settings = settings
        self._slack = slack
        self._bot_id = bot_id
        self._logged_apps = TTLCache[str, bool](maxsize=1000, ttl=60)

    async def message(self, event: Json) -> None:
        subtype, inner = event.get("subtype"), event.get("message") or {}
        if subtype == "message_deleted":
            await self._deleted(event, event["deleted_ts"])
        elif subtype == "message_changed" and is_tombstone(inner):
            await self._deleted(event, inner["ts"])
        elif subtype == "message_changed":
            await self._changed(event)
        elif subtype in _CHANNEL_CHANGES:
            self._slack.channel_changed(event["channel"])
        elif event.get("files") and event.get("user") == self._slack.bot_user:
            sent = [field_of(file, "id") for file in nodes(event["files"])]
            await self._store.write_urgently(note_message, event["channel"], event["ts"], sent)
        else:
            await self._posted(event, mentions_bot=False)

    async def mention(self, event: Json) -> None:
        if "edited" not in event:  # the edit also comes as `message_changed`
            await self._posted(event, mentions_bot=True)

    async def stopped(self, event: Json, body: Json) -> None:
        thread, halted = Thread(event["channel"], event["thread_ts"]), event.get("streaming_message_ts") or []
        await self._store.write_urgently(stop, thread, event.get("user", ""), time_of(body), halted)

    async def context_changed(self) -> None:
        """Slack puts the context on a DM's messages only for an app that subscribes to this."""

    async def file_deleted(self, event: Json) -> None:
        await self._store.write_urgently(forget_file, event["file_id"])

    async def file_changed(self, event: Json) -> None:
        async def download(file: SharedFile, max_bytes: int) -> tuple[SharedFile, bytes]:
            return await self._slack.download(file, max_bytes=max_bytes)

        await canvases.refresh(self._store, self._settings, download, event["file_id"], unless_it_grew=True)

    async def _read(
        self, message: object, channel: str, *, mentions_bot: bool = False
    ) -> intake.Arrival | None:
        """None for our own messages too."""
        if not isinstance(message, dict):  # `previous_message` can be an empty list
            return None
        slack = self._slack
        [post] = await read_posts([message], channel, slack.bot_user, self._bot_id)
        if post is None or post.ours or not post.channel:
            return None
        team = message.get("user_team") or message.get("team") or slack.team
        app_team = field_of(message.get("bot_profile"), "team_id") or team
        if app_team not in (slack.team, slack.enterprise) and not self._settings.allow_outsiders:
            post = replace(post, app_id="")  # another organization's copy of an app has the same id
        # An app's `text` may be only a summary of its blocks.
        said = post.text if post.from_bot else message.get("text") or ""
        return intake.Arrival(post, team, mentions_bot or f"<@{slack.bot_user}" in said)

    async def _attributed(self, arrival: intake.Arrival, seconds: float) -> intake.Arrival | None:
        post = await self._slack.attributed(arrival.post, seconds)
        return replace(arrival, post=post) if post else None

    async def _posted(self, event: Json, *, mentions_bot: bool) -> None:
        if not (read := await self._read(event, event.get("channel", ""), mentions_bot=mentions_bot)):
            return
        arrival = await self._attributed(read, CHECK_SECONDS)
        if arrival is None and read.mentions_bot:
            raise SlackFailure("author_unknown")  # it may be a person's question, so Slack must send it again
        arrival = replace(arrival or read, screen=screen_of(event))
        self._slack.search.keep_token(event)
        self._log_if_unlisted(arrival)
        await self._store.write_urgently(intake.accept, arrival, self._settings, self._slack.team)

    def _log_if_unlisted(self, arrival: intake.Arrival) -> None:
        """This is how an operator finds the id."""
        post = arrival.post
        if not (post.from_bot and arrival.mentions_bot) or post.author in ("USLACK", *self._logged_apps):
            return
        if not app_askers.is_listed(post, self._settings):
            self._logged_apps[post.author] = True
            log.info(
                "ignored a mention by an app; to have it answered, add one of these ids to WIPEBOARD_APPS",
                extra={
                    "ids": sorted({post.app_id, post.bot_id, post.author} - {""}),
                    "channel": post.channel,
                },
            )

    async def _changed(self, event: Json) -> None:
        after, before = [await self._read(event.get(key), event["channel"]) for key in _VERSIONS]
        if after is None or (after.post.may_be_retitled and _is_title_news(event)):
            return
        after = await self._attributed(after, ERASING_LOOK_UP_SECONDS) or after
        post, earlier = after.post, before.post if before else None
        at, write = float(event.get("event_ts") or event["ts"]), self._store.write_urgently
        if earlier and (lost := lost_previews(earlier, post)):
            await write(forget_previews, post.channel, lost)
        if _is_edit(earlier, post):
            is_typed = bool(post.revision) and (
                before is None or len({event[key].get("text") for key in _VERSIONS}) > 1
            )
            change = asking_again.Change(after, before, at, is_typed)
            await write(asking_again.edited, change, self._settings, self._slack.team)
        if unfurls.has_gained(earlier, post):
            await write(unfurls.arrived, post, at)

    async def _deleted(self, event: Json, ts: str) -> None:
        channel = event["channel"]
        target, cause = Target([Ban("message", channel, ts)]), Cause("slack", channel, "deleted")
        previous = await self._read(event.get("previous_message"), channel)
        previous = previous and (await self._attributed(previous, ERASING_LOOK_UP_SECONDS) or previous)
        await self._store.write_urgently(forget, target, cause, previous.post if previous else None)


def _is_edit(before: Post | None, post: Post) -> bool:
    """Link previews and reply counts change a message too."""
    if before is None:
        return bool(post.revision)
    new, old = ((each.text, each.credentials, each.revision) for each in (post, before))
    return new != old or bool(lost_copies(before, post))


def _is_title_news(change: Json) -> bool:
    """Whether Slack has made the message the root of an agent's thread, or has renamed that thread."""
    versions = [version if isinstance(version, dict) else {} for version in map(change.get, _VERSIONS)]
    after, before = ((each.get("subtype"), each.get("assistant_app_thread")) for each in versions)
    return after != before
