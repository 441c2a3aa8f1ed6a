"""Links into Slack, in the spellings that its clients and people produce."""

import re
from typing import NamedTuple
from urllib.parse import unquote

_NAME = r"[^/?#&|>)\s]+"
_TS = r"\d{9,10}\.\d{6}"
_PATH = re.compile(
    rf"/(?:archives|messages|client/[TE]\w+)/(?P<channel>{_NAME})"
    rf"(?:/thread/(?P<thread_in>\w+)-(?P<thread>{_TS}))?(?:/p?(?P<ts>\d{{9,10}}\.?\d{{6}}))?"
)
_QUERY = re.compile(r"(?:slack://channel|/app_redirect)\?(?:\S*?[&;])?(?:id|channel)=(?P<channel>[\w-]+)")
_MESSAGE = re.compile(rf"[?&;]message(?:_ts)?=({_TS})")
_THREAD = re.compile(rf"[?&;]thread_ts=({_TS})")


class Permalink(NamedTuple):
    channel: str  # an id, or in an old link a name
    ts: str = ""  # empty for a link to the channel itself
    thread: str = ""  # the root's ts, if the link gives it


def parse(text: str) -> Permalink | None:
    """The first link in the text. Its host is ignored: Grid, GovSlack and the web client each have theirs."""
    text = unquote(text)
    if not (match := _PATH.search(text) or _QUERY.search(text)):
        return None
    parts = match.groupdict(default="")
    digits = parts.get("ts", "").replace(".", "")
    thread = parts.get("thread") or _first(_THREAD, text)
    ts = f"{digits[:-6]}.{digits[-6:]}" if digits else _first(_MESSAGE, text)
    return Permalink(parts.get("thread_in") or parts["channel"], ts or thread, thread)


def _first(pattern: re.Pattern[str], text: str) -> str:
    return match[1] if (match := pattern.search(text)) else ""
