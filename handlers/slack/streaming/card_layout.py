"""A task card in Slack's two forms, within their limits. Anyone's text is safe in it."""

import re
from collections.abc import Sequence
from urllib.parse import urlsplit

from bot.ports.writing import Citation, TaskStatus
from handlers.slack.blocks import Block, clip, plain_text
from handlers.slack.sanitize import BREAK, defuse_line

MAX_SOURCES = 10
_TEXT_LIMIT = 256
_LABEL_LIMIT = 100
_LINKABLE = re.compile(r"https?://[^\s<>|\x00-\x1f]{1,2000}")


def chunk(task_id: str, title: str, status: TaskStatus, sources: Sequence[Citation] = ()) -> Block:
    """For a stream. A source that cannot be linked is named."""
    card: Block = {"type": "task_update", "id": task_id, "title": _text(title) or "Working", "status": status}
    linked = {source.url: source.label for source in sources if _is_linkable(source.url)}
    named = dict.fromkeys(source.label for source in sources if source.url not in linked)
    if linked:
        card["sources"] = [
            {"type": "url", "url": url, "text": _text(label, _LABEL_LIMIT) or _text(url, _LABEL_LIMIT)}
            for url, label in list(linked.items())[:MAX_SOURCES]
        ]
    if output := _text("; ".join(filter(None, named))):
        card["output"] = output
    return card


def block(card: Block) -> Block:
    """The same card for a message that is no stream."""
    made = {"type": "task_card", "task_id": card["id"], "title": card["title"], "status": card["status"]}
    if "sources" in card:
        made["sources"] = card["sources"]
    if "output" in card:
        section = {"type": "rich_text_section", "elements": [{"type": "text", "text": card["output"]}]}
        made["output"] = {"type": "rich_text", "elements": [section]}
    return made


def line(card: Block) -> Block:
    """For a workspace that refuses cards."""
    return {"type": "context", "elements": [plain_text(f"{card['title']}…")]}


def _text(text: str, limit: int = _TEXT_LIMIT) -> str:
    """One line. Slack calls it plain text, but does not say that it never reads markup there."""
    words = " ".join(text[: limit * 4].split())
    words = "".join(char for char in words if char.isprintable() or char in "\u200c\u200d")
    length = limit
    while len(safe := re.sub(r"<(?=[@#!a-zA-Z])", f"<{BREAK}", defuse_line(clip(words, length)))) > limit:
        length -= 10
    return safe


def _is_linkable(url: str) -> bool:
    """Not with a password in it, which would also disguise the host."""
    try:
        return bool(_LINKABLE.fullmatch(url) and urlsplit(url).hostname) and "@" not in urlsplit(url).netloc
    except ValueError:
        return False
