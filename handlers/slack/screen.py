"""What a DM's event says that its author has on screen."""

import re

from bot.channels.policy import is_dm
from handlers.slack.markup import Node, field_of, nodes
from storage.tables.screens import Screen


def screen_of(event: Node) -> Screen | None:
    """Slack lists the most relevant thing first. Canvases and lists are passed over."""
    context = event.get("app_context") if is_dm(field_of(event, "channel")) else None
    for entity in nodes(context.get("entities") if isinstance(context, dict) else None):
        if entity.get("type") == "slack#/types/channel_id":
            channel, ts = field_of(entity, "value"), ""
        elif entity.get("type") == "slack#/types/message_context":
            channel, ts = (field_of(entity.get("value"), key) for key in ("channel_id", "message_ts"))
        else:
            continue
        if re.fullmatch("[CGD][A-Z0-9]+", channel) and channel != event.get("channel"):
            return Screen(channel, ts if re.fullmatch(r"\d+\.\d+", ts) else "")
    return None
