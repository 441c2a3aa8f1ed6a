"""What a script can make the model do."""

import asyncio
import json
import re
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field

from playground.model.request import Json


@dataclass(frozen=True, kw_only=True)
class Delivery:
    delay: float = 0  # seconds before the response starts
    words_per_second: float | None = None  # chunks a second; None sends them all at once
    hold: asyncio.Event | None = None  # awaited once `hold_after` chunks are out
    hold_after: int = 0
    usage: bool = True  # False: report no token counts, even when asked
    reasoning: str = ""  # streamed before the answer, a word to a chunk
    reasoning_field: str = "reasoning_content"  # some servers call it "reasoning"
    repeat_from: int | None = (
        None  # the chunks from this one on repeat for ever; with none, a keep-alive does
    )


@dataclass(frozen=True)
class Say(Delivery):
    """A text answer, a word to a chunk unless `chunks` gives the pieces."""

    text: str = ""
    _: KW_ONLY
    chunks: Sequence[str] | None = None
    finish_reason: str | None = "stop"  # None: the stream is cut short

    def pieces(self) -> Sequence[str]:
        return words(self.text) if self.chunks is None else self.chunks


@dataclass(frozen=True)
class Call(Delivery):
    """A tool call. `args` as a string is sent as it is, valid JSON or not."""

    name: str
    args: Json | str = field(default_factory=dict)
    _: KW_ONLY
    also: Sequence["Call"] = ()  # further calls, made in parallel
    text: str = ""  # said before the calls
    id: str | None = None  # None: a fresh one
    finish_reason: str | None = "tool_calls"  # None: the stream is cut short

    @property
    def arguments(self) -> str:
        return self.args if isinstance(self.args, str) else json.dumps(self.args, ensure_ascii=False)

    @property
    def parsed(self) -> Json | None:
        """The arguments, for a format that can only carry an object."""
        try:
            value = json.loads(self.arguments or "{}")
        except ValueError:
            return None
        return value if isinstance(value, dict) else None

    def pieces(self) -> Sequence[str]:
        return words(self.text)


@dataclass(frozen=True)
class Fail:
    """An HTTP error in the provider's shape. With status 200, an error event inside the stream."""

    status: int = 500
    message: str = "The server had an error while processing your request."
    _: KW_ONLY
    code: str | None = None  # OpenAI's code, or another provider's type of error
    param: str | None = None
    body: Json | None = None  # replaces the whole body
    retry: bool = False  # whether the client is told to try again, at once
    retry_after: float | None = None  # seconds, as the provider says it; the client then decides alone

    def payload(self) -> Json:
        """The body as OpenAI sends it."""
        if self.body is not None:
            return self.body
        kind = "invalid_request_error" if 400 <= self.status < 500 else "server_error"
        return {"error": {"message": self.message, "type": kind, "param": self.param, "code": self.code}}


Response = Say | Call | Fail


def words(text: str) -> list[str]:
    return re.findall(r"\s*\S+|\s+", text)
