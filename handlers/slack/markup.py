"""Slack's markup, blocks and attachments as readable text."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

Node = Mapping[str, Any]

_TOKEN = re.compile(r"<([^<>|\s][^<>|]*)(?:\|([^<>]*))?>")
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*://|mailto:|tel:", re.IGNORECASE)


def nodes(value: object) -> list[Node]:
    """The objects in a list that may be missing or hold nulls."""
    return [item for item in value if isinstance(item, Mapping)] if isinstance(value, list) else []


def field_of(node: object, key: str) -> str:
    value = node.get(key) if isinstance(node, Mapping) else None
    return value if isinstance(value, str) else ""


def decode(markup: object) -> str:
    """Markup as plain text. Mentions of people stay as <@U123>, since naming them takes a look-up."""
    return _unescape(_TOKEN.sub(_token, markup)) if isinstance(markup, str) else ""


def _unescape(text: str) -> str:
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def _token(match: re.Match[str]) -> str:
    target, label = match[1], match[2] or ""
    if target.startswith("@"):
        return f"<{target}>"
    if target.startswith("#"):
        return f"#{label or target[1:]}"
    kind, _, detail = target.partition("^")
    if kind == "!subteam":
        return f"@{label.lstrip('@') or detail}"
    if kind == "!date":
        return label or _date(detail.partition("^")[0])
    if kind in ("!here", "!channel", "!everyone", "!group"):
        return f"@{kind[1:]}"
    return _link(target, label) if _SCHEME.match(target) else match[0]


def _link(url: str, label: str) -> str:
    if url.startswith(("mailto:", "tel:")):
        url = url.partition(":")[2]
    return url if label in ("", url, url.partition("://")[2]) else f"{label} ({url})"


def _date(seconds: object) -> str:
    try:
        return f"{datetime.fromtimestamp(int(str(seconds)), UTC):%Y-%m-%d %H:%M} UTC"
    except (ValueError, OverflowError, OSError):
        return str(seconds)


def _lines(*parts: str) -> str:
    return "\n".join(part.rstrip("\n") for part in parts if part.strip())


def block_text(node: object) -> str:
    """The readable text of a block or element. Controls are left out, except buttons with a link."""
    if isinstance(node, str):
        return node
    if not isinstance(node, Mapping):
        return ""
    text = node.get("text")
    parts = [block_text(child) for child in nodes(node.get("elements"))]
    match node.get("type"):
        case "mrkdwn":
            return decode(text)
        case "plain_text":
            return _unescape(block_text(text))
        case "text":
            style = node.get("style")
            return f"`{text}`" if isinstance(style, Mapping) and style.get("code") else block_text(text)
        case "link":
            return _link(block_text(node.get("url")), block_text(text))
        case "button":
            return _link(block_text(node["url"]), block_text(text)) if node.get("url") else ""
        case "user":
            return f"<@{node.get('user_id')}>"
        case "channel":
            return f"#{node.get('channel_id')}"
        case "usergroup":
            return f"@{node.get('usergroup_id')}"
        case "broadcast":
            return f"@{node.get('range')}"
        case "emoji":
            return f":{node.get('name')}:"
        case "date":
            return block_text(node.get("fallback")) or _date(node.get("timestamp"))
        case "image":
            return block_text(node.get("title")) or block_text(node.get("alt_text"))
        case "rich_text_section":
            return "".join(parts)
        case "rich_text_preformatted":
            return f"```\n{''.join(parts)}\n```"
        case "rich_text_quote":
            return "\n".join(f"> {line}" for line in "".join(parts).splitlines())
        case "rich_text_list":
            ordered = node.get("style") == "ordered"
            return _lines(*(f"{n}. {item}" if ordered else f"• {item}" for n, item in enumerate(parts, 1)))
        case "table" | "data_table":
            rows = [row for row in node.get("rows") or () if isinstance(row, list)]
            return _lines(*(" | ".join(block_text(cell) for cell in row) for row in rows))
    heads = [block_text(node.get(key)) for key in ("title", "subtitle", "text", "body", "description")]
    fields = [block_text(field) for field in nodes(node.get("fields"))]
    return _lines(*heads, *fields, *parts, block_text(node.get("accessory")))


def attachment_text(attachment: Node) -> str:
    title = decode(attachment.get("title"))
    url = block_text(attachment.get("title_link"))
    fields = [
        ": ".join(filter(None, (decode(field.get("title")), decode(str(field.get("value", ""))))))
        for field in nodes(attachment.get("fields"))
    ]
    body = _lines(
        decode(attachment.get("pretext")),
        _link(url, title) if url else title,
        decode(attachment.get("text")),
        *fields,
        *map(block_text, nodes(attachment.get("blocks"))),
    )
    return _lines(
        decode(attachment.get("author_name")),
        body or decode(attachment.get("fallback")),
        decode(attachment.get("footer")),
    )
