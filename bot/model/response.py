"""Collects a model's streamed chunks into the message that is stored."""

import json
import math
import re
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage, ToolCallChunk
from langchain_core.messages.ai import UsageMetadata
from langchain_core.messages.tool import invalid_tool_call, tool_call
from langchain_core.messages.utils import count_tokens_approximately

from bot.model import provider_data
from bot.model.errors import ContextOverflow, ModelFailure
from bot.model.provider_data import length_of
from bot.model.think_tags import ThinkFilter
from bot.model.tokens import ReportedTokens, Tokens

# Some local models repeat themselves without end. Past either limit, the answer counts as truncated.
MAX_CHARACTERS = 400_000  # text, reasoning and tool calls together
MAX_CALLS = 128

# Of servers that speak Chat Completions. LangChain calls them all "other", as it does harmless ones.
_OTHER_FINISH_REASONS = {
    **dict.fromkeys(("max_tokens", "model_length"), "length"),
    **dict.fromkeys(("error", "abort", "insufficient_system_resource"), "error"),
}


class Screen(Protocol):
    """Where people see a response as it arrives."""

    def write(self, text: str) -> None: ...

    def retract(self) -> None:
        """All that this response has written turned out to be reasoning."""


@dataclass
class _Call:
    index: int | None
    given_id: str | None
    name: str = ""
    pieces: list[str] = field(default_factory=list)
    # Servers omit or reuse their ids, and cards and approvals need one that is unique.
    id: str = field(default_factory=lambda: f"call_{uuid.uuid4().hex[:24]}")

    @property
    def valid_name(self) -> str:
        """Even a name that the model invented is sent back in the history, so it must fit OpenAI's rule."""
        return re.sub(r"[^a-zA-Z0-9_-]", "_", self.name)[:64] or "unnamed"

    @property
    def is_whole(self) -> bool:
        return bool(self.pieces) and self.pieces[-1].rstrip().endswith("}") and self.arguments() is not None

    def arguments(self) -> dict[str, Any] | None:
        try:
            parsed = json.loads("".join(self.pieces).strip() or "{}", strict=False)
            json.dumps(parsed, ensure_ascii=False).encode()  # half a surrogate pair could never be sent back
        except (ValueError, RecursionError):
            return None
        return parsed if isinstance(parsed, dict) and self.name else None


class Response:
    """LangChain's own merging is slow, and it repairs cut-off tool arguments, which would then run."""

    def __init__(self, screen: Screen | None, thoughts: ThinkFilter) -> None:
        self.is_billed = True  # until the request turns out to be refused
        self._screen = screen
        self._filter = thoughts
        self._chunks: list[AIMessageChunk] = []
        self._text: list[str] = []
        self._calls: list[_Call] = []
        self._characters = 0
        self._empty_chunks = 0
        self._finish: str | None = None
        self._reported = ReportedTokens()

    @property
    def overlong(self) -> bool:
        return self._characters + self._empty_chunks > MAX_CHARACTERS or len(self._calls) > MAX_CALLS

    @property
    def has_output(self) -> bool:
        return self._characters > 0

    @property
    def has_shown_text(self) -> bool:
        return bool(self._screen and self._text)

    def add(self, chunk: AIMessage) -> bool:
        """Returns whether the chunk added anything that a person can see."""
        if not isinstance(chunk, AIMessageChunk):  # from a model that cannot stream
            chunk = AIMessageChunk(**chunk.model_dump(exclude={"type"}))
        self._chunks.append(chunk)
        if chunk.usage_metadata:
            self._reported.add(chunk.usage_metadata)
        self._finish = _finish_reason(chunk) or self._finish
        before = self._characters
        text = chunk.content if isinstance(chunk.content, str) else chunk.text
        if reasoning := 0 if text is chunk.content else length_of(chunk.content) - len(text):
            self._count(reasoning)
            self._filter.expect_no_opening_thought()
        shown = self._filter.feed(self._take(text))
        if self._filter.take_retraction() and self._text:
            self._text.clear()
            if self._screen:
                self._screen.retract()
        self._show(shown)
        for part in chunk.tool_call_chunks:
            self._add_call(part)
        if self._characters == before:
            self._empty_chunks += 1
        return bool(shown.strip())

    def message(self, prompt: Sequence[BaseMessage], author: str, *, allow_calls: bool) -> AIMessage:
        if self._finish is None and not self.overlong:
            raise ModelFailure("cut_off")
        if self._finish in ("content_filter", "error"):
            raise ModelFailure("server" if self._finish == "error" else "filtered")
        truncated = self.overlong or self._finish in ("length", "context_exceeded")
        if not self.overlong:  # what the filter still holds may be a thought that the cap cut off
            self._show(self._filter.finish(truncated=truncated))
        read, written, *_ = self.tokens(prompt)
        usage = UsageMetadata(input_tokens=read, output_tokens=written, total_tokens=read + written)
        message = AIMessage("".join(self._text), usage_metadata=usage)
        if self._calls and allow_calls:
            return self._with_calls(message, author, truncated)
        if truncated and not self._text:
            raise ContextOverflow if self._finish == "context_exceeded" else ModelFailure("overlong")
        if not self._text:
            raise ModelFailure("filtered" if self._finish == "refusal" else "empty")
        if truncated:
            message.response_metadata = {"truncated": True}
        return message

    def tokens(self, prompt: Sequence[BaseMessage]) -> Tokens:
        """So far. Input and output are estimates unless the provider has sent a figure."""
        return self._reported.completed(
            lambda: count_tokens_approximately(prompt), math.ceil(self._characters / 4)
        )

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
            if self._screen:
                self._screen.write(text)

    def _add_call(self, part: ToolCallChunk) -> None:
        call = next((call for call in reversed(self._calls) if call.index == part["index"]), None)
        # Some servers give all parallel calls one index or none, and may leave out the ids as well.
        if call is None or (part["name"] and call.name and (part["id"] != call.given_id or call.is_whole)):
            call = _Call(part["index"], part["id"])
            self._calls.append(call)
        call.name = call.name or self._take(part["name"] or "")
        call.pieces.append(self._take(part["args"] or ""))

    def _with_calls(self, message: AIMessage, author: str, truncated: bool) -> AIMessage:
        """A call that we had to change loses its signature, which would no longer fit."""
        ids = {call.id: call.given_id for call in self._calls if call.given_id}
        provider_data.attach(message, author, ids, self._chunks)
        parsed = [(call, call.arguments()) for call in self._calls]
        runnable = [tool_call(name=c.valid_name, args=a, id=c.id) for c, a in parsed if a is not None]
        if len(runnable) == len(parsed) and not truncated:
            message.tool_calls = runnable
            is_renamed = any(call.valid_name != call.name for call in self._calls)
            return provider_data.without_reasoning(message) if is_renamed else message
        error = "The call was cut off." if truncated else "The arguments were not a JSON object."
        message.invalid_tool_calls = [
            invalid_tool_call(name=call.valid_name, args="{}", id=call.id, error=error)
            for call in self._calls
        ]
        return provider_data.without_reasoning(message)


def _finish_reason(chunk: AIMessageChunk) -> str | None:
    metadata = chunk.response_metadata
    if metadata.get("prompt_feedback", {}).get("block_reason"):  # Gemini then sends no finish reason
        return "content_filter"
    return _OTHER_FINISH_REASONS.get(
        metadata.get("finish_reason", ""), metadata.get("normalized_finish_reason")
    )
