"""What OpenAI refuses in a Chat Completions request."""

import re
from collections.abc import Iterator
from typing import Any, Literal

from playground.model.request import Json, Request
from playground.model.responses import Fail

CHARS_PER_TOKEN = 4
OverflowStyle = Literal["openai", "llama.cpp"]

_NAME = re.compile(r"[a-zA-Z0-9_-]{1,64}")
_ROLES = ("system", "developer", "user", "assistant", "tool")
_PARTS = ("text", "image_url", "input_audio", "file", "refusal")
_SCHEMA_TYPES = ("object", "array", "string", "number", "integer", "boolean", "null")
_MAX_TOOLS = 128
_MAX_CALL_ID = 64


def first_fault(body: Any) -> Fail | None:
    try:
        return next(_faults(body), None)
    except (AttributeError, KeyError, TypeError):
        return Fail(400, "A required parameter is missing or has the wrong type.", code="invalid_type")


def overflow(request: Request, limit_chars: int, style: OverflowStyle) -> Fail | None:
    if len(request.text) <= limit_chars:
        return None
    used, limit = -(-len(request.text) // CHARS_PER_TOKEN), limit_chars // CHARS_PER_TOKEN
    if style == "openai":
        message = (
            f"This model's maximum context length is {limit} tokens. However, your messages resulted in "
            f"{used} tokens. Please reduce the length of the messages."
        )
        return Fail(400, message, code="context_length_exceeded", param="messages")
    message = (
        f"request ({used} tokens) exceeds the available context size ({limit} tokens), try increasing it"
    )
    error = {"code": 400, "message": message, "type": "exceed_context_size_error"}
    return Fail(400, message, body={"error": error | {"n_prompt_tokens": used, "n_ctx": limit}})


def _invalid(param: str, why: str, code: str = "invalid_value") -> Fail:
    return Fail(400, f"Invalid '{param}': {why}.", param=param, code=code)


def _name_faults(name: str, param: str) -> Iterator[Fail]:
    if not _NAME.fullmatch(name):
        yield _invalid(param, "string does not match pattern '^[a-zA-Z0-9_-]{1,64}$'")


def _faults(body: Json) -> Iterator[Fail]:
    if not body.get("model"):
        yield Fail(400, "you must provide a model parameter")
    if not body["messages"]:
        yield _invalid("messages", "empty array", "empty_array")
    if body.get("stream_options") and not body.get("stream"):
        yield _invalid("stream_options", "only allowed when 'stream' is enabled")
    for index, message in enumerate(body["messages"]):
        yield from _message_faults(message, f"messages[{index}]")
    yield from _pairing_faults(body["messages"])
    yield from _tool_faults(body)


def _message_faults(message: Json, at: str) -> Iterator[Fail]:
    if message["role"] not in _ROLES:
        yield _invalid(f"{at}.role", f"supported values are {', '.join(_ROLES)}")
    if "name" in message:
        yield from _name_faults(message["name"], f"{at}.name")
    content, calls = message.get("content"), message.get("tool_calls")
    if calls == []:
        yield _invalid(f"{at}.tool_calls", "empty array", "empty_array")
    if content is None and not calls:
        yield _invalid(f"{at}.content", "expected a string, got null")
    if content is not None and not isinstance(content, str):
        if not content:
            yield _invalid(f"{at}.content", "empty array", "empty_array")
        for index, part in enumerate(content):
            if part["type"] not in _PARTS or part["type"] not in part:
                yield _invalid(f"{at}.content[{index}].type", f"supported values are {', '.join(_PARTS)}")
            if part["type"] == "image_url" and message["role"] != "user":
                yield _invalid(at, "image URLs are only allowed for messages with role 'user'")
    for index, call in enumerate(calls or ()):
        where = f"{at}.tool_calls[{index}]"
        yield from _name_faults(call["function"]["name"], f"{where}.function.name")
        if len(call["id"]) > _MAX_CALL_ID:
            yield _invalid(f"{where}.id", "string too long", "string_above_max_length")
        if not isinstance(call["function"]["arguments"], str):
            yield _invalid(f"{where}.function.arguments", "expected a string", "invalid_type")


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
                yield _invalid(f"messages[{index}].tool_calls", "duplicate value for 'id'")
        elif message["tool_call_id"] in waiting:
            waiting.remove(message["tool_call_id"])
        else:
            yield Fail(
                400,
                "Invalid parameter: messages with role 'tool' must be a response to a preceeding message "
                "with 'tool_calls'.",
                param=f"messages.[{index}].role",
            )


def _tool_faults(body: Json) -> Iterator[Fail]:
    tools = body.get("tools")
    if tools is None:
        if "tool_choice" in body:
            yield _invalid("tool_choice", "only allowed when 'tools' are specified")
        return
    if not 1 <= len(tools) <= _MAX_TOOLS:
        yield _invalid("tools", f"expected an array of 1 to {_MAX_TOOLS} items")
    if body["model"].startswith("gpt-6") and body.get("reasoning_effort") != "none":
        yield Fail(
            400,
            f"Function tools with reasoning_effort are not supported for {body['model']} in "
            "/v1/chat/completions. Use /v1/responses or set reasoning_effort to 'none'.",
            param="reasoning_effort",
        )
    for index, tool in enumerate(tools):
        function, at = tool["function"], f"tools[{index}].function"
        yield from _name_faults(function["name"], f"{at}.name")
        schema = function.get("parameters") or {"type": "object"}
        problems = _schema_problems(schema)
        if schema.get("type") != "object" or schema.keys() & {"anyOf", "oneOf", "allOf", "enum", "not"}:
            problems = iter(["schema must have type 'object' and no alternatives at the top level"])
        for problem in problems:
            message = f"Invalid schema for function '{function['name']}': {problem}."
            yield Fail(400, message, param=f"{at}.parameters", code="invalid_function_parameters")


def _schema_problems(schema: Json | bool) -> Iterator[str]:
    if isinstance(schema, bool):
        return
    declared = schema.get("type", [])
    for kind in [declared] if isinstance(declared, str) else declared:
        if kind not in _SCHEMA_TYPES:
            yield f"{kind!r} is not a valid type"
        if kind == "array" and "items" not in schema:
            yield "array schema missing items"
    children = [*schema.get("properties", {}).values(), *schema.get("anyOf", ()), schema.get("items", True)]
    for child in children:
        yield from _schema_problems(child)
