"""What the formats share."""

import base64
import hmac
import json
import os
import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from playground.model.request import CHARS_PER_TOKEN, Json, Request
from playground.model.responses import Call, Fail, Say, words

# What a model that must reason thinks, when the script gives it nothing to think.
THOUGHT = "Let me think."

_NONCE_BYTES = 16


def event(payload: Json) -> bytes:
    return f"data: {json.dumps(payload)}\n\n".encode()


def named_event(kind: str, **fields: object) -> bytes:
    return f"event: {kind}\n".encode() + event({"type": kind} | fields)


def fresh_id(prefix: str, length: int = 24) -> str:
    return prefix + uuid.uuid4().hex[:length]


def halves(text: str) -> tuple[str, str]:
    return text[: len(text) // 2], text[len(text) // 2 :]


class Signer:
    """Signatures that only the server that made them accepts."""

    def __init__(self) -> None:
        self._secret = os.urandom(32)

    def sign(self, subject: str) -> str:
        return base64.b64encode(self._seal(os.urandom(_NONCE_BYTES), subject)).decode()

    def signed(self, subject: str, signature: str) -> bool:
        try:
            raw = base64.urlsafe_b64decode(signature)  # takes both alphabets, as Google does
        except ValueError:
            return False
        return raw == self._seal(raw[:_NONCE_BYTES], subject)

    def _seal(self, nonce: bytes, subject: str) -> bytes:
        return nonce + hmac.digest(self._secret, nonce + subject.encode(errors="replace"), "sha256")


@dataclass(frozen=True)
class Block:
    """A stretch of a stream. Each delta is one of the script's chunks."""

    deltas: list[bytes]
    start: bytes = b""
    end: bytes = b""


class Wire(ABC):
    """One scripted answer in one format."""

    keep_alive = b": keep-alive\n\n"

    def __init__(self, request: Request, answer: Say | Call, reasoning: str = "") -> None:
        self.request = request
        self.answer = answer
        self.reasoning = answer.reasoning or reasoning
        self.thoughts = words(answer.reasoning)
        self.pieces = answer.pieces()
        self.calls = [answer, *answer.also] if isinstance(answer, Call) else []

    @abstractmethod
    def whole(self) -> Json:
        """The answer without streaming."""

    @abstractmethod
    def opening(self) -> bytes: ...

    @abstractmethod
    def blocks(self) -> Iterator[Block]: ...

    @abstractmethod
    def ending(self, finish_reason: str) -> bytes: ...

    def thinking(self, delta: Callable[[str], bytes], start: bytes = b"", end: bytes = b"") -> Block:
        """Reasoning that the script did not ask for does not count among its chunks."""
        if self.reasoning and not self.thoughts:
            start += delta(self.reasoning)
        return Block([delta(thought) for thought in self.thoughts], start, end)

    def chunks(self) -> list[bytes]:
        return self._framed[0]

    def repeated(self, start: int) -> list[bytes]:
        return [delta for block in self._blocks for delta in block.deltas][start:] or [self.keep_alive]

    def closing(self) -> bytes:
        reason = self.answer.finish_reason
        return b"" if reason is None else self._framed[1] + self.ending(reason)

    @cached_property
    def _blocks(self) -> list[Block]:
        return list(self.blocks())

    @cached_property
    def _framed(self) -> tuple[list[bytes], bytes]:
        """The deltas, each with the starts and ends that come before it; and what follows the last."""
        chunks, pending = [], b""
        for block in self._blocks:
            pending += block.start
            if block.deltas:
                chunks += [pending + block.deltas[0], *block.deltas[1:]]
                pending = b""
            pending += block.end
        return chunks, pending

    @property
    def tokens_read(self) -> int:
        return len(self.request.text) // CHARS_PER_TOKEN + 1

    @property
    def tokens_written(self) -> int:
        arguments = sum(len(call.arguments) // CHARS_PER_TOKEN + 1 for call in self.calls)
        return len(self.thoughts) + len(self.pieces) + arguments


class Format(ABC):
    """One server's side of an API. The defaults are OpenAI's."""

    stream_type = "text/event-stream"

    def __init__(self) -> None:
        self.signer = Signer()

    @abstractmethod
    def faults(self, request: Request) -> Iterator[Fail]: ...

    @abstractmethod
    def wire(self, request: Request, answer: Say | Call) -> Wire: ...

    def first_fault(self, request: Request) -> Fail | None:
        try:
            fault = next(self.faults(request), None)
            if fault is None:
                _ = request.text, request.tools  # whatever is accepted can be read
        except (AttributeError, LookupError, TypeError):
            return Fail(400, "A required parameter is missing or has the wrong type.")
        return fault

    def key(self, headers: Mapping[str, str]) -> str | None:
        scheme, _, token = headers.get("Authorization", "").partition(" ")
        return token if scheme == "Bearer" else None

    def error_body(self, fail: Fail) -> Json:
        return fail.payload()

    def error_headers(self, fail: Fail) -> dict[str, str]:
        return {}

    def error_stream(self, fail: Fail) -> bytes:
        return event(fail.body or self.error_body(fail))
