"""Keeping a model's Markdown from pinging a crowd or making Slack fetch a URL.

A ping is broken by an invisible character, so the text reads the same. What cannot ping is left alone,
since it must survive copying: an `@` in code, in a URL or in an email address. Slack's own tokens, such as
`<!here>`, ping even in code, and are broken everywhere.
"""

import re
from collections.abc import Callable

from handlers.slack.markdown_regions import regions

BREAK = "\u200b"

_TOKEN = re.compile(r"<(?=!(?:here|channel|everyone|group|subteam))", re.IGNORECASE)
_CROWD = r"(?<![A-Za-z0-9])@(?=(?i:here|channel|everyone)(?![A-Za-z0-9]))"
_HANDLE = r"(?<![A-Za-z0-9À-ɏ/<])@(?=\w)|(?<=<)@(?=[^\WUW])"
_LIVE = rf"(?P<live>{_CROWD}|{_HANDLE}|!(?=\[))"
# Only as far as every parser agrees that it is a URL.
_SURE_URL = r"(?<![^\s(<*])(?a:(?:https?://|www\.)[\w-]+(?:\.[\w-]+)*(?::\d+)?[/?#][\w.~:/?#&=%+@,-]*)"
_LINE = re.compile(f"{_SURE_URL}|{_LIVE}")
# A crowd is safe only in what is code by every reading. Slack's own markup has simpler rules than Markdown.
# And in Markdown a table's cell ends at a `|`, and a backtick in a link's target opens nothing.
_OTHER_READINGS = [
    re.compile(rf"```(?s:.*?)(?:```|\Z)|{skipped}|{_SURE_URL}|(?P<live>{_CROWD})")
    for skipped in (r"`[^`\n]+`", r"`[^`\n|]+`|\]\([^\s)]*")
]
# Also matches an escaped backtick, so that it is not taken for the start of code.
_INLINE_CODE = r"\\[\\`]|(?P<ticks>`++)[^\n]+?(?<!`)(?P=ticks)(?!`)"
# A lone backtick may pair with one on a later line, so nothing counts as code until its paragraph ends.
_PROSE = re.compile(rf"{_INLINE_CODE}|(?P<unsure>`(?s:.*?)(?=\n\n|\Z))|{_SURE_URL}|{_LIVE}")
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
    if "@" not in markdown and "!" not in markdown:
        return markdown
    text = _outside_fences(_TOKEN.sub(rf"\g<0>{BREAK}", markdown), lambda prose: _PROSE.sub(_break, prose))
    for reading in _OTHER_READINGS:
        text = reading.sub(_break, text)
    return text


def _break(match: re.Match[str]) -> str:
    if match.lastgroup == "unsure":
        return defuse_line(match[0])
    return match[0] + BREAK if match["live"] else match[0]


def defuse_line(text: str) -> str:
    """Like `defuse`, for a title or a notification, where backticks protect nothing."""
    return _LINE.sub(_break, _TOKEN.sub(rf"\g<0>{BREAK}", text))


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
    # Defused again, since this moves the borders of code and of URLs.
    return defuse(_outside_fences(markdown, lambda prose: _LINKS.sub(_as_code, prose)))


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
