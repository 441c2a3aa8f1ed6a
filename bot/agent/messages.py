"""How questions and answers lie in a checkpoint. A message's id says what it is part of."""

import json
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar
from uuid import uuid4

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolCall, ToolMessage
from langgraph.checkpoint.base import CheckpointTuple

from bot.agent import read_elsewhere
from bot.channels.policy import is_dm
from bot.ports.reading import Post
from storage.sources import Source
from storage.tables.ledger import Kind

M = TypeVar("M", bound=BaseMessage)

_ATTACHMENT = "/enclosure/"  # as stored checkpoints spell it


class Unit(NamedTuple):
    """A question with its attachments, or an answer with its tool traffic. Limits count these."""

    ts: str
    kind: Kind


def unit_of(message: BaseMessage) -> Unit:
    return _unit_named(message.id)


@lru_cache(maxsize=8192)  # a turn goes through its whole conversation several times
def _unit_named(message_id: str | None) -> Unit:
    ts, part = str(message_id).split("/", 2)[:2]
    return Unit(ts, "answer" if part == "answer" else "question")


def messages_in(checkpoint: CheckpointTuple | None) -> list[BaseMessage]:
    return list(checkpoint.checkpoint["channel_values"].get("messages", ())) if checkpoint else []


def by_unit(messages: Iterable[BaseMessage]) -> dict[Unit, list[BaseMessage]]:
    units: dict[Unit, list[BaseMessage]] = {}
    for message in messages:
        units.setdefault(_unit_named(message.id), []).append(message)
    return units


def question(post: Post) -> HumanMessage:
    where = {"thread": post.thread} if is_dm(post.channel) and post.thread != post.ts else {}
    return HumanMessage(post.text, id=f"{post.ts}/question", name=post.author, additional_kwargs=where)


def thread_of(message: BaseMessage) -> str:
    """The root of a DM question's thread. Any other message counts as a root."""
    return str(message.additional_kwargs.get("thread") or unit_of(message).ts)


def attachment(post: Post, source: Source, text: str, notice: str = "") -> HumanMessage:
    """A file's text or a forwarded copy. It stands apart so that it can be erased without its question."""
    return HumanMessage(
        text,
        id=f"{post.ts}{_ATTACHMENT}{source.kind}/{source.id}",
        name=post.author,
        additional_kwargs={"notice": notice} if notice else {},
    )


def attached(message: BaseMessage) -> tuple[str, ...]:
    """The kind and id of an attachment's source; empty for any other message."""
    _, is_attachment, source = str(message.id).partition(_ATTACHMENT)
    return tuple(source.split("/")) if is_attachment else ()


def file_notices(messages: Iterable[BaseMessage]) -> str:
    """What the asker is told about files that could not be read whole."""
    return "".join(
        f"{m.additional_kwargs['notice']}\n\n" for m in messages if "notice" in m.additional_kwargs
    )


def open_calls(answer: Sequence[BaseMessage]) -> list[ToolCall]:
    """The calls of the answer's last step that have no result."""
    calls: list[ToolCall] = []
    for message in answer:
        if isinstance(message, AIMessage):
            calls = message.tool_calls
        elif isinstance(message, ToolMessage):
            calls = [call for call in calls if call["id"] != message.tool_call_id]
    return calls


def in_answer(message: M, ts: str) -> M:
    message.id = f"{ts}/answer/{uuid4().hex[:12]}"
    return message


def shown_text(unit: Iterable[BaseMessage]) -> str:
    """What people saw: the question itself, or the answer without its tool traffic."""
    return "\n\n".join(m.text for m in unit if m.text and m.type != "tool" and not attached(m))


def all_text(unit: Iterable[BaseMessage]) -> str:
    parts = []
    for message in unit:
        parts.append(str(message.text))
        if isinstance(message, AIMessage):
            # Without JSON's escapes, which would join "\n" to the word after it.
            parts += [
                json.dumps(call["args"], ensure_ascii=False).replace("\\n", " ").replace("\\t", " ")
                for call in message.tool_calls
            ]
    return "\n".join(parts)


def tool_uses(answer: Sequence[BaseMessage]) -> list[dict[str, Any]]:
    uses: list[dict[str, Any]] = []
    unanswered: dict[str | None, dict[str, Any]] = {}  # some servers use the same ids in every step
    for message in answer:
        if isinstance(message, AIMessage):
            for call in message.tool_calls:
                uses.append({"tool": call["name"], "arguments": call["args"], "result": None})
                unanswered[call["id"]] = uses[-1]
        elif isinstance(message, ToolMessage) and message.tool_call_id in unanswered:
            use = unanswered.pop(message.tool_call_id)
            use["result"] = str(message.text)
            if channels := read_elsewhere.channels_in([message]):
                use["read_from"] = sorted(channels)
    return uses
