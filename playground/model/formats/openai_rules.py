"""What OpenAI refuses in both of its formats."""

import re
from collections.abc import Collection, Iterator

from playground.model import schemas
from playground.model.request import Json, Request
from playground.model.responses import Fail

REASONS = re.compile(r"(gpt-[56]|o\d)(?!.*-chat)")
NEVER_REASONS = re.compile(r"gpt-[34]|gpt-5-chat")

_ALWAYS_REASONS = re.compile(r"o\d|gpt-5(-|$)")
_EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")
_MAX_CALL_ID = 64


def invalid(param: str, why: str, code: str = "invalid_value") -> Fail:
    return Fail(400, f"Invalid '{param}': {why}.", param=param, code=code)


def unsupported(param: str) -> Fail:
    message = f"Unsupported parameter: '{param}' is not supported with this model."
    return Fail(400, message, param=param, code="unsupported_parameter")


def unknown_faults(value: Json, known: Collection[str], at: str = "") -> Iterator[Fail]:
    for key in value:
        if key not in known:
            param = f"{at}.{key}".lstrip(".")
            yield Fail(400, f"Unknown parameter: '{param}'.", param=param, code="unknown_parameter")


def name_faults(name: str, param: str) -> Iterator[Fail]:
    if not schemas.NAME.fullmatch(name):
        yield invalid(param, f"string does not match pattern '^{schemas.NAME.pattern}$'")


def call_faults(call_id: str, function: Json, at: str) -> Iterator[Fail]:
    yield from name_faults(function["name"], f"{at}.name")
    if len(call_id) > _MAX_CALL_ID:
        yield invalid(f"{at}.id", "string too long", "string_above_max_length")
    if not isinstance(function["arguments"], str):
        yield invalid(f"{at}.arguments", "expected a string", "invalid_type")


def model_faults(request: Request, effort: str | None, param: str) -> Iterator[Fail]:
    if not request.model:
        yield Fail(400, "you must provide a model parameter")
    if effort is None:
        return
    if NEVER_REASONS.match(request.model):
        yield unsupported(param)
    if effort not in _EFFORTS or (effort == "none" and _ALWAYS_REASONS.match(request.model)):
        message = f"Unsupported value: '{param}' does not support '{effort}' with this model."
        yield Fail(400, message, param=param, code="unsupported_value")
    if effort != "none" and REASONS.match(request.model) and request.body.get("temperature") not in (None, 1):
        yield unsupported("temperature")


def tool_faults(tools: list[Json]) -> Iterator[Fail]:
    for problem in schemas.openai_problems(tools):
        code = "invalid_function_parameters" if problem.startswith("Invalid schema") else "invalid_value"
        yield Fail(400, problem, param="tools", code=code)
