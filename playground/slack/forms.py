"""What a person's choices look like in a payload."""

from collections.abc import Iterator
from typing import Any

from playground.slack.records import View
from playground.slack.text import Json, elements_of

_ONE_OPTION = ("radio_buttons", "static_select", "overflow")
_MANY_OPTIONS = ("checkboxes", "multi_static_select")


def controls(blocks: list[Json]) -> Iterator[tuple[str, Json, Json]]:
    """A block id, block and control for each control. Slack makes up an id for a block that has none."""
    for index, block in enumerate(blocks):
        for element in elements_of([block]):
            yield block.get("block_id", f"auto{index}"), block, element


def _option(element: Json, value: str) -> Json:
    options: list[Json] = element["options"]
    for option in options:
        if option["value"] == value:
            return option
    raise ValueError(f"{element['action_id']} has no option {value!r}")


def state_of(element: Json, value: Any) -> Json:
    """`value` is an option's value, a list of them, True for all, text, Slack's own shape, or None."""
    kind = element["type"]
    if isinstance(value, dict):
        return {"type": kind, **value}
    if kind in _ONE_OPTION:
        chosen = element.get("initial_option") if value is None else _option(element, value)
        return {"type": kind, "selected_option": chosen}
    if kind in _MANY_OPTIONS:
        if value is None:
            ticked = element.get("initial_options", [])
        elif isinstance(value, bool):
            ticked = element["options"] if value else []
        else:
            ticked = [_option(element, item) for item in ([value] if isinstance(value, str) else value)]
        return {"type": kind, "selected_options": ticked}
    return {"type": kind, "value": element.get("initial_value") if value is None else value or None}


def form_state(view: View, values: Json, *, submitting: bool = False) -> Json:
    """`state.values`. Keys of `values` are action ids, or block ids with or without action ids inside."""
    state: Json = {}
    unused = set(values)
    for block_id, block, element in controls(view.blocks):
        if element["type"] in ("button", "overflow"):
            continue
        action_id = element["action_id"]
        unused -= {block_id, action_id}
        value = values.get(block_id, values.get(action_id, view.chosen.get(action_id)))
        if isinstance(value, dict):
            value = value.get(action_id, value)
        entry = state.setdefault(block_id, {})[action_id] = state_of(element, value)
        required = submitting and block["type"] == "input" and not block.get("optional")
        if required and not any(filled for key, filled in entry.items() if key != "type"):
            raise ValueError(f"Slack would not submit this dialog: {action_id} is required")
    if unused:
        raise ValueError(f"The dialog has no input named {sorted(unused)}")
    return state


def action_of(blocks: list[Json], action_id: str, value: Any) -> Json:
    """Using a control. `value` picks among buttons of one id, a feedback button, or options."""
    for block_id, _, element in controls(blocks):
        if element["action_id"] != action_id:
            continue
        action = {"type": element["type"], "action_id": action_id, "block_id": block_id}
        if element["type"] == "feedback_buttons":
            buttons = {side: element[f"{side}_button"] for side in ("positive", "negative")}
        elif element["type"] in ("button", "icon_button"):
            buttons = {"": element}
        else:
            return action | state_of(element, value)
        for side, button in buttons.items():
            if value in (None, side, button.get("value")):
                return action | {key: button[key] for key in ("text", "value", "style") if key in button}
    present = [element["action_id"] for element in elements_of(blocks)]
    raise ValueError(f"No control {action_id!r} with the value {value!r}; there are {present}")
