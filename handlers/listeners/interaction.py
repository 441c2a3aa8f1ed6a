"""One press or command: who acts, where, and how to answer them in private."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import aiohttp
from slack_bolt.async_app import AsyncAck, AsyncApp
from slack_sdk.web.async_client import AsyncWebClient

from bot.ports.failures import SlackFailure
from handlers.listeners.after_ack import Background
from handlers.slack import blocks
from handlers.slack.blocks import Block
from handlers.slack.client import call

Json = dict[str, Any]

CHECK_SECONDS = 2  # Slack waits three seconds for an ack
NO_WORD_FROM_SLACK = "Slack did not answer a check that I have to make, so I did nothing. Please try again."
BROKEN = "That failed on my side. Please try again, and tell whoever runs Wipeboard if it keeps failing."

log = logging.getLogger(__name__)


class Refusal(Exception):
    """Nothing was done. The message, in Slack's markup, tells the person why."""


@dataclass(frozen=True)
class Interaction:
    _client: AsyncWebClient
    _background: Background
    user: str
    channel: str  # empty in the Home tab
    command: str  # the slash command's name
    response_url: str = ""
    thread: str = ""
    at: float | None = None  # when the person acted, by Slack's clock, if that is known
    page: int | None = None  # the page of a list that an Older or Newer button asks for

    def typed(self, words: str) -> str:
        """A command as the person would type it."""
        return f"`{blocks.escape(self.command)} {words}`"

    async def tell(self, markup: str, *more: Block, replace: bool = False) -> None:
        """Answers in private. With `replace`, the answer replaces the message whose button was pressed."""
        message: Json = {"text": blocks.mrkdwn(markup)["text"], "blocks": [blocks.section(markup), *more]}
        if self.thread:
            message["thread_ts"] = self.thread
            if not replace and await self._post_in_thread(message):
                return
        if self.response_url and await self._respond(message | {"replace_original": replace}):
            return
        try:
            await tell_privately(self._client, self.user, self.channel, message)
        except SlackFailure as failure:
            log.warning("could not answer a command or a button", extra={"code": failure.code})

    def tell_later(self, markup: str, *, replace: bool = False) -> None:
        """Like `tell`, but does not hold up the ack."""
        self._background.start(self.tell(markup, replace=replace))

    def later(self, work: Callable[[], Awaitable[None]]) -> None:
        """Does the work after the ack. If it is refused or fails, the person is told."""

        async def run() -> None:
            try:
                await work()
            except Refusal as refusal:
                await self.tell(str(refusal))
            except SlackFailure:
                await self.tell(NO_WORD_FROM_SLACK)
            except Exception:
                await self.tell(BROKEN)
                raise

        self._background.start(run())

    async def _post_in_thread(self, message: Json) -> bool:
        """The response URL would show a private message in the channel, away from what was pressed."""
        try:
            await call(self._client.chat_postEphemeral(channel=self.channel, user=self.user, **message))
        except SlackFailure:
            return False
        return True

    async def _respond(self, message: Json) -> bool:
        """Answers through the response URL, which works even where the bot is not a member."""
        client = self._client
        assert client.session
        private = message | {"unfurl_links": False, "unfurl_media": False}
        if not message["replace_original"]:  # a replacement keeps the visibility of the original
            private["response_type"] = "ephemeral"
        try:
            async with client.session.post(
                self.response_url, json=private, proxy=client.proxy, ssl=client.ssl or True
            ) as response:
                return response.ok
        except (aiohttp.ClientError, OSError):
            return False


@dataclass(frozen=True)
class Interactions:
    """Makes an Interaction from what Slack sends."""

    client: AsyncWebClient
    command: str  # the slash command's configured name
    background: Background

    def of(self, body: Json) -> Interaction:
        """For a command, a button, a shortcut or a dialog."""
        make = partial(Interaction, self.client, self.background)
        if "command" in body:
            return make(body["user_id"], body["channel_id"], body["command"], body["response_url"])
        message = body.get("message") or {}
        action_ts = (body.get("actions") or [body])[0].get("action_ts")  # a shortcut has it at the top
        return make(
            body["user"]["id"],
            (body.get("channel") or {}).get("id", ""),
            self.command,
            body.get("response_url", ""),
            message.get("thread_ts", "") if message.get("thread_ts") != message.get("ts") else "",
            float(action_ts) if action_ts else None,
        )

    def on_press(
        self, app: AsyncApp, action_id: str, work: Callable[[Interaction, str], Awaitable[None]]
    ) -> None:
        """For a button whose work can all follow the ack. `work` is given the button's value."""

        async def pressed(ack: AsyncAck, body: Json, action: Json) -> None:
            interaction = self.of(body)
            interaction.later(partial(work, interaction, action["value"]))
            await ack()

        app.action(action_id)(pressed)

    def in_home(self, user: str) -> Interaction:
        return Interaction(self.client, self.background, user, "", self.command)


@asynccontextmanager
async def before_the_ack() -> AsyncIterator[None]:
    """Limits a check that calls Slack before the ack. If it is slow or fails, this raises Refusal."""
    try:
        async with asyncio.timeout(CHECK_SECONDS):
            yield
    except (TimeoutError, SlackFailure):
        raise Refusal(NO_WORD_FROM_SLACK) from None


async def tell_privately(client: AsyncWebClient, user: str, channel: str, message: Json) -> None:
    """Sends an ephemeral message, or a DM if the person or the bot is not in the channel."""
    if channel:
        try:
            await call(client.chat_postEphemeral(channel=channel, user=user, **message))
        except SlackFailure as failure:
            if not failure.lasting:
                raise
        else:
            return
    unthreaded = {key: value for key, value in message.items() if key != "thread_ts"}
    await call(client.chat_postMessage(channel=user, unfurl_links=False, unfurl_media=False, **unthreaded))
