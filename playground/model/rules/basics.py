"""Rules for notes, memory, summaries, arithmetic and the practice tracker."""

import re

from playground.model.request import Request
from playground.model.responses import Call
from playground.model.rules.rule import Rule

_ARITHMETIC = re.compile(r"(?:what(?:'?s| is)|calculate|compute)?((?:[-+*/^%×÷().,\d\s]|of\b)+)[=?]*", re.I)


def _calculate(text: str, _: Request) -> Call | None:
    if (match := _ARITHMETIC.fullmatch(text)) and re.search(r"[\d)]\s*[-+*/^%×÷]", match[1]):
        return Call("calculate", {"expression": match[1].strip().replace("×", "*").replace("÷", "/")})
    return None


def _remember(text: str, _: Request) -> Call | None:
    match = re.fullmatch(r"remember\b[\s:,]*(?:that\s+)?(\S.*)", text, re.I | re.S)
    return Call("remember", {"quote": match[1]}) if match else None


def _recall(text: str, _: Request) -> Call | None:
    match = re.fullmatch(r"(?:recall|what did (?:we|i) say about)\s+(\S.*?)\??", text, re.I | re.S)
    return Call("recall", {"query": match[1]}) if match else None


def _summarize(text: str, _: Request) -> Call | None:
    if re.match(r"summari[sz]e\b", text, re.I):
        return Call("summarize", {"scope": "channel"} if "channel" in text.lower() else {})
    return None


def _open_ticket(text: str, _: Request) -> Call | None:
    match = re.fullmatch(r"(?:open|create|file) a ticket\b[\s:,]*(\S.*)?", text, re.I | re.S)
    return Call("tickets__open", {"title": match[1] or "Untitled"}) if match else None


RULES = [
    Rule("What is 12 * (3 + 4)?", "call `calculate`", _calculate),
    Rule("Remember that the demo is on Friday", "call `remember`", _remember),
    Rule("Recall demo", "call `recall`", _recall),
    Rule("Summarize this channel", "call `summarize`", _summarize),
    Rule("Open a ticket: order tea", "wait for your approval", _open_ticket),
]
