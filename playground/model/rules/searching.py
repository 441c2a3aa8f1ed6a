"""The rule for searching Slack."""

import re

from playground.model.request import Request
from playground.model.responses import Call
from playground.model.rules.rule import Rule

_SEARCH = re.compile(
    r"search\s+(?:slack\s+|(?:in\s+)?(?P<channel>#\S+|this channel)\s+)?for\s+(?P<query>\S.*?)[.?!]*",
    re.I | re.S,
)


def _search(text: str, _: Request) -> Call | None:
    match = _SEARCH.fullmatch(text)
    return Call("search_slack", {k: v for k, v in match.groupdict().items() if v}) if match else None


RULES = [Rule("Search for lunch, or search #random for lunch", "call `search_slack`", _search)]
