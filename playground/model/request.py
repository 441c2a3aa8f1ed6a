"""A Chat Completions request, as a script or a test reads it."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

Json = dict[str, Any]

_HEADERS = re.compile(r"^From: (.*)\nSent: \w{3} \d{4}-.*\n\n", re.MULTILINE)
_POSTED = re.compile(r" \(\w{3} \d{4}-[^()\n]*\)(?=: )")


def without_times(text: str) -> str:
    """Every question and post as in "Ben: hello"."""
    return _POSTED.sub("", _HEADERS.sub(r"\1: ", text))


def text_of(message: Json) -> str:
    content = message.get("content") or ""
    if isinstance(content, str):
        return content
    return "\n".join(part["text"] for part in content if part["type"] == "text")


@dataclass(frozen=True)
class Request:
    body: Json

    @property
    def messages(self) -> list[Json]:
        return list(self.body["messages"])

    @cached_property
    def text(self) -> str:
        """All the text in the prompt, tool arguments included."""
        parts = []
        for message in self.messages:
            parts.append(text_of(message))
            parts += [call["function"]["arguments"] for call in message.get("tool_calls") or ()]
        return "\n".join(filter(None, parts))

    @property
    def question(self) -> str:
        """The last user message, as in "Ben: hello"."""
        last = next((text_of(m) for m in reversed(self.messages) if m["role"] == "user"), "")
        return _HEADERS.sub(r"\1: ", last, count=1)

    @property
    def tools(self) -> list[str]:
        """The names of the tools that the model may call: none under `tool_choice: none`."""
        if self.body.get("tool_choice") == "none":
            return []
        return [tool["function"]["name"] for tool in self.body.get("tools") or ()]

    @property
    def tool_results(self) -> list[str]:
        """The text of each tool result since the last user message."""
        results: list[str] = []
        for message in reversed(self.messages):
            if message["role"] == "user":
                break
            if message["role"] == "tool":
                results.insert(0, text_of(message))
        return results
