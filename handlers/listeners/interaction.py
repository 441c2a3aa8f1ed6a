"""One press or command: who acts and where, what they may do, and how to answer them in private."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any, Self

import aiohttp
from slack_sdk.web.async_client import AsyncWebClient

from bot.channels.policy import is_dm
from bot.ports import SlackFailure
from handlers.listeners.services import Desk
from handlers.slack import blocks
from handlers.slack.blocks import Block
from handlers.slack.client import call

Json = dict[str, Any]

CHECK_SECONDS = 2  # of the three that Slack waits for an ack
NO_WORD_FROM_SLACK = "Slack did not answer a check that I have to make, so I did nothing. Please try again."
BROKEN = "That failed on my side. Please try again, and tell whoever runs Wipeboard if it keeps failing."

log = logging.getLogger(__name__)


class Refusal(Exception):
    """Nothing was done. The message, in Slack's markup, tells the person why."""


@dataclass(frozen=True)
class Visit:
    desk: Desk
    user: str
    channel: str  # empty in the Home tab
    command: str  # the slash command's name
    response_url: str = ""
    thread: str = ""
    page: int | None = None  # when turning to a page of a list

    @classmethod
    def of(cls, desk: Desk, body: Json) -> Self:
        if "command" in body:
            return cls(desk, body["user_id"], body["channel_id"], body["command"], body["response_url"])
        message = body.get("message") or {}
        return cls(
            desk,
            body["user"]["id"],
            (body.get("channel") or {}).get("id", ""),
            desk.settings.command,
            body.get("response_url", ""),
            message.get("thread_ts", "") if message.get("thread_ts") != message.get("ts") else "",
        )

    def typed(self, words: str) -> str:
        """A command as the person would type it."""
        return f"`{blocks.escape(self.command)} {words}`"

    async def is_admin(self) -> bool:
        # Commands and shortcuts also work in a DM between two people, whose members Slack hides from us.
        if is_dm(self.channel) and await self.desk.directory.is_member(self.channel, self.user):
            return True
        return await self.desk.roles.is_workspace_admin(self.user)

    async def require_admin(self, otherwise: str) -> None:
        if not await self.is_admin():
            raise Refusal(otherwise)

    async def require_member(self) -> None:
        """Before showing anything of the channel's memory."""
        if not await self.desk.roles.is_admitted(self.user):
            raise Refusal(
                "I am not enabled for guests or people from other organizations here. You can still use "
                f"{self.typed('export me')} and {self.typed('forget me')}."
            )
        if not await self.desk.directory.is_member(self.channel, self.user):
            raise Refusal(
                "I show a conversation's memory only to its members, and Slack did not confirm that we "
                f"are both in this one. If I am missing, invite <@{self.desk.directory.bot_user}>."
            )

    async def tell(self, markup: str, *more: Block, replace: bool = False) -> None:
        """`replace` takes the place of the message whose button was pressed."""
        message: Json = {"text": blocks.mrkdwn(markup)["text"], "blocks": [blocks.section(markup), *more]}
        if self.thread:
            message["thread_ts"] = self.thread
        if self.response_url and await self._respond(message | {"replace_original": replace}):
            return
        try:
            await tell_privately(self.desk.client, self.user, self.channel, message)
        except SlackFailure as failure:
            log.warning("could not answer a command or a button", extra={"code": failure.code})

    def later(self, work: Callable[[], Awaitable[None]]) -> None:
        """Does the work after the ack. Whatever stops it, the person is told."""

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

        self.desk.after_ack(run())

    async def _respond(self, message: Json) -> bool:
        """Unlike an ephemeral message, this works where the bot is not a member."""
        client = self.desk.client
        assert client.session
        private = message | {"unfurl_links": False, "unfurl_media": False}
        if not message["replace_original"]:  # a replacement is as visible as what it replaces
            private["response_type"] = "ephemeral"
        try:
            async with client.session.post(self.response_url, json=private, proxy=client.proxy) as response:
                return response.ok
        except (aiohttp.ClientError, OSError):
            return False


@asynccontextmanager
async def before_the_ack() -> AsyncIterator[None]:
    """For checks that ask Slack while it waits for the ack. They refuse rather than run late."""
    try:
        async with asyncio.timeout(CHECK_SECONDS):
            yield
    except (TimeoutError, SlackFailure):
        raise Refusal(NO_WORD_FROM_SLACK) from None


async def tell_privately(client: AsyncWebClient, user: str, channel: str, message: Json) -> None:
    """In the channel where both are in it, else by DM."""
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
