"""Text that the model sees in one run of a turn, and that never enters the graph's state.

What the tool returns is what is stored. So however the run ends, paused, stopped or failed, no code has to
remember to take the text out.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from uuid import uuid4

from langchain_core.messages import BaseMessage, ToolMessage

_KEY = "unstored"

_offered: ContextVar[list[str]] = ContextVar("offered")


def show_without_storing(text: str) -> None:
    """For a running tool: until this run ends, prompts show the text in place of what the tool returns."""
    _offered.get([]).append(text)


@contextmanager
def collecting_unstored() -> Iterator[list[str]]:
    offered: list[str] = []
    token = _offered.set(offered)
    try:
        yield offered
    finally:
        _offered.reset(token)


class UnstoredResults:
    """The texts of one run, each under a key that the stored result carries."""

    def __init__(self) -> None:
        self._texts: dict[str | None, str] = {}

    def hold(self, result: ToolMessage, text: str) -> None:
        key = result.response_metadata[_KEY] = uuid4().hex  # some servers use the same call ids in every step
        self._texts[key] = text

    def put_into(self, messages: Sequence[BaseMessage]) -> list[BaseMessage]:
        """Copies, for a prompt."""
        if not self._texts:
            return list(messages)
        texts = (self._texts.get(message.response_metadata.get(_KEY)) for message in messages)
        return [
            message if text is None else message.model_copy(update={"content": text})
            for message, text in zip(messages, texts, strict=True)
        ]
