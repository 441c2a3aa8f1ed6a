"""A scripted answer in the Chat Completions format."""

import json
import time
import uuid

from playground.model.request import Json, Request
from playground.model.responses import Call, Say, words
from playground.model.rules import CHARS_PER_TOKEN

KEEP_ALIVE = b": keep-alive\n\n"


def event(payload: Json) -> bytes:
    return f"data: {json.dumps(payload)}\n\n".encode()


class Completion:
    def __init__(self, request: Request, answer: Say | Call) -> None:
        self._request = request
        self._answer = answer
        self._pieces = answer.pieces()
        self._thoughts = words(answer.reasoning)
        self._calls: list[Json] = [
            {
                "id": f"call_{uuid.uuid4().hex[:24]}" if call.id is None else call.id,
                "type": "function",
                "function": {"name": call.name, "arguments": call.arguments},
            }
            for call in ([answer, *answer.also] if isinstance(answer, Call) else [])
        ]
        self._head = {
            "id": f"chatcmpl-{uuid.uuid4().hex}",
            "object": "chat.completion.chunk",
            "created": int(time.time()),
            "model": request.body["model"],
        }
        self._prefix = f'data: {json.dumps(self._head)[:-1]}, "choices": [{{"index": 0, "delta": '

    def whole(self) -> Json:
        message: Json = {"role": "assistant", "content": "".join(self._pieces)}
        if self._thoughts:
            message[self._answer.reasoning_field] = self._answer.reasoning
        if self._calls:
            message |= {"content": message["content"] or None, "tool_calls": self._calls}
        choice = {"index": 0, "message": message, "finish_reason": self._answer.finish_reason}
        usage = self._usage() if self._answer.usage else None
        return self._head | {"object": "chat.completion", "choices": [choice], "usage": usage}

    def opening(self) -> bytes:
        return self._chunk({"role": "assistant", "content": ""})

    def chunks(self) -> list[bytes]:
        chunks = [self._chunk({self._answer.reasoning_field: thought}) for thought in self._thoughts]
        chunks += [self._chunk({"content": piece}) for piece in self._pieces]
        for index, call in enumerate(self._calls):
            arguments = call["function"]["arguments"]
            middle = len(arguments) // 2
            parts = [
                call | {"function": call["function"] | {"arguments": ""}},
                {"function": {"arguments": arguments[:middle]}},
                {"function": {"arguments": arguments[middle:]}},
            ]
            chunks += [self._chunk({"tool_calls": [{"index": index} | part]}) for part in parts]
        return chunks

    def closing(self) -> bytes:
        if self._answer.finish_reason is None:
            return b""
        closing = self._chunk({}, json.dumps(self._answer.finish_reason))
        if self._answer.usage and (self._request.body.get("stream_options") or {}).get("include_usage"):
            closing += event(self._head | {"choices": [], "usage": self._usage()})
        return closing + b"data: [DONE]\n\n"

    def _chunk(self, delta: Json, finish_reason: str = "null") -> bytes:
        return f'{self._prefix}{json.dumps(delta)}, "finish_reason": {finish_reason}}}]}}\n\n'.encode()

    def _usage(self) -> Json:
        read = len(self._request.text) // CHARS_PER_TOKEN + 1
        written = (
            len(self._thoughts)
            + len(self._pieces)
            + sum(len(call["function"]["arguments"]) // CHARS_PER_TOKEN + 1 for call in self._calls)
        )
        return {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
