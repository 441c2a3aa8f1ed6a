"""Sends people what memory holds of theirs, as a JSON file by DM, and takes the file back when asked."""

import asyncio
import json
from collections import Counter
from functools import partial

from slack_bolt.async_app import AsyncAck, AsyncApp

from bot.memory.export import export
from bot.ports import SlackFailure
from handlers.listeners.interaction import Json, Refusal, Visit
from handlers.listeners.services import Desk
from handlers.listeners.wording import in_words
from handlers.slack import blocks
from handlers.slack.client import call

FILE_NAME = "wipeboard-export.json"
COMMENT = "Here is what I hold of yours: your questions, my answers to them, and your notes."
IS_A_COPY = "That file is a copy in Slack, so forgetting does not reach it. Download it, then delete it here."


def register(app: AsyncApp, desk: Desk) -> None:
    async def pressed(ack: AsyncAck, body: Json, action: Json) -> None:
        visit = Visit.of(desk, body)
        visit.later(partial(_delete, visit, action["value"]))
        await ack()

    app.action("delete_export")(pressed)


async def send_export(visit: Visit) -> str:
    """Returns what to tell the person."""
    client = visit.desk.client
    dm = (await call(client.conversations_open(users=visit.user)))["channel"]["id"]
    data = await _readable_part(visit, dm)
    text = await asyncio.to_thread(json.dumps, data, indent=2, ensure_ascii=False)
    content = text.encode(errors="backslashreplace")  # which writes a lone surrogate as JSON would
    try:
        uploaded = await call(
            client.files_upload_v2(channel=dm, filename=FILE_NAME, content=content, initial_comment=COMMENT)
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
            client.chat_postMessage(channel=dm, text=IS_A_COPY, blocks=[blocks.section(IS_A_COPY, button)])
        )
    except SlackFailure:
        return f"{_summary(data)} Forgetting does not reach that file, but a workspace admin can delete it."
    return _summary(data)


async def _readable_part(visit: Visit, dm: str) -> Json:
    """Nobody reads a channel's memory without being in it."""
    theirs = {dm, *await visit.desk.directory.channels_of(visit.user)}
    data = await visit.desk.store.read(export, user=visit.user)
    parts = {
        part: [item for item in data[part] if item["channel"] in theirs] for part in ("messages", "notes")
    }
    return data | parts | {"left_out": sum(len(data[part]) - len(items) for part, items in parts.items())}


def _summary(data: Json) -> str:
    counts = Counter(f"{message['kind']}s" for message in data["messages"]) + Counter(
        notes=len(data["notes"])
    )
    sent = f"I sent you a DM with a file that holds {in_words(counts) or 'no messages or notes'}."
    if not data["left_out"]:
        return sent
    return (
        f"{sent} I left out {data['left_out']:,} more, from conversations that you are no longer in. "
        "Whoever runs Wipeboard can export those for you."
    )


async def _delete(visit: Visit, file: str) -> None:
    try:
        await call(visit.desk.client.files_delete(file=file))
    except SlackFailure as failure:
        if failure.code not in ("file_deleted", "file_not_found"):
            raise Refusal(f"Slack did not delete the file (`{failure.code}`). Please try again.") from None
    await visit.tell("I deleted the export file.", replace=True)
