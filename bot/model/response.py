"""Collects a model's streamed chunks into the message that is stored."""

import json
import math
import re
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage, ToolCallChunk
from langchain_core.messages.ai import UsageMetadata
from langchain_core.messages.tool import invalid_tool_call, tool_call
from langchain_core.messages.utils import count_tokens_approximately

from bot.model.errors import ModelFailure
from bot.model.think_tags import ThinkFilter

# Some local models repeat themselves without end. Past either limit, the answer counts as truncated.
MAX_CHARACTERS = 400_000  # text, reasoning and tool calls together
MAX_CALLS = 128

_TEXT_KEYS = ("text", "reasoning", "thinking", "summary", "refusal")


def _length(content: object) -> int:
    """The characters that the model wrote in a string or in content blocks, reasoning included."""
    if isinstance(content, dict):
        return sum(_length(content.get(key)) for key in _TEXT_KEYS)
    if isinstance(content, list):
        return sum(map(_length, content))
    return len(content) if isinstance(content, str) else 0


def cut_calls(calls: list[dict[str, Any]]) -> None:
    """Cuts one chunk's raw tool calls to just past the limits, before LangChain slowly parses them."""
    del calls[MAX_CALLS + 1 :]
    room = MAX_CHARACTERS + 1
    for call in calls:
        if isinstance(arguments := call["function"].get("arguments"), str):
            call["function"]["arguments"] = arguments[:room]
            room = max(0, room - len(arguments))


@dataclass
class _Call:
    index: int | None
    given_id: str | None
    name: str = ""
    pieces: list[str] = field(default_factory=list)
    # We make our own id: servers omit or reuse theirs, and refuse a history that repeats one.
    id: str = field(default_factory=lambda: f"call_{uuid.uuid4().hex[:24]}")

    @property
    def valid_name(self) -> str:
        """Even a name that the model invented is sent back in the history, so it must fit OpenAI's rule."""
        return re.sub(r"[^a-zA-Z0-9_-]", "_", self.name)[:64] or "unnamed"

    def arguments(self) -> dict[str, Any] | None:
        try:
            parsed = json.loads("".join(self.pieces).strip() or "{}", strict=False)
        except (ValueError, RecursionError):
            return None
        return parsed if isinstance(parsed, dict) and self.name else None


class Response:
    """LangChain's own merging is slow, and it repairs cut-off tool arguments, which would then run."""

    def __init__(self, on_text: Callable[[str], None] | None) -> None:
        self._on_text = on_text
        self._filter = ThinkFilter()
        self._text: list[str] = []
        self._calls: list[_Call] = []
        self._characters = 0
        self._empty_chunks = 0
        self._finish: str | None = None
        self._usage: UsageMetadata | None = None

    @property
    def overlong(self) -> bool:
        return self._characters + self._empty_chunks > MAX_CHARACTERS or len(self._calls) > MAX_CALLS

    @property
    def has_output(self) -> bool:
        return self._characters > 0

    @property
    def only_calls(self) -> bool:
        return bool(self._calls) and not self._text

    def add(self, chunk: AIMessageChunk) -> bool:
        """Returns whether the chunk added anything that a person can see."""
        self._usage = chunk.usage_metadata or self._usage
        self._finish = chunk.response_metadata.get("normalized_finish_reason") or self._finish
        before = self._characters
        text = chunk.content if isinstance(chunk.content, str) else chunk.text
        self._count(_length(chunk.additional_kwargs) + _length(chunk.content) - len(text))
        shown = self._filter.feed(self._take(text))
        self._show(shown)
        for part in chunk.tool_call_chunks:
            self._add_call(part)
        if self._characters == before:
            self._empty_chunks += 1
        return bool(shown.strip())

    def message(self, prompt: Sequence[BaseMessage], *, allow_calls: bool) -> AIMessage:
        if self._finish is None and not self.overlong:
            raise ModelFailure("cut_off")
        if self._finish in ("content_filter", "error"):
            raise ModelFailure("server" if self._finish == "error" else "filtered")
        if not self.overlong:  # what the filter still holds may be a thought that the cap cut off
            self._show(self._filter.finish())
        truncated = self.overlong or self._finish in ("length", "max_tokens")
        read, written = self.tokens(prompt)
        usage = UsageMetadata(input_tokens=read, output_tokens=written, total_tokens=read + written)
        message = AIMessage("".join(self._text), usage_metadata=usage)
        if self._calls and allow_calls:
            self._attach_calls(message, truncated)
        elif truncated and not self._text:
            raise ModelFailure("overlong")
        elif not self._text:
            raise ModelFailure("filtered" if self._finish == "refusal" else "empty")
        elif truncated:
            message.response_metadata = {"truncated": True}
        return message

    def tokens(self, prompt: Sequence[BaseMessage]) -> tuple[int, int]:
        """Input and output tokens so far: the provider's figures if it sent any, or else an estimate."""
        if self._usage and self._usage["total_tokens"]:
            return self._usage["input_tokens"], self._usage["output_tokens"]
        return count_tokens_approximately(prompt), math.ceil(self._characters / 4)

    def _count(self, characters: int) -> None:
        self._characters = min(self._characters + characters, MAX_CHARACTERS + 1)

    def _take(self, text: str) -> str:
        """Counts the text, and returns as much of it as fits under the cap."""
        room = max(0, MAX_CHARACTERS - self._characters)
        self._count(len(text))
        return text[:room]

    def _show(self, text: str) -> None:
        if text:
            self._text.append(text)
            if self._on_text:
                self._on_text(text)

    def _add_call(self, part: ToolCallChunk) -> None:
        call = next((call for call in reversed(self._calls) if call.index == part["index"]), None)
        # Some servers give all parallel calls one index, or none.
        if call is None or (part["name"] and call.name and part["id"] != call.given_id):
            call = _Call(part["index"], part["id"])
            self._calls.append(call)
        call.name = call.name or self._take(part["name"] or "")
        call.pieces.append(self._take(part["args"] or ""))

    def _attach_calls(self, message: AIMessage, truncated: bool) -> None:
        parsed = [(call, call.arguments()) for call in self._calls]
        runnable = [tool_call(name=c.valid_name, args=a, id=c.id) for c, a in parsed if a is not None]
        if len(runnable) == len(parsed) and not truncated:
            message.tool_calls = runnable
            return
        error = "The call was cut off." if truncated else "The arguments were not a JSON object."
        message.invalid_tool_calls = [
            invalid_tool_call(name=call.valid_name, args="{}", id=call.id, error=error)
            for call in self._calls
        ]
