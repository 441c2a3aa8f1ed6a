"""Asking for files and charts, and what of them Slack then holds."""

from playground.model import Call
from storage.tables import audit

NOTES = Call("send_file", {"name": "notes.md", "text": "# Notes"})
CHART = Call("chart", {"title": "Sales", "labels": ["North", "South"], "values": [3, 4]})
BOTH = Call(NOTES.name, NOTES.args, also=[CHART])


async def answered_with(world, call, text="send it", **where):
    world.model.queue(call, "Here it is.")
    return await world.ask(text, **where)


async def result_of(world, tool, thread=None, **arguments):
    """What the model is told."""
    await answered_with(world, Call(tool, arguments), thread=thread)
    return world.model.requests[-1].tool_results[-1]


def kind_of(message):
    is_chart = any(block["type"] in ("data_visualization", "table") for block in message.blocks)
    return "file" if message.files else "chart" if is_chart else "text"


def kinds(world, question):
    return sorted(map(kind_of, world.slack.replies(question)))


def newest(world, question, kind):
    return [message for message in world.slack.replies(question) if kind_of(message) == kind][-1]


def live_files(world):
    """The bot's, whether or not a message shows them."""
    return [file for file in world.slack.uploads if file.id in world.slack.files]


async def reasons(world, channel="CGENERAL"):
    """Of the erasures so far."""
    return [row.reason for row in await world.bot.store.read(audit.newest, channel, 100)]
