"""How questions and answers lie in a checkpoint. A message's id says what it is part of."""

import json
from collections.abc import Iterable
from typing import NamedTuple, TypeVar
from uuid import uuid4

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage

from bot.ports import Post
from storage.tables.bans import Source
from storage.tables.ledger import Kind

M = TypeVar("M", bound=BaseMessage)


class Unit(NamedTuple):
    """A question with its enclosures, or an answer with its tool traffic. Limits count these."""

    ts: str
    kind: Kind


def unit_of(message: BaseMessage) -> Unit:
    ts, part = str(message.id).split("/", 2)[:2]
    return Unit(ts, "answer" if part == "answer" else "question")


def by_unit(messages: Iterable[BaseMessage]) -> dict[Unit, list[BaseMessage]]:
    units: dict[Unit, list[BaseMessage]] = {}
    for message in messages:
        units.setdefault(unit_of(message), []).append(message)
    return units


def question(post: Post) -> HumanMessage:
    return HumanMessage(post.text, id=f"{post.ts}/question", name=post.author)


def enclosure(post: Post, source: Source, text: str, notice: str = "") -> HumanMessage:
    """A file's text or a forwarded copy. It stands apart so that it can be erased without its question."""
    return HumanMessage(
        text,
        id=f"{post.ts}/enclosure/{source.kind}/{source.id}",
        name=post.author,
        additional_kwargs={"notice": notice} if notice else {},
    )


def enclosed(message: BaseMessage) -> tuple[str, ...]:
    """The kind and id of an enclosure's source; empty for any other message."""
    _, part, *source = str(message.id).split("/")
    return tuple(source) if part == "enclosure" else ()


def notices(messages: Iterable[BaseMessage]) -> str:
    """What the asker is told about files that could not be read whole."""
    return "".join(
        f"{m.additional_kwargs['notice']}\n\n" for m in messages if "notice" in m.additional_kwargs
    )


def in_answer(message: M, ts: str) -> M:
    message.id = f"{ts}/answer/{uuid4().hex[:12]}"
    return message


def shown_text(unit: Iterable[BaseMessage]) -> str:
    """What people saw: the question itself, or the answer without its tool traffic."""
    return "\n\n".join(m.text for m in unit if m.text and m.type != "tool" and not enclosed(m))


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
