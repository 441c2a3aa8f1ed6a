"""Rules for sending the last answer as a file, and for charts."""

import re

from playground.model.request import Request, text_of
from playground.model.responses import Call
from playground.model.rules.rule import Rule
from playground.model.rules.tables import sql_for

_SEND = re.compile(r"send (?:me )?(?:that|this|it) as (?:an? )?(file|csv|xlsx|excel)(?: file)?\W*", re.I)
_CHART = re.compile(r"(?:draw an? )?(?:(bar|line|area|pie) )?(?:chart|plot):?(?: of)? (.+?)[.?]*", re.I)
_POINT = re.compile(r"\s*([^,]+?):? (-?\d+(?:\.\d+)?)\s*(?:,|$)")


def _send(text: str, request: Request) -> Call | None:
    """The last answer: the result of its query if it made one, and else its words."""
    if not (asked := _SEND.fullmatch(text)):
        return None
    ending = {"file": "", "csv": ".csv"}.get(asked[1].lower(), ".xlsx")
    words = ""
    for message in reversed(request.messages):
        for call in message.get("tool_calls") or ():
            if sql := (Call("", call["function"]["arguments"]).parsed or {}).get("sql"):
                return Call("send_file", {"name": f"result{ending or '.csv'}", "sql": sql})
        if message["role"] == "assistant":
            words = words or text_of(message)
        elif message["role"] == "user" and words:
            break
    return Call("send_file", {"name": f"answer{ending or '.md'}", "text": words or "Nothing was said yet."})


def _chart(text: str, request: Request) -> Call | None:
    if not (asked := _CHART.fullmatch(text)):
        return None
    kind, what = (asked[1] or "bar").lower(), asked[2]
    if sql := sql_for(what, request) or sql_for(f"total {what}", request):
        return Call("chart", {"title": what.capitalize(), "kind": kind, "sql": sql})
    if not (points := _POINT.findall(what)):
        return None
    labels, values = [label for label, _ in points], [float(value) for _, value in points]
    return Call("chart", {"title": "Your figures", "kind": kind, "labels": labels, "values": values})


RULES = [
    Rule("Send that as a file", "call `send_file` with my last answer or its query", _send),
    Rule("Chart amount by region", "call `chart` on that table; or say “pie chart tea 3, coffee 5”", _chart),
]
