"""Keeping a model's Markdown from pinging a crowd or making Slack fetch a URL.

A ping is broken by an invisible character, so the text reads the same. Slack's own mass mentions are
broken everywhere, since Slack may see code differently than we do. Group handles and images are left
alone in code, where `@property` and `vec![1]` must survive copying.
"""

import re
from collections.abc import Callable

from handlers.slack.markdown_regions import regions

BREAK = "\u200b"

_CROWD = re.compile(
    r"<(?=!(?:here|channel|everyone|group|subteam))|@(?=(?:here|channel|everyone)(?![a-z0-9]))", re.IGNORECASE
)
_HANDLE_OR_IMAGE = r"(?<![A-Za-z0-9/<])@(?=\w)|(?<=<)@(?=[^\WUW])|!(?=\[)"
# Also matches an escaped backtick, so that it is not taken for the start of code.
_INLINE_CODE = r"\\[\\`]|(?P<ticks>`++)[^\n]+?(?<!`)(?P=ticks)(?!`)"
# A lone backtick may pair with one on a later line, so nothing counts as code until its paragraph ends.
_PROSE = re.compile(rf"{_INLINE_CODE}|(?P<unsure>`(?s:.*?)(?=\n\n|\Z))|(?P<live>{_HANDLE_OR_IMAGE})")
_TICKS = re.compile(rf"{_INLINE_CODE}|(?P<stray>`+)")
_UNFINISHED = re.compile(r"(?:<(?:![a-z]{0,8})?|@[a-z]{0,8})\Z", re.IGNORECASE)

_URL = r"(?:(?:https?|ftp)://|www\.)[^\s<>`|]*[^\s<>`|.,;:!?)\]*_'\"]"
_LINKS = re.compile(
    rf"{_INLINE_CODE}|(?P<stray>`+)"
    rf"|\[(?P<label>[^\[\]\n]*)\]\((?P<target>{_URL})\)"
    r"|<(?P<angled>https?://[^\s<>`|]++)(?:\|(?P<caption>[^<>\n]*))?>"
    rf"|\\?(?P<bare>{_URL})"
    r"|(?P<other>\](?=[(:])|<(?=[a-z]+:))",
    re.IGNORECASE,
)


def defuse(markdown: str) -> str:
    return _outside_fences(_CROWD.sub(rf"\g<0>{BREAK}", markdown), lambda prose: _PROSE.sub(_break, prose))


def _break(match: re.Match[str]) -> str:
    if match["unsure"]:
        return defuse_line(match[0])
    return match[0] + BREAK if match["live"] else match[0]


def defuse_line(text: str) -> str:
    """Like `defuse`, for a title or a notification, where backticks protect nothing."""
    return re.sub(_HANDLE_OR_IMAGE, rf"\g<0>{BREAK}", _CROWD.sub(rf"\g<0>{BREAK}", text))


def settled(markdown: str) -> str:
    """The part of a growing text that is safe to send: nothing that follows can change how it is defused."""
    for match in _TICKS.finditer(markdown, markdown.rfind("\n") + 1):
        if match["stray"] or (match["ticks"] and match.end() == len(markdown)):
            markdown = markdown[: match.start()]
            break
    unfinished = _UNFINISHED.search(markdown, max(0, len(markdown) - 10))
    return markdown[: unfinished.start()] if unfinished else markdown


def unlink(markdown: str) -> str:
    """Turn links into inline code, because `chat.update` cannot be told not to fetch them."""
    return _outside_fences(markdown, lambda prose: _LINKS.sub(_as_code, prose))


def has_url(text: str) -> bool:
    return bool(re.search(_URL, text, re.IGNORECASE))


def without_urls(text: str) -> str:
    return re.sub(_URL, "…", text, flags=re.IGNORECASE)


def _as_code(match: re.Match[str]) -> str:
    if match["stray"]:  # escaped, or it would pair with a backtick that we add
        return "\\`" * len(match[0])
    if match["other"]:
        return match[0] + BREAK
    url = match["target"] or match["angled"] or match["bare"]
    if not url:
        return match[0]
    label = match["label"] or match["caption"]
    if label and label != url:
        return f"{defuse(_LINKS.sub(_as_code, label))} (`{url}`)"
    before = BREAK if match.string.endswith(("`", "\\", ">", ")"), 0, match.start()) else ""
    after = BREAK if match.string.startswith(("`", "<", "[", "\\"), match.end()) else ""
    return f"{before}`{url}`{after}"


def _outside_fences(markdown: str, change: Callable[[str], str]) -> str:
    pieces, done = [], 0
    for region in regions(markdown):
        if region.closing:
            pieces += [change(markdown[done : region.start]), markdown[region.start : region.end]]
            done = region.end
    return "".join(pieces) + change(markdown[done:])
