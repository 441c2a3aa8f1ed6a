"""OpenAI's Responses API."""

import time
from collections.abc import Iterator
from itertools import count

from playground.model.formats import openai_rules
from playground.model.formats.base import Block, Format, Signer, Wire, fresh_id, halves, named_event
from playground.model.formats.openai_rules import invalid, unknown_faults
from playground.model.reading import responses_items
from playground.model.request import Json, Request
from playground.model.responses import Call, Fail, Say

_PARAMETERS = {
    *("access_programs", "background", "background_options", "context_management", "conversation", "image"),
    *("include", "input", "instructions", "max_output_tokens", "max_tool_calls", "metadata", "model"),
    *("moderation", "parallel_tool_calls", "previous_response_id", "prompt", "prompt_cache_key"),
    *("prompt_cache_options", "prompt_cache_retention", "reasoning", "safety_identifier", "service_tier"),
    *("storage_routing", "store", "stream", "stream_options", "temperature", "text", "tool_choice", "tools"),
    *("top_logprobs", "top_p", "truncation", "user"),
}
_REASONING = ("context", "effort", "experimental", "generate_summary", "mode", "summary")
_TOOL = (
    *("type", "name", "description", "parameters", "strict"),
    *("allowed_callers", "defer_loading", "output_schema"),
)
# For each type of item: how its id begins, and its own fields.
_ITEMS = {
    "message": ("msg", ("role", "content", "phase")),
    "reasoning": ("rs", ("summary", "content", "encrypted_content")),
    "function_call": ("fc", ("call_id", "name", "arguments", "caller", "namespace")),
    "function_call_output": ("fc", ("call_id", "output", "name", "caller", "namespace")),
}
_INPUT_PARTS = {
    "input_text": ("text", "prompt_cache_breakpoint"),
    "input_image": ("image_url", "file_id", "detail", "prompt_cache_breakpoint"),
    "input_file": ("file_data", "file_id", "file_url", "filename", "detail", "prompt_cache_breakpoint"),
}
_OUTPUT_PARTS = {"output_text": ("text", "annotations", "logprobs"), "refusal": ("refusal",)}
_INCOMPLETE = {"length": "max_output_tokens", "content_filter": "content_filter"}
_MIN_OUTPUT_TOKENS = 16


class Responses(Format):
    def __init__(self) -> None:
        super().__init__()
        self._stored: set[str] = set()
        self._reasoning_of: dict[str, str] = {}  # for an item's id, that of the reasoning that led to it

    def faults(self, request: Request) -> Iterator[Fail]:
        body = request.body
        reasoning = body.get("reasoning") or {}
        yield from unknown_faults(body, _PARAMETERS)
        yield from unknown_faults(body.get("stream_options") or {}, ["include_obfuscation"], "stream_options")
        yield from unknown_faults(reasoning, _REASONING, "reasoning")
        yield from openai_rules.model_faults(request, reasoning.get("effort"), "reasoning.effort")
        if openai_rules.NEVER_REASONS.match(request.model):
            if reasoning:
                yield openai_rules.unsupported("reasoning")
            if "reasoning.encrypted_content" in (body.get("include") or ()):
                yield Fail(400, "Encrypted content is not supported with this model.", param="include")
        if (body.get("max_output_tokens") or _MIN_OUTPUT_TOKENS) < _MIN_OUTPUT_TOKENS:
            yield invalid("max_output_tokens", "integer below minimum value", "integer_below_min_value")
        if not (items := responses_items(body)):
            yield Fail(400, "Missing required parameter: 'input'.", code="missing_required_parameter")
        for index, item in enumerate(items):
            yield from _item_faults(item, f"input[{index}]")
        yield from self._reasoning_faults(items, stateless=body.get("store") is False)
        yield from _pairing_faults(items)
        for index, tool in enumerate(body.get("tools") or ()):
            yield from unknown_faults(tool, _TOOL, f"tools[{index}]")
        if request.tool_definitions:
            yield from openai_rules.tool_faults(request.tool_definitions)

    def _reasoning_faults(self, items: list[Json], stateless: bool) -> Iterator[Fail]:
        seen: set[str] = set()
        for item, following in zip(items, [*items[1:], {}], strict=True):
            name = item.get("id") or ""
            if name and name in seen:
                yield Fail(400, f"Duplicate item found with id {name}.", param="input")
            seen.add(name)
            if (needed := self._reasoning_of.get(name)) and needed not in seen:
                yield Fail(
                    400,
                    f"Item '{name}' of type '{item.get('type', 'message')}' was provided without its "
                    f"required 'reasoning' item: '{needed}'.",
                    param="input",
                )
            if item.get("type") != "reasoning":
                continue
            if sealed := item.get("encrypted_content"):
                if not self.signer.signed("reasoning", sealed):
                    message = f"The encrypted content for item {name} could not be verified."
                    yield Fail(400, message, code="invalid_encrypted_content")
            elif stateless or name not in self._stored:
                why = " Items are not persisted when `store` is set to false." if stateless else ""
                yield Fail(404, f"Item with id '{name}' not found.{why}", param="input")
            if following.get("role", following.get("type")) not in (
                "assistant",
                "function_call",
                "reasoning",
            ):
                message = (
                    f"Item '{name}' of type 'reasoning' was provided without its required following item."
                )
                yield Fail(400, message, param="input")

    def wire(self, request: Request, answer: Say | Call) -> Wire:
        wire = Output(request, answer, self.signer)
        if wire.items and wire.items[0]["type"] == "reasoning":
            first, *rest = (item["id"] for item in wire.items)
            self._reasoning_of |= dict.fromkeys(rest, first)
            if request.body.get("store") is not False:
                self._stored.add(first)
        return wire

    def error_stream(self, fail: Fail) -> bytes:
        error = fail.payload().get("error", {})
        failed = {"code": error.get("code") or "server_error", "message": error.get("message")}
        response = _envelope("")
        return (
            named_event("response.created", sequence_number=0, response=response)
            + named_event("error", sequence_number=1, error=error)
            + named_event(
                "response.failed",
                sequence_number=2,
                response=response | {"status": "failed", "error": failed},
            )
        )


def _item_faults(item: Json, at: str) -> Iterator[Fail]:
    kind = item.get("type", "message")
    if kind not in _ITEMS:
        yield invalid(f"{at}.type", f"'{kind}' is not a supported value")
    prefix, fields = _ITEMS[kind]
    yield from unknown_faults(item, ("type", "id", "status", *fields), at)
    if item.get("id") is not None and not item["id"].startswith(prefix):
        yield invalid(f"{at}.id", f"'{item['id']}'. Expected an ID that begins with '{prefix}'")
    if kind == "function_call":
        yield from openai_rules.call_faults(item["call_id"], item, at)
    elif kind == "reasoning":
        if "summary" not in item:
            yield Fail(400, f"Missing required parameter: '{at}.summary'.", code="missing_required_parameter")
        for index, part in enumerate(item["summary"]):
            yield from unknown_faults(part, ("type", "text"), f"{at}.summary[{index}]")
    else:
        if kind == "message" and item["role"] not in ("system", "developer", "user", "assistant"):
            yield invalid(f"{at}.role", f"'{item['role']}' is not a supported value")
        field = "content" if kind == "message" else "output"
        parts = _OUTPUT_PARTS if item.get("role") == "assistant" else _INPUT_PARTS
        for index, part in enumerate(() if isinstance(item[field], str) else item[field]):
            if part["type"] not in parts:
                yield invalid(f"{at}.{field}[{index}].type", f"supported values are {', '.join(parts)}")
            yield from unknown_faults(part, ("type", *parts[part["type"]]), f"{at}.{field}[{index}]")


def _pairing_faults(items: list[Json]) -> Iterator[Fail]:
    waiting: list[str] = []
    for item in items:
        if item.get("type") == "function_call":
            waiting.append(item["call_id"])
        elif item.get("type") == "function_call_output":
            if item["call_id"] not in waiting:
                message = f"No tool call found for function call output with call_id {item['call_id']}."
                yield Fail(400, message, param="input")
            waiting.remove(item["call_id"])
    for call_id in waiting:
        yield Fail(400, f"No tool output found for function call {call_id}.", param="input")


def _envelope(model: str) -> Json:
    head = {"id": fresh_id("resp_"), "object": "response", "created_at": int(time.time()), "model": model}
    state: Json = {"status": "in_progress", "output": [], "error": None, "incomplete_details": None}
    return head | state | {"parallel_tool_calls": True, "tool_choice": "auto", "tools": [], "usage": None}


class Output(Wire):
    """A finish reason that the format does not have, such as "error", makes a failed response."""

    def __init__(self, request: Request, answer: Say | Call, signer: Signer) -> None:
        super().__init__(request, answer)
        self._sequence = count()
        self._envelope = _envelope(request.model) | {"text": {"format": {"type": "text"}}}
        self.items: list[Json] = []
        effort = (request.body.get("reasoning") or {}).get("effort")
        if self.thoughts or (openai_rules.REASONS.match(request.model) and effort != "none"):
            summary = [{"type": "summary_text", "text": self.reasoning}] if self.thoughts else []
            self._add("reasoning", summary=summary, encrypted_content=signer.sign("reasoning"))
        status = "incomplete" if answer.finish_reason in _INCOMPLETE else "completed"
        if self.pieces:
            part = {"type": "output_text", "text": "".join(self.pieces), "annotations": [], "logprobs": []}
            self._add("message", role="assistant", content=[part], status=status)
        for call in self.calls:
            call_id = fresh_id("call_") if call.id is None else call.id
            self._add(
                "function_call", call_id=call_id, name=call.name, arguments=call.arguments, status=status
            )

    def _add(self, kind: str, **fields: object) -> None:
        self.items.append({"id": fresh_id(f"{_ITEMS[kind][0]}_", 32), "type": kind} | fields)

    def whole(self) -> Json:
        response = self._envelope | {"output": self.items, "status": "completed"}
        if (reason := self.answer.finish_reason) in _INCOMPLETE:
            response |= {"status": "incomplete", "incomplete_details": {"reason": _INCOMPLETE[reason]}}
        elif reason not in ("stop", "tool_calls"):
            return response | {"status": "failed", "error": {"code": "server_error", "message": Fail.message}}
        if self.answer.usage:
            response["usage"] = {
                "input_tokens": self.tokens_read,
                "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
                "output_tokens": self.tokens_written,
                "output_tokens_details": {"reasoning_tokens": len(self.thoughts)},
                "total_tokens": self.tokens_read + self.tokens_written,
            }
        return response

    def opening(self) -> bytes:
        return b"".join(self._event(kind, response=self._envelope) for kind in ("created", "in_progress"))

    def blocks(self) -> Iterator[Block]:
        for index, item in enumerate(self.items):
            if item["type"] == "reasoning":  # until the item is done, its encrypted content is incomplete
                empty: Json = {"summary": [], "encrypted_content": halves(item["encrypted_content"])[0]}
            else:
                empty = {"content": []} if item["type"] == "message" else {"arguments": ""}
                empty["status"] = "in_progress"
            added = self._event("output_item.added", output_index=index, item=item | empty)
            inner = self._inside(item, {"item_id": item["id"], "output_index": index})
            done = self._event("output_item.done", output_index=index, item=item)
            yield Block(inner.deltas, added + inner.start, inner.end + done)

    def _inside(self, item: Json, at: Json) -> Block:
        if item["type"] == "function_call":
            name, arguments = "function_call_arguments", item["arguments"]
            deltas = [self._event(f"{name}.delta", **at, delta=half) for half in halves(arguments)]
            return Block([b"", *deltas], end=self._event(f"{name}.done", **at, arguments=arguments))
        if item["type"] == "message":
            [part], pieces, holder, name = item["content"], self.pieces, "content_part", "output_text"
            at |= {"content_index": 0, "logprobs": []}
        elif item["summary"]:
            [part], pieces = item["summary"], self.thoughts
            holder, name = "reasoning_summary_part", "reasoning_summary_text"
            at |= {"summary_index": 0}
        else:
            return Block([])
        start = self._event(f"{holder}.added", **at, part=part | {"text": ""})
        deltas = [self._event(f"{name}.delta", **at, delta=piece) for piece in pieces]
        end = self._event(f"{name}.done", **at, text=part["text"])
        return Block(deltas, start, end + self._event(f"{holder}.done", **at, part=part))

    def ending(self, finish_reason: str) -> bytes:
        response = self.whole()
        return self._event(response["status"], response=response)

    def _event(self, kind: str, /, **fields: object) -> bytes:
        return named_event(f"response.{kind}", sequence_number=next(self._sequence), **fields)
