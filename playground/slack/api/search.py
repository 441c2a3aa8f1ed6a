"""Slack's search for apps, in its keyword mode. A bot token reaches public channels alone."""

import re
import time

from playground.slack.api.methods import flag, method
from playground.slack.messaging import order
from playground.slack.people import People
from playground.slack.records import Message, Refusal
from playground.slack.text import Json

MAX_PAGE = 20

_IN_CHANNEL = re.compile(r"\bin:<#(\w+)(?:\|[^>]*)?>")


@method("assistant.search.context", "search:read.public", "query")
def search_context(slack: People, args: Json) -> Json:
    asked_in, issued_at = slack.action_tokens.get(args.get("action_token", ""), ("", 0.0))
    if not asked_in or time.monotonic() - issued_at > slack.action_token_seconds:
        raise Refusal("invalid_action_token")
    size, cursor = int(args.get("limit") or MAX_PAGE), str(args.get("cursor") or "from:0")
    if size > MAX_PAGE:
        raise Refusal("invalid_arguments")
    if not re.fullmatch(r"from:\d+", cursor):
        raise Refusal("invalid_cursor")

    channels = {id for id, place in slack.channels.items() if place.kind == "channel"}
    if any(map(slack.is_external, slack.channels[asked_in].members)):
        channels &= {asked_in}
    channels &= set(_IN_CHANNEL.findall(args["query"])) or channels
    choices = [_words(choice) for choice in _IN_CHANNEL.sub("", args["query"]).split(" OR ")]
    found = [
        message
        for message in (slack.live_messages() if slack.search_index is None else slack.search_index)
        if message.channel in channels and message.subtype != "tombstone"
        if order(message) >= float(slack.hide_before or 0)
        if flag(args, "include_bots") or not message.bot_id
        if any(words and words <= _words(message.text) for words in choices)
    ]
    start = int(cursor.removeprefix("from:"))
    page = sorted(found, key=order, reverse=True)[start : start + size]
    return {
        "results": {"messages": [_result(slack, message) for message in page]},
        "response_metadata": {"next_cursor": f"from:{start + size}" if len(found) > start + size else ""},
    }


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))


def _result(slack: People, message: Message) -> Json:
    """It says neither whether the message was edited nor, except in the link, which thread it is in."""
    return {
        "author_name": slack.users.get(message.user, {}).get("real_name", message.username),
        "author_user_id": message.user,
        "team_id": slack.team_id,
        "channel_id": message.channel,
        "channel_name": slack.channels[message.channel].name,
        "message_ts": message.ts,
        "content": message.text,
        "is_author_bot": bool(message.bot_id),
        "permalink": slack.permalink(message),
    }
