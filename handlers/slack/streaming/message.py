"""The Slack calls that create and change a reply's current message."""

import re
import time
from collections.abc import Awaitable
from typing import Any

from slack_sdk.web.async_slack_response import AsyncSlackResponse

from bot.ports.writing import Address, OnPosted
from handlers.slack.blocks import Block, clip, escape
from handlers.slack.client import call, call_with_time
from handlers.slack.markup import Node, nodes
from handlers.slack.sanitize import defuse_line, unlink, without_urls
from handlers.slack.streaming.shared import SharedReplyState
from handlers.slack.streaming.status import ThreadStatus

_SERVER_SKEW_SECONDS = 1  # allowed between the clocks of two of Slack's servers
_NOTIFICATION_BYTES = 4000  # `chat.update` counts bytes, and a character can take four


class ReplyMessage:
    def __init__(
        self, shared: SharedReplyState, to: Address, on_posted: OnPosted, status: ThreadStatus
    ) -> None:
        self.ts = ""  # empty until the message exists
        self.streaming = False
        self._shared = shared
        self._client = shared.impatient_client
        self._to = to
        self._on_posted = on_posted
        self._status = status
        # The latest request for a new message, to recognize that message if the response is lost.
        self._requested_stream = self._requested_buttons = False
        self._requested_at = 0.0

    def detach(self) -> None:
        """Leave the message as it is, so that the next text goes into a new one."""
        self.ts, self.streaming = "", False

    def wait_out_rate_limits(self) -> None:
        """For the calls that tidy up after a reply, which carry no new text."""
        self._client = self._shared.patient_client

    async def start_stream(self, chunks: list[Block]) -> None:
        request = self._client.chat_startStream(
            channel=self._to.channel,
            thread_ts=self._to.thread,
            recipient_user_id=self._to.asker,
            recipient_team_id=self._to.asker_team,
            chunks=chunks,
        )
        await self._create(request, streaming=True, buttons=False)

    async def append(self, chunks: list[Block]) -> None:
        await call(self._client.chat_appendStream(channel=self._to.channel, ts=self.ts, chunks=chunks))

    async def stop_stream(self, chunks: list[Block], blocks: list[Block]) -> None:
        await self._status.wait_for_show()
        response = await call(
            self._client.chat_stopStream(
                channel=self._to.channel, ts=self.ts, chunks=chunks or None, blocks=blocks or None
            )
        )
        self.streaming = self._status.showing = False
        # Only now can this be checked: the response to `chat.startStream` does not say where it landed.
        await self._shared.deleter.delete_if_misplaced(self._to.channel, response)

    async def post(self, text: str, blocks: list[Block]) -> None:
        request = self._client.chat_postMessage(
            channel=self._to.channel,
            thread_ts=self._to.thread,
            unfurl_links=False,
            unfurl_media=False,
            **_content(text, blocks),
        )
        await self._create(request, streaming=False, buttons=bool(blocks))

    async def update(self, text: str, blocks: list[Block]) -> None:
        await call(
            self._client.chat_update(channel=self._to.channel, ts=self.ts, **_content(unlink(text), blocks))
        )

    async def rewrite(self, ts: str, text: str, cards: list[Block]) -> None:
        """Replace an earlier message of this reply with its task cards and then its text."""
        content = _content(unlink(text), [])
        notification = content["text"] if text.strip() else _notification(cards[0]["title"])
        await call(
            self._client.chat_update(
                channel=self._to.channel, ts=ts, text=notification, blocks=cards + content["blocks"]
            )
        )

    async def delete(self, ts: str) -> None:
        await self._shared.deleter.delete(self._to.channel, ts)

    async def take_back(self, ts: str) -> None:
        """Delete an earlier message of this reply, or empty it where the workspace forbids that."""
        if not await self._shared.deleter.delete(self._to.channel, ts):
            client = self._shared.patient_client
            await call(client.chat_update(channel=self._to.channel, ts=ts, **_content("…", [])))

    async def _create(
        self, request: Awaitable[AsyncSlackResponse], *, streaming: bool, buttons: bool
    ) -> None:
        self._requested_at = time.monotonic()
        self._requested_stream, self._requested_buttons = streaming, buttons
        await self._adopt(await call(request))

    async def _adopt(self, response: dict[str, Any]) -> None:
        self.ts, self.streaming = response["ts"], self._requested_stream
        self._status.showing |= self.streaming
        self._shared.posted.append((self._to.channel, self.ts))
        await self._on_posted(self.ts)
        await self._shared.deleter.delete_if_misplaced(self._to.channel, response)

    async def adopt_if_posted(self, text: str) -> None:
        """After a post that got no clear answer, take over the message if it did arrive.

        When in doubt it takes nothing: a doubled message is better than overwriting another answer.
        """
        client, channel = self._shared.patient_client, self._to.channel
        me, slack_time = await call_with_time(client.auth_test())
        if slack_time is None:
            return
        # When the post left, by Slack's clock. This machine's clock only measures the time since then.
        left_at = slack_time - (time.monotonic() - self._requested_at) - _SERVER_SKEW_SECONDS
        since = max(left_at, float(self._to.after or 0))
        page = await call(
            client.conversations_replies(channel=channel, ts=self._to.thread, oldest=f"{since:.6f}")
        )
        for message in reversed(nodes(page.get("messages"))):
            if (
                message.get("bot_id") == me["bot_id"]
                and float(message["ts"]) > since
                and (channel, message["ts"]) not in self._shared.posted
                and _gist(message.get("text", "")) in (_gist(text), _gist(_notification(text)))
                and (self._requested_buttons or not _has_buttons(message))
            ):
                await self._adopt({"ts": message["ts"]})
                return


def _has_buttons(message: Node) -> bool:
    return any(block.get("type") in ("actions", "context_actions") for block in nodes(message.get("blocks")))


def _content(markdown: str, blocks: list[Block]) -> dict[str, Any]:
    body = [{"type": "markdown", "text": markdown}] if markdown.strip() else []
    return {"text": _notification(markdown), "blocks": body + blocks}


def _notification(markdown: str) -> str:
    if not markdown.strip():
        return "Was this helpful?"
    text, length = without_urls(markdown), 3000
    # Defused after clipping, which can turn "@herewith" into "@here".
    while len((line := escape(defuse_line(clip(text, length)))).encode()) > _NOTIFICATION_BYTES:
        length //= 2
    return line


def _gist(text: str) -> str:
    """The first letters and digits, which Slack's reformatting leaves alone."""
    return re.sub(r"&\w+;|[\W_]", "", text)[:40]
