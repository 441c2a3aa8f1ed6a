"""Rules for reading a channel or a linked thread."""

import re

from playground.model.request import Request
from playground.model.responses import Call
from playground.model.rules.rule import Rule

_CHANNEL = re.compile(r"#[\w-]+")
_LINK = re.compile(r"https?://\S+/archives/\w+/p\d+[^\s)>]*")


def _channel_in(text: str) -> dict[str, str]:
    return {"channel": match[0]} if (match := _CHANNEL.search(text)) else {}


def _catch_up(text: str, _: Request) -> Call | None:
    if re.match(r"catch (?:me|us) up\b|what did i miss\b", text, re.I):
        return Call("read_slack", {**_channel_in(text), "hours": 24})
    return None


def _read(text: str, _: Request) -> Call | None:
    if link := _LINK.search(text):
        return Call("read_slack", {"link": link[0]})
    is_meant = re.match(r"read (?:#|this channel)", text, re.I) or re.search(r"\bthe above\W*$", text, re.I)
    return Call("read_slack", _channel_in(text)) if is_meant else None


def _summarize(text: str, _: Request) -> Call | None:
    if match := re.fullmatch(r"(?:summari[sz]e|sum up)\s+(#[\w-]+)[\s:,.]*(.*)", text, re.I | re.S):
        return Call("summarize", {"channel": match[1], **({"focus": match[2]} if match[2] else {})})
    return None


RULES = [
    Rule("Catch me up on #random", "call `read_slack`", _catch_up),
    Rule("What do you think of the above? Or paste a message's link", "call `read_slack`", _read),
    Rule("Summarize #random: where do we eat?", "call `summarize` for that channel", _summarize),
]
