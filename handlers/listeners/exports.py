"""Sends people their own data as a JSON file by DM, and deletes the file when they ask."""

import asyncio
import json
from dataclasses import dataclass

from slack_bolt.async_app import AsyncApp
from slack_sdk.web.async_client import AsyncWebClient

from bot.evidence.exports import EXPORT_ME, note_export
from bot.memory.counts import counts_in
from bot.memory.reader import Reader
from bot.ports.failures import SlackFailure
from handlers.listeners.interaction import Interaction, Interactions, Json, Refusal
from handlers.listeners.wording import counted, in_words, withheld
from handlers.slack import blocks
from handlers.slack.client import call
from handlers.slack.reader import WebApiReader
from storage.store import Store

FILE_NAME = "wipeboard-export.json"
COMMENT = "Here is what I hold of yours: your questions, my answers, notes, schedules and your “about me”."
IS_A_COPY = "That file is a copy in Slack, so forgetting does not reach it. Download it, then delete it here."


@dataclass(frozen=True)
class Exports:
    client: AsyncWebClient
    slack: WebApiReader
    reader: Reader
    store: Store

    def register(self, app: AsyncApp, interactions: Interactions) -> None:
        interactions.on_press(app, "delete_export", self._delete)

    async def export_me(self, interaction: Interaction, _: str) -> None:
        await interaction.tell(await self.send(interaction))

    async def send(self, interaction: Interaction) -> str:
        """Sends the file, and returns what to tell the person."""
        client = self.client
        dm = (await call(client.conversations_open(users=interaction.user)))["channel"]["id"]
        their_channels = {dm, *await self.slack.channels_of(interaction.user)}
        data = await self.reader.export_own(interaction.user, their_channels)
        text = await asyncio.to_thread(json.dumps, data, indent=2, ensure_ascii=False)
        content = text.encode(errors="backslashreplace")  # a lone surrogate becomes a JSON escape
        await self.store.write(note_export, interaction.user, EXPORT_ME, data)
        try:
            uploaded = await call(
                client.files_upload_v2(
                    channel=dm, filename=FILE_NAME, content=content, initial_comment=COMMENT
                )
            )
        except SlackFailure as failure:
            raise Refusal(
                f"Slack did not take the file (`{failure.code}`). Try again, or ask whoever runs Wipeboard "
                "for an export."
            ) from None
        # The file is the bot's, so the person cannot delete it in Slack.
        button = blocks.button("Delete the file", "delete_export", uploaded["file"]["id"], style="danger")
        try:
            await call(
                client.chat_postMessage(
                    channel=dm, text=IS_A_COPY, blocks=[blocks.section(IS_A_COPY, button)]
                )
            )
        except SlackFailure:
            return (
                f"{_summary(data)} Forgetting does not reach that file, but a workspace admin can delete it."
            )
        return _summary(data)

    async def _delete(self, interaction: Interaction, file: str) -> None:
        try:
            await call(self.client.files_delete(file=file))
        except SlackFailure as failure:
            if failure.code not in ("file_deleted", "file_not_found"):
                raise Refusal(
                    f"Slack did not delete the file (`{failure.code}`). Please try again."
                ) from None
        await interaction.tell("I deleted the export file.", replace=True)


def _summary(data: Json) -> str:
    counts = counts_in(data)
    summary = f"I sent you a DM with a file that holds {in_words(counts) or 'no messages or notes'}."
    if data["left_out"]:
        summary += (
            f" I left out {data['left_out']:,} more, from conversations that you are no longer in. "
            "Whoever runs Wipeboard can export those for you."
        )
    if data["of_others"]:
        emptied = counted(data["of_others"], "part")
        summary += f" I left out {emptied} that may hold other people's messages or files."
    return f"{summary} {withheld(data['withheld'], 'item')}".strip()
