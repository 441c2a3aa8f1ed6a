"""Deleting the bot's own messages and the files that they carry. Every `chat.delete` is made here."""

from contextlib import suppress
from functools import partial
from typing import Any

from slack_sdk.web.async_client import AsyncWebClient

from bot.ports.failures import SlackFailure
from bot.ports.writing import BeforeDelete
from handlers.slack.call_budget import STOP
from handlers.slack.client import call, impatient
from handlers.slack.markup import nodes
from handlers.slack.rate_limits import DELETE, DELETE_FILE, RateLimits


class Deleter:
    def __init__(self, client: AsyncWebClient, limits: RateLimits, before_delete: BeforeDelete) -> None:
        self._client = client
        self._impatient = impatient(client)
        self._limits = limits
        self._before_delete = before_delete

    async def delete(self, channel: str, ts: str) -> bool:
        """Returns True if the message is gone with its file, and False if Slack refuses to delete either."""
        # Slack's event does not say who deleted a message, and may arrive before the response. Unless the
        # bot has been told first, it takes the deletion for a person's wish to forget.
        file_id = await self._before_delete(channel, ts)
        # Deleting either leaves the other: the file at its link, or a message that says that it was deleted.
        is_file_gone = not file_id or await self.delete_file(file_id)
        return await self._delete_message(channel, ts) and is_file_gone

    async def delete_file(self, file_id: str) -> bool:
        try:
            await self._limits.call_patiently(
                DELETE_FILE, partial(self._impatient.files_delete, file=file_id)
            )
        except SlackFailure as failure:
            if not failure.lasting:
                raise
            return failure.code in ("file_deleted", "file_not_found")
        return True

    async def _delete_message(self, channel: str, ts: str) -> bool:
        delete = partial(self._impatient.chat_delete, channel=channel, ts=ts)
        stop = partial(self._impatient.chat_stopStream, channel=channel, ts=ts)
        for last_try in (False, True):
            try:
                await self._limits.call_patiently(DELETE, delete)
                return True
            except SlackFailure as failure:
                if not failure.lasting:
                    raise
                if failure.code == "message_not_found":
                    return True
            if not last_try:
                with suppress(SlackFailure):  # Slack may have refused because the message is still streaming
                    await self._limits.call_patiently(STOP, stop)
        return False

    async def delete_if_misplaced(self, channel: str, response: dict[str, Any]) -> None:
        """Delete a reply that landed outside its thread, and raise `thread_not_found`.

        Slack puts a reply to a deleted parent at the top level, in front of the whole channel.
        """
        if not response.get("message") or response["message"].get("thread_ts"):
            return
        ts = response["ts"]
        with suppress(SlackFailure):
            # The response may merely have left out `thread_ts`, so look at the channel before deleting.
            page = await call(
                self._client.conversations_history(channel=channel, latest=ts, inclusive=True, limit=1)
            )
            if all(message.get("ts") != ts for message in nodes(page.get("messages"))):
                return
        with suppress(SlackFailure):
            await self.delete(channel, ts)
        raise SlackFailure("thread_not_found", lasting=True)
