"""Anthropic's Messages API."""

import re
from collections.abc import Collection, Iterator, Mapping
from itertools import count, groupby

from playground.model import schemas
from playground.model.formats import claude
from playground.model.formats.base import Block, Format, Signer, Wire, fresh_id, halves, named_event
from playground.model.formats.prompt_cache import MAX_MARKS, Input, PromptCache
from playground.model.reading import blocks_of
from playground.model.request import Json, Request
from playground.model.responses import Call, Fail, Say

_PARAMETERS = {
    *("max_tokens", "messages", "model", "cache_control", "container", "diagnostics", "inference_geo"),
    *("metadata", "output_config", "service_tier", "speed", "stop_sequences", "stream", "system"),
    *("temperature", "thinking", "tool_choice", "tools", "top_k", "top_p"),
}
_TOOL = (
    *("type", "name", "description", "input_schema", "cache_control", "strict", "allowed_callers"),
    *("defer_loading", "eager_input_streaming", "input_examples"),
)
# For each type of block: the fields that it needs, and those that it may have.
_BLOCKS = {
    "text": (("text",), ("cache_control", "citations")),
    "image": (("source",), ("cache_control", "transformations")),
    "document": (("source",), ("cache_control", "citations", "context", "title")),
    "thinking": (("thinking", "signature"), ()),
    "redacted_thinking": (("data",), ()),
    "tool_use": (("id", "name", "input"), ("cache_control", "caller", "toolset_name")),
    "tool_result": (("tool_use_id",), ("content", "is_error", "status", "cache_control", "toolset_name")),
}
_IMAGE_TYPES = ("image/jpeg", "image/png", "image/gif", "image/webp")
_CALL_ID = re.compile(r"[a-zA-Z0-9_-]+")
_STOP_REASONS = {
    "stop": "end_turn",
    "tool_calls": "tool_use",
    "length": "max_tokens",
    "content_filter": "refusal",
}
_ERRORS = {
    400: "invalid_request_error",
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    504: "timeout_error",
    529: "overloaded_error",
}


class Anthropic(Format):
    def __init__(self) -> None:
        super().__init__()
        self._cache = PromptCache()

    def faults(self, request: Request) -> Iterator[Fail]:
        return (Fail(400, problem) for problem in self._problems(request))

    def _problems(self, request: Request) -> Iterator[str]:
        body = request.body
        yield from _field_problems(body, ("model", "max_tokens", "messages"), _PARAMETERS, "")
        if not body["messages"]:
            yield "messages: at least one message is required"
        yield from _content_problems(body.get("system") or [], "system")
        for index, message in enumerate(body["messages"]):
            at = f"messages.{index}"
            yield from _field_problems(message, ("role", "content"), (), f"{at}.")
            if message["role"] not in ("user", "assistant"):
                yield f'{at}: Unexpected role "{message["role"]}". Use the top-level `system` parameter.'
            if not message["content"]:
                yield f"{at}: all messages must have non-empty content"
            yield from _content_problems(message["content"], f"{at}.content")
        turns = _turns(body)
        yield from claude.pairing_problems(turns)
        yield from claude.option_problems(request.model, body)
        yield from claude.history_problems(turns, body, self.signer)
        for index, tool in enumerate(body.get("tools") or ()):
            yield from _field_problems(tool, ("name", "input_schema"), _TOOL, f"tools.{index}.custom.")
        yield from schemas.anthropic_problems(request.tool_definitions)
        choice = body.get("tool_choice") or {"type": "auto"}
        if choice["type"] not in ("auto", "any", "tool", "none"):
            yield "tool_choice.type: Input should be 'auto', 'any', 'tool' or 'none'"
        blocks = _prompt(body)
        if not body.get("tools") and any(block.get("type") == "tool_use" for block in blocks):
            yield "Requests which include `tool_use` or `tool_result` blocks must define `tools`."
        if (marks := sum(bool(block.get("cache_control")) for block in blocks)) > MAX_MARKS:
            yield f"A maximum of {MAX_MARKS} blocks with cache_control may be provided. Found {marks}."

    def wire(self, request: Request, answer: Say | Call) -> Wire:
        return Message(request, answer, self.signer, self._cache.count(request.model, _prompt(request.body)))

    def key(self, headers: Mapping[str, str]) -> str | None:
        return headers.get("x-api-key") or super().key(headers)

    def error_body(self, fail: Fail) -> Json:
        kind = fail.code or _ERRORS.get(fail.status, "api_error")
        return {"type": "error", "error": {"type": kind, "message": fail.message}}

    def error_stream(self, fail: Fail) -> bytes:
        return b"event: error\n" + super().error_stream(fail)


def _turns(body: Json) -> list[Json]:
    """Messages in a row from one side count as one."""
    return [
        {"role": role, "content": [block for message in run for block in blocks_of(message["content"])]}
        for role, run in groupby(body["messages"], lambda message: message["role"])
    ]


def _prompt(body: Json) -> list[Json]:
    blocks = [*(body.get("tools") or ()), *blocks_of(body.get("system"))]
    blocks += [block for message in body["messages"] for block in blocks_of(message["content"])]
    if body.get("cache_control"):
        blocks[-1] = blocks[-1] | {"cache_control": body["cache_control"]}
    return blocks


def _field_problems(value: Json, needed: Collection[str], known: Collection[str], at: str) -> Iterator[str]:
    yield from (f"{at}{key}: Field required" for key in needed if value.get(key) is None)
    extra = (key for key in value if key not in needed and key not in known)
    yield from (f"{at}{key}: Extra inputs are not permitted" for key in extra)


def _content_problems(content: str | list[Json], where: str) -> Iterator[str]:
    for index, block in enumerate(blocks_of(content)):
        kind, at = block["type"], f"{where}.{index}"
        if kind not in _BLOCKS:
            yield f"{at}: Input tag '{kind}' found using 'type' does not match any of the expected tags"
        needed, known = _BLOCKS[kind]
        yield from _field_problems(block, needed, ("type", *known), f"{at}.{kind}.")
        if kind == "text" and not block["text"].strip():
            yield f"{at}: text content blocks must contain non-whitespace text"
        if kind == "image" and block["source"].get("media_type", _IMAGE_TYPES[0]) not in _IMAGE_TYPES:
            yield f"{at}.image.source.base64.media_type: Input should be one of {', '.join(_IMAGE_TYPES)}"
        if kind == "tool_use" and not _CALL_ID.fullmatch(block["id"]):
            yield f"{at}.tool_use.id: String should match pattern '^{_CALL_ID.pattern}$'"
        if kind == "tool_use" and not isinstance(block["input"], dict):
            yield f"{at}.tool_use.input: Input should be a valid dictionary"
        if kind == "tool_result":
            if block.get("is_error") and not block.get("content"):
                yield f"{at}.tool_result: content cannot be empty if `is_error` is true"
            yield from _content_problems(block.get("content") or [], f"{at}.tool_result.content")


class Message(Wire):
    keep_alive = named_event("ping")

    def __init__(self, request: Request, answer: Say | Call, signer: Signer, tokens: Input) -> None:
        thought = claude.thought(request.model, request.body, answer)
        super().__init__(request, answer, thought or "")
        self._tokens = tokens
        self._head = {"id": fresh_id("msg_"), "type": "message", "role": "assistant", "model": request.model}
        self._signature = None if thought is None else signer.sign(thought)
        self._uses = [
            {"type": "tool_use", "id": fresh_id("toolu_") if call.id is None else call.id, "name": call.name}
            for call in self.calls
        ]

    def whole(self) -> Json:
        content: list[Json] = []
        if self._signature:
            content.append({"type": "thinking", "thinking": self.reasoning, "signature": self._signature})
        if self.pieces:
            content.append({"type": "text", "text": "".join(self.pieces)})
        content += [
            use | {"input": call.parsed or {}} for use, call in zip(self._uses, self.calls, strict=True)
        ]
        stop = self._stop(self.answer.finish_reason)
        return self._head | stop | {"content": content, "usage": self._usage(self.tokens_written)}

    def opening(self) -> bytes:
        message = self._head | self._stop(None) | {"content": [], "usage": self._usage(1)}
        return named_event("message_start", message=message) + self.keep_alive

    def blocks(self) -> Iterator[Block]:
        indexes = count()

        def edges(content: Json) -> tuple[int, bytes, bytes]:
            index = next(indexes)
            start = named_event("content_block_start", index=index, content_block=content)
            return index, start, named_event("content_block_stop", index=index)

        def delta(kind: str, **fields: str) -> bytes:
            return named_event("content_block_delta", index=index, delta={"type": f"{kind}_delta"} | fields)

        if self._signature:
            index, start, end = edges({"type": "thinking", "thinking": "", "signature": ""})
            end = delta("signature", signature=self._signature) + end
            yield self.thinking(lambda text: delta("thinking", thinking=text), start, end)
        if self.pieces:
            index, start, end = edges({"type": "text", "text": ""})
            yield Block([delta("text", text=piece) for piece in self.pieces], start, end)
        for use, call in zip(self._uses, self.calls, strict=True):
            index, start, end = edges(use | {"input": {}})
            parts = ["", *halves(call.arguments)] if call.args else [""]  # not even "{}" without arguments
            yield Block([delta("input_json", partial_json=part) for part in parts], start, end)

    def ending(self, finish_reason: str) -> bytes:
        delta, usage = self._stop(finish_reason), self._usage(self.tokens_written)
        return named_event("message_delta", delta=delta, usage=usage) + named_event("message_stop")

    def _stop(self, reason: str | None) -> Json:
        return {"stop_reason": reason and _STOP_REASONS.get(reason, reason), "stop_sequence": None}

    def _usage(self, written: int) -> Json:
        """The format has no way to leave it out, so a server that does not count says zero."""
        tokens = self._tokens if self.answer.usage else Input(0, 0, 0)
        return {
            "input_tokens": tokens.uncached,
            "cache_read_input_tokens": tokens.read,
            "cache_creation_input_tokens": tokens.written,
            "output_tokens": written if self.answer.usage else 0,
        }
