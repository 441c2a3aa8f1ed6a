"""The Slack calls that create and change a reply's current message."""

import re
import time
from functools import partial
from typing import Any

from bot.ports.failures import SlackFailure
from bot.ports.writing import Address, OnPosted
from handlers.slack.blocks import Block, clip, escape
from handlers.slack.call_budget import APPEND, START, STOP, UPDATE
from handlers.slack.client import call, call_with_time
from handlers.slack.markup import Node, nodes
from handlers.slack.rate_limits import Request, post_in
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
        self.post_method = post_in(to.channel)
        self._client = shared.client
        self._call = shared.limits.call
        self._to = to
        self._on_posted = on_posted
        self._status = status
        # The latest request for a new message, to recognize that message if the response is lost.
        self._requested_stream = self._requested_buttons = False
        self._requested_at = 0.0
        self._requested_notification = ""

    def detach(self) -> None:
        """Leave the message as it is, so that the next text goes into a new one."""
        self.ts, self.streaming = "", False

    def wait_out_rate_limits(self) -> None:
        """For the calls that tidy up after a reply, which carry no new text."""
        self._call = self._shared.limits.call_patiently

    async def start_stream(self, chunks: list[Block]) -> None:
        request = partial(
            self._client.chat_startStream,
            channel=self._to.channel,
            thread_ts=self._to.thread,
            recipient_user_id=self._to.asker,
            recipient_team_id=self._to.asker_team,
            chunks=chunks,
        )
        await self._create(START, request, buttons=False)

    async def append(self, chunks: list[Block]) -> None:
        append = partial(self._client.chat_appendStream, channel=self._to.channel, ts=self.ts, chunks=chunks)
        await self._call(APPEND, append)

    async def stop_stream(self, chunks: list[Block], blocks: list[Block]) -> None:
        await self._status.wait_for_show()
        stop = partial(self._client.chat_stopStream, channel=self._to.channel, ts=self.ts)
        response = await self._call(STOP, partial(stop, chunks=chunks or None, blocks=blocks or None))
        self.streaming = False
        self._status.stream_changed(is_open=False)
        # Only now can this be checked: the response to `chat.startStream` does not say where it landed.
        await self._shared.deleter.delete_if_misplaced(self._to.channel, response)

    async def post(self, cards: list[Block], text: str, buttons: list[Block]) -> None:
        content = _content(cards, text, buttons)
        request = partial(
            self._client.chat_postMessage,
            channel=self._to.channel,
            thread_ts=self._to.thread,
            unfurl_links=False,
            unfurl_media=False,
            **content,
        )
        await self._create(self.post_method, request, buttons=bool(buttons), notification=content["text"])

    async def update(self, cards: list[Block], text: str, buttons: list[Block]) -> None:
        await self._call(UPDATE, self._update(self.ts, cards, text, buttons))

    async def rewrite(self, ts: str, cards: list[Block], text: str) -> None:
        """Replace an earlier message of this reply."""
        await self._call(UPDATE, self._update(ts, cards, text, []))

    async def delete(self, ts: str) -> None:
        await self._shared.deleter.delete(self._to.channel, ts)

    async def take_back(self, ts: str) -> None:
        """Delete an earlier message of this reply, or empty it where the workspace forbids that."""
        if await self._shared.deleter.delete(self._to.channel, ts):
            return
        try:
            await self._shared.limits.call_patiently(UPDATE, self._update(ts, [], "…", []))
        except SlackFailure as failure:
            if not failure.lasting:  # else edits are forbidden too, and the answer is whole nonetheless
                raise

    def _update(self, ts: str, cards: list[Block], text: str, buttons: list[Block]) -> Request:
        content = _content(cards, unlink(text), buttons)
        return partial(self._client.chat_update, channel=self._to.channel, ts=ts, **content)

    async def _create(self, method: str, request: Request, *, buttons: bool, notification: str = "") -> None:
        self._requested_at, self._requested_notification = time.monotonic(), notification
        self._requested_stream, self._requested_buttons = method == START, buttons
        await self._adopt(await self._call(method, request))

    async def _adopt(self, response: dict[str, Any]) -> None:
        self.ts, self.streaming = response["ts"], self._requested_stream
        if self.streaming:
            self._status.stream_changed(is_open=True)
        self._shared.posted.append((self._to.channel, self.ts))
        await self._on_posted(self.ts)
        await self._shared.deleter.delete_if_misplaced(self._to.channel, response)

    async def adopt_if_posted(self, text: str) -> None:
        """After a post that got no clear answer, take over the message if it did arrive.

        When in doubt it takes nothing: a doubled message is better than overwriting another answer.
        """
        client, channel = self._shared.reading_client, self._to.channel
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
                and _gist(message.get("text", ""))
                in (_gist(text), _gist(self._requested_notification or text))
                and (self._requested_buttons or not _has_buttons(message))
            ):
                await self._adopt({"ts": message["ts"]})
                return


def _has_buttons(message: Node) -> bool:
    return any(block.get("type") in ("actions", "context_actions") for block in nodes(message.get("blocks")))


def _content(cards: list[Block], markdown: str, buttons: list[Block]) -> dict[str, Any]:
    if not markdown.strip():
        return {"text": "Was this helpful?" if buttons else "Working on it…", "blocks": cards + buttons}
    body = {"type": "markdown", "text": markdown}
    return {"text": _notification(markdown), "blocks": [*cards, body, *buttons]}


def _notification(markdown: str) -> str:
    text, length = without_urls(markdown), 3000
    # Defused after clipping, which can turn "@herewith" into "@here".
    while len((line := escape(defuse_line(clip(text, length)))).encode()) > _NOTIFICATION_BYTES:
        length //= 2
    return line


def _gist(text: str) -> str:
    """The first letters and digits, which Slack's reformatting leaves alone."""
    return re.sub(r"&\w+;|[\W_]", "", text)[:40]
