"""Reading text out of blocks, and what Slack would do on seeing it."""

import re
from collections.abc import Iterator
from typing import Any

Json = dict[str, Any]

_CONTROLS = {"button", "feedback_buttons", "icon_button", "overflow"}
_INLINE = {"rich_text_section", "rich_text_preformatted", "rich_text_quote"}
_RICH_FORMS = {
    "user": "<@{user_id}>",
    "channel": "<#{channel_id}>",
    "usergroup": "<!subteam^{usergroup_id}>",
    "broadcast": "<!{range}>",
    "emoji": ":{name}:",
    "link": "{url}",
}
_TOKEN = re.compile(r"<([^<>|]+)(?:\|([^<>]*))?>")
_PING = re.compile(r"<!(?:channel|here|everyone|group|subteam\^\w+)(?:\|[^>]*)?>")
_BARE_PING = re.compile(r"(?<![\w@/])@(?:channel|here|everyone)\b")
_FENCE = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
_CODE = re.compile(_FENCE.pattern + r"|`[^`\n]+`", re.DOTALL)
_URL = re.compile(r"https?://[^\s<>|)]+")
_OWN_BLOCK = re.compile(r"^#{1,6} .*$|^(?:-{3,}|\*{3,}|_{3,})[ \t]*$|(?:^\|.*\n?)+", re.MULTILINE)


def objects_in(node: Any) -> Iterator[Json]:
    if isinstance(node, dict):
        yield node
        node = list(node.values())
    if isinstance(node, list):
        for child in node:
            if isinstance(child, dict | list):
                yield from objects_in(child)


def elements_of(blocks: list[Json]) -> list[Json]:
    """Every button, menu and input in the blocks."""
    return [node for node in objects_in(blocks) if "action_id" in node]


def text_of(blocks: Any, *, controls: bool = True) -> str:
    """All readable text, a line for each piece. `controls=False` leaves out buttons."""
    return "\n".join(filter(None, _pieces(blocks, controls)))


def _pieces(node: Any, controls: bool) -> Iterator[str]:
    if isinstance(node, list):
        for child in node:
            yield from _pieces(child, controls)
    elif isinstance(node, dict):
        kind = node.get("type")
        if kind in _CONTROLS and not controls:
            return
        if kind in _INLINE:
            yield "".join(_pieces(node.get("elements"), controls))
        elif isinstance(node.get("text"), str):
            yield node["text"]
        elif kind in _RICH_FORMS:
            yield _RICH_FORMS[kind].format_map(node)
        else:
            shown = [v for k, v in node.items() if k not in ("confirm", "initial_option", "initial_options")]
            yield from _pieces(shown, controls)


def rich_text(markup: str) -> list[Json]:
    """The blocks that Slack's client sends beside a person's text."""
    elements: list[Json] = []
    parts = _TOKEN.split(markup)
    for index in range(0, len(parts), 3):
        if parts[index]:
            plain = parts[index].replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
            elements.append({"type": "text", "text": plain})
        if index + 1 < len(parts):
            elements.append(_rich_token(parts[index + 1], parts[index + 2]))
    section = {"type": "rich_text_section", "elements": elements}
    return [{"type": "rich_text", "block_id": "typed", "elements": [section]}]


def _rich_token(target: str, label: str | None) -> Json:
    if target.startswith("!subteam^"):
        return {"type": "usergroup", "usergroup_id": target.partition("^")[2]}
    if form := {"@": ("user", "user_id"), "#": ("channel", "channel_id"), "!": ("broadcast", "range")}.get(
        target[0]
    ):
        return {"type": form[0], form[1]: target[1:]}
    return {"type": "link", "url": target.replace("&amp;", "&"), **({"text": label} if label else {})}


def pings_in(text: str, blocks: list[Json]) -> list[str]:
    """The mentions that would notify a whole channel or group."""
    found = _pings(text, bare=True)
    for node in objects_in(blocks):
        kind = node.get("type")
        if kind in ("mrkdwn", "markdown"):
            found += _pings(node["text"], bare=not node.get("verbatim"))
        elif kind in ("broadcast", "usergroup"):
            found.append(_RICH_FORMS[kind].format_map(node))
    return found


def _pings(text: str, *, bare: bool) -> list[str]:
    found = _PING.findall(text) if "<!" in text else []
    if bare and "@" in text:
        found += _BARE_PING.findall(_URL.sub("link", _CODE.sub(" ", _PING.sub(" ", text))))
    return found


def urls_in(text: str, blocks: list[Json]) -> list[str]:
    """The links that Slack would preview."""
    texts = [text]
    for node in objects_in(blocks):
        if node.get("type") in ("mrkdwn", "markdown"):
            texts.append(node["text"])
        elif node.get("type") == "link":
            texts.append(node["url"])
    return _URL.findall("\n".join(texts))


def expanded_blocks(markdown: str) -> int:
    """How many blocks Slack makes of Markdown: one for each heading, rule, table and run of text."""
    runs = _OWN_BLOCK.split(_FENCE.sub("code", markdown))
    return max(1, len(runs) - 1 + sum(1 for run in runs if run.strip()))
