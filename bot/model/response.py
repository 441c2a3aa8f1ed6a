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

# Some local models repeat themselves without end. Past this, the answer counts as truncated.
MAX_CHARACTERS = 400_000


@dataclass
class _Call:
    index: int | None
    given_id: str | None
    name: str = ""
    pieces: list[str] = field(default_factory=list)
    # Servers omit and reuse ids, and a history with a repeated one is refused.
    id: str = field(default_factory=lambda: f"call_{uuid.uuid4().hex[:24]}")

    @property
    def valid_name(self) -> str:
        """A made-up name goes back to the provider with the history, so it has to fit OpenAI's rule."""
        return re.sub(r"[^a-zA-Z0-9_-]", "_", self.name)[:64] or "unnamed"

    def arguments(self) -> dict[str, Any] | None:
        try:
            parsed = json.loads("".join(self.pieces).strip() or "{}", strict=False)
        except (ValueError, RecursionError):
            return None
        return parsed if isinstance(parsed, dict) and self.name else None


class Response:
    """LangChain's own merging is slow, and completes cut-off tool arguments so that they would run."""

    def __init__(self, on_text: Callable[[str], None] | None) -> None:
        self._on_text = on_text
        self._filter = ThinkFilter()
        self._text: list[str] = []
        self._calls: list[_Call] = []
        self._characters = 0
        self._finish: str | None = None
        self._usage: UsageMetadata | None = None

    @property
    def overlong(self) -> bool:
        return self._characters > MAX_CHARACTERS

    @property
    def has_output(self) -> bool:
        return self._characters > 0

    @property
    def only_calls(self) -> bool:
        return bool(self._calls) and not self._text

    def add(self, chunk: AIMessageChunk) -> None:
        self._usage = chunk.usage_metadata or self._usage
        if text := chunk.content if isinstance(chunk.content, str) else chunk.text:
            self._characters += len(text)
            self._show(self._filter.feed(text))
        for part in chunk.tool_call_chunks:
            self._add_call(part)
        self._finish = chunk.response_metadata.get("normalized_finish_reason") or self._finish

    def message(self, prompt: Sequence[BaseMessage], *, allow_calls: bool) -> AIMessage:
        if self._finish is None and not self.overlong:
            raise ModelFailure("cut_off")
        if self._finish in ("content_filter", "error"):
            raise ModelFailure("server" if self._finish == "error" else "filtered")
        self._show(self._filter.finish())
        truncated = self.overlong or self._finish in ("length", "max_tokens")
        read, written = self.tokens(prompt)
        usage = UsageMetadata(input_tokens=read, output_tokens=written, total_tokens=read + written)
        message = AIMessage("".join(self._text), usage_metadata=usage)
        if self._calls and allow_calls:
            self._attach_calls(message, truncated)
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
        call.name = call.name or part["name"] or ""
        call.pieces.append(part["args"] or "")
        self._characters += len(call.pieces[-1])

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
