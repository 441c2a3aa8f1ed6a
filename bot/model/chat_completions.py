"""The one adapter: it stands between ChatOpenAI and the SDK, as the former's `async_client`.

ChatOpenAI knows only OpenAI's own Chat Completions. It drops the fields that other servers add and want back,
such as signatures and reasoning, and it drops a tool call without an index. The adapter carries those fields
as a content block, both ways.
"""

import re
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import Any

import openai

from bot.model.backlog import joined
from bot.model.provider_data import FIELDS_BLOCK, length_of
from bot.model.response import MAX_CALLS, MAX_CHARACTERS

Json = dict[str, Any]

_WANTED_BACK = re.compile("reason|think|thought|signature|extra_content")
_STANDARD_IN_CALL = ("index", "id", "type", "function")
_BATCH_CHARACTERS = 4000  # LangChain's merging takes quadratic time in the number of blocks


class ChatCompletionsAdapter:
    def __init__(self, client: openai.AsyncOpenAI) -> None:
        self._client = client

    async def create(self, **payload: Any) -> AbstractAsyncContextManager[AsyncIterator[Json]]:
        for message in payload["messages"]:
            if message["role"] == "assistant" and isinstance(message["content"], list):
                _restore_fields(message)
        stream = await self._client.post(
            "/chat/completions", body=payload, cast_to=object, stream=True, stream_cls=openai.AsyncStream[Any]
        )
        return _reading(stream)


@asynccontextmanager
async def _reading(stream: openai.AsyncStream[Any]) -> AsyncIterator[AsyncIterator[Json]]:
    async with stream, joined(stream) as chunks:
        yield _chunks(chunks)


async def _chunks(stream: AsyncIterator[Json]) -> AsyncIterator[Json]:
    fields: Json = {}
    size, usage = 0, None
    async for chunk in stream:
        usage = chunk.pop("usage", None) or usage  # some servers repeat a running total
        if not chunk.get("choices"):
            chunk["choices"] = [{}]
        choice = chunk["choices"][0]
        delta: Json = choice.get("delta") or {}
        choice["delta"] = delta | {"role": "assistant"}
        found = {key: value for key, value in delta.items() if value and _WANTED_BACK.search(key)}
        of_calls = _mend_calls(delta.get("tool_calls") or [])
        _merge(fields, found)
        size += length_of(found) + bool(found)
        has_more = delta.get("content") or delta.get("tool_calls") or choice.get("finish_reason")
        if of_calls or (fields and (has_more or size >= _BATCH_CHARACTERS)):
            block = {"type": FIELDS_BLOCK, "message": fields, "calls": of_calls}
            yield {"choices": [{"delta": {"role": "assistant", "content": [block]}}]}
            fields, size = {}, 0
        if has_more or not found:
            yield chunk
    if usage:
        yield {"choices": [], "usage": usage}


def _mend_calls(calls: list[Json]) -> Json:
    """Fills in missing keys and cuts at the limits. Returns each call's own fields, by its id."""
    del calls[MAX_CALLS + 1 :]
    room, own = MAX_CHARACTERS + 1, {}
    for call in calls:
        call.setdefault("index", None)
        call["function"] = call.get("function") or {}
        if isinstance(arguments := call["function"].get("arguments"), str):
            call["function"]["arguments"] = arguments[:room]
            room = max(0, room - len(arguments))
        if fields := {key: value for key, value in call.items() if value and key not in _STANDARD_IN_CALL}:
            own[call.get("id") or ""] = fields
    return own


def _restore_fields(message: Json) -> None:
    calls = {call["id"]: call for call in message.get("tool_calls", ())}
    texts = []
    for block in message.pop("content"):
        if isinstance(block, str) or block["type"] == "text":
            texts.append(block if isinstance(block, str) else block["text"])
        elif block["type"] == FIELDS_BLOCK:
            _merge(message, block["message"])
            for call_id, fields in block["calls"].items():
                # Fields that came without an id belong to the first call, which is the one that Gemini signs.
                (calls.get(call_id) or message["tool_calls"][0]).update(fields)
    message["content"] = "".join(texts) or None


def _merge(whole: Json, piece: Json) -> None:
    """Text arrives in pieces, and so do the entries of a list such as OpenRouter's `reasoning_details`."""
    for key, value in piece.items():
        if isinstance(value, str):
            whole[key] = whole.get(key, "") + value
        elif isinstance(value, list):
            for entry in value:
                _add_entry(whole.setdefault(key, []), entry)
        else:
            whole[key] = value


def _add_entry(entries: list[Any], entry: Any) -> None:
    last = entries[-1] if entries else None
    if not (isinstance(last, dict) and isinstance(entry, dict)):
        entries.append(entry)
        return
    text = next((key for key in ("text", "summary", "thinking") if isinstance(last.get(key), str)), None)
    if text and not last.get("signature") and all(last.get(k) == entry.get(k) for k in ("type", "index")):
        given = {key: value for key, value in entry.items() if value}
        entries[-1] = last | given | {text: last[text] + (entry.get(text) or "")}
    else:
        entries.append(entry)
