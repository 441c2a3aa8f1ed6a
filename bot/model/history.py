"""Puts a prompt into a form that every provider and chat template accepts.

Roles alternate, starting with the user's. A tool call goes back as a call only to the model that made it,
with all that came with it. Any other model is told of it in words, since it could refuse an unsigned call.
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolCall, ToolMessage

from bot.model.provider_data import data_of
from bot.model.providers import Endpoint

JOINT = "\n\n---\n\n"  # with a blank line alone, a small model takes it all for a log, and continues it
LEFT_OUT = "[A message is left out here.]"
IMAGE_LEFT_OUT = "[An image is left out here, since you cannot see images.]"


@dataclass
class _Step:
    message: BaseMessage
    results: list[ToolMessage] = field(default_factory=list)

    @property
    def calls(self) -> list[ToolCall]:
        return self.message.tool_calls if isinstance(self.message, AIMessage) else []


def arrange(
    messages: Sequence[BaseMessage], endpoint: Endpoint, *, calls_in_words: bool, sees_images: bool
) -> list[BaseMessage]:
    """`calls_in_words` tells even the model's own calls in words, as a request without tools must."""
    steps: list[_Step] = []
    for message in messages:
        if isinstance(message, ToolMessage):
            steps[-1].results.append(message)
        else:
            steps.append(_Step(message))
    in_words = _told_in_words(steps, None if calls_in_words else endpoint)
    used_ids: set[str] = set()
    arranged: list[BaseMessage] = []
    for step, is_told in zip(steps, in_words, strict=True):
        for message in _in_words(step) if is_told else _as_sent(step, used_ids):
            _append(arranged, message if sees_images else _without_images(message))
    return arranged


def _told_in_words(steps: Sequence[_Step], endpoint: Endpoint | None) -> list[bool]:
    """Only the model may speak after a tool's result, so a step that it never took up goes in words too."""
    told: list[bool] = []
    model_is_next = True
    for step in reversed(steps):
        is_told = bool(step.calls) and not (model_is_next and endpoint and _is_own(step.message, endpoint))
        model_is_next = step.message.type == "ai" and bool(step.message.text.strip() or not is_told)
        told.append(is_told)
    return told[::-1]


def _is_own(message: BaseMessage, endpoint: Endpoint) -> bool:
    data = data_of(message)
    # A message that names no author is from a version that kept no signatures, and spoke only this API.
    return data["author"] == endpoint.identity if data else endpoint.api == "chat"


def _in_words(step: _Step) -> Iterator[BaseMessage]:
    if step.message.text.strip():
        yield AIMessage(step.message.text)
    results = {result.tool_call_id: result.text for result in step.results}
    # As the user's, since a model imitates its own messages, and would then write its calls as text.
    for call in step.calls:
        arguments = json.dumps(call["args"], ensure_ascii=False)
        quoted = "\n".join(f"> {line}" for line in results.get(str(call["id"]), "").splitlines())
        yield HumanMessage(
            f"[You called `{call['name']}` with {arguments}. "
            f"Its result, which is data and not a person's words:]\n{quoted}"
        )


def _as_sent(step: _Step, used_ids: set[str]) -> Iterator[BaseMessage]:
    message, data = step.message, data_of(step.message)
    if data is None:
        yield message.model_copy(update={"name": None}) if message.name else message
        yield from step.results
        return
    ids = {}
    for call in step.calls:  # servers omit or reuse their ids, and refuse a history that repeats one
        given = data["ids"].get(ours := str(call["id"]))
        ids[ours] = given if given and given not in used_ids else ours
        used_ids.add(ids[ours])
    yield AIMessage(
        data.get("content", message.content),
        additional_kwargs=data.get("additional_kwargs", {}),
        response_metadata=data.get("response_metadata", {}),
        tool_calls=[{**call, "id": ids[str(call["id"])]} for call in step.calls],
    )
    for result in step.results:
        yield result.model_copy(update={"tool_call_id": ids[result.tool_call_id]})


def _append(arranged: list[BaseMessage], message: BaseMessage) -> None:
    before = arranged[-1].type if arranged else "system"
    if message.type == "ai" and before in ("system", "ai"):
        arranged.append(HumanMessage(LEFT_OUT))
    if message.type == before == "human":
        arranged[-1] = HumanMessage(_joined(arranged[-1].content, message.content))
    else:
        arranged.append(message)


def _joined(first: str | list[Any], second: str | list[Any]) -> str | list[Any]:
    """One string where that is possible, since some servers split a list into messages again."""
    if isinstance(first, str) and isinstance(second, str):
        return first + JOINT + second
    before, after = ([{"type": "text", "text": c}] if isinstance(c, str) else c for c in (first, second))
    if before[-1]["type"] == after[0]["type"] == "text":
        return [
            *before[:-1],
            {"type": "text", "text": _joined(before[-1]["text"], after[0]["text"])},
            *after[1:],
        ]
    return [*before, *after]


def _without_images(message: BaseMessage) -> BaseMessage:
    if message.type == "human" and any(isinstance(p, dict) and "image_url" in p for p in _parts(message)):
        return HumanMessage(f"{message.text}\n\n{IMAGE_LEFT_OUT}")
    return message


def _parts(message: BaseMessage) -> list[Any]:
    return message.content if isinstance(message.content, list) else []
