"""Sends people what memory holds of theirs, as a JSON file by DM."""

import asyncio
import json

from bot.export import export
from bot.ports import SlackFailure
from handlers.slack.client import call
from handlers.visit import Refusal, Visit
from handlers.wording import counted

FILE_NAME = "wipeboard-export.json"
COMMENT = (
    "Here is what I hold of yours: your questions, my answers to them, and your notes. "
    "This file is a copy, so forgetting does not reach it. Delete it when you are done."
)


async def send_export(visit: Visit) -> str:
    """Returns what to tell the person."""
    client = visit.desk.client
    dm = (await call(client.conversations_open(users=visit.user)))["channel"]["id"]
    theirs = {dm, *await visit.desk.directory.channels_of(visit.user)}
    data = await visit.desk.store.read(export, user=visit.user)
    left_out = 0
    for part in ("messages", "notes"):  # nobody reads a channel's memory without being in it
        readable = [item for item in data[part] if item["channel"] in theirs]
        left_out += len(data[part]) - len(readable)
        data[part] = readable
    data["left_out"] = left_out
    text = await asyncio.to_thread(json.dumps, data, indent=2, ensure_ascii=False)
    content = text.encode(errors="backslashreplace")  # which writes a lone surrogate as JSON would
    try:
        await call(
            client.files_upload_v2(channel=dm, filename=FILE_NAME, content=content, initial_comment=COMMENT)
        )
    except SlackFailure as failure:
        raise Refusal(
            f"Slack did not take the file (`{failure.code}`). Try again, or ask whoever runs Wipeboard "
            "for an export."
        ) from None
    messages, notes = counted(len(data["messages"]), "message"), counted(len(data["notes"]), "note")
    sent = f"I sent you a DM with {messages} and {notes}."
    if not left_out:
        return sent
    return (
        f"{sent} I left out {left_out:,} more, from conversations that you are no longer in. "
        "Whoever runs Wipeboard can export those for you."
    )
