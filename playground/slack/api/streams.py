"""The agent features: streamed messages, session status and suggested prompts."""

import re

from playground.slack.api.chat import bot_message, is_streaming, own_message, receipt
from playground.slack.api.methods import method, writable_channel
from playground.slack.block_limits import MARKDOWN_LIMIT, TASK_STATUSES, are_sources, check_blocks
from playground.slack.people import People
from playground.slack.records import Message, Refusal
from playground.slack.text import Json

_NOT_STREAMING = "message_not_in_streaming_state"
_SESSION_STATUSES = ("processing", "active", "suspended", "closed")


def _need_features(slack: People) -> None:
    if not slack.agent_features:
        raise Refusal("feature_disabled")


def _need_agent(slack: People, otherwise: str) -> None:
    _need_features(slack)
    if "agent_view" not in slack.features:
        raise Refusal(otherwise)


def _is_valid(chunk: object) -> bool:
    match chunk:
        case {"type": "markdown_text", "text": str()} | {"type": "blocks", "blocks": list()}:
            return True
        case {"type": "plan_update", "title": str(title)}:
            return len(title) <= 256
        case {"type": "task_update", "id": str(), "title": str(title), "status": status, **rest}:
            texts = [title, *(str(rest.get(key) or "") for key in ("details", "output"))]
            is_short = all(len(text) <= 256 for text in texts)
            return status in TASK_STATUSES and is_short and are_sources(rest.get("sources", []))
    return False


def _updated(task: Json, chunk: Json) -> Json:
    """A title and a status replace the old ones. All else is added to what the card holds."""
    added = {key: task[key] + chunk[key] for key in {"details", "output", "sources"} & task.keys() & {*chunk}}
    return task | chunk | added


def _extend(slack: People, message: Message, args: Json, closing: list[Json]) -> None:
    """Add a call's content: all of it, or none if it is refused."""
    markdown, chunks = args.get("markdown_text") or "", args.get("chunks") or []
    if not isinstance(chunks, list) or not all(map(_is_valid, chunks)):
        raise Refusal("invalid_chunks")
    mode = "chunks" if chunks else "markdown_text" if markdown else message.stream_mode
    if (markdown and chunks) or message.stream_mode not in (None, mode):
        raise Refusal("streaming_mode_mismatch")
    text = message.raw_text + markdown + "".join(c["text"] for c in chunks if c["type"] == "markdown_text")
    if len(text) > MARKDOWN_LIMIT:
        raise Refusal("msg_too_long")
    if added := [block for c in chunks if c["type"] == "blocks" for block in c["blocks"]] + closing:
        check_blocks(message.blocks + added)
        message.blocks = message.blocks + added
    message.stream_mode, message.raw_text = mode, text
    message.show(text)
    for chunk in chunks:
        if chunk["type"] == "task_update":
            message.tasks[chunk["id"]] = _updated(message.tasks.get(chunk["id"], {}), chunk)
    slack.notice_side_effects(message)


@method("chat.startStream", "chat:write", "channel")
def start_stream(slack: People, args: Json) -> Json:
    _need_features(slack)
    place = writable_channel(slack, args["channel"])
    if not args.get("thread_ts"):
        raise Refusal("invalid_thread_ts")
    for key in ("recipient_user_id", "recipient_team_id") if place.kind != "im" else ():
        if not args.get(key):
            raise Refusal(f"missing_{key}")
    if not re.fullmatch(r"([UW][A-Z0-9]{2,})?", args.get("recipient_user_id") or ""):
        raise Refusal("invalid_arguments")
    message = bot_message(slack, place.id, args["thread_ts"])
    message.streaming = message.markdown = True
    _extend(slack, message, args, [])
    slack.dispatch(slack.add_message(message))
    if "agent_view" in slack.features:
        slack.statuses[place.id, message.root] = "processing"
    return {"channel": place.id, "ts": message.ts}


def _open_stream(slack: People, args: Json, if_stopped: str = _NOT_STREAMING) -> Message:
    message = own_message(slack, args, "message_not_owned_by_app")
    if not is_streaming(slack, message):
        raise Refusal(if_stopped if message.stopped_by_user else _NOT_STREAMING)
    return message


@method("chat.appendStream", "chat:write", "channel", "ts")
def append_stream(slack: People, args: Json) -> Json:
    # Slack lists this code for appends only. To `chat.stopStream`, Stop looks like an expired stream.
    message = _open_stream(slack, args, if_stopped="stopped_by_user")
    if not (args.get("markdown_text") or args.get("chunks")):
        raise Refusal("no_text")
    _extend(slack, message, args, [])
    return {"channel": message.channel, "ts": message.ts}


@method("chat.stopStream", "chat:write", "channel", "ts")
def stop_stream(slack: People, args: Json) -> Json:
    message = _open_stream(slack, args)
    status, previous = args.get("session_status") or "active", slack.payload_of(message)
    if status not in _SESSION_STATUSES:
        raise Refusal("invalid_arguments")
    _extend(slack, message, args, args.get("blocks") or [])
    message.streaming, message.metadata = False, args.get("metadata")
    slack.notice_side_effects(message)
    if "agent_view" in slack.features:
        slack.statuses[message.channel, message.root] = status
    slack.dispatch(slack.change_event(message, previous))
    return receipt(slack, message)


@method("agents.sessions.setStatus", "chat:write", "channel_id", "status")
def set_status(slack: People, args: Json) -> Json:
    _need_agent(slack, "not_authorized")
    place = writable_channel(slack, args["channel_id"])
    if not args.get("thread_ts"):
        raise Refusal("thread_ts_required")
    if args["status"] not in _SESSION_STATUSES:
        raise Refusal("invalid_status")
    if len(args.get("title") or "") > 200:
        raise Refusal("invalid_arguments")
    slack.statuses[place.id, args["thread_ts"]] = args["status"]
    return {}


@method("assistant.threads.setSuggestedPrompts", "assistant:write", "channel_id", "prompts")
def set_suggested_prompts(slack: People, args: Json) -> Json:
    _need_agent(slack, "not_agent_app")
    place, prompts = writable_channel(slack, args["channel_id"]), args["prompts"]
    if len(prompts) > 4 or not all(prompt.get("title") and prompt.get("message") for prompt in prompts):
        raise Refusal("invalid_arguments")
    slack.prompts[place.id] = prompts
    return {}
