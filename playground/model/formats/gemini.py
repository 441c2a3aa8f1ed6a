"""Google's Gemini API."""

import base64
import re
from collections.abc import Collection, Iterator, Mapping

from playground.model import schemas
from playground.model.formats.base import Block, Format, Signer, Wire, event, fresh_id
from playground.model.reading import camel_keys, gemini_declarations
from playground.model.request import Json, Request
from playground.model.responses import Call, Fail, Say

_PARAMETERS = (
    *("model", "contents", "tools", "toolConfig", "safetySettings", "systemInstruction", "generationConfig"),
    *("cachedContent", "serviceTier", "store"),
)
_DATA = {"text", "inlineData", "fileData", "functionCall", "functionResponse"}
_PART = {*_DATA, "thought", "thoughtSignature", "partMetadata", "mediaResolution", "videoMetadata"}
_SIGNS = re.compile(r"gemini-[3-9]")
# What Google says to send with a call that Gemini did not make. It takes them in base64 too.
_DUMMIES = ("skip_thought_signature_validator", "context_engineering_is_the_way_to_go")
_ACCEPTED = {*_DUMMIES, *(base64.b64encode(dummy.encode()).decode() for dummy in _DUMMIES)}
_FINISH_REASONS = {"stop": "STOP", "tool_calls": "STOP", "length": "MAX_TOKENS", "content_filter": "SAFETY"}
_STATUSES = {
    400: "INVALID_ARGUMENT",
    401: "UNAUTHENTICATED",
    403: "PERMISSION_DENIED",
    404: "NOT_FOUND",
    429: "RESOURCE_EXHAUSTED",
    503: "UNAVAILABLE",
    504: "DEADLINE_EXCEEDED",
}


def sign(signer: Signer) -> str:
    return signer.sign("thought")


def signature_problems(signer: Signer, signature: str | None, needed: bool) -> Iterator[str]:
    """Only the first call of each step in the current turn needs one."""
    if not signature and needed:
        yield "Function call is missing a thought_signature in functionCall parts."
    if signature and signature not in _ACCEPTED and not signer.signed("thought", signature):
        yield "Corrupted thought signature."


class Gemini(Format):
    def faults(self, request: Request) -> Iterator[Fail]:
        return (Fail(400, problem) for problem in self._problems(request))

    def _problems(self, request: Request) -> Iterator[str]:
        body = camel_keys(request.body)
        yield from _unknown(body, _PARAMETERS, "")
        if not body.get("contents"):
            yield "GenerateContentRequest.contents: contents is not specified"
        turns = [(c.get("role", "user"), [*map(camel_keys, c.get("parts", ()))]) for c in body["contents"]]
        yield from _order_problems(turns)
        asked = max(
            (i for i, (role, parts) in enumerate(turns) if role == "user" and not _named(parts, "Response")),
            default=-1,
        )
        for index, (_, parts) in enumerate(turns):
            first_call = next((part for part in parts if "functionCall" in part), None)
            for position, part in enumerate(parts):
                at = f"contents[{index}].parts[{position}]"
                yield from _unknown(part, _PART, at)
                if len(part.keys() & _DATA) != 1:
                    yield f"{at}.data: required oneof field 'data' must have one initialized field"
                needed = part is first_call and index > asked and bool(_SIGNS.match(request.model))
                yield from signature_problems(self.signer, part.get("thoughtSignature"), needed)
        yield from _thinking_problems(request.model, camel_keys(body.get("generationConfig") or {}))
        as_json = {f["name"] for f in gemini_declarations(body) if "parametersJsonSchema" in f}
        if any(f["name"] in as_json and "parameters" in f for f in gemini_declarations(body)):
            yield "parameters_json_schema must not be set when parameters is set."
        yield from schemas.gemini_problems(request.tool_definitions, json_schema=as_json)
        if "functionCallingConfig" in camel_keys(body.get("toolConfig") or {}) and not body.get("tools"):
            yield "Function calling config is set without function_declarations."

    def wire(self, request: Request, answer: Say | Call) -> Wire:
        return Candidate(request, answer, sign(self.signer) if _SIGNS.match(request.model) else None)

    def key(self, headers: Mapping[str, str]) -> str | None:
        return headers.get("x-goog-api-key")

    def error_body(self, fail: Fail) -> Json:
        status = 500 if fail.status == 200 else fail.status
        error: Json = {"code": status, "message": fail.message}
        error["status"] = fail.code or _STATUSES.get(status, "INTERNAL")
        if fail.retry_after is not None:
            kind = "type.googleapis.com/google.rpc.RetryInfo"
            error["details"] = [{"@type": kind, "retryDelay": f"{fail.retry_after:g}s"}]
        return {"error": error}


def _unknown(value: Json, known: Collection[str], at: str) -> Iterator[str]:
    for key in value:
        if key not in known:
            yield f"Invalid JSON payload received. Unknown name \"{key}\" at '{at}': Cannot find field."


def _named(parts: list[Json], kind: str) -> list[str]:
    return [part[f"function{kind}"].get("name", "") for part in parts if f"function{kind}" in part]


def _order_problems(turns: list[tuple[str, list[Json]]]) -> Iterator[str]:
    before = None
    waiting: list[str] = []
    for index, (role, parts) in enumerate(turns):
        if role not in ("user", "model"):
            yield "Please use a valid role: user, model."
        if not parts:
            yield f"GenerateContentRequest.contents[{index}].parts: contents.parts must not be empty."
        results = _named(parts, "Response")
        if "" in results:
            yield f"contents[{index}].parts.function_response.name: Name cannot be empty."
        if bool(results) != bool(waiting):
            yield "Please ensure that function response turn comes immediately after a function call turn."
        if sorted(results) != sorted(waiting):
            yield (
                "Please ensure that the number of function response parts is equal to the number of function "
                "call parts of the function call turn."
            )
        if (waiting := _named(parts, "Call")) and before != "user":
            yield (
                "Please ensure that function call turn comes immediately after a user turn or after a "
                "function response turn."
            )
        before = role
    if before != "user":
        yield "Please ensure that multiturn requests end with a user role or a function response."


def _thinking_problems(model: str, config: Json) -> Iterator[str]:
    thinking = camel_keys(config.get("thinkingConfig") or {})
    if "thinkingLevel" in thinking and "thinkingBudget" in thinking:
        yield "You can only set only one of thinking budget and thinking level."
    if "thinkingLevel" in thinking and model.startswith("gemini-2"):
        yield "Thinking level is not supported for this model."


class Candidate(Wire):
    """Calls come whole. If the arguments of one are not JSON, none comes, and the finish reason says so."""

    keep_alive = b"\r\n"

    def __init__(self, request: Request, answer: Say | Call, signature: str | None) -> None:
        super().__init__(request, answer)
        self._id = fresh_id("")
        self._thought = self._said = 0
        self._malformed = any(call.parsed is None for call in self.calls)
        self._calls: list[Json] = []
        for call in [] if self._malformed else self.calls:
            call_id = call.id or (signature and fresh_id("", 8))
            named = {"name": call.name, "args": call.parsed} | ({"id": call_id} if call_id else {})
            self._calls.append({"functionCall": named})
        self._last: Json = {"text": ""}
        if signature:
            (self._calls[0] if self._calls else self._last)["thoughtSignature"] = signature

    def whole(self) -> Json:
        self._thought, self._said = len(self.thoughts), self.tokens_written - len(self.thoughts)
        parts: list[Json] = [{"text": self.reasoning, "thought": True}] if self.thoughts else []
        if self.pieces or not self._calls:
            parts.append(self._last | {"text": "".join(self.pieces)})
        return self._response([*parts, *self._calls], self.answer.finish_reason)

    def opening(self) -> bytes:
        return b""

    def blocks(self) -> Iterator[Block]:
        parts: list[Json] = [{"text": text, "thought": True} for text in self.thoughts]
        deltas = []
        for part in [*parts, *({"text": piece} for piece in self.pieces), *self._calls]:
            self._thought += "thought" in part
            self._said += "thought" not in part
            deltas.append(event(self._response([part])))
        yield Block(deltas)

    def ending(self, finish_reason: str) -> bytes:
        self._said = self.tokens_written - self._thought
        return event(self._response([self._last], finish_reason))

    def _response(self, parts: list[Json], reason: str | None = None) -> Json:
        candidate: Json = {"content": {"role": "model", "parts": parts}, "index": 0}
        if reason:
            reason = _FINISH_REASONS.get(reason, reason)
            if self._malformed and reason == "STOP":
                reason = "MALFORMED_FUNCTION_CALL"
            if reason in ("SAFETY", "MALFORMED_FUNCTION_CALL"):
                del candidate["content"]
            candidate["finishReason"] = reason
        response: Json = {
            "candidates": [candidate],
            "modelVersion": self.request.model,
            "responseId": self._id,
        }
        if self.answer.usage:  # each chunk has the totals so far
            response["usageMetadata"] = {
                "promptTokenCount": self.tokens_read,
                "candidatesTokenCount": self._said,
                "thoughtsTokenCount": self._thought,
                "totalTokenCount": self.tokens_read + self._said + self._thought,
            }
        return response
