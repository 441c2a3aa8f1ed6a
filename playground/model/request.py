"""A request in any format, as a script or a test reads it."""

import re
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import unquote

from playground.model.reading import AS_CHAT
from playground.model.reading import Api as Api
from playground.model.reading import Json as Json

CHARS_PER_TOKEN = 4

_GEMINI_PATH = re.compile(r"/models/([^/]+):(streamG|g)enerateContent$")
_BEDROCK_PATH = re.compile(r"/model/(.+)/converse(-stream)?$")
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
    """`body` is as it was sent. The properties have Chat Completions' shapes, whatever the format."""

    body: Json
    api: Api = "chat"
    model: str = ""
    stream: bool = False

    @cached_property
    def _as_chat(self) -> Json:
        return AS_CHAT[self.api](self.body)

    @property
    def messages(self) -> list[Json]:
        return list(self._as_chat["messages"])

    @property
    def tool_definitions(self) -> list[Json]:
        return list(self._as_chat.get("tools") or ())

    @property
    def has_images(self) -> bool:
        contents = (message.get("content") for message in self.messages)
        return any(part["type"] == "image_url" for c in contents if isinstance(c, list) for part in c)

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
        """The last user message, as in "Ben: hello", without what was joined to its front."""
        last = next((text_of(m) for m in reversed(self.messages) if m["role"] == "user"), "")
        start = max((header.start() for header in _HEADERS.finditer(last)), default=0)
        return _HEADERS.sub(r"\1: ", last[start:], count=1)

    @property
    def tools(self) -> list[str]:
        """The names of the tools that the model may call: none under `tool_choice: none`."""
        if self._as_chat.get("tool_choice") == "none":
            return []
        return [tool["function"]["name"] for tool in self.tool_definitions]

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


def parse(path: str, body: Json) -> Request:
    """The request that was posted to a URL's path."""
    path = path.partition("?")[0].rstrip("/")
    if match := _GEMINI_PATH.search(unquote(path)):
        return Request(body, "gemini", match[1], match[2] != "g")
    if match := _BEDROCK_PATH.search(path):
        return Request(body, "bedrock", unquote(match[1]), bool(match[2]))
    endings: dict[str, Api] = {"responses": "responses", "messages": "anthropic"}
    api = endings.get(path.rpartition("/")[2], "chat")
    return Request(body, api, body.get("model") or "", bool(body.get("stream")))
