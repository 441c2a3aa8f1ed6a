"""The Slack calls behind one answer: its current message and its thread's status."""

import asyncio
import re
import time
from collections import deque
from collections.abc import Awaitable
from contextlib import suppress
from typing import Any

from slack_sdk.web.async_client import AsyncWebClient
from slack_sdk.web.async_slack_response import AsyncSlackResponse

from bot.ports import Address, OnPosted, RateLimited, SlackFailure
from handlers.slack.blocks import Block, clip, escape
from handlers.slack.client import call, impatient
from handlers.slack.markup import nodes
from handlers.slack.sanitize import defuse_line, unlink, without_urls

NOT_STREAMING = "message_not_in_streaming_state"
_UNAVAILABLE = {
    "feature_disabled",
    "feature_not_enabled",
    "method_deprecated",
    "missing_scope",
    "not_allowed_token_type",
    "not_authorized",
    "unknown_method",
}
_UNAVAILABLE_SECONDS = 600
_CLOCK_SKEW_SECONDS = 5


class Feature:
    """Something optional that Slack is not asked for again while it is known to refuse."""

    def __init__(self) -> None:
        self._back_at = 0.0

    @property
    def available(self) -> bool:
        return time.monotonic() >= self._back_at

    def refused(self, failure: SlackFailure) -> None:
        if isinstance(failure, RateLimited):
            self._back_at = time.monotonic() + failure.seconds
        elif failure.code in _UNAVAILABLE:
            self._back_at = time.monotonic() + _UNAVAILABLE_SECONDS


class Workspace:
    """What all answers share."""

    def __init__(self, client: AsyncWebClient) -> None:
        self.patient = client
        # Text must not sit out a 429 inside the client: it may be forgotten in the meantime.
        self.client = impatient(client)
        self.streams = Feature()
        self.statuses = Feature()
        self.posted: deque[tuple[str, str]] = deque(maxlen=2000)
        self.tasks: set[asyncio.Task[None]] = set()  # the event loop holds tasks only weakly

    async def set_status(self, client: AsyncWebClient, to: Address, status: str) -> bool:
        """Whether it may have taken effect."""
        try:
            await call(
                client.agents_sessions_setStatus(channel_id=to.channel, thread_ts=to.thread, status=status)
            )
        except SlackFailure as failure:
            self.statuses.refused(failure)
            return not (failure.lasting or isinstance(failure, RateLimited))
        return True


async def remove(client: AsyncWebClient, channel: str, ts: str) -> bool:
    """Delete one of the bot's messages. True if it is gone."""
    for last_try in (False, True):
        try:
            await call(client.chat_delete(channel=channel, ts=ts))
            return True
        except SlackFailure as failure:
            if not failure.lasting:
                raise
            if failure.code == "message_not_found":
                return True
        if not last_try:
            with suppress(SlackFailure):  # it may be an open stream
                await call(client.chat_stopStream(channel=channel, ts=ts))
    return False


async def check_threaded(client: AsyncWebClient, channel: str, receipt: dict[str, Any]) -> None:
    """Slack puts a reply to a deleted parent at the top level, in front of the whole channel."""
    if not receipt.get("message") or receipt["message"].get("thread_ts"):
        return
    ts = receipt["ts"]
    with suppress(SlackFailure):
        # A receipt may be abridged, so look before deleting.
        page = await call(client.conversations_history(channel=channel, latest=ts, inclusive=True, limit=1))
        if all(message.get("ts") != ts for message in nodes(page.get("messages"))):
            return
    with suppress(SlackFailure):
        await remove(client, channel, ts)
    raise SlackFailure("thread_not_found", lasting=True)


class Outlet:
    def __init__(self, workspace: Workspace, to: Address, on_posted: OnPosted) -> None:
        self.ts = ""
        self.streaming = False
        self.asked_for_stream = False  # the last time that a new message was needed
        self._workspace = workspace
        self._client = workspace.client
        self._to = to
        self._on_posted = on_posted
        self._processing = False
        self._status_call: asyncio.Task[None] | None = None
        self._asked_at = 0.0

    def leave(self) -> None:
        """The next text goes into a new message."""
        self.ts, self.streaming = "", False

    async def start(self, chunks: list[Block]) -> None:
        request = self._client.chat_startStream(
            channel=self._to.channel,
            thread_ts=self._to.thread,
            recipient_user_id=self._to.asker,
            recipient_team_id=self._to.asker_team,
            chunks=chunks,
        )
        await self._create(request, streaming=True)

    async def append(self, chunks: list[Block]) -> None:
        await call(self._client.chat_appendStream(channel=self._to.channel, ts=self.ts, chunks=chunks))

    async def stop(self, chunks: list[Block], blocks: list[Block]) -> None:
        if self._status_call:  # or it could land after the stop and stay for an hour
            await self._status_call
        receipt = await call(
            self._client.chat_stopStream(
                channel=self._to.channel, ts=self.ts, chunks=chunks or None, blocks=blocks or None
            )
        )
        self.streaming = self._processing = False
        # The start of a stream does not say where it landed.
        await check_threaded(self._workspace.patient, self._to.channel, receipt)

    async def post(self, text: str, blocks: list[Block]) -> None:
        request = self._client.chat_postMessage(
            channel=self._to.channel,
            thread_ts=self._to.thread,
            unfurl_links=False,
            unfurl_media=False,
            **_content(text, blocks),
        )
        await self._create(request, streaming=False)

    async def update(self, text: str, blocks: list[Block]) -> None:
        await call(
            self._client.chat_update(channel=self._to.channel, ts=self.ts, **_content(unlink(text), blocks))
        )

    async def _create(self, request: Awaitable[AsyncSlackResponse], *, streaming: bool) -> None:
        self._asked_at, self.asked_for_stream = time.time(), streaming
        await self._adopt(await call(request))

    async def _adopt(self, posted: dict[str, Any]) -> None:
        self.ts, self.streaming = posted["ts"], self.asked_for_stream
        self._processing |= self.streaming
        self._workspace.posted.append((self._to.channel, self.ts))
        await self._on_posted(self.ts)
        await check_threaded(self._workspace.patient, self._to.channel, posted)

    async def find(self, text: str) -> None:
        """After a post that got no clear answer, take over the message if it did arrive."""
        client, channel = self._workspace.patient, self._to.channel
        since = self._asked_at - _CLOCK_SKEW_SECONDS
        page = await call(
            client.conversations_replies(channel=channel, ts=self._to.thread, oldest=f"{since:.6f}")
        )
        for message in nodes(page.get("messages")):
            if (
                message.get("bot_id")
                and float(message["ts"]) >= since
                and (channel, message["ts"]) not in self._workspace.posted
                and _gist(message.get("text", "")) in (_gist(text), _gist(_notification(text)))
                and message["bot_id"] == (await call(client.auth_test())).get("bot_id")
            ):
                await self._adopt({"ts": message["ts"]})
                return

    def show_status(self) -> None:
        """In the background, so that text never waits behind it."""
        if self._workspace.statuses.available:
            self._status_call = asyncio.create_task(self._set_status(self._client, "processing"))

    async def release(self, chunks: list[Block]) -> None:
        """End an open stream and clear the status, as far as Slack allows."""
        self._client = self._workspace.patient
        if self.streaming:
            with suppress(SlackFailure):
                await self.stop(chunks, [])
        if self._status_call:
            await self._status_call
        if self._processing:
            await self._set_status(self._client, "active")

    async def _set_status(self, client: AsyncWebClient, status: str) -> None:
        if await self._workspace.set_status(client, self._to, status):
            self._processing = status == "processing"


def _content(markdown: str, blocks: list[Block]) -> dict[str, Any]:
    body = [{"type": "markdown", "text": markdown}] if markdown.strip() else []
    return {"text": _notification(markdown), "blocks": body + blocks}


def _notification(markdown: str) -> str:
    return (
        clip(escape(defuse_line(without_urls(markdown))), 3000) if markdown.strip() else "Was this helpful?"
    )


def _gist(text: str) -> str:
    return re.sub(r"&\w+;|[\W_]", "", text)[:40]
