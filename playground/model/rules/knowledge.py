"""The rule for the knowledge base."""

import re

from playground.model.request import Request
from playground.model.responses import Call
from playground.model.rules.rule import Rule


def _search(text: str, _: Request) -> Call | None:
    match = re.fullmatch(
        r"what do (?:our|the) doc(?:ument)?s say (?:about|on)\s+(\S.*?)\??", text, re.I | re.S
    )
    return Call("search_knowledge_base", {"query": match[1]}) if match else None


RULES = [Rule("What do our documents say about time off?", "call `search_knowledge_base`", _search)]
