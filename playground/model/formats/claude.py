"""Claude's rules for thinking, which hold at Anthropic and on Bedrock. Blocks have Anthropic's shape."""

import re
from collections.abc import Iterator

from playground.model.formats.base import THOUGHT, Signer
from playground.model.request import Json
from playground.model.responses import Call, Say

_THINKS_UNASKED = re.compile(r"claude-(opus-5|sonnet-5|fable|mythos)")
_ALWAYS_THINKS = re.compile(r"claude-(sonnet-5-5|fable|mythos)")
_NO_BUDGET = re.compile(r"claude-(opus-4-[78]|opus-5|sonnet-5|fable|mythos)")
_ONLY_BUDGET = re.compile(r"claude-(3|\w+-4-([015]\b|20))")
_MIN_BUDGET = 1024


def thought(model: str, options: Json, answer: Say | Call) -> str | None:
    """The text of the thinking block, if there is one. The newer models send it empty unless asked."""
    thinking = options.get("thinking") or {}
    if thinking.get("type") == "disabled":
        return None
    if answer.reasoning:
        return answer.reasoning
    if not thinking and not _THINKS_UNASKED.search(model):
        return None
    display = thinking.get("display") or ("omitted" if _NO_BUDGET.search(model) else "summarized")
    return THOUGHT if display == "summarized" else ""


def option_problems(model: str, options: Json) -> Iterator[str]:
    thinking = options.get("thinking") or {}
    kind = thinking.get("type")
    refused = {"enabled": _NO_BUDGET, "adaptive": _ONLY_BUDGET, "disabled": _ALWAYS_THINKS}
    if kind in refused and refused[kind].search(model):
        yield f'"thinking.type.{kind}" is not supported for this model.'
    if (options.get("output_config") or {}).get("effort") and "claude-haiku-4" in model:
        yield "This model does not support the effort parameter."
    if kind in ("enabled", "adaptive") and options.get("temperature") not in (None, 1):
        yield "`temperature` may only be set to 1 when thinking is enabled."
    if kind == "enabled":
        if thinking["budget_tokens"] < _MIN_BUDGET:
            yield f"thinking.enabled.budget_tokens: Input should be greater than or equal to {_MIN_BUDGET}"
        if (limit := options.get("max_tokens")) and limit <= thinking["budget_tokens"]:
            yield "`max_tokens` must be greater than `thinking.budget_tokens`."
        if (options.get("tool_choice") or {}).get("type") in ("any", "tool"):
            yield "Thinking may not be enabled when tool_choice forces tool use."


def history_problems(turns: list[Json], options: Json, signer: Signer) -> Iterator[str]:
    """`turns` alternate between the user and the assistant."""
    opening = None  # the assistant's first turn since the user last said more than tool results
    for index, turn in enumerate(turns):
        kinds = [block["type"] for block in turn["content"]]
        for position, block in enumerate(turn["content"]):
            at = f"messages.{index}.content.{position}"
            if block["type"] == "redacted_thinking":
                yield f"{at}: Invalid `data` in `redacted_thinking` block"
            if block["type"] == "thinking" and not signer.signed(block["thinking"], block["signature"]):
                yield f"{at}: Invalid `signature` in `thinking` block"
        if turn["role"] == "user":
            opening = opening if "tool_result" in kinds else None
        elif kinds[-1] == "thinking":
            yield f"messages.{index}: The final block in an assistant message cannot be `thinking`."
        elif opening is None:
            opening = index
    if turns[-1]["role"] == "assistant":
        yield (
            "This model does not support assistant message prefill. The conversation must end with a user "
            "message."
        )
    manual = (options.get("thinking") or {}).get("type") == "enabled"
    if manual and opening is not None and (found := turns[opening]["content"][0]["type"]) != "thinking":
        yield (
            f"messages.{opening}.content.0.type: Expected `thinking` or `redacted_thinking`, but found "
            f"`{found}`. When `thinking` is enabled, a final `assistant` message must start with a thinking "
            "block."
        )


def pairing_problems(turns: list[Json]) -> Iterator[str]:
    waiting: list[str] = []
    seen: set[str] = set()
    for index, turn in enumerate([*turns, {"content": []}]):
        blocks = turn["content"]
        results = [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"]
        if stray := [name for name in results if name not in waiting or results.count(name) > 1]:
            yield f"messages.{index}: unexpected `tool_use_id` found in `tool_result` blocks: {stray[0]}."
        leading = [block.get("tool_use_id") for block in blocks[: len(results)]]
        if missing := [name for name in waiting if name not in leading]:
            yield (
                f"messages.{index - 1}: `tool_use` ids were found without `tool_result` blocks immediately "
                f"after: {', '.join(missing)}."
            )
        waiting = [block["id"] for block in blocks if block["type"] == "tool_use"]
        if seen.intersection(waiting) or len(set(waiting)) < len(waiting):
            yield f"messages.{index}: `tool_use` ids must be unique"
        seen.update(waiting)
