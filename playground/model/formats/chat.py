"""OpenAI's Chat Completions, and the dialects that other providers speak of it."""

import json
import time
from collections.abc import Iterator
from typing import Literal

from playground.model.formats import chat_rules, gemini
from playground.model.formats.base import THOUGHT, Block, Format, Wire, event, fresh_id, halves
from playground.model.formats.openai_rules import invalid
from playground.model.request import Json, Request
from playground.model.responses import Call, Fail, Say

Dialect = Literal["openai", "gemini", "mistral", "deepseek"]


class Chat(Format):
    def __init__(self, dialect: Dialect) -> None:
        super().__init__()
        self.dialect = dialect
        self._reasoning: dict[str, set[str]] = {}  # what was sent, under each field's name
        self._reasoned_calls: set[str] = set()

    def faults(self, request: Request) -> Iterator[Fail]:
        own = {"gemini": ["extra_content"], "deepseek": ["reasoning_content"]}.get(self.dialect, [])
        yield from chat_rules.faults(request, [*own, *self._reasoning])
        messages = request.messages
        if self.dialect == "mistral":
            yield from chat_rules.mistral_faults(messages)
        if own or self._reasoning:
            asked = max((i for i, message in enumerate(messages) if message["role"] == "user"), default=-1)
            for index, message in enumerate(messages):
                yield from self._echo_faults(message, f"messages[{index}]", index > asked)

    def _echo_faults(self, message: Json, at: str, current: bool) -> Iterator[Fail]:
        for field in message.keys() & {"reasoning_content", *self._reasoning}:
            if message[field] and message[field] not in self._reasoning.get(field, ()):
                yield invalid(f"{at}.{field}", "not what this server sent")
        calls = message.get("tool_calls") or ()
        if self.dialect == "deepseek" and current and calls:
            reasoning = message.get("reasoning_content")  # may be empty, with another model's calls
            if reasoning is None or (not reasoning and calls[0]["id"] in self._reasoned_calls):
                yield Fail(
                    400, "The `reasoning_content` in the thinking mode must be passed back to the API."
                )
        for index, call in enumerate(calls if self.dialect == "gemini" else ()):
            signature = call.get("extra_content", {}).get("google", {}).get("thought_signature")
            for problem in gemini.signature_problems(self.signer, signature, current and index == 0):
                yield Fail(400, problem)

    def wire(self, request: Request, answer: Say | Call) -> Wire:
        wire = Completion(request, answer, self.dialect)
        if wire.reasoning:
            self._reasoning.setdefault(answer.reasoning_field, set()).add(wire.reasoning)
            self._reasoned_calls.update(call["id"] for call in wire.tool_calls)
        if wire.tool_calls and self.dialect == "gemini":
            signature = gemini.sign(self.signer)
            wire.tool_calls[0]["extra_content"] = {"google": {"thought_signature": signature}}
        return wire


class Completion(Wire):
    def __init__(self, request: Request, answer: Say | Call, dialect: Dialect) -> None:
        super().__init__(request, answer, THOUGHT if dialect == "deepseek" else "")
        prefix, length = ("", 9) if dialect == "mistral" else ("call_", 24)
        self.tool_calls: list[Json] = [
            {
                "id": fresh_id(prefix, length) if call.id is None else call.id,
                "type": "function",
                "function": {"name": call.name, "arguments": call.arguments},
            }
            for call in self.calls
        ]
        self._head = {
            "id": fresh_id("chatcmpl-"),
            "object": "chat.completion.chunk",
            "created": int(time.time()),
            "model": request.model,
        }
        self._prefix = f'data: {json.dumps(self._head)[:-1]}, "choices": [{{"index": 0, "delta": '

    def whole(self) -> Json:
        message: Json = {"role": "assistant", "content": "".join(self.pieces)}
        if self.reasoning:
            message[self.answer.reasoning_field] = self.reasoning
        if self.tool_calls:
            message |= {"content": message["content"] or None, "tool_calls": self.tool_calls}
        choice = {"index": 0, "message": message, "finish_reason": self.answer.finish_reason}
        usage = self._usage() if self.answer.usage else None
        return self._head | {"object": "chat.completion", "choices": [choice], "usage": usage}

    def opening(self) -> bytes:
        return self._chunk({"role": "assistant", "content": ""})

    def blocks(self) -> Iterator[Block]:
        yield self.thinking(lambda text: self._chunk({self.answer.reasoning_field: text}))
        # The benchmarks stream through here, and a string is much quicker to encode than an object.
        before, _, after = self._chunk({"content": 0}).decode().rpartition("0")
        yield Block([f"{before}{json.dumps(piece)}{after}".encode() for piece in self.pieces])
        for index, call in enumerate(self.tool_calls):
            parts = [call | {"function": call["function"] | {"arguments": ""}}]
            parts += [{"function": {"arguments": half}} for half in halves(call["function"]["arguments"])]
            yield Block([self._chunk({"tool_calls": [{"index": index} | part]}) for part in parts])

    def ending(self, finish_reason: str) -> bytes:
        ending = self._chunk({}, json.dumps(finish_reason))
        if self.answer.usage and (self.request.body.get("stream_options") or {}).get("include_usage"):
            ending += event(self._head | {"choices": [], "usage": self._usage()})
        return ending + b"data: [DONE]\n\n"

    def _chunk(self, delta: Json, finish_reason: str = "null") -> bytes:
        return f'{self._prefix}{json.dumps(delta)}, "finish_reason": {finish_reason}}}]}}\n\n'.encode()

    def _usage(self) -> Json:
        read, written = self.tokens_read, self.tokens_written
        return {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
