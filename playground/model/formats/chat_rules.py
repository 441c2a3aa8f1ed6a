"""What OpenAI refuses in a Chat Completions request, and what Mistral refuses besides."""

import re
from collections.abc import Collection, Iterator
from itertools import pairwise

from playground.model.formats import openai_rules
from playground.model.formats.openai_rules import invalid, name_faults, unknown_faults
from playground.model.request import Json, Request
from playground.model.responses import Fail

_PARAMETERS = {
    *("messages", "model", "audio", "frequency_penalty", "function_call", "functions", "logit_bias"),
    *("logprobs", "max_completion_tokens", "max_tokens", "metadata", "modalities", "moderation", "n"),
    *("parallel_tool_calls", "prediction", "presence_penalty", "prompt_cache_key", "prompt_cache_options"),
    *("prompt_cache_retention", "reasoning_effort", "response_format", "safety_identifier", "seed"),
    *("service_tier", "stop", "store", "stream", "stream_options", "temperature", "tool_choice", "tools"),
    *("top_logprobs", "top_p", "user", "verbosity", "web_search_options"),
}
_FIELDS = {
    "system": {"role", "content", "name"},
    "developer": {"role", "content", "name"},
    "user": {"role", "content", "name"},
    "assistant": {"role", "content", "name", "audio", "function_call", "refusal", "tool_calls"},
    "tool": {"role", "content", "name", "tool_call_id"},
}
_PARTS = ("text", "image_url", "input_audio", "file", "refusal")
_MISTRAL_CALL_ID = re.compile(r"[a-zA-Z0-9]{9}")
_MISTRAL_ORDER = {
    "system": ("system", "user"),
    "user": ("assistant",),
    "assistant": ("user", "tool"),
    "tool": ("tool", "assistant"),
}


def faults(request: Request, own_fields: Collection[str]) -> Iterator[Fail]:
    """`own_fields` are those that this server adds to its answers and their calls, and so takes back."""
    body = request.body
    yield from openai_rules.model_faults(request, body.get("reasoning_effort"), "reasoning_effort")
    yield from unknown_faults(body, _PARAMETERS)
    if "max_tokens" in body and openai_rules.REASONS.match(request.model):
        yield openai_rules.unsupported("max_tokens")
    if not body["messages"]:
        yield invalid("messages", "empty array", "empty_array")
    if body.get("stream_options") and not body.get("stream"):
        yield invalid("stream_options", "only allowed when 'stream' is enabled")
    for index, message in enumerate(body["messages"]):
        yield from _message_faults(message, f"messages[{index}]", own_fields)
    yield from _pairing_faults(body["messages"])
    yield from _tool_faults(request)


def mistral_faults(messages: list[Json]) -> Iterator[Fail]:
    roles = [message["role"] for message in messages]
    for before, role in pairwise(["system", *roles]):
        if role not in _MISTRAL_ORDER[before]:
            yield Fail(400, f"Unexpected role '{role}' after role '{before}'", code="3230")
    if roles[-1] not in ("user", "tool"):
        yield Fail(400, f"Expected last role User or Tool for serving but got {roles[-1]}", code="3230")
    for index, message in enumerate(messages):
        if "name" in message and message["role"] != "tool":
            yield Fail(422, f"messages.{index}.name: Extra inputs are not permitted", code="extra_forbidden")
        if message["role"] == "assistant" and not (message.get("content") or message.get("tool_calls")):
            yield Fail(400, "Assistant message must have either content or tool_calls, but not none.")
        for call in message.get("tool_calls") or ():
            if not _MISTRAL_CALL_ID.fullmatch(call["id"]):
                yield Fail(
                    400, f"Tool call id was {call['id']} but must be a-z, A-Z, 0-9, with a length of 9."
                )


def _message_faults(message: Json, at: str, own_fields: Collection[str]) -> Iterator[Fail]:
    if message["role"] not in _FIELDS:
        yield invalid(f"{at}.role", f"supported values are {', '.join(_FIELDS)}")
    if not message.keys() <= (known := _FIELDS[message["role"]]):
        yield from unknown_faults(message, {*known, *own_fields}, at)
    if "name" in message:
        yield from name_faults(message["name"], f"{at}.name")
    content, calls = message.get("content"), message.get("tool_calls")
    if calls == []:
        yield invalid(f"{at}.tool_calls", "empty array", "empty_array")
    if content is None and not calls:
        yield invalid(f"{at}.content", "expected a string, got null")
    if content is not None and not isinstance(content, str):
        if not content:
            yield invalid(f"{at}.content", "empty array", "empty_array")
        for index, part in enumerate(content):
            if part["type"] not in _PARTS or part["type"] not in part:
                yield invalid(f"{at}.content[{index}].type", f"supported values are {', '.join(_PARTS)}")
            yield from unknown_faults(
                part, ("type", part["type"], "prompt_cache_breakpoint"), f"{at}.content[{index}]"
            )
            if part["type"] == "image_url" and message["role"] != "user":
                yield invalid(at, "image URLs are only allowed for messages with role 'user'")
    for index, call in enumerate(calls or ()):
        where = f"{at}.tool_calls[{index}]"
        yield from unknown_faults(call, ("id", "type", "function", *own_fields), where)
        yield from unknown_faults(call["function"], ("name", "arguments"), f"{where}.function")
        yield from openai_rules.call_faults(call["id"], call["function"], where)


def _pairing_faults(messages: list[Json]) -> Iterator[Fail]:
    waiting: list[str] = []
    for index, message in enumerate([*messages, {"role": "end"}]):
        if message["role"] != "tool":
            if waiting:
                yield Fail(
                    400,
                    "An assistant message with 'tool_calls' must be followed by tool messages responding to "
                    "each 'tool_call_id'. The following tool_call_ids did not have response messages: "
                    + ", ".join(waiting),
                    param="messages",
                )
            waiting = [call["id"] for call in message.get("tool_calls") or ()]
            if len(set(waiting)) < len(waiting):
                yield invalid(f"messages[{index}].tool_calls", "duplicate value for 'id'")
        elif message["tool_call_id"] in waiting:
            waiting.remove(message["tool_call_id"])
        else:
            yield Fail(
                400,
                "Invalid parameter: messages with role 'tool' must be a response to a preceeding message "
                "with 'tool_calls'.",
                param=f"messages.[{index}].role",
            )


def _tool_faults(request: Request) -> Iterator[Fail]:
    body = request.body
    if body.get("tools") is None:
        for param in body.keys() & {"tool_choice", "parallel_tool_calls"}:
            yield invalid(param, "only allowed when 'tools' are specified")
        return
    if request.model.startswith(("gpt-6", "gpt-5.6")) and body.get("reasoning_effort") != "none":
        yield Fail(
            400,
            f"Function tools with reasoning_effort are not supported for {request.model} in "
            "/v1/chat/completions. Use /v1/responses or set reasoning_effort to 'none'.",
            param="reasoning_effort",
        )
    yield from openai_rules.tool_faults(body["tools"])
