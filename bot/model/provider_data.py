"""What a provider needs back with its tool calls: its own ids, signatures and reasoning.

It is stored in the message that made the calls, so it is erased with it. Only its author gets it back.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NotRequired, TypedDict, TypeVar, cast

from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage
from langchain_core.messages.ai import add_ai_message_chunks

M = TypeVar("M", bound=BaseMessage)

FIELDS_BLOCK = "provider_fields"  # a content block of the Chat Completions adapter

_KEY = "provider_data"
_PLAIN_BLOCKS = ("tool_use", "input_json_delta", "function_call")
_TEXT_KEYS = ("text", "reasoning", "reasoning_content", "thinking", "summary", "refusal", "message")


class ProviderData(TypedDict):
    author: str  # an endpoint's identity; empty once a part that it needs is gone
    ids: dict[str, str]  # the provider's id for each of ours
    # The message as LangChain's integration gave it, if there was more to it than text and calls.
    content: NotRequired[Any]
    additional_kwargs: NotRequired[dict[str, Any]]
    response_metadata: NotRequired[dict[str, Any]]


def attach(message: AIMessage, author: str, ids: dict[str, str], chunks: Sequence[AIMessageChunk]) -> None:
    data = ProviderData(author=author, ids=ids)
    whole = add_ai_message_chunks(chunks[0], *chunks[1:])
    kwargs = {key: value for key, value in whole.additional_kwargs.items() if key != "function_call"}
    if kwargs or (isinstance(whole.content, list) and not all(map(_is_plain, whole.content))):
        origin = {k: v for k, v in whole.response_metadata.items() if k in ("model_provider", "model_name")}
        data.update({"content": whole.content, "additional_kwargs": kwargs, "response_metadata": origin})
    message.additional_kwargs[_KEY] = data


def data_of(message: BaseMessage) -> ProviderData | None:
    return cast(ProviderData | None, message.additional_kwargs.get(_KEY))


def has_reasoning(message: BaseMessage) -> bool:
    """Signatures count, since they hold the reasoning in encrypted form."""
    return "content" in (data_of(message) or ())


def without_reasoning(message: M) -> M:
    if not has_reasoning(message):
        return message
    return message.model_copy(update={"additional_kwargs": {_KEY: ProviderData(author="", ids={})}})


def readable_reasoning(message: BaseMessage) -> str:
    data = data_of(message)
    blocks = data.get("content", ()) if data else ()
    return "".join(_texts([b for b in blocks if isinstance(b, dict) and b.get("type") != "text"]))


def length_of(content: object) -> int:
    """The characters that the model wrote in a string or in content blocks, reasoning included."""
    return sum(map(len, _texts(content)))


def _texts(content: object) -> Iterator[str]:
    if isinstance(content, str):
        yield content
    elif isinstance(content, list):
        for item in content:
            yield from _texts(item)
    elif isinstance(content, dict):
        for key in _TEXT_KEYS:
            yield from _texts(content.get(key))


def _is_plain(block: str | dict[str, Any]) -> bool:
    if isinstance(block, str) or block.get("type") in _PLAIN_BLOCKS:
        return True
    return block.get("type") == "text" and not block.get("extras") and not block.get("phase")
