"""Finds replies that Slack put at the top level, as it does once their parent is deleted."""

from functools import partial

from bot.ports.failures import SlackFailure
from bot.ports.writing import Address
from handlers.slack.call_budget import STOP
from handlers.slack.client import call
from handlers.slack.markup import Node, field_of, nodes
from handlers.slack.paging import pages
from handlers.slack.reader import MAX_PAGES
from handlers.slack.streaming.shared import SharedReplyState

# None of these is in what we post at the top level on purpose, such as a run's heading or an export.
_REPLY_BLOCKS = ("markdown", "context_actions", "task_card")
_REPLY_BUTTONS = ("approve", "retry", "regenerate")
_STOPPED = "misplaced"  # the block that marks a stream once it is stopped, in case its deletion is cut short


async def withdraw_misplaced(shared: SharedReplyState, to: Address) -> None:
    client = shared.reading_client
    bot_id = (await call(client.auth_test()))["bot_id"]
    since = to.after or to.thread
    history = pages(client.conversations_history, MAX_PAGES, channel=to.channel, oldest=since)
    for message in [each async for page in history for each in nodes(page.get("messages"))]:
        is_ours = message.get("bot_id") == bot_id and message.get("thread_ts") in (None, message["ts"])
        if is_ours and (_is_reply(message) or await _was_streaming(shared, to.channel, message["ts"])):
            await shared.deleter.delete(to.channel, message["ts"])


def _is_reply(message: Node) -> bool:
    return any(
        block.get("type") in _REPLY_BLOCKS
        or field_of(block, "block_id").startswith(("chart-", _STOPPED))
        or any(element.get("action_id") in _REPLY_BUTTONS for element in nodes(block.get("elements")))
        for block in nodes(message.get("blocks"))
    )


async def _was_streaming(shared: SharedReplyState, channel: str, ts: str) -> bool:
    """A listing does not show that, but only an open stream can be stopped."""
    mark = [{"type": "divider", "block_id": _STOPPED}]
    try:
        await shared.limits.call_patiently(
            STOP, partial(shared.client.chat_stopStream, channel=channel, ts=ts, blocks=mark)
        )
    except SlackFailure as failure:
        if not failure.lasting:
            raise
        return False
    return True
