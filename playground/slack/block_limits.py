"""Block Kit's limits."""

import json
import math
import re
from typing import Any

from playground.slack.records import Refusal
from playground.slack.text import Json, elements_of, expanded_blocks, objects_in, text_of

MARKDOWN_LIMIT = 12_000
TASK_STATUSES = ("pending", "in_progress", "complete", "error")
_ANYWHERE = {"actions", "context", "divider", "header", "image", "input", "rich_text", "section", "video"}
_IN_MESSAGES = _ANYWHERE | {"context_actions", "file", "markdown", "plan", "table", "task_card"}
_IN_MESSAGES |= {"data_visualization"}
_MOST_ELEMENTS = {"actions": 25, "context": 10, "context_actions": 5}
_MOST_OPTIONS = {
    "static_select": 100,
    "multi_static_select": 100,
    "overflow": 5,
    "checkboxes": 10,
    "radio_buttons": 10,
}


def check_blocks(blocks: Any, *, in_view: bool = False) -> None:
    try:
        _check_surface(blocks, in_view)
    except (ValueError, KeyError, TypeError, AttributeError) as problem:
        raise Refusal("invalid_blocks", response_metadata={"messages": [repr(problem)]}) from None


def check_view(view: Any, kind: str) -> None:
    if len(json.dumps(view, ensure_ascii=False).encode()) > 250_000:
        raise Refusal("view_too_large")
    try:
        _need(view["type"] == kind, f"the view's type must be {kind}")
        _need(len(view.get("private_metadata", "")) <= 3000, "private_metadata is over 3000 characters")
        _need(len(view.get("callback_id", "")) <= 255, "callback_id is over 255 characters")
        check_blocks(view["blocks"], in_view=True)
        if kind == "modal":
            for key in {"title"} | ({"submit", "close"} & view.keys()):
                _text(view[key], 24, plain=True)
            has_input = any(block["type"] == "input" for block in view["blocks"])
            _need("submit" in view or not has_input, "a dialog with an input needs submit")
    except (ValueError, KeyError, TypeError, AttributeError) as problem:
        raise Refusal("invalid_arguments", response_metadata={"messages": [repr(problem)]}) from None


def are_sources(sources: object) -> bool:
    def is_source(source: object) -> bool:
        match source:
            case {"type": "url", "url": str(url), "text": str(text)}:
                return bool(text and re.fullmatch(r"https?://\S+", url)) and len(url) <= 3000
        return False

    return isinstance(sources, list) and all(map(is_source, sources))


def _need(condition: object, problem: str) -> None:
    if not condition:
        raise ValueError(problem)


def _text(node: Json, most: int, *, plain: bool = False) -> None:
    _need(node["type"] == "plain_text" or (node["type"] == "mrkdwn" and not plain), "wrong type of text")
    _need(isinstance(node["text"], str) and 0 < len(node["text"]) <= most, f"text must be 1 to {most} long")
    _need(("verbatim" if node["type"] == "plain_text" else "emoji") not in node, "wrong flag on text")


def _check_surface(blocks: list[Json], in_view: bool) -> None:
    _need(isinstance(blocks, list), "blocks must be a list")
    for block in blocks:
        _need(block["type"] in (_ANYWHERE if in_view else _IN_MESSAGES), "unsupported type of block")
        _check_block(block)
    markdown = [block["text"] for block in blocks if block["type"] == "markdown"]
    if sum(map(len, markdown)) > MARKDOWN_LIMIT:
        raise Refusal("msg_blocks_too_long")
    count = len(blocks) - len(markdown) + sum(map(expanded_blocks, markdown))
    _need(count <= (100 if in_view else 50), "too many blocks")
    ids = [block["block_id"] for block in blocks if "block_id" in block]
    _need(len(ids) == len(set(ids)), "a block_id is repeated")
    _need(all(0 < len(block_id) <= 255 for block_id in ids), "block_id must be 1 to 255 long")
    _need(sum(block["type"] == "data_visualization" for block in blocks) <= 2, "more than two charts")
    tables = [block for block in blocks if block["type"] == "table"]
    _need(len(text_of(tables).replace("\n", "")) <= 10_000, "tables are over 10000 characters")


def _check_block(block: Json) -> None:
    match kind := block["type"]:
        case "markdown":
            _need(isinstance(block["text"], str) and block["text"], "a markdown block needs text")
            return
        case "section":
            _need("text" in block or block.get("fields"), "a section needs text or fields")
            if "text" in block:
                _text(block["text"], 3000)
            _need(len(block.get("fields", [])) <= 10, "a section holds up to 10 fields")
            for item in block.get("fields", []):
                _text(item, 2000)
        case "header":
            _text(block["text"], 150, plain=True)
        case "input":
            _text(block["label"], 2000, plain=True)
            _need(block["element"], "an input needs an element")
        case "task_card":
            _need(block["task_id"] and isinstance(block["title"], str), "a task card needs an id and a title")
            _need(block["status"] in TASK_STATUSES, "unknown status of a task")
            _need(are_sources(block.get("sources", [])), "a source needs a URL and a text")
            for key in {"details", "output"} & block.keys():
                _need(block[key]["type"] == "rich_text", f"{key} must be rich text")
        case "table":
            _need(0 < len(block["rows"]) <= 100, "a table holds 1 to 100 rows")
            _need(all(len(row) <= 20 for row in block["rows"]), "a table holds up to 20 columns")
        case "data_visualization":
            _label(block["title"], 50)
            _check_chart(block["chart"])
    if most := _MOST_ELEMENTS.get(kind):
        _need(0 < len(block["elements"]) <= most, f"{kind} holds 1 to {most} elements")
    ids = [element["action_id"] for element in elements_of([block])]
    _need(len(ids) == len(set(ids)), "an action_id is repeated in its block")
    _need(all(0 < len(action_id) <= 255 for action_id in ids), "action_id must be 1 to 255 long")
    for node in objects_in(block):
        _check_element(node, kind)


def _label(text: object, most: int) -> None:
    _need(isinstance(text, str) and 0 < len(text) <= most, f"a label must be 1 to {most} long")


def _check_chart(chart: Json) -> None:
    if chart["type"] == "pie":
        _check_points(chart["segments"], 12)
        _need(all(point["value"] > 0 for point in chart["segments"]), "a segment must be above 0")
        return
    _need(chart["type"] in ("bar", "line", "area"), "unknown type of chart")
    axes, names = chart["axis_config"], [series["name"] for series in chart["series"]]
    _need(0 < len(names) == len(set(names)) <= 12, "a chart holds 1 to 12 series with distinct names")
    for key in {"x_label", "y_label"} & axes.keys():
        _label(axes[key], 50)
    for series in chart["series"]:
        _label(series["name"], 20)
        _check_points(series["data"], 20)
        labels = [point["label"] for point in series["data"]]
        _need(sorted(labels) == sorted(axes["categories"]), "a series needs one point for each category")


def _check_points(points: list[Json], most: int) -> None:
    _need(
        0 < len(points) == len({point["label"] for point in points}) <= most, f"1 to {most} distinct labels"
    )
    for point in points:
        _label(point["label"], 20)
        _need(
            type(point["value"]) in (int, float) and math.isfinite(point["value"]), "a value must be a number"
        )


def _check_element(node: Json, block_kind: str) -> None:
    kind = node.get("type")
    if kind in ("plain_text", "mrkdwn"):
        _text(node, 3000)
    elif kind in ("text", "raw_text"):
        _need(node["text"], "text must not be empty")
    elif kind == "button":
        _need(block_kind in ("actions", "section"), "a button belongs in actions or a section")
        _check_button(node)
    elif kind in ("feedback_buttons", "icon_button"):
        _need(block_kind == "context_actions", f"{kind} belongs in context_actions")
        for side in ("positive_button", "negative_button") if kind == "feedback_buttons" else ():
            _need(node[side]["value"], "a feedback button needs a value")
            _check_button(node[side])
    elif kind in _MOST_OPTIONS and "option_groups" not in node:
        _need(0 < len(node["options"]) <= _MOST_OPTIONS[kind], "too many or too few options")
        for option in node["options"]:
            _text(option["text"], 75, plain=kind not in ("checkboxes", "radio_buttons"))
            _need(0 < len(option["value"]) <= 150, "an option's value must be 1 to 150 long")
            if "description" in option:
                _text(option["description"], 75)
        initial = [node["initial_option"]] if "initial_option" in node else node.get("initial_options", [])
        _need(all(option in node["options"] for option in initial), "an initial option is not an option")
    if confirm := node.get("confirm"):
        _text(confirm["title"], 100, plain=True)
        _text(confirm["text"], 300)
        _text(confirm["confirm"], 30, plain=True)
        _text(confirm["deny"], 30, plain=True)


def _check_button(button: Json) -> None:
    _text(button["text"], 75, plain=True)
    value = button.get("value", "none")
    _need(isinstance(value, str) and 0 < len(value) <= 2000, "a button's value must be 1 to 2000 long")
    _need(button.get("style", "primary") in ("primary", "danger"), "unknown style of button")
