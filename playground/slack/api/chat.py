"""Posting, updating and deleting, by the Web API or a response URL."""

import time
from dataclasses import dataclass

from playground.slack.api.methods import flag, method, visible_channel, writable_channel
from playground.slack.block_limits import MARKDOWN_LIMIT, check_blocks
from playground.slack.people import People
from playground.slack.records import Message, Private, Refusal, ResponseUrl
from playground.slack.text import Json, text_of

_SPLIT_ABOVE = 4040


@dataclass(frozen=True)
class Content:
    text: str
    blocks: list[Json]
    attachments: list[Json]
    markdown: bool = False

    def fill(self, slack: People, message: Message) -> None:
        message.raw_text, message.blocks, message.markdown = self.text, self.blocks, self.markdown
        message.attachments = self.attachments
        cards = [block for block in self.blocks if block["type"] == "task_card"]
        message.tasks = {card["task_id"]: card | {"id": card["task_id"]} for card in cards}
        rest = [block for block in self.blocks if block not in cards]
        message.show(text_of(rest, controls=False) if self.blocks else self.text)
        slack.notice_side_effects(message)


def _content(args: Json) -> Content:
    text, blocks, attachments = (
        args.get("text") or "",
        args.get("blocks") or [],
        args.get("attachments") or [],
    )
    if markdown := args.get("markdown_text"):
        if text or blocks:
            raise Refusal("markdown_text_conflict")
        if len(markdown) > MARKDOWN_LIMIT:
            raise Refusal("msg_too_long")
        check_blocks([{"type": "markdown", "text": markdown}])
        return Content(markdown, [], attachments, markdown=True)
    if not (text or blocks or attachments):
        raise Refusal("no_text")
    check_blocks(blocks)
    return Content(text[:40_000], blocks, attachments)


def bot_message(slack: People, channel: str, thread: str | None) -> Message:
    return Message(channel, slack.new_ts(), thread, slack.bot_user, bot_id=slack.bot_id)


def is_streaming(slack: People, message: Message) -> bool:
    if time.monotonic() - message.created_at > slack.stream_seconds:
        message.streaming = False
    return message.streaming


def own_message(slack: People, args: Json, otherwise: str) -> Message:
    message = writable_channel(slack, args["channel"]).messages.get(args["ts"])
    if message is None or message.subtype == "tombstone":
        raise Refusal("message_not_found")
    if message.user != slack.bot_user:
        raise Refusal(otherwise)
    return message


def receipt(slack: People, message: Message) -> Json:
    return {"channel": message.channel, "ts": message.ts, "message": slack.payload_of(message)}


def _post(slack: People, channel: str, args: Json) -> Message:
    content = _content(args)
    parts = [content]
    if len(content.text) > _SPLIT_ABOVE and not (content.blocks or content.markdown):
        parts = [Content(content.text[at : at + 4000], [], []) for at in range(0, len(content.text), 4000)]
    for part in parts:
        message = bot_message(slack, channel, args.get("thread_ts"))
        message.unfurls = flag(args, "unfurl_links", True) or flag(args, "unfurl_media", True)
        message.metadata = args.get("metadata")
        part.fill(slack, message)
        slack.dispatch(slack.add_message(message, broadcast=flag(args, "reply_broadcast")))
    return message


@method("chat.postMessage", "chat:write", "channel")
def post_message(slack: People, args: Json) -> Json:
    return receipt(slack, _post(slack, writable_channel(slack, args["channel"]).id, args))


def _replace(slack: People, message: Message, args: Json) -> None:
    if is_streaming(slack, message):
        raise Refusal("streaming_state_conflict")
    if len((args.get("text") or "").encode()) > 4000:  # bytes, not characters
        raise Refusal("msg_too_long")
    content, previous = _content(args), slack.payload_of(message)
    content.fill(slack, message)
    slack.mark_edited(message)
    slack.dispatch(slack.change_event(message, previous))


@method("chat.update", "chat:write", "channel", "ts")
def update(slack: People, args: Json) -> Json:
    message = own_message(slack, args, "cant_update_message")
    _replace(slack, message, args)
    return receipt(slack, message) | {"text": message.raw_text}


@method("chat.delete", "chat:write", "channel", "ts")
def delete(slack: People, args: Json) -> Json:
    slack.dispatch(slack.remove_message(own_message(slack, args, "cant_delete_message")))
    return {"channel": args["channel"], "ts": args["ts"]}


@method("chat.postEphemeral", "chat:write", "channel", "user")
def post_ephemeral(slack: People, args: Json) -> Json:
    place = writable_channel(slack, args["channel"])
    if args["user"] not in place.members:
        raise Refusal("user_not_in_channel")
    content, thread, ts = _content(args), args.get("thread_ts"), slack.new_ts()
    # Slack reports success, but shows nothing in a thread that has no replies yet.
    if not thread or place.replies.get(thread):
        private = Private(args["user"], place.id, ts, "ephemeral", content.text, content.blocks, thread)
        slack.add_private(private)
    return {"message_ts": ts}


@method("chat.getPermalink", None, "channel", "message_ts")
def get_permalink(slack: People, args: Json) -> Json:
    message = visible_channel(slack, args["channel"]).messages.get(args["message_ts"])
    if message is None:
        raise Refusal("message_not_found")
    return {"channel": message.channel, "permalink": slack.permalink(message)}


def respond(slack: People, target: ResponseUrl, body: Json, via: str) -> None:
    """Show a command's ack or a post to a response URL."""
    original, privates = target.original, slack.private_messages.get(target.user, [])
    if flag(body, "delete_original"):
        if isinstance(original, Message) and not original.deleted:
            slack.dispatch(slack.remove_message(original))
        elif isinstance(original, Private) and original in privates:
            privates.remove(original)
        return
    content = _content(body)
    replacing = flag(body, "replace_original", target.replaces_by_default)
    if replacing and isinstance(original, Message) and not original.deleted:
        _replace(slack, original, body)
    elif replacing and isinstance(original, Private) and original in privates:
        original.raw_text, original.blocks = content.text, content.blocks
    elif body.get("response_type") == "in_channel":
        if target.channel not in slack.channels:
            raise Refusal("channel_not_found")
        _post(slack, target.channel, body)
    else:
        # Slack heeds `thread_ts` only in a reply that everyone sees.
        private = Private(target.user, target.channel, slack.new_ts(), via, content.text, content.blocks)
        slack.add_private(private)
        target.original = original or private


def use_response_url(slack: People, id: str, body: Json) -> None:
    target = slack.response_urls.get(id)
    if target is None or time.monotonic() - target.created_at > 1800:
        raise Refusal("expired_url", status=404)
    if target.uses >= 5:
        raise Refusal("used_url", status=404)
    target.uses += 1
    respond(slack, target, body, "response_url")
