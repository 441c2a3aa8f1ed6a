"""Amazon Bedrock's Converse API."""

import json
import re
import struct
import zlib
from collections.abc import Iterator, Mapping
from itertools import count, pairwise

from playground.model import schemas
from playground.model.formats import claude
from playground.model.formats.base import Block, Format, Signer, Wire, fresh_id, halves
from playground.model.formats.prompt_cache import MAX_MARKS, Input, PromptCache
from playground.model.request import Json, Request
from playground.model.responses import Call, Fail, Say

_ACCESS_KEY = re.compile(r"AWS4-HMAC-SHA256 Credential=([^/]+)/")
_CALL_ID = re.compile(r"[a-zA-Z0-9_.:-]{1,64}")
_STOP_REASONS = {
    "stop": "end_turn",
    "tool_calls": "tool_use",
    "length": "max_tokens",
    "content_filter": "content_filtered",
}
_ERRORS = {
    400: "ValidationException",
    401: "UnrecognizedClientException",
    403: "AccessDeniedException",
    404: "ResourceNotFoundException",
    408: "ModelTimeoutException",
    424: "ModelErrorException",
    429: "ThrottlingException",
    503: "ServiceUnavailableException",
}
_STRING_HEADER = 7


class Bedrock(Format):
    stream_type = "application/vnd.amazon.eventstream"

    def __init__(self) -> None:
        super().__init__()
        self._cache = PromptCache()

    def faults(self, request: Request) -> Iterator[Fail]:
        yield from (Fail(400, problem) for problem in _problems(request))
        yield from _cache_faults(request)
        turns = [{"role": m["role"], "content": _as_claude(m["content"])} for m in request.body["messages"]]
        problems = list(claude.pairing_problems(turns))
        if "claude" in request.model:
            options = _options(request.body)
            problems += claude.option_problems(request.model, options)
            problems += claude.history_problems(turns, options, self.signer)
        elif any(block.get("signature") for turn in turns for block in turn["content"]):
            problems.append("This model doesn't support the reasoningContent.reasoningText.signature field.")
        yield from (Fail(400, f"The model returned the following errors: {why}") for why in problems)

    def wire(self, request: Request, answer: Say | Call) -> Wire:
        tokens = self._cache.count(request.model, _as_claude(_prompt(request.body)))
        return Converse(request, answer, self.signer, tokens)

    def key(self, headers: Mapping[str, str]) -> str | None:
        match = _ACCESS_KEY.match(headers.get("Authorization", ""))
        return match[1] if match else super().key(headers)

    def error_body(self, fail: Fail) -> Json:
        return {"message": fail.message}

    def error_headers(self, fail: Fail) -> dict[str, str]:
        return {"x-amzn-ErrorType": fail.code or _ERRORS.get(fail.status, "InternalServerException")}

    def error_stream(self, fail: Fail) -> bytes:
        name = self.error_headers(fail)["x-amzn-ErrorType"]
        return _frame("exception", name[0].lower() + name[1:], fail.body or self.error_body(fail))


def _tools(body: Json) -> list[Json]:
    return list((body.get("toolConfig") or {}).get("tools", ()))


def _prompt(body: Json) -> list[Json]:
    said = (block for message in body["messages"] for block in message["content"])
    return [*_tools(body), *body.get("system", ()), *said]


def _options(body: Json) -> Json:
    """The request's settings under Anthropic's names."""
    config, choice = body.get("inferenceConfig") or {}, (body.get("toolConfig") or {}).get("toolChoice")
    options = {"max_tokens": config.get("maxTokens"), "temperature": config.get("temperature")}
    options["tool_choice"] = {"type": next(iter(choice or ["auto"]))}
    return options | dict(body.get("additionalModelRequestFields") or {})


def _as_claude(blocks: list[Json]) -> list[Json]:
    found: list[Json] = []
    for block in blocks:
        [(kind, value)] = block.items()
        if kind == "cachePoint":
            found[-1]["cache_control"] = value
        elif kind == "toolUse":
            found.append({"type": "tool_use", "id": value["toolUseId"], kind: value})
        elif kind == "toolResult":
            found.append({"type": "tool_result", "tool_use_id": value["toolUseId"], kind: value})
        elif kind == "reasoningContent" and (text := value.get("reasoningText")):
            found.append(
                {"type": "thinking", "thinking": text["text"], "signature": text.get("signature", "")}
            )
        else:
            found.append({"type": "redacted_thinking" if kind == "reasoningContent" else kind, kind: value})
    return found


def _problems(request: Request) -> Iterator[str]:
    body = request.body
    roles = [message["role"] for message in body.get("messages", ())]
    if roles[:1] != ["user"]:
        yield "A conversation must start with a user message."
    if "system" in roles or any(before == role for before, role in pairwise(roles)):
        yield "A conversation must alternate between user and assistant roles."
    if roles[-1] != "user":
        yield "The last turn in the conversation must be a user message."
    yield from _content_problems(body.get("system", []), "system")
    for index, message in enumerate(body["messages"]):
        kinds = {kind for block in message["content"] for kind in block}
        if not kinds:
            yield f"The content field in the Message object at messages.{index} is empty."
        if kinds & {"toolUse", "toolResult"} and not _tools(body):
            yield "The toolConfig field must be defined when using toolUse and toolResult content blocks."
        if kinds >= {"text", "toolResult"} and re.search(r"meta\.|mistral\.", request.model):
            yield "Conversation blocks and tool result blocks cannot be provided in the same turn."
        yield from _content_problems(message["content"], f"messages.{index}.content")
    if "toolConfig" in body:
        if not request.tool_definitions:
            yield "Value at 'toolConfig.tools' failed to satisfy constraint: Member must not be empty"
        if _options(body)["tool_choice"]["type"] not in ("auto", "any", "tool"):
            yield "The value at toolConfig.toolChoice must set one of the following keys: auto, any, tool."
    yield from schemas.bedrock_problems(request.tool_definitions, request.model)


def _content_problems(blocks: list[Json], where: str) -> Iterator[str]:
    for index, block in enumerate(blocks):
        at = f"{where}.{index}"
        if len(block) != 1:
            yield f"The ContentBlock object at {at} must set exactly one key."
        if "text" in block and not block["text"].strip():
            yield f"The text field in the ContentBlock object at {at} is blank."
        if "cachePoint" in block and index == 0:
            yield f"There is nothing available to cache before the cache point at {at}."
        if "image" in block and block["image"]["format"] not in ("png", "jpeg", "gif", "webp"):
            yield f"Value at '{at}.image.format' failed to satisfy constraint: [png, jpeg, gif, webp]"
        if (tool := block.get("toolUse") or block.get("toolResult")) is None:
            continue
        if not _CALL_ID.fullmatch(tool["toolUseId"]):
            yield f"Value at '{at}.toolUseId' failed to satisfy constraint: {_CALL_ID.pattern}"
        if "toolUse" in block and not schemas.NAME.fullmatch(tool["name"]):
            yield f"Value at '{at}.toolUse.name' failed to satisfy constraint: {schemas.NAME.pattern}"
        if "toolUse" in block and not isinstance(tool["input"], dict):
            yield f"The format of the value at {at}.toolUse.input is invalid. Provide a json object."
        if tool.get("status") == "error" and not any(any(part.values()) for part in tool["content"]):
            yield f"The content field at {at}.toolResult cannot be empty when status value is error."


def _cache_faults(request: Request) -> Iterator[Fail]:
    marks = sum("cachePoint" in block for block in _prompt(request.body))
    if marks and not re.search(r"claude|amazon\.nova", request.model):
        yield Fail(403, "You invoked an unsupported model or your request did not allow prompt caching.")
    if marks > MAX_MARKS:
        yield Fail(400, f"A maximum of {MAX_MARKS} blocks with cache_control may be provided. Found {marks}.")
    if "amazon.nova" in request.model:
        for before, block in pairwise(_prompt(request.body)):
            if "cachePoint" in block and before.keys() & {"toolSpec", "toolUse", "toolResult"}:
                yield Fail(400, "Malformed input request: extraneous key [cachePoint] is not permitted.")


def _frame(message_type: str, name: str, payload: Json) -> bytes:
    """One message in AWS's binary event stream."""
    fields = {
        ":message-type": message_type,
        f":{message_type}-type": name,
        ":content-type": "application/json",
    }
    headers = b"".join(
        bytes([len(key)]) + key.encode() + struct.pack(">BH", _STRING_HEADER, len(value)) + value.encode()
        for key, value in fields.items()
    )
    body = json.dumps(payload).encode()
    prelude = struct.pack(">II", len(headers) + len(body) + 16, len(headers))
    message = prelude + struct.pack(">I", zlib.crc32(prelude)) + headers + body
    return message + struct.pack(">I", zlib.crc32(message))


def _event(name: str, **fields: object) -> bytes:
    return _frame("event", name, fields)


class Converse(Wire):
    # The format has no keep-alive of its own.
    keep_alive = _event("contentBlockDelta", contentBlockIndex=0, delta={"text": ""})

    def __init__(self, request: Request, answer: Say | Call, signer: Signer, tokens: Input) -> None:
        thought = claude.thought(request.model, _options(request.body), answer)
        super().__init__(request, answer, thought or "")
        self._tokens = tokens
        self._thinks = thought is not None
        self._signed = {"signature": signer.sign(thought or "")} if "claude" in request.model else {}
        self._uses = [
            {"toolUseId": fresh_id("tooluse_", 22) if call.id is None else call.id, "name": call.name}
            for call in self.calls
        ]

    def whole(self) -> Json:
        content: list[Json] = []
        if self._thinks:
            content.append({"reasoningContent": {"reasoningText": {"text": self.reasoning} | self._signed}})
        if self.pieces:
            content.append({"text": "".join(self.pieces)})
        for use, call in zip(self._uses, self.calls, strict=True):
            content.append({"toolUse": use | {"input": call.parsed or {}}})
        reason = self.answer.finish_reason
        output = {"message": {"role": "assistant", "content": content}}
        return {
            "output": output,
            "stopReason": reason and _STOP_REASONS.get(reason, reason),
        } | self._metadata()

    def opening(self) -> bytes:
        return _event("messageStart", role="assistant")

    def blocks(self) -> Iterator[Block]:
        indexes = count()

        def event(name: str, **fields: object) -> bytes:
            return _event(f"contentBlock{name}", contentBlockIndex=index, **fields)

        def delta(**fields: object) -> bytes:
            return event("Delta", delta=fields)

        # Only a tool call has an event for its start.
        if self._thinks:
            index = next(indexes)
            end = (delta(reasoningContent=self._signed) if self._signed else b"") + event("Stop")
            yield self.thinking(lambda text: delta(reasoningContent={"text": text}), end=end)
        if self.pieces:
            index = next(indexes)
            yield Block([delta(text=piece) for piece in self.pieces], end=event("Stop"))
        for use, call in zip(self._uses, self.calls, strict=True):
            index = next(indexes)
            parts = ["", *halves(call.arguments)] if call.args else [""]
            deltas = [delta(toolUse={"input": part}) for part in parts]
            yield Block(deltas, event("Start", start={"toolUse": use}), event("Stop"))

    def ending(self, finish_reason: str) -> bytes:
        stop = _event("messageStop", stopReason=_STOP_REASONS.get(finish_reason, finish_reason))
        return stop + _event("metadata", **self._metadata())

    def _metadata(self) -> Json:
        """The format has no way to leave usage out, so a server that does not count says zero."""
        tokens, written = (self._tokens, self.tokens_written) if self.answer.usage else (Input(0, 0, 0), 0)
        usage = {
            "inputTokens": tokens.uncached,
            "cacheReadInputTokens": tokens.read,
            "cacheWriteInputTokens": tokens.written,
            "outputTokens": written,
            "totalTokens": sum(tokens) + written,
        }
        return {"usage": usage, "metrics": {"latencyMs": 1}}
